//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pgpour/pgpour/internal/bench"
	"github.com/pgpour/pgpour/internal/pgtest"
)

// benchCommand returns a maker of commands that compare methods on a small file.
func benchCommand(t *testing.T, db *pgtest.DB) (dir string, command func(flags ...string) *exec.Cmd) {
	db.Exec(t, `CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'stored')`)
	dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "in.csv"), []byte("id,v\n1,a\n2,b\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir, func(flags ...string) *exec.Cmd {
		args := []string{"bench", "in.csv", "--db", db.URL, "--into", "t", "--key", "id", "--methods", "values"}
		cmd := exec.CommandContext(t.Context(), "pgpour", append(args, flags...)...)
		cmd.Dir = dir
		return cmd
	}
}

func TestBenchPrintsBarsOrJSONAndWritesAPage(t *testing.T) {
	t.Parallel()
	dir, command := benchCommand(t, pgtest.New(t, ""))
	out, err := command("--runs", "1", "--html", "page.html").Output()
	for _, want := range []string{"1 inserted, 1 updated", "multi-row VALUES × 1,000", "██████", "all methods left the same table"} {
		if err != nil || !strings.Contains(string(out), want) {
			t.Errorf("want %q in\n%s%v", want, out, err)
		}
	}
	if page, err := os.ReadFile(filepath.Join(dir, "page.html")); !strings.Contains(string(page), "<rect") {
		t.Errorf("the page has no bars: %v", err)
	}

	var res bench.Report
	out, err = command("--runs", "2", "--batch-rows", "1,100", "--json").Output()
	if err != nil || json.Unmarshal(out, &res) != nil || !res.SameTable || len(res.Methods) != 5 || len(res.Methods[0].Samples) != 2 {
		t.Errorf("%v\n%s", err, out)
	}

	for _, flags := range []string{"--html in.csv", "--html none/page.html", "--runs 0", "--batch-rows 0", "--methods magic", "-", "--query SELECT"} {
		if code := codeOf(command(strings.Fields(flags)...).Run()); code != 2 {
			t.Errorf("%s: exit code %d, want 2", flags, code)
		}
	}
}

func TestBenchRemovesItsCopyAfterCtrlCAndAKilledRunsLater(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, "")
	_, command := benchCommand(t, db)
	stopMidway := func(signal os.Signal) int {
		cmd := command("--runs", "10000")
		steps, err := cmd.StderrPipe()
		if err != nil || cmd.Start() != nil {
			t.Fatal("cannot start pgpour", err)
		}
		for lines := bufio.NewScanner(steps); lines.Scan() && !strings.HasPrefix(lines.Text(), "run 2"); {
		}
		if err := cmd.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, steps)
		return codeOf(cmd.Wait())
	}
	const copies = `SELECT count(*) FROM pg_namespace WHERE nspname LIKE 'pgpour%'`

	if code := stopMidway(os.Interrupt); code != 130 {
		t.Errorf("exit code %d after Ctrl-C, want 130", code)
	}
	db.WantRows(t, copies, "0")

	stopMidway(os.Kill)
	db.WantRows(t, copies, "1")
	for len(db.Rows(t, `SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'pgpour'`)) > 0 {
		time.Sleep(5 * time.Millisecond) // until the server has seen that its client is gone
	}
	if out, err := command("--runs", "1").Output(); err != nil || !strings.Contains(string(out), "which an earlier run had left") {
		t.Errorf("%v\n%s", err, out)
	}
	db.WantRows(t, copies, "0")
	db.WantRows(t, `TABLE t`, "1|stored")
}
