package write

import (
	"context"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// Config is what a Writer works with.
type Config struct {
	Session *session.Session
	Target  *Target
	// Run is moved with every commit. It is nil for a load that keeps no ledger.
	Run *ledger.Run
	// From is what earlier runs have committed.
	From ledger.Checkpoint
	// Empty says that the table had no rows, so that keys are likely new.
	Empty bool

	// Rejects, unless nil, takes up to MaxRejects bad rows in the whole run.
	Rejects    Rejects
	MaxRejects int64

	// Committing, unless nil, is called inside each batch's transaction, in
	// order, just before its commit, which may still fail.
	Committing func(context.Context, *session.Tx, Outcome) error
	// Committed is called after each commit, in order.
	Committed func(Outcome) error
}

// Rejects is where bad rows are set aside.
type Rejects interface {
	// Render returns the text of bad rows, each with its reason in Bad, that
	// are to follow the file's first offset bytes.
	Render(rows []*record.Record, offset int64) []byte
	// Store durably makes data the end of the file, from offset on.
	Store(data []byte, offset int64) error
}

// An Outcome is what became of a committed batch. It is valid during the call
// that it is passed to.
type Outcome struct {
	Plan         *Plan
	Batch        *record.Batch
	Verdicts     []Verdict // of the rows that were committed
	Problems     map[int]*report.Error
	InsertedKeys [][]string
	Checkpoint   ledger.Checkpoint

	// Work is how long the server took over the rows, not counting the wait for
	// earlier batches, and RoundTrip how long it took to begin a transaction.
	Work, RoundTrip time.Duration
}

// A Writer commits batches in order.
type Writer struct {
	Config

	// Taken counts the committed batches that took each fast path, and General
	// those that took the general one.
	Taken   [pathCount]int
	General int
	// Busy is for how long a batch's transaction was open.
	Busy time.Duration

	checkpoint ledger.Checkpoint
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
func (w *Writer) Checkpoint() ledger.Checkpoint { return w.checkpoint }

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
	if err := w.account(a); err != nil {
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
func (w *Writer) account(a *attempt) error {
	w.learn(a, a.to.Counts.Inserted-w.checkpoint.Counts.Inserted)
	w.checkpoint = a.to
	for path, taken := range a.paths {
		if taken {
			w.Taken[path]++
		}
	}
	if a.general {
		w.General++
	}
	err := w.Committed(a.outcome())
	if err == nil && a.stop != nil {
		return a.stop
	}
	return err
}
