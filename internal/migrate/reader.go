package migrate

import (
	"context"
	"errors"
	"io"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/migrate/idmap"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

// A reader reads a stream for its journal, as journal.StreamReader says.
type reader struct {
	*stream
	sess   *session.Session
	source *sourceDB
	found  idmap.Exceptions // in the pass that is being written

	digester *digester // nil until a batch has items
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
	header, rows, err := r.source.read(ctx, r.stream)
	if err != nil {
		return err
	}
	r.feed = newFeed(r.stream, header, rows)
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
	var in *input
	if r.follower != nil {
		in, err = r.follower.storedRows(ctx, spec.Resuming, false, func(*ledger.Item) {})
	} else if err = r.Rewind(ctx); err == nil {
		in = r.storedRows(spec.Resuming)
	}
	if err != nil {
		return 0, err
	}
	table := *r.table
	table.Server.TimeZone = serverZone
	err = convertRows(ctx, r.sess, &table, o, in, n, func(draft *shape.Draft) error {
		digest = draft.Rows[len(draft.Rows)-1].Digest
		return nil
	})
	return digest, err
}

// storedRows returns the feed's rows that are no exceptions, translated.
func (r *reader) storedRows(phase spec.Phase) *input {
	return &input{header: r.feed.header, next: func() (*record.Record, error) {
		for {
			rec, err := r.feed.nextOfAll()
			if err != nil {
				return nil, err
			}
			r.source.showEvery(r.stream, phase, r.feed.position)
			if _, excepted := r.exceptions.Get(r.feed.slot); !excepted && r.feed.slot != none {
				rec.More = false // the rest of its record may be left out
				return rec, r.feed.translate(rec)
			}
		}
	}}
}

// convertRows calls each with up to n rows of an input, converted by the options.
func convertRows(ctx context.Context, sess *session.Session, table *catalog.Table, o spec.Options, in *input, n int64, each func(*shape.Draft) error) error {
	rows := source.NewStream(ctx, []source.Input{in}, source.Options{})
	defer rows.Close()
	o.CreateParents, o.Rejects, o.OnReject = false, "", nil
	shaper, err := shape.New(ctx, sess, table, rows, o)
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

func (r *reader) Describe(ctx context.Context, tx *session.Tx, o write.Outcome, items []ledger.Item, skipped []int, matched func(row int, id []byte)) error {
	tracked := len(items) > 0 && r.key != nil
	if tracked && r.digester == nil {
		r.digester = newDigester(r.stream)
	}
	if tracked {
		if err := r.digester.describe(ctx, tx, o, items); err != nil {
			return err
		}
	}
	if len(skipped) == 0 || !r.feed.matching() {
		return nil
	}
	return r.matches(ctx, tx, o.Batch, skipped, func(row int, id []byte, target int64) {
		if matched(row, id); tracked {
			r.setMatched(&items[row], id, target)
		}
	})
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
