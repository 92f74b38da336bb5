package engine

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

func TestTheServerSaysWhichKeysOfAnyTypeAreEqual(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE SCHEMA extras; CREATE EXTENSION citext SCHEMA extras; CREATE DOMAIN address AS extras.citext; CREATE TYPE pair AS (l numeric, r int)`)
	for _, c := range []struct{ typ, class, one, same, other string }{
		{"address", "", "Bob", "BOB", "Rob"},
		{"extras.citext", "extras.citext_pattern_ops", "Bob", "BOB", "Rob"},
		{"float8", "", "0", "-0", "1"},
		{"interval", "", "1 day", "24:00:00", "1 hour"},
		{"bpchar", "", `"a"`, `"a "`, "b"},
		{"jsonb", "", "[1]", "[1.0]", "[2]"},
		{"pair", "", "(1,2)", "(1.0,2)", "(-1,2)"},
		{"numrange", "", "[1,2)", "[1.0,2)", "[1,3)"},
		{"varbit", "", "101", "101", "1010"}, // it has no hash function
	} {
		for _, rows := range []int{1, 2, 4} {
			db.Exec(t, fmt.Sprintf(`DROP TABLE IF EXISTS t; CREATE TABLE t (k %s, v int); CREATE UNIQUE INDEX ON t (k %s)`, c.typ, c.class))
			cfg := spec.Options{Key: []string{"k"}, BatchRows: rows, Connections: 3, Format: "csv", Delimiter: "|"}
			res := mergeWith(t, db, cfg, fmt.Sprintf("k|v\n%s|1\n%s|2\n%s|3\n%[1]s|4\n", c.one, c.other, c.same))
			if want := (report.Counts{Read: 4, Inserted: 2, Updated: 2}); res.Counts != want || res.RowWise > 0 {
				t.Errorf("%s, %d at a time: counts = %+v with %d row-wise batches", c.typ, rows, res.Counts, res.RowWise)
			}
			db.WantRows(t, `SELECT v FROM t ORDER BY v`, "2", "4")
		}
	}
}

func TestReadingBlocksMissesNoOtherSpellingNorAMovedRow(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE EXTENSION citext; CREATE TABLE t (k citext, part text, v int, UNIQUE (k, part));
		INSERT INTO t SELECT 'key' || n, '', 0 FROM generate_series(1, 5000) AS n;
		UPDATE t SET k = 'KEY5' WHERE k = 'key5'; UPDATE t SET v = 0 WHERE k = 'key13'; UPDATE t SET part = NULL WHERE k = 'key9'`)
	for _, step := range []int{1, 4} { // neighbours, and keys among many others
		var text strings.Builder
		for n := range 1000 {
			fmt.Fprintf(&text, "key%d,\"\",0\n", 1+n*step)
		}
		res := mergeWith(t, db, spec.Options{Key: []string{"k", "part"}, DryRun: true}, "k,part,v\n"+text.String())
		if want := (report.Counts{Read: 1000, Inserted: 1, Updated: 1, Unchanged: 998}); res.Counts != want || res.RowWise > 0 {
			t.Errorf("counts = %+v with %d row-wise batches", res.Counts, res.RowWise)
		}
		if db.Version >= 140000 && res.Taken[write.BlockReadBack] == 0 {
			t.Errorf("paths = %v", res.Taken)
		}
	}
}

// Row security keeps the server from using the index of such keys.
func TestRowSecurityCostsNoScanForEachKey(t *testing.T) {
	t.Parallel()
	for _, typ := range []string{"citext", "numeric(9)"} {
		db := pgtest.New(t, `CREATE EXTENSION citext; CREATE TABLE t (k `+typ+` PRIMARY KEY, v int);
			INSERT INTO t SELECT n::text::`+typ+`, 0 FROM generate_series(1, 100) AS n;
			CREATE SEQUENCE looks; ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY counted ON t USING (nextval('looks') > 0)`)
		var text strings.Builder
		for n := range 300 {
			fmt.Fprintf(&text, "%d,1\n", n%150+1)
		}
		cfg := spec.Options{Key: []string{"k"}, OnUpdate: map[string]string{"v": "old.v + new.v"}}
		res := mergeWith(t, db.Role(t, `GRANT ALL ON t, looks TO {role}`), cfg, "k,v\n"+text.String())
		if res.Inserted != 50 || res.Updated != 250 {
			t.Errorf("%s: counts = %+v", typ, res.Counts)
		}
		db.WantRows(t, `SELECT count(*), (SELECT last_value < 3000 FROM looks) FROM t WHERE v = 2`, "150|t")
	}
}

func TestRowSecurityCostsOneScanForAllBatchesAndMissesNoOtherWriter(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		key, meanwhile string
		want           report.Counts
	}{
		"citext":              {key: "k citext PRIMARY KEY", want: report.Counts{Inserted: 101, Updated: 200}},
		"an expression":       {key: "k text); CREATE UNIQUE INDEX ON t (lower(k)", want: report.Counts{Inserted: 101, Updated: 200}},
		"a row moves":         {key: "k citext PRIMARY KEY", meanwhile: "UPDATE t SET v = -1 WHERE k = 'k190'", want: report.Counts{Inserted: 101, Updated: 200}},
		"a row goes":          {key: "k citext PRIMARY KEY", meanwhile: "DELETE FROM t WHERE k = 'k190'", want: report.Counts{Inserted: 102, Updated: 199}},
		"a row comes":         {key: "k citext PRIMARY KEY", meanwhile: "INSERT INTO t VALUES (0, 'k290')", want: report.Counts{Inserted: 100, Updated: 201}},
		"rows are reshuffled": {key: "k citext PRIMARY KEY", meanwhile: "ALTER TABLE t ALTER v TYPE int USING v + 0", want: report.Counts{Inserted: 101, Updated: 200}},
	} {
		db := pgtest.New(t, `CREATE EXTENSION citext; CREATE TABLE t (v int, `+c.key+`);
			INSERT INTO t SELECT 0, 'k' || n FROM generate_series(1, 200) AS n;
			CREATE SEQUENCE looks; ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY counted ON t USING (nextval('looks') > 0)`)
		text := "k,v\n"
		for n := 1; n <= 300; n++ {
			text += fmt.Sprintf("K%d,1\n", n) + map[int]string{50: "halfway,1\n"}[n]
		}
		cfg := spec.Options{Key: []string{"k"}, BatchRows: 10, Connections: 1, Inserted: func(key []string) {
			if key[0] == "halfway" && c.meanwhile != "" {
				db.Exec(t, c.meanwhile)
			}
		}}

		res := mergeWith(t, db.Role(t, `GRANT ALL ON t, looks TO {role}`), cfg, text)

		if c.want.Read = 301; res.Counts != c.want {
			t.Errorf("%s: counts = %+v", name, res.Counts)
		}
		db.WantRows(t, `SELECT count(*), sum(v) FROM t`, "301|301")
		if c.meanwhile == "" {
			db.WantRows(t, `SELECT last_value < 2000 FROM looks`, "t") // 30 scans would take 6,000
		}
	}
}

func TestARowNeverFindsALaterParent(t *testing.T) {
	t.Parallel()
	const table = `CREATE TABLE t (k int PRIMARY KEY, p int REFERENCES t, v int CHECK (v > 0))`
	for name, c := range map[string]struct{ table, text, want string }{
		"in a version that is overwritten": {table, "k,p,v\n1,,1\n1,2,2\n2,,1\n1,2,3\n", "3"},
		"that is suspect for another row":  {table, "k,p,v\n1,2,1\n2,,1\n1,,0\n5,,0\n", "2 4 5"},
		"whose id the server draws":        {`CREATE TABLE t (id serial UNIQUE, k int PRIMARY KEY, p int REFERENCES t (id))`, "k,p\n1,2\n2,\n", "2"},
		"under another spelling":           {`CREATE TABLE t (k numeric PRIMARY KEY, p numeric REFERENCES t)`, "k,p\n1,2.0\n2,\n", "2"},
		"at another scale":                 {`CREATE TABLE t (k numeric(4) PRIMARY KEY, p numeric(4,1) REFERENCES t)`, "k,p\n1,2\n2,\n", "2"},
		"of another type":                  {`CREATE TABLE t (k numeric(4) PRIMARY KEY, p int REFERENCES t)`, "k,p\n1,2\n2,\n", "2"},
		"that a default names":             {`CREATE TABLE t (k int PRIMARY KEY, p int DEFAULT 2 REFERENCES t)`, "k\n1\n2\n", "2"},
		"that a default names for one row": {`CREATE TABLE t (k int PRIMARY KEY, p int DEFAULT 2 REFERENCES t)`, `{"k":9,"p":9}` + "\n" + `{"k":1}` + "\n" + `{"k":2,"p":2}`, "2"},
		"that a trigger names": {table + `; CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.p := 2; RETURN NEW; END';
			CREATE TRIGGER f BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()`, "k\n1\n2\n", "2"},
		"that an unknown trigger names": {table + `; CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.p := abs(2); RETURN NEW; END';
			CREATE TRIGGER f BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()`, "k,p\n1,\n2,\n", "2"},
		"that a stored value helps to name": {`CREATE TABLE t (k int PRIMARY KEY, v int, p int, UNIQUE (v, k), FOREIGN KEY (v, p) REFERENCES t (v, k));
			INSERT INTO t VALUES (1, 7)`, `{"k":8,"v":7,"p":1}` + "\n" + `{"k":1,"p":2}` + "\n" + `{"k":2,"v":7,"p":1}`, "2"},
		"in another partition": {`CREATE TABLE t (k int PRIMARY KEY, p int REFERENCES t) PARTITION BY LIST (k);
			CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1); CREATE TABLE t2 PARTITION OF t DEFAULT`, "k,p\n1,2\n2,\n", "2"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var lines []string
			for _, bad := range merge(t, pgtest.New(t, c.table), "k", c.text).BadRows {
				lines = append(lines, fmt.Sprint(bad.Line))
			}
			if got := strings.Join(lines, " "); got != c.want {
				t.Errorf("bad lines = %q, want %q", got, c.want)
			}
		})
	}
}

func TestARespelledKeyReachesItsChildrenInInputOrder(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (k numeric PRIMARY KEY, p numeric REFERENCES t ON UPDATE SET NULL); INSERT INTO t VALUES (1, NULL), (2, 1)`)
	merge(t, db, "k", "k,p\n1.0,\n2,1\n")
	db.WantRows(t, `SELECT k, p FROM t ORDER BY k`, "1.0|NULL", "2|1")
}

func TestAFewOrphansLeaveTheirBatchesSetBased(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (k int PRIMARY KEY, p int REFERENCES t)`)
	var text strings.Builder
	for k := 0; k < 100; k += 5 { // a root's child, an orphan and its child, and a child before its parent
		fmt.Fprintf(&text, "%d,%d\n%d,-1\n%d,%[3]d\n%[5]d,%d\n%[6]d,%[1]d\n", k, max(k-5, 0), k+1, k+2, k+3, k+4)
	}
	res := mergeWith(t, db, spec.Options{Key: []string{"k"}, BatchRows: 10, Connections: 3}, "k,p\n"+text.String())
	if res.Inserted != 40 || res.Rejected != 60 || res.RowWise > 0 {
		t.Errorf("counts = %+v with %d row-wise batches", res.Counts, res.RowWise)
	}
}

func TestBatchesSideBySideKeepParentsAndIDsInInputOrder(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		batch    string // over the batch's two new keys, and the last of the batch before
		rejected int64
	}{
		"a parent in an open batch, and its descendants": {"%[1]d,%[3]d\n%[2]d,%[1]d\n", 0},
		"a root after a row that waits":                  {"%[1]d,%[3]d\n%[2]d,\n", 0},
		"a key of an open batch, with a later parent":    {"%[3]d,%[2]d\n%[2]d,\n", 20},
	} {
		for _, id := range []string{"id int", "id serial"} {
			db := pgtest.New(t, `CREATE TABLE t (`+id+`, k int PRIMARY KEY, p int REFERENCES t); INSERT INTO t (k) VALUES (0)`)
			var text strings.Builder
			for k := 1; k < 40; k += 2 {
				fmt.Fprintf(&text, c.batch, k, k+1, k-1)
			}
			res := mergeWith(t, db, spec.Options{Key: []string{"k"}, BatchRows: 2, Connections: 3}, "k,p\n"+text.String())
			if res.Rejected != c.rejected || c.rejected == 0 && res.RowWise+res.Taken[write.Screen] > 0 {
				t.Errorf("%s, with %s: counts = %+v by the paths %v, and %d row-wise batches", name, id, res.Counts, res.Taken, res.RowWise)
			}
			db.WantRows(t, `SELECT array_agg(k ORDER BY id, k) = array_agg(k ORDER BY k) FROM t`, "t")
		}
	}
}
