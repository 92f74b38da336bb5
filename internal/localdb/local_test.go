//go:build unix

package localdb

import (
	"context"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error = %v, want one with %q", err, part)
		}
	}
}

// newHome sets PGPOUR_HOME to a directory that is closed to others, too long
// for a socket's path, and awkward for a shell.
func newHome(t *testing.T) string {
	home := filepath.Join(t.TempDir(), `Zoë's "data" $HOME`, strings.Repeat("long ", 30))
	must(t, os.MkdirAll(home, 0o700))
	t.Setenv(homeVariable, home)
	t.Cleanup(func() {
		_, err := Reset(context.Background())
		must(t, err)
	})
	return home
}

// query starts the local database if need be, and returns one value from it.
func query(t *testing.T, sql string) string {
	t.Helper()
	address, err := URL(t.Context(), io.Discard)
	must(t, err)
	conn, err := pgx.Connect(t.Context(), address)
	must(t, err)
	defer conn.Close(t.Context())
	results, err := conn.PgConn().Exec(t.Context(), sql).ReadAll()
	must(t, err)
	return string(results[len(results)-1].Rows[0][0])
}

// rerun returns a command that runs only the calling test, with more in its environment.
func rerun(t *testing.T, program string, env ...string) *exec.Cmd {
	cmd := exec.Command(program, "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), env...)
	return cmd
}

func TestLocalDatabaseIsDurableUTF8AndOnlyItsOwners(t *testing.T) {
	home := newHome(t)

	got := query(t, `
		SELECT concat_ws('|', current_setting('fsync'), current_setting('max_wal_size'), current_setting('listen_addresses'),
			current_setting('unix_socket_directories'), current_setting('server_encoding'), upper('é'), 'B' < 'a')`)

	if want := "on|4GB|127.0.0.1||UTF8|É|t"; got != want {
		t.Errorf("settings = %s, want %s", got, want)
	}
	s, err := local()
	must(t, err)
	for path, want := range map[string]os.FileMode{home: 0o700, s.Dir: 0o700, s.passwordFile(): 0o600} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v, want mode %v", path, info, err, want)
		}
	}
	stranger := url.URL{Scheme: "postgres", User: url.UserPassword(superuser, "guess"), Host: address(readInt(s.portFile()))}
	_, err = pgx.Connect(t.Context(), stranger.String())
	wantError(t, err, "28P01")
}

func TestOrdinaryUserHasALocalDatabaseToo(t *testing.T) {
	if os.Geteuid() != 0 {
		newHome(t)
		query(t, `SELECT 1`)
		return
	}
	const nobody = 65534
	dir, err := os.MkdirTemp("", "pgpour-user-")
	must(t, err)
	defer os.RemoveAll(dir)
	self, err := os.ReadFile(os.Args[0])
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "test"), self, 0o755))
	must(t, os.Chown(dir, nobody, nobody))
	cmd := rerun(t, filepath.Join(dir, "test"), "TMPDIR="+dir, "HOME="+dir)
	cmd.Dir = dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}

	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestDataSurvivesARebootThatReusesThePIDAndThePort(t *testing.T) {
	newHome(t)
	query(t, `CREATE TABLE kept AS SELECT 42; SELECT 1`)
	s, err := local()
	must(t, err)
	pidFile, err := os.ReadFile(s.pidFile())
	must(t, err)
	must(t, s.Crash(t.Context()))

	// PostgreSQL takes any live process of its own account for a rival server.
	cluster, err := os.Open(s.clusterDir())
	must(t, err)
	defer cluster.Close()
	bystander := (&Server{Bin: "/bin"}).command(t.Context(), cluster, "sleep", "600")
	must(t, bystander.Start())
	t.Cleanup(func() { _ = bystander.Wait() })
	_, rest, _ := strings.Cut(string(pidFile), "\n")
	must(t, os.WriteFile(s.pidFile(), []byte(strconv.Itoa(bystander.Process.Pid)+"\n"+rest), 0o644))

	if stopped, err := Stop(t.Context()); stopped || err != nil {
		t.Errorf("Stop = %v, %v, want it to leave the other process alone", stopped, err)
	}
	if got := query(t, `TABLE kept`); got != "42" {
		t.Errorf("after a crash, the table holds %s", got)
	}

	must(t, s.Stop(t.Context()))
	squatter, err := net.Listen("tcp", address(readInt(s.portFile())))
	must(t, err)
	defer squatter.Close()
	if got := query(t, `TABLE kept`); got != "42" {
		t.Errorf("on another port, the table holds %s", got)
	}
}

func TestServerHoldsNoDescriptorOfItsCaller(t *testing.T) {
	newHome(t)
	r, w, err := os.Pipe()
	must(t, err)
	defer r.Close()
	inherited, err := syscall.Dup(int(w.Fd())) // unlike w, this stays open across exec
	must(t, err)
	must(t, w.Close())

	query(t, `SELECT 1`)

	must(t, syscall.Close(inherited))
	must(t, r.SetReadDeadline(time.Now().Add(10*time.Second)))
	_, err = io.ReadAll(r)
	must(t, err)
}

func TestDirectoryThatOthersCanEnterIsRefused(t *testing.T) {
	home := t.TempDir()
	t.Setenv(homeVariable, home)
	must(t, os.Mkdir(filepath.Join(home, "localdb"), 0o700))
	must(t, os.Chmod(filepath.Join(home, "localdb"), 0o755))

	_, err := URL(t.Context(), io.Discard)

	wantError(t, err, "open to others", "chmod 700")
}

func TestKilledProcessLeavesNoTemporaryServer(t *testing.T) {
	const child = "PGPOUR_TEST_DIE"
	if os.Getenv(child) != "" {
		server, err := StartTemporary(t.Context(), "fsync=off")
		must(t, err)
		os.Stdout.WriteString(server.Dir + "\n" + strconv.Itoa(readInt(server.portFile())))
		must(t, syscall.Kill(os.Getpid(), syscall.SIGKILL))
	}
	output, _ := rerun(t, os.Args[0], child+"=1").Output()
	dir, port, _ := strings.Cut(string(output), "\n")
	if atoi(port) == 0 {
		t.Fatalf("no server started: %s", output)
	}

	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	must(t, await(ctx, func() bool {
		_, err := os.Stat(dir)
		return err != nil && !listening(atoi(port))
	}))
}
