package period

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/portal/config"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/session"
)

// A Counter returns the number of rows that each of some organisations has in a dataset and period.
type Counter func(ctx context.Context, d *dataset.Dataset, orgs []string, period string) ([]int64, error)

// Count is the Counter that asks the table, once for each organisation.
func (st *Store) Count(ctx context.Context, d *dataset.Dataset, orgs []string, period string) (counts []int64, err error) {
	counts = make([]int64, len(orgs))
	for i := 0; i < len(orgs) && err == nil; i++ {
		counts[i], err = st.rows.Of(d, orgs[i]).CountIn(ctx, period)
	}
	return counts, err
}

// Progress returns the entries of some organisations in a period, by organisation and then
// in the order of the datasets. Each has one for every dataset with periods that is open to it.
func (st *Store) Progress(ctx context.Context, datasets dataset.Set, orgs []string, p config.Period, count Counter) (all []Entry, err error) {
	// States are read first: rows that are counted later are at least those that were submitted.
	latest, err := st.latest(ctx, p.Name)
	if err != nil {
		return nil, err
	}
	byOrg := map[string][]Entry{}
	for _, d := range datasets.ByPeriod() {
		open := slices.DeleteFunc(slices.Clone(orgs), func(org string) bool { return !d.OpenTo(org) })
		counts, err := count(ctx, d, open, p.Name)
		if err != nil {
			return nil, err
		}
		for i, org := range open {
			byOrg[org] = append(byOrg[org], Entry{Dataset: d, Org: org, Period: p, Last: latest[holding{d.Name, d.Holder(org)}], Rows: counts[i]})
		}
	}
	for _, org := range orgs {
		all = append(all, byOrg[org]...)
	}
	return all, nil
}

// A holding is what has one state in each period.
type holding struct{ dataset, holder string }

func (st *Store) latest(ctx context.Context, period string) (map[holding]Event, error) {
	latest := map[holding]Event{}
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

// Lock is LockOn, outside any write.
func (st *Store) Lock(ctx context.Context, d *dataset.Dataset, org, period string) (lock Lock, err error) {
	err = st.sess.Peek(ctx, func(tx *session.Tx) (err error) {
		lock, err = LockOn(ctx, tx, d, org, period)
		return err
	})
	return lock, err
}
