package pgpour_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/pgtest"
)

const tenRows = `CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t SELECT generate_series(1, 10), 'a'`

func TestDeletingIsGuarded(t *testing.T) {
	t.Parallel()
	for name, opts := range map[string]pgpour.Options{
		"delete missing":     {Table: "t", Key: byID, DeleteMissing: true},
		"replace":            {Table: "t", Key: byID, Replace: true},
		"replace, with none": {Table: "t", Replace: true},
	} {
		t.Run(name, func(t *testing.T) {
			db := pgtest.New(t, tenRows)
			refuse(t, db.Pool, text("id,v\n"), opts, "no rows")
			refuse(t, db.Pool, text(numbered("id,v", "%d,a", 1, 9)+"x,a\n"), opts, "input:11")
			refuse(t, db.Pool, text("_error,id,v\nwhy,1,a\n"), opts, "rejects file")
			refuse(t, db.Pool, text(numbered("id,v", "%d,a", 1, 4)), opts, "6 of 10", "--max-delete 6")
			opts.MaxDelete = new(int64(5))
			refuse(t, db.Pool, text(numbered("id,v", "%d,a", 1, 4)), opts, "--max-delete 5")

			opts.Rejects = filepath.Join(t.TempDir(), "bad.csv")
			res, err := pgpour.Load(t.Context(), db.Pool, text(numbered("id,v", "%d,a", 2, 9)+"x,a\n"), opts)
			if !warned(res, "nothing_deleted") && (err == nil || !strings.Contains(err.Error(), "nothing was deleted")) {
				t.Errorf("with a rejected row, Load = %+v, %v; want it to say that nothing was deleted", res, err)
			}
			db.WantRows(t, `SELECT count(*) FROM t`, "10")

			opts.MaxDelete = new(int64(6))
			if _, err := pgpour.Load(t.Context(), db.Pool, text(numbered("id,v", "%d,a", 1, 4)), opts); err != nil {
				t.Fatal(err)
			}
			db.WantRows(t, `SELECT count(*), max(id) FROM t`, "4|4")
		})
	}
}

func TestResumedRowsCountAsPresent(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, tenRows+`; UPDATE t SET v = 'theirs' WHERE id = 10`)
	opts := pgpour.Options{Table: "t", Key: byID, DeleteMissing: true, DeleteWhere: "v <> 'theirs'", BatchRows: 2}
	refuse(t, db.Pool, text(numbered("id,v", "%d,b", 1, 5)+"x,b\n"), opts)
	load(t, db.Pool, text(numbered("id,v", "%d,b", 1, 7)), opts, pgpour.Counts{Resumed: 5, Updated: 2, Deleted: 2})
	db.WantRows(t, `SELECT string_agg(id::text, ' ' ORDER BY id) FROM t`, "1 2 3 4 5 6 7 10")
}

func TestReplaceKeepsChildrenViewsAndOlderSnapshots(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, tenRows+`;
		CREATE TABLE child (id int REFERENCES t ON DELETE CASCADE); INSERT INTO child VALUES (1);
		CREATE TABLE loose AS TABLE t; CREATE VIEW total AS SELECT count(*), min(v) FROM loose`)
	reader := connect(t, db.URL)
	if _, err := reader.Exec(t.Context(), `BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1`); err != nil {
		t.Fatal(err)
	}
	input := numbered("id,v", "%d,b", 1, 8)

	refuse(t, db.Pool, text(input), pgpour.Options{Table: "t", Replace: true}, "foreign key", "--key")
	load(t, db.Pool, text(input), pgpour.Options{Table: "t", Key: byID, Replace: true}, pgpour.Counts{Updated: 8, Deleted: 2})
	load(t, db.Pool, text(input), pgpour.Options{Table: "loose", Replace: true}, pgpour.Counts{Inserted: 8, Deleted: 10})
	load(t, db.Pool, text(input), pgpour.Options{Table: "loose", Replace: true}, pgpour.Counts{Inserted: 8, Deleted: 8})

	db.WantRows(t, `SELECT total.*, (SELECT count(*) FROM child) FROM total`, "8|b|1")
	var seen int
	if err := reader.QueryRow(t.Context(), `SELECT count FROM total`).Scan(&seen); err != nil || seen != 10 {
		t.Errorf("an older snapshot sees %d rows (%v), want 10", seen, err)
	}
}

func TestDryRunShowsChangesAndLeavesNoTrace(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `
		CREATE SEQUENCE ticket;
		CREATE TABLE t (n int GENERATED ALWAYS AS IDENTITY, ref text DEFAULT 'T-' || nextval('ticket'), id serial PRIMARY KEY, v text);
		INSERT INTO t (v) VALUES ('a'), ('a')`)
	const state = `SELECT (SELECT string_agg(t::text, '') FROM t), (SELECT sum(last_value) FROM pg_sequences), to_regnamespace('pgpour')`
	before := db.Rows(t, state)

	res := load(t, db.Pool, text("id,v\n1,a\n2,b\n90000,c\n"), pgpour.Options{Table: "t", Key: byID, DryRun: true}, pgpour.Counts{Unchanged: 1, Updated: 1, Inserted: 1})
	keyless := load(t, db.Pool, text("v\nd\n"), pgpour.Options{Table: "t", DryRun: true}, pgpour.Counts{Inserted: 1})
	load(t, db.Pool, text("v\nd\n"), pgpour.Options{Table: "fresh", Create: true, DryRun: true}, pgpour.Counts{Inserted: 1})

	db.WantRows(t, state, before...)
	db.WantRows(t, `SELECT to_regclass('fresh')`, "NULL")
	if c := res.Changes; len(c) != 2 || c[0].Action != pgpour.Update || c[0].Line != 3 || *c[0].Before["v"] != "a" || *c[0].After["v"] != "b" ||
		c[1].Action != pgpour.Insert || c[1].Before != nil || *c[1].After["v"] != "c" {
		t.Errorf("changes = %+v, want a to b, and a new c", c)
	}
	if c := keyless.Changes; len(c) != 1 || *c[0].After["v"] != "d" {
		t.Errorf("changes without a key = %+v, want a new d", c)
	}
}

func TestOnUpdateNeverCutsAValueShort(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, v varchar(3), hits int DEFAULT 1); INSERT INTO t VALUES (1, 'abc'), (2, 'a')`)
	opts := pgpour.Options{Table: "t", Key: byID, OnUpdate: map[string]string{"v": "old.v || new.v -- a comment", "hits": "old.hits + 1"}}
	refuse(t, db.Pool, text("id,v\n2,b\n1,d\n"), opts, "input:3", "too long")
	db.WantRows(t, `TABLE t ORDER BY id`, "1|abc|1", "2|ab|2")
}

func TestLockTableRebuildsWhatItDropsOrRestoresIt(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `
		CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1);
		CREATE TABLE t (id int PRIMARY KEY, p int REFERENCES parent ON DELETE CASCADE);
		CREATE INDEX plain ON t (p DESC) WHERE id > 0; CREATE INDEX noted ON t (p); COMMENT ON INDEX noted IS 'kept'`)
	const definition = `
		SELECT pg_get_indexdef(indexrelid) || coalesce(obj_description(indexrelid), '') FROM pg_index WHERE indrelid = 't'::regclass
		UNION SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 't'::regclass ORDER BY 1`
	before, index := db.Rows(t, definition), db.Rows(t, `SELECT 'plain'::regclass::oid`)[0]
	opts := pgpour.Options{Table: "t", LockTable: true}

	refuse(t, db.Pool, text("id,p\n1,1\n2,9\n"), opts, "(p)=(9)")
	db.WantRows(t, `SELECT count(*), 'plain'::regclass::oid FROM t`, "0|"+index)
	load(t, db.Pool, text("id,p\n1,1\n2,1\n"), opts, pgpour.Counts{Inserted: 2})

	db.WantRows(t, definition, before...)
	db.WantRows(t, `SELECT 'plain'::regclass::oid <> `+index, "t")
	refuse(t, db.Role(t, `GRANT ALL ON t TO {role}`).Pool, text("id,p\n3,1\n"), opts, "OWNER TO")
}

func TestOneKeyRepeatedOftenIsAppliedEachTime(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, n int CHECK (n <> -1), note text DEFAULT 'none')`)
	input := numbered("", `{"id": 1, "n": %d}`, 1, 300) + `{"id": 2, "n": -1}` + "\n" + `{"id": "x"}` + "\n" + numbered("", `{"id": 1, "n": 1, "note": "%d"}`+"\n"+`{"id": 1, "n": 1}`, 1, 200)
	opts := pgpour.Options{Table: "t", Key: byID, OnUpdate: map[string]string{"n": "old.n + new.n"}, Rejects: filepath.Join(t.TempDir(), "bad")}

	res := load(t, db.Pool, text(input), opts, pgpour.Counts{Inserted: 1, Updated: 699, Rejected: 2})

	db.WantRows(t, `TABLE t`, "1|45550|200")
	if res.BadRows[0].Line != 301 || res.BadRows[1].Line != 302 || !strings.Contains(read(t, opts.Rejects), `"x"`) {
		t.Errorf("bad rows = %v, in\n%s", res.BadRows, read(t, opts.Rejects))
	}
}

func TestWrongFileDoesNotWipeTheTable(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, tenRows)
	refuse(t, db.Pool, text(numbered("id,v", "%d,a", 101, 200)), pgpour.Options{Table: "t", Key: byID, Replace: true}, "10 of 10")
	db.WantRows(t, `SELECT count(*), max(id) FROM t`, "10|10")
}

func TestReplaceWritesEveryRowWhateverAnEarlierRunDid(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, tenRows)
	refuse(t, db.Pool, text(numbered("id,v", "%d,b", 1, 9)+"x,b\n"), pgpour.Options{Table: "t", Key: byID})
	db.Exec(t, `DELETE FROM t WHERE id = 2`)
	load(t, db.Pool, text(numbered("id,v", "%d,b", 1, 10)), pgpour.Options{Table: "t", Key: byID, Replace: true}, pgpour.Counts{Unchanged: 8, Inserted: 1, Updated: 1})
}

func TestRowWhoseKeyATriggerChangedIsNotDeletedAsMissing(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `
		CREATE TABLE t (id text PRIMARY KEY); INSERT INTO t VALUES ('a'), ('c');
		CREATE FUNCTION fold() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.id := lower(NEW.id); RETURN NEW; END $$;
		CREATE TRIGGER fold BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION fold()`)
	refuse(t, db.Pool, text("id\na\nB\nc\n"), pgpour.Options{Table: "t", Key: byID, DeleteMissing: true}, "trigger", "nothing was deleted")
	db.WantRows(t, `TABLE t ORDER BY id`, "a", "b", "c")
}

func TestUsersSQLThatReadsTheTableSeesEveryEarlierRow(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `
		CREATE TABLE t (id int PRIMARY KEY, v int);
		CREATE FUNCTION top() RETURNS int STABLE LANGUAGE sql AS 'SELECT max(v) FROM t';
		CREATE FUNCTION above(int, int) RETURNS int STABLE LANGUAGE sql AS 'SELECT max(v) + $2 FROM t';
		CREATE OPERATOR ### (FUNCTION = above, LEFTARG = int, RIGHTARG = int);
		CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 2 * $1'`)
	const input = "id,v\n3,7\n1,7\n2,7\n"
	for _, c := range []struct{ onUpdate, updateIf, want string }{
		{"top() + 1", "", "2 3 1"}, {"old.v ### 1", "", "2 3 1"}, {"new.v", "top() = 0", "0 0 7"},
	} {
		for _, batchRows := range []int{1, 3} {
			db.Exec(t, `TRUNCATE t; INSERT INTO t SELECT generate_series(1, 3), 0`)
			opts := pgpour.Options{Table: "t", Key: byID, OnUpdate: map[string]string{"v": c.onUpdate}, UpdateIf: c.updateIf, BatchRows: batchRows, Reload: true}
			if _, err := pgpour.Load(t.Context(), db.Pool, text(input), opts); err != nil {
				t.Fatal(err)
			}
			db.WantRows(t, `SELECT v FROM t ORDER BY id`, strings.Fields(c.want)...)
		}
	}
	plan, err := pgpour.Explain(t.Context(), db.Pool, text(input),
		pgpour.Options{Table: "t", Key: byID, OnUpdate: map[string]string{"v": "twice(new.v) + extract(year FROM now())::int"}})
	if err != nil || !plan.FastPaths[0].Used {
		t.Errorf("functions that read no table: Explain = %+v, %v", plan, err)
	}
}
