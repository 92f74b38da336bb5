package write

import (
	"context"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/write/ordered"
)

// Config is what a Writer works with.
type Config struct {
	Session *session.Session
	// Tables has parents before their children. If there are several, the batches must have Shares.
	Tables  []Table
	Journal Journal
	// From is what is committed already.
	From record.Checkpoint
	// MaxRejects is how many bad rows are passed over, From's included.
	MaxRejects int64
}

// A Journal keeps a writer's place. It sees the batches in order.
type Journal interface {
	// Advance is called in a batch's transaction, once the batches before it are
	// committed as far as from. The commit follows, and may still fail. Advance
	// returns the outcome's checkpoint, with the rejects file's part filled in.
	Advance(ctx context.Context, tx *session.Tx, from record.Checkpoint, o Outcome) (record.Checkpoint, error)
	// Recover returns how far the load is committed after a lost connection. It
	// is known to have come to at.
	Recover(ctx context.Context, tx *session.Tx, at record.Checkpoint) (record.Checkpoint, error)
	// Committed is called after each commit, by the goroutine that called Write.
	// The next batch's Advance may run beside it.
	Committed(ctx context.Context, o Outcome) error
}

// An Outcome is what became of a committed batch. It is valid during the call
// that it is passed to.
type Outcome struct {
	Plan         *Plan
	Batch        *record.Batch
	Verdicts     []Verdict // of the rows that were committed
	Problems     map[int]*report.Error
	InsertedKeys [][]string
	MadeParents  []MadeParent
	Checkpoint   record.Checkpoint
	Located      Located

	// Tables is for a batch of several tables, whose own rows are records and which has no
	// Plan. It has the outcomes of each table's rows. A record's verdict is the least of its rows'.
	Tables [][]Outcome
	// Records has, in each of those, the place of each row's record in the batch.
	Records []int32

	// Work is how long the server took over the rows, not counting the wait for
	// earlier batches, and RoundTrip how long it took to begin a transaction.
	Work, RoundTrip time.Duration
}

// A Writer commits batches in order.
type Writer struct {
	Config

	// Busy is for how long a batch's transaction was open.
	Busy time.Duration

	checkpoint record.Checkpoint
	// advanced is where the latest attempt took the journal, though it may not be
	// accounted for yet. While attempts are open, it belongs to the one whose turn it is.
	advanced record.Checkpoint
	tables   []*tableWriter

	queue   []*queued     // in order
	commits ordered.Queue // the open attempts, at the first batches of queue
}

// NewWriter returns a writer that stands at cfg.From.
func NewWriter(cfg Config) *Writer {
	w := &Writer{Config: cfg, checkpoint: cfg.From}
	for i, t := range cfg.Tables {
		w.tables = append(w.tables, &tableWriter{Table: t, first: cfg.From.Table(i).Position, tuning: newTuning(t.Empty), observer: new(observer)})
	}
	return w
}

// Work returns how the batches of one of the tables were written.
func (w *Writer) Work(table int) Work { return w.tables[table].work }

// lead returns the first table, whose options say how many connections there are.
func (w *Writer) lead() *tableWriter { return w.tables[0] }

// Checkpoint returns how far the load is committed.
func (w *Writer) Checkpoint() record.Checkpoint { return w.checkpoint }

// Write commits the drafts until the channel is closed or one fails. Whatever
// happens, the table then holds the input's rows up to Checkpoint and no
// others, and no transaction is left open.
func (w *Writer) Write(ctx context.Context, drafts <-chan Draft) error {
	for _, t := range w.tables {
		defer t.keyMap.close()
	}
	var last error // what ends the load once the batches before it are committed
	var busySince time.Time
	for {
		w.startAttempts(ctx)
		var intake <-chan Draft
		if w.hasRoom() {
			intake = drafts
		}
		var oldest <-chan struct{}
		interrupted := ctx.Done()
		if w.commits.Len() > 0 {
			oldest, interrupted = w.commits.Ready(), nil // the attempt notices, and may yet commit
		} else if intake == nil {
			return last
		}
		if w.commits.Len() > 0 && busySince.IsZero() {
			busySince = time.Now()
		}

		select {
		case <-interrupted:
			return ctx.Err()
		case <-oldest:
			err := w.finishOldest(ctx)
			if w.commits.Len() == 0 {
				w.Busy, busySince = w.Busy+time.Since(busySince), time.Time{}
			}
			if err != nil {
				return err
			}
		case draft, more := <-intake:
			var q *queued
			if more {
				q, last = w.prepare(ctx, draft)
			}
			if !more || last != nil {
				drafts = nil
			} else {
				w.queue = append(w.queue, q)
			}
		}
	}
}

// hasRoom reports whether another batch could begin. One for several tables waits for
// the open one, and is prepared meanwhile.
func (w *Writer) hasRoom() bool {
	open := w.commits.Len()
	switch {
	case open < len(w.queue):
		return false
	case open == 0:
		return true
	case w.queue[0].shares != nil:
		return !w.Session.Nested() && w.Session.Capacity() > 1 && !slices.ContainsFunc(w.queue[0].shares, func(q *queued) bool { return q != nil && len(q.batch.Lookups) > 0 })
	}
	return open < w.lead().Target.Connections && !w.alone(w.queue[0])
}

func (w *Writer) alone(q *queued) bool { return q.alone() || w.lead().tuning.contended() }

func (w *Writer) startAttempts(ctx context.Context) {
	for open := w.commits.Len(); open < len(w.queue); open++ {
		q := w.queue[open]
		if q.shares != nil {
			if open == 0 {
				w.startJoint(ctx, q)
			}
			return
		}
		w.lead().choose(q, w.budget(w.checkpoint))
		if open > 0 && (w.alone(q) || w.queue[0].alone() || open >= w.lead().Target.Connections) {
			return
		}
		if q.rowWise && !q.divided && !w.Session.Nested() {
			w.replace(q.divide())
		}
		w.start(ctx, w.queue[open], w.queue[:open])
	}
}

// finishOldest deals with the end of the first open attempt: it accounts for
// its batch, or sets it up for another try, or returns what ends the load.
func (w *Writer) finishOldest(ctx context.Context) error {
	failure := w.commits.Pop()
	if failure == nil {
		return w.retire(ctx)
	}
	reached, err := w.recover(ctx, w.queue[0], failure)
	for err == nil && w.checkpoint.Position < reached {
		err = w.retire(ctx)
	}
	return err
}

// retire takes the oldest batch, whose attempt is committed, off the queue.
func (w *Writer) retire(ctx context.Context) error {
	q := w.queue[0]
	if t := w.lead(); q.shares == nil {
		q.keepParents()
		t.useIDs(q)
		t.tuning.committed(q.attempt.found)
		t.work.add(q.attempt)
		w.commits.Gap = stagger(q.attempt.work, t.Target.Connections)
	} else {
		w.accountJoint(q.attempt)
	}
	if q.patience > 0 {
		w.Session.Waiting(nil, "")
	}
	if done := len(q.attempt.batch.Rows); done < len(q.batch.Rows) {
		// It ended early, and the rest is not likely to go faster.
		w.split(q, done, min(len(q.batch.Rows)/done, splitParts))
	} else {
		w.queue = w.queue[1:]
	}
	if err := w.account(ctx, q.attempt); err != nil {
		// Later batches cannot be stopped from committing, so count them too.
		for i := 0; w.commits.Len() > 0 && w.commits.Pop() == nil; i++ {
			w.checkpoint = w.queue[i].attempt.to
		}
		return err
	}
	q.attempt.batch.Release()
	return nil
}

// account notes a committed attempt. It returns the bad row that it stopped at.
func (w *Writer) account(ctx context.Context, a *attempt) error {
	w.checkpoint = a.to
	err := w.Journal.Committed(ctx, a.outcome())
	if err == nil && a.stop != nil {
		return a.stop
	}
	return err
}
