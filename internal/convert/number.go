package convert

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"strconv"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// decimal parses v, and returns its plain text too.
func (e *Encoder) decimal(v record.Value) (decimal, []byte, error) {
	if d, ok := parseDecimal(v.Data); ok {
		switch marks := &e.marks; {
		case !d.marked:
			e.whole = true
			return d, v.Data, nil
		case marks.open == point || v.Kind == record.Number:
			return d, v.Data, nil
		case marks.open == anyMark && d.scale != 3 && len(marks.proofs) == 1 && marks.proofs[0].fits == point:
			marks.proofs[0].count++ // most files prove a point over and over
			return d, v.Data, nil
		}
	}
	text, err := e.plain(v)
	d, _ := parseDecimal(text)
	return d, text, err
}

// notDecimal passes on an error from decimal.
func notDecimal(dst, text []byte, err error) ([]byte, error) {
	if errors.Is(err, ErrPending) {
		return pending(dst, text)
	}
	return dst, err
}

func (e *Encoder) integer(dst []byte, v record.Value) ([]byte, error) {
	n, ok := parseNatural(v.Data)
	if ok {
		e.whole = true
	} else {
		if lostDigits(v) {
			return dst, lostDigitsError(v.Data)
		}
		d, text, err := e.decimal(v)
		if err != nil {
			return notDecimal(dst, text, err)
		}
		var exact bool
		n, exact, ok = d.scaled(text, 0)
		if ok && !exact {
			return dst, report.BadRowf("%s is not a whole number, as %s needs", report.Quote(v.Data), e.typ.SQL).
				Try("correct the value, or let --evolve widen the column to numeric")
		}
	}
	switch {
	case !ok:
	case e.typ.OID == pgtype.Int4OID && n == int64(int32(n)):
		return binary.BigEndian.AppendUint32(dst, uint32(n)), nil
	case e.typ.OID == pgtype.Int8OID:
		return binary.BigEndian.AppendUint64(dst, uint64(n)), nil
	case e.typ.OID == pgtype.Int2OID && n == int64(int16(n)):
		return binary.BigEndian.AppendUint16(dst, uint16(n)), nil
	}
	return dst, e.outOfRange(v.Data).Try("correct the value, or let --evolve widen the column")
}

// lostDigits reports whether v is a long number whose last digits have given way
// to an exponent, as when a spreadsheet saves a barcode as 4.00638E+12.
func lostDigits(v record.Value) bool {
	text := trimSpace(v.Data)
	if len(text) < len("4E+12") || !isDigit(text[0]) || text[1] != '.' && text[1] != ',' && text[1] != 'E' {
		return false
	}
	decimals := 0
	rest := text[1:]
	if text[1] != 'E' {
		decimals = countDigits(text[2:])
		rest = text[2+decimals:]
	}
	least := 8 // a narrow column shortens even a telephone number
	digits, ok := bytes.CutPrefix(rest, []byte("E+"))
	if !ok {
		if decimals < 2 || v.Kind == record.Number || len(rest) == 0 || rest[0]|0x20 != 'e' {
			return false
		}
		least, digits = 11, bytes.TrimPrefix(rest[1:], []byte("+"))
	}
	exponent, ok := parseNatural(digits)
	return ok && exponent >= int64(least) && exponent > int64(decimals)
}

func lostDigitsError(text []byte) *report.Error {
	return report.BadRowf("%s has lost its last digits, as happens when a spreadsheet rounds a long number", report.Quote(text)).
		Because(report.LostDigits).Try("export it again from its source, with the column formatted as text; if it is exact, use --compute 'COL=FIELD::numeric'")
}

// AsKey has the encoder, of whatever type, refuse numbers that have lost digits.
func (e *Encoder) AsKey() {
	if e.typ.Integer() {
		return
	}
	encode := e.encode
	e.encode = func(e *Encoder, dst []byte, v record.Value) ([]byte, error) {
		if lostDigits(v) {
			return dst, lostDigitsError(v.Data)
		}
		return encode(e, dst, v)
	}
}

// parseNatural reads up to 18 bare digits, which is how most integers come.
func parseNatural(text []byte) (n int64, ok bool) {
	for _, c := range text {
		if !isDigit(c) {
			return 0, false
		}
		n = n*10 + int64(c-'0')
	}
	return n, len(text) > 0 && len(text) <= 18
}

func appendIntegerText(dst, encoded []byte) []byte {
	return strconv.AppendInt(dst, signedInteger(encoded), 10)
}

func signedInteger(encoded []byte) int64 {
	n := int64(int8(encoded[0]))
	for _, b := range encoded[1:] {
		n = n<<8 | int64(b)
	}
	return n
}

func (e *Encoder) outOfRange(text []byte) *report.Error {
	return report.BadRowf("%s is out of range for %s", report.Quote(text), e.typ.SQL).
		Try("correct the value or widen the column")
}

func (e *Encoder) float(dst []byte, v record.Value) ([]byte, error) {
	d, text, err := e.decimal(v)
	if err != nil {
		return notDecimal(dst, text, err)
	}
	size := 64
	if e.typ.OID == pgtype.Float4OID {
		size = 32
	}
	f, err := strconv.ParseFloat(string(text), size)
	switch {
	case err != nil, f == 0 && (d.long || d.digits != 0): // too large, or perhaps too small
		return pending(dst, text)
	case size == 32:
		return binary.BigEndian.AppendUint32(dst, math.Float32bits(float32(f))), nil
	}
	return binary.BigEndian.AppendUint64(dst, math.Float64bits(f)), nil
}

func (e *Encoder) numeric(dst []byte, v record.Value) ([]byte, error) {
	d, text, err := e.decimal(v)
	if err != nil {
		return notDecimal(dst, text, err)
	}
	precision, scale := math.MaxInt, max(d.scale, 0)
	if mod := int(e.typ.Mod) - modHeader; mod >= 0 {
		precision, scale = mod>>16, mod&0xffff // a negative scale reads as one too large to handle
	}
	n, exact, ok := d.rescale(scale)
	if !exact && d.scale > scale && (ok || d.roundsAt(text, scale)) {
		if e.rules.exact {
			return dst, wouldRound(v.Data, e.typ)
		}
		e.rounded.addLine(v.Data, e.input.Line)
		if e.rounded.count == 1 {
			e.firstRounded = roundedText(text, scale)
		}
	}
	if !ok || scale >= len(powersOfTen) {
		return pending(dst, text)
	}
	if precision < len(powersOfTen) && n >= powersOfTen[precision] {
		return dst, e.outOfRange(v.Data)
	}
	return appendNumeric(dst, n, scale, d.negative), nil
}

// appendNumeric appends n × 10^-scale: a header, then digits in base 10,000
// that are aligned on the point and have no zeros at either end.
func appendNumeric(dst []byte, n uint64, scale int, negative bool) []byte {
	var groups [7]uint16 // the least significant first
	count := 0
	switch scale % 4 { // constant divisors compile to multiplications
	case 1:
		groups[0], n, count = uint16(n%10)*1000, n/10, 1
	case 2:
		groups[0], n, count = uint16(n%100)*100, n/100, 1
	case 3:
		groups[0], n, count = uint16(n%1000)*10, n/1000, 1
	}
	for ; n > 0; n /= 10000 {
		groups[count] = uint16(n % 10000)
		count++
	}
	low := 0
	for low < count && groups[low] == 0 {
		low++
	}
	header := uint64(scale)
	if low < count {
		weight := count - 1 - (scale+3)/4
		header |= uint64(count-low)<<48 | uint64(uint16(weight))<<32
		if negative {
			header |= 0x4000 << 16
		}
	}
	dst = binary.BigEndian.AppendUint64(dst, header)
	for i := count - 1; i >= low; i-- {
		dst = binary.BigEndian.AppendUint16(dst, groups[i])
	}
	return dst
}

func wouldRound(value []byte, t *catalog.Type) *report.Error {
	return report.BadRowf("%s has more decimals than %s keeps", report.Quote(value), t.SQL).
		Because(report.Rounding).Try("round it, or leave the column out of --exact")
}
