package pgpour_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/pgtest"
)

const (
	parentTable = `CREATE TABLE parent (id int PRIMARY KEY, n int, UNIQUE (id, n)); INSERT INTO parent VALUES (1, 1), (3, 3);`
	childTable  = `CREATE TABLE t (id int PRIMARY KEY, p int REFERENCES parent, n int);`
	refuseTwo   = `CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF NEW.id = 2 THEN RAISE 'no'; END IF; RETURN NEW; END $$;`
	orphan      = "id,p\n1,1\n2,2\n"
)

// perBatch returns why foreign keys are not checked once per batch, or "".
func perBatch(t *testing.T, db pgpour.DB, input string) string {
	t.Helper()
	plan, err := pgpour.Explain(t.Context(), db, text(input), pgpour.Options{Table: "t"})
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range plan.FastPaths {
		if strings.HasPrefix(path.Path, "foreign keys") {
			return path.Declined
		}
	}
	t.Fatal("the plan does not mention foreign keys")
	return ""
}

// Each case is a line of the allow-list, or a table that passes it. In each,
// the input's second row must be refused.
func TestBadDataIsRefusedWhereverForeignKeysAreChecked(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		sql, input, declined string
		grants               string // load as a role that has these
		since                int
	}{
		"allowed": {sql: parentTable + childTable, input: orphan},
		"allowed, composite": {
			sql: parentTable + `CREATE TABLE t (id int, p int, n int, FOREIGN KEY (p, n) REFERENCES parent (id, n))`, input: "id,p,n\n1,9,\n2,1,3\n"},
		"allowed, with a check": {sql: parentTable + childTable + `ALTER TABLE t ADD CHECK (id <> 2)`, input: "id,p\n1,1\n2,1\n"},
		"a role that may not set the parameter": {
			sql: parentTable + childTable, input: orphan, grants: `GRANT ALL ON t, parent TO {role}`, declined: "session_replication_role"},
		"a role that may not lock the parent": {
			sql: parentTable + childTable, input: orphan, since: 150000, declined: "may not SELECT and UPDATE",
			grants: `GRANT ALL ON t TO {role}; GRANT SELECT ON parent TO {role}; GRANT SET ON PARAMETER session_replication_role TO {role}`},
		"a partitioned table": {
			sql:   parentTable + `CREATE TABLE t (id int, p int REFERENCES parent) PARTITION BY LIST (id); CREATE TABLE t1 PARTITION OF t DEFAULT`,
			input: orphan, declined: "partitioned"},
		"a table with rules": {sql: parentTable + childTable + `CREATE RULE r AS ON DELETE TO t DO NOTHING`, input: orphan, declined: "rules"},
		"a table with row security": {
			sql: parentTable + childTable + `ALTER TABLE t ENABLE ROW LEVEL SECURITY`, input: orphan, declined: "row security"},
		"a parent whose child has the row": {
			sql: parentTable + childTable + `CREATE TABLE heir () INHERITS (parent); INSERT INTO heir VALUES (2)`, input: orphan, declined: "has a parent with"},
		"a partitioned parent": {
			sql:   `CREATE TABLE parent (id int PRIMARY KEY) PARTITION BY LIST (id); CREATE TABLE p1 PARTITION OF parent DEFAULT; INSERT INTO parent VALUES (1);` + childTable,
			input: orphan, declined: "has a parent with"},
		"a parent with row security": {
			sql: parentTable + childTable + `ALTER TABLE parent ENABLE ROW LEVEL SECURITY`, input: orphan, declined: "has a parent with"},
		"an extension that routes writes": {
			sql: parentTable + childTable + `CREATE EXTENSION citext; UPDATE pg_extension SET extname = 'citus' WHERE extname = 'citext'`, input: orphan, declined: "Citus"},
		"a user's trigger": {
			sql:   parentTable + childTable + refuseTwo + `CREATE TRIGGER refuse AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION refuse()`,
			input: "id,p\n1,1\n2,1\n", declined: "an INSERT trigger"},
		"a deferrable unique key": {
			sql: parentTable + childTable + `ALTER TABLE t ADD UNIQUE (n) DEFERRABLE`, input: "id,p,n\n1,1,5\n2,1,5\n", declined: "INSERT trigger"},
		"a default that writes elsewhere": {
			sql: parentTable + childTable + `CREATE TABLE side (p int REFERENCES parent); CREATE SEQUENCE s;
				CREATE FUNCTION side() RETURNS int LANGUAGE sql AS 'INSERT INTO side SELECT count(*) + 1 FROM side RETURNING p'; ALTER TABLE t ALTER n SET DEFAULT side()`,
			input: "id,p\n1,1\n2,1\n", declined: "user's function"},
		"a domain's check that writes elsewhere": {
			sql: parentTable + `CREATE TABLE side (p int REFERENCES parent);
				CREATE FUNCTION side(int) RETURNS bool LANGUAGE sql AS 'INSERT INTO side VALUES ($1); SELECT true';
				CREATE DOMAIN noted AS int CHECK (side(VALUE)); CREATE TABLE t (id noted, p int REFERENCES parent)`,
			input: "id,p\n1,1\n2,1\n", declined: "user's function"},
		"MATCH FULL": {
			sql:   parentTable + `CREATE TABLE t (id int, p int, n int, FOREIGN KEY (p, n) REFERENCES parent (id, n) MATCH FULL)`,
			input: "id,p,n\n1,1,1\n2,1,\n", declined: "MATCH FULL"},
		"a deferrable key": {sql: parentTable + `CREATE TABLE t (id int, p int REFERENCES parent DEFERRABLE)`, input: orphan, declined: "deferrable"},
		"a temporal key": {
			sql: `CREATE TABLE parent (id int4range, during int4range, PRIMARY KEY (id, during WITHOUT OVERLAPS)); INSERT INTO parent VALUES ('[1,2)', '[1,5)');
				CREATE TABLE t (id int, p int4range, during int4range, FOREIGN KEY (p, PERIOD during) REFERENCES parent)`,
			input: "id;p;during\n1;[1,2);[1,3)\n2;[1,2);[4,9)\n", declined: "temporal", since: 180000},
		"a self-reference": {sql: `CREATE TABLE t (id int PRIMARY KEY, p int REFERENCES t)`, input: "id,p\n1,1\n2,3\n3,1\n"},
		"a column that the server fills": {
			sql: parentTable + `CREATE TABLE t (id int, p int GENERATED ALWAYS AS (id) STORED REFERENCES parent)`, input: "id\n1\n2\n", declined: "the server fills"},
		"another type than the parent's": {
			sql: parentTable + `CREATE TABLE t (id int, p bigint REFERENCES parent)`, input: "id,p\n1,1\n2,4294967297\n", declined: "differs from its parent"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := pgtest.New(t, "")
			if db.Version < c.since {
				t.Skip("this server does not have the feature")
			}
			db.Exec(t, c.sql)
			as := db
			if c.grants != "" {
				as = db.Role(t, c.grants+"; GRANT CREATE ON DATABASE "+db.Name+" TO {role}")
			}
			if why := perBatch(t, as.Pool, c.input); !strings.Contains(why, c.declined) || c.declined == "" && why != "" {
				t.Errorf("declined because %q, want %q", why, c.declined)
			}
			refuse(t, as.Pool, text(c.input), pgpour.Options{Table: "t"}, "input:3")
			db.WantRows(t, `SELECT id FROM t`, "1")
		})
	}
}

func TestCallersTransactionKeepsItsTriggers(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, parentTable+childTable)
	err := pgx.BeginFunc(t.Context(), db.Pool, func(tx pgx.Tx) error {
		if why := perBatch(t, tx, orphan); !strings.Contains(why, "caller's") {
			t.Errorf("declined because %q, want the caller's transaction", why)
		}
		refuse(t, tx, text(orphan), pgpour.Options{Table: "t"}, "input:3")
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestParentDeletedMeanwhileLeavesNoOrphan(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, parentTable+childTable)
	commit := hold(t, db, `DELETE FROM parent WHERE id = 3`)
	wait := inBackground(t, db.Pool, text("id,p\n1,1\n2,3\n"), pgpour.Options{Table: "t"})
	await(t, db, someoneWaits)
	commit()

	_, err := wait()
	if e, _ := errors.AsType[*pgpour.Error](err); e == nil || e.Line != 3 {
		t.Errorf("Load error = %v, want a bad row at line 3", err)
	}
	db.WantRows(t, `SELECT id FROM t`, "1")
}

func TestRuleAddedDuringTheLoadIsNotSkipped(t *testing.T) {
	t.Parallel()
	for name, ddl := range map[string]string{
		"trigger":     `CREATE TRIGGER refuse AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION refuse()`,
		"foreign key": `ALTER TABLE t ADD FOREIGN KEY (n) REFERENCES parent`,
	} {
		t.Run(name, func(t *testing.T) {
			db := pgtest.New(t, parentTable+childTable+refuseTwo)
			r, w := io.Pipe()
			wait := inBackground(t, db.Pool, pgpour.Reader(r), pgpour.Options{Table: "t", BatchRows: 1000})
			if _, err := io.WriteString(w, numbered("id,p,n", "%d,1,1", 10, 200000)); err != nil {
				t.Fatal(err)
			}
			await(t, db, `SELECT count(*) > 0 FROM t`)
			db.Exec(t, ddl)
			if _, err := io.WriteString(w, "2,1,2\n"); errors.Join(err, w.Close()) != nil {
				t.Fatal(err)
			}
			if _, err := wait(); err == nil {
				t.Error("the bad row was accepted")
			}
			db.WantRows(t, `SELECT count(*), min(id) FROM t`, "199991|10")
		})
	}
}
