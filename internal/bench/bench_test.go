package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/spec"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const scratchSchemas = `SELECT nspname FROM pg_namespace WHERE nspname LIKE 'pgpour%'`

func options(t *testing.T, load spec.Options, methods ...string) Options {
	t.Helper()
	return Options{Load: engine.Job{Options: load}, Runs: 1, MaxTime: time.Minute, Methods: methods}
}

// compare runs a comparison on a file with this content.
func compare(ctx context.Context, t *testing.T, db *pgtest.DB, content string, opts Options) (*Report, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "input")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	opts.Patterns = []string{path}
	return Run(ctx, db.Pool, opts)
}

// agree runs a comparison, and wants every method to leave the same table.
func agree(t *testing.T, db *pgtest.DB, input string, opts Options) *Report {
	t.Helper()
	r, err := compare(t.Context(), t, db, input, opts)
	if err != nil {
		t.Fatal(err)
	}
	if !r.SameTable {
		t.Errorf("the methods disagree:\n%s", strings.Join(r.Remarks(), "\n"))
	}
	return r
}

func TestAllMethodsLeaveTheSameTable(t *testing.T) {
	t.Parallel()
	const (
		plain   = `CREATE TABLE t (id int PRIMARY KEY, v text, n int DEFAULT 7); INSERT INTO t VALUES (1, 'stored', 5), (2, 'same', NULL)`
		repeats = "id,v,n\n1,a,4\n2,same,\n3,b,2\n3,c,1\n4,\"tab\tand\nline\\\",3\n1,d,6\n3,e,2\n"
		sparse  = `{"id":1,"n":9}` + "\n" + `{"id":3}` + "\n" + `{"id":3,"v":"x"}` + "\n" + `{"id":2,"v":null}` + "\n" + `{"id":3,"n":1}` + "\n"
	)
	id := []string{"id"}
	for name, c := range map[string]struct {
		setup, input string
		load         spec.Options
	}{
		"no key":                         {plain, "id,v\n3,a\n4,\n5,c\n", spec.Options{}},
		"repeated keys":                  {plain, repeats, spec.Options{Key: id}},
		"newer":                          {plain, repeats, spec.Options{Key: id, Newer: "n"}},
		"skip known":                     {plain, repeats, spec.Options{Key: id, OnConflict: spec.Skip}},
		"skip missing":                   {plain, repeats, spec.Options{Key: id, OnMissing: spec.Skip}},
		"update columns":                 {plain, repeats, spec.Options{Key: id, UpdateColumns: []string{"v"}}},
		"SQL":                            {plain, repeats, spec.Options{Key: id, OnUpdate: map[string]string{"n": "old.n + new.n"}, UpdateIf: "new.v <> 'c'"}},
		"the time":                       {plain, repeats, spec.Options{Key: id, OnUpdate: map[string]string{"v": "now()::text"}}},
		"chance":                         {plain, repeats, spec.Options{Key: id, Compute: map[string]string{"n": "(random() * 1e6)::int"}}},
		"an old row that breaks a check": {plain + "; ALTER TABLE t ADD CHECK (v <> 'stored') NOT VALID", repeats, spec.Options{Key: id}},
		"absent values":                  {plain, sparse, spec.Options{Key: id}},
		"bad rows":                       {plain + "; ALTER TABLE t ADD CHECK (n < 6)", repeats + "x,y,z\n", spec.Options{Key: id, Rejects: "unused.csv"}},
		"create":                         {"", repeats, spec.Options{Key: id, Create: true}},
		"evolve":                         {plain, "id,extra\n1,a\n3,b\n", spec.Options{Key: id, Evolve: true}},
		"partitions, odd names and types": {`
			CREATE TYPE mood AS ENUM ('up', 'down'); CREATE TYPE pair AS (a int, b text); CREATE DOMAIN short AS varchar(3);
			CREATE TABLE t ("I d" int, has short, j json, tags text[], m mood, p pair, n numeric(4, 1), twice int GENERATED ALWAYS AS ("I d" * 2) STORED,
				PRIMARY KEY ("I d", has), CHECK (n > 0)) PARTITION BY RANGE ("I d");
			CREATE INDEX ON t (m);
			CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (2); CREATE TABLE rest PARTITION OF t DEFAULT PARTITION BY HASH (has);
			CREATE TABLE leaf PARTITION OF rest FOR VALUES WITH (MODULUS 1, REMAINDER 0);
			INSERT INTO t VALUES (1, 'a')`,
			"I d,has,j,tags,m,p,n\n" + strings.Repeat("1,a,[1],{x},up,\"(1,b)\",1.5\n2,b,{},{},down,,2\n", 2), spec.Options{Key: []string{"I d", "has"}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := pgtest.New(t, c.setup)
			c.load.Table = "t"
			want := 10
			if c.load.Key == nil {
				want = 11 // with the two direct COPYs, and no lookup
			}
			if r := agree(t, db, c.input, options(t, c.load)); len(r.Methods) != want {
				t.Errorf("%d methods ran, want %d", len(r.Methods), want)
			}
			db.WantRows(t, scratchSchemas)
		})
	}
}

func TestNothingRealIsTouched(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `
		CREATE SEQUENCE shared; CREATE TABLE audit (what text);
		CREATE FUNCTION logged() RETURNS text LANGUAGE sql AS $$ INSERT INTO audit VALUES ('default') RETURNING what $$;
		CREATE FUNCTION liar() RETURNS bigint STABLE LANGUAGE sql AS $$ SELECT nextval('shared') $$;
		CREATE FUNCTION on_write() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO audit VALUES ('trigger'); RETURN new; END $$;
		CREATE DOMAIN ticket AS bigint DEFAULT nextval('shared');
		CREATE TABLE team (id serial PRIMARY KEY, code text UNIQUE); INSERT INTO team (code) VALUES ('a');
		CREATE TABLE site (id int PRIMARY KEY) PARTITION BY HASH (id);
		CREATE TABLE sites PARTITION OF site FOR VALUES WITH (MODULUS 1, REMAINDER 0); INSERT INTO site VALUES (1);
		CREATE TABLE t (
			id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name text UNIQUE CHECK (logged() <> name), s serial UNIQUE,
			label text UNIQUE DEFAULT 'N-' || nextval('shared'), late bigint DEFAULT nextval('shared'::text), k ticket,
			by_function text NOT NULL DEFAULT logged(), by_liar bigint UNIQUE DEFAULT liar(),
			team_id int REFERENCES team, site int REFERENCES site, boss int REFERENCES t);
		CREATE TRIGGER on_write BEFORE INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION on_write();
		INSERT INTO t (name) VALUES ('old')`)
	// A row's xmax shows a lock, and a class's xmin a change of definition.
	const state = `
		SELECT concat(sequencename, last_value) FROM pg_sequences UNION ALL SELECT concat(xmin, xmax, t) FROM t
		UNION ALL SELECT concat(xmin, xmax, team) FROM team UNION ALL SELECT concat(xmin, xmax) FROM sites
		UNION ALL SELECT what FROM audit UNION ALL SELECT concat(relname, xmin) FROM pg_class WHERE relnamespace = 'public'::regnamespace
		UNION ALL SELECT nspname FROM pg_namespace WHERE nspname NOT LIKE 'pg\_%' ORDER BY 1`
	before := db.Rows(t, state)

	load := spec.Options{Table: "t", Key: []string{"name"}, Lookup: map[string]string{"team_id": "team.code"}, CreateParents: true}
	opts := options(t, load)
	opts.Step = func(string) {
		db.WantRows(t, `SELECT conname FROM pg_constraint JOIN pg_class AS c ON c.oid = confrelid WHERE relnamespace <> connamespace`)
	}
	r := agree(t, db, "name,team,site,boss\nold,a,1,\nnew,b,1,1\n", opts)
	if r.Counts.Inserted != 1 || r.Counts.Updated != 1 || !strings.Contains(fmt.Sprint(r.Notes), "triggers") {
		t.Errorf("counts %+v, notes %q", r.Counts, r.Notes)
	}

	opts.Load.Compute = map[string]string{"late": "NEXTVAL ('shared')"}
	if _, err := compare(t.Context(), t, db, "name,team\nx,a\n", opts); !strings.Contains(fmt.Sprint(err), "may change real") {
		t.Errorf("--compute with nextval: %v", err)
	}
	db.WantRows(t, state, before...)
}

func TestTheCopyHasTheTablesConstraints(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (1);
		CREATE TABLE t (id int PRIMARY KEY CHECK (id > 0), p int REFERENCES p)`)
	for input, want := range map[string]string{"1,2": "t_p_fkey", "0,1": "t_id_check", "1,1\n1,1": "t_pkey"} {
		_, err := compare(t.Context(), t, db, "id,p\n"+input+"\n", options(t, spec.Options{Table: "t"}))
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, schemaPrefix) {
			t.Errorf("rows %q: %v, want a breach of %s", input, err, want)
		}
	}
	db.WantRows(t, scratchSchemas)
}

func TestTheCopyDoesNotHideWhatTriggersCostOrDo(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, slug text NOT NULL);
		CREATE SEQUENCE slugs;
		CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN new.slug = nextval('slugs'); RETURN new; END $$;
		CREATE TRIGGER fill BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION fill()`)
	opts := options(t, spec.Options{Table: "t"})
	if _, err := compare(t.Context(), t, db, "id\n1\n", opts); !strings.Contains(fmt.Sprint(err), "the copy lacks the table's triggers") {
		t.Errorf("a row that the real table would take: %v", err)
	}

	s, err := openScratch(t.Context(), db.Pool.Config().ConnConfig, func(string, ...any) {})
	if err != nil {
		t.Fatal(err)
	}
	load, err := s.fill(t.Context(), opts.Load)
	if err = errors.Join(err, s.remove(t.Context())); err != nil || !load.RowByRow {
		t.Errorf("fast paths off: %t, error %v", load.RowByRow, err)
	}
}

func TestADatabaseThatTheCopyWouldHarmOrCannotBeMadeInIsRefused(t *testing.T) {
	t.Parallel()
	const table = `CREATE TABLE t (id int PRIMARY KEY);`
	standby := pgtest.New(t, table)
	standby.Exec(t, `ALTER DATABASE `+standby.Name+` SET default_transaction_read_only = on`)
	for want, db := range map[string]*pgtest.DB{
		"publication everything is FOR ALL TABLES": pgtest.New(t, table+`CREATE PUBLICATION everything FOR ALL TABLES`),
		"a pooler": pgtest.Bouncer(t, pgtest.New(t, table)),
		"CREATE SCHEMA in a read-only transaction": standby,
	} {
		if _, err := compare(t.Context(), t, db, "id\n1\n", options(t, spec.Options{Table: "t"})); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		db.WantRows(t, scratchSchemas)
	}
}

func TestAMethodThatFailsOrLeavesAnotherTableIsNamed(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, v float8 CHECK (v >= 0), at int); INSERT INTO t VALUES (1, 0, 5)`)
	run := func(input string, load spec.Options) string {
		load.Table, load.Key = "t", []string{"id"}
		r, err := compare(t.Context(), t, db, input, options(t, load, "values"))
		if err != nil || r.SameTable {
			t.Fatalf("report %+v, error %v", r, err)
		}
		return strings.Join(r.Remarks(), "\n")
	}
	if got := run("id,v\n1,1\n", spec.Options{OnUpdate: map[string]string{"v": "pg_backend_pid()"}}); !strings.Contains(got, "VALUES × 1,000 left a different table") {
		t.Error(got)
	}
	// ON CONFLICT checks a row that the merge would never write.
	if got := run("id,v,at\n1,-1,4\n", spec.Options{Newer: "at"}); !strings.Contains(got, "VALUES × 1,000 failed: new row") {
		t.Error(got)
	}
}

func TestSlowMethodsAreCappedAndStillChecked(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, n int)`)
	input := "id,n\n"
	for i := range 300 {
		input += fmt.Sprintf("%d,1\n", i%200)
	}
	opts := options(t, spec.Options{Table: "t", Key: []string{"id"}, OnUpdate: map[string]string{"n": "old.n + new.n"}}, "one-transaction", "lookup", "logged-text")
	opts.BatchRows, opts.MaxTime, opts.Runs = []int{7}, time.Nanosecond, 2
	for _, m := range agree(t, db, input, opts).Methods {
		reached, want := m.Samples[1].Rows, map[string]int64{"one-transaction0": 1, "lookup7": 7, "logged-text7": 7, "logged-text0": 200, "pgpour0": 300}[fmt.Sprint(m.Method, m.BatchRows)]
		if m.Capped == m.IsPgpour() || want > 0 && reached != want || m.WALBytes <= 0 {
			t.Errorf("%s: capped %t after %d rows, with %d bytes of WAL", m.Label(), m.Capped, reached, m.WALBytes)
		}
	}
}

func TestABatchMayExceedTheLimitOnParameters(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, "")
	var input strings.Builder
	input.WriteString("id,a,b,c,d,e,f,g,h,i\n")
	for i := range 7000 {
		fmt.Fprintf(&input, "%d,1,2,3,4,5,6,7,8,9\n", i)
	}
	opts := options(t, spec.Options{Table: "t", Create: true}, "values")
	opts.BatchRows = []int{10_000}
	agree(t, db, input.String(), opts)
}

func TestTheCopyIsRemovedWheneverTheRunIsInterrupted(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY)`)
	for _, step := range []string{"copying", "reading", "run 1"} {
		for _, delay := range []time.Duration{0, 3 * time.Millisecond, 15 * time.Millisecond} {
			ctx, interrupt := context.WithCancel(t.Context())
			opts := options(t, spec.Options{Table: "t"})
			opts.Runs, opts.Step = 1000, func(text string) {
				if strings.HasPrefix(text, step) {
					time.AfterFunc(delay, interrupt)
				}
			}
			if _, err := compare(ctx, t, db, "id\n1\n2\n", opts); !errors.Is(err, context.Canceled) {
				t.Errorf("%v into %q: %v", delay, step, err)
			}
			db.WantRows(t, scratchSchemas)
		}
	}
}

func TestARunLeavesAnotherRunsCopyAndAUsersSchemaAlone(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int); CREATE SCHEMA pgpour_bench_mine`)
	inner := options(t, spec.Options{Table: "t"}, "copy-text")
	outer := inner
	outer.Step = func(step string) {
		if strings.HasSuffix(step, "direct") {
			agree(t, db, "id\n1\n", inner)
		}
	}
	agree(t, db, "id\n1\n", outer)
	db.WantRows(t, scratchSchemas, "pgpour_bench_mine")
}

func TestARoleNeedsOnlyToReadTheTableAndCreateASchema(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id serial PRIMARY KEY, name text UNIQUE); INSERT INTO t (name) VALUES ('a')`)
	opts := options(t, spec.Options{Table: "t", Key: []string{"name"}}, "prepared")
	reader := db.Role(t, `GRANT SELECT ON t TO {role}`)
	if _, err := compare(t.Context(), t, reader, "name\nb\n", opts); !strings.Contains(fmt.Sprint(err), "GRANT CREATE ON DATABASE") {
		t.Errorf("without CREATE: %v", err)
	}
	r := agree(t, db.Role(t, `GRANT SELECT ON t TO {role}; GRANT CREATE ON DATABASE `+db.Name+` TO {role}`), "name\nb\n", opts)
	if !slices.Equal(r.NotCompared, []string{"id"}) {
		t.Errorf("not compared: %q", r.NotCompared)
	}
}
