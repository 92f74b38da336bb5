package mend

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/record"
)

// MaxShown is how many bytes of a cell a page shows.
const MaxShown = 2000

// Clip returns a copy of a cell, cut to what a page shows.
func Clip(v record.Value) record.Value {
	text := string(v.Data[:min(len(v.Data), MaxShown)])
	if len(v.Data) > MaxShown {
		text += "…"
	}
	return record.Value{Kind: v.Kind, Data: []byte(strings.ToValidUTF8(text, ""))}
}

// A Notation is how a file writes one field's values, as far as it has shown.
type Notation struct {
	Kind                 string // of the field
	Order, Mark, Percent string
}

// Show returns a cell as a person would type it.
func (n Notation) Show(v record.Value, l locale.Language) string {
	if v.Kind == record.Number && n.numeric() {
		return strings.Replace(string(v.Data), ".", cmp.Or(n.Mark, l.Decimal(".")), 1)
	}
	return string(v.Data)
}

func (n Notation) numeric() bool { return n.Kind == "number" || n.Kind == "integer" }

// A Meaning is one way to read what was typed.
type Meaning struct {
	Typed string // which can be read in no other
	Label string
}

// Read returns the cell for what a person has typed, or else the meanings between which she
// must choose. Numbers and dates are put in a form that says nothing of how their column is
// written, so that a mend cannot change what another row means. The load judges the rest.
func (n Notation) Read(typed string, l locale.Language) (record.Value, []Meaning) {
	plain := strings.TrimSpace(typed)
	switch {
	case plain == "":
		return record.Value{Kind: record.Blank}, nil
	case n.numeric() && (n.Percent != "" || !strings.Contains(plain, "%")):
		return n.readNumber(plain, l)
	case n.Kind == "date" || n.Kind == "datetime":
		return n.readDate(plain, l)
	}
	return cell(typed), nil
}

func cell(text string) record.Value { return record.Value{Kind: record.Cell, Data: []byte(text)} }

func (n Notation) readNumber(typed string, l locale.Language) (record.Value, []Meaning) {
	usual := l.Decimal(".")
	var numbers []string // the language's first
	for _, mark := range []string{usual, ",", "."} {
		if number, ok := convert.NumberIn(typed, mark, n.Percent); ok && !slices.Contains(numbers, number) {
			numbers = append(numbers, number)
		}
	}
	switch {
	case len(numbers) == 0:
		return cell(typed), nil
	case len(numbers) == 1, n.Kind == "number" && strings.Contains(typed, usual) && cmp.Or(n.Mark, usual) == usual:
		return record.Value{Kind: record.Number, Data: []byte(numbers[0])}, nil
	}
	var meanings []Meaning
	for _, number := range numbers {
		if strings.Contains(number, ".") {
			number = strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
		}
		label := l.Decimal(number)
		if whole, decimals, has := strings.Cut(number, "."); has {
			number, label = whole+decimals+"e-"+strconv.Itoa(len(decimals)), l.Say("mend.decimals", label) // with no mark to misread
		}
		meanings = append(meanings, Meaning{number, label})
	}
	return record.Value{}, meanings
}

var numericDate = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d{1,4} ?[./-] ?\d{1,2} ?[./-] ?\d{1,4}\b`) })

func (n Notation) readDate(typed string, l locale.Language) (record.Value, []Meaning) {
	date := numericDate().FindString(typed)
	orders := []string{"dmy", "mdy", "ymd"}
	if n.Order != "" {
		orders = []string{n.Order}
	}
	var meanings []Meaning
	for _, order := range orders {
		day, ok := convert.DateIn(date, order)
		m := Meaning{day.Format(time.DateOnly) + typed[len(date):], l.Date(day) + typed[len(date):]}
		if ok && day.Year() >= 1000 && !slices.Contains(meanings, m) {
			meanings = append(meanings, m)
		}
	}
	switch len(meanings) {
	case 0:
		return cell(typed), nil
	case 1:
		return cell(meanings[0].Typed), nil
	}
	return record.Value{}, meanings
}
