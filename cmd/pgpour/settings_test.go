//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/pgpour/pgpour/internal/mysqltest"
	"github.com/pgpour/pgpour/internal/pgtest"
)

func TestEveryCommandWorksWhateverTheDatabasesSettingsAndEncoding(t *testing.T) {
	t.Parallel()
	const tables = `CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE u (id int)`
	source, api := mysqltest.New(t, "CREATE TABLE `Łódź` (id int); INSERT INTO `Łódź` VALUES (7)"), serveListings(t)
	unusual := pgtest.NewUnusualServer(t)
	for name, db := range map[string]*pgtest.DB{
		"unusual":                   unusual.New(t, tables),
		"unusual, behind PgBouncer": pgtest.WideBouncer(t, unusual.New(t, tables), 5),
		"LATIN1":                    pgtest.NewEncoded(t, "LATIN1", tables),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			for name, content := range map[string]string{
				"Łódź.csv": "id\n1\n", "Plzeň.csv": "číslo\n2\nň\n",
				"plan.yaml": "streams: {Łódź: {select: SELECT id FROM Łódź, into: u, 'null': [ż]}}",
			} {
				if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			command := func(args ...string) *exec.Cmd {
				cmd := exec.CommandContext(t.Context(), "pgpour", append(args, "--db", db.URL)...)
				cmd.Dir = dir
				return cmd
			}
			run := func(cmd *exec.Cmd, code int, want string) {
				t.Helper()
				if out, err := cmd.CombinedOutput(); codeOf(err) != code || !strings.Contains(string(out), want) {
					t.Errorf("%s: %v, want exit code %d and %q in:\n%s", cmd.Args[1], err, code, want, out)
				}
			}
			worker := command("worker", "--jobs", "1")
			if err := worker.Start(); err != nil {
				t.Fatal(err)
			}

			run(command("load", "Łódź.csv", "--into", "u"), 0, "1 inserted")
			run(command("load", "Plzeň.csv", "--into", "u", "--map", "id=číslo", "--queue"), 1, `Plzeň.csv:3: column "id": "ň"`)
			run(api.command(t, db), 0, "2 inserted")
			run(api.command(t, db), 0, "unchanged")
			run(command("migrate", source.URL, "--plan", "plan.yaml"), 0, "1 inserted")
			run(command("migrate", source.URL, "--plan", "plan.yaml"), 0, "1 resumed")
			run(command("status"), 0, "Łódź.csv")

			if err := worker.Process.Signal(syscall.SIGTERM); err != nil || worker.Wait() != nil {
				t.Errorf("the worker ended with %v, %v", err, worker.ProcessState)
			}
			db.WantRows(t, `SELECT id FROM u ORDER BY id`, "1", "2", "7")
		})
	}
}
