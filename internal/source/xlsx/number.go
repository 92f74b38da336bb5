package xlsx

import (
	"bytes"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/scalar"
)

// A display is what a number format shows. It is all that tells a date from a number.
type display uint8

const (
	showsDate display = 1 << iota
	showsTime
	showsElapsed
	showsEither // a time in Chinese, and a date in Japanese and Korean
)

// A format is what a number format adds to a cell's number.
type format struct {
	display
	digits int // that a whole number is padded to with zeros
}

func formatOf(code string) format {
	if d := displayOf(code); d != 0 {
		return format{display: d}
	}
	return format{digits: paddedDigits(code)}
}

var literals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]`)

// paddedDigits returns how many digits a format such as 00000 or 0#" "## always
// shows, or 0 for one of amounts or fractions.
func paddedDigits(code string) int {
	const most = 64
	section, _, _ := strings.Cut(literals.ReplaceAllString(code, ""), ";")
	_, rest, padded := strings.Cut(section, "0")
	if !padded || strings.ContainsAny(section, ".,%/Ee?") {
		return 0
	}
	return min(1+strings.Count(rest, "0")+strings.Count(rest, "#"), most)
}

func (w *workbook) readStyles(part string) error {
	custom := make(map[int]format)
	var section string
	return w.visit(part, "styleSheet", func(t *tags) {
		switch {
		case t.ends("numFmts"), t.ends("cellXfs"):
			section = ""
		case t.opens("numFmts"), t.opens("cellXfs"):
			section = string(t.name)
		case section == "numFmts" && t.opens("numFmt"):
			custom[index([]byte(t.attribute("numFmtId")))] = formatOf(t.attribute("formatCode"))
		case section == "cellXfs" && t.opens("xf"):
			id := index([]byte(t.attribute("numFmtId")))
			d, ok := custom[id]
			if !ok {
				d.display = builtIn(id)
			}
			w.styles = append(w.styles, d)
		}
	})
}

// builtIn follows ECMA-376 part 1, 18.8.30, with its East Asian and Thai formats.
func builtIn(id int) display {
	switch {
	case id == 22, id == 77:
		return showsDate | showsTime
	case id == 46, id == 79:
		return showsElapsed
	case id >= 18 && id <= 21, id == 32, id == 33, id == 45, id == 47, id == 75, id == 76, id == 78, id == 80:
		return showsTime
	case id == 34, id == 35, id == 52, id == 53, id == 55, id == 56:
		return showsEither
	case id >= 14 && id <= 17, id >= 27 && id <= 36, id >= 50 && id <= 58, id >= 71 && id <= 81:
		return showsDate
	}
	return 0
}

func displayOf(code string) (d display) {
	month := false // or minute
	for rest := strings.ToLower(code); rest != "" && rest[0] != ';'; {
		c := rest[0]
		rest = rest[1:]
		switch c {
		case '"':
			_, rest, _ = strings.Cut(rest, `"`)
		case '\\', '_', '*':
			rest = rest[min(1, len(rest)):]
		case '[':
			var inside string
			inside, rest, _ = strings.Cut(rest, "]")
			if inside != "" && strings.Trim(inside, "hms") == "" {
				return showsElapsed
			}
		case '#', '?':
			return 0
		case '0':
			if d == 0 && !month {
				return 0 // letters after it are a unit
			}
		case 'y', 'd':
			d |= showsDate
		case 'h', 's':
			d |= showsTime
		case 'm':
			month = true
		}
	}
	if d == 0 && month {
		return showsDate
	}
	return d
}

// appendNumber appends the value of a numeric cell. It reports false if that
// is no number, or no date that the calendar has.
func (w *workbook) appendNumber(dst, raw []byte, d display) ([]byte, record.Kind, bool) {
	if d == 0 && isExact(raw) {
		return append(dst, raw...), record.Number, true
	}
	f, err := strconv.ParseFloat(string(bytes.TrimSpace(raw)), 64)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		return dst, 0, false
	}
	if d != 0 {
		return w.appendDate(dst, f, d)
	}
	var digits [32]byte
	if rounded, err := strconv.ParseFloat(string(strconv.AppendFloat(digits[:0], f, 'e', 14, 64)), 64); err == nil {
		f = rounded
	}
	return scalar.AppendFloat(dst, f, 64), record.Number, true
}

// isExact reports whether raw is an integer, or a decimal too short to show
// the noise of binary fractions, in its shortest form.
func isExact(raw []byte) bool {
	if len(raw) > 1 && raw[0] == '-' {
		raw = raw[1:]
	}
	point := -1
	for i, c := range raw {
		if c == '.' && point < 0 {
			point = i
		} else if c-'0' > 9 {
			return false
		}
	}
	if len(raw) == 0 || raw[0] == '0' && len(raw) > 1 && point != 1 {
		return false
	}
	return point < 0 || point > 0 && len(raw) <= 16 && raw[len(raw)-1] > '0'
}

func (w *workbook) appendDate(dst []byte, serial float64, d display) ([]byte, record.Kind, bool) {
	const day, lastSerial = 86_400_000, 2_958_466 // the year 10000
	if math.Abs(serial) >= lastSerial {
		return dst, 0, false
	}
	millis := int64(math.Round(serial * day)) // Excel's own precision
	if d == showsElapsed {
		return scalar.AppendClock(dst, 1000*millis), record.Cell, true
	}
	if (d == showsTime || d == showsEither) && millis >= 0 && millis < day {
		return scalar.AppendClock(dst, 1000*millis), record.Time, true
	}
	const unixIn1900, unixIn1904 = 25569, 24107
	switch {
	case w.date1904:
		millis -= unixIn1904 * day
	case millis < 0 || millis >= 61*day:
		millis -= unixIn1900 * day
	case millis < day || millis >= 60*day: // 0 January and 29 February 1900
		return dst, 0, false
	default:
		millis -= (unixIn1900 - 1) * day
	}
	kind := record.Timestamp
	if (d == showsDate || d == showsEither) && millis%day == 0 {
		kind = record.Date
	}
	return scalar.AppendTime(dst, time.UnixMilli(millis).UTC(), kind), kind, true
}

// index returns the value of a small unsigned number, or -1.
func index(digits []byte) int {
	if len(digits) == 0 || len(digits) > 9 {
		return -1
	}
	n := 0
	for _, c := range digits {
		if c-'0' > 9 {
			return -1
		}
		n = 10*n + int(c-'0')
	}
	return n
}
