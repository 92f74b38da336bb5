package poll

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/write"
)

// recall reads what the last finished run left, and starts this one in the ledger.
func (r *run) recall(ctx context.Context) error {
	table, sess, load := r.pages.Table(), r.pages.Session(), &r.opts.Load
	if err := r.since.find(table, &r.opts); err != nil || !r.pages.HasLedger() {
		return err
	}
	r.entry = ledger.Poll{
		Target: table.OID, TargetName: table.String(), Name: r.opts.API.Name(),
		List: sha256.Sum256(fmt.Appendf(nil, "%s %x %s", r.opts.List(), r.pages.Settings(), r.opts.SinceColumn)),
	}
	var last *ledger.Progress
	err := sess.Retry(ctx, func() error {
		return sess.TransactWith(ctx, session.Bookkeeping, func(tx *session.Tx) (err error) {
			// An empty table has no history, though a dry run has not erased it.
			if !load.Reload && !(r.dryRun && r.pages.Empty()) {
				last, err = r.entry.Progress(ctx, tx)
			}
			switch {
			case err != nil:
			case last != nil && len(load.Key) == 0 && !load.Replace:
				err = &report.Error{Message: "this list was read into " + table.String() + " before, and " + repeatsRows,
					Hint: repeatsRowsHint, Err: pgpour.ErrAlreadyLoaded}
			case !r.dryRun:
				r.id, err = r.entry.Start(ctx, tx)
			}
			return err
		})
	})
	if err == nil && last != nil {
		r.bookmark.recall(last.Marks, last.Gap)
		r.since.recall(last.Since)
	}
	return err
}

// committing notices that the table has lost a row which an earlier run stored.
// Others may be gone too, so unless this run finishes, the next trusts nothing.
func (r *run) committing(ctx context.Context, tx *session.Tx, o write.Outcome) error {
	if r.id == 0 || r.bookmark.blank() || !r.bookmark.lost(r.marks(o), o.Verdicts) {
		return nil
	}
	r.bookmark.unsaved = true
	return r.entry.Reset(ctx, tx)
}

// record ends the run in the ledger. Only one that left no gap moves the poll's
// progress, so a run that fails or is killed needs to tell the ledger nothing.
func (r *run) record(ctx context.Context, failure error) error {
	sess := r.pages.Session()
	if r.id == 0 || failure != nil && sess.Nested() {
		return failure
	}
	stopped := ""
	if failure != nil {
		if stopped = "failed"; ctx.Err() != nil {
			stopped = "interrupted"
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
	}
	end := func() error {
		return sess.TransactWith(ctx, session.Bookkeeping, func(tx *session.Tx) error {
			if failure == nil && r.stopped != PageLimit {
				progress := ledger.Progress{Since: r.since.save(r.started.Add(-r.pager.Behind), time.Since(r.started))}
				if r.opts.Until == Known || r.opts.SinceColumn == "" {
					progress.Marks = r.bookmark.save()
				}
				if err := r.entry.Save(ctx, tx, r.id, progress); err != nil {
					return err
				}
			}
			return r.entry.End(ctx, tx, r.id, r.pages.Counts(), stopped)
		})
	}
	if failure != nil {
		_ = end() // a courtesy to pgpour status
		return failure
	}
	return sess.Retry(ctx, end)
}

// ended reports whether a run that is one transaction was committed.
func (r *run) ended(ctx context.Context, tx *session.Tx) (bool, error) {
	if r.id == 0 {
		return false, errors.New("without a ledger, only the table can tell which")
	}
	return r.entry.Ended(ctx, tx, r.id)
}
