package poll

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"runtime"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/schedule"
	"github.com/pgpour/pgpour/internal/session"
)

var runs = flag.Int("runs", 300, "how many scheduled runs to watch for leaks")

func TestPageCostsAFewRoundTrips(t *testing.T) {
	t.Parallel()
	roundTrips := func(pages int) int {
		db, l := pgtest.New(t, table+`INSERT INTO t VALUES (0, 0)`), newList(t, 50, 50*pages)
		// Items with different keys must not split a page.
		l.render = func(id int) string { return fmt.Sprintf([]string{`{"id":%d}`, `{"v":1,"id":%d}`}[id%2], id) }
		proxy := pgtest.NewProxy(t, db)
		l.want(t, proxy.DB, l.options(), pages+1, int64(50*pages))
		return proxy.RoundTrips()
	}
	// The slack is for pings, and for replies that arrive in parts.
	if each := float64(roundTrips(41)-roundTrips(1)) / 40; each >= 4 {
		t.Errorf("a page costs %.1f round trips", each)
	}
}

func TestNextPageIsFetchedWhileThisOneIsWrittenAndNoOtherRunOverlaps(t *testing.T) {
	t.Parallel()
	db, l := pgtest.New(t, table), newList(t, 2, 4)
	o := l.options()
	o.Until = End
	blocker, err := db.Pool.Begin(t.Context())
	if err == nil {
		_, err = blocker.Exec(t.Context(), `LOCK t IN SHARE MODE`)
	}
	if err != nil {
		t.Fatal(err)
	}
	defer blocker.Rollback(t.Context()) //nolint:errcheck // after a failure
	second := make(chan struct{})
	l.before = func(*http.Request) bool {
		if l.requests == 2 {
			close(second)
		}
		return true
	}
	done := make(chan error, 1)
	go func() {
		_, err := l.run(t, db, o)
		done <- err
	}()
	select {
	case <-second:
	case <-time.After(30 * time.Second):
		t.Fatal("the second page was not fetched while the first waited to be written")
	}

	other := o
	other.Load.Table = "public.T"
	p, _ := New(other)
	defer p.Close()
	if res, err := p.Run(t.Context(), session.OnPool(db.Pool)); !errors.Is(err, ledger.ErrFenced) || res.Stopped != Busy || res.Pages != 0 {
		t.Errorf("the other run = %+v, %v", res, err)
	}
	db.WantRows(t, `SELECT backend_xmin FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'SELECT pg_try%'  AND state <> 'idle'`, "NULL")
	if err := errors.Join(blocker.Rollback(t.Context()), <-done); err != nil {
		t.Fatal(err)
	}
}

func TestWithOneConnectionARunIsOneTransactionThatHoldsTheLock(t *testing.T) {
	t.Parallel()
	db, l := pgtest.New(t, table), newList(t, 2, 4)
	pooler := session.OnPool(pgtest.Bouncer(t, db).Pool)
	p, _ := New(l.options())
	defer p.Close()
	other, _ := New(l.options())
	defer other.Close()
	p.patience = 50 * time.Millisecond
	var stopped Stop
	l.before = func(*http.Request) bool {
		if l.requests == 2 {
			l.Unlock()
			defer l.Lock()
			res, _ := other.Run(t.Context(), session.OnPool(db.Pool))
			stopped = res.Stopped
		}
		return true
	}

	for _, want := range []Stop{End, Known} {
		res, err := p.Run(t.Context(), pooler)
		if err != nil || res.Stopped != want || len(res.Warnings) != 1 || res.Warnings[0].Code != "one_connection" || stopped != Busy {
			t.Fatalf("Run = %+v, %v, and the other run stopped with %q", res, err, stopped)
		}
	}
	db.WantRows(t, `SELECT count(*) FROM t`, "4")
}

func TestLostCommitAppliesNoItemTwice(t *testing.T) {
	t.Parallel()
	for commit := 1; commit <= 4; commit++ {
		for _, moment := range []pgtest.Moment{pgtest.BeforeCommit, pgtest.AfterCommit} {
			db, l := pgtest.New(t, `CREATE TABLE t (id int, v int)`), newList(t, 2, 4)
			proxy, o := pgtest.NewProxy(t, db), l.options()
			o.Until, o.Load.Key = End, nil
			proxy.CutAtCommit(commit, moment)
			if _, err := l.run(t, proxy.DB, o); err != nil {
				l.want(t, db, o, 3, 4)
			}
			db.WantRows(t, `SELECT count(*) FROM t`, "4")
		}
	}
}

func TestScheduleOutlivesFailuresAndNothingGrows(t *testing.T) {
	db, l := pgtest.New(t, table), newList(t, 5, 20)
	config, err := pgxpool.ParseConfig(db.URL)
	if err != nil {
		t.Fatal(err)
	}
	config.MaxConns = Connections
	config.ConnConfig.RuntimeParams["application_name"] = "poll"
	pool, err := pgxpool.NewWithConfig(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	o := l.options()
	o.Every = time.Microsecond
	p, _ := New(o)
	defer p.Close()
	l.before = func(*http.Request) bool { return l.requests%17 != 0 }

	measure := func() (heap uint64, goroutines int) {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return stats.HeapAlloc, runtime.NumGoroutine()
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var heap uint64
	var goroutines, n, failed int
	schedule.Repeat(ctx, time.Now(), []schedule.Times{o.Times}, func([]bool) {
		if _, err := p.Run(ctx, session.OnPool(pool)); err != nil {
			failed++
		}
		l.Lock()
		l.versions[20]++
		l.Unlock()
		switch n++; {
		case n == *runs:
			stop()
		case n == *runs/5:
			heap, goroutines = measure()
		case n%100 == 10:
			db.Exec(t, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'poll' AND datname = current_database()`)
		}
	})

	heapAfter, goroutinesAfter := measure()
	t.Logf("%d runs, %d failed: heap %d to %d, goroutines %d to %d", n, failed, heap, heapAfter, goroutines, goroutinesAfter)
	if heapAfter > heap+256<<10 || goroutinesAfter > goroutines+2 || pool.Stat().AcquiredConns() > 0 || failed == 0 || failed > n/5 {
		t.Error("something grew, or the runs did not fail as they should")
	}
	db.WantRows(t, `SELECT count(*) <= 2 FROM pg_stat_activity WHERE application_name = 'poll' AND datname = current_database()`, "t")
	db.WantRows(t, `SELECT count(*), (SELECT count(*) FROM pgpour.poll) FROM pgpour.run`, "100|1")
}

func TestPruningKeepsWhatLaterRunsNeed(t *testing.T) {
	t.Parallel()
	db, l := pgtest.New(t, table), newList(t, 2, 4)
	rare, often := l.options(), l.options()
	often.API.URL += "?even=1"
	l.want(t, db, rare, 3, 4)
	db.Exec(t, `
		INSERT INTO pgpour.run (target, target_name, inputs, settings, head, writer, kind, finished_at)
		SELECT 't', 't', '{x}', 0, n, 0, CASE WHEN n > 1500 THEN 'list' ELSE 'files' END, CASE WHEN n > 1 THEN now() END FROM generate_series(1, 2000) AS n`)
	l.want(t, db, often, 2, 0)
	db.WantRows(t, `SELECT kind, count(*), count(finished_at) FROM pgpour.run GROUP BY 1 ORDER BY 1`, "files|1500|1499", "list|101|101")
	l.want(t, db, rare, 1, 0)
}
