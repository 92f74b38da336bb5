package convert

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// A markSet is a set of decimal marks.
type markSet uint8

const (
	point markSet = 1 << iota
	comma
)

func (m markSet) char() byte {
	if m == comma {
		return ','
	}
	return '.'
}

// plain returns v as a decimal's text, valid until the next call. It returns
// ErrPending, with v's own text, for spellings that only the server knows.
func (e *Encoder) plain(v record.Value) ([]byte, error) {
	if v.Kind == record.Number {
		if _, ok := parseDecimal(v.Data); ok {
			return v.Data, nil
		}
	}
	var err error
	var ok bool
	e.scratch, ok, err = e.readNumber(e.scratch[:0], v.Data)
	if ok || err != nil {
		return e.scratch, err
	}
	if isSpecialNumber(v.Data) {
		return v.Data, ErrPending
	}
	return nil, e.invalid(v.Data)
}

// readNumber appends the plain form of text under the column's decimal mark,
// which text may prove. It is not ok if text is no number under either mark.
func (c *conventions) readNumber(dst, text []byte) (plain []byte, ok bool, err error) {
	if c.marks != point|comma {
		plain, ok = appendPlain(dst, text, c.marks)
		if ok {
			return plain, true, nil
		}
		_, ok = appendPlain(dst, text, c.marks^(point|comma))
		if ok {
			return dst, false, report.BadRowf("%s does not fit this column's decimal mark, which is %q", report.Quote(text), c.marks.char()).
				Try("write the column's numbers in one way; --decimal sets the mark")
		}
		return dst, false, nil
	}
	withPoint, pointFits := appendPlain(dst, text, point)
	both, commaFits := appendPlain(withPoint, text, comma)
	withComma := both[len(withPoint):]
	switch {
	case !commaFits:
		if pointFits {
			c.marks = point
		}
	case !pointFits:
		c.marks = comma
		return append(dst, withComma...), true, nil
	case !bytes.Equal(withPoint[len(dst):], withComma):
		hasComma := bytes.IndexByte(text, ',') >= 0
		c.sawComma = c.sawComma || hasComma
		if hasComma || !c.assumesPoint {
			return dst, false, &Ambiguity{value: string(text)}
		}
	}
	return both[:len(withPoint)], pointFits, nil
}

// appendPlain appends the plain form of a number that has the given decimal
// mark, and may have grouped digits and a currency symbol.
func appendPlain(dst, text []byte, mark markSet) ([]byte, bool) {
	start := len(dst)
	text, negative, _ := undress(text)
	if negative {
		dst = append(dst, '-')
	}
	dst, rest, ok := appendWhole(dst, text, mark)
	if len(rest) > 0 && rest[0] == mark.char() {
		dst, rest = append(dst, '.'), rest[1:]
	} else if len(rest) > 0 && rest[0]|0x20 != 'e' {
		ok = false
	}
	if !ok {
		return dst[:start], false
	}
	dst = append(dst, rest...)
	_, ok = parseDecimal(dst[start:])
	return dst, ok
}

// undress removes white space, a sign and a currency symbol from around a number.
func undress(text []byte) (bare []byte, negative bool, currency rune) {
	signed := false
	for len(text) > 0 && !isDigit(text[0]) {
		r, size := utf8.DecodeRune(text)
		if !signed && (r == '-' || r == '−' || r == '+') {
			signed, negative = true, r != '+'
		} else if currency == 0 && unicode.Is(unicode.Sc, r) {
			currency = r
		} else if !unicode.IsSpace(r) || signed && currency == 0 {
			break
		}
		text = text[size:]
	}
	for len(text) > 0 && !isDigit(text[len(text)-1]) {
		r, size := utf8.DecodeLastRune(text)
		if currency == 0 && unicode.Is(unicode.Sc, r) {
			currency = r
		} else if !unicode.IsSpace(r) {
			break
		}
		text = text[:len(text)-size]
	}
	return text, negative, currency
}

// appendWhole appends the digits before the decimal mark, checking their groups.
func appendWhole(dst, text []byte, mark markSet) (out, rest []byte, ok bool) {
	size := countDigits(text)
	dst, rest = append(dst, text[:size]...), text[size:]
	separator, width := utf8.DecodeRune(rest)
	if !isGroupSeparator(separator, mark) {
		return dst, rest, true
	}
	if size == 0 || size > 3 || text[0] == '0' {
		return dst, rest, false
	}
	for prefix := rest[:width]; bytes.HasPrefix(rest, prefix); {
		rest = rest[width:]
		previous := size
		size = countDigits(rest)
		lakhs := size == 2 && previous <= 2 && separator == ',' // as in 12,34,567
		if size != 3 && !lakhs {
			return dst, rest, false
		}
		dst, rest = append(dst, rest[:size]...), rest[size:]
	}
	return dst, rest, size == 3
}

func isGroupSeparator(r rune, mark markSet) bool {
	switch r {
	case '.', ',':
		return byte(r) != mark.char()
	case ' ', '\u00a0', '\u2009', '\u202f', '\'', '’':
		return true
	}
	return false
}

func countDigits(text []byte) int {
	n := 0
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

// isSpecialNumber reports whether some version of PostgreSQL may take text for
// a number though it is not a decimal: NaN, Infinity, 0x1F or 1_000.
func isSpecialNumber(text []byte) bool {
	text = bytes.TrimLeft(trimSpace(text), "+-")
	if len(text) < 3 {
		return false
	}
	return isWord(text[:3], "nan") || isWord(text[:3], "inf") ||
		text[0] == '0' && isLetter(text[1]) || bytes.IndexByte(text, '_') > 0
}
