package pgpour_test

import (
	"testing"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/pgtest"
)

func TestSoftDeletingMarksOnceAndClearsARowThatComesBack(t *testing.T) {
	t.Parallel()
	const table = `CREATE TABLE t (id serial, code text, price int, ver int, `
	for name, c := range map[string]struct{ ddl, marked string }{
		"time":            {table + `gone timestamptz, UNIQUE (code))`, "gone IS NOT NULL"},
		"flag":            {table + `gone bool, UNIQUE (code))`, "gone IS TRUE"},
		"time in partial": {table + `gone timestamp); CREATE UNIQUE INDEX ON t (code) WHERE gone IS NULL`, "gone IS NOT NULL"},
		"flag in partial": {table + `gone bool NOT NULL DEFAULT false); CREATE UNIQUE INDEX ON t (lower(code)) WHERE NOT gone`, "gone"},
		"partitions": {table + `gone timestamptz) PARTITION BY LIST (code); CREATE TABLE t1 PARTITION OF t FOR VALUES IN ('c');
			CREATE TABLE t2 PARTITION OF t DEFAULT; CREATE UNIQUE INDEX ON t (code) WHERE gone IS NULL`, "gone IS NOT NULL"},
	} {
		db := pgtest.New(t, c.ddl)
		for _, rowByRow := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				db.Exec(t, `TRUNCATE t RESTART IDENTITY`)
				opts := pgpour.Options{Table: "t", Key: byCode, Newer: "ver", DeleteMissing: true, SoftDelete: "gone", RowByRow: rowByRow}
				const header, kept = "code,price,ver\n", "a,1,1\nb,1,1\n"
				rows := `SELECT id, price, ` + c.marked + ` FROM t ORDER BY id`
				load(t, db.Pool, text(header+kept+"c,1,1\nd,1,1\n"), opts, pgpour.Counts{Inserted: 4})
				load(t, db.Pool, text(header+kept), opts, pgpour.Counts{Unchanged: 2, Deleted: 2})
				written := db.Rows(t, `SELECT xmin FROM t ORDER BY id`)
				load(t, db.Pool, text(header+kept), opts, pgpour.Counts{Unchanged: 2})
				db.WantRows(t, `SELECT xmin FROM t ORDER BY id`, written...)
				db.WantRows(t, rows, "1|1|f", "2|1|f", "3|1|t", "4|1|t")

				load(t, db.Pool, text(header+kept+"c,1,1\nc,1,1\nd,2,0\nd,2,0\n"), opts, pgpour.Counts{Unchanged: 3, Updated: 2, Stale: 1})
				db.WantRows(t, rows, "1|1|f", "2|1|f", "3|1|f", "4|1|f")
				load(t, db.Pool, text(header+kept), opts, pgpour.Counts{Unchanged: 2, Deleted: 2})
				refuse(t, db.Pool, text(header+"c,5,2\n"), opts, "2 of 3")
				opts.Newer, opts.OnConflict = "", pgpour.Skip
				load(t, db.Pool, text(header+kept+"c,7,3\nd,7,3\n"), opts, pgpour.Counts{Skipped: 3, Updated: 1})
				db.WantRows(t, rows, "1|1|f", "2|1|f", "3|5|f", "4|1|f")
			})
		}
	}
}

func TestTheRowThatWasMarkedLastComesBack(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `
		CREATE TABLE t (id serial, code text, price int, gone date); CREATE UNIQUE INDEX ON t (code) WHERE gone IS NULL;
		INSERT INTO t (code, gone) VALUES ('a', '2020-01-02'), ('a', '2020-01-01'), ('b', '2020-01-01'), ('b', NULL)`)
	load(t, db.Pool, text("code,price\na,1\nb,2\n"), pgpour.Options{Table: "t", Key: byCode, Replace: true, SoftDelete: "gone"}, pgpour.Counts{Updated: 2})
	db.WantRows(t, `SELECT id, price FROM t WHERE gone IS NULL ORDER BY id`, "1|1", "4|2")
}

func TestSoftDeletingNeedsAColumnOfItsOwn(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, v text, active bool DEFAULT true, made date DEFAULT current_date, gone date)`)
	for column, why := range map[string]string{"v": "a time or a boolean", "active": "true for deleted", "made": "has a default", "gone": "--ignore"} {
		refuse(t, db.Pool, text("id,gone\n1,\n"), pgpour.Options{Table: "t", Key: byID, DeleteMissing: true, SoftDelete: column}, why)
	}
	refuse(t, db.Pool, text("id\n1\n"), pgpour.Options{Table: "t", Key: byID, SoftDelete: "gone"}, "needs --delete-missing")
	refuse(t, db.Pool, text("id\n1\n"), pgpour.Options{Table: "t", Replace: true, SoftDelete: "gone"}, "need --key")

	opts := pgpour.Options{Table: "made", Create: true, Key: byID, DeleteMissing: true, SoftDelete: "gone"}
	load(t, db.Pool, text("id\n1\n2\n"), opts, pgpour.Counts{Inserted: 2})
	load(t, db.Pool, text("id\n1\n"), opts, pgpour.Counts{Unchanged: 1, Deleted: 1})
	db.WantRows(t, `SELECT id FROM made WHERE gone <= now()`, "2")
}
