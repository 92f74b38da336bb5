package pgpour_test

import (
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/pgtest"
)

func TestDeletionNeverReachesARowThatTheInputHas(t *testing.T) {
	t.Parallel()
	for action, harm := range map[string]string{"CASCADE": "delete 9 rows", "SET NULL": "change rows", "SET DEFAULT": "change rows"} {
		db := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, up int REFERENCES t ON DELETE `+action+`);
			INSERT INTO t VALUES (1, NULL); INSERT INTO t SELECT generate_series(2, 10), 1`)
		for _, opts := range []pgpour.Options{{DeleteMissing: true}, {Replace: true}, {DeleteMissing: true, DryRun: true}} {
			opts.Table, opts.Key = "t", byID
			refuse(t, db.Pool, text(numbered("id,up", "%d,1", 2, 10)), opts, harm, "nothing was deleted")
		}
		db.WantRows(t, `SELECT count(*), count(up) FROM t`, "10|9")

		// A whole branch may go.
		db.Exec(t, `INSERT INTO t VALUES (11, NULL), (12, 11)`)
		load(t, db.Pool, text("id,up\n1,\n"+numbered("", "%d,1", 2, 10)), pgpour.Options{Table: "t", Key: byID, DeleteMissing: true, Reload: true},
			pgpour.Counts{Unchanged: 10, Deleted: 2})
	}
}

func TestCascadesAreCountedNamedAndLimited(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `
		CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3);
		CREATE TABLE child (id int PRIMARY KEY, t int REFERENCES t ON DELETE CASCADE); INSERT INTO child VALUES (1, 3), (2, 3), (3, 1);
		CREATE TABLE leaf (child int REFERENCES child ON DELETE CASCADE) PARTITION BY LIST (child);
		CREATE TABLE leaf_rest PARTITION OF leaf DEFAULT; INSERT INTO leaf VALUES (1), (1), (2), (3);
		CREATE TABLE note (t int REFERENCES t ON DELETE SET NULL); INSERT INTO note VALUES (3)`)
	role := db.Role(t, `GRANT ALL ON t TO {role}`)
	opts := pgpour.Options{Table: "t", Key: byID, DeleteMissing: true, MaxDelete: new(int64(5))}
	refuse(t, role.Pool, text("id\n1\n2\n"), opts, "2 of public.child and 3 of public.leaf", "--max-delete 6")

	opts.MaxDelete = new(int64(6))
	want := []pgpour.Cascade{{Table: "public.child", Deleted: 2}, {Table: "public.leaf", Deleted: 3}, {Table: "public.note", Updated: 1}}
	for _, opts.DryRun = range []bool{true, false} {
		db.WantRows(t, `SELECT count(*) FROM leaf`, "4")
		if res := load(t, role.Pool, text("id\n1\n2\n"), opts, pgpour.Counts{Unchanged: 2, Deleted: 1}); !slices.Equal(res.Cascades, want) {
			t.Errorf("Cascades = %v, want %v", res.Cascades, want)
		}
	}
	db.WantRows(t, `SELECT count(*) FROM leaf`, "1")
}

func TestCascadeBeyondTheScopeIsCounted(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, up int REFERENCES t ON DELETE CASCADE);
		INSERT INTO t VALUES (1, NULL), (2, NULL), (3, NULL), (4, NULL), (100, 4)`)
	load(t, db.Pool, text("id\n1\n2\n3\n"), pgpour.Options{Table: "t", Key: byID, DeleteMissing: true, DeleteWhere: "id < 100"}, pgpour.Counts{Unchanged: 3, Deleted: 2})
}

func TestSelfLookupSeesTheRowsBeforeItAndNoOthers(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ rows, want string }{
		{"1,OLD,\n3,C,A\n", "1:OLD: 2:B:"},
		{"3,C,A\n1,OLD,\n", "1:OLD: 2:B: 3:C:1"},
		{"1,X,\n3,C,A\n1,A,\n4,D,A\n", "1:A: 2:B: 4:D:1"},
		{"1,X,\n2,A,\n3,C,A\n4,D,X\n5,E,B\n", "1:X: 2:A: 3:C:2 4:D:1"},
		{"3,C,D\n4,D,A\n5,E,D\n", "1:A: 2:B: 4:D:1 5:E:4"},
	} {
		db := pgtest.New(t, `CREATE TABLE e (id int PRIMARY KEY, code text UNIQUE, boss_id int REFERENCES e)`)
		for _, rows := range []int{1, 2, 100} {
			db.Exec(t, `TRUNCATE e; INSERT INTO e VALUES (1, 'A'), (2, 'B')`)
			opts := pgpour.Options{Table: "e", Key: byID, Lookup: map[string]string{"boss_id": "e.code:boss"}, BatchRows: rows, Reload: true, Rejects: filepath.Join(t.TempDir(), "bad")}
			if _, err := pgpour.Load(t.Context(), db.Pool, text("id,code,boss\n"+c.rows), opts); err != nil {
				t.Fatal(err)
			}
			db.WantRows(t, `SELECT string_agg(concat(id, ':', code, ':', boss_id), ' ' ORDER BY id) FROM e`, c.want)
		}
	}
}

func TestKeylessLoadWithASelfLookupResumes(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE e (id serial PRIMARY KEY, code text, boss_id int REFERENCES e)`)
	opts := pgpour.Options{Table: "e", Lookup: map[string]string{"boss_id": "e.code:boss"}}
	refuse(t, db.Pool, text("code,boss\na,\nb,a\nc,x\n"), opts, `"x"`)
	load(t, db.Pool, text("code,boss\na,\nb,a\nc,b\n"), opts, pgpour.Counts{Resumed: 2, Inserted: 1})
}

func TestParentsAreMadeOnlyForRowsThatAreWritten(t *testing.T) {
	t.Parallel()
	const input = "id,p,n\n1,good,1\n9,stale,1\n2,tpyo,-1\n3,later,1\n4,x,1\n5,good,-1\n"
	for _, rows := range []int{1, 2, 100} {
		db := pgtest.New(t, `CREATE TABLE p (id serial PRIMARY KEY, code text UNIQUE CHECK (code <> 'x'));
			CREATE TABLE c (id int PRIMARY KEY, p_id int REFERENCES p, n int CHECK (n > 0)); INSERT INTO c VALUES (9, NULL, 5)`)
		opts := pgpour.Options{Table: "c", Key: byID, Newer: "n", Lookup: map[string]string{"p_id": "p.code"}, CreateParents: true, BatchRows: rows}
		if r := refuse(t, db.Pool, text(input), opts, "c_n_check"); r.err.Line != 4 {
			t.Errorf("stopped at line %d", r.err.Line)
		}
		db.WantRows(t, `SELECT code FROM p`, "good")

		opts.Rejects = filepath.Join(t.TempDir(), "bad")
		res := load(t, db.Pool, text(input), opts, pgpour.Counts{Resumed: 2, Inserted: 1, Rejected: 3})
		db.WantRows(t, `SELECT code, c.id FROM p LEFT JOIN c ON p_id = p.id ORDER BY p.id`, "good|1", "later|3")
		if i := slices.IndexFunc(res.Warnings, func(w pgpour.Warning) bool { return w.Code == "created_parent" }); i < 0 || res.Warnings[i].Count != 1 {
			t.Errorf("Warnings = %v, want one parent created", res.Warnings)
		}
		if bad := read(t, opts.Rejects); !strings.Contains(bad, "refuses a new row") || strings.Contains(bad, "foreign key") {
			t.Errorf("rejects = %s", bad)
		}
	}
}

func TestBatchThatIsTriedAgainDrawsNoMoreIDsForItsParents(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE p (id serial PRIMARY KEY, code text); CREATE TABLE c (p_id int REFERENCES p, n int CHECK (n > 0))`)
	opts := pgpour.Options{Table: "c", Lookup: map[string]string{"p_id": "p.code"}, CreateParents: true, Rejects: filepath.Join(t.TempDir(), "bad")}
	load(t, db.Pool, text("p,n\na,1\nb,-1\nc,1\n"), opts, pgpour.Counts{Inserted: 2, Rejected: 1})
	db.WantRows(t, `SELECT id, code FROM p ORDER BY id`, "1|a", "3|c")
}

func TestConcurrentLoadsCreateEachParentOnce(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE p (id serial PRIMARY KEY, code text); CREATE TABLE c (p_id int REFERENCES p, n int)`)
	opts := pgpour.Options{Table: "c", Lookup: map[string]string{"p_id": "p.code"}, CreateParents: true, BatchRows: 5}
	var waits []func() (pgpour.Result, error)
	for n := range 4 {
		waits = append(waits, inBackground(t, db.Pool, text(numbered("p,n", fmt.Sprintf("c%%d,%d", n), 1, 100)), opts))
	}
	for _, wait := range waits {
		if _, err := wait(); err != nil {
			t.Fatal(err)
		}
	}
	db.WantRows(t, `SELECT count(*), count(DISTINCT code), nextval('p_id_seq') FROM p`, "100|100|101")
}

func TestParentMayBeAPartOfTheKey(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE p (id serial PRIMARY KEY, code text UNIQUE); CREATE TABLE c (p_id int REFERENCES p, k int, n int, PRIMARY KEY (p_id, k))`)
	opts := pgpour.Options{Table: "c", Key: []string{"p_id", "k"}, Lookup: map[string]string{"p_id": "p.code"}, CreateParents: true, DeleteMissing: true}
	for _, opts.DryRun = range []bool{true, false} {
		load(t, db.Pool, text("p,k,n\nz,1,1\na,1,1\nz,1,2\n"), opts, pgpour.Counts{Inserted: 2, Updated: 1})
	}
	db.WantRows(t, `SELECT p.id, code, n FROM p JOIN c ON p_id = p.id ORDER BY 1`, "1|z|2", "2|a|1")
}

func TestViewIsLoadedAsItsTableIs(t *testing.T) {
	t.Parallel()
	for _, view := range []string{
		`CREATE VIEW v AS TABLE t`,
		`CREATE VIEW v AS SELECT state, (SELECT max(n) FROM other) AS "{odd}", id, n FROM t WHERE NOT EXISTS (SELECT n FROM other)`,
		`CREATE VIEW u (a, b, c) AS SELECT n, id, state FROM t; CREATE VIEW v AS SELECT a AS n, b AS id, c AS state FROM u`,
	} {
		db := pgtest.New(t, `CREATE TABLE t (id serial PRIMARY KEY, state text DEFAULT 'new', n int); CREATE TABLE other (n int);`+view)
		load(t, db.Pool, text(`{"n":1}`), pgpour.Options{Table: "v", DryRun: true}, pgpour.Counts{Inserted: 1})
		db.WantRows(t, `SELECT is_called FROM t_id_seq`, "f")
		load(t, db.Pool, text(`{"id":40,"state":"a","n":1}`+"\n"+`{"n":2}`), pgpour.Options{Table: "v"}, pgpour.Counts{Inserted: 2})
		db.WantRows(t, `SELECT id, state, nextval('t_id_seq') FROM t WHERE n = 2`, "41|new|42")
	}
}

func TestDryRunThroughAViewThatHidesTheIDDrawsNone(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n int);
		CREATE VIEW u AS SELECT n AS m FROM t WHERE n > 0 WITH CHECK OPTION; CREATE VIEW v AS SELECT m AS k FROM u`)
	opts := pgpour.Options{Table: "v", DryRun: true}
	load(t, db.Pool, text("k\n1\n2\n"), opts, pgpour.Counts{Inserted: 2})
	refuse(t, db.Pool, text("k\n1\n-2\n"), opts, "check option")
	db.WantRows(t, `SELECT is_called FROM t_id_seq`, "f")
}

func TestApplicationsNextInsertWorksHoweverItDrawsIDs(t *testing.T) {
	t.Parallel()
	const partition = ` PARTITION BY RANGE (id); CREATE TABLE part PARTITION OF t DEFAULT`
	for _, c := range []struct{ table, into string }{
		{`(id numeric(20) PRIMARY KEY DEFAULT nextval('s'))`, "t"},
		{`(id numeric(12,2) PRIMARY KEY DEFAULT nextval('s')::numeric(12,2))`, "t"},
		{`(id int PRIMARY KEY DEFAULT nextval('s')::int)`, "t"},
		{`(id int PRIMARY KEY DEFAULT nextval('s'::text))`, "t"},
		{`(id text PRIMARY KEY DEFAULT nextval('s'))`, "t"},
		{`(id int GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY)` + partition, "part"},
		{`(id serial PRIMARY KEY)` + partition, "part"},
	} {
		db := pgtest.New(t, `CREATE SEQUENCE s; CREATE TABLE t `+c.table)
		load(t, db.Pool, text("id\n1\n20000\n3\n"), pgpour.Options{Table: c.into, Key: byID}, pgpour.Counts{Inserted: 3})
		db.WantRows(t, `INSERT INTO t DEFAULT VALUES RETURNING id::int`, "20001")
	}
}

func TestSchemaWithoutUsageHindersNoLoad(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `
		CREATE SCHEMA closed; CREATE SEQUENCE closed.s; CREATE TYPE closed.mood AS ENUM ('ok', 'sad'); CREATE DOMAIN closed.feeling AS closed.mood;
		CREATE TYPE closed.pair AS (a int, b int);
		CREATE TABLE t (id int PRIMARY KEY DEFAULT nextval('closed.s'), mood closed.mood UNIQUE DEFAULT 'sad', moods closed.mood[], f closed.feeling, pair closed.pair)`)
	role := db.Role(t, `GRANT ALL ON t TO {role}; GRANT USAGE ON SEQUENCE closed.s TO {role}`)
	byMood := pgpour.Options{Table: "t", Key: []string{"mood"}, DeleteMissing: true}
	for _, byMood.DryRun = range []bool{true, false} {
		load(t, role.Pool, text("mood,f\nok,ok\n"), byMood, pgpour.Counts{Inserted: 1})
	}
	load(t, role.Pool, text("mood,f\nok,sad\n"), byMood, pgpour.Counts{Updated: 1})
	load(t, role.Pool, text(`{"id":1,"mood":"ok","moods":["ok"],"pair":"(1,2)"}`+"\n"+`{"id":9000,"f":"ok"}`), pgpour.Options{Table: "t", Key: byID}, pgpour.Counts{Inserted: 1, Updated: 1})
	db.WantRows(t, `SELECT *, nextval('closed.s') FROM t ORDER BY id`, "1|ok|{ok}|sad|(1,2)|9001", "9000|sad|NULL|ok|NULL|9002")
}

// foreignTable returns a database whose table t is that of remote.
func foreignTable(t *testing.T, remote *pgtest.DB) *pgtest.DB {
	t.Helper()
	u, err := url.Parse(remote.URL)
	if err != nil {
		t.Fatal(err)
	}
	password, _ := u.User.Password()
	return pgtest.New(t, fmt.Sprintf(`
		CREATE EXTENSION postgres_fdw;
		CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '%s', port '%s', dbname '%s');
		CREATE USER MAPPING FOR PUBLIC SERVER far OPTIONS (user '%s', password '%s');
		CREATE FOREIGN TABLE t (n int) SERVER far`, u.Hostname(), u.Port(), remote.Name, u.User.Username(), password))
}

func TestForeignTableGetsAllRowsOrNone(t *testing.T) {
	t.Parallel()
	remote := pgtest.New(t, `CREATE TABLE t (n int CHECK (n > 0))`)
	db, opts := foreignTable(t, remote), pgpour.Options{Table: "t", BatchRows: 2}
	refuse(t, db.Pool, text("n\n1\n2\n3\n-4\n"), opts, "t_n_check")
	remote.WantRows(t, `SELECT count(*) FROM t`, "0")
	load(t, db.Pool, text("n\n1\n2\n3\n4\n"), opts, pgpour.Counts{Inserted: 4})
	refuse(t, db.Pool, text("n\n1\n2\n3\n4\n"), opts, "was loaded")
	remote.WantRows(t, `SELECT count(*) FROM t`, "4")
}

func TestForeignCommitThatIsInDoubtIsNotRepeated(t *testing.T) {
	t.Parallel()
	remote := pgtest.New(t, `CREATE TABLE t (n int);
		CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END $$;
		CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON t INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION pause()`)
	db := foreignTable(t, remote)
	release := hold(t, remote, `SELECT pg_advisory_xact_lock(1)`)
	wait := inBackground(t, db.Pool, pgpour.Files(save(t, t.TempDir(), "in.csv", "n\n1\n2\n")), pgpour.Options{Table: "t"})
	await(t, remote, someoneWaits)
	db.Exec(t, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Extension'`)
	release()
	if _, err := wait(); err == nil || !strings.Contains(err.Error(), "a foreign table commits by itself") {
		t.Errorf("Load error = %v, want it in doubt", err)
	}
	await(t, remote, `SELECT count(*) = 2 FROM t`)
}
