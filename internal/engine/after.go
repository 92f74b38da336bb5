package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// ErrAfter is wrapped by the error of a load that is done but for its option After.
var ErrAfter = errors.New("--after failed")

// WithAfter calls load, which may be several loads of the job, and then runs the option After
// if rows have changed since that last succeeded. It reads the result once load has returned.
func WithAfter(ctx context.Context, sess *session.Session, job Job, result *Result, load func() error) error {
	if job.After == "" || job.DryRun || sess.InDryRun() {
		return load()
	}
	after := ledger.After{Tables: job.Each(job.Tables).Names(), SQL: job.After}
	noted, owed, err := owe(ctx, sess, after)
	if err != nil {
		return err
	}
	err = load()
	changed := slices.ContainsFunc(result.Each(), func(table Result) bool { return table.Changed() })
	switch {
	case !owed && !changed && !errors.Is(err, session.ErrInDoubt):
	case err != nil && !errors.Is(err, journal.ErrAlreadyLoaded): // which is how a rerun of some loads ends
		return err
	default:
		if failure := sess.Script(ctx, job.After); failure != nil {
			return afterFailed(failure, noted)
		}
	}
	if noted {
		// At worst it stays owed, and runs once more.
		_ = sess.TransactWith(ctx, session.Bookkeeping, func(tx *session.Tx) error {
			after.Settle(tx)
			return nil
		})
	}
	return err
}

// owe notes in the ledger, if there can be one, that the SQL is owed, and reports whether it was already.
func owe(ctx context.Context, sess *session.Session, after ledger.After) (noted, already bool, err error) {
	if sess.Callers() {
		return false, false, nil
	}
	if noted, err = ledger.Ready(ctx, sess, true); !noted {
		return false, false, err
	}
	err = sess.RetryTransact(ctx, session.Bookkeeping, func(tx *session.Tx) (err error) {
		already, err = after.Owe(ctx, tx)
		return err
	})
	return true, already, err
}

func afterFailed(err error, noted bool) error {
	e := &report.Error{Message: "the rows are loaded, but --after failed: " + session.Describe(err), Reason: ErrAfter.Error(), Err: errors.Join(ErrAfter, err)}
	if state := session.State(err); state != "" {
		e.Reason += " (SQLSTATE " + state + ")"
	}
	if noted {
		e.Hint = "the next run tries it again, whether or not rows change"
	}
	return e
}
