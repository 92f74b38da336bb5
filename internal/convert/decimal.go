package convert

import (
	"bytes"
	"math"
	"math/big"
	"math/bits"
)

// A decimal is a number written plainly: digits, with an optional sign, point
// and exponent. Its value is digits × 10^-scale.
type decimal struct {
	digits uint64
	scale  int
	form
}

// A form is how a decimal was written. It stands apart because the compiler
// keeps only structs of up to four fields in registers.
type form struct {
	negative bool
	marked   bool // it has a point
	long     bool // it has too many digits or too large an exponent for digits and scale
}

var powersOfTen = func() (p [20]uint64) {
	p[0] = 1
	for i := 1; i < len(p); i++ {
		p[i] = p[i-1] * 10
	}
	return p
}()

func parseDecimal(text []byte) (d decimal, ok bool) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		d.negative, text = text[0] == '-', text[1:]
	}
	i := 0
	for ; i < len(text) && isDigit(text[i]); i++ {
		d.digits = d.digits*10 + uint64(text[i]-'0')
	}
	count := i
	if i < len(text) && text[i] == '.' {
		d.marked = true
		for i++; i < len(text) && isDigit(text[i]); i++ {
			d.digits = d.digits*10 + uint64(text[i]-'0')
			d.scale++
		}
		count += d.scale
	}
	d.long = count >= len(powersOfTen)
	if i == len(text) || count == 0 {
		return d, count > 0
	}
	return d.withExponent(text[i:])
}

func (d decimal) withExponent(text []byte) (decimal, bool) {
	if text[0]|0x20 != 'e' {
		return d, false
	}
	text, sign := text[1:], 1
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		if text[0] == '-' {
			sign = -1
		}
		text = text[1:]
	}
	exponent := 0
	for _, c := range text {
		if !isDigit(c) {
			return d, false
		}
		exponent = min(exponent*10+int(c-'0'), 1e6)
	}
	d.scale -= sign * exponent
	d.long = d.long || d.scale >= len(powersOfTen) || -d.scale >= len(powersOfTen)
	return d, len(text) > 0
}

// rescale returns the magnitude in units of 10^-scale, rounded half away from
// zero. It is exact when nothing was rounded off, and ok when it fits.
func (d decimal) rescale(scale int) (n uint64, exact, ok bool) {
	shift := scale - d.scale
	switch {
	case d.long || shift >= len(powersOfTen) || -shift >= len(powersOfTen):
		return 0, false, false
	case shift >= 0:
		high, low := bits.Mul64(d.digits, powersOfTen[shift])
		return low, true, high == 0
	}
	unit := powersOfTen[-shift]
	n, rest := d.digits/unit, d.digits%unit
	if rest >= unit/2 {
		n++
	}
	return n, rest == 0, true
}

// roundsAt reports whether keeping fewer decimals than d has would change it, for
// any length of number. It needs the text that d was parsed from.
func (d decimal) roundsAt(text []byte, scale int) bool {
	digits, _, _ := bytes.Cut(bytes.ToLower(text), []byte("e"))
	digits = bytes.ReplaceAll(digits, []byte("."), nil)
	return bytes.ContainsAny(digits[max(len(digits)-(d.scale-scale), 0):], "123456789")
}

// roundedText returns a decimal's text, rounded half away from zero.
func roundedText(text []byte, scale int) string {
	r, ok := new(big.Rat).SetString(string(text))
	if !ok { // its exponent is absurd
		return "0"
	}
	return r.FloatString(scale)
}

// scaled is rescale with the sign, for any length of number. It needs the text
// that d was parsed from.
func (d decimal) scaled(text []byte, scale int) (n int64, exact, ok bool) {
	magnitude, exact, ok := d.rescale(scale)
	switch {
	case !ok || magnitude > math.MaxInt64:
		return d.scaledSlowly(text, scale)
	case d.negative:
		return -int64(magnitude), exact, true
	}
	return int64(magnitude), exact, true
}

func (d decimal) scaledSlowly(text []byte, scale int) (n int64, exact, ok bool) {
	const most = 400 // digits, beyond which the arithmetic is not worth doing
	if len(text) > most || d.scale > most || d.scale < -most {
		return 0, false, false
	}
	r, _ := new(big.Rat).SetString(string(text))
	unit := new(big.Rat).SetUint64(powersOfTen[max(scale, -scale)])
	if scale < 0 {
		unit.Inv(unit)
	}
	r.Mul(r, unit)
	rounded, _ := new(big.Int).SetString(r.FloatString(0), 10)
	return rounded.Int64(), r.IsInt(), rounded.IsInt64()
}

// SameNumber reports whether a and b are both numbers, and equal. Either may
// have a decimal comma.
func SameNumber(a, b []byte) bool {
	x, ok := reduced(a)
	if !ok {
		return false
	}
	y, ok := reduced(b)
	return ok && x == y
}

// reduced returns the one decimal that stands for all spellings of a number.
func reduced(text []byte) (decimal, bool) {
	d, ok := parseDecimal(text)
	// A comma before three digits may set off thousands.
	if at := bytes.IndexByte(text, ','); !ok && at >= 0 && len(text)-at != 4 {
		var buf [32]byte
		pointed := append(buf[:0], text...)
		pointed[at] = '.'
		d, ok = parseDecimal(pointed)
	}
	if !ok || d.long || d.digits == 0 {
		return decimal{}, ok && !d.long
	}
	for d.marked = false; d.digits%10 == 0; d.scale-- {
		d.digits /= 10
	}
	return d, true
}
