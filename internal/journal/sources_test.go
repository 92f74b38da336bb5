package journal_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/migrate"
	"github.com/pgpour/pgpour/internal/migrate/plan"
	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/poll"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
)

// Every source has the same rows, and gives them ten at a time.
const (
	rows, batchRows = 100, 10
	at, note        = "2024-03-01 12:00:00", " padded "
)

// A command is a load of those rows into table t. It travels to a child process as JSON.
type command struct {
	Journal, From, DB string
	spec.Options
}

const childVariable = "JOURNAL_TEST_COMMAND"

func TestMain(m *testing.M) {
	text, child := os.LookupEnv(childVariable)
	if !child {
		pgtest.Main(m)
		return
	}
	var c command
	err := json.Unmarshal([]byte(text), &c)
	if err == nil {
		_, err = c.run(context.Background())
	}
	log.Fatal("the load ended before it was killed: ", err)
}

func (c command) run(ctx context.Context) (report.Counts, error) {
	pool, err := pgxpool.New(ctx, c.DB)
	if err != nil {
		return report.Counts{}, err
	}
	defer pool.Close()
	sess, o := session.OnPool(pool), c.With(spec.Options{Table: "t"})
	switch c.Journal {
	case "list":
		opts := poll.Defaults()
		opts.Load, opts.API.URL, opts.API.PageParam = o, c.From, "page"
		if len(o.Key) > 0 {
			opts.Until = poll.Known
		}
		poller, err := poll.New(opts)
		if err != nil {
			return report.Counts{}, err
		}
		defer poller.Close()
		res, err := poller.Run(ctx, sess)
		return res.Counts, err
	case "stream":
		stream := &plan.Stream{Name: "rows", Load: o, Select: fmt.Sprintf("SELECT n, '%s' AS at, '%s' AS note FROM generate_series(1, %d) AS n", at, note, rows)}
		if len(o.Key) == 0 {
			stream.Select, stream.ID = "SELECT n AS id,"+strings.TrimPrefix(stream.Select, "SELECT"), "id"
		}
		res, err := migrate.Run(ctx, sess, c.From, migrate.Options{Plan: &plan.Plan{Streams: []*plan.Stream{stream}}, Options: spec.Options{BatchRows: batchRows}})
		if len(res.Tables) == 0 {
			return report.Counts{}, err
		}
		return res.Tables[0].Counts, err
	}
	job := engine.Job{Options: o.With(spec.Options{BatchRows: batchRows})}
	if c.Journal == "none" {
		job.Journal = journal.None{}
	}
	if job.Inputs, err = engine.Inputs(ctx, []string{c.From}, o); err != nil {
		return report.Counts{}, err
	}
	res, err := engine.Run(ctx, sess, job)
	return res.Counts, err
}

// newSource returns where a kind of journal finds the rows.
func newSource(t *testing.T, kind string) string {
	if kind == "stream" {
		return pgtest.New(t, "").URL
	}
	var items []string
	for n := 1; n <= rows; n++ {
		items = append(items, fmt.Sprintf(`{"n":%d,"at":%q,"note":%q}`, n, at, note))
	}
	if kind == "list" {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			page, _ := strconv.Atoi(r.URL.Query().Get("page"))
			first := min(max(page-1, 0)*batchRows, rows)
			fmt.Fprintf(w, "[%s]", strings.Join(items[first:min(first+batchRows, rows)], ","))
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	path := filepath.Join(t.TempDir(), "rows.jsonl")
	if err := os.WriteFile(path, []byte(strings.Join(items, "\n")+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
