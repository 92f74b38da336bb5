package poll

import (
	"cmp"
	"context"
	"errors"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

var errOneConnection = errors.New("the database or its pooler has no second connection to give")

// alone calls work while another connection holds the poll's lock. If the lock is
// lost, work goes on: two runs waste requests, but leave no gap. If work would
// only wait for the lock's own connection, alone returns errOneConnection instead.
func (p *Poller) alone(ctx context.Context, sess *session.Session, work func() error) (workErr error) {
	locked := false
	err := sess.Retry(ctx, func() error {
		err := sess.TransactWith(ctx, session.Prelude{Lasting: true}, func(tx *session.Tx) error {
			if err := p.lock(ctx, tx); err != nil {
				return err
			}
			locked, workErr = true, p.awaitConnection(ctx, sess)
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

func (p *Poller) awaitConnection(ctx context.Context, sess *session.Session) error {
	brief, cancel := context.WithTimeout(ctx, p.patience)
	defer cancel()
	err := sess.RetryPeek(brief, func(*session.Tx) error { return nil })
	if err != nil && ctx.Err() == nil {
		return errOneConnection
	}
	return err
}

// lock keeps other processes from running this poll. The lock belongs to the
// transaction, which a pooler respects and a killed process loses at once. It
// goes by the table's name, because the table may not exist yet.
func (p *Poller) lock(ctx context.Context, tx *session.Tx) error {
	name, err := catalog.ParseName(p.opts.Each()[0].Table)
	if err != nil {
		return err
	}
	schema := phrase.When(len(name.Folded) > 1, name.Folded[0])
	// A simple query leaves no portal, whose snapshot would hold vacuum back.
	results, err := tx.Results(ctx, `SELECT pg_try_advisory_xact_lock(hashtextextended(concat(coalesce(
			(SELECT nspname FROM pg_class JOIN pg_namespace AS n ON n.oid = relnamespace
			 WHERE pg_class.oid = to_regclass(`+session.Literal(name.Folded.Sanitize())+`)),
			nullif(`+session.Literal(schema)+`, ''), current_schema()), `+
		session.Literal("."+name.Folded[len(name.Folded)-1]+" "+p.opts.List())+`), 0))`)
	if err == nil && string(results[0].Rows[0][0]) != "t" {
		return &report.Error{Message: "another process is running this poll", Hint: "let it finish", Err: ledger.ErrFenced}
	}
	return err
}
