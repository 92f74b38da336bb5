package change

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/s2"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source/temp"
)

// A part is one list of a set's entries, by the number that it is stored under.
// An entry is a row's number and its values. A changed row has one in each of
// two parts, since two connections read them.
type part uint16

const (
	inserted part = iota
	overwritten
	updated
	deleted
	rejected
	parts
)

// blockSize is how many bytes of entries fill a block.
const blockSize = 256 << 10

func appendEntry(dst []byte, row int64, values [][]byte) []byte {
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(row)), uint64(len(values)))
	for _, value := range values {
		dst = appendValue(dst, value)
	}
	return dst
}

// appendValue gives NULL the length 0, and any other value one more than it has.
func appendValue(dst, value []byte) []byte {
	if value == nil {
		return append(dst, 0)
	}
	return append(binary.AppendUvarint(dst, uint64(len(value))+1), value...)
}

func appendText(dst []byte, text *string) []byte {
	if text == nil {
		return appendValue(dst, nil)
	}
	return appendValue(dst, []byte(*text))
}

// A spool keeps blocks, as tuples for COPY, until the load's own savepoint has ended.
type spool struct {
	set    string
	mu     sync.Mutex
	file   *temp.File
	buffer *bufio.Writer // keeps its first error
	size   int64
}

// A blockWriter gathers one part's entries. Each may have a goroutine of its own.
type blockWriter struct {
	spool         *spool
	part          part
	entries       []byte
	count, stored int64 // entries in all, and in the spool
}

// add adds an entry, and returns it until the next call.
func (w *blockWriter) add(row int64, values [][]byte) []byte {
	if len(w.entries) >= blockSize {
		w.flush()
	}
	start := len(w.entries)
	w.entries, w.count = appendEntry(w.entries, row, values), w.count+1
	return w.entries[start:]
}

func (w *blockWriter) flush() {
	if w.count == w.stored {
		return
	}
	be := binary.BigEndian
	fields := [][]byte{
		[]byte(w.spool.set), be.AppendUint16(nil, uint16(w.part)), be.AppendUint64(nil, uint64(w.stored)), s2.Encode(nil, w.entries),
	}
	tuple := be.AppendUint16(nil, uint16(len(fields)))
	for _, field := range fields {
		tuple = record.AppendField(tuple, field)
	}
	w.entries, w.stored = w.entries[:0], w.count

	w.spool.mu.Lock()
	defer w.spool.mu.Unlock()
	_, _ = w.spool.buffer.Write(tuple)
	w.spool.size += int64(len(tuple))
}

func (s *spool) store(ctx context.Context, tx *session.Tx) error {
	if err := s.buffer.Flush(); err != nil {
		return fmt.Errorf("keep the changes: %w", err)
	}
	_, err := tx.Copy(ctx, "pgpour_portal.change_block (change_set, part, first_entry, entries)", io.NewSectionReader(s.file, 0, s.size))
	return err
}

// A DB is a transaction, or a pool.
type DB interface {
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// ErrGone means that a set was swept, or replaced by a newer one, while it was read.
var ErrGone = errors.New("the changes are no longer stored")

// A blockReader reads one part's entries.
type blockReader struct {
	db      DB
	set     string
	part    part
	next    int64    // the entry
	entries []byte   // from it on, to the end of its block
	values  [][]byte // of the one before, until the next block is read
	block   []byte   // that holds both
}

func (r *blockReader) read(ctx context.Context) (row int64, values Values, err error) {
	if row, err = r.advance(ctx); err != nil {
		return 0, nil, err
	}
	return row, ValuesOf(r.values), nil
}

// ValuesOf copies a row's texts, of which nil is NULL.
func ValuesOf(texts [][]byte) Values {
	values := make(Values, len(texts))
	for i, text := range texts {
		if text != nil {
			values[i] = new(string(text))
		}
	}
	return values
}

// advance puts the next entry in values, and returns its row.
func (r *blockReader) advance(ctx context.Context) (row int64, err error) {
	if len(r.entries) == 0 {
		if err := r.seek(ctx); err != nil {
			return 0, err
		}
	}
	r.next++
	return r.decode(), nil
}

func (r *blockReader) seek(ctx context.Context) error {
	var first int64
	var block []byte
	err := r.db.QueryRow(ctx, `
		SELECT first_entry, entries FROM pgpour_portal.change_block
		WHERE change_set = $1::text AND part = $2::int2 AND first_entry <= $3::int8 ORDER BY first_entry DESC LIMIT 1`,
		r.set, int16(r.part), r.next).Scan(&first, &block)
	if errors.Is(err, pgx.ErrNoRows) {
		return ErrGone
	}
	if err != nil {
		return err
	}
	if r.block, err = s2.Decode(r.block, block); err != nil {
		return fmt.Errorf("read the changes: %w", err)
	}
	r.entries = r.block
	for ; first < r.next && len(r.entries) > 0; first++ {
		r.decode()
	}
	if len(r.entries) == 0 {
		return ErrGone
	}
	return nil
}

func (r *blockReader) decode() (row int64) {
	number := func() uint64 {
		n, size := binary.Uvarint(r.entries)
		r.entries = r.entries[size:]
		return n
	}
	row, r.values = int64(number()), r.values[:0]
	for range number() {
		var value []byte
		if size := number(); size > 0 {
			value, r.entries = r.entries[:size-1], r.entries[size-1:]
		}
		r.values = append(r.values, value)
	}
	return row
}

// Read yields the changes that have one action, passing over the first skip. It
// holds no connection between blocks, and ends after an error.
func (s *Set) Read(ctx context.Context, db DB, action Action, skip int64) iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		open := func(of map[Action]part) *blockReader {
			if p, ok := of[action]; ok {
				return &blockReader{db: db, set: s.ID, part: p, next: skip}
			}
			return nil
		}
		before := open(map[Action]part{Update: overwritten, Delete: deleted})
		after := open(map[Action]part{Insert: inserted, Update: updated, reject: rejected})
		for range s.Counts[action] - skip {
			c, err := s.next(ctx, action, before, after)
			if !yield(c, err) || err != nil {
				return
			}
		}
	}
}

func (s *Set) next(ctx context.Context, action Action, before, after *blockReader) (c Change, err error) {
	c.Action = action
	if before != nil {
		if c.Row, c.Before, err = before.read(ctx); err != nil {
			return c, err
		}
		c.Before, c.unseen = c.Before[:len(s.Fields)], *c.Before[len(s.Fields)]
	}
	if after != nil {
		c.Row, c.After, err = after.read(ctx)
	}
	return c, err
}

// All yields the changes that have any of the actions, in their order.
func (s *Set) All(ctx context.Context, db DB, actions ...Action) iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		for _, action := range actions {
			for c, err := range s.Read(ctx, db, action, 0) {
				if !yield(c, err) || err != nil {
					return
				}
			}
		}
	}
}
