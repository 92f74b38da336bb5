package rowstore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/session"
)

// CountIn counts the rows that a period has now, whoever wrote them.
func (r *Rows) CountIn(ctx context.Context, period string) (n int64, err error) {
	d := r.dataset
	err = r.read(ctx, func(tx *session.Tx) error {
		tx.Set(session.Indivisible.Settings...)
		return tx.QueryRow(ctx, fmt.Sprintf("SELECT count(*) FROM %s AS old WHERE %s AND %s", d.Table.SQL(), r.scope(), d.InPeriod("old", r.org, period))).Scan(&n)
	})
	return n, err
}

// PeriodOf returns the name of a row's period, which its value may spell otherwise. It is "" if there is none.
func (r *Rows) PeriodOf(ctx context.Context, row Row) (string, error) {
	d := r.dataset
	at := slices.Index(d.Fields, d.PeriodField)
	if at < 0 || row.Values[at] == nil {
		return "", nil
	}
	names, err := d.PeriodNames(ctx, r.sess, []string{*row.Values[at]})
	if err != nil {
		return "", err
	}
	return names[0], nil
}

// Any reports whether there is a row at all. There is none of an organisation that the owner column cannot hold.
func (r *Rows) Any(ctx context.Context) (found bool, err error) {
	const dataException = "22"
	err = r.read(ctx, func(tx *session.Tx) error {
		return tx.QueryRow(ctx, fmt.Sprintf("SELECT EXISTS (SELECT FROM %s AS old WHERE %s)", r.dataset.Table.SQL(), r.scope())).Scan(&found)
	})
	if strings.HasPrefix(session.State(err), dataException) {
		return false, nil
	}
	return found, err
}

// quickCost is the planner's estimate up to which a count takes some tens of milliseconds.
const quickCost = 10_000

// CountQuickly is CountIn for several organisations at once. It returns nil if that is not
// quick, as in a large table with no index that leads to the period.
func (st *Store) CountQuickly(ctx context.Context, d *dataset.Dataset, orgs []string, period string) (counts []int64, err error) {
	query := st.countEachSQL(d, orgs, period)
	err = st.sess.PeekWith(ctx, reading, func(tx *session.Tx) error {
		var plans []struct {
			Plan struct {
				Cost float64 `json:"Total Cost"`
			}
		}
		if err := tx.QueryRow(ctx, "EXPLAIN (FORMAT JSON) "+query).Scan(&plans); err != nil || plans[0].Plan.Cost > quickCost {
			return err
		}
		return tx.QueryRow(ctx, query).Scan(&counts)
	})
	return counts, err
}

func (st *Store) countEachSQL(d *dataset.Dataset, orgs []string, period string) string {
	t := st.tables[d]
	anyones := *t
	anyones.owner = nil
	owner, scope, is := "true", (&Rows{table: &anyones}).scope(), func(string) string { return "true" }
	if t.owner != nil {
		owner, is = column(t.owner), func(org string) string { return t.termOf(t.owner).is("=", org) }
	}
	if len(orgs) == 1 {
		scope += " AND " + is(orgs[0])
	}
	return fmt.Sprintf(`
		WITH counted AS MATERIALIZED (SELECT %s, count(*) AS pgpour_rows FROM %s AS old WHERE %s AND %s GROUP BY 1)
		SELECT ARRAY[%s]::bigint[]`, owner, d.Table.SQL(), scope, d.InPeriod("old", "", period),
		phrase.List(orgs, func(org string) string {
			return "(SELECT coalesce(sum(pgpour_rows), 0) FROM counted AS old WHERE " + is(org) + ")"
		}))
}
