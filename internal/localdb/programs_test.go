//go:build unix

package localdb

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// uninstall hides the machine's servers, and returns a directory whose
// subdirectories stand in for the installers' layouts.
func uninstall(t *testing.T) string {
	dir, real := t.TempDir(), layouts
	layouts = []string{filepath.Join(dir, "*")}
	t.Cleanup(func() { layouts = real })
	t.Setenv("PATH", "")
	t.Setenv(binVariable, "")
	return dir
}

// fakeServer makes a directory of programs that know only their version.
func fakeServer(t *testing.T, parent, version string) string {
	dir := filepath.Join(parent, version)
	must(t, os.Mkdir(dir, 0o755))
	for _, name := range []string{"initdb", "postgres"} {
		must(t, os.WriteFile(program(dir, name), fmt.Appendf(nil, "#!/bin/sh\necho '%s (PostgreSQL) %s'\n", name, version), 0o755))
	}
	return dir
}

func TestInstalledPrefersTheDataVersionThenPATHThenTheNewest(t *testing.T) {
	root := uninstall(t)
	want := func(major int, dir string) {
		t.Helper()
		got, err := Installed(t.Context(), major)
		if err != nil || filepath.Base(got) != filepath.Base(dir) {
			t.Errorf("Installed(%d) = %q, %v, want %q", major, got, err, dir)
		}
	}
	fakeServer(t, root, "9.6.24")
	_, err := Installed(t.Context(), 0)
	wantError(t, err, "not installed", binVariable)

	older, newer, onPath := fakeServer(t, root, "14.2"), fakeServer(t, root, "19beta1"), fakeServer(t, t.TempDir(), "16.1")
	want(0, newer)
	t.Setenv("PATH", onPath)
	want(0, onPath)
	want(14, older)

	reported := fakeServer(t, t.TempDir(), "15.3")
	must(t, os.WriteFile(program(onPath, "pg_config"), fmt.Appendf(nil, "#!/bin/sh\necho '%s'\n", reported), 0o755))
	want(15, reported)

	t.Setenv(binVariable, older)
	want(0, older)
	_, err = Installed(t.Context(), 16)
	wantError(t, err, "has PostgreSQL 14", "made by 16")
	t.Setenv(binVariable, root)
	_, err = Installed(t.Context(), 0)
	wantError(t, err, "no working postgres")
}
