package localdb

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/report"
)

// Major returns the major version of PostgreSQL that made the server's data,
// or zero before Create.
func (s *Server) Major() int { return readInt(filepath.Join(s.DataDir(), "PG_VERSION")) }

// Create makes the cluster: UTF-8, sorted bytewise, with the superuser postgres.
// One that is interrupted leaves no data directory, and can be repeated.
func (s *Server) Create(ctx context.Context) error {
	if err := os.MkdirAll(s.clusterDir(), 0o700); err != nil {
		return err
	}
	password := []byte(rand.Text())
	// initdb may run as another account, which needs a copy of its own.
	const copyName = "password"
	passwordCopy := filepath.Join(s.clusterDir(), copyName)
	defer os.Remove(passwordCopy)
	// The name is new each time, since the initdb of a killed command may still be at work.
	draft, err := os.MkdirTemp(s.clusterDir(), "draft")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := errors.Join(
		writeDurably(s.passwordFile(), password),
		os.WriteFile(passwordCopy, password, 0o600),
		handOver(s.clusterDir(), passwordCopy, draft),
	); err != nil {
		return err
	}

	args := []string{
		"--pgdata", s.inCluster(filepath.Base(draft)), "--pwfile", s.inCluster(copyName),
		"--username", superuser, "--auth=scram-sha-256",
		"--encoding=UTF8", "--locale=C", "--lc-ctype=" + characterLocale(ctx),
	}
	if slices.Contains(s.Settings, "fsync=off") {
		args = append(args, "--no-sync")
	}
	if output, err := s.run(ctx, "initdb", args...); err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return report.Failuref("%s failed: %v\n%s", program(s.Bin, "initdb"), err, lastLines(output)).
			Try("set %s to other server programs; for root, every account must be able to run them", binVariable)
	}
	if err := s.configure(filepath.Join(draft, "postgresql.conf")); err != nil {
		return err
	}
	return os.Rename(draft, s.DataDir())
}

// configure adds the settings to the file that initdb wrote, where ALTER SYSTEM can override them.
func (s *Server) configure(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	for _, setting := range s.Settings {
		name, value, _ := strings.Cut(setting, "=")
		text = fmt.Appendf(text, "%s = '%s'\n", name, strings.ReplaceAll(value, "'", "''"))
	}
	return writeDurably(path, text)
}

// characterLocale returns a locale in which upper and lower know letters beyond
// ASCII, or C if the system has none.
func characterLocale(ctx context.Context) string {
	if runtime.GOOS == "windows" {
		return "en-US"
	}
	output, _ := exec.CommandContext(ctx, "locale", "-a").Output()
	installed := strings.Fields(string(output))
	for _, name := range []string{"C.UTF-8", "C.utf8", "en_US.UTF-8", "en_US.utf8"} {
		if slices.Contains(installed, name) {
			return name
		}
	}
	return "C"
}

func writeDurably(path string, content []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	return errors.Join(err, f.Sync(), f.Close())
}

// withoutPGVariables returns the environment less PGDATA, PGPORT and the like,
// which the user set with another server in mind.
func withoutPGVariables() []string {
	return slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "PG") })
}
