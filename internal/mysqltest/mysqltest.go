// Package mysqltest gives tests and benchmarks a real MariaDB on loopback.
// PGPOUR_MYSQL_BIN names a directory of other programs, MariaDB's or MySQL's.
// A test fails when there are none.
package mysqltest

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
)

// TB is what this package needs of a *testing.T.
type TB interface {
	Helper()
	Fatalf(format string, args ...any)
}

// shared is the server behind New, started by the first call.
var shared struct {
	once      sync.Once
	server    *Server
	err       error
	databases atomic.Int64
}

// Tests are a package's tests, such as a *testing.M.
type Tests interface{ Run() int }

// Stopping returns the same tests, followed by the end of their server.
func Stopping(m Tests) Tests { return stopping{m} }

type stopping struct{ Tests }

func (m stopping) Run() int {
	code := m.Tests.Run()
	if shared.server != nil {
		if err := shared.server.Close(); err != nil {
			fmt.Fprintln(os.Stderr, "mysqltest:", err)
			return 1
		}
	}
	return code
}

// A DB is a database of one test's own.
type DB struct {
	Server    *Server
	Name, URL string
}

// New returns a new database on the package's shared server, having run
// setupSQL, which may hold several statements.
func New(t TB, setupSQL string) *DB {
	t.Helper()
	shared.once.Do(func() { shared.server, shared.err = Start(context.Background()) })
	if shared.err != nil {
		t.Fatalf("%v", shared.err)
	}
	name := fmt.Sprint("source_", shared.databases.Add(1))
	if err := shared.server.Exec(context.Background(), "", "CREATE DATABASE "+name); err != nil {
		t.Fatalf("create a database: %v", err)
	}
	db := &DB{Server: shared.server, Name: name, URL: shared.server.URL(name)}
	db.Exec(t, setupSQL)
	return db
}

// Exec runs sql, which may hold several statements, with no strict mode, so
// that it can store what old applications did.
func (db *DB) Exec(t TB, sql string) {
	t.Helper()
	if err := db.Server.Exec(context.Background(), db.Name, "SET sql_mode = ''", sql); err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
}
