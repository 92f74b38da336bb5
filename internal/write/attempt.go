package write

import (
	"context"
	"fmt"
	"time"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/write/ordered"
)

// tableLockClass, with a table's OID, is where the names of our advisory locks on
// that table start: "pour".
const tableLockClass = 0x706f7572

// TripsPerBatch is about how many round trips a batch's work takes.
const TripsPerBatch = 3

// An attempt is one transaction that tries to commit one batch.
type attempt struct {
	*merge
	hints hints
	why   string // as for its batch

	from, to record.Checkpoint // where the load stands before and after it
	applied  int               // rows of the batch that it covers
	stop     *report.Error     // the bad row that ends the load, after those
	made     []MadeParent
	work     time.Duration
}

// start begins an attempt at q, behind those that are open.
func (w *Writer) start(ctx context.Context, q *queued, open []*queued) {
	h := w.tuning.hints()
	h.rowWise = q.rowWise
	h.assumeNew = h.assumeNew && q.plan.uses(NoProbe) && q.sql.copies()
	h.screen = h.screen && w.mayScreen(q)
	h.sift = h.sift && q.plan.uses(Sift)
	// A range's limit does not count the rows that row security hides.
	h.sortedRange = h.sortedRange && q.plan.uses(RangeReadBack) && !q.plan.table.Restricted

	a := &attempt{merge: newMerge(q.sql, q.batch), hints: h, why: q.why, from: w.checkpoint}
	a.taken[LZ4], a.taken[Parallel] = q.plan.uses(LZ4), len(open) > 0
	q.attempt, a.found.isPart = a, q.isPart
	if len(open) == 0 {
		w.advanced = w.checkpoint
	}
	set := &setBased{merge: a.merge, hints: h, keys: q.keys, observer: w.observer, mayEnd: q.alone()}
	for _, earlier := range open {
		set.openKeys, set.openParents = append(set.openKeys, earlier.keys), append(set.openParents, earlier.parents)
		set.mayInherit = set.mayInherit || earlier.attempt.hints.screen || q.plan.uses(SelfReferences)
	}

	limits := w.Session.Limits()
	if q.patience == 0 && !w.Session.Nested() {
		a.deadline.after = limits.Late()
	}
	prelude := session.Prelude{Settings: append(settings(q.plan, q.rowWise), limits.Patience(w.patience(q))...), Statements: q.plan.table.Guard(), Queued: true}
	w.commits.Close = w.Target.RoundTrip >= Distant && w.Target.Connections > 1
	w.commits.Begin(ctx, w.Session, prelude, func(tx *session.Tx, turn *ordered.Turn) error {
		a.tx = tx
		if err := q.lookUp(ctx, set, &w.spareIDs); err != nil {
			return err
		}
		if err := w.apply(ctx, a, set, turn); err != nil {
			return err
		}
		err := w.advance(ctx, q, a)
		// What the next batch notes in its turn of bad rows and of our own ids cannot be undone.
		turn.Leads = err == nil && len(a.problems) == 0 && len(w.IDs.latest) == 0
		return err
	})
}

func (w *Writer) mayScreen(q *queued) bool { return q.plan.uses(Screen) && w.budget(w.checkpoint) > 0 }

// apply writes a's rows by one strategy or the other. Unless it fails, a then has its turn.
func (w *Writer) apply(ctx context.Context, a *attempt, set *setBased, turn *ordered.Turn) error {
	defer func(start time.Time) { a.work += time.Since(start) }(time.Now())
	if a.hints.rowWise && a.hints.sift {
		if err := (prober{a.merge, set.keys, a.hints.sortedRange}).sift(ctx); err != nil {
			return err
		}
	}
	if a.hints.rowWise {
		return rowWise{a.merge}.applySome(ctx, w.budget(a.from)) // no other batch is open
	}
	set.idsDrawn = turn.Admit
	set.awaitTurn = func() error {
		defer func(start time.Time) { a.work -= time.Since(start) }(time.Now())
		return turn.Wait()
	}
	if err := set.apply(ctx); err != nil {
		return err
	}
	a.from = w.advanced
	if int64(len(a.problems)) > w.budget(a.from) {
		return errFallBack // the load ends within this batch
	}
	return nil
}

// budget returns how many more rows may be rejected.
func (w *Writer) budget(at record.Checkpoint) int64 {
	return max(w.MaxRejects-at.Counts.Rejected, 0)
}

// A journalError is no fault of the batch's rows, so no other strategy can cure it.
type journalError struct{ error }

func (e journalError) Unwrap() error { return e.error }

// advance moves the journal past the rows that a has applied.
func (w *Writer) advance(ctx context.Context, q *queued, a *attempt) error {
	err := a.tally(w.budget(a.from))
	if err == nil {
		err = q.checkLookups(ctx, a)
	}
	if err == nil && q.farIDs {
		err = w.IDs.passFar(ctx, a.merge, a.applied)
	}
	if err == nil {
		err = w.noteMembers(ctx, a)
	}
	if err != nil {
		return err
	}
	if err := w.IDs.checkUpdates(a.merge, a.applied); err != nil {
		return journalError{err}
	}
	a.made = q.madeParents(a)
	a.to, err = w.Journal.Advance(ctx, a.tx, a.from, a.outcome())
	if err != nil {
		return journalError{err}
	}
	w.advanced = a.to
	return nil
}

// tally counts the rows up to the bad one that follows budget others.
func (a *attempt) tally(budget int64) error {
	b, c := a.batch, &a.to.Counts
	a.to, a.applied = a.from, len(b.Rows)
	counts := [...]*int64{Inserted: &c.Inserted, Updated: &c.Updated, Unchanged: &c.Unchanged, Stale: &c.Stale, Skipped: &c.Skipped, Rejected: &c.Rejected}
	for row, v := range a.verdicts {
		if v == undecided || v > Rejected {
			return fmt.Errorf("row %d of a batch was left without a verdict", row)
		}
		if v == Rejected && c.Rejected-a.from.Counts.Rejected == budget {
			a.applied, a.stop = row, a.problems[row]
			break
		}
		*counts[v]++
		if v <= Stale {
			a.to.Witness = b.Start + int64(row) + 1
		}
	}
	if a.applied > 0 {
		last := a.applied - 1
		a.to.Position, a.to.Digest, a.to.InputsBegun = b.Start+int64(a.applied), b.Rows[last].Digest, b.Header(last).Input+1
	}
	c.Read = a.to.Position
	return nil
}

func (a *attempt) outcome() Outcome {
	return Outcome{
		Plan: a.plan, Batch: a.batch, Verdicts: a.verdicts[:a.applied], Problems: a.problems,
		InsertedKeys: a.insertedKeys, MadeParents: a.made, Checkpoint: a.to, Work: a.work, RoundTrip: a.tx.RoundTrip,
	}
}
