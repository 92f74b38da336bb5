package engine

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

// A load with a key deletes last, the rows whose keys its input lacked. One with none
// deletes first, to make room.

func deletion(o spec.Options) write.Deletion {
	return write.Deletion{Where: o.DeleteWhere, Most: o.MaxDelete}
}

// findScopes reads the reader's inputs ahead, if the load must know before it writes in
// which scopes it deletes.
func (l *Load) findScopes(ctx context.Context) error {
	if !l.job.DeletesAll() || len(l.job.DeleteWithin) == 0 || l.job.explains {
		return nil
	}
	defer addSince(&l.result.Phases.Read, time.Now())
	r := &l.reader
	shaper, err := shape.New(ctx, l.sess, l.table.Table, r.stream, l.job.Options)
	if err == nil && r.scopes == nil {
		r.scopes, err = write.NewInputKeys()
	}
	if err != nil {
		return err
	}
	mark := r.stream.Mark()
	for err == nil {
		var draft *shape.Draft
		if draft, err = shaper.Next(ctx, l.job.limit(fullSize)); err == nil {
			err = l.noteScopes(ctx, draft)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return cmp.Or(err, r.stream.Rewind(mark))
}

func (l *Load) noteScopes(ctx context.Context, draft *shape.Draft) error {
	b, err := draft.Complete(ctx)
	if err != nil {
		return err
	}
	defer b.Release()
	return l.noteKeys(ctx, l.reader.scopes, b)
}

// noteKeys adds the keys and scopes of a batch that is not written.
func (l *Load) noteKeys(ctx context.Context, keys *write.InputKeys, b *record.Batch) error {
	plan, err := l.table.target.Plan(b.Layout)
	if err != nil {
		return err
	}
	if b, err = write.WithLookups(ctx, l.sess, b); err != nil {
		return err
	}
	return keys.Add(plan, b, len(b.Rows))
}

// clear deletes the rows that a load with no key replaces, before it writes a first batch.
func (l *Load) clear(ctx context.Context, first *record.Batch) error {
	scopes, d := l.reader.scopes, deletion(l.job.Options)
	if !l.job.DeletesAll() || first.Start > 0 && scopes == nil {
		return nil
	}
	var deleted int64
	try := func(tx *session.Tx) (err error) {
		if scopes != nil {
			deleted, err = l.table.target.ClearScopes(ctx, tx, scopes, d)
		} else {
			deleted, err = l.table.target.DeleteAll(ctx, tx, d)
		}
		return err
	}
	err := l.guarded(ctx, func() error {
		return l.sess.Transact(ctx, func(tx *session.Tx) error { return tx.Yielding(ctx, "delete the stored rows", try) })
	})
	if err != nil {
		return err
	}
	l.result.Deleted += deleted
	if scopes != nil {
		scopes.ScopesCleared()
	}
	return nil
}

func (l *Load) deleteMissing(ctx context.Context, tx *session.Tx, loaded report.Counts) (lost write.Loss, err error) {
	err = tx.Yielding(ctx, "delete the missing rows", func(tx *session.Tx) (err error) {
		lost, err = l.table.target.DeleteMissing(ctx, tx, l.reader.keys, deletion(l.job.Options), loaded)
		return err
	})
	return lost, err
}

// mayDelete reports whether missing rows are to be deleted now. It returns an
// error when what was loaded cannot stand without the deletion.
func (l *Load) mayDelete(ctx context.Context, at record.Checkpoint) (bool, error) {
	job := l.job
	switch {
	case !job.Deletes():
		return false, nil
	case l.reader.shaper != nil && l.reader.shaper.SawRejects():
		return false, errRejectsAsWhole()
	case at.Position == 0:
		return false, report.Failuref("the input has no rows, so nothing was deleted").Try("to empty a table, use SQL")
	case at.Counts.Rejected > 0 && job.DeletesAll():
		return false, report.Failuref("%s rejected, so nothing was deleted or loaded", phrase.Count(at.Counts.Rejected, "row was", "rows were")).
			Try("mend them in the input, and load all of it again%s", phrase.When(job.Rejects != "", "; they are in "+job.Rejects))
	case at.Counts.Rejected > 0:
		l.result.Warn(report.Warning{Code: "nothing_deleted", Message: "nothing was deleted, because rows were rejected and their keys may be stored"})
		return false, nil
	case job.DeletesAll():
		return false, l.sess.Peek(ctx, func(tx *session.Tx) error {
			return l.table.target.AllowReplacement(ctx, tx, deletion(job.Options), l.result.Deleted, at.Counts.Inserted)
		})
	}
	return true, nil
}

func explainDeletion(err error) error {
	if session.State(err) != session.ForeignKeyViolation {
		return err
	}
	return &report.Error{
		Message: "nothing was deleted: " + session.Describe(err), Err: err,
		Hint: "delete the rows that refer to it first, or keep it with --delete-where",
	}
}

func errRejectsAsWhole() error {
	return report.Usagef("--delete-missing and --replace need the whole input, and a rejects file is only a part of it").
		Try("load the rejects file without them")
}
