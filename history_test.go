package pgpour_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/pgtest"
)

var fromTo = []string{"since", "until"}

// versionedTables are the ways in which a table can keep its versions apart.
var versionedTables = map[string]string{
	"partial index": `CREATE UNIQUE INDEX ON t (code) WHERE until IS NULL; CREATE INDEX ON t (code)`,
	"primary key":   `ALTER TABLE t ADD PRIMARY KEY (code, since)`,
	"exclusion":     `CREATE EXTENSION btree_gist; ALTER TABLE t ADD EXCLUDE USING gist (code WITH =, tstzrange(since, until) WITH &&)`,
}

const versioned = `
	CREATE TABLE t (
		id serial UNIQUE, token uuid DEFAULT gen_random_uuid() UNIQUE, code text, price int CHECK (price > 0), note text DEFAULT 'none',
		at timestamptz, since timestamptz NOT NULL, until timestamptz);`

// versions lists them in the order of their ids, with the days of their times.
const versions = `SELECT code, price, note, to_char(since, 'YYYY-DD'), to_char(until, 'YYYY-DD') FROM t ORDER BY id`

var byCode = []string{"code"}

// eachWay runs a test on each of the versionedTables, by each strategy.
func eachWay(t *testing.T, test func(t *testing.T, db *pgtest.DB, opts pgpour.Options)) {
	t.Helper()
	for name, ddl := range versionedTables {
		db := pgtest.New(t, versioned+ddl)
		for _, rowByRow := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				db.Exec(t, `TRUNCATE t`)
				test(t, db, pgpour.Options{Table: "t", Key: byCode, History: fromTo, RowByRow: rowByRow})
			})
		}
	}
}

func TestHistoryKeepsEachVersionAtItsTime(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, db *pgtest.DB, opts pgpour.Options) {
		opts.Newer = "at"
		load(t, db.Pool, text("code,price,at\na,1,2020-01-01\n"), opts, pgpour.Counts{Inserted: 1})
		db.Exec(t, `UPDATE t SET note = 'theirs'`)
		log := "code,price,at\na,2,2020-01-03\nb,5,2020-01-02\na,9,2020-01-02\na,3,2020-01-04\nb,6,2020-01-02\nb,6,2020-01-02\n"
		res := load(t, db.Pool, text(log), opts, pgpour.Counts{Inserted: 1, Updated: 3, Stale: 1, Unchanged: 1})
		if !opts.RowByRow && len(res.RowByRow) > 0 {
			t.Errorf("rows went one by one: %v", res.RowByRow)
		}
		want := []string{"a|1|theirs|2020-01|2020-03", "a|2|theirs|2020-03|2020-04", "b|6|none|2020-02|NULL", "a|3|theirs|2020-04|NULL"}
		db.WantRows(t, versions, want...)
		load(t, db.Pool, text(log), opts, pgpour.Counts{Updated: 2, Stale: 2, Unchanged: 2})
		db.WantRows(t, versions, want...)
		refuse(t, db.Pool, text("code,price,at\nc,1,\n"), opts, "input:2", "the time of the row's version")
	})
}

func TestHistoryClosesAnAbsentKeyAndOpensOneThatReturns(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, db *pgtest.DB, opts pgpour.Options) {
		opts.DeleteMissing = true
		load(t, db.Pool, text("code,price\na,1\nb,1\nc,1\n"), opts, pgpour.Counts{Inserted: 3})
		load(t, db.Pool, text("code,price\na,2\nb,1\n"), opts, pgpour.Counts{Updated: 1, Unchanged: 1, Deleted: 1})
		load(t, db.Pool, text("code,price\na,2\nb,1\n"), opts, pgpour.Counts{Unchanged: 2})
		refuse(t, db.Pool, text("code,price\nd,1\n"), opts, "2 of 2")
		load(t, db.Pool, text("code,price\na,2\nb,1\nc,3\nc,4\n"), opts, pgpour.Counts{Inserted: 1, Updated: 1, Unchanged: 2, Deleted: 1})
		db.WantRows(t, `
			WITH times AS (SELECT since, row_number() OVER (ORDER BY since) AS n FROM t GROUP BY since)
			SELECT code, price, (SELECT n FROM times WHERE since = t.since), (SELECT n FROM times WHERE since = t.until) FROM t ORDER BY id`,
			"a|1|1|2", "b|1|1|NULL", "c|1|1|2", "a|2|2|NULL", "d|1|3|4", "c|4|4|NULL")
	})
}

func TestAKeyThatReturnsOverlapsNoEarlierVersion(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, db *pgtest.DB, opts pgpour.Options) {
		db.Exec(t, `INSERT INTO t (code, price, at, since, until) VALUES
			('a', 1, '2020-01-02', '2020-01-02', '2020-01-05'), ('b', 1, '2020-01-02', '2020-01-02', '2020-01-05'), ('c', 1, '2020-01-02', '2020-01-02', '2020-01-02')`)
		opts.Newer = "at"
		load(t, db.Pool, text("code,price,at\na,2,2020-01-02\nb,2,2020-01-01\nc,2,2020-01-02\n"), opts, pgpour.Counts{Inserted: 2, Stale: 1})
		db.WantRows(t, versions, "a|1|none|2020-02|2020-05", "b|1|none|2020-02|2020-05", "c|2|none|2020-02|NULL", "a|2|none|2020-05|NULL")
	})
}

func TestALaterFromAloneIsNoChange(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, db *pgtest.DB, opts pgpour.Options) {
		const input = "code,price,since\na,1,2020-01-01\na,1,2020-01-02\na,2,2020-01-03\n"
		refuse(t, db.Pool, text(input), opts, "--newer since")
		opts.Newer = "since"
		load(t, db.Pool, text(input), opts, pgpour.Counts{Inserted: 1, Unchanged: 1, Updated: 1})
		load(t, db.Pool, text("code,price,since\na,2,2020-01-09\na,3,2020-01-04\n"), opts, pgpour.Counts{Unchanged: 1, Updated: 1})
		db.WantRows(t, versions, "a|1|none|2020-01|2020-03", "a|2|none|2020-03|2020-04", "a|3|none|2020-04|NULL")
	})
}

func TestAResumedLoadKeepsItsStartAndABadVersionClosesNothing(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, db *pgtest.DB, opts pgpour.Options) {
		load(t, db.Pool, text("code,price\na,1\nb,1\n"), opts, pgpour.Counts{Inserted: 2})
		refuse(t, db.Pool, text("code,price\na,2\nb,-2\n"), opts, "input:3")
		db.WantRows(t, `SELECT code, price FROM t WHERE until IS NULL ORDER BY 1`, "a|2", "b|1")
		opts.DryRun = true
		res := load(t, db.Pool, text("code,price\nb,7\n"), opts, pgpour.Counts{Updated: 1})
		if c := res.Changes[0]; *c.Before["price"] != "1" || *c.After["price"] != "7" {
			t.Errorf("the dry run shows %+v", c)
		}
		opts.DryRun = false
		load(t, db.Pool, text("code,price\na,2\nb,2\n"), opts, pgpour.Counts{Resumed: 1, Updated: 1})
		db.WantRows(t, `SELECT count(*), count(DISTINCT since), count(DISTINCT until) FROM t`, "4|2|1")
	})
}

func TestAVersionOfALaterLoadMakesARowStale(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, db *pgtest.DB, opts pgpour.Options) {
		db.Exec(t, `INSERT INTO t (code, price, since) VALUES ('a', 1, '2999-01-01')`)
		load(t, db.Pool, text("code,price\na,2\na,2\na,1\n"), opts, pgpour.Counts{Stale: 2, Unchanged: 1})
		db.WantRows(t, versions, "a|1|none|2999-01|NULL")
	})
}

func TestHistoryFollowsAVersionThatAnotherSessionAdds(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, db *pgtest.DB, opts pgpour.Options) {
		opts.Newer = "at"
		load(t, db.Pool, text("code,price,at\na,1,2020-01-01\n"), opts, pgpour.Counts{Inserted: 1})
		commit := hold(t, db, `UPDATE t SET until = '2020-01-02'; INSERT INTO t (code, price, note, since) VALUES ('a', 2, 'theirs', '2020-01-02')`)
		wait := inBackground(t, db.Pool, text("code,price,at\na,3,2020-01-03\n"), opts)
		await(t, db, someoneWaits)
		commit()
		if res, err := wait(); err != nil || res.Updated != 1 {
			t.Fatalf("Load = %+v, %v", res.Counts, err)
		}
		db.WantRows(t, `SELECT price, note, to_char(since, 'DD'), to_char(until, 'DD') FROM t ORDER BY since`, "1|none|01|02", "2|theirs|02|03", "3|theirs|03|NULL")
	})
}

func TestTwoLoadsGiveAKeyOneCurrentVersion(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, versioned+versionedTables["primary key"])
	var waits []func() (pgpour.Result, error)
	for _, price := range []string{"1", "2", "3"} {
		opts := pgpour.Options{Table: "t", Key: byCode, History: fromTo, BatchRows: 50}
		waits = append(waits, inBackground(t, db.Pool, text(numbered("code,price", "%d,"+price, 1, 1000)), opts))
	}
	for _, wait := range waits {
		if _, err := wait(); err != nil {
			t.Fatal(err)
		}
	}
	db.WantRows(t, `SELECT count(*), count(DISTINCT code) FROM t WHERE until IS NULL`, "1000|1000")
}

func TestTriggersAndPoliciesSeeEachVersion(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, versioned+versionedTables["partial index"]+`;
		CREATE TABLE log (n serial, what text);
		CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
			BEGIN
				IF NEW.price = 13 THEN RETURN NULL; END IF;
				INSERT INTO log (what) VALUES (TG_OP || NEW.price); RETURN NEW;
			END $$;
		CREATE TRIGGER note BEFORE INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION note()`)
	opts := pgpour.Options{Table: "t", Key: byCode, History: fromTo, Rejects: filepath.Join(t.TempDir(), "bad.csv")}
	load(t, db.Pool, text("code,price\na,1\nb,2\n"), opts, pgpour.Counts{Inserted: 2})
	load(t, db.Pool, text("code,price\na,3\nb,13\n"), opts, pgpour.Counts{Updated: 1, Rejected: 1})
	db.WantRows(t, `SELECT what FROM log ORDER BY n`, "INSERT1", "INSERT2", "UPDATE1", "INSERT3")
	db.WantRows(t, `SELECT code, price FROM t WHERE until IS NULL ORDER BY 1`, "a|3", "b|2")
}

func TestAReloadUsesUpNoIDs(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id serial, code text, doc jsonb, since timestamptz, until timestamptz);`+versionedTables["partial index"])
	opts := pgpour.Options{Table: "t", Key: byCode, History: fromTo}
	load(t, db.Pool, text("code,doc\na,[1]\nb,[2]\n"), opts, pgpour.Counts{Inserted: 2})
	load(t, db.Pool, text("code,doc\na,[ 1]\nb,[3]\nc,[4]\n"), opts, pgpour.Counts{Inserted: 1, Updated: 1, Unchanged: 1})
	db.WantRows(t, `SELECT id, code FROM t ORDER BY id`, "1|a", "2|b", "3|b", "4|c")
}

func TestCreateMakesATableForHistory(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, "")
	opts := pgpour.Options{Table: "t", Create: true, Key: byCode, History: fromTo, Newer: "day"}
	load(t, db.Pool, text("code,price,day\na,1,2020-01-01\na,2,2020-01-02\n"), opts, pgpour.Counts{Inserted: 1, Updated: 1})
	db.WantRows(t, `SELECT price, until - since, pg_typeof(until) FROM t ORDER BY since`, "1|1|date", "2|NULL|date")
	db.WantRows(t, `SELECT count(*) FROM pg_index WHERE indrelid = 't'::regclass AND indisunique AND indpred IS NOT NULL`, "1")
}

func TestHistoryThatMakesNoSenseIsRefused(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, versioned+versionedTables["partial index"]+`;
		CREATE TABLE flat (code text PRIMARY KEY, price int, since date, until date); CREATE TABLE loose (LIKE flat)`)
	for why, change := range map[string]func(*pgpour.Options){
		"names two columns":    func(o *pgpour.Options) { o.History = fromTo[:1] },
		"need --key":           func(o *pgpour.Options) { o.Key = nil },
		"nothing to mark":      func(o *pgpour.Options) { o.SoftDelete, o.DeleteMissing = "at", true },
		"columns for times":    func(o *pgpour.Options) { o.History = []string{"since", "note"} },
		"is NOT NULL":          func(o *pgpour.Options) { o.History = []string{"at", "since"} },
		"each version's time":  func(o *pgpour.Options) { o.Newer = "price" },
		"another flag":         func(o *pgpour.Options) { o.OnUpdate = map[string]string{"until": "now()"} },
		"the input fills it":   func(o *pgpour.Options) { o.Const = map[string]string{"until": "2020-01-01"} },
		"no column":            func(o *pgpour.Options) { o.History, o.Evolve = []string{"since", "untl"}, true },
		"one row for each":     func(o *pgpour.Options) { o.Table = "flat" },
		`WHERE "until" IS NUL`: func(o *pgpour.Options) { o.Table = "loose" },
	} {
		opts := pgpour.Options{Table: "t", Key: byCode, History: fromTo}
		change(&opts)
		refuse(t, db.Pool, text("code,price\na,1\n"), opts, why)
	}
	db.WantRows(t, `SELECT count(*) FROM t`, "0")
}

func TestASnapshotsOwnDateClosesWhatItLacks(t *testing.T) {
	t.Parallel()
	for _, timeType := range []string{"timestamptz", "timestamp", "date"} {
		db := pgtest.New(t, strings.ReplaceAll(versioned, "timestamptz", timeType)+versionedTables["partial index"])
		snapshot := func(day, rows string, want pgpour.Counts) {
			t.Helper()
			load(t, db.Pool, text("code,price\n"+rows), pgpour.Options{
				Table: "t", Key: byCode, History: fromTo, DeleteMissing: true, Newer: "since", Const: map[string]string{"since": "2020-01-" + day},
			}, want)
		}
		snapshot("01", "a,1\nb,1\n", pgpour.Counts{Inserted: 2})
		snapshot("02", "a,1\n", pgpour.Counts{Unchanged: 1, Deleted: 1})
		snapshot("03", "a,1\nb,2\n", pgpour.Counts{Unchanged: 1, Inserted: 1})
		snapshot("02", "a,1\n", pgpour.Counts{Unchanged: 1})
		db.WantRows(t, versions, "a|1|none|2020-01|NULL", "b|1|none|2020-01|2020-02", "b|2|none|2020-03|NULL")
	}
}

func TestHistoryKeepsToTheRowsThatAPolicyShows(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, versioned+versionedTables["partial index"]+`;
		INSERT INTO t (code, price, note, since) VALUES ('a', 1, 'none', '2020-01-01'), ('b', 1, 'none', '2020-01-01'), ('c', 1, 'theirs', '2020-01-01');
		ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON t USING (note = 'none')`)
	role := db.Role(t, `GRANT SELECT, INSERT, UPDATE (until) ON t TO {role}; GRANT USAGE ON t_id_seq TO {role}`)
	opts := pgpour.Options{Table: "t", Key: byCode, History: fromTo, DeleteMissing: true}
	refuse(t, role.Pool, text("code,price\nc,2\n"), opts, "input:2", "duplicate key")
	load(t, role.Pool, text("code,price\na,2\n"), opts, pgpour.Counts{Updated: 1, Deleted: 1})
	db.WantRows(t, `SELECT code, price FROM t WHERE until IS NULL ORDER BY 1`, "a|2", "c|1")
}

func TestAVersionsTimeIsInTheInputsZone(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (code text, at timestamp, since timestamptz, until timestamptz, PRIMARY KEY (code, since))`)
	for code, zone := range map[string]string{"a": "Asia/Tokyo", "b": "+09:00"} {
		load(t, db.Pool, text("code,at\n"+code+",2020-01-01 10:00\n"), pgpour.Options{Table: "t", Key: byCode, History: fromTo, Newer: "at", Timezone: zone}, pgpour.Counts{Inserted: 1})
	}
	db.WantRows(t, `SELECT count(*) FROM t WHERE since = '2020-01-01 01:00+00'`, "2")
}
