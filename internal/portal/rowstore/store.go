// Package rowstore reads the rows that a dataset's table holds for one organisation, in
// the dataset's fields and no other column.
//
// A row's id is its key, and its version its values, each sealed with a secret of the
// portal's. So they tell nothing of the table, and are of no use to another organisation.
package rowstore

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgpour/pgpour/internal/portal/change"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/session"
)

// ErrNotFound is also the error for another organisation's row.
var ErrNotFound = errors.New("no such row")

// A Store reads the rows of a portal's datasets.
type Store struct {
	sess   *session.Session
	seal   seal
	tables map[*dataset.Dataset]*table
}

// Open returns the store in a database that database.Setup has prepared.
func Open(ctx context.Context, pool *pgxpool.Pool, datasets dataset.Set) (*Store, error) {
	st := &Store{sess: session.OnPool(pool), tables: map[*dataset.Dataset]*table{}}
	for _, d := range datasets {
		st.tables[d] = describe(d)
	}
	secret := []byte(rand.Text())
	err := st.sess.TransactWith(ctx, session.Portable, func(tx *session.Tx) error {
		tx.Queue(`INSERT INTO pgpour_portal.seal (secret) VALUES ($1::bytea) ON CONFLICT DO NOTHING`, secret)
		return tx.QueryRow(ctx, `SELECT secret FROM pgpour_portal.seal`).Scan(&secret)
	})
	if err != nil {
		return nil, err
	}
	st.seal, err = newSeal(secret)
	return st, err
}

// Rows are those of one dataset that one organisation may see.
type Rows struct {
	*table
	org  string
	sess *session.Session
	seal seal
}

// Of returns org's rows of a dataset that is open to it.
func (st *Store) Of(d *dataset.Dataset, org string) *Rows {
	r := &Rows{table: st.tables[d], org: org, sess: st.sess}
	r.seal = st.seal.of(d.Table.SQL(), r.scope(), r.identity.list())
	return r
}

// In returns the same rows as a transaction sees them.
func (r *Rows) In(tx *session.Tx) *Rows {
	inside := *r
	inside.sess = tx.Session()
	return &inside
}

// A Row is one of them.
type Row struct {
	// ID stays the same for as long as the row's key does. Both it and Version fit in a URL.
	ID string
	// Version is the same for two readings of the row if its Values are.
	Version string
	// Values has one for each of the dataset's fields. It is nil for one that fills no column.
	Values change.Values
	// Deletable is false if delete_where spares the row, or Condition could not tell it from a copy.
	Deletable bool

	place change.Values // in the order that it was read in
}

// VersionOf returns the Version that a row has when it has these values.
func (r *Rows) VersionOf(id string, values change.Values) string {
	values = slices.Clone(values)
	for i, f := range r.dataset.Fields {
		if f.Column == nil {
			values[i] = nil
		}
	}
	return r.seal.version(id, values)
}

// Condition returns SQL that holds for just the row with an id, in the table called old.
func (r *Rows) Condition(id string) (string, error) {
	key, err := r.seal.open(id, len(r.identity))
	if err != nil {
		return "", err
	}
	columns := len(r.identity)
	if r.numbered {
		columns-- // the table has no such column
	}
	return r.scope() + " AND " + r.identity[:columns].equal(key), nil
}

// Get returns the row with an id.
func (r *Rows) Get(ctx context.Context, id string) (Row, error) {
	key, err := r.seal.open(id, len(r.identity))
	if err != nil {
		return Row{}, err
	}
	return r.one(ctx, r.identity.equal(key))
}

// Find returns the row that a change has left with these values: the one with
// their key or, if the fields do not show that, the last one that has them all.
func (r *Rows) Find(ctx context.Context, values change.Values) (Row, error) {
	condition, keyed := "true", r.dataset.ShowsKey()
	for i, f := range r.dataset.Fields {
		switch {
		case f.Column == nil || keyed && !f.Key || !keyed && values[i] == nil:
		case values[i] == nil:
			condition += " AND " + column(f.Column) + " IS NULL"
		case f.Lookup:
			condition += " AND " + r.pointsAt(f, "pgpour_code = "+session.Literal(*values[i]))
		case keyed:
			condition += " AND " + r.termOf(f.Column).is("=", *values[i])
		default: // not every type has an equality
			condition += " AND " + column(f.Column) + "::text = " + session.Literal(*values[i])
		}
	}
	return r.one(ctx, condition)
}

func (r *Rows) one(ctx context.Context, condition string) (Row, error) {
	var rows []Row
	err := r.read(ctx, func(tx *session.Tx) (err error) {
		rows, err = r.fetch(ctx, tx, selection{order: r.identity.reversed(), where: condition, limit: 1})
		return err
	})
	if err == nil && len(rows) == 0 {
		err = ErrNotFound
	}
	if err != nil {
		return Row{}, err
	}
	return rows[0], nil
}

// reading is the prelude of every query. Compiling one would take longer than running it.
var reading = session.Prelude{Queued: true, Settings: append([]session.Setting{{Name: "jit", Value: "off"}}, session.Portable.Settings...)}

func (r *Rows) read(ctx context.Context, fn func(*session.Tx) error) error {
	return r.sess.PeekWith(ctx, reading, fn)
}
