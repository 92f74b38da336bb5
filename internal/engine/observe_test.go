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

// peopleSQL makes a table with the keys 1 to 300, and what its triggers use.
const peopleSQL = `
	CREATE TABLE t (id serial PRIMARY KEY, k int UNIQUE, v int, boss int, n bigint);
	INSERT INTO t (k, v) SELECT k, 0 FROM generate_series(1, 300) AS k;
	CREATE TABLE log (id serial, k int);
	CREATE TABLE total AS SELECT 0 AS n;
	CREATE SEQUENCE number;`

// peopleInput changes the even ones of those keys, and adds 300 more.
func peopleInput() string {
	text := "k,v,boss\n"
	for k := 1; k <= 600; k++ {
		if k%2 == 0 || k > 300 {
			text += fmt.Sprintf("%d,1,%d\n", k, k/2)
		} else {
			text += fmt.Sprintf("%d,0,\n", k)
		}
	}
	return text
}

func triggerSQL(when, body string) string {
	return fmt.Sprintf(`
		CREATE FUNCTION act() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN %s; RETURN NEW; END $$;
		CREATE TRIGGER act %s EXECUTE FUNCTION act();`, body, strings.Replace(when, " ROW", " ON t FOR EACH ROW", 1))
}

func TestALoadSaysWhyItWentRowByRowAndUsesUpNoID(t *testing.T) {
	t.Parallel()
	const before, after, audit = "BEFORE INSERT OR UPDATE ROW", "AFTER INSERT OR UPDATE ROW", "INSERT INTO log (k) VALUES (NEW.k)"
	for name, c := range map[string]struct{ code, reason string }{
		"an audit":                                          {triggerSQL(after, audit), ""},
		"an audit, and a reference to itself":               {triggerSQL(after, audit) + "ALTER TABLE t ADD FOREIGN KEY (boss) REFERENCES t (k)", ""},
		"a value from another table":                        {triggerSQL(before, "NEW.n := (SELECT n FROM total)"), ""},
		"a row-local trigger, with no statistics":           {triggerSQL(before, "NEW.n := 1") + noStatisticsSQL, ""},
		"an audit, beside a function that it does not call": {triggerSQL(before, audit) + fmt.Sprintf(numberSQL, "lo"), ""},
		"a unique expression of another column":             {triggerSQL(before, "NEW.n := (SELECT n FROM total)") + "ALTER TABLE t ADD email text; CREATE UNIQUE INDEX ON t (lower(email))", ""},
		"a search column": {`ALTER TABLE t ADD name text DEFAULT 'Ann', ADD words tsvector;
			CREATE TRIGGER act BEFORE INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION tsvector_update_trigger(words, 'pg_catalog.simple', name)`, ""},

		"a count":                {triggerSQL(before, "NEW.n := (SELECT count(*) FROM t)"), "a trigger reads the table"},
		"a count on insert only": {triggerSQL("BEFORE INSERT ROW", "NEW.n := (SELECT count(*) FROM t)"), "a trigger reads the table"},
		"a count by parallel workers": {triggerSQL(before, "PERFORM count(*) FROM t") + `
			DO $$ BEGIN EXECUTE format('ALTER FUNCTION act SET %s = on', (SELECT name FROM pg_settings WHERE name ~ '^(force_parallel_mode|debug_parallel_query)')); END $$`,
			"a trigger reads the table"},
		"a total":             {triggerSQL(after, "UPDATE total SET n = n + 1"), "a trigger changes rows of total"},
		"a log that it reads": {triggerSQL(after, "INSERT INTO log (k) SELECT count(*) FROM log"), "a trigger both reads and writes log"},
		"a number":            {triggerSQL(before, "NEW.n := nextval('number')"), "function act may number the rows from a sequence"},
		"a number from two calls away": {triggerSQL(before, "NEW.n := outer_one()") + fmt.Sprintf(numberSQL, `"Next no."`) +
			`CREATE FUNCTION outer_one() RETURNS bigint LANGUAGE sql AS 'SELECT "Next no."()'`, "function next no. may number the rows from a sequence"},
		"a statement":                  {triggerSQL("AFTER INSERT ON t", "NULL"), "a trigger sees whole statements"},
		"an audit, with no statistics": {triggerSQL(after, audit) + noStatisticsSQL, "track_counts is off, so what a trigger reads cannot be seen"},
		"a check": {`CREATE FUNCTION few() RETURNS bool STABLE LANGUAGE sql AS 'SELECT count(*) < 1000 FROM t'; ALTER TABLE t ADD CHECK (few())`,
			"a policy, constraint or default reads the table"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := pgtest.New(t, peopleSQL+c.code)
			db.Pool.Reset()

			res := mergeWith(t, db, spec.Options{Key: []string{"k"}, BatchRows: 200}, peopleInput())

			if want := (report.Counts{Read: 600, Inserted: 300, Updated: 150, Unchanged: 150}); res.Counts != want {
				t.Errorf("counts = %+v, want %+v", res.Counts, want)
			}
			var reasons []string
			for _, slow := range res.RowByRow {
				reasons = append(reasons, slow.Reason)
			}
			if got := strings.Join(reasons, "; "); got != c.reason || c.reason == "" && res.RowWise > 0 {
				t.Errorf("%d batches went row by row because %q, want %q", res.RowWise, got, c.reason)
			}
			db.WantRows(t, `SELECT count(*) FROM t WHERE id = k`, "600")
		})
	}
}

const numberSQL = `CREATE FUNCTION %s() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN RETURN nextval('number'); END $$;`

const noStatisticsSQL = `DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET track_counts = off', current_database()); END $$`

func TestOnlyRowsThatChangeSomethingGoRowByRow(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, peopleSQL+triggerSQL("BEFORE INSERT OR UPDATE ROW", "NEW.n := nextval('number')"))

	res := merge(t, db, "k", peopleInput())

	if len(res.RowByRow) != 1 || res.RowByRow[0].Rows != 450 {
		t.Errorf("row by row: %+v, want the 450 rows that are written", res.RowByRow)
	}
	db.WantRows(t, `SELECT count(*) FROM t WHERE n = CASE WHEN k <= 300 THEN k / 2 ELSE k - 150 END`, "450")
}

func TestARowIsNotTakenForUnchangedOnceATriggerHasChangedIt(t *testing.T) {
	t.Parallel()
	for _, counted := range []string{"", noStatisticsSQL} {
		db := pgtest.New(t, peopleSQL+triggerSQL("AFTER UPDATE ROW WHEN (NEW.k % 2 = 0)", "UPDATE t SET v = 9 WHERE k = NEW.k + 1")+counted)
		db.Pool.Reset()

		if res := merge(t, db, "k", peopleInput()); res.Unchanged != 1 {
			t.Errorf("counts = %+v, want only the first row unchanged", res.Counts)
		}
		db.WantRows(t, `SELECT count(*) FROM t WHERE v = 9`, "0")
	}
}

func TestAPolicyThatReadsAnotherTableLeavesTheFastPathsOn(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, peopleSQL+`
		ALTER TABLE t ENABLE ROW LEVEL SECURITY;
		CREATE POLICY small ON t USING (v IN (SELECT n FROM total UNION ALL SELECT 1));
		ANALYZE`)
	role := db.Role(t, `GRANT ALL ON t, total, t_id_seq TO {role}`)

	res := mergeWith(t, role, spec.Options{Key: []string{"k"}, BatchRows: 50, Connections: 3}, peopleInput())

	if res.Inserted != 300 || res.Updated != 150 || res.RowWise > 0 || res.Taken[write.Parallel] == 0 {
		t.Errorf("counts = %+v, row by row %v, and %d batches side by side", res.Counts, res.RowByRow, res.Taken[write.Parallel])
	}
	db.WantRows(t, `SELECT count(*) FROM t WHERE id = k`, "600")
}

func TestRowByRowFiresTriggersInInputOrder(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, peopleSQL+triggerSQL("AFTER INSERT OR UPDATE ROW", "INSERT INTO log (k) VALUES (NEW.k)"))

	mergeWith(t, db, spec.Options{Key: []string{"k"}, RowByRow: true}, "k,v\n7,1\n500,1\n3,1\n400,1\n5,1\n")

	db.WantRows(t, `SELECT k FROM log ORDER BY id`, "7", "500", "3", "400", "5")
}

func TestARowThatAPolicyHidesOnceWrittenIsNotKnownToItsKeysNextRow(t *testing.T) {
	t.Parallel()
	for _, known := range []spec.Action{spec.Update, spec.Skip} {
		db := pgtest.New(t, `
			CREATE TABLE t (k int PRIMARY KEY, v int);
			ALTER TABLE t ENABLE ROW LEVEL SECURITY;
			CREATE POLICY small ON t USING (v < 5) WITH CHECK (true)`)

		res := mergeWith(t, db.Role(t, `GRANT ALL ON t TO {role}`), spec.Options{Key: []string{"k"}, OnConflict: known}, "k,v\n1,7\n1,7\n")

		if want := (report.Counts{Read: 2, Inserted: 1, Rejected: 1}); res.Counts != want {
			t.Errorf("on conflict %s: counts = %+v, want %+v", known, res.Counts, want)
		}
	}
}

func TestATriggersQueriesArePlannedAsTheApplicationsAre(t *testing.T) {
	t.Parallel()
	const settings = `NEW.seen := (SELECT string_agg(current_setting(name), ' ')
		FROM unnest('{plan_cache_mode,enable_hashjoin,enable_mergejoin,enable_bitmapscan}'::text[]) AS name)`
	for _, key := range [][]string{{"k"}, nil} { // new rows go by INSERT, and by COPY
		db := pgtest.New(t, peopleSQL+`ALTER TABLE t ADD seen text; DELETE FROM t WHERE `+fmt.Sprint(key == nil)+`;`+
			triggerSQL("BEFORE INSERT OR UPDATE ROW", settings))

		if res := mergeWith(t, db, spec.Options{Key: key}, peopleInput()); res.RowWise > 0 {
			t.Errorf("row by row: %+v", res.RowByRow)
		}
		db.WantRows(t, `SELECT DISTINCT seen FROM t WHERE v = 1`, "auto on on on")
	}
}

func TestSlowUpdatesAreCommittedAFewAtATimeAfterQuickWrites(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, peopleSQL+triggerSQL("AFTER UPDATE ROW WHEN (NEW.k > 1)", "PERFORM pg_sleep(0.002)")+
		`DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET deadlock_timeout = 200', current_database()); END $$`)
	db.Pool.Reset()
	input := "k,v\n"
	for i := range 500 { // 200 new keys, and then the stored ones
		input += fmt.Sprintf("%d,1\n", (i+300)%500+1)
	}

	merge(t, db, "k", input)

	db.WantRows(t, `SELECT sum(n), max(n) < 200 FROM (SELECT count(*) AS n FROM t WHERE k <= 300 AND v = 1 GROUP BY xmin::text) AS batches`, "300|t")
}

func TestAUniqueIndexOnTheWholeRowSeesUpdatesInInputOrder(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `
		CREATE TABLE t (k int PRIMARY KEY, v int);
		CREATE FUNCTION v_of(t) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1.v; END';
		CREATE UNIQUE INDEX ON t (v_of(t));
		INSERT INTO t VALUES (1, 1), (2, 2)`)

	if res := merge(t, db, "k", "k,v\n2,3\n1,7\n"); len(res.RowByRow) != 1 || !strings.Contains(res.RowByRow[0].Reason, "unique") {
		t.Errorf("row by row: %+v, want the updates of a unique value", res.RowByRow)
	}
}

func TestATriggersSearchForAParentIsNotTakenForThatOfADisabledForeignKey(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, peopleSQL+triggerSQL("BEFORE INSERT ROW", "NEW.n := (SELECT v FROM t WHERE k = NEW.boss)")+`
		ALTER TABLE t ADD FOREIGN KEY (boss) REFERENCES t (k);
		ALTER TABLE t DISABLE TRIGGER ALL, ENABLE TRIGGER act`)

	merge(t, db, "k", "k,v,boss\n401,0,1\n2,7,\n3,7,\n402,0,3\n")

	db.WantRows(t, `SELECT n FROM t WHERE k = 402`, "7")
}
