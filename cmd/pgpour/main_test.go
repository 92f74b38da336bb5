package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pgpour/pgpour/internal/mysqltest"
	"github.com/pgpour/pgpour/internal/pgtest"
)

// TestMain puts this program on PATH as pgpour, for tests to run as users do.
func TestMain(m *testing.M) {
	testscript.Main(withServers{m}, map[string]func(){"pgpour": main})
}

type withServers struct{ *testing.M }

func (m withServers) Run() int { return pgtest.Run(mysqltest.Stopping(m.M)) }

// In a script, DATABASE_URL names a database of its own, "sql" prints the rows
// of its statements there, and "exits N COMMAND" wants that exit code.
func TestScripts(t *testing.T) {
	t.Parallel()
	type dbKey struct{}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			db := pgtest.New(env.T().(testing.TB), "")
			env.Values[dbKey{}] = db
			env.Setenv("DATABASE_URL", db.URL)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"sql": func(ts *testscript.TestScript, _ bool, statements []string) {
				out := ts.Stdout()
				for _, sql := range statements {
					for _, row := range ts.Value(dbKey{}).(*pgtest.DB).Rows(t, sql) {
						_, err := out.Write([]byte(row + "\n"))
						ts.Check(err)
					}
				}
			},
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				if got := strconv.Itoa(codeOf(ts.Exec(args[1], args[2:]...))); got != args[0] {
					ts.Fatalf("exit code %s, want %s", got, args[0])
				}
			},
		},
	})
}

// codeOf returns the exit code of a command that ended with err.
func codeOf(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	} else if err != nil {
		return -1
	}
	return 0
}

func TestRealRegistryLoadsAndLoadsAgainWithNoInsert(t *testing.T) {
	t.Parallel()
	const path = "/usr/share/ieee-data/oui.csv"
	if _, err := os.Stat(path); err != nil && os.Getenv("CI") == "" {
		t.Skip("Debian's ieee-data is not installed")
	}
	db := pgtest.New(t, "")
	load := func() string {
		out, err := exec.CommandContext(t.Context(), "pgpour", "load", path, "--db", db.URL, "--into", "oui", "--create", "--key", "assignment", "--json").Output()
		if err != nil {
			t.Fatal(err, string(out))
		}
		return string(out)
	}
	first, second := load(), load()
	rows := db.Rows(t, `SELECT count(*) FROM oui`)[0]
	if !strings.Contains(first, `"inserted":`+rows+",") || !strings.Contains(second, `"inserted":0,`) {
		t.Errorf("the table has %s rows after\n%s%s", rows, first, second)
	}
	if strings.Contains(first, `"read":32530,`) && rows != "32527" { // version 20220827.1
		t.Errorf("the table has %s rows, want 32527", rows)
	}
	db.WantRows(t, `SELECT count(*) > 0 FROM oui WHERE organization_address LIKE E'%\n%'`, "t")
}
