package pgpour_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Run(withExampleDB{m})) }

// withExampleDB gives the examples a DATABASE_URL.
type withExampleDB struct{ *testing.M }

func (m withExampleDB) Run() int {
	var t outsideTests
	defer t.cleanUp()
	if err := os.Setenv("DATABASE_URL", pgtest.New(&t, "").URL); err != nil {
		t.Fatalf("%v", err)
	}
	return m.M.Run()
}

// outsideTests is a pgtest.TB for what all tests share.
type outsideTests struct{ cleanups []func() }

func (*outsideTests) Helper()                           {}
func (*outsideTests) Errorf(format string, args ...any) { log.Panicf(format, args...) }
func (*outsideTests) Fatalf(format string, args ...any) { log.Panicf(format, args...) }
func (t *outsideTests) Cleanup(fn func())               { t.cleanups = append(t.cleanups, fn) }

func (t *outsideTests) cleanUp() {
	for _, fn := range slices.Backward(t.cleanups) {
		fn()
	}
}

var byID = []string{"id"}

func text(s string) pgpour.Source { return pgpour.Reader(strings.NewReader(s)) }

// save writes a file into dir and returns its path.
func save(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// numbered returns a header and the rows from..to, in which %[1]d is the number.
func numbered(header, row string, from, to int) string {
	var b strings.Builder
	if header != "" {
		b.WriteString(header + "\n")
	}
	for i := from; i <= to; i++ {
		fmt.Fprintf(&b, row+"\n", i)
	}
	return b.String()
}

// load runs a load that must succeed with the given counts. Read is filled in.
func load(t *testing.T, db pgpour.DB, src pgpour.Source, opts pgpour.Options, want pgpour.Counts) pgpour.Result {
	t.Helper()
	res, err := pgpour.Load(t.Context(), db, src, opts)
	if err != nil {
		t.Fatalf("Load: %v", err)
	}
	want.Read = want.Resumed + want.Inserted + want.Updated + want.Unchanged + want.Stale + want.Skipped + want.Rejected
	if res.Counts != want {
		t.Fatalf("counts = %+v, want %+v", res.Counts, want)
	}
	return res
}

// refuse runs a load that must fail with an Error that has each of the phrases.
func refuse(t *testing.T, db pgpour.DB, src pgpour.Source, opts pgpour.Options, phrases ...string) refusal {
	t.Helper()
	res, err := pgpour.Load(t.Context(), db, src, opts)
	e, ok := errors.AsType[*pgpour.Error](err)
	if !ok {
		t.Fatalf("Load error = %v, want an *Error", err)
	}
	for _, phrase := range phrases {
		if !strings.Contains(e.Error(), phrase) {
			t.Fatalf("Load error = %q, want it to say %q", e, phrase)
		}
	}
	return refusal{res, e}
}

type refusal struct {
	result pgpour.Result
	err    *pgpour.Error
}

func warned(res pgpour.Result, code string) bool {
	for _, w := range res.Warnings {
		if w.Code == code {
			return true
		}
	}
	return false
}

// await returns once a query gives true.
func await(t *testing.T, db *pgtest.DB, sql string) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); db.Rows(t, sql)[0] != "t"; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still not true: %s", sql)
		}
	}
}

const someoneWaits = `SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`

// inBackground starts a load, and returns a function that waits for it.
func inBackground(t *testing.T, db pgpour.DB, src pgpour.Source, opts pgpour.Options) func() (pgpour.Result, error) {
	var res pgpour.Result
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		res, err = pgpour.Load(t.Context(), db, src, opts)
	}()
	t.Cleanup(func() { <-done })
	return func() (pgpour.Result, error) { <-done; return res, err }
}

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// hold runs sql in a transaction that stays open until the returned commit.
func hold(t *testing.T, db *pgtest.DB, sql string) (commit func()) {
	t.Helper()
	conn := connect(t, db.URL)
	exec := func(sql string) {
		t.Helper()
		if _, err := conn.Exec(t.Context(), sql); err != nil {
			t.Fatal(err)
		}
	}
	exec("BEGIN; " + sql)
	return func() { exec("COMMIT") }
}
