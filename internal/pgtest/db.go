package pgtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// A DB is a database and one way to reach it. It lasts as long as its test.
type DB struct {
	Pool    *pgxpool.Pool // up to 16 connections, opened on demand
	URL     string
	Name    string
	Version int // server_version_num, such as 150004

	own     *pgxpool.Pool // for Exec and Rows
	unusual bool          // its settings are
}

// open gives db a pool for its URL.
func open(t TB, db DB) *DB {
	t.Helper()
	db.Pool = db.NewPool(t, func(*pgxpool.Config) {})
	db.own = db.Pool
	return &db
}

// NewPool returns another pool like Pool, with what configure changes.
func (db *DB) NewPool(t TB, configure func(*pgxpool.Config)) *pgxpool.Pool {
	t.Helper()
	config, err := pgxpool.ParseConfig(db.URL)
	check(t, "parse URL", err)
	config.MaxConns = 16
	configure(config)
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	check(t, "open pool", err)
	t.Cleanup(pool.Close)
	return pool
}

func (db *DB) address(t TB) *url.URL {
	t.Helper()
	u, err := url.Parse(db.URL)
	check(t, "parse URL", err)
	return u
}

// via returns the same database by an edited URL.
func (db *DB) via(t TB, edit func(*url.URL)) *DB {
	t.Helper()
	u := db.address(t)
	edit(u)
	return open(t, DB{URL: u.String(), Name: db.Name, Version: db.Version, unusual: db.unusual})
}

// acquire returns a connection for the test's own statements, with the usual settings.
func (db *DB) acquire(t TB) (conn *pgxpool.Conn, release func()) {
	t.Helper()
	ctx := context.Background()
	conn, err := db.own.Acquire(ctx)
	check(t, "connect", err)
	if !db.unusual {
		return conn, conn.Release
	}
	set, reset := usualSQL()
	_ = conn.Conn().PgConn().Exec(ctx, set).Close() // the test's statement meets a broken connection too
	return conn, func() {
		_ = conn.Conn().PgConn().Exec(ctx, reset).Close()
		conn.Release()
	}
}

// Exec runs sql, which may hold several statements, as one transaction.
func (db *DB) Exec(t TB, sql string, args ...any) {
	t.Helper()
	if sql == "" {
		return
	}
	conn, release := db.acquire(t)
	defer release()
	_, err := conn.Exec(context.Background(), sql, unprepared(args)...)
	check(t, sql, err)
}

// Rows returns each row of a query as the server's text for its values, joined
// by "|", with NULL as "NULL".
func (db *DB) Rows(t TB, sql string, args ...any) []string {
	t.Helper()
	conn, release := db.acquire(t)
	defer release()
	rows, _ := conn.Query(context.Background(), sql, unprepared(args)...) // CollectRows has the error
	lines, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (string, error) {
		var values []string
		for _, value := range row.RawValues() {
			if value == nil {
				value = []byte("NULL")
			}
			values = append(values, string(value))
		}
		return strings.Join(values, "|"), nil
	})
	check(t, sql, err)
	return lines
}

// unprepared has a statement return text, and leave nothing on the server that
// DDL or PgBouncer could break.
func unprepared(args []any) []any {
	if len(args) == 0 {
		return []any{pgx.QueryExecModeSimpleProtocol}
	}
	return append([]any{pgx.QueryExecModeExec}, args...)
}

// WantRows fails the test unless Rows returns want, in that order.
func (db *DB) WantRows(t TB, sql string, want ...string) {
	t.Helper()
	if got := db.Rows(t, sql); !slices.Equal(got, want) {
		t.Errorf("%s\n(-want +got):\n%s", sql, cmp.Diff(want, got))
	}
}

// Role creates a login role with no special rights, runs grantsSQL with its
// name in place of {role}, and returns the database as that role reaches it.
func (db *DB) Role(t TB, grantsSQL string) *DB {
	t.Helper()
	role, password := fmt.Sprint("role_", serial.Add(1)), rand.Text()
	db.Exec(t, fmt.Sprintf(`CREATE ROLE %s LOGIN PASSWORD '%s'`, role, password))
	db.Exec(t, strings.ReplaceAll(grantsSQL, "{role}", role))
	return db.via(t, func(u *url.URL) { u.User = url.UserPassword(role, password) })
}
