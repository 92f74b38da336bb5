package flags

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// names is a list, separated by commas or given by repeating the flag. A name
// with a comma goes in double quotes.
type names struct{ list *[]string }

func (n names) Set(value string) error {
	reader := csv.NewReader(strings.NewReader(value))
	reader.TrimLeadingSpace, reader.LazyQuotes = true, true
	items, err := reader.Read()
	if err != nil {
		return errors.New("expected names separated by commas")
	}
	for _, item := range items {
		n.Add(strings.TrimSpace(item))
	}
	return nil
}

// Add appends one item as it is.
func (n names) Add(item string) { *n.list = append(*n.list, item) }
func (n names) String() string  { return strings.Join(*n.list, ",") }
func (names) Type() string      { return "names" }

// single is a text for which a second use of the flag would seem to add to the first.
type single struct {
	text *string
	hint string
}

func (s single) Set(value string) error {
	if *s.text != "" && *s.text != value {
		return errors.New("it can be given only once, so " + s.hint)
	}
	*s.text = value
	return nil
}

func (s single) String() string { return *s.text }
func (single) Type() string     { return "string" }

// markers is a list of values. Commas separate them, but not within a number
// such as -99,9, nor after COL=.
type markers struct{ names }

var oneMarker = regexp.MustCompile(`^[-+]?\d+,\d+$|^[^,=<>]+=`)

func (m markers) Set(value string) error {
	if oneMarker.MatchString(value) {
		m.Add(value)
	} else {
		*m.list = append(*m.list, strings.Split(value, ",")...)
	}
	return nil
}

// byColumn holds one COL=VALUE for each use of the flag. The value may be SQL,
// so its commas separate nothing.
type byColumn struct{ values *map[string]string }

func (b byColumn) Set(text string) error {
	column, value, found := strings.Cut(text, "=")
	column = strings.TrimSpace(column)
	if !found || column == "" {
		return errors.New("expected a column's name and = before the value")
	}
	if _, twice := (*b.values)[column]; twice {
		return fmt.Errorf("column %s is named twice", column)
	}
	if *b.values == nil {
		*b.values = make(map[string]string)
	}
	(*b.values)[column] = value
	return nil
}

func (byColumn) String() string { return "" }
func (byColumn) Type() string   { return "assignments" }

// allOrByColumn holds a value for all columns, and any number of COL=VALUE.
type allOrByColumn struct {
	all *string
	byColumn
}

func (a allOrByColumn) Set(text string) error {
	if strings.Contains(text, "=") {
		return a.byColumn.Set(text)
	}
	*a.all = text
	return nil
}

// count sets a number for which 0 is not the same as leaving the flag out.
func count[T int | int64](value **T) func(string) error {
	return func(text string) error {
		n, err := strconv.ParseUint(text, 10, 63)
		if err != nil {
			return errors.New("expected a whole number, 0 or more")
		}
		*value = new(T(n))
		return nil
	}
}

// rate sets a number of requests in a unit of time, as the time for each.
func rate(interval *time.Duration) func(string) error {
	return func(text string) error {
		count, per, _ := strings.Cut(text, "/")
		n, err := strconv.ParseFloat(count, 64)
		unit := map[string]time.Duration{"s": time.Second, "m": time.Minute, "min": time.Minute, "h": time.Hour}[per]
		if err != nil || unit == 0 || !(n >= 0.001) {
			return errors.New("expected a number of requests and /s, /m or /h, as in 30/m")
		}
		*interval = time.Duration(float64(unit) / n)
		return nil
	}
}

// size is a number of bytes, such as 32MiB.
type size struct{ bytes *int64 }

func (s size) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	if err != nil || n >= math.MaxInt64 {
		return errors.New("expected a size, such as 64MB")
	}
	*s.bytes = int64(n)
	return nil
}

func (s size) String() string { return humanize.IBytes(uint64(*s.bytes)) }
func (size) Type() string     { return "size" }
