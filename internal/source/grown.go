package source

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/record"
)

// A Prefix is the first bytes of an input.
type Prefix struct {
	Size int64
	Sum  []byte // as an input of just those bytes has
	// AtLineEnd is true if a line ends with them, or right after.
	AtLineEnd bool
}

// Prefixes returns an input's prefixes of the given sizes, which must not fall. It
// leaves out those that are longer than the input.
func Prefixes(ctx context.Context, in Input, sizes []int64) ([]Prefix, error) {
	prefixes, _, err := readPrefixes(ctx, in, sizes)
	return prefixes, err
}

// Head returns an input's first bytes: size of them, or all that it has.
func Head(ctx context.Context, in Input, size int64) (Prefix, error) {
	_, head, err := readPrefixes(ctx, in, []int64{size})
	return head, err
}

func readPrefixes(ctx context.Context, in Input, sizes []int64) (prefixes []Prefix, longest Prefix, err error) {
	b, ok := in.(*byteInput)
	if !ok || !b.Reopens() {
		return nil, longest, nil
	}
	raw, err := b.openRaw(ctx, new(atomic.Int64))
	if err != nil {
		return nil, longest, err
	}
	defer raw.Close()
	var hash xxh3.Hasher
	var last byte
	buffered := bufio.NewReader(raw)
	for _, size := range sizes {
		for longest.Size < size && err == nil {
			var next []byte
			next, err = buffered.Peek(int(min(size-longest.Size, int64(buffered.Size()))))
			if len(next) > 0 {
				_, _ = hash.Write(next) // never fails
				last, longest.Size = next[len(next)-1], longest.Size+int64(len(next))
				_, _ = buffered.Discard(len(next)) // nor does this
			}
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, longest, failure(b.name, err)
		}
		sum := hash.Sum128().Bytes()
		next, _ := buffered.Peek(1)
		longest.Sum, longest.AtLineEnd = sum[:], last == '\n' || bytes.ContainsAny(next, "\r\n")
		if longest.Size < size {
			break
		}
		prefixes = append(prefixes, longest)
	}
	return prefixes, longest, nil
}

// PassOver makes a stream leave out the first rows of an input.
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
