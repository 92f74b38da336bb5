package submission

import (
	"cmp"
	"context"
	"errors"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/portal/change"
	"github.com/pgpour/pgpour/internal/portal/period"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

// A load is one reading of a submission's file into the table.
type load struct {
	input   *input
	rejects *rejectsWriter
	result  Result
	failure error // what stopped it, if result does not say

	keys     keys       // as converted
	repeated sharedKeys // nil if no rows share one

	heldBack lockedRows
	locked   *period.LockedError // if that is why it was undone

	inside    *session.Session // the load's transaction
	outside   *session.Session
	recorder  *change.Recorder
	recording error // its failure, which is none of the file's
}

var errUndo = errors.New("undo")

// run loads in a savepoint, which it keeps only if the submission is then done, and
// stores the changes. It returns an error only if it is worth trying again.
func (l *load) run(ctx context.Context, tx *session.Tx, progress progressFunc) (err error) {
	sub := l.input.sub
	defer l.input.close()
	defer l.input.keys.discard()
	defer l.keys.discard()
	job := engine.Job{Options: l.input.prepare(ctx), Inputs: []source.Input{lockedInput{l.input, l.heldBack}}, Journal: journal.Observer(l.addBatch)}
	job.Progress = func(at spec.Progress) { progress(at.Rows, l.input.percent(at.Rows)) }

	if l.recorder, err = change.NewRecorder(l.input.dataset, sub.Org, l.inside, l.outside); err != nil {
		return err
	}
	defer l.recorder.Close()
	job.Atomic, job.KeepDeleted = true, l.recorder.KeepDeleted()
	if sub.ConfirmedBy == "" {
		err = tx.Session().DryRun(ctx, func(sess *session.Session) error { return l.write(ctx, sess, job) })
	} else {
		err = tx.Session().Transact(ctx, func(tx *session.Tx) error { return l.keep(ctx, tx, job) })
	}
	if errors.Is(err, errUndo) {
		err = l.preview(ctx, tx)
	}
	if errors.As(err, &l.locked) {
		return nil
	}
	return err
}

// keep runs the job, and makes it ready for the commit unless it is to be undone.
func (l *load) keep(ctx context.Context, tx *session.Tx, job engine.Job) error {
	if err := l.write(ctx, tx.Session(), job); err != nil {
		return err
	}
	if err := l.recorder.Store(ctx, tx); err != nil {
		return err
	}
	sub := l.input.sub
	return delivery{dataset: l.input.dataset, org: sub.Org, by: sub.ConfirmedBy, upload: sub.ID, changes: l.result.Changes}.beforeCommit(ctx, tx)
}

// preview stores the changes of a load that was undone, unless a locked period rules them out.
func (l *load) preview(ctx context.Context, tx *session.Tx) error {
	if l.result.Changes == nil {
		return nil
	}
	if err := tx.Session().Peek(ctx, func(tx *session.Tx) error { return period.Hold(ctx, tx, l.result.Changes.Touched) }); err != nil {
		return err
	}
	return l.recorder.Store(ctx, tx)
}

// write runs the job, and judges what it did. It returns errUndo unless that is to be kept.
func (l *load) write(ctx context.Context, sess *session.Session, job engine.Job) error {
	res, err := engine.Run(ctx, sess, job)
	if ctx.Err() != nil || l.recording != nil || session.Lost(err) || session.Conflict(err) {
		return cmp.Or(ctx.Err(), l.recording, err)
	}
	l.finish(res, l.input.conclude(&l.result, res.Readings, err))
	if !l.result.applicable() || l.repeated != nil {
		return errUndo
	}
	if l.result.Changes, err = l.recorder.Finish(ctx, res); err != nil {
		return err
	}
	if err := l.limitLosses(ctx, sess); err != nil {
		return err
	}
	made := l.result.Changes.Counts // in which a row that was soft-deleted is new
	l.result.Counts.Inserted, l.result.Counts.Updated = made[change.Insert], made[change.Update]
	if l.input.sub.heldToPreview() {
		l.result.Changes.Follow(l.input.sub.Result.Changes)
	}
	if l.input.sub.stateAfter(l.result) != Done {
		return errUndo
	}
	return nil
}

// addBatch takes in a batch once it is final, with its bad rows.
func (l *load) addBatch(ctx context.Context, o write.Outcome) error {
	if l.recording = l.recorder.Add(ctx, o); l.recording != nil {
		return l.recording
	}
	if l.input.repeated == nil && !l.input.dataset.Options.Reshapes() {
		if l.recording = l.keys.addBatch(ctx, l.inside, o); l.recording != nil {
			return l.recording
		}
	}
	l.result.Counts = o.Checkpoint.Counts
	for _, rec := range o.Rejected {
		if err := l.rejects.add(rec, &l.result); err != nil {
			return err
		}
	}
	return nil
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
		if l.repeated, l.failure = repeated(r.Counts.Read, &l.keys, &l.input.keys); l.failure != nil {
			return
		}
		r.Complete, r.Separable = true, !deletes && r.Counts.Rejected < r.Counts.Read
		r.Counts.Deleted, r.LeftOut = res.Deleted, l.input.leftOut
	case e != nil && e.Kind == report.BadRow:
		r.Problems = append([]Problem{{Code: tooManyBadRows}}, r.Problems...)
	default:
		l.failure = err
	}
}
