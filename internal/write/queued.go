package write

import (
	"context"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
)

// A Draft is a batch that may still need the server's help.
type Draft interface {
	// Complete returns the batch. It may be called again after an error.
	Complete(context.Context) (*record.Batch, error)
}

// A queued batch is one that the writer has taken and not yet committed.
type queued struct {
	plan    *Plan
	sql     statements
	batch   *record.Batch
	farIDs  bool      // it supplies ids that no sequence has been moved past
	keys    *keyIndex // nil unless the batch has a key and may be set-based
	parents parentSet

	rowWise bool
	why     string // it is row-wise, unless that is for bad rows
	trial   bool   // it must be alone, for the table's code to be tried
	divided bool   // no key is in it more than mostRepeats times
	isPart  bool   // of a batch that was split
	retries session.Retries
	replans int
	lookups lookups
	attempt *attempt // the latest try

	// These are for a batch of several tables, which has no plan of its own.
	shares      []*queued // by table; nil where it has no rows
	withdrawals int

	// These are for a batch of one row, which cannot be split.
	standoff session.Standoff
	patience time.Duration // for its next try; 0 until it has met a held lock
	timeouts int
}

// prepare does all that comes before a batch's transaction.
func (w *Writer) prepare(ctx context.Context, draft Draft) (*queued, error) {
	q := new(queued)
	err := w.Session.Retry(ctx, func() (err error) {
		q.batch, err = draft.Complete(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	return q, w.plan(ctx, q)
}

// plan readies q for the tables as they are now known.
func (w *Writer) plan(ctx context.Context, q *queued) error {
	if len(w.tables) > 1 {
		return w.planShares(ctx, q)
	}
	return w.lead().plan(ctx, w.Session, q)
}

// indexKeys rejects the rows that have no key, and indexes the others' for the set-based strategy.
func (q *queued) indexKeys() {
	good := q.rejectNullKeys()
	q.parents = parentsAmong(q.plan, q.batch, good)
	if len(q.plan.Key) > 0 && (!q.rowWise || q.plan.uses(Sift)) {
		q.keys = indexKeys(q.plan, q.batch, good)
	}
}

// alone reports whether no other batch may be open beside this one.
func (q *queued) alone() bool {
	return q.shares != nil || q.rowWise || q.trial || q.isPart || !q.plan.uses(Parallel) || q.sql.lacksIDs() || len(q.batch.Lookups) > 0
}

// part returns the rows from..to-1 as a batch of their own.
func (q *queued) part(from, to int) *queued { return q.with(q.batch.Part(from, to)) }

// with returns a batch that is planned as q is, and has b, some of q's rows.
func (q *queued) with(b *record.Batch) *queued {
	part := &queued{plan: q.plan, sql: q.sql, batch: b, farIDs: q.farIDs, rowWise: q.rowWise, why: q.why, divided: q.divided, isPart: true}
	for i, share := range b.Shares {
		part.shares = append(part.shares, nil)
		if share.Batch != nil {
			part.shares[i] = q.shares[i].with(share.Batch)
		}
	}
	if b.Shares == nil && len(b.Lookups) == 0 {
		part.indexKeys()
	}
	return part
}

// split returns at most so many parts that hold q's rows from the given one on. It parts no record.
func (q *queued) split(from, parts int) []*queued {
	rows := len(q.batch.Rows)
	size := (rows - from + parts - 1) / parts
	var starts []int
	for ; from < rows; from = q.batch.RecordEnd(min(from+size, rows) - 1) {
		starts = append(starts, from)
	}
	if last := q.batch.RecordStart(rows - 1); len(starts) == 1 && parts > 1 && last > starts[0] {
		starts = append(starts, last) // which is longer than all before it
	}
	return q.cut(starts)
}

// cut returns the parts of q that start at the given rows.
func (q *queued) cut(starts []int) (parts []*queued) {
	for i, end := range append(slices.Clone(starts[1:]), len(q.batch.Rows)) {
		parts = append(parts, q.part(starts[i], end))
	}
	return parts
}

func (q *queued) mayScreen(budget int64) bool { return q.plan.uses(Screen) && budget > 0 }

// mostRepeats bounds how often the row-wise strategy meets one key in a transaction.
// Each update leaves a version of the row that all later ones must step over
// until the commit, so that the time grows with the square of their number.
const mostRepeats = 128

// divide returns row-wise batches that together are q.
func (q *queued) divide() []*queued {
	q.divided = true
	if len(q.plan.Key) == 0 || len(q.batch.Rows) <= mostRepeats {
		return []*queued{q}
	}
	var parts []*queued
	cut := func(from, to int) {
		parts = append(parts, q.part(from, to))
	}
	repeats, start := make(map[uint64]int), 0
	for row := range q.batch.Rows {
		if !q.batch.Good(row) {
			continue
		}
		var key uint64
		for _, at := range q.plan.keyAt {
			key = xxh3.HashSeed(q.batch.Tuple(row).Field(at), key)
		}
		repeats[key]++
		if repeats[key] > mostRepeats && q.batch.StartsRecord(row) {
			cut(start, row)
			repeats, start = map[uint64]int{key: 1}, row
		}
	}
	if start == 0 {
		return []*queued{q}
	}
	cut(start, len(q.batch.Rows))
	return parts
}

// absentAnywhere returns the columns that some row lacks, or nil for none.
func absentAnywhere(b *record.Batch) record.ColumnSet {
	if !b.Sparse() {
		return nil
	}
	union := make(record.ColumnSet, len(b.Absent(0)))
	for row := range b.Rows {
		for i, bits := range b.Absent(row) {
			union[i] |= bits
		}
	}
	return union
}

// rejectNullKeys marks the rows that have no key as bad, and returns the rows
// that are not bad.
func (q *queued) rejectNullKeys() (good []int32) {
	b := q.batch
	good = make([]int32, 0, len(b.Rows))
	for row := range b.Rows {
		if !b.Good(row) {
			continue
		}
		if e := q.plan.lacksIdentity(b.Tuple(row)); e != nil {
			b.SetBad(row, e.At(b.Header(row).File, b.Rows[row].Line))
			continue
		}
		good = append(good, int32(row))
	}
	return good
}
