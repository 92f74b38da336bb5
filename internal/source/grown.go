package source

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/pgpour/pgpour/internal/record"
)

// Extends reports whether in is a longer version of an input that had the given
// size and Sum, and if so whether the old one ended where a line does.
func Extends(ctx context.Context, in Input, size int64, sum []byte) (extends, atLineEnd bool, err error) {
	b, ok := in.(*byteInput)
	if !ok || !b.Reopens() || size <= 0 || b.Size() <= size {
		return false, false, nil
	}
	raw, err := b.openRaw(ctx, new(atomic.Int64))
	if err != nil {
		return false, false, err
	}
	defer raw.Close()
	var last, next [1]byte
	_, err = io.CopyN(io.Discard, raw, size-1)
	if err == nil {
		_, err = io.ReadFull(raw, last[:])
	}
	prefix := raw.hash.Sum128().Bytes()
	if err == nil {
		_, err = io.ReadFull(raw, next[:])
	}
	if err != nil {
		return false, false, failure(b.name, err)
	}
	return bytes.Equal(prefix[:], sum), last[0] == '\n' || next[0] == '\n' || next[0] == '\r', nil
}

// PassOver makes a stream leave out the first rows of an input that Extends
// another.
func PassOver(in Input, rows int64) {
	if b, ok := in.(*byteInput); ok {
		b.passedOver = rows
	}
}

// Rows returns how many rows a file has, those passed over included, once a
// stream has read it to its end.
func Rows(in Input) int64 {
	if b, ok := in.(*byteInput); ok {
		return b.rows.Load()
	}
	return 0
}

// A rowCounter counts an input's rows, and passes over the first ones.
type rowCounter struct {
	record.Reader
	in   *byteInput
	rows int64
}

func (r *rowCounter) Next() (*record.Record, error) {
	for {
		rec, err := r.Reader.Next()
		if err != nil {
			if errors.Is(err, io.EOF) {
				r.in.rows.Store(r.rows)
			}
			return nil, err
		}
		if rec.HeaderOnly {
			return rec, nil
		}
		r.rows++
		if r.rows > r.in.passedOver {
			return rec, nil
		}
	}
}
