package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/migrate/idmap"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source/query"
	"github.com/pgpour/pgpour/internal/spec"
)

// A sourceDB is the snapshot that a migration reads, and who is told how far it is.
type sourceDB struct {
	*query.Snapshot
	progress func(spec.Progress) // may be nil
	tallies  bool                // each reading to the end leaves its stream a tally

	mu    sync.Mutex
	shown spec.Progress
}

// clock returns a MySQL source's time, in seconds since 1970.
func (db *sourceDB) clock(ctx context.Context) (int64, error) {
	if !db.IsMySQL() {
		return 0, nil
	}
	now, err := db.Texts(ctx, db.Name, "SELECT unix_timestamp()")
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(now[0][0], 10, 64)
}

// setClock gives NOW() the same value each time that the stream is read. Where
// the server forbids that, a rerun finds such a stream changed.
func (db *sourceDB) setClock(ctx context.Context, s *stream) {
	if db.IsMySQL() {
		_ = db.Set(ctx, fmt.Sprint("timestamp = ", s.journal.Clock))
	}
}

// read starts reading a stream's rows, after explode or unpivot.
func (db *sourceDB) read(ctx context.Context, s *stream) (*record.Header, rowReader, error) {
	db.setClock(ctx, s)
	result, err := db.Query(ctx, s.Name, s.Select)
	if err != nil {
		return nil, nil, err
	}
	var rows rowReader = result
	if db.tallies {
		rows = &tallier{rows: rows, stream: s}
	}
	if s.options.Expands() {
		return s.header, shape.NewStages(s.options).Expand(unclosed{rows}), nil
	}
	return result.Header, rows, nil
}

// A tally sums up a query's rows, in whatever order.
type tally struct {
	rows int64
	sum  uint64
}

type tallier struct {
	rows    rowReader
	stream  *stream
	tally   tally
	content []byte
}

func (t *tallier) Next() (*record.Record, error) {
	rec, err := t.rows.Next()
	if err == nil {
		t.content = rec.AppendContent(t.content[:0])
		t.tally = tally{t.tally.rows + 1, t.tally.sum + xxh3.Hash(t.content)}
	} else if errors.Is(err, io.EOF) {
		t.stream.tally = t.tally
	}
	return rec, err
}

// measure finds how many rows a stream has, and the range of the ids to replace.
func (db *sourceDB) measure(ctx context.Context, s *stream) (idmap.Extent, error) {
	db.show(s.Name, "counting", 0, 0)
	db.setClock(ctx, s)
	idField := ""
	if s.renumbers() {
		idField = s.fields[s.idField]
	}
	return idmap.Measure(ctx, db.Snapshot, s.Name, s.Select, idField)
}

func (db *sourceDB) show(name string, phase spec.Phase, rows, total int64) {
	db.update(func() {
		db.shown = spec.Progress{Stream: name, Phase: phase, Rows: rows, Bytes: rows, Size: cmp.Or(total, -1)}
	})
}

func (db *sourceDB) showWait(what string) { db.update(func() { db.shown.Waiting = what }) }

func (db *sourceDB) update(change func()) {
	db.mu.Lock()
	defer db.mu.Unlock()
	change()
	if db.progress != nil && db.shown.Phase != "" {
		db.progress(db.shown)
	}
}

// showEvery shows, now and then, how many of a stream's rows have been read.
func (db *sourceDB) showEvery(s *stream, phase spec.Phase, rows int64) {
	if rows%(1<<16) == 0 {
		db.show(s.Name, phase, rows, s.extent.Rows)
	}
}
