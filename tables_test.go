package pgpour_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/pgtest"
)

func TestRealTablesKeepTheirRules(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		sql, input  string
		opts        pgpour.Options // by default into t, with key id
		counts      pgpour.Counts
		query, want string // by default all of t, by its first column
		since       int
	}{
		"inherited": {
			sql:   `CREATE TABLE t (id int PRIMARY KEY, v text); CREATE TABLE c () INHERITS (t); INSERT INTO c VALUES (1, 'a')`,
			input: "id,v\n1,b\n2,c\n", counts: pgpour.Counts{Updated: 1, Inserted: 1},
			query: `SELECT tableoid::regclass, * FROM t ORDER BY id`, want: "c|1|b t|2|c",
		},
		"a trigger that routes or drops rows": {
			sql: `CREATE TABLE t (id int PRIMARY KEY, v text); CREATE TABLE c () INHERITS (t);
				CREATE FUNCTION route() RETURNS trigger LANGUAGE plpgsql AS $$
					BEGIN IF NEW.v <> 'drop' THEN INSERT INTO c VALUES (NEW.*); END IF; RETURN NULL; END $$;
				CREATE TRIGGER route BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION route()`,
			input: "id,v\n1,a\n2,drop\n1,b\n", counts: pgpour.Counts{Inserted: 1, Skipped: 1, Updated: 1}, want: "1|b",
		},
		"triggers fire once for each row written": {
			sql: `CREATE TABLE t (id int PRIMARY KEY, v int CHECK (v > 0)); CREATE TABLE audit (n serial, what text);
				CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$
					BEGIN INSERT INTO audit (what) VALUES (TG_OP || NEW.v); RETURN NEW; END $$;
				CREATE TRIGGER audit BEFORE INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION audit()`,
			input: "id,v\n1,1\n1,1\n1,2\n2,-1\n1,3\n", counts: pgpour.Counts{Inserted: 1, Unchanged: 1, Updated: 2, Rejected: 1},
			query: `SELECT what FROM audit ORDER BY n`, want: "INSERT1 UPDATE2 UPDATE3",
		},
		"rules": {
			sql:   `CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE seen (id int); CREATE RULE seen AS ON INSERT TO t DO ALSO INSERT INTO seen VALUES (NEW.id)`,
			input: "id\n1\n1\n2\n", counts: pgpour.Counts{Inserted: 2, Unchanged: 1}, query: `TABLE seen`, want: "1 2",
		},
		"a deferred foreign key": {
			sql:   `CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (1); CREATE TABLE t (id int PRIMARY KEY, p int REFERENCES p DEFERRABLE INITIALLY DEFERRED)`,
			input: "id,p\n1,1\n2,2\n3,1\n", counts: pgpour.Counts{Inserted: 2, Rejected: 1}, want: "1|1 3|1",
		},
		"a deferred key": {
			sql:   `CREATE TABLE t (id int PRIMARY KEY DEFERRABLE INITIALLY DEFERRED, v text); INSERT INTO t VALUES (1, 'a')`,
			input: "id,v\n1,b\n2,c\n", counts: pgpour.Counts{Updated: 1, Inserted: 1}, want: "1|b 2|c",
		},
		"an exclusion constraint": {
			sql:   `CREATE TABLE t (id int PRIMARY KEY, r int4range, EXCLUDE USING gist (r WITH &&)); INSERT INTO t VALUES (1, '[1,5)')`,
			input: "id,r\n2,\"[4,6)\"\n1,\"[1,3)\"\n3,\"[4,6)\"\n", counts: pgpour.Counts{Rejected: 1, Updated: 1, Inserted: 1}, want: "1|[1,3) 3|[4,6)",
		},
		"an insert that takes a value before an update frees it": {
			sql:   `CREATE TABLE t (id int PRIMARY KEY, u text); CREATE UNIQUE INDEX ON t (lower(u)); INSERT INTO t VALUES (1, 'a'), (2, 'b')`,
			input: "id,u\n2,A\n1,c\n", counts: pgpour.Counts{Rejected: 1, Updated: 1}, want: "1|c 2|b",
		},
		"generated columns and identities": {
			sql:   `CREATE TABLE t (n int GENERATED ALWAYS AS IDENTITY, id text PRIMARY KEY, v int, twice int GENERATED ALWAYS AS (v * 2) STORED)`,
			input: "n,id,v,twice\n70,a,1,0\n70,a,2,0\n71,a,3,0\n", counts: pgpour.Counts{Inserted: 1, Updated: 1, Rejected: 1},
			query: `SELECT *, nextval('t_n_seq') > 70 FROM t`, want: "70|a|2|4|t",
		},
		"citext outside the search path": {
			sql:   `CREATE SCHEMA ext; CREATE EXTENSION citext SCHEMA ext; CREATE TABLE t (id ext.citext PRIMARY KEY); INSERT INTO t VALUES ('Bob')`,
			input: "id\nBob\nBOB\n", counts: pgpour.Counts{Unchanged: 1, Updated: 1}, want: "BOB",
		},
		"a collation that is not deterministic": {
			sql: `CREATE COLLATION ci (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
				CREATE TABLE t (id text, v int); CREATE UNIQUE INDEX ON t (id COLLATE ci)`,
			input: "id,v\nÉté,1\nété,2\n", counts: pgpour.Counts{Inserted: 1, Updated: 1}, want: "été|2",
		},
		"numbers that are equal but written differently": {
			sql:   `CREATE TABLE t (id numeric PRIMARY KEY, v int)`,
			input: "id,v\n1.0,1\n1.00,2\n", counts: pgpour.Counts{Inserted: 1, Updated: 1}, want: "1.00|2",
		},
		"NULLS NOT DISTINCT": {
			sql:  `CREATE TABLE t (id int, v int, UNIQUE NULLS NOT DISTINCT (id)); INSERT INTO t VALUES (NULL, 0), (7, 0), (8, 0)`,
			opts: pgpour.Options{Table: "t", Key: byID, DeleteMissing: true}, since: 150000,
			input: "id,v\n,1\n7,0\n", counts: pgpour.Counts{Updated: 1, Unchanged: 1, Deleted: 1}, want: "7|0 NULL|1",
		},
		"domains judge only rows that are written": {
			sql: `CREATE DOMAIN positive AS int NOT NULL DEFAULT 5 CHECK (VALUE > 0); CREATE DOMAIN code AS varchar(3);
				CREATE TABLE t (id code PRIMARY KEY, ver positive, v positive); INSERT INTO t VALUES ('a', 2, 1)`,
			opts:   pgpour.Options{Table: "t", Key: byID, Newer: "ver"},
			input:  `{"id":"a","ver":1,"v":-1}` + "\n" + `{"id":"a","ver":3}` + "\n" + `{"id":"b","ver":1}` + "\n" + `{"id":"c","ver":1,"v":0}` + "\n" + `{"id":"long"}`,
			counts: pgpour.Counts{Stale: 1, Updated: 1, Inserted: 1, Rejected: 2}, want: "a|3|1 b|1|5",
		},
		"a check that reads the table": {
			sql: `CREATE TABLE t (id int PRIMARY KEY);
				CREATE FUNCTION room() RETURNS bool STABLE LANGUAGE sql AS 'SELECT count(*) < 2 FROM t'; ALTER TABLE t ADD CHECK (room())`,
			input: "id\n3\n2\n1\n", counts: pgpour.Counts{Inserted: 2, Rejected: 1}, want: "2 3",
		},
		"names that need quotes": {
			sql:   `CREATE SCHEMA "My.App"; CREATE TABLE "My.App"."Order ""Items"" $$" ("Id'\" serial PRIMARY KEY, "select" text CHECK ("select" <> 'x'), "new" int, "%s" int)`,
			opts:  pgpour.Options{Table: `"My.App"."Order ""Items"" $$"`, Key: []string{`Id'\`}},
			input: "Id'\\,select,new,%s\n9,a,1,2\n9,x,1,2\n9,b,1,2\n", counts: pgpour.Counts{Inserted: 1, Rejected: 1, Updated: 1},
			query: `TABLE "My.App"."Order ""Items"" $$"`, want: "9|b|1|2",
		},
		"a view": {
			sql:  `CREATE TABLE t (id int); CREATE VIEW "Small" AS SELECT * FROM t WHERE id < 5 WITH CHECK OPTION`,
			opts: pgpour.Options{Table: "Small"}, input: "id\n1\n9\n", counts: pgpour.Counts{Inserted: 1, Rejected: 1}, want: "1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := pgtest.New(t, "")
			if db.Version < c.since || strings.Contains(c.sql, "icu") && db.Rows(t, `SELECT count(*) FROM pg_collation WHERE collprovider = 'i'`)[0] == "0" {
				t.Skip("this server does not have the feature")
			}
			db.Exec(t, c.sql)
			if c.opts.Table == "" {
				c.opts = pgpour.Options{Table: "t", Key: byID}
			}
			if c.query == "" {
				c.query = `TABLE t ORDER BY 1`
			}
			c.opts.Rejects = filepath.Join(t.TempDir(), "bad")
			load(t, db.Pool, text(c.input), c.opts, c.counts)
			db.WantRows(t, c.query, strings.Fields(c.want)...)
		})
	}
}

func TestRowSecurityHolds(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `
		CREATE TABLE t (id int PRIMARY KEY, org text, v int);
		INSERT INTO t VALUES (1, 'ours', 0), (2, 'theirs', 0), (3, 'shared', 0), (6, 'ours', 0);
		ALTER TABLE t ENABLE ROW LEVEL SECURITY;
		CREATE POLICY own ON t USING (org = 'ours'); CREATE POLICY shared ON t FOR SELECT USING (org = 'shared')`)
	role := db.Role(t, `GRANT ALL ON t TO {role}`)
	opts := pgpour.Options{Table: "t", Key: byID, Rejects: filepath.Join(t.TempDir(), "bad")}

	load(t, role.Pool, text("id,org,v\n1,ours,1\n2,ours,1\n3,shared,0\n3,shared,1\n4,theirs,1\n5,ours,1\n"), opts,
		pgpour.Counts{Updated: 1, Unchanged: 1, Inserted: 1, Rejected: 3})
	db.WantRows(t, `TABLE t ORDER BY id`, "1|ours|1", "2|theirs|0", "3|shared|0", "5|ours|1", "6|ours|0")

	load(t, role.Pool, text("id,org\n7,ours\n8,ours\n"), pgpour.Options{Table: "t", Replace: true}, pgpour.Counts{Inserted: 2, Deleted: 3})
	db.WantRows(t, `SELECT id FROM t ORDER BY id`, "2", "3", "7", "8")
}

func TestEachMissingRightOrIndexNamesTheStatementThatFixesIt(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id serial, v text, secret text); INSERT INTO t VALUES (1, 'a'), (2, 'a')`)
	db.Exec(t, "REVOKE TEMPORARY ON DATABASE "+db.Name+" FROM PUBLIC")
	role := db.Role(t, "")
	opts, input := pgpour.Options{Table: "t", Key: byID, DeleteMissing: true}, "id,v\n1,b\n20000,c\n"

	for _, statement := range []string{"GRANT TEMPORARY", "CREATE UNIQUE INDEX", "GRANT DELETE", "GRANT INSERT"} {
		e := refuse(t, role.Pool, text(input), opts, statement).err
		db.WantRows(t, `SELECT count(*), max(v) FROM t`, "2|a")
		db.Exec(t, e.Hint)
	}

	load(t, role.Pool, text(input), opts, pgpour.Counts{Updated: 1, Inserted: 1, Deleted: 1})
	role.WantRows(t, `SELECT nextval('t_id_seq'), has_column_privilege('t', 'secret', 'SELECT')`, "20001|f")
}

func TestSequencesEndAboveSuppliedIDsAndNeverMoveBack(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `
		CREATE TABLE t (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, v int);
		CREATE TABLE down (id int GENERATED BY DEFAULT AS IDENTITY (INCREMENT -10))`)
	for _, step := range []struct {
		table, input string
		atomic       bool
		next         string
	}{
		{"t", "id\n1\n", false, "2"},
		{"t", "id\n40\n7\n", false, "41"},
		{"t", "id\n9\n", false, "42"},
		{"t", "id\n5000000000\n", false, "5000000001"},
		{"t", "id\n6000000000\n", true, "6000000001"},
		{"down", "id\n-35\n-2\n", false, "-41"},
	} {
		if _, err := pgpour.Load(t.Context(), db.Pool, text(step.input), pgpour.Options{Table: step.table, Atomic: step.atomic}); err != nil {
			t.Fatal(err)
		}
		db.WantRows(t, "SELECT nextval('"+step.table+"_id_seq')", step.next)
	}

	// A transaction that has drawn an id keeps the sequence from being locked.
	commit := hold(t, db, `INSERT INTO t (v) VALUES (0)`)
	load(t, db.Pool, text("id,v\n6000050000,1\n,2\n"), pgpour.Options{Table: "t"}, pgpour.Counts{Inserted: 2})
	commit()
	db.WantRows(t, `SELECT id FROM t WHERE v IS NOT NULL ORDER BY v`, "6000000002", "6000050000", "6000050001")
}

func TestRejectedRowDoesNotUseUpTheSequence(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id serial PRIMARY KEY, n int CHECK (n > 0))`)
	opts := pgpour.Options{Table: "t", Key: byID, Rejects: filepath.Join(t.TempDir(), "bad")}
	load(t, db.Pool, text("id,n\n7,1\n2147483647,-1\n500000000,1\n"), opts, pgpour.Counts{Inserted: 2, Rejected: 1})
	db.WantRows(t, `SELECT nextval('t_id_seq')`, "500000001")
}
