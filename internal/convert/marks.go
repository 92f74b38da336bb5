package convert

import (
	"bytes"
	"cmp"
	"unicode"
	"unicode/utf8"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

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

// readNumber appends the plain form of text under the column's decimal mark. It
// is not ok if text is no number under either mark.
func (c *conventions) readNumber(dst, text []byte) (plain []byte, ok bool, err error) {
	n, mark := undress(text), c.marks.open
	fits := mark
	if mark == anyMark {
		fits = n.marks()
		mark = fits & -fits
	}
	plain, ok = n.appendPlain(dst, cmp.Or(mark, point))
	switch {
	case !ok && c.marks.open.single():
		if _, ok := n.appendPlain(dst, anyMark&^mark); ok {
			err = report.BadRowf("%s does not fit this column's decimal mark, which is %q", report.Quote(text), mark).
				Try("write the column's numbers in one way; --decimal sets the mark")
		}
		return dst, false, err
	case !ok:
		return dst, false, nil
	case c.marks.open.single():
	case fits == anyMark, fits != 0 && (fits&c.marks.unopposed() == 0 || !c.concluded && fits == c.input.oddMark()):
		return dst, false, c.unsettled(text)
	default:
		c.noteNumber(n, fits, text)
	}
	if n.percent {
		c.percentages.addLine(text, c.input.Line)
		return c.rules.scalePercent(plain, text)
	}
	return plain, true, nil
}

// observeNumber takes in what text shows of the decimal mark, and returns the
// marks that it fits. It is not ok if text is no number.
func (c *conventions) observeNumber(text []byte) (n amount, fits readingSet, ok bool) {
	var buf [40]byte
	n = undress(text)
	fits = n.marks()
	_, ok = n.appendPlain(buf[:0], cmp.Or(fits&-fits, point))
	if ok && c.marks.open == anyMark {
		c.noteNumber(n, fits, text)
	}
	return n, fits, ok
}

func (c *conventions) noteNumber(n amount, fits readingSet, text []byte) {
	switch hasComma := fits&point != 0 && bytes.IndexByte(n.bare, ',') >= 0; {
	case fits == 0:
		c.whole = true
	case fits != anyMark:
		c.marks.prove(fits, text, c.input.Line)
		c.commasGroup = c.commasGroup || hasComma
	case hasComma:
		c.commas.add(text, c.input.Line)
	default:
		c.points.add(text, c.input.Line)
		c.round = c.round || n.bare[len(n.bare)-1] == '0'
	}
}

// scalePercent turns the plain form of a percentage into that of its value.
func (r Rules) scalePercent(plain, text []byte) ([]byte, bool, error) {
	switch r.percent {
	case asFraction:
		return append(plain, "e-2"...), true, nil
	case asNumber:
		return plain, true, nil
	}
	return plain, false, percentDoubt(text)
}

func percentDoubt(text []byte) *report.Error {
	return report.Failuref("%s is a percentage, which can be stored in two ways", report.Quote(text)).Because(report.AmbiguousPercent, string(text)).
		Try("--percent fraction stores 50%% as 0.5, and --percent number as 50")
}

// An amount is what may be a number, apart from what is written around it.
type amount struct {
	bare              []byte // empty if what is around it makes no sense
	currency          rune
	negative, percent bool
}

// undress removes white space, a sign or brackets, and a currency or percent
// symbol from around a number.
func undress(text []byte) (n amount) {
	var sign rune
	for len(text) > 0 && !isDigit(text[0]) {
		r, size := utf8.DecodeRune(text)
		if sign == 0 && (isSign(r) || r == '(') {
			sign = r
		} else if n.currency == 0 && unicode.Is(unicode.Sc, r) {
			n.currency = r
		} else if !unicode.IsSpace(r) {
			break
		}
		text = text[size:]
	}
	leads := sign != 0
	for len(text) > 0 && !isDigit(text[len(text)-1]) {
		r, size := utf8.DecodeLastRune(text)
		// In 5,- the dash stands for no cents.
		if sign == '(' && r == ')' || sign == 0 && isSign(r) && len(bytes.TrimRight(text[:len(text)-size], ".,")) == len(text)-size {
			sign = r
		} else if n.currency == 0 && !n.percent && unicode.Is(unicode.Sc, r) {
			n.currency = r
		} else if n.currency == 0 && !n.percent && r == '%' {
			n.percent = true
		} else if !unicode.IsSpace(r) {
			break
		}
		text = text[:len(text)-size]
	}
	if sign == '+' && !leads && n.currency == 0 && !bytes.ContainsAny(text, ".,") {
		return n // 65+ means at least 65
	}
	if sign != '(' && !(n.percent && bytes.ContainsAny(text, "eE")) {
		n.bare, n.negative = text, sign != 0 && sign != '+'
	}
	return n
}

func isSign(r rune) bool { return r == '-' || r == '+' || r == '−' || r == '–' }

// marks returns the decimal marks under which n may be a number, or none if it
// has neither a point nor a comma.
func (n amount) marks() readingSet {
	var last readingSet
	at := 0
	for i, c := range n.bare {
		if c != '.' && c != ',' {
			continue
		}
		mark := point
		if c == ',' {
			mark = comma
		}
		if mark == last && bytes.IndexByte(n.bare[i:], '.'+','-c) < 0 {
			return anyMark &^ mark // what repeats sets off thousands
		}
		last, at = mark, i
	}
	if last != 0 && at >= 1 && at <= 3 && n.bare[0] != '0' && countDigits(n.bare) == at && len(n.bare) == at+4 && countDigits(n.bare[at+1:]) == 3 {
		return anyMark
	}
	return last
}

// appendPlain appends the plain form of n under one decimal mark.
func (n amount) appendPlain(dst []byte, mark readingSet) ([]byte, bool) {
	start, char := len(dst), byte('.')
	if mark == comma {
		char = ','
	}
	if n.negative {
		dst = append(dst, '-')
	}
	dst, rest, ok := appendWhole(dst, n.bare, char)
	if len(rest) > 0 && rest[0] == char {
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

// appendWhole appends the digits before the decimal mark, checking their groups.
func appendWhole(dst, text []byte, mark byte) (out, rest []byte, ok bool) {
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

func isGroupSeparator(r rune, mark byte) bool {
	switch r {
	case '.', ',':
		return byte(r) != mark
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
