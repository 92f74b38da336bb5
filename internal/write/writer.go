package write

import (
	"context"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// Config is what a Writer works with.
type Config struct {
	Session *session.Session
	Target  *Target
	Journal Journal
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
	Checkpoint   record.Checkpoint

	// Work is how long the server took over the rows, not counting the wait for
	// earlier batches, and RoundTrip how long it took to begin a transaction.
	Work, RoundTrip time.Duration
}

// A Writer commits batches in order.
type Writer struct {
	Config

	// Taken counts the committed batches that took each fast path, and General
	// those that went row by row.
	Taken   [pathCount]int
	RowWise int
	// Busy is for how long a batch's transaction was open.
	Busy time.Duration

	checkpoint record.Checkpoint
	latestPlan *Plan
	passedIDs  map[*catalog.Column]int64 // what each column's sequence is known to be past

	experience

	queue []*job // taken and not committed, in order
	open  int    // how many of them have an attempt under way
}

// NewWriter returns a writer that stands at cfg.From.
func NewWriter(cfg Config) *Writer {
	return &Writer{Config: cfg, checkpoint: cfg.From, passedIDs: make(map[*catalog.Column]int64), experience: newExperience(cfg.Empty)}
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
		if w.open > 0 {
			oldest, interrupted = w.queue[0].attempt.done, nil // the attempt notices, and may yet commit
		} else if intake == nil {
			return last
		}
		if w.open > 0 && busySince.IsZero() {
			busySince = time.Now()
		}

		select {
		case <-interrupted:
			return ctx.Err()
		case <-oldest:
			err := w.finishOldest(ctx)
			if w.open == 0 {
				w.Busy, busySince = w.Busy+time.Since(busySince), time.Time{}
			}
			if err != nil {
				return err
			}
		case draft, more := <-intake:
			var j *job
			if more {
				j, last = w.prepare(ctx, draft)
			}
			if !more || last != nil {
				drafts = nil
			} else {
				w.queue = append(w.queue, j)
			}
		}
	}
}

// width returns how many batches may be open.
func (w *Writer) width() int {
	if w.Target.Spare && w.saturated {
		return max(w.Target.Connections-1, 1)
	}
	return w.Target.Connections
}

// hasRoom reports whether another batch could begin.
func (w *Writer) hasRoom() bool {
	return w.open == len(w.queue) && w.open < w.width() && (w.open == 0 || !w.queue[0].alone())
}

func (w *Writer) startAttempts(ctx context.Context) {
	for ; w.open < len(w.queue); w.open++ {
		j := w.queue[w.open]
		j.general = j.general || w.wary || int64(len(j.batch.Bad)) > w.budget(w.checkpoint)
		if w.open > 0 && (j.alone() || w.queue[0].alone() || w.open >= w.width()) {
			return
		}
		if j.general && !j.divided && !w.Session.Nested() {
			w.queue = slices.Replace(w.queue, 0, 1, j.divide()...)
			j = w.queue[0]
		}
		w.start(ctx, j, w.queue[:w.open])
	}
}

// finishOldest deals with the end of the first open attempt: it accounts for
// its batch, or sets it up for another try, or returns what ends the load.
func (w *Writer) finishOldest(ctx context.Context) error {
	j := w.queue[0]
	a := j.attempt
	if a.err != nil {
		w.awaitOpen() // all of them roll back
		committed, err := w.recover(ctx, j)
		if !committed {
			return err
		}
	} else {
		w.open--
	}
	w.queue = w.queue[1:]
	if err := w.account(ctx, a); err != nil {
		// Later batches cannot be stopped from committing, so count them too.
		for _, later := range w.queue[:w.awaitOpen()] {
			if later.attempt.err == nil {
				w.checkpoint = later.attempt.to
			}
		}
		return err
	}
	j.batch.Release()
	return nil
}

// awaitOpen waits for the open attempts, and returns how many there were.
func (w *Writer) awaitOpen() (n int) {
	for _, j := range w.queue[:w.open] {
		<-j.attempt.done
	}
	n, w.open = w.open, 0
	return n
}

// account notes a committed attempt. It returns the bad row that it stopped at.
func (w *Writer) account(ctx context.Context, a *attempt) error {
	w.learn(a, a.to.Counts.Inserted-w.checkpoint.Counts.Inserted)
	w.checkpoint = a.to
	for path, taken := range a.paths {
		if taken {
			w.Taken[path]++
		}
	}
	if a.general {
		w.RowWise++
	}
	err := w.Journal.Committed(ctx, a.outcome())
	if err == nil && a.stop != nil {
		return a.stop
	}
	return err
}
