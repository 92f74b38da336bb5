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
	steps    []step // of a batch for several tables
}

// start begins an attempt at q, behind those that are open.
func (w *Writer) start(ctx context.Context, q *queued, open []*queued) {
	t := w.lead()
	set := t.newAttempt(q, open, w.budget(w.checkpoint))
	a := q.attempt
	a.from = w.checkpoint
	if len(open) == 0 {
		w.advanced = w.checkpoint
	}
	w.commits.Close = t.Target.RoundTrip >= Distant && t.Target.Connections > 1
	w.begin(ctx, q, settings(q.plan, q.rowWise), q.plan.table.Guard(), func(turn *ordered.Turn) error {
		if err := q.lookUp(ctx, set, &t.spareIDs); err != nil {
			return err
		}
		if err := w.apply(ctx, a, set, turn); err != nil {
			return err
		}
		if err := a.tally(w.budget(a.from)); err != nil {
			return err
		}
		if err := q.checkLookups(ctx, a); err != nil {
			return err
		}
		if !a.batch.StartsRecord(a.applied) {
			return errWithinRecord
		}
		if err := t.beforeCommit(ctx, q); err != nil {
			return err
		}
		err := w.advance(ctx, a)
		// What the next batch notes in its turn of bad rows and of our own ids cannot be undone.
		turn.Leads = err == nil && len(a.problems) == 0 && len(t.IDs.latest) == 0
		return err
	})
}

// begin runs body in the transaction of q's attempt, after the settings and the tables' guards.
func (w *Writer) begin(ctx context.Context, q *queued, settings []session.Setting, guards []string, body func(*ordered.Turn) error) {
	a, limits := q.attempt, w.Session.Limits()
	if q.patience == 0 && !w.Session.Nested() {
		a.deadline.after = limits.Late()
	}
	prelude := session.Prelude{Settings: append(settings, limits.Patience(w.patience(q))...), Statements: guards, Queued: true}
	w.commits.Begin(ctx, w.Session, prelude, func(tx *session.Tx, turn *ordered.Turn) error {
		a.tx = tx
		return body(turn)
	})
}

// apply writes a's rows. Unless it fails, a then has its turn.
func (w *Writer) apply(ctx context.Context, a *attempt, set *setBased, turn *ordered.Turn) error {
	defer func(start time.Time) { a.work += time.Since(start) }(time.Now())
	set.idsDrawn = turn.Admit
	set.awaitTurn = func() error {
		defer func(start time.Time) { a.work -= time.Since(start) }(time.Now())
		return turn.Wait()
	}
	// Beside a row-wise batch no other is open, so its budget is known.
	if err := a.apply(ctx, set, w.budget(a.from)); err != nil || a.hints.rowWise {
		return err
	}
	a.from = w.advanced
	if int64(len(a.problems)) > w.budget(a.from) {
		return errFallBack // the load ends within this batch
	}
	return nil
}

// apply writes the rows by one strategy or the other. The row-wise one stops at the
// bad row that follows budget others.
func (a *attempt) apply(ctx context.Context, set *setBased, budget int64) error {
	if !a.hints.rowWise {
		return set.apply(ctx)
	}
	if a.hints.sift {
		if err := (prober{a.merge, set.keys, a.hints.sortedRange}).sift(ctx); err != nil {
			return err
		}
	}
	return rowWise{a.merge}.applySome(ctx, budget)
}

// budget returns how many more rows may be rejected.
func (w *Writer) budget(at record.Checkpoint) int64 {
	return max(w.MaxRejects-at.Counts.Rejected, 0)
}

// A journalError is no fault of the batch's rows, so no other strategy can cure it.
type journalError struct{ error }

func (e journalError) Unwrap() error { return e.error }

// advance moves the journal past the rows that a has applied.
func (w *Writer) advance(ctx context.Context, a *attempt) (err error) {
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
	a.to, a.applied = a.from, len(a.verdicts)
	counts := [...]*int64{Inserted: &c.Inserted, Updated: &c.Updated, Unchanged: &c.Unchanged, Stale: &c.Stale, Skipped: &c.Skipped, Rejected: &c.Rejected}
	for row, v := range a.verdicts {
		if v == undecided || v > Rejected {
			return fmt.Errorf("row %d of a batch was left without a verdict", row)
		}
		if v == Rejected && c.Rejected-a.from.Counts.Rejected == budget {
			a.applied, a.stop = row, b.Placed(row, a.problems[row])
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
	o := Outcome{
		Plan: a.plan, Batch: a.batch, Verdicts: a.verdicts[:a.applied], Problems: a.problems, Located: a.located,
		InsertedKeys: a.insertedKeys, MadeParents: a.made, Checkpoint: a.to, Work: a.work, RoundTrip: a.tx.RoundTrip,
	}
	if a.batch.Shares != nil {
		o.Tables = make([][]Outcome, len(a.batch.Shares))
	}
	for _, s := range a.steps {
		rows := s.attempt.outcome()
		rows.Records = s.records
		o.Tables[s.table] = append(o.Tables[s.table], rows)
	}
	return o
}

// Of returns the outcomes of the batch's rows in one of the load's tables.
func (o Outcome) Of(table int) []Outcome {
	if o.Tables == nil {
		return []Outcome{o}
	}
	return o.Tables[table]
}
