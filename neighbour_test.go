package pgpour_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/session"
)

const (
	accountsSQL = `CREATE TABLE t (id int PRIMARY KEY, note text, balance int DEFAULT 0); INSERT INTO t SELECT generate_series(1, 3000);`
	// rowWiseSQL sends every batch row by row.
	rowWiseSQL = `CREATE RULE r AS ON UPDATE TO t WHERE false DO ALSO NOTHING;`
)

// configure gives the database's new sessions some settings, each as name=value.
func configure(t *testing.T, db *pgtest.DB, settings ...string) {
	t.Helper()
	for _, setting := range settings {
		db.Exec(t, "ALTER DATABASE "+db.Name+" SET "+setting)
	}
	db.Pool.Reset()
}

// watchWaits returns a function that waits until the load says that it is waiting
// for something with that phrase.
func watchWaits(t *testing.T, opts *pgpour.Options) (awaitWait func(phrase string)) {
	var latest atomic.Value
	latest.Store("")
	opts.Progress = func(p pgpour.Progress) { latest.Store(p.Waiting) }
	return func(phrase string) {
		t.Helper()
		for deadline := time.Now().Add(30 * time.Second); !strings.Contains(fmt.Sprint(latest.Load()), phrase); time.Sleep(5 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("the load is waiting for %q, want %q", latest.Load(), phrase)
			}
		}
	}
}

func TestOnlyTheHeldRowIsWaitedFor(t *testing.T) {
	t.Parallel()
	const parents = `
		CREATE TABLE parent (id text PRIMARY KEY); INSERT INTO parent SELECT 'new' || generate_series(1, 3000);
		ALTER TABLE t ADD FOREIGN KEY (note) REFERENCES parent;`
	const empty, parentLock = `TRUNCATE t;`, `SELECT FROM parent WHERE id = 'new1140' FOR UPDATE`
	for name, c := range map[string]struct {
		sql, theirs string
		counts      pgpour.Counts
	}{
		"an update":               {``, `UPDATE t SET balance = 1 WHERE id = 1140`, pgpour.Counts{Updated: 3000}},
		"an update, row by row":   {rowWiseSQL, `UPDATE t SET balance = 1 WHERE id = 1140`, pgpour.Counts{Updated: 3000}},
		"an uncommitted key":      {empty, `INSERT INTO t VALUES (1140)`, pgpour.Counts{Inserted: 2999, Updated: 1}},
		"a key, row by row":       {empty + rowWiseSQL, `INSERT INTO t VALUES (1140)`, pgpour.Counts{Inserted: 2999, Updated: 1}},
		"a new row's parent":      {empty + parents, parentLock, pgpour.Counts{Inserted: 3000}},
		"an updated row's parent": {parents, parentLock, pgpour.Counts{Updated: 3000}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := pgtest.New(t, accountsSQL+c.sql)
			commit := hold(t, db, c.theirs)
			opts := pgpour.Options{Table: "t", Key: byID, BatchRows: 1000, Connections: 3}
			awaitWait := watchWaits(t, &opts)
			wait := inBackground(t, db.Pool, text(numbered("id,note", "%[1]d,new%[1]d", 1, 3000)), opts)

			awaitWait("input:1141")
			db.WantRows(t, `SELECT count(*), max(id) FROM t WHERE note IS NOT NULL`, "1139|1139")
			db.Exec(t, `BEGIN; SET LOCAL lock_timeout = 1; SELECT FROM t WHERE id <> 1140 FOR UPDATE; INSERT INTO t SELECT 2500 EXCEPT SELECT id FROM t; ROLLBACK`)
			commit()

			c.counts.Read = 3000
			if res, err := wait(); err != nil || res.Counts != c.counts {
				t.Errorf("Load = %+v, %v; want %+v", res.Counts, err, c.counts)
			}
			db.WantRows(t, `SELECT count(*) FROM t WHERE note = 'new' || id`, "3000")
		})
	}
}

func TestTheWaitForAHeldRowEndsWithTheContext(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, accountsSQL)
	hold(t, db, `UPDATE t SET balance = 1 WHERE id = 2`)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	res, err := pgpour.Load(ctx, db.Pool, text("id,note\n1,new\n2,new\n3,new\n"), pgpour.Options{Table: "t", Key: byID, Progress: func(p pgpour.Progress) {
		if strings.Contains(p.Waiting, `in "t", to write input:3`) {
			stop()
		}
	}})
	if !errors.Is(err, context.Canceled) || res.Updated != 1 {
		t.Errorf("Load = %+v, %v", res.Counts, err)
	}
}

func TestADeletionLetsGoWhileOneOfItsRowsIsHeld(t *testing.T) {
	t.Parallel()
	for name, opts := range map[string]pgpour.Options{"missing rows": {Key: byID, DeleteMissing: true}, "all rows": {Replace: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := pgtest.New(t, accountsSQL)
			theirs := connect(t, db.URL)
			if _, err := theirs.Exec(t.Context(), `BEGIN; SELECT FROM t WHERE id = 2900 FOR UPDATE`); err != nil {
				t.Fatal(err)
			}
			opts.Table = "t"
			awaitWait := watchWaits(t, &opts)
			wait := inBackground(t, db.Pool, text(numbered("id", "%d", 1, 2000)), opts)

			awaitWait("to delete")
			if tag, err := theirs.Exec(t.Context(), `UPDATE t SET balance = 1 WHERE id = 2100`); err != nil || tag.RowsAffected() != 1 {
				t.Errorf("the application: %v, %v", tag, err)
			}
			if _, err := theirs.Exec(t.Context(), `COMMIT`); err != nil {
				t.Fatal(err)
			}
			if _, err := wait(); err != nil {
				t.Fatal(err)
			}
			db.WantRows(t, `SELECT count(*), max(id) FROM t`, "2000|2000")
		})
	}
}

func TestALoadInOneTransactionWaitsOrLosesTheDeadlock(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		reopens, deadlock bool
	}{"no deadlock": {}, "a file": {true, true}, "a pipe": {false, true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := pgtest.New(t, accountsSQL)
			theirs := connect(t, db.URL)
			if _, err := theirs.Exec(t.Context(), `BEGIN; UPDATE t SET balance = 1 WHERE id = 1140`); err != nil {
				t.Fatal(err)
			}
			input := numbered("id,note", "%d,new", 1, 3000)
			src, opts := text(input), pgpour.Options{Table: "t", Key: byID, Atomic: true, BatchRows: 1000}
			if c.reopens {
				src = pgpour.Files(save(t, t.TempDir(), "in.csv", input))
			}
			awaitWait := watchWaits(t, &opts)
			wait := inBackground(t, db.Pool, src, opts)

			awaitWait(":1141")
			next := 1141 // which the load has let go of
			if c.deadlock {
				next = 1
			}
			if _, err := theirs.Exec(t.Context(), fmt.Sprintf(`UPDATE t SET balance = -1 WHERE id = %d; COMMIT`, next)); err != nil {
				t.Errorf("the application: %v", err)
			}
			_, err := wait()
			if c.deadlock && !c.reopens {
				if err == nil || !strings.Contains(err.Error(), "gave way") {
					t.Errorf("Load: %v", err)
				}
				db.WantRows(t, `SELECT count(note), sum(abs(balance)) FROM t`, "0|2")
				return
			}
			if err != nil {
				t.Errorf("Load: %v", err)
			}
			db.WantRows(t, `SELECT count(note), sum(abs(balance)) FROM t`, "3000|2")
		})
	}
}

// The application waits for the batch's first row while it holds the last, which
// the batch reaches just before the application looks for a deadlock.
func TestAnOldBatchDoesNotWaitForThoseWhoWaitForIt(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `
		CREATE TABLE t (id int PRIMARY KEY, note text); INSERT INTO t SELECT generate_series(1, 3);
		CREATE SEQUENCE first_try;
		CREATE FUNCTION dawdle(id int) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN
			IF id = 2 AND nextval('first_try') = 1 THEN
				WHILE NOT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))) LOOP
					PERFORM pg_sleep(0.001);
				END LOOP;
				PERFORM pg_sleep(0.91);
			END IF;
			RETURN true;
		END $$;
		ALTER TABLE t ADD CHECK (note IS NULL OR dawdle(id))`)
	theirs := connect(t, db.URL)
	if _, err := theirs.Exec(t.Context(), `BEGIN; SELECT FROM t WHERE id = 3 FOR UPDATE`); err != nil {
		t.Fatal(err)
	}
	wait := inBackground(t, db.Pool, text(numbered("id,note", "%d,new", 1, 3)), pgpour.Options{Table: "t", Key: byID})
	await(t, db, `SELECT is_called FROM first_try`)
	if _, err := theirs.Exec(t.Context(), `SELECT FROM t WHERE id = 1 FOR UPDATE; COMMIT`); err != nil {
		t.Errorf("the application: %v", err)
	}
	if res, err := wait(); err != nil || res.Updated != 3 {
		t.Errorf("Load = %+v, %v", res.Counts, err)
	}
}

func TestAnApplicationThatLocksInKeyOrderLosesNoTransaction(t *testing.T) {
	const rows, clients, perSecond = 20_000, 8, 200
	for name, c := range map[string]struct {
		sql         string
		shuffled    bool
		connections int
	}{
		"in order": {``, false, 3}, "shuffled": {``, true, 3}, "shuffled, one connection": {``, true, 1}, "shuffled, row by row": {rowWiseSQL, true, 1},
	} {
		t.Run(name, func(t *testing.T) {
			db := pgtest.New(t, accountsSQL+fmt.Sprintf(`INSERT INTO t SELECT generate_series(3001, %d);`, rows)+c.sql)
			lines := strings.SplitAfter(numbered("", "%d,new", 1, rows), "\n")
			if c.shuffled {
				rand.New(rand.NewPCG(1, 2)).Shuffle(rows, func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
			}
			ctx, stop := context.WithCancel(t.Context())
			tick := time.NewTicker(time.Second / perSecond)
			defer tick.Stop()
			var application sync.WaitGroup
			for client := range clients {
				conn, random := connect(t, db.URL), rand.New(rand.NewPCG(3, uint64(client)))
				application.Go(func() {
					for ; ctx.Err() == nil; <-tick.C {
						a := 1 + random.IntN(rows-1)
						_, err := conn.Exec(t.Context(), fmt.Sprintf(`
							SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
							UPDATE t SET balance = balance - 1 WHERE id = %d; UPDATE t SET balance = balance + 1 WHERE id = %d`, a, a+1+random.IntN(rows-a)))
						if err != nil {
							t.Errorf("the application: %s", session.Describe(err))
						}
					}
				})
			}
			defer application.Wait()
			defer stop()
			await(t, db, `SELECT count(*) > 0 FROM t WHERE balance <> 0`)

			load(t, db.Pool, text("id,note\n"+strings.Join(lines, "")),
				pgpour.Options{Table: "t", Key: byID, BatchRows: rows / 5, Connections: c.connections}, pgpour.Counts{Updated: rows})
			db.WantRows(t, `SELECT count(note), sum(balance) FROM t`, fmt.Sprint(rows, "|0"))
		})
	}
}

func TestTriggerThatCatchesErrorsNeverSkipsItsWork(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		opts   pgpour.Options
		counts pgpour.Counts
	}{
		"UPDATE": {pgpour.Options{Table: "t", Key: byID}, pgpour.Counts{Updated: 1}},
		"DELETE": {pgpour.Options{Table: "t", Key: byID, DeleteMissing: true}, pgpour.Counts{Updated: 1, Deleted: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := pgtest.New(t, `
				CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1), (2);
				CREATE TABLE changes AS SELECT 0 AS n;
				CREATE FUNCTION note() RETURNS void LANGUAGE plpgsql AS 'BEGIN UPDATE changes SET n = n + 1; EXCEPTION WHEN OTHERS THEN NULL; END';
				CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM note(); RETURN NULL; END';
				CREATE TRIGGER audit AFTER `+name+` ON t FOR EACH ROW EXECUTE FUNCTION audit()`)
			commit := hold(t, db, `UPDATE changes SET n = n`)
			wait := inBackground(t, db.Pool, text("id,v\n1,a\n"), c.opts)
			await(t, db, someoneWaits+` AND query_start < clock_timestamp() - interval '0.3 s'`)
			commit()
			res, err := wait()
			if c.counts.Read = 1; err != nil || res.Counts != c.counts {
				t.Fatalf("counts = %+v, error = %v", res.Counts, err)
			}
			db.WantRows(t, `TABLE changes`, "1")
		})
	}
}
