package pgtest

import (
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

func insertAndCommit(t *testing.T, db *DB, value string) error {
	return pgx.BeginFunc(t.Context(), db.Pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(t.Context(), `INSERT INTO t VALUES ($1)`, value)
		return err
	})
}

func TestCrashKeepsCommittedRowsAndLosesUnloggedOnes(t *testing.T) {
	t.Parallel()
	server := NewServer(t, "work_mem=5MB")
	db := server.New(t, `CREATE TABLE t AS SELECT 1; CREATE UNLOGGED TABLE u AS SELECT 1`)

	server.Crash(t)
	if db.Pool.Ping(t.Context()) == nil {
		t.Fatal("the crashed server answers")
	}
	server.Start(t)

	db.WantRows(t, `SELECT (SELECT count(*) FROM t), (SELECT count(*) FROM u), current_setting('work_mem')`, "1|0|5MB")
}

func TestBouncerSharesOneServerConnection(t *testing.T) {
	t.Parallel()
	db := Bouncer(t, New(t, "").Role(t, ""))
	first := db.Rows(t, `SELECT pg_backend_pid()`)
	held, err := db.Pool.Acquire(t.Context())
	check(t, "acquire", err)
	defer held.Release()

	db.WantRows(t, `SELECT pg_backend_pid()`, first...)
}

func TestCutCommitFailsInTheClientWhateverTheServerDid(t *testing.T) {
	t.Parallel()
	for moment, want := range map[Moment]string{BeforeCommit: "a,c", DuringCommit: "a,b,c", AfterCommit: "a,b,c"} {
		db := New(t, `CREATE TABLE t (v text)`)
		proxy := NewProxy(t, db)
		proxy.CutAtCommit(2, moment)

		for _, value := range []string{"a", "b", "c"} {
			if err := insertAndCommit(t, proxy.DB, value); (err != nil) != (value == "b") {
				t.Errorf("moment %d: commit of %s: %v", moment, value, err)
			}
		}

		db.Exec(t, `BEGIN; LOCK t; COMMIT`) // waits for the transaction that was cut
		db.WantRows(t, `SELECT string_agg(v, ',' ORDER BY v) FROM t`, want)
		if proxy.Cuts() != 1 || proxy.Commits() != 3 {
			t.Errorf("moment %d: %d cuts and %d commits, want 1 and 3", moment, proxy.Cuts(), proxy.Commits())
		}
	}
}

func TestCutAfterBytesEndsOneConnection(t *testing.T) {
	t.Parallel()
	proxy := NewProxy(t, New(t, `CREATE TABLE t (v text)`))
	proxy.CutAfterBytes(50_000)
	long := strings.Repeat("x", 30_000)

	for i := range 3 {
		if err := insertAndCommit(t, proxy.DB, long); (err != nil) != (i == 1) {
			t.Errorf("insert %d: %v", i, err)
		}
	}

	proxy.DB.WantRows(t, `SELECT count(*) FROM t`, "2")
}

func TestProxyCountsAndDelaysRoundTrips(t *testing.T) {
	t.Parallel()
	const delay = 20 * time.Millisecond
	proxy := NewProxy(t, New(t, ""))
	conn, err := proxy.DB.Pool.Acquire(t.Context())
	check(t, "acquire", err)
	defer conn.Release()
	proxy.SetDelay(delay)
	before, start := proxy.RoundTrips(), time.Now()

	for range 3 {
		_, err := conn.Exec(t.Context(), `SELECT generate_series(1, 10000)`)
		check(t, "select", err)
	}

	if trips, took := proxy.RoundTrips()-before, time.Since(start); trips != 3 || took < 3*delay {
		t.Errorf("%d round trips in %v, want 3 in at least %v", trips, took, 3*delay)
	}
}

func TestSubscriberFollowsUntilATableIsMissing(t *testing.T) {
	t.Parallel()
	r := NewReplication(t, `CREATE TABLE a (v int)`)
	r.Subscriber.Exec(t, `CREATE TABLE b (v int)`)
	r.Publisher.Exec(t, `CREATE TABLE b (v int)`)
	r.Refresh(t)

	r.Publisher.Exec(t, `INSERT INTO a VALUES (1); INSERT INTO b VALUES (2)`)
	r.Await(t)
	r.Subscriber.WantRows(t, `TABLE a UNION ALL TABLE b`, "1", "2")

	r.Publisher.Exec(t, `CREATE TABLE c AS SELECT 3`)
	if r.catchesUp(t, 500*time.Millisecond) {
		t.Error("the subscriber passed a table that it lacks")
	}
}
