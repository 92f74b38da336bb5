package pgtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgpour/pgpour/internal/localdb"
)

// Without fsync a commit still survives Crash, which spares the system's cache.
var defaultSettings = []string{
	"fsync=off", "full_page_writes=off", "autovacuum=off", "jit=off",
	"max_connections=300", "shared_buffers=64MB", "timezone=UTC",
}

// serial numbers databases and roles.
var serial atomic.Int64

// A Server is a PostgreSQL server that a test may configure and crash.
type Server struct {
	local   *localdb.Temporary
	admin   *pgxpool.Pool
	version int
	unusual bool
}

// NewServer starts a server of the test's own, which takes about a second.
// Settings have the form name=value.
func NewServer(t TB, settings ...string) *Server {
	t.Helper()
	return newServer(t, allUnusual(), settings)
}

func newServer(t TB, unusual bool, settings []string) *Server {
	t.Helper()
	s, err := startServer(context.Background(), unusual, settings)
	check(t, "start PostgreSQL", err)
	t.Cleanup(func() { check(t, "remove PostgreSQL", s.close()) })
	return s
}

func startServer(ctx context.Context, unusual bool, settings []string) (*Server, error) {
	if unusual {
		bin, err := localdb.Installed(ctx, 0)
		if err != nil {
			return nil, err
		}
		settings = append(unusualSettings(localdb.MajorOf(ctx, bin)), settings...)
	}
	local, err := localdb.StartTemporary(ctx, slices.Concat(defaultSettings, settings)...)
	if err != nil {
		return nil, err
	}
	s := &Server{local: local, unusual: unusual}
	url, err := local.URL("postgres")
	if err == nil {
		s.admin, err = pgxpool.New(ctx, url)
	}
	if err != nil {
		return nil, errors.Join(err, local.Close())
	}
	if err := s.admin.QueryRow(ctx, `SELECT current_setting('server_version_num')::int`).Scan(&s.version); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *Server) close() error {
	s.admin.Close()
	return s.local.Close()
}

// New returns a new database on this server, having run setupSQL.
func (s *Server) New(t TB, setupSQL string) *DB {
	t.Helper()
	return s.create(t, "", setupSQL)
}

func (s *Server) create(t TB, encoding, setupSQL string) *DB {
	t.Helper()
	name := fmt.Sprint("test_", serial.Add(1))
	statements := []string{"CREATE DATABASE " + name}
	if encoding != "" {
		statements[0] += " TEMPLATE template0 LOCALE 'C' ENCODING " + encoding
		statements = append(statements, "ALTER DATABASE "+name+" SET client_encoding = "+encoding) // whatever the server's
	}
	for _, sql := range statements {
		_, err := s.admin.Exec(context.Background(), sql)
		check(t, "create database", err)
	}
	url, err := s.local.URL(name)
	check(t, "read the server's address", err)
	db := open(t, DB{URL: url, Name: name, Version: s.version, unusual: s.unusual || encoding != ""})
	db.Exec(t, setupSQL)
	return db
}

func (s *Server) drop(t TB, db *DB) {
	t.Helper()
	_, err := s.admin.Exec(context.Background(), "DROP DATABASE "+db.Name+" WITH (FORCE)")
	check(t, "drop database", err)
}

// Crash stops the server at once, with no checkpoint.
func (s *Server) Crash(t TB) {
	t.Helper()
	check(t, "crash PostgreSQL", s.local.Crash(context.Background()))
}

// Start brings the server back on the same port, and waits for its recovery.
func (s *Server) Start(t TB) {
	t.Helper()
	check(t, "restart PostgreSQL", s.local.Start(context.Background()))
	s.admin.Reset()
	check(t, "reach PostgreSQL on its former port", s.admin.Ping(context.Background()))
}

// Demote restarts the server as a standby that answers queries.
func (s *Server) Demote(t TB) {
	t.Helper()
	check(t, "stop PostgreSQL", s.local.Stop(context.Background()))
	check(t, "demote PostgreSQL", os.WriteFile(filepath.Join(s.local.DataDir(), "standby.signal"), nil, 0o644))
	s.Start(t)
}
