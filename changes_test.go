package pgpour_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/pgtest"
)

// A pipe is read ahead by so many rows before any is written.
const half = 30000

// piped loads first and then rest from a pipe. In between, once a query gives
// true, it runs statements.
func piped(t *testing.T, db *pgtest.DB, opts pgpour.Options, first, ready, rest string, statements ...string) (pgpour.Result, error) {
	t.Helper()
	r, w := io.Pipe()
	wait := inBackground(t, db.Pool, pgpour.Reader(r), opts)
	if _, err := io.WriteString(w, first); err != nil {
		t.Fatal(err)
	}
	await(t, db, ready)
	for _, sql := range statements {
		db.Exec(t, sql)
	}
	go func() {
		_, _ = io.WriteString(w, rest) // the load may stop first
		_ = w.Close()
	}()
	defer r.Close()
	return wait()
}

// padded returns rows of the given form with a long last field.
func padded(header, row string, from, to int) string {
	return numbered(header, row+","+strings.Repeat("x", 40), from, to)
}

// between loads rows from a file, and runs sql once the first batch is committed and
// before the third begins. The second waits for a key that is being inserted.
func between(t *testing.T, db *pgtest.DB, opts pgpour.Options, content, sql string) (pgpour.Result, error) {
	t.Helper()
	opts.BatchRows, opts.Connections = 10, 1
	commit := hold(t, db, `SELECT pg_advisory_xact_lock(1)`)
	wait := inBackground(t, db.Pool, pgpour.Files(save(t, t.TempDir(), "in.csv", content)), opts)
	await(t, db, atTheGate)
	db.Exec(t, sql)
	commit()
	return wait()
}

// gate holds the row with id 15 up while between runs its statement.
const gate = `CREATE FUNCTION gate(id int) RETURNS bool LANGUAGE sql IMMUTABLE AS
	$$ SELECT id <> 15 OR pg_advisory_xact_lock_shared(1) IS NOT NULL $$;`

const (
	plainTable       = gate + `CREATE TABLE t (id int PRIMARY KEY CHECK (gate(id)), v int, pad text);`
	partitionedTable = gate + `CREATE TABLE t (id int PRIMARY KEY CHECK (gate(id)), v int, pad text) PARTITION BY RANGE (id);
		CREATE TABLE old PARTITION OF t FOR VALUES FROM (-10) TO (0);
		CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (6);
		CREATE TABLE high PARTITION OF t FOR VALUES FROM (6) TO (1000000);`
	atTheGate = `SELECT count(*) > 0 FROM pg_locks
		WHERE locktype = 'advisory' AND NOT granted AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`
	someRows = `SELECT count(*) > 0 FROM t`
)

func TestHarmlessChangesDoNotDisturbALoad(t *testing.T) {
	t.Parallel()
	changes := []string{
		`CREATE INDEX ON t (v)`, `GRANT SELECT ON t TO PUBLIC`, `ALTER TABLE t ADD note text`, `VACUUM t`, `ANALYZE t`, `VACUUM FULL t`,
		`ALTER TABLE t ALTER v SET DEFAULT 1`, `COMMENT ON TABLE t IS 'x'`,
	}
	for name, c := range map[string]struct {
		table   string
		key     []string
		changes []string
	}{
		"plain":     {plainTable, byID, changes},
		"rewritten": {plainTable, nil, []string{`ALTER TABLE t ADD r float8 DEFAULT random()`}},
		"partitioned": {partitionedTable, nil, append([]string{
			`CREATE TABLE next PARTITION OF t FOR VALUES FROM (1000000) TO (2000000)`, `DROP TABLE old`}, changes...)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := pgtest.New(t, c.table)
			res, err := piped(t, db, pgpour.Options{Table: "t", Key: c.key, BatchRows: 2000}, padded("id,v,pad", "%d,7", 1, half),
				`SELECT count(*) > 4000 FROM t`, padded("", "%d,7", half+1, 2*half), c.changes...)
			if err != nil || res.Inserted != 2*half || len(res.Warnings) > 0 {
				t.Fatalf("Load = %+v, %v", res, err)
			}
			db.WantRows(t, `SELECT v, count(*) FROM t GROUP BY v`, "7|60000")
		})
	}
}

func TestFileIsConvertedAnewForAColumnThatChanges(t *testing.T) {
	t.Parallel()
	const mood = `CREATE TYPE mood AS ENUM ('1250'); CREATE DOMAIN amount AS int;`
	for name, c := range map[string]struct{ table, change, later, want string }{
		"to real":     {plainTable, `ALTER TABLE t ALTER v TYPE real`, "0.5", "0.5"},
		"to bigint":   {plainTable, `ALTER TABLE t ALTER v TYPE bigint`, "5000000000", "5000000000"},
		"partitioned": {partitionedTable, `ALTER TABLE t ALTER v TYPE real`, "7", "7"},
		"enum":        {mood + strings.Replace(plainTable, "v int", "v mood", 1), `ALTER TYPE mood ADD VALUE 'new'`, "new", "new"},
		"domain":      {mood + strings.Replace(plainTable, "v int", "v amount", 1), `ALTER DOMAIN amount SET DEFAULT 3; ALTER DOMAIN amount SET NOT NULL`, "", "3"},
	} {
		for _, key := range [][]string{nil, byID} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				db := pgtest.New(t, c.table)
				res, err := between(t, db, pgpour.Options{Table: "t", Key: key}, numbered("id,v", "%d,1250", 1, 20)+numbered("", "%d,"+c.later, 21, 50), c.change)
				if err != nil || res.Inserted != 50 || res.Read != 50 || !warned(res, "table_changed") {
					t.Fatalf("Load = %+v, %v", res, err)
				}
				db.WantRows(t, `SELECT v, count(*) FROM t GROUP BY v ORDER BY min(id)`, "1250|20", c.want+"|30")
			})
		}
	}
}

func TestPipeStopsAtAColumnThatChangesAndItsRerunIsSafe(t *testing.T) {
	t.Parallel()
	first, rest := padded("id,v,pad", "%d,1250", 1, half), padded("", "%d,1250", half+1, 2*half)
	for _, key := range [][]string{nil, byID} {
		db := pgtest.New(t, `CREATE TABLE t (id int, v int, pad text); CREATE UNIQUE INDEX i ON t (id)`)
		opts := pgpour.Options{Table: "t", Key: key, BatchRows: 2000}
		_, err := piped(t, db, opts, first, someRows, rest, `ALTER TABLE t ALTER v TYPE real`)
		if err == nil || !strings.Contains(err.Error(), `column "v" of public.t was changed from integer to real`) {
			t.Fatalf("Load error = %v", err)
		}
		db.WantRows(t, `SELECT DISTINCT v FROM t`, "1250")
		if key == nil {
			refuse(t, db.Pool, text(first+rest), opts, "have changed since")
		} else if _, err := pgpour.Load(t.Context(), db.Pool, text(first+rest), opts); err != nil {
			t.Fatal(err)
		} else {
			db.WantRows(t, `SELECT v, count(*) FROM t GROUP BY v`, "1250|60000")
		}
	}
}

func TestLoadStartsOverWhenItsRowsAreGone(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		table, into, change string
		key                 []string
	}{
		"truncated": {plainTable, "t", `TRUNCATE t`, nil},
		"refilled":  {plainTable, "t", `TRUNCATE t; INSERT INTO t VALUES (-1); ANALYZE t`, nil},
		"swapped":   {plainTable, "t", `CREATE TABLE u (LIKE t INCLUDING ALL); ALTER TABLE t RENAME TO gone; ALTER TABLE u RENAME TO t`, nil},
		"recreated": {plainTable, "t", `DROP TABLE t; CREATE TABLE t (v real, id int PRIMARY KEY)`, byID},
		"beneath":   {plainTable + `CREATE VIEW w AS TABLE t`, "w", `TRUNCATE t`, nil},
		"all parts": {partitionedTable, "t", `TRUNCATE t`, nil},
		"one part":  {partitionedTable, "t", `TRUNCATE low`, byID},
		"exchanged": {partitionedTable, "t", `ALTER TABLE t DETACH PARTITION low; CREATE TABLE u PARTITION OF t FOR VALUES FROM (0) TO (6)`, byID},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := pgtest.New(t, c.table)
			res, err := between(t, db, pgpour.Options{Table: c.into, Key: c.key}, numbered("id,v", "%d,7", 1, 50), c.change)
			if err != nil || res.Resumed > 0 || !warned(res, "table_changed") {
				t.Fatalf("Load = %+v, %v", res, err)
			}
			db.WantRows(t, `SELECT count(*) FROM t WHERE v = 7`, "50")
		})
	}
}

func TestLoadThatCannotStartOverStopsAndIsNotResumed(t *testing.T) {
	t.Parallel()
	content, opts := numbered("id,v", "%d,7", 1, 50), pgpour.Options{Table: "t"}
	for change, want := range map[string]string{`TRUNCATE low`: "low was truncated", `DROP TABLE t`: "does not exist", `ALTER TABLE t RENAME v TO w`: "dropped or renamed"} {
		db := pgtest.New(t, partitionedTable)
		if _, err := between(t, db, opts, content, change); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("after %s: Load error = %v", change, err)
		}
		if change == `TRUNCATE low` {
			refuse(t, db.Pool, text(content), opts, "have changed since")
		}
	}
}

func TestNothingIsDeletedFromATableThatTookTheName(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, plainTable+`CREATE TABLE u (LIKE t INCLUDING ALL); INSERT INTO u VALUES (1), (2), (-1)`)
	opts := pgpour.Options{Table: "t", Key: byID, DeleteMissing: true, BatchRows: 2000}
	_, err := piped(t, db, opts, padded("id,v,pad", "%d,7", 1, half), `SELECT count(*) = 30000 FROM t`, "", `ALTER TABLE t RENAME TO gone; ALTER TABLE u RENAME TO t`)
	if err == nil || !strings.Contains(err.Error(), "was replaced by another") {
		t.Errorf("Load error = %v", err)
	}
	db.WantRows(t, `SELECT count(*) FROM t`, "3")
}

func TestPollStopsAtAChangedTableAndItsNextRunFinishes(t *testing.T) {
	t.Parallel()
	for _, change := range []string{`ALTER TABLE t ALTER v TYPE real`, `TRUNCATE t`} {
		db := pgtest.New(t, plainTable)
		var once sync.Once
		api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			page := r.URL.Query().Get("page")
			if page == "2" {
				once.Do(func() { await(t, db, someRows); db.Exec(t, change) })
			}
			fmt.Fprint(w, map[string]string{"1": `[{"id":1,"v":1250}]`, "2": `[{"id":2,"v":1250}]`, "3": `[]`, "4": `[]`}[page])
		}))
		t.Cleanup(api.Close)
		opts := pgpour.PollOptions{Options: pgpour.Options{Table: "t", Key: byID}, PageParam: "page", UntilKnown: true}
		if _, err := pgpour.Poll(t.Context(), db.Pool, api.URL, opts); err == nil || !strings.Contains(err.Error(), "during the load") {
			t.Errorf("after %s: Poll error = %v", change, err)
		}
		if _, err := pgpour.Poll(t.Context(), db.Pool, api.URL, opts); err != nil {
			t.Fatal(err)
		}
		db.WantRows(t, `SELECT id, v FROM t ORDER BY id`, "1|1250", "2|1250")
	}
}

func TestMigrationStopsAtAChangedTableAndItsRerunFinishes(t *testing.T) {
	t.Parallel()
	from := pgtest.New(t, `CREATE TABLE t AS SELECT generate_series(1, 50) AS id, 1250 AS v`)
	plan := save(t, t.TempDir(), "plan.yaml", "streams:\n  t: {into: t, select: 'SELECT id, v FROM t ORDER BY id'}\n")
	for _, change := range []string{`ALTER TABLE t ALTER v TYPE real`, `TRUNCATE t`} {
		db := pgtest.New(t, plainTable)
		migrate := func() error {
			_, err := pgpour.Migrate(t.Context(), db.Pool, from.URL, pgpour.MigrateOptions{Plan: plan, Options: pgpour.Options{BatchRows: 10, Connections: 1}})
			return err
		}
		commit, stopped := hold(t, db, `SELECT pg_advisory_xact_lock(1)`), make(chan error, 1)
		go func() { stopped <- migrate() }()
		await(t, db, atTheGate)
		db.Exec(t, change)
		commit()
		if err := <-stopped; err == nil || !strings.Contains(err.Error(), "during the load") {
			t.Errorf("after %s: Migrate error = %v", change, err)
		}
		if err := migrate(); err != nil {
			t.Fatalf("after %s: %v", change, err)
		}
		db.WantRows(t, `SELECT v, count(*) FROM t GROUP BY v`, "1250|50")
	}
}

const serialTable = gate + `CREATE TABLE t (id serial PRIMARY KEY CHECK (gate(id)), who text, pad text);`

func TestApplicationDrawsPastAllOfAFilesIDs(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, serialTable)
	res, err := between(t, db, pgpour.Options{Table: "t", Key: byID}, numbered("id,who", "%d,file", 1, 50), `INSERT INTO t (who) VALUES ('app')`)
	if err != nil || res.Inserted != 50 {
		t.Fatalf("Load = %+v, %v", res, err)
	}
	db.WantRows(t, `SELECT id FROM t WHERE who = 'app'`, "51")
	db.WantRows(t, `SELECT count(*) FROM pgpour.run WHERE kind = 'claim'`, "0")
}

func TestRowThatTheApplicationAddsIsNeverOverwritten(t *testing.T) {
	t.Parallel()
	first, rest := padded("id,who,pad", "%d,file", 1, half), padded("", "%d,file", half+1, 2*half)
	for name, opts := range map[string]pgpour.Options{"plain": {}, "rejects": {Rejects: filepath.Join(t.TempDir(), "bad")}, "atomic": {Atomic: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := pgtest.New(t, serialTable)
			opts.Table, opts.Key, opts.BatchRows = "t", byID, 2000
			_, err := piped(t, db, opts, first, `SELECT last_value = 30000 FROM t_id_seq`, rest, `INSERT INTO t (who) VALUES ('app')`)
			if e, ok := errors.AsType[*pgpour.Error](err); !ok || e.Line != half+2 || !strings.Contains(e.Message, "id 30001 was drawn") {
				t.Fatalf("Load error = %v", err)
			}
			refuse(t, db.Pool, text(first+rest), opts, "id 30001 was drawn")
			db.WantRows(t, `SELECT id FROM t WHERE who = 'app'`, "30001")

			opts.Reload = true
			if res, err := pgpour.Load(t.Context(), db.Pool, text(first+rest), opts); err != nil || res.Updated != 1 {
				t.Errorf("with Reload: %+v, %v", res, err)
			}
		})
	}
}

func TestRowAddedAfterAStopIsNotOverwrittenByTheRerun(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id serial PRIMARY KEY, n int); INSERT INTO t (n) VALUES (0)`)
	opts := pgpour.Options{Table: "t", Key: byID}
	refuse(t, db.Pool, text("id,n\n1,1\n2,1\n3,x\n"), opts, "x")
	db.Exec(t, `INSERT INTO t (n) VALUES (9)`)
	refuse(t, db.Pool, text("id,n\n1,1\n2,1\n3,1\n"), opts, "id 3 was drawn")
	load(t, db.Pool, text("id,n\n1,1\n2,1\n4,1\n4,2\n"), opts, pgpour.Counts{Resumed: 2, Inserted: 1, Updated: 1})
	db.WantRows(t, `SELECT n FROM t ORDER BY id`, "1", "1", "9", "2")
}

func TestLoadUpdatesItsOwnRowsAmongIDsThatOthersPassed(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, serialTable)
	res, err := piped(t, db, pgpour.Options{Table: "t", Key: byID, BatchRows: 2000}, padded("id,who,pad", "%d,a", 1, half), someRows,
		padded("", "%d,a", half+1, half+3000)+padded("", "%d,b", half+1, half+3000), `SELECT setval('t_id_seq', 100000)`)
	if err != nil || res.Updated != 3000 {
		t.Fatalf("Load = %+v, %v", res, err)
	}
}
