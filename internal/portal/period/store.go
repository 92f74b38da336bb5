package period

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgpour/pgpour/internal/portal/config"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/rowstore"
	"github.com/pgpour/pgpour/internal/session"
)

// A Store holds the events, from which the states follow.
type Store struct {
	sess *session.Session
	rows *rowstore.Store
}

// NewStore returns the store in a database that database.Setup has prepared.
func NewStore(pool *pgxpool.Pool, rows *rowstore.Store) *Store {
	return &Store{session.OnPool(pool), rows}
}

// An Entry is what one organisation owes of one dataset for one period.
type Entry struct {
	Dataset *dataset.Dataset
	Org     string
	Period  config.Period

	Last Event
	Rows int64
}

// State returns where the entry stands.
func (e Entry) State() State { return e.Last.State(e.Rows) }

// Owed reports whether the organisation has yet to submit, and still can.
func (e Entry) Owed() bool { return !e.Period.Closed && !e.State().Locked() }

// Late reports whether the entry is owed after its due day.
func (e Entry) Late() bool { return e.Owed() && e.Period.DaysLeft(time.Now()) < 0 }

// Drifted reports whether rows were added or deleted from outside the portal since the entry was submitted or approved.
func (e Entry) Drifted() bool { return e.State().Locked() && e.Rows != e.Last.Rows }

const eventColumns = `id, deed, done_by, done_at, comment, rows_had`

// Get returns an entry with the rows that the table has now, and all its events from the newest.
func (st *Store) Get(ctx context.Context, d *dataset.Dataset, org string, p config.Period) (e Entry, events []Event, err error) {
	e = Entry{Dataset: d, Org: org, Period: p}
	err = st.sess.Peek(ctx, func(tx *session.Tx) (err error) {
		events, err = st.read(ctx, tx, &e)
		return err
	})
	return e, events, err
}

// read gives an entry its last event and its rows.
func (st *Store) read(ctx context.Context, tx *session.Tx, e *Entry) ([]Event, error) {
	events, err := pgx.CollectRows(tx.Query(ctx, `
		SELECT `+eventColumns+` FROM pgpour_portal.period_event WHERE period = $1::text AND dataset = $2::text AND org = $3::text ORDER BY id DESC`,
		e.Period.Name, e.Dataset.Name, e.Dataset.Holder(e.Org)), pgx.RowToStructByPos[Event])
	if err != nil {
		return nil, err
	}
	if len(events) > 0 {
		e.Last = events[0]
	}
	e.Rows, err = st.rows.Of(e.Dataset, e.Org).In(tx).CountIn(ctx, e.Period.Name)
	return events, err
}

var errBusy = errors.New("a write has yet to commit")

// Do carries out a request on an entry, once no write to its period has yet to commit. It returns
// the entry as it then stands, also with a Refusal.
func (st *Store) Do(ctx context.Context, d *dataset.Dataset, org string, p config.Period, r Request) (Entry, error) {
	for {
		e := Entry{Dataset: d, Org: org, Period: p}
		err := st.sess.Transact(ctx, func(tx *session.Tx) error { return st.do(ctx, tx, &e, r) })
		if !errors.Is(err, errBusy) {
			return e, err
		}
		// To wait in the server would keep a connection, and have later writers queue behind us.
		time.Sleep(pause)
	}
}

func (st *Store) do(ctx context.Context, tx *session.Tx, e *Entry, r Request) error {
	var ours bool
	if err := tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock($1::bigint)`, lockKey(e.Dataset, e.Org, e.Period.Name)).Scan(&ours); err != nil {
		return err
	}
	if !ours {
		return errBusy
	}
	if _, err := st.read(ctx, tx, e); err != nil {
		return err
	}
	if err := r.check(*e); err != nil {
		return err
	}
	done, err := pgx.CollectOneRow(tx.Query(ctx, `
		INSERT INTO pgpour_portal.period_event (period, dataset, org, deed, done_by, comment, rows_had)
		VALUES ($1::text, $2::text, $3::text, $4::text, $5::text, $6::text, $7::bigint) RETURNING `+eventColumns,
		e.Period.Name, e.Dataset.Name, e.Dataset.Holder(e.Org), string(r.Deed), r.By, r.Comment, e.Rows), pgx.RowToStructByPos[Event])
	e.Last = done
	return err
}
