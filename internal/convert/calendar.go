package convert

import (
	"bytes"
	"time"

	"github.com/pgpour/pgpour/internal/report"
)

// A day is a date of the common era, though perhaps not a valid one.
type day struct{ year, month, day int }

func (d day) valid() bool {
	if d.year < 1 || d.month < 1 || d.month > 12 || d.day < 1 {
		return false
	}
	return d.day <= 28 || d.day <= time.Date(d.year, time.Month(d.month)+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// unix returns the Unix time at which the day starts in UTC.
func (d day) unix() int64 {
	return time.Date(d.year, time.Month(d.month), d.day, 0, 0, 0, 0, time.UTC).Unix()
}

func (d day) appendISO(dst []byte) []byte {
	digit := func(n int) byte { return '0' + byte(n%10) }
	return append(dst, digit(d.year/1000), digit(d.year/100), digit(d.year/10), digit(d.year),
		'-', digit(d.month/10), digit(d.month), '-', digit(d.day/10), digit(d.day))
}

// A dateText is a date as found within a value.
type dateText struct {
	before, after []byte
	parts, widths [3]int
	separator     byte
	size          int  // of a date that is all numbers
	fixed         bool // parts are year, month and day, whatever the column's order
	swaps         bool // its short year and its day change places under --date-order ymd
	ordinal       bool // its points are followed by spaces, or it ends in one
	monthOnly     bool
	// servers marks an English spelling that is left to the server. Converting it
	// here would change the digests of rows that are already in a ledger.
	servers bool
}

// findDate finds a date that has three numbers, or two and a month's name.
func findDate(text []byte) (t dateText, ok bool) {
	t, ok = cutNumericDate(text)
	if !ok {
		t, ok = cutNamedDate(text)
	}
	if !ok {
		t, ok = cutYearMonth(text)
	}
	if !ok {
		t, ok = cutSpelledDate(text)
	}
	for start := 1; start < len(text) && !ok; start++ {
		if text[start-1] == ' ' {
			t, ok = cutNumericDate(text[start:])
			t.before = text[:start]
		}
	}
	return t, ok
}

func cutNumericDate(text []byte) (t dateText, ok bool) {
	t.size = len(text)
	for i := range t.parts {
		if i > 0 {
			if len(text) == 0 || i == 2 && text[0] != t.separator {
				return t, false
			}
			t.separator, text = text[0], text[1:]
			if t.separator == '.' && len(text) > 0 && text[0] == ' ' {
				t.ordinal, text = true, text[1:]
			}
		}
		t.parts[i], t.widths[i], text = cutNumber(text)
		if t.widths[i] == 0 {
			return t, false
		}
	}
	if t.separator == '.' && len(text) > 0 && text[0] == '.' && (len(text) == 1 || text[1] == ' ') {
		t.ordinal, text = true, text[1:]
	}
	t.after, t.fixed, t.size = text, t.widths[0] == 4, t.size-len(text)
	first, last := t.widths[0], t.widths[2]
	if t.ordinal && last == 4 { // whoever writes 19. 4. 2019 puts the day first
		t.parts[0], t.parts[2], t.fixed = t.parts[2], t.parts[0], true
	}
	shaped := t.widths[1] <= 2 && (first == 4 && last <= 2 || first <= 2 && (last <= 2 || last == 4))
	separated := t.separator == '-' || t.separator == '/' || t.separator == '.' || t.separator == ' '
	return t, shaped && separated && (len(text) == 0 || text[0] != ':')
}

// leadingISODate reads the 2024-01-31 that text starts with. The date is invalid
// for any other text.
func leadingISODate(text []byte) day {
	if len(text) < len(time.DateOnly) || text[4] != '-' || text[7] != '-' {
		return day{}
	}
	year, y, _ := cutNumber(text[:4])
	month, m, _ := cutNumber(text[5:7])
	date, d, _ := cutNumber(text[8:10])
	if y+m+d != len("20060102") {
		return day{}
	}
	return day{year, month, date}
}

// compactDate reads 20240131. The date is invalid for any other text.
func compactDate(text []byte) day {
	if n, width, rest := cutNumber(text); width == len("20060102") && len(rest) == 0 {
		return day{n / 10000, n / 100 % 100, n % 100}
	}
	return day{}
}

// cutNamedDate reads 31 Jan 2024, 31-Jan-2024 and January 31, 2024.
func cutNamedDate(text []byte) (t dateText, ok bool) {
	date, width, rest := cutNumber(text)
	if width > 0 {
		rest = bytes.TrimLeft(rest, " -")
	}
	month, rest := cutMonth(rest)
	rest = bytes.TrimLeft(rest, " -")
	if width == 0 {
		date, width, rest = cutNumber(rest)
		rest = bytes.TrimLeft(rest, ", ")
	}
	year, yearWidth, rest := cutNumber(rest)
	t = dateText{after: rest, parts: [3]int{year, month, date}, fixed: true}
	return t, month > 0 && width > 0 && width <= 2 && yearWidth == 4 && (len(rest) == 0 || rest[0] == ' ')
}

var monthNames = [...]string{
	"january", "february", "march", "april", "may", "june",
	"july", "august", "september", "october", "november", "december",
}

func cutMonth(text []byte) (month int, rest []byte) {
	n := 0
	for n < len(text) && isLetter(text[n]) {
		n++
	}
	for i, name := range monthNames {
		if isWord(text[:n], name) || isWord(text[:n], name[:3]) {
			return i + 1, text[n:]
		}
	}
	return 0, text
}

// cutNumber reads leading digits. The value is right for up to 18 of them.
func cutNumber(text []byte) (value, width int, rest []byte) {
	for ; width < len(text) && isDigit(text[width]); width++ {
		value = value*10 + int(text[width]-'0')
	}
	return value, width, text[width:]
}

// in returns the date that t is in one order, which may be invalid.
func (t *dateText) in(order readingSet) day {
	d, yearWidth := day{t.parts[2], t.parts[1], t.parts[0]}, t.widths[2]
	switch order {
	case mdy:
		d.month, d.day = d.day, d.month
	case ymd:
		d.year, d.day, yearWidth = d.day, d.year, t.widths[0]
	}
	if yearWidth <= 2 {
		d.year = fullYear(d.year)
	}
	return d
}

// fullYear follows PostgreSQL's rule for short years.
func fullYear(short int) int {
	if short < 70 {
		return short + 2000
	}
	return short + 1900
}

// within returns the date that t is in some orders, and those in which it is one.
// It differs if the orders do not agree.
func (t *dateText) within(orders readingSet) (found day, fits readingSet, differs bool) {
	for order := dmy; order <= ymd; order <<= 1 {
		if orders&order == 0 || order == ymd && t.widths[2] > 2 {
			continue
		}
		if d := t.in(order); d.valid() {
			found, fits, differs = d, fits|order, differs || fits != 0 && found != d
		}
	}
	return found, fits, differs
}

// observeDate takes in what t, within text, shows of the column's order. It
// reports whether t is a date in any order.
func (c *conventions) observeDate(t *dateText, text []byte) bool {
	if t.fixed {
		d, _ := c.readDate(t, text)
		return d.valid()
	}
	_, fits, differs := t.within(anyOrder)
	if fits != 0 && c.orders.open == anyOrder {
		c.orders.prove(fits, text[len(t.before):][:t.size], c.input.Line)
		c.dotted = c.dotted || t.separator == '.'
		if differs {
			c.orders.ambiguous.add(text, c.input.Line)
		}
	}
	return fits != 0
}

// readDate returns the date that t is in the column's order. The date is invalid
// if t is no date in any order.
func (c *conventions) readDate(t *dateText, text []byte) (day, error) {
	switch {
	case t.swaps && c.rules.orders == ymd:
		return day{fullYear(t.parts[2]), t.parts[1], t.parts[0] % 100}, nil
	case t.fixed:
		return day{t.parts[0], t.parts[1], t.parts[2]}, nil
	}
	d, fits, differs := t.within(c.orders.open)
	if differs || fits != 0 && !c.concluded && c.orders.open == anyOrder {
		return day{}, c.unsettled(text)
	}
	if fits != 0 {
		return d, nil
	}
	_, fits, _ = t.within(anyOrder)
	if fits == 0 {
		return day{}, nil
	}
	return day{}, report.BadRowf("%s does not fit this column's order of day, month and year", report.Quote(text)).
		Try("write the column's dates in one way; --date-order sets the order")
}
