package write

import (
	"encoding/binary"
	"io"

	"github.com/pgpour/pgpour/internal/record"
)

// A tupleReader feeds COPY with some rows of a batch, each with extra fields
// at its end.
type tupleReader struct {
	batch  *record.Batch
	rows   []int32
	extras []extra

	rest    []byte // of the row that is being read
	scratch []byte
}

func (r *tupleReader) Read(p []byte) (n int, err error) {
	for n < len(p) {
		if len(r.rest) == 0 {
			if len(r.rows) == 0 {
				return n, io.EOF
			}
			r.rest, r.rows = r.tuple(r.rows[0]), r.rows[1:]
		}
		copied := copy(p[n:], r.rest)
		n, r.rest = n+copied, r.rest[copied:]
	}
	return n, nil
}

func (r *tupleReader) tuple(row int32) []byte {
	tuple := r.batch.Tuple(int(row))
	if len(r.extras) == 0 {
		return tuple
	}
	fields := binary.BigEndian.Uint16(tuple) + uint16(len(r.extras))
	r.scratch = append(binary.BigEndian.AppendUint16(r.scratch[:0], fields), tuple[2:]...)
	for _, e := range r.extras {
		r.scratch = e.appendField(r.scratch, row)
	}
	return r.scratch
}

// integer decodes a signed big-endian integer of 2, 4 or 8 bytes.
func integer(b []byte) int64 {
	switch len(b) {
	case 2:
		return int64(int16(binary.BigEndian.Uint16(b)))
	case 4:
		return int64(int32(binary.BigEndian.Uint32(b)))
	}
	return int64(binary.BigEndian.Uint64(b))
}
