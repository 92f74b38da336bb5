package engine

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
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
func (d *destination) findScopes(ctx context.Context) error {
	if !d.job.DeletesAll() || len(d.job.DeleteWithin) == 0 || d.load.job.explains {
		return nil
	}
	defer addSince(&d.load.result.Phases.Read, time.Now())
	shaper, err := shape.New(ctx, d.load.sess, d.table.Table, d.stream, d.job.Options, d.relatives()...)
	if err == nil && d.scopes == nil {
		d.scopes, err = write.NewInputKeys()
	}
	if err == nil {
		err = d.noteChildless(ctx, shaper, d.scopes)
	}
	if err != nil {
		return err
	}
	mark := d.stream.Mark()
	return cmp.Or(d.convertScopes(ctx, shaper, d.scopes.AddScopes), d.stream.Rewind(mark))
}

// A noteFunc takes note of a batch's first rows, as the methods of write.InputKeys do.
type noteFunc func(*write.Plan, *record.Batch, int) error

// convertScopes calls note with all of the shaper's rows, in which only the scopes have their values.
func (d *destination) convertScopes(ctx context.Context, shaper *shape.Shaper, note noteFunc) error {
	shaper.ConvertOnlyScopes()
	for {
		draft, err := shaper.Next(ctx, d.load.job.limit(fullSize))
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		b, err := draft.Complete(ctx)
		if err != nil {
			return err
		}
		err = d.noteUnwritten(ctx, b, note)
		if b.Release(); err != nil {
			return err
		}
	}
}

// noteUnwritten calls note with a batch that is not written.
func (d *destination) noteUnwritten(ctx context.Context, b *record.Batch, note noteFunc) error {
	plan, err := d.table.target.Plan(b.Layout)
	if err != nil {
		return err
	}
	if b, err = write.WithLookups(ctx, d.load.sess, b); err != nil {
		return err
	}
	return note(plan, b, len(b.Rows))
}

// clear deletes the rows that tables with no key lose, children first, before a first batch is written.
func (l *Load) clear(ctx context.Context, first *record.Batch) error {
	for _, d := range slices.Backward(l.tables) {
		if err := d.clear(ctx, first); err != nil {
			return d.job.blame(err)
		}
	}
	return nil
}

func (d *destination) clear(ctx context.Context, first *record.Batch) error {
	l, scopes := d.load, d.scopes
	if !d.job.DeletesAll() || scopes == nil && (first == nil || first.Start > 0) {
		return nil
	}
	var deleted int64
	try := func(tx *session.Tx) (err error) {
		if scopes != nil {
			deleted, err = d.table.target.ClearScopes(ctx, tx, scopes, deletion(d.job.Options))
		} else {
			deleted, err = d.table.target.DeleteAll(ctx, tx, deletion(d.job.Options))
		}
		return err
	}
	err := l.guarded(ctx, func() error {
		return l.sess.Transact(ctx, func(tx *session.Tx) error { return tx.Yielding(ctx, "delete the stored rows", try) })
	})
	if err != nil {
		return err
	}
	d.countDeleted(deleted)
	if scopes != nil {
		scopes.ScopesCleared()
	}
	return nil
}

func (d *destination) countDeleted(rows int64) {
	d.result.Deleted += rows
	if all := d.load.result; all != d.result {
		all.Deleted += rows
	}
}

// deleteMissing deletes in each table that has keys, children first, and returns what each one lost.
func (l *Load) deleteMissing(ctx context.Context, tx *session.Tx, at record.Checkpoint) ([]write.Loss, error) {
	lost := make([]write.Loss, len(l.tables))
	for _, d := range slices.Backward(l.tables) {
		if d.keys == nil {
			continue
		}
		err := tx.Yielding(ctx, "delete the missing rows", func(tx *session.Tx) (err error) {
			lost[d.place], err = d.table.target.DeleteMissing(ctx, tx, d.keys, deletion(d.job.Options), at.Table(d.place).Counts)
			return err
		})
		if err == nil {
			err = d.checkCascades(lost[d.place])
		}
		if err != nil {
			return nil, d.job.blame(explainDeletion(err))
		}
	}
	return lost, nil
}

// checkCascades fails if deleting has taken rows with it from a table that has only the input's by now.
func (d *destination) checkCascades(lost write.Loss) error {
	for _, child := range d.load.tables[d.place+1:] {
		mirrors := child.job.Deletes() && child.job.DeleteWhere == "" && len(child.job.DeleteWithin) == 0 && child.job.SoftDelete == "" && len(child.job.History) == 0
		if at := slices.IndexFunc(lost.Cascades, func(c report.Cascade) bool { return c.Table == child.table.String() }); at >= 0 && mirrors {
			return report.Failuref("rows that the input has for %s refer to rows that it lacks for %s, and would go or change with them; nothing was deleted", child.table, d.table).
				Try("keep those parents in the input, or leave their children out too")
		}
	}
	return nil
}

// mayDelete reports whether missing rows are to be deleted now. It returns an
// error when what was loaded cannot stand without the deletion.
func (l *Load) mayDelete(ctx context.Context, at record.Checkpoint) (bool, error) {
	job, tables := l.job, l.job.all()
	switch {
	case !tables.Deletes():
		return false, nil
	case l.reader.sawRejects():
		return false, errRejectsAsWhole()
	case at.Position == 0 && !l.scoped && slices.ContainsFunc(l.tables, func(d *destination) bool { return d.job.Deletes() && !d.hasScopes() }):
		if job.AllowEmpty {
			return false, nil
		}
		return false, report.Failuref("the input has no rows, so nothing was deleted").Because(report.EmptyInput).
			Try("if there may be none, add --allow-empty; to empty a table, use SQL")
	case at.Counts.Rejected > 0 && slices.ContainsFunc(tables, spec.Options.DeletesAll):
		return false, report.Failuref("%s rejected, so nothing was deleted or loaded", phrase.Count(at.Counts.Rejected, "row was", "rows were")).
			Because(report.RefusedDeletion).Try("mend them in the input, and load all of it again%s", phrase.When(job.Rejects != "", "; they are in "+job.Rejects))
	case at.Counts.Rejected > 0 && !l.sparesRejects:
		l.result.Warn(report.Warning{Code: "nothing_deleted", Message: "nothing was deleted, because rows were rejected and their keys may be stored"})
		return false, nil
	}
	err := l.each(func(d *destination) error {
		if !d.job.DeletesAll() {
			return nil
		}
		return l.sess.Transact(ctx, func(tx *session.Tx) error {
			if err := d.table.target.CheckSpared(ctx, tx, d.scopes); err != nil {
				return err
			}
			return d.table.target.AllowReplacement(ctx, tx, deletion(d.job.Options), d.result.Deleted, at.Table(d.place).Counts.Inserted)
		})
	})
	return err == nil && slices.ContainsFunc(tables, func(o spec.Options) bool { return o.Deletes() && !o.DeletesAll() }), err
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
