package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/rejects"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/write"
)

// pruneEvery is how many loads, on average, share the cost of pruning the ledger.
const pruneEvery = 20

// finish ends a load whose writing ended with err.
func (l *load) finish(ctx context.Context, w *write.Writer, file *rejects.File, err error) error {
	at := w.Checkpoint()
	l.tally(w)
	bad, _ := errors.AsType[*report.Error](err)
	if file != nil && (at.RejectsSize > 0 || at.Position > 0 && !l.DryRun) && (err == nil || bad != nil && bad.Kind == report.BadRow) {
		// Only now is it certain that the rest of the file belongs to no commit.
		err = cmp.Or(err, file.Trim(at.RejectsSize))
	}
	if err == nil {
		l.meter.enter(Finishing)
		err = l.complete(ctx, at)
	}
	if err == nil {
		return nil
	}

	if bad != nil && bad.Kind == report.BadRow {
		advice := "--rejects FILE sets bad rows aside"
		if l.MaxRejects != nil {
			advice = fmt.Sprintf("this is one more bad row than --max-rejects %d allows", *l.MaxRejects)
		}
		if l.MaxRejects != nil || !strings.Contains(bad.Hint, "--rejects") {
			bad.Hint = strings.TrimPrefix(bad.Hint+"; "+advice, "; ")
		}
	}
	if bad != nil && bad.Kind == report.Usage && at.Position > l.from.Position && !l.sess.Nested() {
		bad.Kind = report.Failure // wrong usage promises that nothing was written
	}
	if l.run != nil && !l.sess.Nested() && !errors.Is(err, ledger.ErrFenced) {
		l.result.Resumable = true
		l.noteStop(ctx, at, err)
	}
	return err
}

// tally fills the result from what the writer committed.
func (l *load) tally(w *write.Writer) {
	r, now, before := &l.result, w.Checkpoint().Counts, l.from.Counts
	r.Read = w.Checkpoint().Position
	r.Inserted, r.Updated, r.Unchanged = now.Inserted-before.Inserted, now.Updated-before.Updated, now.Unchanged-before.Unchanged
	r.Stale, r.Skipped, r.Rejected = now.Stale-before.Stale, now.Skipped-before.Skipped, now.Rejected-before.Rejected
	r.Phases.Write, r.RowWise, r.Taken = w.Busy.Seconds(), w.RowWise, make(map[write.Path]int)
	for path, n := range w.Taken {
		r.Taken[write.Path(path)] = n
	}
	if repeats := r.Updated + r.Unchanged + r.Stale; l.empty && repeats > 0 && l.Merge.Newer == "" && len(l.Merge.OnUpdate) == 0 {
		r.Warn(report.Warning{Code: "repeated_key", Count: repeats,
			Message: "the key is not unique in the input: the table was empty, and rows were merged with earlier ones"})
	}
	if r.RejectedEarlier > 0 {
		r.Warn(report.Warning{Code: "rejected_earlier", Count: r.RejectedEarlier,
			Message: "some of the resumed rows were rejected by the earlier run"})
	}
}

// complete does what needs the whole input to be in: deleting, rebuilding, and
// closing the run.
func (l *load) complete(ctx context.Context, at record.Checkpoint) error {
	deletes, err := l.mayDelete(at)
	if err != nil || l.run == nil && !deletes && l.rebuild.Table == nil {
		return err
	}
	var files []ledger.File
	if l.run != nil && at.Position > at.Counts.Rejected {
		if files, err = l.loadedFiles(ctx); err != nil {
			return err
		}
	}
	var deleted int64
	body := func(tx *session.Tx) (err error) {
		if err := l.rebuild.Create(ctx, tx); err != nil {
			return err
		}
		if deletes {
			if deleted, err = l.target.DeleteMissing(ctx, tx, l.keys, l.Deletion, at.Counts); err != nil {
				return explainDeletion(err)
			}
		}
		if l.run == nil {
			return nil
		}
		if err := l.run.AddFiles(ctx, tx, files); err != nil {
			return err
		}
		if rand.N(pruneEvery) == 0 {
			if err := ledger.Prune(ctx, tx, l.table.OID); err != nil {
				return err
			}
		}
		return l.run.Finish(ctx, tx, at.Position, deleted, l.identity.Inputs)
	}
	defer addSince(&l.result.Phases.Write, time.Now())
	err = l.sess.Retry(ctx, func() error {
		switch {
		case deletes && l.run != nil:
			return l.sess.TransactSurely(ctx, body, func(tx *session.Tx) (bool, error) { return l.finished(ctx, tx) })
		case l.repeatable() && !l.SkipLoaded && !deletes:
			return l.sess.TransactWith(ctx, session.Bookkeeping, body)
		}
		return l.sess.Transact(ctx, body)
	})
	if err == nil {
		l.result.Deleted += deleted
	}
	return err
}

// finished reports whether the transaction that completed the load committed.
func (l *load) finished(ctx context.Context, tx *session.Tx) (bool, error) {
	if l.feeder != nil {
		return l.feeder.finished(tx)
	}
	if l.run == nil {
		return false, errors.New("without a ledger, only the table can tell which")
	}
	return l.run.FinishedHere(ctx, tx)
}

// mayDelete reports whether missing rows are to be deleted now. It returns an
// error when what was loaded cannot stand without the deletion.
func (l *load) mayDelete(at record.Checkpoint) (bool, error) {
	switch {
	case !l.DeleteMissing && !l.Replace:
		return false, nil
	case l.shaper.SawRejects():
		return false, errRejectsAsWhole()
	case at.Position == 0:
		return false, report.Failuref("the input has no rows, so nothing was deleted").Try("to empty a table, use SQL")
	case at.Counts.Rejected > 0 && l.replacesAll():
		return false, report.Failuref("%d rows were rejected, so nothing was deleted or loaded", at.Counts.Rejected).
			Try("%s has them; mend them in the input, and load all of it again", l.Rejects)
	case at.Counts.Rejected > 0:
		l.warn("nothing_deleted", "nothing was deleted, because rows were rejected and their keys may be stored")
		return false, nil
	case l.replacesAll():
		return false, l.Deletion.Allow(l.result.Deleted-at.Counts.Inserted, l.result.Deleted)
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

// noteStop tells the ledger why the run stopped, for pgpour status. That is a
// courtesy, so it gets little time and no error.
func (l *load) noteStop(ctx context.Context, at record.Checkpoint, cause error) {
	reason := "failed"
	if e, ok := errors.AsType[*report.Error](cause); ok && e.Line > 0 {
		reason = fmt.Sprintf("failed at %s:%d", e.File, e.Line)
	} else if ctx.Err() != nil {
		reason = "interrupted"
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = l.sess.TransactWith(ctx, session.Bookkeeping, func(tx *session.Tx) error { return l.run.Stop(ctx, tx, at.Position, reason) })
}
