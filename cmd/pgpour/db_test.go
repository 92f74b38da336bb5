package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

const dbChildVariable = "PGPOUR_TEST_DB_CHILD"

// runDBChild runs `pgpour db` in a process of its own, which psql can replace.
// It fails if anything that the process started keeps one of its pipes open.
func runDBChild(t *testing.T, home string, args ...string) (stdout, stderr string, code int) {
	t.Helper()
	cmd := exec.Command(os.Args[0], append([]string{"-test.run=^" + t.Name() + "$", "--"}, args...)...)
	cmd.Env = append(os.Environ(), dbChildVariable+"=1", "PGPOUR_HOME="+home, "PGDATABASE=other", "PGSERVICE=other")
	var out, log strings.Builder
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &out, &log, 10*time.Second
	if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() <= 0 {
		t.Errorf("db %q: %v", args, err)
	}
	return strings.TrimSpace(out.String()), log.String(), cmd.ProcessState.ExitCode()
}

func serveAsDBChild() {
	if os.Getenv(dbChildVariable) == "" {
		return
	}
	db := newDBCommand()
	db.SetArgs(flag.Args())
	if err := db.ExecuteContext(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func TestLocalDatabaseKeepsItsDataUntilAConfirmedReset(t *testing.T) {
	serveAsDBChild()
	t.Parallel()
	home := t.TempDir()
	t.Cleanup(func() { runDBChild(t, home, "stop") })

	var urls [3]string
	var starts sync.WaitGroup
	for i := range urls {
		starts.Go(func() { urls[i], _, _ = runDBChild(t, home, "url") })
	}
	starts.Wait()
	if !strings.HasPrefix(urls[0], "postgres://") || urls[1] != urls[0] || urls[2] != urls[0] {
		t.Fatalf("commands that started at once printed %q, want one URL", urls)
	}

	for _, step := range []struct {
		args           []string
		stdout, stderr string
		code           int
	}{
		{args: []string{"psql", "-Xqc", "CREATE TABLE kept AS SELECT 42"}},
		{args: []string{"psql", "-Xd", "absent"}, stderr: `"absent" does not exist`, code: 2},
		{args: []string{"stop"}, stderr: "Stopped"},
		{args: []string{"stop"}, stderr: "not running"},
		{args: []string{"stpo"}, stderr: `"stpo"`, code: 1},
		{args: []string{"reset"}, stderr: "--yes", code: 1},
		{args: []string{"psql", "--", "-XAtc", "TABLE kept"}, stdout: "42", stderr: "Starting"},
		{args: []string{"reset", "--yes"}, stderr: "Deleted"},
		{args: []string{"reset", "--yes"}, stderr: "no local database"},
		{args: []string{"psql", "-XAtc", "SELECT to_regclass('kept') IS NULL"}, stdout: "t", stderr: "Creating"},
	} {
		stdout, stderr, code := runDBChild(t, home, step.args...)
		if stdout != step.stdout || !strings.Contains(stderr, step.stderr) || code != step.code {
			t.Fatalf("got %q, %q and exit code %d, want %+v", stdout, stderr, code, step)
		}
	}
}
