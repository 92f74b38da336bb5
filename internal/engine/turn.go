package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// A Turn keeps two runs of one job from overlapping. The one that read its source
// first could write last, and the next run would not read those rows again.
type Turn struct {
	// ID tells the job from the table's others, and What is its kind: "poll" or "load".
	ID, What string
	// Patience is how long a run waits for its second connection; by default 5 s.
	Patience time.Duration
	// Cramped says that there is known to be none.
	Cramped bool
}

// ErrOneConnection is returned by Beside.
var ErrOneConnection = errors.New("the database or its pooler has no second connection to give")

// inTurn calls work while another connection holds the job's lock. If there is
// no other, work is one transaction, which takes the lock.
func (r *runner) inTurn(ctx context.Context, work func() error) error {
	if r.Turn == nil || r.DryRun {
		return work()
	}
	err := r.Turn.Beside(ctx, r.sess, r.Each(r.Tables)[0].Table, work)
	if !errors.Is(err, ErrOneConnection) {
		return err
	}
	r.warnings = append(r.warnings, report.Warning{Code: "one_connection", Message: err.Error() + ", so the run is one transaction"})
	r.cramped, r.Atomic = true, true
	return work()
}

// Beside calls work while one of the session's connections holds the turn at a table. It returns
// ErrOneConnection if work would only wait for that connection. If the lock is lost, work goes on.
func (t *Turn) Beside(ctx context.Context, sess *session.Session, table string, work func() error) (workErr error) {
	if t.Cramped || sess.Capacity() == 1 {
		return ErrOneConnection
	}
	locked := false
	err := sess.Retry(ctx, func() error {
		err := sess.TransactWith(ctx, session.Prelude{Lasting: true}, func(tx *session.Tx) error {
			if err := t.take(ctx, tx, table); err != nil {
				return err
			}
			locked, workErr = true, t.awaitConnection(ctx, sess)
			if workErr == nil {
				workErr = work()
			}
			return nil
		})
		if locked {
			return nil // however the transaction ended, the lock is gone
		}
		return err
	})
	return cmp.Or(err, workErr)
}

func (t *Turn) awaitConnection(ctx context.Context, sess *session.Session) error {
	brief, cancel := context.WithTimeout(ctx, cmp.Or(t.Patience, 5*time.Second))
	defer cancel()
	err := sess.RetryPeek(brief, func(*session.Tx) error { return nil })
	if err != nil && ctx.Err() == nil {
		return ErrOneConnection
	}
	return err
}

// capacity returns how many connections are left to write by.
func (r *runner) capacity() int {
	if r.Turn != nil {
		return max(r.sess.Capacity()-1, 1)
	}
	return r.sess.Capacity()
}

// take takes the job's lock. That belongs to the transaction, which a pooler respects and
// a killed process loses at once. It goes by the table's name, because the table may not exist yet.
func (t *Turn) take(ctx context.Context, tx *session.Tx, table string) error {
	name, err := catalog.ParseName(table)
	if err != nil {
		return err
	}
	schema := phrase.When(len(name.Folded) > 1, name.Folded[0])
	// A simple query leaves no portal, whose snapshot would hold vacuum back.
	results, err := tx.Results(ctx, `SELECT pg_try_advisory_xact_lock(hashtextextended(concat(coalesce(
			(SELECT nspname FROM pg_class JOIN pg_namespace AS n ON n.oid = relnamespace
			 WHERE pg_class.oid = to_regclass(`+session.Literal(name.Folded.Sanitize())+`)),
			nullif(`+session.Literal(schema)+`, ''), current_schema()), `+
		session.Literal("."+name.Folded[len(name.Folded)-1]+" "+t.ID)+`), 0))`)
	if err == nil && string(results[0].Rows[0][0]) != "t" {
		return &report.Error{Message: "another process is running this " + t.What, Hint: "let it finish", Err: ledger.ErrFenced}
	}
	return err
}
