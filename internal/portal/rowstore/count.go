package rowstore

import (
	"context"
	"fmt"
	"strings"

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

// Session returns the one on which the store reads.
func (st *Store) Session() *session.Session { return st.sess }
