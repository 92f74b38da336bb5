package engine

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

// A reader takes a load's inputs through the stages before the writer. It is the
// journal's Input too.
type reader struct {
	load   *Load
	stream *source.Stream
	// These are for several tables, whose own streams then go beside that one.
	shared *source.Shared
	group  *shape.Group

	ctx   context.Context // of the stream
	stop  context.CancelFunc
	start *source.Mark // while the journal may rewind

	next     *shape.Draft // read, and not yet handed on
	position int64        // how many rows of the load come before next
	digest   uint64       // of the rows that were skipped
	head     uint64       // the digest of the first row
	end      atomic.Int64 // the position after the last row, once send has come to it without an error
	drafts   int          // how many were handed on
}

// open turns to other inputs.
func (r *reader) open(ctx context.Context, inputs []source.Input) {
	r.closeStream()
	r.end.Store(0)
	r.ctx, r.stop = context.WithCancel(ctx)
	job, d := r.load.job, r.load.tables[0]
	if r.load.several() {
		r.share(inputs)
	} else {
		opts := source.Options{Options: d.job.Options, Transform: job.Transform, Places: shape.Places(d.job.Options)}
		if !d.missing() {
			opts.Known, opts.Columns = shape.Known(d.table.Table, d.job.Options), d.writable()
		}
		d.stages.Install(&opts)
		r.stream = source.NewStream(r.ctx, inputs, opts)
		d.stream = r.stream
		job.meter.watch(r.stream)
	}
	for _, d := range r.load.tables {
		if d.shaper != nil {
			d.shaper.Continue(d.stream)
		}
	}
}

// sawRejects reports whether any input so far was a rejects file.
func (r *reader) sawRejects() bool {
	shaper := r.load.tables[0].shaper
	return shaper != nil && shaper.SawRejects()
}

// read returns the next draft, or nil at the end of the inputs.
func (r *reader) read(ctx context.Context, limit shape.Limit) (*shape.Draft, error) {
	defer addSince(&r.load.result.Phases.Read, time.Now())
	if err := r.load.chooseAll(ctx); err != nil {
		return nil, err
	}
	next := r.load.tables[0].shaper.Next
	if r.load.several() {
		next = r.nextRecords
	}
	draft, err := next(ctx, limit)
	if errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	draft.Start = r.position
	if r.position == 0 {
		r.head = draft.Rows[0].Digest
	}
	return draft, nil
}

// Peek returns the rows that come next, once it is sure that the role may write them.
func (r *reader) Peek(ctx context.Context) (_ *record.Batch, err error) {
	if r.next == nil {
		if r.next, err = r.read(ctx, r.load.job.limit(r.drafts)); r.next == nil {
			return nil, err
		}
	}
	err = r.load.each(func(d *destination) (err error) {
		if rows := d.rowsOf(r.next.Batch); rows != nil {
			_, err = d.table.target.Plan(rows.Layout)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return r.next.Batch, nil
}

// send sends the draft that Peek has read, and all that follow it.
func (r *reader) send(drafts chan<- write.Draft) (err error) {
	for r.next != nil {
		r.pass(r.next)
		r.drafts++
		select {
		case drafts <- timedDraft{r.next, &r.load.result.Phases.Lookup}:
		case <-r.ctx.Done():
			return r.ctx.Err()
		}
		r.next, err = r.read(r.ctx, r.load.job.limit(r.drafts))
	}
	if err == nil {
		r.end.Store(r.position)
	}
	return err
}

// pass moves the positions past a draft's rows.
func (r *reader) pass(draft *shape.Draft) {
	r.position += int64(len(draft.Rows))
	for i, share := range draft.Shares {
		r.load.tables[i].position += int64(len(share.Records))
	}
}

type timedDraft struct {
	draft *shape.Draft
	total *float64
}

func (d timedDraft) Complete(ctx context.Context) (*record.Batch, error) {
	defer addSince(d.total, time.Now())
	return d.draft.Complete(ctx)
}

func addSince(total *float64, start time.Time) { *total += time.Since(start).Seconds() }

func (r *reader) mark()   { r.start = r.stream.Mark() }
func (r *reader) unmark() { r.stream.Release(r.start) }

// Rewind goes back to the first row.
func (r *reader) Rewind(ctx context.Context) error {
	if r.load.several() {
		r.branch()
	} else if err := r.stream.Rewind(r.start); err != nil {
		return err
	}
	r.mark()
	r.next, r.position, r.digest = nil, 0, 0
	return r.load.each(func(d *destination) error {
		d.closeKeys()
		d.shaper, d.position = nil, 0
		return d.startShaping(ctx)
	})
}

// SkipTo passes over the rows up to a position, and returns their digest.
func (r *reader) SkipTo(ctx context.Context, position int64, runs []*ledger.Run) (digest uint64, reached bool, err error) {
	r.load.job.meter.enter(spec.Resuming)
	for r.position < position {
		limit := r.load.job.limit(fullSize)
		limit.Rows = int(min(int64(limit.Rows), position-r.position))
		draft, err := r.read(ctx, limit)
		if draft == nil {
			return 0, false, err
		}
		r.pass(draft)
		r.digest = draft.Rows[len(draft.Rows)-1].Digest
		if err := r.note(ctx, draft, runs); err != nil {
			return 0, false, err
		}
		r.load.job.meter.count(r.position)
	}
	return r.digest, true, nil
}

// note takes from a draft that will not be written what is needed all the same: the
// evidence for unfinished runs, and all of its keys for a deletion.
func (r *reader) note(ctx context.Context, draft *shape.Draft, runs []*ledger.Run) error {
	b, l := draft.Batch, r.load
	defer b.Release()
	unfinished := slices.ContainsFunc(runs, func(run *ledger.Run) bool { return !run.Finished })
	if !unfinished && !slices.ContainsFunc(l.tables, func(d *destination) bool { return d.keys != nil || d.shaper.SettlesResults() }) {
		return nil
	}
	err := l.sess.Retry(ctx, func() error {
		_, err := draft.Complete(ctx)
		return err
	})
	if err != nil {
		return err
	}
	for _, share := range b.Shares {
		share.Withhold(b.Bad)
	}
	return l.each(func(d *destination) error {
		rows := d.rowsOf(b)
		if rows == nil || !unfinished && d.keys == nil {
			return nil
		}
		if err := d.evidence.note(d, rows, runs); err != nil || d.keys == nil {
			return err
		}
		return d.noteUnwritten(ctx, rows, d.keys.Add)
	})
}

// Holds reports whether the tables still have the rows of an unfinished run.
func (r *reader) Holds(ctx context.Context, run *ledger.Run) (holds bool, err error) {
	sess := r.load.sess
	for _, d := range r.load.tables {
		err = sess.Retry(ctx, func() error {
			return sess.PeekWith(ctx, session.Indivisible, func(tx *session.Tx) (err error) {
				holds, err = d.evidence.holds(ctx, tx, d, run.Of(d.place))
				return err
			})
		})
		if !holds || err != nil {
			return false, err
		}
	}
	return true, nil
}

func (r *reader) closeStream() {
	if r.stream != nil {
		r.stop()
		_ = r.stream.Close() // it was only read
	}
	if r.shared != nil {
		r.closeBranches()
		_ = r.shared.Close() // a temporary file
	}
}

func (r *reader) close() {
	r.closeStream()
	for _, d := range r.load.tables {
		d.close()
	}
}
