package migrate

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/migrate/idmap"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/transform"
)

// A reader reads a stream for its journal, as journal.StreamReader says.
type reader struct {
	*stream
	sess   *session.Session
	source *sourceDB
	found  idmap.Exceptions // in the pass that is being written
}

func (r *reader) Rewind(ctx context.Context) error {
	if entry := r.journal.Entry; entry.Position > 0 {
		err := r.sess.RetryPeek(ctx, func(tx *session.Tx) error {
			r.exceptions = idmap.Exceptions{} // the transaction may be repeated
			return entry.EachException(ctx, tx, r.exceptions.Add)
		})
		if err != nil {
			return err
		}
	}
	return r.openFeed(ctx)
}

// openFeed starts reading from the first row.
func (r *reader) openFeed(ctx context.Context) error {
	r.closeFeed()
	rows, err := r.source.read(ctx, r.stream)
	if err != nil {
		return err
	}
	r.feed = &feed{stream: r.stream, header: rows.Header, rows: rows}
	if r.options.Expands() { // before the rows are counted, and their ids translated
		r.feed.header, r.feed.rows = r.header, shape.NewStages(r.options).Expand(unclosed{rows})
	}
	if r.idField != none {
		r.ids, err = idmap.New(r.journal.Entry, r.idColumn.Sequence, r.extent.Rows)
	}
	return err
}

func (r *reader) SkipTo(position int64) (digest uint64, reached bool, err error) {
	for r.feed.position < position {
		if _, err := r.feed.nextOfAll(); errors.Is(err, io.EOF) {
			return 0, false, nil
		} else if err != nil {
			return 0, false, err
		}
		r.source.showEvery(r.stream, spec.Resuming, r.feed.position)
	}
	return r.feed.digest, true, nil
}

func (r *reader) Convert(ctx context.Context, o spec.Options, serverZone string, n int64) (digest uint64, err error) {
	if err := r.Rewind(ctx); err != nil {
		return 0, err
	}
	table := *r.table
	table.Server.TimeZone = serverZone
	err = r.eachStored(ctx, &table, o, spec.Resuming, n, func(draft *shape.Draft) error {
		digest = draft.Rows[len(draft.Rows)-1].Digest
		return nil
	})
	return digest, err
}

// eachStored calls each with up to n of the feed's rows that are no exceptions,
// translated and converted by the options.
func (r *reader) eachStored(ctx context.Context, table *catalog.Table, o spec.Options, phase spec.Phase, n int64, each func(*shape.Draft) error) error {
	stored := transform.Rows(func(rec *record.Record) (bool, error) {
		r.source.showEvery(r.stream, phase, r.feed.position)
		if _, excepted := r.exceptions.Get(r.feed.slot); excepted || r.feed.slot == none {
			return false, nil
		}
		rec.More = false // the rest of its record may be left out
		return true, r.feed.translate(rec)
	})
	in := &input{header: r.feed.header, next: r.feed.nextOfAll}
	rows := source.NewStream(ctx, []source.Input{in}, source.Options{Transform: func() transform.Func { return stored }})
	defer rows.Close()
	o.CreateParents, o.Rejects, o.OnReject = false, "", nil
	shaper, err := shape.New(ctx, r.sess, table, rows, o)
	for err == nil && n > 0 {
		var draft *shape.Draft
		if draft, err = shaper.Next(ctx, shape.Limit{Rows: int(min(n, 20_000)), Bytes: 8 << 20}); err == nil {
			n, err = n-int64(len(draft.Rows)), each(draft)
			draft.Release()
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (r *reader) Match(ctx context.Context, tx *session.Tx, b *record.Batch, skipped []int, each func(row int, id []byte)) error {
	if len(skipped) == 0 || r.idColumn == nil || len(r.match) == 0 || !r.feed.matching() {
		return nil
	}
	fetchIDs := func(tx *session.Tx) error {
		return fetch(ctx, tx, r.table, r.match, b, skipped, "t."+r.idColumn.SQL()+"::text", func(row int, id [][]byte) { each(row, slices.Clone(id[0])) })
	}
	if r.idColumn.Type.Integer() {
		return fetchIDs(tx)
	}
	return tx.Session().PeekWith(ctx, session.Portable, fetchIDs)
}

func (r *reader) Committed(position int64, more ledger.Exceptions) {
	r.found.AddAll(more)
	r.source.show(r.Name, spec.Loading, position, r.extent.Rows)
}

// unclosed is a record.Reader of rows that end with their snapshot.
type unclosed struct{ rowReader }

func (unclosed) Close() error { return nil }

// An input gives the engine a stream's rows, once.
type input struct {
	source.Once
	header *record.Header
	next   func() (*record.Record, error)
}

func (in *input) Name() string { return in.header.File }

func (in *input) Open(context.Context, source.Options, int) (record.Reader, error) {
	return &record.Rows{Header: in.header, Read: in.next}, nil
}
