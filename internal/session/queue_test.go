package session_test

import (
	"errors"
	"testing"

	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/session"
)

var queued = session.Prelude{Queued: true}

func TestAQueuedTransactionIsOneRoundTrip(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (n int)`)
	proxy := pgtest.NewProxy(t, pgtest.Bouncer(t, db))
	conn, err := proxy.DB.Pool.Acquire(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Release()
	before, sum := proxy.RoundTrips(), 0

	err = session.OnConn(conn.Conn()).TransactWith(t.Context(), queued, func(tx *session.Tx) error {
		tx.Queue(`INSERT INTO t VALUES ($1::int), (2)`, 1)
		tx.Queue(`SELECT sum(n) FROM t`).Scan(&sum)
		return nil
	})

	if trips := proxy.RoundTrips() - before; err != nil || sum != 3 || trips != 1 {
		t.Errorf("got %d and %v in %d round trips, want 3 in one", sum, err, trips)
	}
	db.WantRows(t, `SELECT count(*) FROM t`, "2")
}

func TestNothingIsCommittedAfterAQueuedStatementFails(t *testing.T) {
	t.Parallel()
	ctx, veto := t.Context(), func(int64) error { return errors.New("no") }
	for name, fail := range map[string]func(*session.Tx){
		"on the server": func(tx *session.Tx) { tx.Queue(`SELECT 1/0`) },
		"in the client": func(tx *session.Tx) { tx.QueueBinary(`SELECT`, nil, nil, veto) },
		"unheeded": func(tx *session.Tx) {
			tx.QueueBinary(`SELECT`, nil, nil, veto)
			_ = tx.Session().Transact(ctx, func(*session.Tx) error { return nil })
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := pgtest.New(t, `CREATE TABLE t (n int)`)
			mustFail := func(sess *session.Session) {
				err := sess.TransactWith(ctx, queued, func(tx *session.Tx) error {
					tx.Queue(`INSERT INTO t VALUES (1)`)
					fail(tx)
					return nil
				})
				if err == nil {
					t.Error("the transaction succeeded")
				}
			}

			mustFail(session.OnPool(db.Pool))
			err := session.OnPool(db.Pool).Transact(ctx, func(outer *session.Tx) error {
				outer.Queue(`INSERT INTO t VALUES (2)`)
				mustFail(outer.Session())
				return nil
			})

			if err != nil {
				t.Errorf("the transaction around a failed savepoint: %v", err)
			}
			db.WantRows(t, `TABLE t`, "2")
		})
	}
}
