package engine

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

// These cases need tables or inputs that the property test does not draw.

func merge(t *testing.T, db *pgtest.DB, key, text string) Result {
	t.Helper()
	return mergeWith(t, db, spec.Options{Key: strings.Split(key, ",")}, text)
}

func mergeWith(t *testing.T, db *pgtest.DB, cfg spec.Options, text string) Result {
	t.Helper()
	cfg.Table, cfg.Rejects = "t", t.TempDir()+"/rejects"
	res, err := Run(t.Context(), session.OnPool(db.Pool), Job{Options: cfg, Inputs: []source.Input{source.FromReader("in", strings.NewReader(text))}})
	if err != nil {
		t.Fatal(err)
	}
	return res
}

// newDB is pgtest.New for SQL that may name an ICU collation.
func newDB(t *testing.T, sql string) *pgtest.DB {
	t.Helper()
	db := pgtest.New(t, "")
	if strings.Contains(sql, "icu") && db.Rows(t, `SELECT count(*) FROM pg_collation WHERE collprovider = 'i'`)[0] == "0" {
		t.Skip("this server was built without ICU")
	}
	db.Exec(t, sql)
	return db
}

func TestARangeFindsEveryStoredKeyHoweverTheServerSortsThem(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		table  string
		step   int
		ranged bool
	}{
		"an order unlike that of bytes": {`k text COLLATE "en-x-icu", part int, v int, UNIQUE (k, part)`, 1, true},
		"a range with too many rows":    {`k text, part int, v int, UNIQUE (k, part)`, 10, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := newDB(t, fmt.Sprintf(`
				CREATE TABLE t (%s);
				INSERT INTO t SELECT CASE WHEN n <= 500 THEN 'Z' ELSE 'a' END || to_char(n, 'FM00000'), 1, 0 FROM generate_series(1, %d) AS n`,
				c.table, 1000*c.step))
			text := "k,part,v\n"
			for i := 1; i <= 1000; i++ {
				text += fmt.Sprintf("%s%05d,1,%d\n", map[bool]string{true: "Z", false: "a"}[i*c.step <= 500], i*c.step, i%2)
			}
			res := merge(t, db, "k,part", text+"b,1,0\n")
			if want := (report.Counts{Read: 1001, Inserted: 1, Updated: 500, Unchanged: 500}); res.Counts != want || res.RowWise > 0 {
				t.Errorf("counts = %+v with %d row-wise batches, want %+v with none", res.Counts, res.RowWise, want)
			}
			if ranged := res.Taken[write.RangeReadBack] > 0; ranged != c.ranged {
				t.Errorf("read back by range: %v", ranged)
			}
		})
	}
}

func TestAVersionThatIsOverwrittenIsStillChecked(t *testing.T) {
	t.Parallel()
	for name, table := range map[string]string{
		"a check":                       `(k int PRIMARY KEY, v text CHECK (v <> 'Bad'))`,
		"a check on a stored column":    `(k int PRIMARY KEY, v text, banned text DEFAULT 'Bad', CHECK (v <> banned))`,
		"a check under a collation":     `(k int PRIMARY KEY, v text COLLATE "en-x-icu" CHECK (v < 'b'))`,
		"a check of the whole row":      `(k int PRIMARY KEY, v text, CHECK (t::text NOT LIKE '%Bad%'))`,
		"a domain":                      `(k int PRIMARY KEY, v good)`,
		"a foreign key":                 `(k int PRIMARY KEY, v text REFERENCES parent)`,
		"a value that must stay unique": `(k int PRIMARY KEY, v text UNIQUE); INSERT INTO t VALUES (2, 'Bad')`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := newDB(t, `
				CREATE DOMAIN good AS text CHECK (VALUE <> 'Bad');
				CREATE TABLE parent (v text PRIMARY KEY);
				INSERT INTO parent VALUES ('a1'), ('a2');
				CREATE TABLE t `+table)
			res := merge(t, db, "k", "k,v\n1,a1\n1,a2\n1,Bad\n1,a1\n")
			if want := (report.Counts{Read: 4, Inserted: 1, Updated: 2, Rejected: 1}); res.Counts != want {
				t.Errorf("counts = %+v, want %+v", res.Counts, want)
			}
		})
	}
}

func TestARangeServesEveryKindOfKey(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `
		CREATE DOMAIN code AS varchar(9);
		DO $$ BEGIN EXECUTE (SELECT format('CREATE TYPE label AS ENUM (%s)', string_agg(format('%L', 'l' || n), ',' ORDER BY n DESC))
		                     FROM generate_series(1000, 1599) AS n); END $$`)
	for _, c := range []struct{ typ, value, order string }{
		{"uuid", "rpad(n::text, 32, 'f')", ""},
		{"date", "date '1996-07-01' + n", "DESC"}, // on both sides of the binary form's zero
		{"numeric(9,2)", "n / 4.0 - 300", ""},
		{"char(9)", "n", "DESC NULLS LAST"},
		{"bytea", "n::text", ""},
		{"code", "n", `COLLATE "POSIX"`},
		{"label", "'l' || n", ""},
	} {
		rows := fmt.Sprintf(`SELECT (%s)::%s, n FROM generate_series(1000, 1599) AS n`, c.value, c.typ)
		db.Exec(t, fmt.Sprintf(`DROP TABLE IF EXISTS t; CREATE TABLE t ("K y" %s, k int);
			CREATE UNIQUE INDEX ON t ("K y" %s); INSERT INTO t %s WHERE n %% 3 <> 1`, c.typ, c.order, rows))
		res := merge(t, db, "K y", "K y|k\n"+strings.Join(db.Rows(t, rows), "\n"))
		if want := (report.Counts{Read: 600, Inserted: 200, Unchanged: 400}); res.Counts != want || res.Taken[write.RangeReadBack] == 0 {
			t.Errorf("%s: counts = %+v by the paths %v, want %+v after a range", c.typ, res.Counts, res.Taken, want)
		}
	}
}

func TestSortedKeysThatStartAgainWithinABatchLeaveTheRangeOnForTheNext(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (k text PRIMARY KEY); INSERT INTO t SELECT 'a' || n FROM generate_series(10000, 19999) AS n`)
	var text strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&text, "a%d\n", 10000+(9500+i)%10000)
	}
	res := mergeWith(t, db, spec.Options{Key: []string{"k"}, BatchRows: 1000, Connections: 1}, "k\n"+text.String())
	if res.Unchanged != 2000 || res.Taken[write.RangeReadBack] != 1 {
		t.Errorf("counts = %+v by the paths %v, want one range", res.Counts, res.Taken)
	}
}

func TestNoRangeIsReadThroughRowSecurity(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (k text PRIMARY KEY); INSERT INTO t VALUES ('a0500');
		ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON t USING (k LIKE 'a%')`)
	text := "k\n"
	for i := range 1000 {
		text += fmt.Sprintf("a%04d\n", i)
	}
	if res := merge(t, db.Role(t, `GRANT ALL ON t TO {role}`), "k", text); res.Inserted != 999 || res.RowWise > 0 || res.Taken[write.RangeReadBack] > 0 {
		t.Errorf("counts = %+v by the paths %v", res.Counts, res.Taken)
	}
}

func TestARangeDoesNotTakeANullInAStoredKeyForAnEmptyString(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (k text, part text, UNIQUE (k, part)); INSERT INTO t VALUES ('a0500', NULL)`)
	text := "k,part\n"
	for i := range 1000 {
		text += fmt.Sprintf("a%04d,\"\"\n", i)
	}
	if res := merge(t, db, "k,part", text); res.Inserted != 1000 || res.Taken[write.RangeReadBack] == 0 {
		t.Errorf("counts = %+v by the paths %v, want 1000 inserted after a range", res.Counts, res.Taken)
	}
	db.WantRows(t, `SELECT count(*) FROM t`, "1001")
}

func TestAKeyThatAnOpenBatchRejectsGetsItsIDInInputOrder(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id serial, k int PRIMARY KEY, v int CHECK (v > 0))`)
	// Each batch mends the last row of the one before it.
	text := "k,v\n"
	for k := 0; k < 40; k += 2 {
		text += fmt.Sprintf("%d,1\n%d,1\n%d,0\n", k, k+1, k+2)
	}
	res := mergeWith(t, db, spec.Options{Key: []string{"k"}, BatchRows: 3, Connections: 3}, text)
	if res.Inserted != 40 || res.Rejected != 20 || res.RowWise > 0 {
		t.Errorf("counts = %+v with %d row-wise batches", res.Counts, res.RowWise)
	}
	db.WantRows(t, `SELECT array_agg(k ORDER BY id) = array_agg(k ORDER BY k) FROM t`, "t")
}

func TestScreeningPausesWhileItsBatchesAreUndone(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id serial, k int PRIMARY KEY, v int CHECK (v > 0))`)
	// Each batch has a bad row, the same key mended, and 48 more keys.
	const batches, keys = 20, 49
	text := "k,v\n"
	for k := range batches * keys {
		if k%keys == 0 {
			text += fmt.Sprintf("%d,0\n", k)
		}
		text += fmt.Sprintf("%d,1\n", k)
	}
	mergeWith(t, db, spec.Options{Key: []string{"k"}, BatchRows: keys + 1, Connections: 1}, text)
	// A batch that is written twice draws its ids twice.
	db.WantRows(t, `SELECT array_agg(k ORDER BY id) = array_agg(k ORDER BY k), max(id) < 1.5 * count(*) FROM t`, "t|t")
}

func TestABadRowDoesNotPutAllVersionsOfAHotKeyInOneTransaction(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (k int PRIMARY KEY, v int CHECK (v <> 500))`)
	text := "k,v\n"
	for v := range 1000 {
		text += fmt.Sprintf("1,%d\n", v)
	}
	if res := merge(t, db, "k", text); res.Updated != 998 || res.Rejected != 1 || res.RowWise < 2 {
		t.Errorf("counts = %+v with %d row-wise batches, want the batch divided", res.Counts, res.RowWise)
	}
}

func TestTheServerFoldsAHotKeyAndHidesNoError(t *testing.T) {
	t.Parallel()
	for column, rejected := range map[string]int64{
		"n int": 0, "n int CHECK (n < 100)": 1, "n small": 1, "n numeric(2)": 1, "n int REFERENCES parent": 1,
		"n int UNIQUE); INSERT INTO t VALUES (2, 110": 1,
	} {
		db := pgtest.New(t, `CREATE DOMAIN small AS int CHECK (VALUE < 100); CREATE TABLE parent AS SELECT generate_series(0, 99) AS n;
			ALTER TABLE parent ADD PRIMARY KEY (n); CREATE TABLE t (k int PRIMARY KEY, `+column+`)`)
		cfg := spec.Options{Key: []string{"k"}, OnUpdate: map[string]string{"n": "abs(old.n + new.n)"}}
		res := mergeWith(t, db, cfg, "k,n\n"+strings.Repeat("1,2\n1,0\n", 10)+"1,90\n1,-90\n")
		if res.Rejected != rejected || res.Unchanged != 10 || rejected == 0 && res.Taken[write.ServerFold] == 0 {
			t.Errorf("%s: counts = %+v by the paths %v", column, res.Counts, res.Taken)
		}
		db.WantRows(t, `SELECT n FROM t WHERE k = 1`, fmt.Sprint(20+50*rejected))
	}
}

func TestTheLoopFindsAHotKeyThatATriggerMoves(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (k int PRIMARY KEY, v int, echo int);
		CREATE FUNCTION echo() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN UPDATE t SET echo = coalesce(echo, 0) + 1; RETURN NULL; END';
		CREATE TRIGGER echo AFTER UPDATE OF v ON t FOR EACH ROW EXECUTE FUNCTION echo()`)
	cfg := spec.Options{Key: []string{"k"}, OnUpdate: map[string]string{"v": "old.v + new.v"}, Atomic: true}
	mergeWith(t, db, cfg, "k,v\n"+strings.Repeat("1,1\n2,1\n", 20))
	db.WantRows(t, `SELECT * FROM t ORDER BY k`, "1|20|38", "2|20|38")
}

func TestAHotKeyDoesNotCostARoundTripForEachVersionOnASlowLink(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (k int PRIMARY KEY, n int)`)
	link := pgtest.NewProxy(t, db)
	link.SetDelay(10 * time.Millisecond)
	const versions = 120
	var text strings.Builder
	for k := range 50 * versions {
		fmt.Fprintf(&text, "%d,1\n", max(k-versions+1, 0))
	}
	cfg := spec.Options{Key: []string{"k"}, OnUpdate: map[string]string{"n": "old.n + new.n"}, BatchRows: 50 * versions}
	mergeWith(t, link.DB, cfg, "k,n\n"+text.String())
	db.WantRows(t, `SELECT n FROM t WHERE k = 0`, fmt.Sprint(versions))
	if trips := link.RoundTrips(); trips >= versions {
		t.Errorf("%d round trips", trips)
	}
}

func TestScreeningSuspectsOnlyOrphans(t *testing.T) {
	t.Parallel()
	const partitioned = `PARTITION BY LIST (id);
		CREATE TABLE parent1 PARTITION OF parent FOR VALUES IN (1); CREATE TABLE parent2 PARTITION OF parent DEFAULT`
	for name, c := range map[string]struct{ parent, rights string }{
		"a parent with partitions":       {partitioned, "ALL"},
		"a parent that may only be read": {"", "SELECT"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := pgtest.New(t, `CREATE TABLE parent (id int PRIMARY KEY) `+c.parent+`; INSERT INTO parent VALUES (1), (2);
				CREATE TABLE t (id serial, k int PRIMARY KEY, p int REFERENCES parent)`)
			role := db.Role(t, `GRANT `+c.rights+` ON ALL TABLES IN SCHEMA public TO {role}; GRANT ALL ON t, t_id_seq TO {role}`)
			if res := merge(t, role, "k", "k,p\n1,1\n2,9\n3,2\n"); res.Inserted != 2 || res.Rejected != 1 || res.RowWise > 0 {
				t.Errorf("counts = %+v with %d row-wise batches", res.Counts, res.RowWise)
			}
		})
	}
}

// Before version 15 the catalog calls such a trigger internal.
func TestAPartitionObeysTheTriggerOfItsParent(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `
		CREATE TABLE whole (k int PRIMARY KEY, place bigint) PARTITION BY LIST (k);
		CREATE TABLE t PARTITION OF whole DEFAULT;
		CREATE FUNCTION place() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.place := count(*) FROM t; RETURN NEW; END';
		CREATE TRIGGER place BEFORE INSERT ON whole FOR EACH ROW EXECUTE FUNCTION place()`)
	merge(t, db, "k", "k\n3\n1\n2\n")
	db.WantRows(t, `SELECT k FROM t ORDER BY place`, "3", "1", "2")
}

func TestAStampedVersionMakesLaterRowsStale(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `
		CREATE EXTENSION moddatetime;
		CREATE TABLE t (k int PRIMARY KEY, v int, at timestamptz);
		INSERT INTO t VALUES (1, 0);
		CREATE TRIGGER stamp BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION moddatetime(at)`)
	cfg := spec.Options{Key: []string{"k"}, Newer: "at", Format: "jsonl", BatchRows: 2}
	res := mergeWith(t, db, cfg, `{"k":1,"v":1}`+"\n"+`{"k":1,"v":1}`+"\n"+`{"k":2,"at":"2020-01-01T00:00:00Z"}`)
	if want := (report.Counts{Read: 3, Inserted: 1, Updated: 1, Stale: 1}); res.Counts != want {
		t.Errorf("counts = %+v, want %+v", res.Counts, want)
	}
}

func TestAnArrayOfADomainIsCheckedInEveryVersion(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE DOMAIN good AS text CHECK (VALUE <> 'Bad'); CREATE TABLE t (k int PRIMARY KEY, v good[])`)
	res := merge(t, db, "k", `{"k":1,"v":["a"]}`+"\n"+`{"k":1,"v":["b"]}`+"\n"+`{"k":1,"v":["Bad"]}`+"\n"+`{"k":1,"v":["c"]}`)
	if want := (report.Counts{Read: 4, Inserted: 1, Updated: 2, Rejected: 1}); res.Counts != want {
		t.Errorf("counts = %+v, want %+v", res.Counts, want)
	}
}
