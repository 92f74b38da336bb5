// Package convert turns input values into PostgreSQL's binary form, and infers
// the type that holds a field's values.
//
// An Encoder handles the common spellings of the common types. It leaves the
// rest pending, as text, for a Parser to put to the server's own input functions.
package convert

import (
	"bytes"
	"encoding/hex"
	"errors"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

var (
	// ErrPending says that what was appended is text for a Parser.
	ErrPending = errors.New("the server must parse this value")
	// ErrEmpty says that the value is an empty cell, which its type has no use for.
	ErrEmpty = errors.New("empty value")
	// ErrUnsettled says that the value's reading depends on the rest of its column.
	// The encoder must observe that, this value included, and conclude.
	ErrUnsettled = errors.New("the column's conventions are not settled")
)

// An Encoder converts the values of one column. It gathers from them the
// evidence of the column's decimal mark and date order, so it is not safe for concurrent use.
type Encoder struct {
	typ     *catalog.Type
	given   Rules // a copy that never changes, which any goroutine may read
	encode  func(e *Encoder, dst []byte, v record.Value) ([]byte, error)
	labels  map[string]bool
	element *Encoder
	array   arrayReader
	scratch []byte
	*conventions
}

// NewEncoder returns an encoder of values of type t.
func NewEncoder(t *catalog.Type, rules Rules) *Encoder {
	e := &Encoder{typ: t, given: rules, encode: encoderOf(t), conventions: new(rules.conventions(alone))}
	if t.Element != nil {
		e.element = NewEncoder(t.Element, rules)
		e.conventions = e.element.conventions
	}
	if t.Category == 'E' {
		e.labels = make(map[string]bool, len(t.Labels))
		for _, label := range t.Labels {
			e.labels[label] = true
		}
	}
	return e
}

func encoderOf(t *catalog.Type) func(*Encoder, []byte, record.Value) ([]byte, error) {
	switch t.OID {
	case pgtype.BoolOID:
		return (*Encoder).boolean
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID:
		return (*Encoder).integer
	case pgtype.Float4OID, pgtype.Float8OID:
		return (*Encoder).float
	case pgtype.NumericOID:
		return (*Encoder).numeric
	case pgtype.TextOID, pgtype.VarcharOID, pgtype.BPCharOID:
		return (*Encoder).text
	case pgtype.ByteaOID:
		return (*Encoder).bytea
	case pgtype.UUIDOID:
		return (*Encoder).uuid
	case pgtype.DateOID:
		return (*Encoder).date
	case pgtype.TimeOID:
		return (*Encoder).timeOfDay
	case pgtype.TimetzOID:
		return (*Encoder).timeWithZone
	case pgtype.TimestampOID, pgtype.TimestamptzOID:
		return (*Encoder).timestamp
	case pgtype.JSONOID, pgtype.JSONBOID:
		return (*Encoder).json
	case moneyOID:
		return (*Encoder).money
	case pgtype.IntervalOID:
		return (*Encoder).interval
	case pgtype.DaterangeOID, pgtype.TsrangeOID, pgtype.TstzrangeOID, pgtype.DatemultirangeOID, pgtype.TsmultirangeOID, pgtype.TstzmultirangeOID:
		return (*Encoder).withDates
	}
	switch {
	case t.Name == "citext" && t.Binary:
		return (*Encoder).text
	case t.Category == 'E':
		return (*Encoder).enum
	case t.Element != nil:
		return (*Encoder).list
	}
	return (*Encoder).foreign
}

// Append appends v, which is neither absent nor null, to dst in binary form.
// The error is ErrPending, ErrEmpty, ErrUnsettled, or a *report.Error without
// a place. After any but the first, what follows dst's old length is rubbish.
func (e *Encoder) Append(dst []byte, v record.Value) ([]byte, error) {
	if len(v.Data) == 0 || v.Data[0] <= ' ' || v.Kind == record.Bytes {
		return e.appendOdd(dst, v)
	}
	return e.encode(e, dst, v)
}

// appendOdd deals with raw bytes and with values that may be empty.
func (e *Encoder) appendOdd(dst []byte, v record.Value) ([]byte, error) {
	if v.Kind == record.Bytes {
		return e.appendBytes(dst, v.Data)
	}
	if len(trimSpace(v.Data)) == 0 && !e.holdsEmpty(v) {
		return dst, ErrEmpty
	}
	return e.encode(e, dst, v)
}

// holdsEmpty reports whether v, which is white space at most, may be a value.
func (e *Encoder) holdsEmpty(v record.Value) bool {
	switch e.typ.Category {
	case 'S':
		return true
	case 'E':
		return e.labels[string(v.Data)]
	case 'B', 'N', 'D', 'A':
		return false
	}
	return v.Kind == record.String && e.typ.OID != pgtype.UUIDOID || len(v.Data) > 0 && e.typ.OID == pgtype.ByteaOID
}

func (e *Encoder) appendBytes(dst, data []byte) ([]byte, error) {
	switch {
	case e.typ.OID == pgtype.ByteaOID, e.typ.OID == pgtype.UUIDOID && len(data) == 16:
		return append(dst, data...), nil
	case e.typ.Name == "geometry", e.typ.Name == "geography":
		return hex.AppendEncode(dst, data), ErrPending
	case !utf8.Valid(data):
		return dst, report.BadRowf("%s is binary data, not %s", report.Quote(data), e.typ.SQL).
			Try("load it into a bytea column")
	}
	return e.Append(dst, record.Value{Kind: record.Cell, Data: data})
}

// AppendText is Append for a value that must travel as text: it appends a
// spelling that the server reads as Append would. It never returns ErrPending.
func (e *Encoder) AppendText(dst []byte, v record.Value) ([]byte, error) {
	start := len(dst)
	dst, err := e.Append(dst, v)
	switch {
	case errors.Is(err, ErrPending):
		return dst, nil
	case err != nil, e.typ.Category == 'S', e.typ.OID == pgtype.JSONOID:
		return dst, err
	}
	encoded := dst[start:]
	switch e.typ.OID {
	case pgtype.JSONBOID:
		return append(dst[:start], encoded[1:]...), nil
	case pgtype.BoolOID:
		if _, ok := serversTruth(trimSpace(v.Data)); !ok {
			return strconv.AppendBool(dst[:start], encoded[0] == 1), nil
		}
	case pgtype.TimeOID:
		if c, _ := parseClock(v.Data); c.unusual {
			return time.UnixMicro(c.micros).UTC().AppendFormat(dst[:start], "15:04:05.999999"), nil
		}
	case pgtype.ByteaOID:
		return append(dst[:start], `\x`+hex.EncodeToString(encoded)...), nil
	case pgtype.UUIDOID:
		return append(dst[:start], hex.EncodeToString(encoded)...), nil
	case pgtype.DateOID, pgtype.TimestampOID, pgtype.TimestamptzOID:
		return e.appendMoment(dst[:start], encoded), nil
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID:
		return appendIntegerText(dst[:start], encoded), nil
	case pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID:
		plain, err := e.plain(v)
		return append(dst[:start], plain...), err
	}
	if e.element != nil {
		return e.arrayLiteral(dst[:start], v.Data)
	}
	return append(dst[:start], v.Data...), nil
}

// Type returns the type of the encoder's values.
func (e *Encoder) Type() *catalog.Type { return e.typ }

// Rules returns the rules that the encoder follows. Like Type, it may be called
// from any goroutine.
func (e *Encoder) Rules() Rules { return e.given }

// AppendAlone is Append for a value that no other can shed light on. It never
// returns ErrUnsettled.
func (e *Encoder) AppendAlone(dst []byte, v record.Value) ([]byte, error) {
	e.Start(alone)
	out, err := e.Append(dst, v)
	if !errors.Is(err, ErrUnsettled) {
		return out, err
	}
	e.Observe(v)
	if fault := e.Conclude(); fault != nil {
		return dst, fault
	}
	return e.Append(dst, v)
}

func pending(dst, text []byte) ([]byte, error) {
	if bytes.IndexByte(text, 0) >= 0 {
		return dst, nulError(text)
	}
	return append(dst, text...), ErrPending
}

// invalid returns the error for text that is not of the encoder's type.
func (e *Encoder) invalid(text []byte) *report.Error {
	if bytes.IndexByte(text, 0) >= 0 {
		return nulError(text)
	}
	return report.BadRowf("%s is not a valid %s", report.Quote(text), e.typ.SQL).Because(report.InvalidValue, string(text)).Try(mendHint)
}

const mendHint = "correct the value"

func nulError(text []byte) *report.Error {
	return report.BadRowf("%s holds a NUL character, which PostgreSQL cannot store", report.Quote(text)).
		Try("--strip-nul removes them")
}

// trimSpace removes what PostgreSQL's input functions take for white space.
func trimSpace(text []byte) []byte {
	if len(text) > 0 && text[0] > ' ' && text[len(text)-1] > ' ' {
		return text
	}
	return bytes.Trim(text, " \t\n\r\v\f")
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

func hasDigit(text []byte) bool { return slices.ContainsFunc(text, isDigit) }

// isWord reports whether text is word, which is in lower case, in any case.
func isWord(text []byte, word string) bool {
	if len(text) != len(word) {
		return false
	}
	for i, c := range text {
		if c != word[i] && (!isLetter(c) || c|0x20 != word[i]) {
			return false
		}
	}
	return true
}
