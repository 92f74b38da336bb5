package pgpour_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/pgtest"
)

const labelsSQL = `CREATE TABLE t (id int, v text CHECK (v <> 'bad'), PRIMARY KEY (id, v))`

var byIDAndV = []string{"id", "v"}

func TestExplodeGivesARowForEachElement(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, labelsSQL)
	for name, c := range map[string]struct{ input, explode, from string }{
		"a field":                  {`{"id":1,"l":["a", "b\u0021"]} {"id":2,"l":[]} {"id":3,"l":null} {"id":4} {"id":5,"l":["c"]}`, "l", "l"},
		"objects":                  {`{"id":1,"Tag List":[{"n":"a"},{"n":"b!"}]} {"id":5,"Tag List":[{"n":"c"}]}`, "tag_list", "$['Tag List'].n"},
		"a path":                   {`{"id":1,"d":{"x":"]","l":["a","b!"],"y":1}} {"id":2,"d":{}} {"id":3,"d":null} {"id":5,"d":{"\u006c":["c"]}}`, "$.d.l", "$.d.l"},
		"nested arrays":            {`{"id":1,"o":[{"l":["a"]},{"l":[]},{"l":["b!"]}]} {"id":5,"o":[{"l":["c"]}]}`, "$.o[*].l[*]", "$.o.l"},
		"JSON in a cell":           {"id,l\n1,\"[\"\"a\"\", \"\"b!\"\"]\"\n2,\n3,[]\n4,NA\n5,\"[\"\"c\"\"]\"\n", "l", "l"},
		"PostgreSQL's own literal": {"id;l\n1;\"{a,\"\"b!\"\"}\"\n2;{}\n5;{{c}}\n", "l", "l"},
	} {
		t.Run(name, func(t *testing.T) {
			opts := pgpour.Options{Table: "t", Key: byIDAndV, Explode: c.explode, Map: map[string]string{"v": c.from}, Null: []string{"NA"}, Strict: true}
			db.Exec(t, `TRUNCATE t`)
			load(t, db.Pool, text(c.input), opts, pgpour.Counts{Inserted: 3})
			db.WantRows(t, `SELECT * FROM t ORDER BY 1, 2`, "1|a", "1|b!", "5|c")
		})
	}
}

func TestUnpivotGivesARowForEachFilledCell(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (code text, year int, amount numeric, PRIMARY KEY (code, year))`)
	const sheet = "Source,World Bank\n\nCode,1960,1961,1962,\nA,1.5,,2,\nC,,,,\nB,.., ,3,\n"
	for _, c := range []struct{ input, fields string }{
		{sheet, "1960..1962"}, {sheet, "1962..1960"}, {sheet, "1960.."}, {sheet, "19*"}, {sheet, "1960, 1961,196[2]"},
		{`{"code":"B","1962":3} {"1960":1.5,"code":"A","1961":null,"1962":2}`, "1960..1962"},
	} {
		db.Exec(t, `TRUNCATE t`)
		load(t, db.Pool, text(c.input), pgpour.Options{Table: "t", Unpivot: "year,amount=" + c.fields, Null: []string{"amount=.."}}, pgpour.Counts{Inserted: 3})
		db.WantRows(t, `SELECT * FROM t ORDER BY 1, 2`, "A|1960|1.5", "A|1962|2", "B|1962|3")
	}
	opts := pgpour.Options{Table: "made", Create: true, Key: []string{"code", "year"}, Unpivot: "year,amount=1960..1962", Null: []string{".."}, Where: "year::int > 1960"}
	load(t, db.Pool, text(sheet), opts, pgpour.Counts{Inserted: 2, Skipped: 1})
	db.WantRows(t, `SELECT code, year, amount, pg_typeof(amount) = pg_typeof(year) FROM made ORDER BY 1`, "A|1962|2|t", "B|1962|3|t")
}

func TestARejectedPartLoadsAgainWithoutItsSiblings(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		input, place string
		opts         pgpour.Options
	}{
		"an element":       {"{\"id\":1,\"v\":[\"a\",\"bad\",\"c\"]}\n", `in:1: column "v"|element 2 of v`, pgpour.Options{Explode: "v"}},
		"one in a cell":    {"id;v\n1;{a,bad,c}\n", "in:2:|element 2 of v", pgpour.Options{Explode: "v"}},
		"a nested element": {`{"id":1,"o":[{"l":["a"]},{"l":["bad","c"]}]}`, "in:1:|element 2", pgpour.Options{Explode: "$.o[*].l", Map: map[string]string{"v": "$.o.l"}}},
		"a cell":           {"id,x,y,z\n1,a,bad,c\n", `in:2:|field ""y""`, pgpour.Options{Unpivot: "f,v=x..z", Ignore: []string{"f"}}},
		"a member":         {`{"id":1,"x":"a","y":"bad","z":"c"}`, `in:1:|field \"y\"`, pgpour.Options{Unpivot: "f,v=x..z", Ignore: []string{"f"}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db, dir := pgtest.New(t, `CREATE TABLE t (id int, v text CHECK (v <> 'bad'))`), t.TempDir()
			opts := c.opts
			opts.Table = "t"
			input := pgpour.Files(save(t, dir, "in", c.input))
			refuse(t, db.Pool, input, opts, "violates check", ", in ")
			db.WantRows(t, `SELECT count(*) FROM t`, "0")

			opts.Rejects = filepath.Join(dir, "rejects")
			load(t, db.Pool, input, opts, pgpour.Counts{Inserted: 2, Rejected: 1})
			rejected := read(t, opts.Rejects)
			for phrase := range strings.SplitSeq(strings.ReplaceAll(c.place, ` column "v"`, ""), "|") {
				if !strings.Contains(rejected, phrase) {
					t.Errorf("the rejects file lacks %q:\n%s", phrase, rejected)
				}
			}
			load(t, db.Pool, pgpour.Files(save(t, dir, "mended", strings.ReplaceAll(rejected, "bad", "b"))), opts, pgpour.Counts{Inserted: 1})
			db.WantRows(t, `SELECT v FROM t ORDER BY 1`, "a", "b", "c")
		})
	}
}

func TestARecordThatHasNoArrayIsRejectedAsItIs(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, labelsSQL)
	opts := pgpour.Options{Table: "t", Explode: "v", Rejects: filepath.Join(t.TempDir(), "rejects")}
	load(t, db.Pool, text("{\"id\":1,\"v\":\"a\"}\n{\"id\":2,\"v\":[\"b\"]}\n{oops\n{\"id\":3,\"v\":{\"a\":1}}\n"), opts, pgpour.Counts{Inserted: 1, Rejected: 3})
	if got := read(t, opts.Rejects); !strings.Contains(got, `needs an array, and finds \"a\"","id":1,"v":"a"}`) || !strings.Contains(got, `"_raw":"{oops"`) {
		t.Errorf("the rejects file has:\n%s", got)
	}
}

func TestAFailureWithinARecordCommitsNoneOfItsRows(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int, v date)`)
	opts := pgpour.Options{Table: "t", Explode: "v"}
	input := `{"id":1,"v":["2024-01-01"]} {"id":2,"v":["2024-01-02","01/02/2024"]}`
	refuse(t, db.Pool, text(input), opts, "--date-order")
	db.WantRows(t, `SELECT id FROM t`, "1")
	opts.DateOrder = "dmy"
	load(t, db.Pool, text(input), opts, pgpour.Counts{Resumed: 1, Inserted: 2})
}

func TestARecordsRowsShareATransactionHoweverTheirBatchIsSplit(t *testing.T) {
	t.Parallel()
	const slow = `CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.004) %s; RETURN NEW; END';
		CREATE TRIGGER slow BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION slow();
		DO $$ BEGIN EXECUTE format('ALTER DATABASE %%I SET deadlock_timeout = 100', current_database()); END $$`
	for name, c := range map[string]struct {
		sql  string
		key  []string
		held bool
	}{
		"a held lock":              {"", byIDAndV, true},
		"a slow trigger":           {fmt.Sprintf(slow, ""), byIDAndV, false},
		"one that reads the table": {fmt.Sprintf(slow, "FROM (SELECT count(*) FROM t) AS c"), byIDAndV, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := pgtest.New(t, `CREATE TABLE t (n serial, id int, v int, tx bigint DEFAULT txid_current(), PRIMARY KEY (id, v));`+c.sql)
			db.Pool.Reset()
			commit := func() {}
			if c.held {
				commit = hold(t, db, `INSERT INTO t (id, v) VALUES (11, 4); DELETE FROM t; INSERT INTO t (id, v) VALUES (11, 4)`)
			}
			wait := inBackground(t, db.Pool, text(numbered("", `{"id":%d,"v":[1,2,3,4,5,6,7]}`, 1, 19)), pgpour.Options{Table: "t", Key: c.key, Explode: "v"})
			if c.held {
				await(t, db, `SELECT count(*) >= 70 FROM t`)
				db.WantRows(t, `SELECT count(*) FROM t`, "70")
			}
			commit()
			if res, err := wait(); err != nil || res.Read != 133 {
				t.Fatalf("Load = %+v, %v", res.Counts, err)
			}
			db.WantRows(t, `SELECT count(DISTINCT tx) > 1, count(DISTINCT (id, tx)) FROM t WHERE (id, v) <> (11, 4)`, "t|19")
		})
	}
}

func TestRowsThatWhereLeavesOutGiveNoEvidence(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, day date, n numeric)`)
	opts := pgpour.Options{Table: "t", Key: byID, Where: "kind <> 'test'", Strict: true}
	const head = "id;kind;day;n\nx;test;01/13/2024;1.5\n"
	refuse(t, db.Pool, text(head+"1;real;01/02/2024;2,5\n2;test;01/14/2024;1.5\n"), opts, "--date-order")

	input := head + "1;real;01/02/2024;1,250\n2;test;01/14/2024;lots\n3;;?;?\n4;real;13/02/2024;2,5\n"
	load(t, db.Pool, text(input), opts, pgpour.Counts{Inserted: 2, Skipped: 3})
	db.WantRows(t, `SELECT id, to_char(day, 'Mon DD'), n FROM t ORDER BY 1`, "1|Feb 01|1.250", "4|Feb 13|2.5")

	opts.Table, opts.Create = "made", true
	load(t, db.Pool, text(input), opts, pgpour.Counts{Inserted: 2, Skipped: 3})
	db.WantRows(t, `SELECT DISTINCT pg_typeof(id) = 'text'::regtype, pg_typeof(day), pg_typeof(n) FROM made`, "f|date|numeric")

	opts.Evolve = true
	load(t, db.Pool, text(`{"id":5,"kind":"test","debug":1} {"id":6,"kind":"real","note":"a"}`), opts, pgpour.Counts{Inserted: 1, Skipped: 1})
	db.WantRows(t, `SELECT attname FROM pg_attribute WHERE attrelid = 'made'::regclass AND attnum > 4`, "note")
}

func TestWhereReadsFieldsAsComputeDoes(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY)`)
	opts := pgpour.Options{Table: "t", Where: "unit_price::numeric > 2 AND day::date < '2024-03-01'", Null: []string{"NA"}, Rejects: filepath.Join(t.TempDir(), "rejects")}
	input := "id;Unit Price;day\n1;2,500;04/02/2024\n2;1,5;04/02/2024\n3;NA;04/02/2024\n4;3;02/04/2024\n5;dear;13/02/2024\n"
	if res := load(t, db.Pool, text(input), opts, pgpour.Counts{Inserted: 1, Skipped: 3, Rejected: 1}); len(res.Warnings) > 0 {
		t.Errorf("warnings = %v", res.Warnings)
	}
	db.WantRows(t, `SELECT id FROM t`, "1")
	if got := read(t, opts.Rejects); !strings.Contains(got, ":6: --where fails on") {
		t.Errorf("the rejects file has:\n%s", got)
	}
	if res := load(t, db.Pool, text(`{"id":7}`), pgpour.Options{Table: "t", Where: "knid = 'a'"}, pgpour.Counts{Skipped: 1}); !warned(res, "missing_field") {
		t.Errorf("warnings = %v", res.Warnings)
	}
}

func TestWhereGivesARowOneAnswerHoweverOftenItIsRead(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY)`)
	file := save(t, t.TempDir(), "in.csv", "id\n"+strings.Repeat(numbered("", "%d", 1, 500), 40))
	for _, conn := range []pgpour.DB{db.Pool, connect(t, db.URL)} {
		db.Exec(t, `TRUNCATE t`)
		res, err := pgpour.Load(t.Context(), conn, pgpour.Files(file), pgpour.Options{Table: "t", Key: byID, Where: "random() < 0.5", Distinct: pgpour.Last})
		if err != nil || res.Inserted != 500 || res.Skipped != 19500 {
			t.Errorf("Load = %+v, %v", res.Counts, err)
		}
	}
}

func TestEachPartOfAFileLoadsOnce(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int)`)
	file := pgpour.Files(save(t, t.TempDir(), "in.csv", numbered("id", "%d", 1, 9)))
	load(t, db.Pool, file, pgpour.Options{Table: "t", Where: "id::int > 6"}, pgpour.Counts{Inserted: 3, Skipped: 6})
	load(t, db.Pool, file, pgpour.Options{Table: "t", Where: "id::int < 3"}, pgpour.Counts{Inserted: 2, Skipped: 7})
	refuse(t, db.Pool, file, pgpour.Options{Table: "t", Where: "id::int > 6"}, "--reload")
}

func TestRowsThatAreLeftOutAreMissing(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, tenRows)
	opts := pgpour.Options{Table: "t", Key: byID, DeleteMissing: true, Where: "id <> '2'", Distinct: pgpour.First}
	load(t, db.Pool, text(numbered("id,v", "%d,a", 1, 10)+"3,b\n"), opts, pgpour.Counts{Unchanged: 9, Skipped: 2, Deleted: 1})
	opts.Where = "false"
	refuse(t, db.Pool, text(numbered("id,v", "%d,a", 1, 10)), opts, "over half")
}

func TestAParentWithNoChildrenLosesItsStoredOnes(t *testing.T) {
	t.Parallel()
	const stored = `TRUNCATE t; INSERT INTO t SELECT id, 'old' FROM generate_series(1, 20) AS id`
	db := pgtest.New(t, `CREATE TABLE issue (id int PRIMARY KEY, code text); INSERT INTO issue SELECT n, 'c' || n FROM generate_series(1, 20) AS n;`+labelsSQL)
	const input = `{"id":1,"v":[]} {"id":2,"v":["old","new"]} {"id":3} {"id":4,"v":null} {"id":5,"v":[],"test":true} {"id":6,"v":[]}`
	base := pgpour.Options{Table: "t", Explode: "v", DeleteWithin: byID, Where: "test IS NULL AND v <> 'x'"}
	keyed, keyless, lookedUp := base, base, base
	keyed.Key, keyed.DeleteMissing, keyless.Replace = byIDAndV, true, true
	lookedUp.Key, lookedUp.DeleteMissing, lookedUp.Atomic, lookedUp.Distinct = byIDAndV, true, true, pgpour.Last
	lookedUp.Lookup = map[string]string{"id": "issue.id:id"}
	for _, opts := range []pgpour.Options{keyed, keyless, lookedUp} {
		db.Exec(t, stored)
		if _, err := pgpour.Load(t.Context(), db.Pool, text(input), opts); err != nil {
			t.Fatal(err)
		}
		db.WantRows(t, `SELECT * FROM t WHERE id <= 7 ORDER BY 1, 2`, "2|new", "2|old", "3|old", "5|old", "7|old")

		load(t, db.Pool, text(`{"id":2,"v":[],"test":null}`), opts, pgpour.Counts{Deleted: 2})
	}
}

func TestDistinctComparesKeysAsTheTableDoes(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE EXTENSION citext`)
	for typ, keys := range map[string][3]string{
		"int": {"1", "-1", "01"}, "citext": {"Bob", "Rob", "BOB"}, "numeric": {"1.0", "-1.0", "1.00"}, "date": {"2024-01-13", "2024-01-14", "13/01/2024"},
		"interval": {"1 day", "1 hour", "24 hours"}, "int[]": {"{1}", "{2}", "[1]"}, "jsonb": {"[1]", "[2]", "[ 1.0 ]"},
	} {
		input := fmt.Sprintf("id,v\n%s,a\n%s,b\n%s,c\n", keys[0], keys[1], keys[2])
		for keep, want := range map[pgpour.Keep]string{pgpour.First: "ab", pgpour.Last: "bc"} {
			db.Exec(t, `DROP TABLE IF EXISTS t; CREATE TABLE t (id `+typ+` PRIMARY KEY, v text)`)
			opts := pgpour.Options{Table: "t", Key: byID, Distinct: keep}
			load(t, db.Pool, text(input), opts, pgpour.Counts{Inserted: 2, Skipped: 1})
			load(t, db.Pool, text(input), opts, pgpour.Counts{Unchanged: 2, Skipped: 1})
			db.WantRows(t, `SELECT string_agg(v, '' ORDER BY v) FROM t`, want)
		}
		refuse(t, db.Pool, text(input), pgpour.Options{Table: "t", Key: byID, Distinct: pgpour.NoneOfThem}, ":2: the row at", ":4 has the same key")
	}
}

func TestDistinctTellsKeysApartByParentsThatAreYetToBeMade(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE tag (id serial PRIMARY KEY, name text UNIQUE); CREATE TABLE t (id int, v int REFERENCES tag, PRIMARY KEY (id, v))`)
	opts := pgpour.Options{Table: "t", Key: byIDAndV, Explode: "tag", Lookup: map[string]string{"v": "tag.name"}, CreateParents: true, Distinct: pgpour.First}
	load(t, db.Pool, text(`{"id":1,"tag":["a","b","a"]} {"id":2,"tag":["a"]}`), opts, pgpour.Counts{Inserted: 3, Skipped: 1})
}

func TestDistinctHasMoreKeysThanItsMemoryHolds(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id text PRIMARY KEY, v text)`)
	row := strings.Repeat("k", 1500) + "%d,"
	file := pgpour.Files(save(t, t.TempDir(), "in.csv", numbered("id,v", row+"a", 1, 9000)+numbered("", row+"b", 1, 10)+numbered("", row+"c", 6, 8)))
	opts := pgpour.Options{Table: "t", Key: byID, Distinct: pgpour.Last}
	const kept = `SELECT string_agg(v, '' ORDER BY ltrim(id, 'k')::int) FROM t WHERE v <> 'a'`
	load(t, db.Pool, file, opts, pgpour.Counts{Inserted: 9000, Skipped: 13})
	db.WantRows(t, kept, "bbbbbcccbb")
	opts.Distinct = pgpour.First
	load(t, db.Pool, file, opts, pgpour.Counts{Updated: 10, Unchanged: 8990, Skipped: 13})
	db.WantRows(t, `SELECT DISTINCT v FROM t`, "a")
	opts.Distinct = pgpour.NoneOfThem
	refuse(t, db.Pool, file, opts, "in.csv:2: the row at", "in.csv:9002 has")
}

func TestDistinctResumesOnlyWhileItWouldSkipTheSameRows(t *testing.T) {
	t.Parallel()
	db, dir := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, v int)`), t.TempDir()
	opts := pgpour.Options{Table: "t", Key: byID, Distinct: pgpour.Last}
	const start = "id,v\n0,0\n1,x\n2,2\n"
	for end, want := range map[string]pgpour.Counts{
		"3,3\n1,1\n": {Resumed: 3, Inserted: 2},
		"3,3\n2,4\n": {Unchanged: 1, Skipped: 1, Inserted: 2, Updated: 1},
	} {
		db.Exec(t, `TRUNCATE t`)
		refuse(t, db.Pool, pgpour.Files(save(t, dir, "in.csv", start+"3,x\n1,1\n")), opts, "in.csv:5:")
		mended := start + end
		if want.Resumed == 0 {
			mended = strings.Replace(mended, "x", "1", 1)
		}
		load(t, db.Pool, pgpour.Files(save(t, dir, "in.csv", mended)), opts, want)
	}
}

func TestShapingThatMakesNoSenseIsWrongUsage(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, "")
	file := pgpour.Files(save(t, t.TempDir(), "in.csv", "id,x,y\n1,2,3\n"))
	for reason, opts := range map[string]pgpour.Options{
		"would multiply":            {Explode: "x", Unpivot: "a,b=y"},
		"--distinct needs --key":    {Distinct: pgpour.Last},
		"first, last or error":      {Distinct: "any", Key: byID},
		"--skip-loaded leaves":      {Distinct: pgpour.First, Key: byID, SkipLoaded: true},
		"not the path of an array":  {Explode: "$.x[0]"},
		`--explode z: the input`:    {Explode: "z"},
		"does not name two":         {Unpivot: "a=x"},
		"one name":                  {Unpivot: "a,A=x"},
		`no field "z"`:              {Unpivot: "a,b=x..z"},
		`no field matches "z*"`:     {Unpivot: "a,b=z*"},
		`has a field "id" already`:  {Unpivot: "id,b=x"},
		"so cast them":              {Where: "x > 1"},
		"must be type boolean":      {Where: "x"},
		`z = '1': the input has no`: {Where: "z = '1'"},
	} {
		opts.Table, opts.Create = "t", true
		if got := refuse(t, db.Pool, file, opts, reason); got.err.Kind != pgpour.Usage {
			t.Errorf("%s: the error is of kind %v", reason, got.err.Kind)
		}
	}
	db.WantRows(t, `SELECT to_regclass('t') IS NULL`, "t")
}

func TestEveryParentNamesItsScopeUnlessWhereLeavesItOut(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int, v text, UNIQUE (id, v))`)
	nested := pgpour.Options{Explode: "$.orders[*].items", Map: map[string]string{"id": "$.orders.id", "v": "$.orders.items"}}
	for name, c := range map[string]struct {
		opts        pgpour.Options
		input, left string
	}{
		"all of its elements are left out": {pgpour.Options{Explode: "v", Where: "v <> 'x' AND id <> '2'"}, `{"id":1,"v":["x"]} {"id":2,"v":["y"]}`, "2 3 4 0"},
		"all of its cells are left out":    {pgpour.Options{Unpivot: "k,v=a,b", Where: "v <> 'x'"}, "id,a,b\n1,x,\n2,x,old\n", "2 3 4 0"},
		"the condition on it is null":      {pgpour.Options{Explode: "v", Where: "repo = 'a'"}, `{"id":1,"v":[],"repo":"a"} {"id":2,"v":[],"repo":null}`, "2 3 4 0"},
		"it is one of a record's":          {nested, `{"orders":[{"id":1,"items":[]},{"id":2,"items":["old"]},{"id":3},{"id":4,"items":null}]} {"orders":[]} {"orders":null}`, "2 3 0"},
		"its scope is an element's":        {pgpour.Options{Explode: "v", Compute: map[string]string{"id": "length(v)"}}, `{"v":[]} {"v":["old"]}`, "1 2 3 4 0"},
	} {
		for _, key := range [][]string{byIDAndV, nil} {
			db.Exec(t, `TRUNCATE t; INSERT INTO t SELECT unnest('{1,2,3,4,NULL}'::int[]), 'old'`)
			c.opts.Table, c.opts.Replace, c.opts.Key, c.opts.DeleteWithin, c.opts.MaxDelete = "t", true, key, byID, new(int64(9))
			_, err := pgpour.Load(t.Context(), db.Pool, text(c.input), c.opts)
			if left := strings.Join(db.Rows(t, `SELECT coalesce(id, 0) FROM t ORDER BY id`), " "); err != nil || left != c.left {
				t.Errorf("%s, with the key %v: the table has %s, want %s; error: %v", name, key, left, c.left, err)
			}
		}
	}
}

func TestASnapshotsDateClosesTheChildrenOfAParentThatHasNone(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int, v text, since date, until date, PRIMARY KEY (id, v, since)); INSERT INTO t VALUES (1, 'a', '2020-01-01')`)
	load(t, db.Pool, text(`{"id":1,"v":[]}`), pgpour.Options{
		Table: "t", Key: byIDAndV, Explode: "v", DeleteMissing: true, DeleteWithin: byID, MaxDelete: new(int64(1)),
		History: fromTo, Newer: "since", Const: map[string]string{"since": "2020-02-01"},
	}, pgpour.Counts{Deleted: 1})
	db.WantRows(t, `SELECT until - since FROM t`, "31")
}

func TestAPathIsNotMissedInRowsThatAreLeftOut(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, labelsSQL)
	load(t, db.Pool, text(`{"id":1,"v":{"name":"a"}}`), pgpour.Options{Table: "t", Map: map[string]string{"v": "$.v.name"}, Where: "id <> '1'", Strict: true}, pgpour.Counts{Skipped: 1})
}

func TestAnExpansionThatNothingReadsIsRefused(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int, amount int)`)
	const input = `{"id":1,"tags":["a","b"],"x":2,"y":3}`
	for _, opts := range []pgpour.Options{{Explode: "tags"}, {Unpivot: "yr,amt=x,y"}, {Unpivot: "id,b=x"}} {
		opts.Table = "t"
		if got := refuse(t, db.Pool, text(input), opts); got.err.Kind != pgpour.Usage || warned(got.result, "missing_field") {
			t.Errorf("%v is of kind %v, with the warnings %v", got.err, got.err.Kind, got.result.Warnings)
		}
	}
	db.WantRows(t, `SELECT count(*) FROM t`, "0")
	load(t, db.Pool, text(input), pgpour.Options{Table: "t", Explode: "tags", Where: "tags = 'a'", Ignore: []string{"x", "y"}}, pgpour.Counts{Inserted: 1, Skipped: 1})
}

func TestALoadThatKeepsRowsIsExplainedWithoutAnyOfThem(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int, since date, until date); CREATE UNIQUE INDEX ON t (id) WHERE until IS NULL`)
	for _, c := range []struct {
		opts pgpour.Options
		want string
	}{
		{pgpour.Options{History: fromTo}, "id"},
		{pgpour.Options{History: fromTo, Newer: "since"}, "id since"},
		{pgpour.Options{SoftDelete: "until", DeleteMissing: true}, "id since"},
	} {
		c.opts.Table, c.opts.Key = "t", byID
		plan, err := pgpour.Explain(t.Context(), db.Pool, text("[]"), c.opts)
		if got := strings.Join(plan.Columns, " "); err != nil || got != c.want {
			t.Errorf("the columns are %q, want %q; error: %v", got, c.want, err)
		}
	}
}
