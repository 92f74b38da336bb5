package localdb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
)

const (
	binVariable = "PGPOUR_PG_BIN"
	oldestMajor = 13
)

var errNotInstalled = errors.New("not installed")

// layouts are where installers put the server's programs without adding them to PATH.
var layouts = []string{
	"/usr/lib/postgresql/*/bin",                          // Debian, Ubuntu
	"/usr/pgsql-*/bin",                                   // RHEL, Fedora
	"/usr/lib/postgresql[0-9]*/bin",                      // SUSE
	"/usr/libexec/postgresql*",                           // Alpine
	"/usr/local/pgsql/bin",                               // built from source
	"/opt/homebrew/opt/postgresql*/bin",                  // Homebrew
	"/usr/local/opt/postgresql*/bin",                     // Homebrew on Intel
	"/Applications/Postgres.app/Contents/Versions/*/bin", // Postgres.app
	"/Library/PostgreSQL/*/bin",                          // EDB on macOS
	`C:\Program Files\PostgreSQL\*\bin`,                  // EDB on Windows
}

// Installed returns the directory of an installed PostgreSQL server of a major
// version, or of any that pgpour supports if major is zero. PGPOUR_PG_BIN
// decides; without it, one on PATH comes first, then the newest.
func Installed(ctx context.Context, major int) (string, error) {
	if dir := os.Getenv(binVariable); dir != "" {
		return chosen(ctx, dir, major)
	}
	if postgres, err := exec.LookPath("postgres"); err == nil {
		if real, err := filepath.EvalSymlinks(postgres); err == nil && suits(MajorOf(ctx, filepath.Dir(real)), major) {
			return filepath.Dir(real), nil
		}
	}
	if dir := newest(ctx, offPath(ctx), major); dir != "" {
		return dir, nil
	}
	return "", &report.Error{Message: serverName(major) + " is not installed", Hint: installHint(major), Err: errNotInstalled}
}

func chosen(ctx context.Context, dir string, major int) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	switch found := MajorOf(ctx, dir); {
	case found == 0:
		return "", report.Failuref("%s is %q, which has no working postgres and initdb", binVariable, dir).
			Try("set it to the bin directory of a PostgreSQL server, or unset it")
	case suits(found, major):
		return dir, nil
	case major == 0:
		return "", report.Failuref("%s has PostgreSQL %d", binVariable, found).Try("pgpour needs %d or later", oldestMajor)
	default:
		return "", report.Failuref("%s has PostgreSQL %d, but the local database was made by %d", binVariable, found, major).
			Try("unset it, or delete the data with `pgpour db reset`")
	}
}

func offPath(ctx context.Context) []string {
	var dirs []string
	if output, err := exec.CommandContext(ctx, "pg_config", "--bindir").Output(); err == nil {
		dirs = append(dirs, strings.TrimSpace(string(output)))
	}
	for _, layout := range layouts {
		matches, _ := filepath.Glob(layout) // the patterns are well formed
		dirs = append(dirs, matches...)
	}
	return dirs
}

// newest returns the directory with the latest server that suits major, or "".
func newest(ctx context.Context, dirs []string, major int) string {
	best, bestMajor := "", 0
	for _, dir := range dirs {
		if found := MajorOf(ctx, dir); suits(found, major) && found > bestMajor {
			best, bestMajor = dir, found
		}
	}
	return best
}

func suits(found, major int) bool { return found >= oldestMajor && (major == 0 || found == major) }

var versionPattern = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// MajorOf returns the major version of the server in dir, or zero if it has none that runs.
func MajorOf(ctx context.Context, dir string) int {
	if _, err := os.Stat(program(dir, "initdb")); err != nil {
		return 0
	}
	output, _ := askVersion(ctx, dir)
	if match := versionPattern.FindSubmatch(output); match != nil {
		return atoi(string(match[1]))
	}
	return 0
}

func askVersion(ctx context.Context, dir string) ([]byte, error) {
	return exec.CommandContext(ctx, program(dir, "postgres"), "--version").CombinedOutput()
}

func program(dir, name string) string {
	return filepath.Join(dir, name+phrase.When(runtime.GOOS == "windows", ".exe"))
}

// Psql returns the path of the psql beside the server in bin, or else on PATH.
func Psql(bin string) (string, error) {
	path, err := exec.LookPath(program(bin, "psql"))
	if err != nil {
		path, err = exec.LookPath("psql")
	}
	if err != nil {
		return "", report.Failuref("psql is not installed").
			Try("install PostgreSQL's client, or give `pgpour db url` to another client")
	}
	return path, nil
}

func serverName(major int) string {
	if major == 0 {
		return "a PostgreSQL server"
	}
	return fmt.Sprintf("PostgreSQL %d, which made the local database,", major)
}

// installHint says how to install a major version, or any if it is zero.
func installHint(major int) string {
	version := func(prefix string) string { return phrase.When(major != 0, fmt.Sprint(prefix, major)) }
	how := fmt.Sprintf("`apt install postgresql%s` or `dnf install postgresql%s-server`", version("-"), version(""))
	switch runtime.GOOS {
	case "darwin":
		how = fmt.Sprintf("`brew install postgresql%s`", version("@"))
	case "windows":
		how = "the installer from postgresql.org"
	}
	return fmt.Sprintf("install it with %s, or set %s to the directory that has its initdb", how, binVariable)
}
