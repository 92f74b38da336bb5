//go:build unix

package localdb

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

// mirror leaves the machine with no server, and a mirror on loopback that
// answers every request with body. It returns the name last asked for.
func mirror(t *testing.T, body []byte) (asked *atomic.Value) {
	asked = new(atomic.Value)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Store(path.Base(r.URL.Path))
		_, _ = w.Write(body)
	}))
	t.Cleanup(server.Close)
	t.Setenv(mirrorVariable, server.URL)

	real := rootCache
	var err error
	rootCache, err = os.MkdirTemp("", "pgpour-cache-") // t.TempDir is closed to the server's account
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(rootCache)); rootCache = real })
	uninstall(t)
	newHome(t)
	return asked
}

func TestTamperedDownloadIsRefusedWithWhatToInstall(t *testing.T) {
	mirror(t, []byte("not the pinned release"))

	_, err := URL(t.Context(), io.Discard)

	wantError(t, err, "SHA-256 mismatch", "install it with", binVariable)
}

func TestMirrorsSecretStaysOutOfTheError(t *testing.T) {
	mirror(t, nil)
	closed := httptest.NewServer(nil)
	closed.Close()
	t.Setenv(mirrorVariable, strings.Replace(closed.URL, "//", "//secret@", 1))

	_, err := URL(t.Context(), io.Discard)

	if wantError(t, err, mirrorVariable); strings.Contains(fmt.Sprint(err), "secret") {
		t.Errorf("error = %v", err)
	}
}

// embedded-postgres accepts only the checksums in its manifest. So this test
// makes a release of its own, and runs itself again, built with a copy of that
// module whose manifest lists the release.
func TestServerStartsFromWhatAMirrorServes(t *testing.T) {
	const releaseVariable = "PGPOUR_TEST_RELEASE"
	if file := os.Getenv(releaseVariable); file != "" {
		startFromMirror(t, file)
		return
	}
	bin, err := Installed(t.Context(), 0)
	must(t, err)
	var name string
	t.Run("learn the release's name", func(t *testing.T) {
		asked := mirror(t, nil)
		_, _ = URL(t.Context(), io.Discard)
		name = asked.Load().(string)
	})
	release, file := makeRelease(t, name, bin), filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(file, release, 0o600))
	t.Setenv(releaseVariable, file)

	goCommand(t, "test", "-count=1", "-vet=off", "-modfile", pin(t, name, release), "-run", "^"+t.Name()+"$", ".")
}

func startFromMirror(t *testing.T, file string) {
	release, err := os.ReadFile(file)
	must(t, err)
	asked := mirror(t, release)
	defer syscall.Umask(syscall.Umask(0o077))

	query(t, `SELECT 1`)

	if name := asked.Swap("nothing"); name != filepath.Base(file) {
		t.Errorf("the mirror was asked for %v", name)
	}
	var log strings.Builder
	if _, err := provide(t.Context(), 0, &log); err != nil || log.Len() > 0 || asked.Load() != "nothing" {
		t.Errorf("a second start: %v, logged %q, asked the mirror for %v", err, log.String(), asked.Load())
	}
}

// makeRelease returns an archive in the published layout, whose programs run those in bin.
func makeRelease(t *testing.T, name, bin string) []byte {
	var release bytes.Buffer
	compressed := gzip.NewWriter(&release)
	archive := tar.NewWriter(compressed)
	for _, tool := range []string{"postgres", "initdb", "pg_ctl", "psql", "createdb"} {
		script := fmt.Sprintf("#!/bin/sh\nexec '%s' \"$@\"\n", program(bin, tool))
		must(t, archive.WriteHeader(&tar.Header{
			Name: path.Join(strings.TrimSuffix(name, ".tar.gz"), "bin", tool), Mode: 0o755, Size: int64(len(script)),
		}))
		_, err := io.WriteString(archive, script)
		must(t, err)
	}
	must(t, archive.Close())
	must(t, compressed.Close())
	return release.Bytes()
}

// pin returns a go.mod under which embedded-postgres knows only the given release.
func pin(t *testing.T, name string, release []byte) string {
	const module = "github.com/fergusstrange/embedded-postgres/v2"
	dir := t.TempDir()
	copied, modfile := filepath.Join(dir, "module"), filepath.Join(dir, "go.mod")
	must(t, os.CopyFS(copied, os.DirFS(goCommand(t, "list", "-m", "-f", "{{.Dir}}", module))))
	manifest := fmt.Appendf(nil, `{%q: {"sha256": "%x"}}`, name, sha256.Sum256(release))
	must(t, os.WriteFile(filepath.Join(copied, "internal", "binaries", "manifest.json"), manifest, 0o600))
	for _, file := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(filepath.Join("..", "..", file))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, file), text, 0o600))
	}
	goCommand(t, "mod", "edit", "-replace", module+"="+copied, modfile)
	return modfile
}

func goCommand(t *testing.T, args ...string) string {
	t.Helper()
	output, err := exec.Command("go", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", args[0], err, output)
	}
	return strings.TrimSpace(string(output))
}
