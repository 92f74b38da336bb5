package write

import (
	"cmp"
	"context"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// A Table is one that a Writer fills.
type Table struct {
	Target *Target
	IDs    *IDs
	// Follow returns the target as it is now, after a guard has failed. If the table
	// is as it was, it returns that failure.
	Follow func(ctx context.Context, failure error) (*Target, error)
	// Written is given the OIDs of the table's members that may hold rows of the load.
	Written map[uint32]bool
	// Empty says that the table had no rows, so that keys are likely new.
	Empty bool
}

// Work says how a table's committed batches were written.
type Work struct {
	// Taken counts those that took each fast path, and RowWise those that went row by row.
	Taken   [pathCount]int
	RowWise int
	// RowByRow counts the rows that did, by reason.
	RowByRow []report.RowByRow
}

// A tableWriter chooses how a table's batches are written, by what it has found out
// about the table. It neither begins nor ends their transactions.
type tableWriter struct {
	Table
	work Work

	first      int64 // the position at which the writer began
	latestPlan *Plan
	tuning     tuning
	observer   *observer
	keyMap     keyMap
	// stored has the hashes of some keys that stand-ins have left in the table.
	stored map[uint64]struct{}
	// spareIDs were drawn for rows that are not committed. They belong to the batch with lookups that is open.
	spareIDs [][]byte
}

// plan readies q for the target as it is now known.
func (t *tableWriter) plan(ctx context.Context, sess *session.Session, q *queued) (err error) {
	if t.latestPlan == nil || t.latestPlan.source != q.batch.Layout {
		if t.latestPlan, err = t.Target.Plan(q.batch.Layout); err != nil {
			return err
		}
	}
	q.plan, q.sql = t.latestPlan, statements{plan: t.latestPlan, absent: absentAnywhere(q.batch)}
	if err := q.plan.checkLabels(q.batch); err != nil {
		return err
	}
	q.why = cmp.Or(q.plan.declined[SetBased],
		phrase.When(len(q.batch.Layout.Columns) == 0, "they have no values"),
		phrase.When(q.sql.hidesReferences(), "some lack a column by which the table refers to itself"))
	q.rowWise, q.keys = q.why != "", nil
	if len(q.batch.Lookups) == 0 { // or else its keys may not be known yet
		q.indexKeys()
	}
	return sess.Retry(ctx, func() error { return t.IDs.passNear(ctx, sess, q) })
}

// choose decides how q's next attempt goes, by what earlier ones have found and
// by how many more rows may be rejected.
func (t *tableWriter) choose(q *queued, budget int64) {
	q.why = cmp.Or(q.why, string(t.observer.dependence()), phrase.When(t.tuning.obstaclePause > 0, string(t.tuning.obstacle)))
	q.rowWise = q.rowWise || q.why != "" || t.tuning.hints().rowWise && q.plan.canSearch(q.plan.index) || int64(len(q.batch.Bad)) > budget
	q.trial = q.trial || q.plan.uses(Observe) && q.batch.Start == t.first
}

// newAttempt gives q its next attempt, behind those that are open, and returns that
// attempt's set-based strategy.
func (t *tableWriter) newAttempt(q *queued, open []*queued, budget int64) *setBased {
	h := t.tuning.hints()
	h.rowWise = q.rowWise
	h.assumeNew = h.assumeNew && q.plan.uses(NoProbe) && q.sql.copies()
	h.screen = h.screen && q.mayScreen(budget)
	h.sift = h.sift && q.plan.uses(Sift) && !expanded(q.batch) // sifting may end a batch at any row
	// A range's limit does not count the rows that row security hides.
	h.sortedRange = h.sortedRange && q.plan.uses(RangeReadBack) && !q.plan.table.Restricted

	a := &attempt{merge: newMerge(q.sql, q.batch), hints: h, why: q.why}
	a.taken[LZ4], a.taken[Parallel] = q.plan.uses(LZ4), len(open) > 0
	if q.plan.uses(KeyMap) {
		a.keyMap, a.trustsMap = &t.keyMap, !t.tuning.mapIsBehind && q.plan.checksNewKeys()
	}
	q.attempt, a.found.isPart = a, q.isPart
	set := &setBased{merge: a.merge, hints: h, keys: q.keys, observer: t.observer, mayEnd: q.alone()}
	for _, earlier := range open {
		set.openKeys, set.openParents = append(set.openKeys, earlier.keys), append(set.openParents, earlier.parents)
		set.mayInherit = set.mayInherit || earlier.attempt.hints.screen || q.plan.uses(SelfReferences)
	}
	return set
}

// beforeCommit does what is left to do for the rows that q's attempt has applied.
func (t *tableWriter) beforeCommit(ctx context.Context, q *queued) error {
	a := q.attempt
	if q.farIDs {
		if err := t.IDs.passFar(ctx, a.merge, a.applied); err != nil {
			return err
		}
	}
	if err := t.noteMembers(ctx, a); err != nil {
		return err
	}
	if err := t.IDs.checkUpdates(a.merge, a.applied); err != nil {
		return journalError{err}
	}
	a.made, a.work = q.madeParents(a), a.work-a.scanning
	return t.keyMap.add(a.unmapped)
}

// fewLooped is the number of rows that take no time worth a word, where bad rows are the cause.
const fewLooped = 1000

// add counts a committed attempt.
func (w *Work) add(a *attempt) {
	for path, taken := range a.taken {
		if taken {
			w.Taken[path]++
		}
	}
	if !a.hints.rowWise {
		return
	}
	w.RowWise++
	if a.looped > 0 && a.why != "" || a.looped > fewLooped {
		w.RowByRow = report.AddRowByRow(w.RowByRow, report.RowByRow{Rows: int64(a.looped), Reason: cmp.Or(a.why, "there are bad rows among them")})
	}
}
