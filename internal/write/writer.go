package write

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/write/ordered"
)

// Config is what a Writer works with.
type Config struct {
	Session *session.Session
	Target  *Target
	Journal Journal
	IDs     *IDs
	// Follow returns the target as it is now, after its guard has failed.
	Follow func(ctx context.Context, failure error) (*Target, error)
	// Written is given the OIDs of the table's members that may hold rows of the load.
	Written map[uint32]bool
	// From is what is committed already.
	From record.Checkpoint
	// Empty says that the table had no rows, so that keys are likely new.
	Empty bool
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

	// Work is how long the server took over the rows, not counting the wait for
	// earlier batches, and RoundTrip how long it took to begin a transaction.
	Work, RoundTrip time.Duration
}

// A Writer commits batches in order.
type Writer struct {
	Config

	// Taken counts the committed batches that took each fast path, and RowWise
	// those that went row by row.
	Taken   [pathCount]int
	RowWise int
	// RowByRow counts the rows that did, by reason.
	RowByRow []report.RowByRow
	// Busy is for how long a batch's transaction was open.
	Busy time.Duration

	checkpoint record.Checkpoint
	// advanced is where the latest attempt took the journal, though it may not be
	// accounted for yet. While attempts are open, it belongs to the one whose turn it is.
	advanced   record.Checkpoint
	latestPlan *Plan
	tuning     tuning
	observer   *observer
	// spareIDs were drawn for rows that are not committed. They belong to the batch with lookups that is open.
	spareIDs [][]byte

	queue   []*queued     // in order
	commits ordered.Queue // the open attempts, at the first batches of queue
}

// NewWriter returns a writer that stands at cfg.From.
func NewWriter(cfg Config) *Writer {
	return &Writer{Config: cfg, checkpoint: cfg.From, tuning: newTuning(cfg.Empty), observer: new(observer)}
}

// Checkpoint returns how far the load is committed.
func (w *Writer) Checkpoint() record.Checkpoint { return w.checkpoint }

// Write commits the drafts until the channel is closed or one fails. Whatever
// happens, the table then holds the input's rows up to Checkpoint and no
// others, and no transaction is left open.
func (w *Writer) Write(ctx context.Context, drafts <-chan Draft) error {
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

// hasRoom reports whether another batch could begin.
func (w *Writer) hasRoom() bool {
	open := w.commits.Len()
	return open == len(w.queue) && open < w.Target.Connections && (open == 0 || !w.alone(w.queue[0]))
}

func (w *Writer) alone(q *queued) bool { return q.alone() || w.tuning.contended() }

func (w *Writer) startAttempts(ctx context.Context) {
	for open := w.commits.Len(); open < len(w.queue); open++ {
		q := w.queue[open]
		w.choose(q)
		if open > 0 && (w.alone(q) || w.queue[0].alone() || open >= w.Target.Connections) {
			return
		}
		if q.rowWise && !q.divided && !w.Session.Nested() {
			w.queue = slices.Replace(w.queue, 0, 1, q.divide()...)
		}
		w.start(ctx, w.queue[open], w.queue[:open])
	}
}

// choose decides how q's next attempt goes, by what earlier ones have found.
func (w *Writer) choose(q *queued) {
	q.why = cmp.Or(q.why, string(w.observer.dependence()), phrase.When(w.tuning.obstaclePause > 0, string(w.tuning.obstacle)))
	q.rowWise = q.rowWise || q.why != "" || w.tuning.hints().rowWise && q.plan.canSearch(q.plan.index) || int64(len(q.batch.Bad)) > w.budget(w.checkpoint)
	q.trial = q.trial || q.plan.uses(Observe) && q.batch.Start == w.From.Position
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
	w.keepParents(q)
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
	w.tuning.committed(a.found)
	w.checkpoint, w.commits.Gap = a.to, stagger(a.work, w.Target.Connections)
	for path, taken := range a.taken {
		if taken {
			w.Taken[path]++
		}
	}
	if a.hints.rowWise {
		w.countRowWise(a)
	}
	err := w.Journal.Committed(ctx, a.outcome())
	if err == nil && a.stop != nil {
		return a.stop
	}
	return err
}

// fewLooped is the number of rows that take no time worth a word, where bad rows are the cause.
const fewLooped = 1000

func (w *Writer) countRowWise(a *attempt) {
	w.RowWise++
	if a.looped > 0 && a.why != "" || a.looped > fewLooped {
		w.RowByRow = report.AddRowByRow(w.RowByRow, report.RowByRow{Rows: int64(a.looped), Reason: cmp.Or(a.why, "there are bad rows among them")})
	}
}
