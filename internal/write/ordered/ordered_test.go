package ordered_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/write/ordered"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const tablesSQL = `CREATE TABLE orders (id int PRIMARY KEY); CREATE TABLE lines (order_id int REFERENCES orders)`

// beginOrders begins three transactions that each write both tables. All have
// written before any ends, and they end last first, with what end returns.
func beginOrders(t *testing.T, db *pgtest.DB, end func(id int, tx *session.Tx, turn *ordered.Turn) error) *ordered.Queue {
	var q ordered.Queue
	written := []chan struct{}{make(chan struct{}), make(chan struct{}), make(chan struct{})}
	for id := range written {
		q.Begin(t.Context(), session.OnPool(db.Pool), session.Prelude{}, func(tx *session.Tx, turn *ordered.Turn) error {
			turn.Admit()
			err := tx.Script(t.Context(), fmt.Sprintf(`INSERT INTO orders VALUES (%d); INSERT INTO lines VALUES (%[1]d), (%[1]d)`, id))
			if id+1 < len(written) {
				<-written[id+1]
			}
			close(written[id])
			return errors.Join(err, end(id, tx, turn))
		})
	}
	return &q
}

func TestATransactionSeesAllEarlierOnesOnceItHasWaited(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, tablesSQL)
	q := beginOrders(t, db, func(id int, tx *session.Tx, turn *ordered.Turn) error {
		if err := turn.Wait(); err != nil {
			return err
		}
		var orders, lines int
		err := tx.QueryRow(t.Context(), `SELECT (SELECT count(*) FROM orders), (SELECT count(*) FROM lines)`).Scan(&orders, &lines)
		if orders != id+1 || lines != 2*orders {
			t.Errorf("transaction %d sees %d orders and %d lines", id, orders, lines)
		}
		return err
	})
	for q.Len() > 0 {
		if err := q.Pop(); err != nil {
			t.Fatal(err)
		}
	}
	db.WantRows(t, `SELECT id FROM orders ORDER BY id`, "0", "1", "2")
}

func TestAFailureLeavesThePrefixInEveryTable(t *testing.T) {
	t.Parallel()
	for name, failure := range map[string]string{
		"an error":          `SELECT 1/0`,
		"a lost connection": `SELECT pg_terminate_backend(pg_backend_pid())`,
		"a refused commit":  `CREATE TABLE late (n int UNIQUE DEFERRABLE); SET CONSTRAINTS ALL DEFERRED; INSERT INTO late VALUES (1), (1)`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := pgtest.New(t, tablesSQL)
			q := beginOrders(t, db, func(id int, tx *session.Tx, _ *ordered.Turn) error {
				if id == 1 {
					return tx.Script(t.Context(), failure)
				}
				return nil
			})
			if first, second := q.Pop(), q.Pop(); first != nil || second == nil || q.Len() > 0 {
				t.Errorf("Pop = %v and then %v, with %d left", first, second, q.Len())
			}
			db.WantRows(t, `SELECT id FROM orders`, "0")
			db.WantRows(t, `SELECT order_id FROM lines`, "0", "0")
		})
	}
}

func TestATransactionThatFollowsCloselyCommitsOnlyAfterTheOneBefore(t *testing.T) {
	t.Parallel()
	for last, want := range map[string]string{`SELECT pg_sleep(0.1)`: "{0,1}", `SELECT 1 / (pg_sleep(0.1) IS NULL)::int`: "{}"} {
		db, q := pgtest.New(t, `CREATE TABLE t (seen bigint)`), ordered.Queue{Close: true}
		for n := range 2 {
			q.Begin(t.Context(), session.OnPool(db.Pool), session.Prelude{}, func(tx *session.Tx, turn *ordered.Turn) error {
				turn.Admit()
				err := errors.Join(tx.Flush(t.Context()), turn.Wait())
				tx.Queue(`INSERT INTO t SELECT count(*) FROM t`)
				if n == 0 {
					tx.Queue(last)
				}
				turn.Leads = true
				return err
			})
		}
		for q.Len() > 0 {
			if err := q.Pop(); (err == nil) == (want == "{}") {
				t.Errorf("after %s, Pop = %v", last, err)
			}
		}
		db.WantRows(t, `SELECT ARRAY(SELECT seen FROM t ORDER BY seen)::text`, want)
	}
}

func TestWaitingForARowOfALaterTransactionEndsAtTheLockTimeout(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, tablesSQL)
	q := beginOrders(t, db, func(id int, tx *session.Tx, _ *ordered.Turn) error {
		if id == 0 {
			return tx.Script(t.Context(), `SET LOCAL lock_timeout = 100; INSERT INTO orders VALUES (1)`)
		}
		return nil
	})
	var err error
	for q.Len() > 0 {
		err = q.Pop()
	}
	if !session.Held(err) {
		t.Errorf("Pop = %v, want a lock timeout", err)
	}
	db.WantRows(t, `SELECT count(*) FROM orders WHERE id = 2`, "0")
}

func TestATransactionBeginsOnlyOnceItIsAdmitted(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id serial, n int)`)
	var q ordered.Queue
	for n := 1; n <= 20; n++ {
		q.Begin(t.Context(), session.OnPool(db.Pool), session.Prelude{}, func(tx *session.Tx, turn *ordered.Turn) error {
			defer turn.Admit()
			return tx.Script(t.Context(), fmt.Sprintf(`INSERT INTO t (n) VALUES (%d)`, n))
		})
	}
	for q.Len() > 0 {
		if err := q.Pop(); err != nil {
			t.Fatal(err)
		}
	}
	db.WantRows(t, `SELECT count(*) FROM t WHERE id = n`, "20")
}

func TestTheGapEndsWithTheEarlierTransaction(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (n bigint)`)
	q := ordered.Queue{Gap: time.Hour}
	for range 3 {
		q.Begin(t.Context(), session.OnPool(db.Pool), session.Prelude{}, func(tx *session.Tx, turn *ordered.Turn) error {
			turn.Admit()
			return tx.Script(t.Context(), `INSERT INTO t SELECT count(*) FROM t`)
		})
	}
	for q.Len() > 0 {
		if err := q.Pop(); err != nil {
			t.Fatal(err)
		}
	}
	db.WantRows(t, `SELECT n FROM t ORDER BY n`, "0", "1", "2")
}
