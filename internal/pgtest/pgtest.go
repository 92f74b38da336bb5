// Package pgtest gives tests real PostgreSQL servers on loopback, and the means
// to break them. PGPOUR_PG_BIN chooses the server's programs, and so its
// version. If PGPOUR_TEST_UNUSUAL is set, every server has the settings of
// NewUnusualServer. A test fails when something that it needs is not installed.
package pgtest

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"

	"go.uber.org/goleak"
)

// TB is what this package needs of a *testing.T, *testing.B or *rapid.T.
type TB interface {
	Helper()
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// shared is the server behind New, started by the first call.
var shared struct {
	inMain bool
	once   sync.Once
	server *Server
	err    error
}

// Main is the body of TestMain for a package that calls New. It runs the tests,
// removes their server, fails if a goroutine is left over, and exits.
func Main(m *testing.M) { os.Exit(Run(m)) }

// Run is Main without the exit: it returns the exit code.
func Run(m interface{ Run() int }, leaks ...goleak.Option) int {
	shared.inMain = true
	code := m.Run()
	var err error
	if shared.server != nil {
		err = shared.server.close()
	}
	if err == nil && code == 0 {
		// Fuzzing listens for Ctrl-C to the end.
		err = goleak.Find(append(leaks, goleak.IgnoreAnyFunction("os/signal.NotifyContext.func1"))...)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "pgtest:", err)
		return 1
	}
	return code
}

// New returns a database of the test's own on the package's shared server,
// having run setupSQL, which may be empty or hold several statements.
func New(t TB, setupSQL string) *DB {
	t.Helper()
	return NewEncoded(t, "", setupSQL)
}

// NewEncoded is New for a database in an encoding such as LATIN1.
func NewEncoded(t TB, encoding, setupSQL string) *DB {
	t.Helper()
	if !shared.inMain {
		t.Fatalf("pgtest.New needs a TestMain that calls pgtest.Main")
	}
	shared.once.Do(func() { shared.server, shared.err = startServer(context.Background(), allUnusual(), nil) })
	check(t, "start PostgreSQL", shared.err)
	db := shared.server.create(t, encoding, "")
	t.Cleanup(func() { shared.server.drop(t, db) })
	db.Exec(t, setupSQL)
	return db
}

func check(t TB, step string, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%s: %v", step, err)
	}
}
