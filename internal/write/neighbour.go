package write

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// A batch that meets a held lock, or runs into one of the role's timeouts, is
// rolled back and split. So the rows before the one that is in the way get
// committed, and in the end that row waits alone, with no other locked.

// splitParts is into how many parts a batch is split. Each level of splitting
// costs one brief wait, and each part a commit.
const splitParts = 8

// slowTries is how often a single row may run into a timeout, which a stall of
// the server can cause too.
const slowTries = 3

// patience returns how long q's next attempt may wait for a lock.
func (w *Writer) patience(q *queued) time.Duration {
	switch {
	case q.patience > 0:
		return q.patience
	case w.Session.Nested():
		return session.NoWait // the earlier batches' locks are still held
	}
	return w.Session.Limits().Brief()
}

// yield sets q, the oldest batch, up for another try after it met a held lock.
func (w *Writer) yield(ctx context.Context, q *queued, held error) (err error) {
	w.lead().tuning.metHeldLock()
	if divisible(q.batch) {
		w.split(q, 0, splitParts)
		return nil
	}
	w.Session.Waiting(held, fmt.Sprintf("write %s:%d", q.batch.Header(0).File, q.batch.Rows[0].Line))
	q.patience, err = w.Session.Outwait(ctx, &q.standoff)
	return err
}

// shrink sets q, the oldest batch, up for another try after it ran into a timeout.
func (w *Writer) shrink(q *queued, timeout error) error {
	if divisible(q.batch) {
		w.split(q, 0, splitParts)
		return nil
	}
	q.timeouts++
	if q.timeouts < slowTries {
		return nil
	}
	e := &report.Error{Message: "this one " + cmp.Or(phrase.When(len(q.batch.Rows) > 1, "record"), "row") + " takes longer to write than the role may: " + session.Describe(timeout), Err: timeout}
	return e.At(q.batch.Header(0).File, q.batch.Rows[0].Line).
		Try("make the table's triggers faster, or allow more time, as with PGOPTIONS='-c %s=1min'", session.TimedOut(timeout))
}

// split replaces q, the oldest batch, by at most so many parts that hold its rows from the given one on.
func (w *Writer) split(q *queued, from, parts int) { w.replace(q.split(from, parts)) }

// replace puts batches in the place of the oldest one. They are that one itself, or its parts.
func (w *Writer) replace(batches []*queued) {
	if oldest := w.queue[0]; batches[0] != oldest {
		w.queue = slices.Replace(w.queue, 0, 1, batches...)
		oldest.batch.Release()
	}
}

// A deadline keeps a transaction from waiting for others once its own locks are old.
// The zero value is for one that has been given all the patience it may have.
type deadline struct {
	after  time.Duration // since the first write
	at     time.Time
	passed bool
}

// stopWaitingSQL is an expression that is true, and ends the waiting.
var stopWaitingSQL = fmt.Sprintf("set_config('lock_timeout', '%d', true) IS NOT NULL", session.NoWait.Milliseconds())

// beforeWrite is called before each statement that locks rows. It returns a
// condition for the statement to test before each row, which is always true, or "".
func (d *deadline) beforeWrite(ctx context.Context, tx *session.Tx) (condition string, err error) {
	if d.after == 0 || d.passed {
		return "", nil
	}
	if d.at.IsZero() {
		d.at = time.Now().Add(d.after)
	}
	left := time.Until(d.at)
	if left <= 0 {
		d.passed = true
		return "", tx.Script(ctx, "SELECT "+stopWaitingSQL)
	}
	return fmt.Sprintf("CASE WHEN clock_timestamp() < (SELECT %s) THEN true ELSE %s END", afterStart(left), stopWaitingSQL), nil
}

// afterStart returns the SQL of the time that is d after the statement's start.
func afterStart(d time.Duration) string {
	return fmt.Sprintf("statement_timestamp() + interval '%d milliseconds'", d.Milliseconds())
}
