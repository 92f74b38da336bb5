package pgpour_test

import (
	"path/filepath"
	"testing"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/pgtest"
)

// byEachStrategy runs a test twice on a new table t.
func byEachStrategy(t *testing.T, ddl string, key []string, test func(t *testing.T, db *pgtest.DB, opts pgpour.Options)) {
	t.Helper()
	db := pgtest.New(t, "")
	for name, rowByRow := range map[string]bool{"set-based": false, "row by row": true} {
		t.Run(name, func(t *testing.T) {
			db.Exec(t, `DROP TABLE IF EXISTS t; `+ddl)
			test(t, db, pgpour.Options{Table: "t", Key: key, RowByRow: rowByRow})
		})
	}
}

func TestAKeyComparesAsItsIndexsExpressionDoes(t *testing.T) {
	t.Parallel()
	const ddl = `CREATE TABLE t (email varchar(40), lower int); CREATE UNIQUE INDEX ON t (lower(email)); INSERT INTO t VALUES ('Ann@x', 1), ('cy@x', 1)`
	byEachStrategy(t, ddl, []string{"email"}, func(t *testing.T, db *pgtest.DB, opts pgpour.Options) {
		opts.DeleteMissing = true
		load(t, db.Pool, text("email,lower\nann@X,2\nbob@x,1\nBOB@x,3\n"), opts, pgpour.Counts{Inserted: 1, Updated: 2, Deleted: 1})
		db.WantRows(t, `SELECT * FROM t ORDER BY 2`, "ann@X|2", "BOB@x|3")
		opts.Distinct = pgpour.Last
		load(t, db.Pool, text("email,lower\nann@X,2\nbob@x,1\nBOB@x,3\n"), opts, pgpour.Counts{Unchanged: 2, Skipped: 1})
	})
}

func TestAnExpressionSeesTheColumnsCollation(t *testing.T) {
	t.Parallel()
	const ddl = `CREATE TABLE t (name text COLLATE "C", n int); CREATE UNIQUE INDEX ON t (upper(name)); INSERT INTO t VALUES ('é', 1)`
	byEachStrategy(t, ddl, []string{"name"}, func(t *testing.T, db *pgtest.DB, opts pgpour.Options) {
		load(t, db.Pool, text("name,n\né,2\nÉ,3\n"), opts, pgpour.Counts{Inserted: 1, Updated: 1})
	})
}

func TestAKeyMayHaveANullThatItsExpressionReplaces(t *testing.T) {
	t.Parallel()
	const ddl = `CREATE TABLE t (sku text, size int, n int); CREATE UNIQUE INDEX ON t (sku, coalesce(size, 0)); INSERT INTO t VALUES ('a', 0, 1), ('b', NULL, 1)`
	byEachStrategy(t, ddl, []string{"size", "sku"}, func(t *testing.T, db *pgtest.DB, opts pgpour.Options) {
		opts.DeleteMissing = true
		load(t, db.Pool, text("sku,size,n\na,,2\nb,,1\nc,,1\nc,0,2\nc,1,3\n"), opts, pgpour.Counts{Inserted: 2, Updated: 2, Unchanged: 1})
		db.WantRows(t, `SELECT * FROM t ORDER BY sku, n`, "a|NULL|2", "b|NULL|1", "c|0|2", "c|1|3")
		refuse(t, db.Pool, text("sku,size,n\n,1,1\n"), opts, "part of the key")
	})
}

func TestARowWhoseExpressionFailsOrIsNullIsBad(t *testing.T) {
	t.Parallel()
	const ddl = `CREATE TABLE t (doc jsonb); CREATE UNIQUE INDEX ON t (((doc ->> 'id')::int))`
	byEachStrategy(t, ddl, []string{"doc"}, func(t *testing.T, db *pgtest.DB, opts pgpour.Options) {
		opts.Rejects = filepath.Join(t.TempDir(), "bad.jsonl")
		load(t, db.Pool, text(`{"doc":{"id":1}}`+"\n"+`{"doc":{"id":"x"}}`+"\n"), opts, pgpour.Counts{Inserted: 1, Rejected: 1})
		load(t, db.Pool, text(`{"doc":{"id":1,"v":2}}`+"\n"+`{"doc":{}}`+"\n"), opts, pgpour.Counts{Updated: 1, Rejected: 1})
		db.WantRows(t, `SELECT doc FROM t`, `{"v": 2, "id": 1}`)
	})
}

func TestAPartialIndexLeavesOtherRowsAlone(t *testing.T) {
	t.Parallel()
	const ddl = `
		CREATE TABLE t (code int, n int, state text DEFAULT 'open'); CREATE UNIQUE INDEX ON t (code) WHERE state <> 'shut';
		INSERT INTO t VALUES (1, 0, 'shut'), (1, 0, 'open'), (2, 0, 'shut'), (3, 0, 'shut'), (4, 0, 'open')`
	byEachStrategy(t, ddl, byCode, func(t *testing.T, db *pgtest.DB, opts pgpour.Options) {
		opts.DeleteMissing = true
		load(t, db.Pool, text("code,n\n1,1\n2,0\n"), opts, pgpour.Counts{Updated: 1, Inserted: 1, Deleted: 1})
		want := []string{"1|1|open", "1|0|shut", "2|0|open", "2|0|shut", "3|0|shut"}
		db.WantRows(t, `SELECT * FROM t ORDER BY code, state`, want...)

		opts.DeleteMissing = false
		refuse(t, db.Pool, text("code,n,state\n1,1,open\n5,1,shut\n"), opts, "input:3", "identifies only rows where")
		refuse(t, db.Pool, text("code,n,state\n2,1,shut\n"), opts, "input:2", "identifies only rows where")
		db.Exec(t, `ALTER TABLE t ALTER state SET DEFAULT 'shut'`)
		refuse(t, db.Pool, text("code,n\n6,1\n"), opts, "identifies only rows where")
		db.WantRows(t, `SELECT * FROM t ORDER BY code, state`, want...)

		opts.OnMissing = pgpour.Skip
		load(t, db.Pool, text("code,state\n2,shut\n2,shut\n"), opts, pgpour.Counts{Updated: 1, Skipped: 1})

		db.Exec(t, `CREATE UNIQUE INDEX ON t (code) WHERE n > 5`)
		refuse(t, db.Pool, text("code,n\n1,1\n"), opts, "could mean index")
	})
}
