package submission

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

// samples is how many new rows, and changed ones, a preview shows.
const samples = 10

// A load is one reading of a submission's file into the table.
type load struct {
	input   *input
	rejects *rejectsWriter
	result  Result
	failure error // what stopped it, if result does not say

	keys     keys   // as converted
	repeated []bool // by index, whether a row shares its key; nil if none does
	samples  []engine.Change
}

var errUndo = errors.New("undo")

// run loads in a savepoint, which it keeps only if the submission is then done.
// It returns an error only if it is worth trying again.
func (l *load) run(ctx context.Context, tx *session.Tx, progress progressFunc) error {
	sub := l.input.sub
	defer l.input.close()
	job := engine.Job{Options: l.input.prepare(ctx), Inputs: []source.Input{l.input}, Journal: journal.Observer(l.addBatch), Samples: samples}
	job.DryRun, job.Atomic = sub.ConfirmedBy == "", true
	job.Progress = func(at spec.Progress) { progress(at.Rows, l.input.percent(at.Rows)) }

	err := tx.Session().Transact(ctx, func(tx *session.Tx) error {
		res, err := engine.Run(ctx, tx.Session(), job)
		if ctx.Err() != nil || session.Lost(err) || session.Conflict(err) {
			return cmp.Or(ctx.Err(), err)
		}
		l.finish(res, l.input.conclude(res.Readings, err))
		if sub.stateAfter(l.result) != Done || l.repeated != nil {
			return errUndo
		}
		return nil
	})
	if errors.Is(err, errUndo) {
		return nil
	}
	return err
}

// addBatch takes in a batch once it is final, with its bad rows.
func (l *load) addBatch(_ context.Context, o write.Outcome) error {
	if l.input.repeated == nil {
		l.keys.addConverted(o)
	}
	l.result.Counts = o.Checkpoint.Counts
	for _, rec := range o.Rejected {
		if err := l.rejects.add(rec, &l.result); err != nil {
			return err
		}
	}
	return nil
}

// addConverted notes the key of each row of a batch that has one.
func (k *keys) addConverted(o write.Outcome) {
	var at []int
	for _, c := range o.Plan.Key {
		at = append(at, slices.Index(o.Batch.Layout.Columns, c))
	}
	var key []byte
	for row := 0; len(at) > 0 && row < len(o.Verdicts); row++ {
		if o.Batch.Bad[row] != nil {
			continue
		}
		key = key[:0]
		for i, c := range o.Plan.Key {
			key = appendComparable(key, c.Type, o.Batch.Tuple(row).Field(at[i]))
		}
		k.add(key, o.Batch.Start+int64(row))
	}
}

// finish completes the result of a load that ended with err.
func (l *load) finish(res engine.Result, err error) {
	r, deletes := &l.result, l.input.dataset.Deletes()
	r.sortProblems()
	e, _ := errors.AsType[*report.Error](err)
	// A load declines to delete after it has checked every row.
	declined := deletes && e != nil && e.Kind == report.Failure && e.File == "" && e.Err == nil && l.input.ended.Load()
	switch {
	case (err == nil || declined) && r.Counts.Read == 0:
		r.Problems = []Problem{{Code: emptyFile}}
	case declined && r.Counts.Rejected == 0:
		r.Problems = []Problem{{Code: deletesTooMany}}
	case err == nil || declined:
		l.samples, l.repeated = res.Changes, repeated(r.Counts.Read, l.keys, l.input.keys)
		r.Complete, r.Separable = true, !deletes && r.Counts.Rejected < r.Counts.Read
		r.Counts.Deleted, r.LeftOut = res.Deleted, l.input.leftOut
	case e != nil && e.Kind == report.BadRow:
		r.Problems = append([]Problem{{Code: tooManyBadRows}}, r.Problems...)
	default:
		l.failure = err
	}
}
