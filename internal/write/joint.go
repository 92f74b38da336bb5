package write

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/write/ordered"
)

// A batch for several tables is one of records, and has a share of rows for each table.
// It is queued, split, committed and recovered like any other, but is the only open one, so that
// its rows find the parents of all earlier records. Its transaction writes the shares in the
// tables' order, in steps. A step is an attempt at some rows of one table, in a savepoint,
// so that one table's fallback costs the others nothing.

// A step is some rows of a share, with the attempt that wrote them.
type step struct {
	*queued
	table   int
	records []int32 // by row
}

// A joint is an attempt at a batch for several tables. Its verdicts are the records'.
type joint struct {
	*attempt
	q      *queued
	tables []*tableWriter
	budget int64
	began  time.Time
	mayEnd bool // it should give way to smaller batches once its time is up

	bad map[int]*report.Error // by record, one mistake of each that is known to be bad
	end int                   // the bad record that stops the load, or the number of records
}

// planShares readies each share of q for its table.
func (w *Writer) planShares(ctx context.Context, q *queued) error {
	q.shares = make([]*queued, len(w.tables))
	for i, share := range q.batch.Shares {
		if share.Batch == nil {
			continue
		}
		q.shares[i] = &queued{batch: share.Batch}
		if err := w.tables[i].skipStored(share.Batch); err != nil {
			return err
		}
		if err := w.tables[i].plan(ctx, w.Session, q.shares[i]); err != nil {
			return err
		}
	}
	return nil
}

// startJoint begins an attempt at q, a batch for several tables.
func (w *Writer) startJoint(ctx context.Context, q *queued) {
	q.attempt = &attempt{merge: &merge{batch: q.batch}, from: w.checkpoint}
	j := &joint{attempt: q.attempt, q: q, tables: w.tables, budget: w.budget(w.checkpoint), mayEnd: !w.Session.Nested() && len(q.batch.Rows) > 1}
	var guards []string
	for _, t := range w.tables {
		guards = append(guards, t.Target.table.Guard()...)
	}
	w.begin(ctx, q, nil, guards, func(*ordered.Turn) error {
		if err := j.apply(ctx); err != nil {
			return err
		}
		if err := j.conclude(ctx, w.MaxRejects > 0); err != nil {
			return err
		}
		return w.advance(ctx, j.attempt)
	})
}

// apply writes the rows of all good records, as far as the bad one that stops the load.
func (j *joint) apply(ctx context.Context) error {
	if err := j.tx.Flush(ctx); err != nil {
		return err
	}
	j.began, j.bad = time.Now(), make(map[int]*report.Error)
	defer func() { j.work = time.Since(j.began) }()
	for _, share := range j.batch.Shares {
		share.NoteBad(j.bad)
	}
	j.findEnd()
	for table := range j.tables {
		if err := j.applyShare(ctx, table); err != nil {
			return err
		}
		j.findEnd()
	}
	if err := j.checkAhead(); err != nil {
		return err
	}
	return j.checkWithheld()
}

// applyShare writes a table's rows, but for those of the records that are known to be bad.
func (j *joint) applyShare(ctx context.Context, table int) error {
	share, t := j.batch.Shares[table], j.tables[table]
	if share.RowsBefore(j.end) == 0 {
		return nil
	}
	whole := *j.q.shares[table]
	if len(j.bad) > 0 {
		share = share.Of(0, j.end)
		share.Withhold(j.bad)
		whole = *whole.with(share.Batch)
	}
	whole.isPart = true // so it is alone, and may end early
	for left := []*queued{&whole}; len(left) > 0; {
		q := left[0]
		var next []*queued
		records := share.Records[q.batch.Start-share.Start:][:len(q.batch.Rows)]
		err := j.applyStep(ctx, t, q, records)
		if err == nil {
			next, err = j.accept(step{q, table, records[:len(q.attempt.verdicts)]}, len(share.Rows))
		} else if rowsFault(ctx, err) {
			next, err = t.retry(q, err, math.MaxInt64)
		}
		if err != nil {
			return err
		}
		left = slices.Replace(left, 0, 1, next...)
	}
	return nil
}

// applyStep makes one attempt at q, in a savepoint. It goes on after any number of bad rows.
func (j *joint) applyStep(ctx context.Context, t *tableWriter, q *queued, records []int32) error {
	t.choose(q, math.MaxInt64)
	set := t.newAttempt(q, nil, math.MaxInt64)
	set.idsDrawn, set.awaitTurn = func() {}, func() error { return nil }
	a := q.attempt
	a.deadline = j.deadline
	err := j.tx.Session().TransactWith(ctx, session.Prelude{Settings: settings(q.plan, q.rowWise), Queued: true}, func(tx *session.Tx) error {
		a.tx, tx.RoundTrip = tx, j.tx.RoundTrip
		if err := q.lookUp(ctx, set, &t.spareIDs); err != nil {
			return err
		}
		a.kin = j.kinships(q, records)
		if err := a.apply(ctx, set, math.MaxInt64); err != nil {
			return err
		}
		if err := a.tally(math.MaxInt64); err != nil {
			return err
		}
		return q.checkLookups(ctx, a)
	})
	a.tx = j.tx
	return err
}

// accept notes a step that was written, of a share with so many rows. It returns what
// is left of its rows if it ended early.
func (j *joint) accept(s step, shareRows int) (rest []*queued, err error) {
	t, a := j.tables[s.table], s.attempt
	t.tuning.committed(a.found)
	t.useIDs(s.queued)
	j.steps, j.deadline = append(j.steps, s), a.deadline
	for row, problem := range a.problems {
		if record := int(s.records[row]); j.bad[record] == nil {
			j.bad[record] = problem
		}
	}
	done := len(a.verdicts)
	switch {
	case done == len(s.batch.Rows):
		return nil, nil
	case j.mayEnd && time.Since(j.began) > j.tx.Limits().Late():
		written := int(s.batch.Start-j.batch.Shares[s.table].Start) + done
		return nil, tooSlowError{2 * (shareRows/written + 1)}
	}
	return []*queued{s.part(done, len(s.batch.Rows))}, nil
}

// conclude gives the records their verdicts, and moves the checkpoint of each table.
func (j *joint) conclude(ctx context.Context, allMistakes bool) error {
	j.verdicts = slices.Repeat([]Verdict{Skipped}, len(j.batch.Rows))
	tables := slices.Clone(j.from.Tables)
	for _, s := range j.steps {
		if err := j.concludeStep(ctx, s, &tables[s.table], allMistakes); err != nil {
			return err
		}
	}
	j.problems = j.mistakes()
	for record := range j.problems {
		j.verdicts[record] = Rejected
	}
	err := j.tally(j.budget)
	j.to.Tables = tables
	return err
}

// concludeStep counts a step's rows, which take their table on from at.
func (j *joint) concludeStep(ctx context.Context, s step, at *record.Checkpoint, allMistakes bool) error {
	a := s.attempt
	j.withdraw(s)
	if allMistakes {
		if err := a.outcome().FindOtherMistakes(ctx, j.tx); err != nil {
			return err
		}
	}
	all := a.verdicts
	rows, _ := slices.BinarySearch(s.records, int32(j.end))
	a.from, a.verdicts = *at, all[:rows]
	if err := a.tally(math.MaxInt64); err != nil {
		return err
	}
	for row, v := range a.verdicts {
		j.verdicts[s.records[row]] = min(j.verdicts[s.records[row]], v)
	}
	a.verdicts = all
	a.to.LeftOut += j.leftOut(s)
	*at = a.to
	return j.tables[s.table].beforeCommit(ctx, s.queued)
}

// leftOut is Outcome.LeftOut for a step. A rerun can tell only those bad records that
// fail to convert, and expects the keys of all others.
func (j *joint) leftOut(s step) (sum uint64) {
	a := s.attempt
	for row, v := range a.verdicts[:a.applied] {
		if v <= Stale || v == Skipped && a.batch.Rows[row].StandsIn || len(a.plan.Key) == 0 || j.batch.Bad[int(s.records[row])] != nil || len(a.batch.Tuple(row)) == 0 {
			continue
		}
		if key := a.plan.KeyOf(a.batch, row); a.plan.index.NullsNotDistinct || !slices.ContainsFunc(key, func(v []byte) bool { return v == nil }) {
			sum += keyHash(key)
		}
	}
	return sum
}

// recoverJoint sets q, the oldest batch, up for another try after its rows have failed it.
func (w *Writer) recoverJoint(q *queued, failure error) error {
	slow, isSlow := errors.AsType[tooSlowError](failure)
	ahead, isAhead := errors.AsType[aheadError](failure)
	switch {
	case isAhead:
		w.replace(q.cut(append([]int{0}, ahead...)))
	case isSlow:
		w.split(q, 0, slow.parts)
	case !errors.Is(failure, errWroteBadRecord):
		return failure
	case q.withdrawals < mostWithdrawals || len(q.batch.Rows) == 1:
		q.withdrawals++
	default:
		w.split(q, 0, splitParts)
	}
	return nil
}

// accountJoint notes what the steps of a committed attempt did.
func (w *Writer) accountJoint(a *attempt) {
	for i, s := range a.steps {
		w.tables[s.table].work.add(s.attempt)
		w.tables[s.table].noteStored(s.attempt)
		if i+1 == len(a.steps) || a.steps[i+1].table != s.table {
			s.keepParents()
		}
	}
}
