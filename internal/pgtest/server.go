package pgtest

import (
	"context"
	"errors"
	"fmt"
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
}

// NewServer starts a server of the test's own, which takes about a second.
// Settings have the form name=value.
func NewServer(t TB, settings ...string) *Server {
	t.Helper()
	s, err := startServer(context.Background(), settings...)
	check(t, "start PostgreSQL", err)
	t.Cleanup(func() { check(t, "remove PostgreSQL", s.close()) })
	return s
}

func startServer(ctx context.Context, settings ...string) (*Server, error) {
	local, err := localdb.StartTemporary(ctx, slices.Concat(defaultSettings, settings)...)
	if err != nil {
		return nil, err
	}
	s := &Server{local: local}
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
	name := fmt.Sprint("test_", serial.Add(1))
	_, err := s.admin.Exec(context.Background(), "CREATE DATABASE "+name)
	check(t, "create database", err)
	url, err := s.local.URL(name)
	check(t, "read the server's address", err)
	db := open(t, DB{URL: url, Name: name, Version: s.version})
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
