package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pgpour/pgpour/internal/mysqltest"
	"github.com/pgpour/pgpour/internal/pgtest"
)

// A forum is the source and the target of examples/migrate.
type forum struct {
	*testing.T
	source *mysqltest.DB
	target *pgtest.DB
	dir    string
}

func newForum(t *testing.T) forum {
	t.Parallel()
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(repository, "examples"))); err != nil {
		t.Fatal(err)
	}
	example := func(name string) string { return readPage(t, filepath.Join(dir, "examples", "migrate", name)) }
	return forum{t, mysqltest.New(t, example("source.sql")), pgtest.New(t, example("target.sql")), dir}
}

// run runs a command line in which the docs' URL stands for the source.
func (f forum) run(wantCode int, line string) (stdout, stderr string) {
	f.Helper()
	password := f.source.Server.Password
	url := strings.Replace(f.source.URL, ":"+password, "", 1)
	var out, messages strings.Builder
	cmd := exec.CommandContext(f.Context(), "sh", "-c", strings.ReplaceAll(line, "mysql://user@host/forum", url))
	cmd.Dir, cmd.Stdout, cmd.Stderr = f.dir, &out, &messages
	cmd.Env = append(os.Environ(), "DATABASE_URL="+f.target.URL, "MYSQL_PWD="+password)
	if code := codeOf(cmd.Run()); code != wantCode || strings.Contains(out.String()+messages.String(), password) {
		f.Fatalf("%s: exit code %d, want %d and no password in\n%s%s", line, code, wantCode, &out, &messages)
	}
	return out.String(), messages.String()
}

func TestTheMigrationsInTheDocsAreReal(t *testing.T) {
	f := newForum(t)
	page := readPage(t, filepath.Join(repository, "docs", "migrating.md"))
	if !strings.Contains(page, readPage(t, filepath.Join(f.dir, "examples", "migrate", "plan.yaml"))) {
		t.Error("the page does not show the example's plan")
	}
	for _, step := range regexp.MustCompile("```sh\n(pgpour .*|mysql forum -e .*)\n```\n(?:\n```text\n([^`]*)```)?").FindAllStringSubmatch(page, -1) {
		if sql, writes := strings.CutPrefix(step[1], "mysql forum -e "); writes {
			f.source.Exec(t, strings.Trim(sql, `"`))
			continue
		}
		got, _ := f.run(0, step[1])
		if diff := cmp.Diff(timing.ReplaceAllString(step[2], ""), timing.ReplaceAllString(got, "")); step[2] != "" && diff != "" {
			t.Errorf("%s (-page +real):\n%s", step[1], diff)
		}
	}
	f.target.WantRows(t, `SELECT p.id, name, parent_id, origin FROM posts AS p JOIN users ON users.id = user_id ORDER BY p.id`,
		"1|ours|NULL|app", "2|first|NULL|forum", "3|ours|2|forum", "4|first|3|forum")
	f.target.WantRows(t, `SELECT count(*) FROM forum.members`, "0")
	for file, want := range map[string]string{"ids.csv": "members,2,1\n", "plan.yaml": "refs: {member_id: members, reply_to: topics}"} {
		if got := readPage(t, filepath.Join(f.dir, file)); !strings.Contains(got, want) {
			t.Errorf("%s lacks %q:\n%s", file, want, got)
		}
	}
}

func TestMigrateTellsHowItEndedByExitCodeAndJSON(t *testing.T) {
	f := newForum(t)
	f.source.Exec(t, `SET foreign_key_checks = 0; INSERT INTO topics VALUES (4, 99, NULL, 'By nobody'), (5, 1, NULL, 'Last')`)
	const merge = "pgpour migrate mysql://user@host/forum --plan examples/migrate/plan.yaml"
	for _, step := range []struct {
		line string
		code int
		want string
	}{
		{"pgpour migrate", 2, "name one source"},
		{merge + " --tables members", 2, "do not apply to a plan"},
		{merge + " --rejects examples/migrate/plan.yaml", 2, "different files"},
		{"grep -v match examples/migrate/plan.yaml > p.yaml; " + merge + " --plan p.yaml --dry-run", 1, "match: [email]"},
		{"MYSQL_PWD=wrong " + merge, 1, "try: check the user"},
		{merge + " --dry-run --rejects dry.jsonl", 3, "a dry run that changed nothing"},
		{merge, 1, "The target has the first 5 rows; the same command goes on from there."},
		{merge + " --rejects bad.jsonl", 3, "3 resumed, 1 inserted, 1 rejected"},
		{merge + " --rejects bad.jsonl", 3, "none was added again"},
		{"pgpour status", 0, "(topics)"},
	} {
		if stdout, stderr := f.run(step.code, step.line); !strings.Contains(stdout+stderr, step.want) {
			t.Errorf("%s: want %q in\n%s%s", step.line, step.want, stdout, stderr)
		}
	}

	f.source.Exec(t, `UPDATE topics SET body = 'Edited' WHERE id = 1`)
	stdout, _ := f.run(1, merge+" --json")
	var got struct {
		Tables []struct {
			Stream, Table string
			Resumed       int
		}
		Error struct{ Message string }
	}
	if err := json.Unmarshal([]byte(stdout), &got); err != nil || len(got.Tables) != 2 ||
		got.Tables[0].Table != "public.users" || got.Tables[0].Resumed != 2 || !strings.Contains(got.Error.Message, "the source has changed") {
		t.Errorf("%v in %s", err, stdout)
	}
	f.target.WantRows(t, `SELECT count(*) FROM posts`, "5")
}

func TestCatchUpRunsOnAScheduleThroughAFailure(t *testing.T) {
	f := newForum(t)
	const copying = "pgpour migrate mysql://user@host/forum --schema copy"
	f.run(2, copying+" --every 1m")
	f.run(0, copying)
	f.source.Exec(t, `INSERT INTO topics VALUES (4, 1, NULL, 'New')`)
	f.target.Exec(t, `ALTER TABLE copy.topics ADD CONSTRAINT few CHECK (id < 4)`)

	// The first alarm is of the failure, and the second stops the schedule.
	const alarm = `echo $PGPOUR_EVENT >> events; if [ $PGPOUR_EVENT = recovered ]; then kill $PPID; else pgpour status --check > checked; fi`
	var mending sync.WaitGroup
	defer mending.Wait()
	mending.Go(func() {
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
			if info, err := os.Stat(filepath.Join(f.dir, "checked")); err == nil && info.Size() > 0 {
				break
			}
		}
		if _, err := f.target.Pool.Exec(t.Context(), `ALTER TABLE copy.topics DROP CONSTRAINT few`); err != nil {
			t.Error(err)
		}
	})
	out, _ := f.run(0, copying+" --catch-up --every 20ms --on-failure '"+alarm+"' && uniq events && cat checked")
	if want := `(?s)2 streams: .*stopped: error\n.*2 streams: .*1 inserted.*\nfailed\nrecovered\n.*\nmysql://\S+ .* failed at topics:4`; !regexp.MustCompile(want).MatchString(out) {
		t.Errorf("want %s in\n%s", want, out)
	}
	f.run(0, "pgpour status --check --since 1h")
}
