package record

import (
	"encoding/binary"
	"iter"
)

// A Tuple is one row in COPY's binary format: a 16-bit count of fields, then
// the fields.
type Tuple []byte

// A Field is one value in COPY's binary format, which is also that of an
// array's elements: a 32-bit length, -1 for NULL, then that many bytes.
type Field []byte

// NullField is the field for NULL.
var NullField = Field{0xff, 0xff, 0xff, 0xff}

// Value returns the field's bytes, or nil for NULL.
func (f Field) Value() []byte {
	if f[0] == 0xff {
		return nil
	}
	return f[4:]
}

// AppendField appends value to dst as a field. Nil is NULL.
func AppendField(dst, value []byte) []byte {
	if value == nil {
		return append(dst, NullField...)
	}
	return append(binary.BigEndian.AppendUint32(dst, uint32(len(value))), value...)
}

// Field returns the tuple's field c.
func (t Tuple) Field(c int) Field {
	rest := t[2:]
	for range c {
		rest = rest[fieldSize(rest):]
	}
	return Field(rest[:fieldSize(rest)])
}

// Fields returns all of the tuple's fields, in buf if it has the room.
func (t Tuple) Fields(buf []Field) []Field {
	buf = buf[:0]
	for _, field := range t.All() {
		buf = append(buf, field)
	}
	return buf
}

// All yields the tuple's fields with their places.
func (t Tuple) All() iter.Seq2[int, Field] {
	return func(yield func(int, Field) bool) {
		for c, rest := 0, t[2:]; len(rest) > 0; c++ {
			size := fieldSize(rest)
			if !yield(c, Field(rest[:size])) {
				return
			}
			rest = rest[size:]
		}
	}
}

func fieldSize(b []byte) int {
	return 4 + max(int(int32(binary.BigEndian.Uint32(b))), 0)
}
