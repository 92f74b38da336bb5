package migrate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/migrate/plan"
	"github.com/pgpour/pgpour/internal/mysqltest"
	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Run(mysqltest.Stopping(m))) }

// A pair is a source and a target of a test's own.
type pair struct {
	*testing.T
	source *mysqltest.DB
	target *pgtest.DB
}

func newPair(t *testing.T, sourceSQL, targetSQL string) pair {
	t.Parallel()
	return pair{t, mysqltest.New(t, sourceSQL), pgtest.New(t, targetSQL)}
}

func (p pair) file(name string) string { return filepath.Join(p.TempDir(), name) }

func (p pair) readPlan(yaml string) (*plan.Plan, error) {
	path := p.file("plan.yaml")
	if err := os.WriteFile(path, []byte(yaml), 0o644); err != nil {
		p.Fatal(err)
	}
	return plan.Read(path)
}

func (p pair) plan(yaml string) *plan.Plan {
	p.Helper()
	plan, err := p.readPlan(yaml)
	if err != nil {
		p.Fatal(err)
	}
	return plan
}

func (p pair) try(ctx context.Context, opts Options) (Result, error) {
	return Run(ctx, session.OnPool(p.target.Pool), p.source.URL, opts)
}

// migrate wants success, and each stream's counts as counts words them.
func (p pair) migrate(opts Options, want ...string) Result {
	p.Helper()
	res, err := p.try(p.Context(), opts)
	if err != nil {
		p.Fatalf("migrate: %v", err)
	}
	if got := counts(res); want != nil && got != strings.Join(want, "; ") {
		p.Errorf("counts:\n got %s\nwant %s", got, strings.Join(want, "; "))
	}
	for _, t := range res.Tables {
		if t.Read != t.Resumed+t.Inserted+t.Updated+t.Unchanged+t.Stale+t.Skipped+t.Rejected {
			p.Errorf("the counts of %s do not add up: %+v", t.Stream, t.Counts)
		}
	}
	return res
}

// wantFailure also reports whether the error says that the source has changed.
func (p pair) wantFailure(opts Options, parts ...string) (changed bool) {
	p.Helper()
	_, err := p.try(p.Context(), opts)
	e, ok := errors.AsType[*report.Error](err)
	if !ok {
		p.Fatalf("error = %v, want one with %q", err, parts)
	}
	wantParts(p.T, e.Error(), parts...)
	return errors.Is(e, journal.ErrChanged)
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func counts(res Result) string {
	var streams []string
	for _, t := range res.Tables {
		text := t.Stream
		for i, n := range []int64{t.Resumed, t.Inserted, t.Updated, t.Stale, t.Skipped, t.Rejected, t.Deleted} {
			if n > 0 {
				text += fmt.Sprintf(" %d %s", n, []string{"resumed", "inserted", "updated", "stale", "skipped", "rejected", "deleted"}[i])
			}
		}
		streams = append(streams, text)
	}
	return strings.Join(streams, "; ")
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
