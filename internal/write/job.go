package write

import (
	"context"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// A Draft is a batch that may still need the server's help.
type Draft interface {
	// Complete returns the batch. It may be called again after an error.
	Complete(context.Context) (*record.Batch, error)
}

// A job is a batch that the writer has taken and not yet committed.
type job struct {
	statements
	batch  *record.Batch
	farIDs bool      // it supplies ids that no sequence has been moved past
	keys   *keyIndex // nil unless the batch has a key and may take the fast paths

	general    bool // it must take the general path
	divided    bool // no key is in it more than mostRepeats times
	conflicted bool // an earlier try met a deadlock
	retries    session.Retries
	attempt    *attempt // the latest try
}

// prepare does all that comes before a batch's transaction.
func (w *Writer) prepare(ctx context.Context, draft Draft) (*job, error) {
	j := new(job)
	err := w.Session.Retry(ctx, func() (err error) {
		j.batch, err = draft.Complete(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	if j.Plan, err = w.plan(j.batch.Layout); err != nil {
		return nil, err
	}
	j.absent = absentAnywhere(j.batch)
	good := j.rejectNullKeys()
	j.general = !j.uses(SetBased) || len(j.batch.Layout.Columns) == 0
	if !j.general && len(j.Key) > 0 {
		j.keys = j.indexKeys(j.batch, good)
	}
	return j, w.Session.Retry(ctx, func() error { return w.passNearIDs(ctx, j, good) })
}

func (w *Writer) plan(layout *record.Layout) (*Plan, error) {
	if w.latestPlan == nil || w.latestPlan.layout != layout {
		plan, err := w.Target.Plan(layout)
		if err != nil {
			return nil, err
		}
		w.latestPlan = plan
	}
	return w.latestPlan, nil
}

// alone reports whether no other batch may be open beside this one.
func (j *job) alone() bool {
	serverDraws := len(j.drawn) > 0 && !j.copies() || j.lacksIDs()
	return j.general || j.conflicted || !j.uses(Parallel) || serverDraws
}

// mostRepeats bounds how often the general path meets one key in a transaction.
// Each update leaves a version of the row that all later ones must step over
// until the commit, so that the time grows with the square of their number.
const mostRepeats = 128

// divide returns jobs for the general path that together are j.
func (j *job) divide() []*job {
	j.divided = true
	if len(j.Key) == 0 || len(j.batch.Rows) <= mostRepeats {
		return []*job{j}
	}
	var parts []*job
	cut := func(from, to int) {
		parts = append(parts, &job{statements: j.statements, batch: j.batch.Part(from, to), farIDs: j.farIDs, general: true, divided: true, conflicted: j.conflicted})
	}
	repeats, start := make(map[uint64]int), 0
	for row := range j.batch.Rows {
		if j.batch.Bad[row] != nil {
			continue
		}
		var key uint64
		for _, at := range j.keyAt {
			key = xxh3.HashSeed(j.batch.Tuple(row).Field(at), key)
		}
		if repeats[key]++; repeats[key] > mostRepeats {
			cut(start, row)
			repeats, start = map[uint64]int{key: 1}, row
		}
	}
	if start == 0 {
		return []*job{j}
	}
	cut(start, len(j.batch.Rows))
	j.batch.Release()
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
func (j *job) rejectNullKeys() (good []int32) {
	b := j.batch
	good = make([]int32, 0, len(b.Rows))
next:
	for row := range b.Rows {
		if b.Bad != nil && b.Bad[row] != nil {
			continue
		}
		for i, at := range j.keyAt {
			if b.Tuple(row).Field(at).Value() == nil && !j.index.NullsNotDistinct {
				e := report.BadRowf("the value is empty or missing, and the column is part of the key").
					At(b.Header(row).File, b.Rows[row].Line).Try("give the row a key")
				e.Column = j.Key[i].Name
				b.SetBad(row, e)
				continue next
			}
		}
		good = append(good, int32(row))
	}
	return good
}
