package convert

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/scalar"
)

// An arrayReader walks JSON arrays, keeping its buffers from one to the next.
type arrayReader struct {
	input    bytes.Buffer
	decoder  *jsontext.Decoder
	unquoted []byte
}

// open starts on text, which is valid JSON.
func (r *arrayReader) open(text []byte) *jsontext.Decoder {
	if r.decoder == nil {
		r.decoder = new(jsontext.Decoder)
	}
	r.input = *bytes.NewBuffer(text)
	r.decoder.Reset(&r.input, scalar.Lenient...)
	return r.decoder
}

// next reads one element.
func (r *arrayReader) next() (v record.Value, err error) {
	text, err := r.decoder.ReadValue()
	if err == nil {
		v, r.unquoted, err = FromJSON(text, r.unquoted)
	}
	return v, err
}

// IsJSON reports whether t is json or jsonb.
func IsJSON(t *catalog.Type) bool { return t.OID == pgtype.JSONOID || t.OID == pgtype.JSONBOID }

// list encodes a JSON array, and leaves array literals to the server.
func (e *Encoder) list(dst []byte, v record.Value) ([]byte, error) {
	if v.Kind == record.JSON && v.Data[0] != '[' {
		return dst, e.invalid(v.Data)
	}
	if text := jsontext.Value(v.Data); v.Kind != record.JSON && (text.Kind() != '[' || !text.IsValid(scalar.Lenient...)) {
		if e.typ.Element.Category == 'D' {
			return e.withDates(dst, v)
		}
		return pending(dst, v.Data)
	}
	if e.typ.Binary {
		if out, err := e.flatArray(dst, v.Data); !errors.Is(err, ErrPending) {
			return out, err
		}
	}
	dst, err := e.arrayLiteral(dst, v.Data)
	if err != nil {
		return dst, err
	}
	return dst, ErrPending
}

// flatArray encodes an array of one dimension. It returns ErrPending, with no
// text, for any other, or if an element is pending.
func (e *Encoder) flatArray(dst, text []byte) ([]byte, error) {
	decoder := e.array.open(text)
	if _, err := decoder.ReadToken(); err != nil {
		return dst, e.invalid(text)
	}
	const headerSize, emptySize = 20, 12
	start := len(dst)
	dst = append(dst, make([]byte, headerSize)...)
	var count, hasNull uint32
	for ; decoder.PeekKind() != ']'; count++ {
		if e.atSubarray() {
			return dst, ErrPending
		}
		v, err := e.array.next()
		at := len(dst)
		dst = append(dst, record.NullField...)
		if err == nil && v.Kind != record.Null {
			dst, err = e.element.Append(dst, v)
		}
		switch {
		case errors.Is(err, ErrEmpty), err == nil && v.Kind == record.Null:
			hasNull = 1
		case err != nil:
			return dst, err
		default:
			binary.BigEndian.PutUint32(dst[at:], uint32(len(dst)-at-4))
		}
	}
	for i, word := range [...]uint32{min(count, 1), hasNull, e.typ.ElementOID, count, 1} {
		binary.BigEndian.PutUint32(dst[start+4*i:], word)
	}
	if count == 0 {
		dst = dst[:start+emptySize]
	}
	return dst, nil
}

// atSubarray reports whether the next element starts another dimension.
func (e *Encoder) atSubarray() bool {
	return e.array.decoder.PeekKind() == '[' && !IsJSON(e.typ.Element)
}

// arrayLiteral spells a JSON array as an array literal.
func (e *Encoder) arrayLiteral(dst, text []byte) ([]byte, error) {
	delimiter := byte(',')
	if e.typ.Element.OID == pgtype.BoxOID {
		delimiter = ';'
	}
	decoder := e.array.open(text)
	for first := true; first || decoder.StackDepth() > 0; first = false {
		closing := decoder.PeekKind() == ']'
		if !first && !closing && dst[len(dst)-1] != '{' {
			dst = append(dst, delimiter)
		}
		var err error
		switch {
		case closing:
			_, err = decoder.ReadToken()
			dst = append(dst, '}')
		case first || e.atSubarray():
			_, err = decoder.ReadToken()
			dst = append(dst, '{')
		default:
			dst, err = e.appendQuotedElement(dst)
		}
		if err != nil {
			return dst, err
		}
	}
	return dst, nil
}

func (e *Encoder) appendQuotedElement(dst []byte) ([]byte, error) {
	v, err := e.array.next()
	if err == nil && v.Kind != record.Null {
		e.scratch, err = e.element.AppendText(e.scratch[:0], v)
	}
	if errors.Is(err, ErrEmpty) || err == nil && v.Kind == record.Null {
		return append(dst, "NULL"...), nil
	}
	dst = append(dst, '"')
	for _, c := range e.scratch {
		if c == '"' || c == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return append(dst, '"'), err
}
