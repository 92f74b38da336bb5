package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

// finish ends a load whose writing ended with err.
func (l *Load) finish(ctx context.Context, err error) error {
	l.retireWriter()
	at := l.checkpoint()
	l.count(ctx, at)
	if errors.Is(err, errNoRows) {
		return nil
	}
	bad, _ := errors.AsType[*report.Error](err)
	stoppedAtRow := bad != nil && bad.Kind == report.BadRow
	if file := l.commits.rejects; file != nil && l.opened && (l.result.Rejected > 0 || at.Position > 0 && !l.job.DryRun) && (err == nil || stoppedAtRow) {
		// Only now is it certain that the rest of the file belongs to no commit.
		err = cmp.Or(err, file.Trim(at.RejectsSize))
	}
	if err == nil && l.job.Strict {
		err = shape.Refusal(l.lateWarnings())
	}
	if err == nil {
		l.job.meter.enter(spec.Finishing)
		err = l.complete(ctx, at)
	}
	for _, d := range l.tables {
		err = cmp.Or(err, d.result.readChanges(ctx, l.sess, func(c *Change) *write.Stored { return &c.After }))
	}
	if err == nil {
		return nil
	}

	if stoppedAtRow {
		l.suggestRejects(bad)
	}
	if bad != nil && bad.Kind == report.Usage && !l.sess.Nested() && (at.Position > l.entry.From.Position || l.defined && l.job.Feed != nil) {
		bad.Kind = report.Failure // wrong usage promises that nothing was written
	}
	if l.entry.Recorded() && !l.sess.Nested() && !errors.Is(err, ledger.ErrFenced) {
		l.result.Resumable = l.job.Journal.Traits().Resumes && !errors.Is(err, journal.ErrChanged)
		l.entry.Stop(ctx, l.sess, at, err)
	}
	return err
}

// lateWarnings returns the warnings about the input that only its end can show.
func (l *Load) lateWarnings() (warnings []report.Warning) {
	for _, d := range l.tables {
		warnings = append(warnings, slices.DeleteFunc(slices.Clone(d.result.Warnings), func(w report.Warning) bool { return w.Code != "repeated_key" })...)
		warnings = append(warnings, d.stages.Warnings()...)
		if d.shaper != nil {
			warnings = append(warnings, d.shaper.InputWarnings()...)
		}
	}
	return warnings
}

func (l *Load) suggestRejects(bad *report.Error) {
	advice, most := "--rejects FILE sets bad rows aside", l.job.MaxRejects
	if most != nil {
		advice = fmt.Sprintf("this is one more bad row than --max-rejects %d allows", *most)
	}
	if most != nil || !strings.Contains(bad.Hint, "--rejects") {
		bad.Hint = strings.TrimPrefix(bad.Hint+"; "+advice, "; ")
	}
}

// count fills the result from what is committed.
func (l *Load) count(ctx context.Context, at record.Checkpoint) {
	r := l.result
	r.count(l.entry.From, at)
	r.RunID = l.entry.RunID()
	for _, d := range l.tables {
		d.result.count(l.entry.From.Table(d.place), at.Table(d.place))
		d.warnOfRepeats(ctx)
	}
	if r.Rejected+r.RejectedEarlier == 0 {
		r.RejectsFile = ""
	}
	if r.RejectedEarlier > 0 && l.job.Feed == nil {
		r.Warn(report.Warning{Code: "rejected_earlier", Count: r.RejectedEarlier,
			Message: "some of the resumed rows were rejected by the earlier run"})
	}
}

// count sets the counts of a run that went from one checkpoint to another.
func (r *Result) count(from, at record.Checkpoint) {
	deleted := r.Deleted
	r.Counts = at.Counts.Since(from.Counts)
	r.Deleted, r.RejectedEarlier = deleted, from.Counts.Rejected
}

func (d *destination) warnOfRepeats(ctx context.Context) {
	r := d.result
	if repeats := r.Updated + r.Unchanged + r.Stale; d.table.empty && repeats > 0 && d.job.Distinct == "" && d.job.Newer == "" && len(d.job.OnUpdate) == 0 && d.hasOnly(ctx, r.Inserted) {
		r.Warn(report.Warning{Code: "repeated_key", Count: repeats,
			Message: "the key is not unique in the input: the table was empty, and rows were merged with earlier ones"})
	}
}

// hasOnly reports whether the table has no more than n rows. If it has, another
// process has written to it, and its rows may be those that ours were merged with.
func (d *destination) hasOnly(ctx context.Context, n int64) (only bool) {
	_ = d.load.sess.Peek(ctx, func(tx *session.Tx) error { // a warning is not worth an error
		return tx.QueryRow(ctx, fmt.Sprintf("SELECT NOT EXISTS (SELECT FROM %s OFFSET %d)", d.table.SQL(), n)).Scan(&only)
	})
	return only
}

// endsAt reports whether nothing is left of the load, once it is committed that far,
// but to record that it is finished.
func (l *Load) endsAt(at record.Checkpoint) bool {
	job := l.job
	return at.Position == l.reader.end.Load() && job.Journal.Traits().EndsWithRows && job.Feed == nil &&
		!job.Strict && !job.all().Deletes() && job.Rejects == "" && !l.rebuilds()
}

// rebuilds reports whether the load has dropped indexes or keys, which it must build again.
func (l *Load) rebuilds() bool {
	return slices.ContainsFunc(l.tables, func(d *destination) bool { return d.table.rebuild.Table != nil })
}

// finishWithBatch records that in the last batch's transaction, which spares one of its own.
func (l *Load) finishWithBatch(ctx context.Context, tx *session.Tx, at record.Checkpoint) error {
	closeJournal, err := l.job.Journal.Finish(ctx, at)
	if err != nil {
		return err
	}
	return l.recordEnd(tx, closeJournal, at, make([]write.Loss, len(l.tables)))
}

func (l *Load) recordEnd(tx *session.Tx, closeJournal func(*session.Tx) error, at record.Checkpoint, lost []write.Loss) error {
	if closeJournal != nil {
		if err := closeJournal(tx); err != nil {
			return err
		}
	}
	var deleted []int64
	for _, d := range l.tables {
		d.job.dropClaim(tx)
		deleted = append(deleted, d.result.Deleted+lost[d.place].Rows)
	}
	l.entry.Finish(tx, at, deleted)
	return nil
}

// complete does, in one transaction, what needs the whole input to be in:
// rebuilding, deleting, and closing the journal.
func (l *Load) complete(ctx context.Context, at record.Checkpoint) error {
	if err := cmp.Or(l.checkBlanks(), l.checkWhole(ctx)); err != nil || l.commits.ends {
		return err
	}
	deletes, err := l.mayDelete(ctx, at)
	if err != nil {
		return err
	}
	if deletes && l.job.BeforeDeleting != nil {
		if err := l.job.BeforeDeleting(ctx, l.sess); err != nil {
			return err
		}
	}
	closeJournal, err := l.job.Journal.Finish(ctx, at)
	if err != nil || !l.entry.Recorded() && !deletes && !l.rebuilds() {
		return err
	}
	lost := make([]write.Loss, len(l.tables))
	body := func(tx *session.Tx) (err error) {
		if err := l.each(func(d *destination) error { return d.table.build(ctx, tx) }); err != nil {
			return err
		}
		if deletes {
			if lost, err = l.deleteMissing(ctx, tx, at); err != nil {
				return err
			}
		}
		return l.recordEnd(tx, closeJournal, at, lost)
	}
	defer addSince(&l.result.Phases.Write, time.Now())
	transact := func() error {
		switch {
		case deletes && l.entry.Recorded():
			return l.sess.TransactSurely(ctx, body, func(tx *session.Tx) (bool, error) { return l.entry.Finished(ctx, tx) })
		case l.job.all().Repeatable() && !l.job.SkipLoaded && !deletes:
			return l.sess.TransactWith(ctx, session.Bookkeeping, body)
		}
		return l.sess.TransactWith(ctx, session.Prelude{Lasting: true, Queued: true}, body)
	}
	err = l.guarded(ctx, func() error { return l.sess.Retry(ctx, transact) })
	if err != nil {
		return err
	}
	for _, d := range l.tables {
		d.countDeleted(lost[d.place].Rows)
		d.result.Cascades = lost[d.place].Cascades
	}
	return nil
}

// checkWhole makes sure that the rows which are to be deleted are not missing only
// because a file was still being written.
func (l *Load) checkWhole(ctx context.Context) error {
	for _, in := range l.job.Inputs {
		if source.LeftALine(in) {
			l.result.Warn(report.Warning{Code: "growing_file", File: in.Name(), Message: "the file is still being written, so its last line waits for the next load"})
		}
		if !l.job.all().Deletes() {
			continue
		}
		if e, changed := errors.AsType[*report.Error](source.Whole(ctx, in)); changed {
			e.Message += ", so nothing was deleted"
			return e
		}
	}
	return nil
}
