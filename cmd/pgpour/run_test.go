package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgpour/pgpour/internal/pgtest"
)

// A toldRun is what the tests read of one line of --json.
type toldRun struct {
	Job, Stopped    string
	Pages, Inserted int
	Error           *struct{ Message string }
}

// runJobsFile returns each run as NAME=INSERTED, or NAME! if it failed.
func runJobsFile(t *testing.T, db *pgtest.DB, path string, args ...string) (runs, stderr string, code int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "pgpour", append([]string{"run", path, "--db", db.URL, "--json"}, args...)...)
	var messages bytes.Buffer
	cmd.Stderr = &messages
	out, err := cmd.Output()
	for line := range bytes.Lines(out) {
		var r toldRun
		if err := json.Unmarshal(line, &r); err != nil {
			t.Fatalf("%v: %s", err, line)
		}
		if r.Error != nil {
			runs += " " + r.Job + "!"
		} else {
			runs += fmt.Sprintf(" %s=%d", r.Job, r.Inserted)
		}
	}
	return strings.TrimSpace(runs), messages.String(), codeOf(err)
}

// jobsFile saves text as a jobs file, beside the files that it may load.
func jobsFile(t *testing.T, text string) string {
	dir := t.TempDir()
	for name, content := range map[string]string{"jobs.yaml": text, "one.csv": "id\n1\n", "bad.csv": "id\nx\n", "child.csv": "id,p\n1,1\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, "jobs.yaml")
}

func TestExampleJobsRunParentsFirstAndRehearseTogether(t *testing.T) {
	t.Parallel()
	const example, want = "../../examples/jobs/", "cooperatives=2 farmers=3 harvests=4"
	schema, err := os.ReadFile(example + "schema.sql")
	if err != nil {
		t.Fatal(err)
	}
	db := pgtest.New(t, string(schema))
	for _, step := range []struct {
		args         []string
		runs, stored string
	}{
		{[]string{"--dry-run"}, want, "NULL|NULL"},
		{nil, want, "3805.75|2"},
		{[]string{"harvests", "farmers"}, "farmers=0 harvests=0", "3805.75|2"},
	} {
		if runs, stderr, code := runJobsFile(t, db, example+"jobs.yaml", step.args...); runs != step.runs || code != 0 {
			t.Fatalf("%v ran %q and exited %d: %s", step.args, runs, code, stderr)
		}
		db.WantRows(t, `SELECT sum(kilograms), (SELECT max(id) FROM cooperative) FROM harvest`, step.stored)
	}
}

func TestJobsAreCheckedFirstAndFailAsFamilies(t *testing.T) {
	t.Parallel()
	const good = "jobs:\n  a: {load: one.csv, into: a}\n"
	api := serveListings(t)
	for name, c := range map[string]struct {
		text, runs, message, stored string
		code                        int
	}{
		"an unknown key":          {good + "  b: {load: one.csv, into: b,\n      kye: id}", "!", `jobs.yaml:4: job b: unknown key "kye"`, "0", 2},
		"an unknown column":       {good + "  b: {load: one.csv, into: b, key: nope}", "!", "nope", "0", 2},
		"a missing file":          {good + "  b: {load: two.csv, into: b}", "a=1 b!", "two.csv", "1", 1},
		"a missing table":         {good + "  b: {load: one.csv, into: nope}", "!", "public.nope does not exist", "0", 1},
		"one file, two jobs":      {"defaults: {rejects: bad}\n" + good + "  b: {load: one.csv, into: b}", "!", "{job}", "0", 2},
		"one list, two schedules": {"defaults: {into: a, key: id, every: 1h}\njobs:\n  a: {poll: " + api.URL + "}\n  b: {poll: " + api.URL + "}", "!", "#a and #b", "0", 2},
		"a db that is overruled":  {"db: ${NOT_SET_}\n" + good, "a=1", "", "1", 0},
		"a failed parent": {"jobs:\n  c: {load: child.csv, into: child}\n  b: {load: bad.csv, into: b}\n  a: {load: one.csv, into: a}",
			"b! c! a=1", "job c was not run, because job b", "1", 1},
		"rejected rows": {good + "  b: {load: bad.csv, into: b, rejects: out.csv}", "a=1 b=0", "rejected", "1", 3},
		"a parent that is yet to be made": {
			"jobs:\n  a: {load: child.csv, into: a, lookup: {b: 'public.new.id:p'}}\n  new: {load: one.csv, into: new, create: true, key: id}", "new=1 a=1", "", "1", 0},
		"defaults for each kind": {
			"defaults: {key: nope, delimiter: ',', page_param: page}\njobs:\n  a: {load: one.csv, into: a, key: }\n  b: {poll: " + api.URL + ", into: b, key: id}",
			"a=1 b=2", "", "1", 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := pgtest.New(t, `CREATE TABLE a (id int PRIMARY KEY, b int); CREATE TABLE b (id int PRIMARY KEY, a int); CREATE TABLE child (id int, p int REFERENCES b)`)
			runs, stderr, code := runJobsFile(t, db, jobsFile(t, c.text))
			if runs != c.runs || code != c.code || !strings.Contains(stderr, c.message) {
				t.Errorf("ran %q and exited %d, want %q and %d: %s", runs, code, c.runs, c.code, stderr)
			}
			db.WantRows(t, `SELECT count(*) FROM a`, c.stored)
		})
	}
}

func TestDryRunOfJobsLetsALoadSeeWhatAPollWouldStore(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE b (id int PRIMARY KEY); CREATE TABLE child (id int, p int REFERENCES b)`)
	path := jobsFile(t, "jobs:\n  c: {load: child.csv, into: child}\n  b: {poll: "+serveListings(t).URL+", page_param: page, into: b, key: id, cron: '@daily'}")
	if runs, stderr, code := runJobsFile(t, db, path, "--dry-run"); runs != "b=2 c=1" || code != 0 {
		t.Errorf("ran %q and exited %d: %s", runs, code, stderr)
	}
	db.WantRows(t, `SELECT count(*) FROM b`, "0")
}

func TestJobRunsAfterTheOneThatFillsWhatItsListsAreFor(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, "")
	path := jobsFile(t, "defaults: {key: id, create: true}\njobs:\n  c: {poll: '"+serveListings(t).URL+"?of={parent}', page_param: page, into: c, "+
		"for_each: 'SELECT id AS parent FROM public.a'}\n  a: {load: one.csv, into: a}")
	if runs, stderr, code := runJobsFile(t, db, path); runs != "a=1 c=2" || code != 0 {
		t.Errorf("ran %q and exited %d: %s", runs, code, stderr)
	}
}

func TestJobLoadsAQuery(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE a (id int PRIMARY KEY)`)
	path := jobsFile(t, "jobs:\n  a: {load: '"+db.URL+"', query: 'SELECT generate_series(1, 3) AS id', into: a, key: id}")
	for _, flag := range []string{"--dry-run", "--once"} {
		if runs, stderr, code := runJobsFile(t, db, path, flag); runs != "a=3" || code != 0 {
			t.Errorf("%s ran %q and exited %d: %s", flag, runs, code, stderr)
		}
	}
	db.WantRows(t, `SELECT count(*) FROM a`, "3")
}

func TestFileOrderDecidesWithinACycle(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `
		CREATE TABLE a (id int PRIMARY KEY, b int); CREATE TABLE b (id int PRIMARY KEY, a int REFERENCES a);
		ALTER TABLE a ADD FOREIGN KEY (b) REFERENCES b; CREATE TABLE child (id int, p int REFERENCES a)`)
	path := jobsFile(t, "jobs:\n  c: {load: child.csv, into: child}\n  b: {load: one.csv, into: b}\n  a: {load: one.csv, into: a}")
	if runs, stderr, _ := runJobsFile(t, db, path); runs != "b=1 a=1 c=1" {
		t.Errorf("ran %q: %s", runs, stderr)
	}
}
