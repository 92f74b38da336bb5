package period

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/session"
)

// A holding is what has one state in each period.
type holding struct{ dataset, holder string }

// Latest holds the last events of one period.
type Latest map[holding]Event

// Of returns org's last event in a dataset, or the zero Event.
func (l Latest) Of(d *dataset.Dataset, org string) Event { return l[holding{d.Name, d.Holder(org)}] }

// Latest returns the last event of each dataset and organisation in a period.
func (st *Store) Latest(ctx context.Context, period string) (Latest, error) {
	latest := Latest{}
	return latest, st.sess.Peek(ctx, func(tx *session.Tx) error {
		var h holding
		var e Event
		_, err := pgx.ForEachRow(tx.Query(ctx, `SELECT dataset, org, `+eventColumns+` FROM `+LatestSQL+` AS latest WHERE period = $1::text`, period),
			[]any{&h.dataset, &h.holder, &e.ID, &e.Deed, &e.By, &e.At, &e.Comment, &e.Rows}, func() error {
				latest[h] = e
				return nil
			})
		return err
	})
}

// Organisations returns those that have ever submitted for a period, or for any (""), whether or not they still have members.
func (st *Store) Organisations(ctx context.Context, period string) (orgs []string, err error) {
	err = st.sess.Peek(ctx, func(tx *session.Tx) (err error) {
		orgs, err = pgx.CollectRows(tx.Query(ctx, `SELECT DISTINCT org FROM pgpour_portal.period_event WHERE $1::text IN ('', period) AND org <> ''`, period), pgx.RowTo[string])
		return err
	})
	return orgs, err
}

// A Backlog is the entries of one period that wait for a reviewer.
type Backlog struct {
	Period  string
	Entries int64
}

// Backlogs returns those that some datasets have in all periods but one, from the last by name.
func (st *Store) Backlogs(ctx context.Context, datasets dataset.Set, except string) (all []Backlog, err error) {
	var names []string
	for _, d := range datasets {
		names = append(names, d.Name)
	}
	err = st.sess.Peek(ctx, func(tx *session.Tx) (err error) {
		all, err = pgx.CollectRows(tx.Query(ctx, `
			SELECT period, count(*) FROM `+LatestSQL+` AS latest
			WHERE deed = 'submitted' AND dataset = ANY ($1::text[]) AND period <> $2::text GROUP BY 1 ORDER BY 1 DESC`, names, except), pgx.RowToStructByPos[Backlog])
		return err
	})
	return all, err
}

// Lock returns what keeps org from changing a dataset's rows in a period, or nil. That may
// change at any moment, so it serves to warn people and not to let a write pass.
func (st *Store) Lock(ctx context.Context, d *dataset.Dataset, org, period string) (lock *Lock, err error) {
	err = st.sess.Peek(ctx, func(tx *session.Tx) (err error) {
		lock, err = lockOn(ctx, tx, d, org, period)
		return err
	})
	return lock, err
}
