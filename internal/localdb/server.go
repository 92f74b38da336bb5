// Package localdb runs a private PostgreSQL: the one behind --db local, and
// those of the tests and benchmarks.
//
// A server listens on the loopback address only, and admits only who knows a
// random password, which is kept in a file that only its owner can read. Unlike
// a Unix socket, that works on every system and under a path of any length.
package localdb

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/pgpour/pgpour/internal/report"
)

const (
	host      = "127.0.0.1"
	superuser = "postgres"
)

// A Server is a PostgreSQL cluster kept in one directory. All its state is on
// disk, so any process can stop what another started. The caller sees to it
// that only one of Create, Start, Stop and Crash runs at a time.
type Server struct {
	Dir      string   // an absolute path; Create makes it
	Bin      string   // the directory of the server's programs, needed by Create and Start
	Settings []string // name=value, which Create writes to postgresql.conf
}

// The cluster directory is all that belongs to the account that runs the server.
func (s *Server) clusterDir() string   { return filepath.Join(s.Dir, "cluster") }
func (s *Server) pidFile() string      { return filepath.Join(s.DataDir(), "postmaster.pid") }
func (s *Server) passwordFile() string { return filepath.Join(s.Dir, "password") }
func (s *Server) portFile() string     { return filepath.Join(s.Dir, "port") }

// DataDir returns the path of the cluster's data directory.
func (s *Server) DataDir() string { return filepath.Join(s.clusterDir(), "data") }

// LogFile returns the path of the server's log, which each Start begins anew.
func (s *Server) LogFile() string { return filepath.Join(s.Dir, "server.log") }

// URL returns the superuser's connection URL for a database of a server that
// has been started. It holds the password.
func (s *Server) URL(database string) (string, error) {
	password, err := os.ReadFile(s.passwordFile())
	if err != nil {
		return "", err
	}
	u := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(superuser, string(password)),
		Host:     address(readInt(s.portFile())),
		Path:     database,
		RawQuery: "sslmode=disable",
	}
	return u.String(), nil
}

// Running reports whether the server is up and accepts connections.
func (s *Server) Running() bool {
	p := s.postmaster()
	return p.ready && s.inUse() && processExists(p.pid)
}

// Start starts the server, on the port that it had before if that is free, and
// waits until it accepts connections. The server outlives this process and
// shares none of its pipes.
func (s *Server) Start(ctx context.Context) error {
	// It may be up, or on its way up or down.
	if err := await(ctx, func() bool { return s.Running() || !s.inUse() }); err != nil || s.Running() {
		return err
	}
	if err := s.removeStalePIDFile(); err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		port, err := FreePort(readInt(s.portFile()))
		if err != nil {
			return err
		}
		err = s.startOn(ctx, port)
		// Another program can take the port between our look and the server's bind.
		if err == nil || attempt == 3 || !listening(port) {
			return err
		}
	}
}

func (s *Server) startOn(ctx context.Context, port int) error {
	if err := os.WriteFile(s.portFile(), []byte(strconv.Itoa(port)), 0o600); err != nil {
		return err
	}
	err := s.launch(ctx, []string{"-p", strconv.Itoa(port), "-h", host, "-c", "unix_socket_directories="})
	if err == nil || ctx.Err() != nil {
		return err
	}
	log, _ := os.ReadFile(s.LogFile()) // without a log, err says it all
	return report.Failuref("PostgreSQL did not start: %v\n%s", err, lastLines(log)).Try("its log is %s", s.LogFile())
}

// Stop shuts the server down cleanly, if it is up, and waits until it is gone.
func (s *Server) Stop(ctx context.Context) error { return s.shutDown(ctx, "fast") }

// Crash is Stop without a checkpoint: the next Start recovers from the WAL.
func (s *Server) Crash(ctx context.Context) error { return s.shutDown(ctx, "immediate") }

func (s *Server) shutDown(ctx context.Context, mode string) error {
	// A server that is starting has yet to write its pid file.
	if err := await(ctx, func() bool { return s.postmaster().pid > 0 || !s.inUse() }); err != nil {
		return err
	}
	if pid := s.postmaster().pid; pid > 0 && s.inUse() {
		if err := s.signal(ctx, pid, mode); err != nil {
			return fmt.Errorf("stop PostgreSQL: %w", err)
		}
	}
	return await(ctx, func() bool { return !s.inUse() })
}

// removeStalePIDFile clears up after a crash or reboot. PostgreSQL would refuse
// to start if the file's process id has since gone to another process.
func (s *Server) removeStalePIDFile() error {
	if p := s.postmaster(); processExists(p.pid) && listening(p.port) {
		return nil // it may have been started by hand, so PostgreSQL is the judge
	}
	return os.RemoveAll(s.pidFile())
}

// A postmaster is what postmaster.pid says. It is zero without that file.
type postmaster struct {
	pid, port int
	ready     bool
}

func (s *Server) postmaster() postmaster {
	const pidLine, portLine, statusLine = 0, 3, 7
	text, _ := os.ReadFile(s.pidFile())
	lines := make([]string, statusLine+1) // the server adds lines as it starts
	copy(lines, strings.Split(string(text), "\n"))
	return postmaster{
		pid:   atoi(lines[pidLine]),
		port:  atoi(lines[portLine]),
		ready: strings.TrimSpace(lines[statusLine]) == "ready",
	}
}

// FreePort returns a loopback port that nothing listens on: preferred, if that
// is free and not zero.
func FreePort(preferred int) (int, error) {
	l, err := net.Listen("tcp", address(preferred))
	if err != nil {
		l, err = net.Listen("tcp", address(0))
	}
	if err != nil {
		return 0, fmt.Errorf("find a free port: %w", err)
	}
	return l.Addr().(*net.TCPAddr).Port, l.Close()
}

// listening reports whether a loopback port is taken.
func listening(port int) bool {
	free, err := FreePort(port)
	return err == nil && port != 0 && free != port
}

func address(port int) string { return net.JoinHostPort(host, strconv.Itoa(port)) }

// await polls until done reports true.
func await(ctx context.Context, done func() bool) error {
	for !done() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(5 * time.Millisecond):
		}
	}
	return nil
}

// readInt returns the number in a file, or zero if there is none.
func readInt(path string) int {
	text, _ := os.ReadFile(path)
	return atoi(string(text))
}

func atoi(s string) int {
	n, _ := strconv.Atoi(strings.TrimSpace(s))
	return n
}

// lastLines returns the end of a program's output, where it says why it failed.
func lastLines(output []byte) string {
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	return strings.Join(lines[max(0, len(lines)-5):], "\n")
}
