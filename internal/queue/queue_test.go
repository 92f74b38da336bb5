package queue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/spec"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newDB(t *testing.T, sql string) *pgtest.DB {
	return prepare(t, pgtest.New(t, sql))
}

func prepare(t *testing.T, db *pgtest.DB) *pgtest.DB {
	db.Pool = db.NewPool(t, Configure)
	var starts sync.WaitGroup
	for range 3 {
		starts.Go(func() {
			if err := Setup(t.Context(), db.Pool, Schema); err != nil {
				t.Error(err)
			}
		})
	}
	starts.Wait()
	return db
}

func startWorker(t *testing.T, db *pgtest.DB, opts Options) (w *Worker, stop func()) {
	opts.Log = slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	w, err := NewWorker(t.Context(), db.Pool, opts)
	check(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- w.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil && !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	})
	t.Cleanup(stop)
	return w, stop
}

// writeFiles writes files of rows "id,version", and returns their directory.
func writeFiles(t *testing.T, files, rows int, row func(file, i int) string) string {
	dir := t.TempDir()
	for file := range files {
		lines := []string{"id,version"}
		for i := range rows {
			lines = append(lines, row(file, i))
		}
		check(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%02d.csv", file)), []byte(strings.Join(lines, "\n")), 0o600))
	}
	return dir
}

func submit(t *testing.T, db *pgtest.DB, dir string, o spec.Options) string {
	check(t, Check(o))
	load, err := Submit(t.Context(), db.Pool, []string{dir}, o)
	check(t, err)
	return load
}

func finish(t *testing.T, db *pgtest.DB, load string) (engine.Result, []*report.Error) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	total, failures, err := Wait(ctx, db.Pool, load, func(Progress) {})
	check(t, err)
	return total, failures
}

func await(t *testing.T, db *pgtest.DB, sql string) {
	for deadline := time.Now().Add(30 * time.Second); len(db.Rows(t, sql)) == 0; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("no row came of %s", sql)
		}
	}
}

func TestFilesSpreadOverWorkersAndTheNewestRowWins(t *testing.T) {
	t.Parallel()
	db := newDB(t, `CREATE TABLE t (id int PRIMARY KEY, version int)`)
	dir := writeFiles(t, 12, 300, func(file, i int) string { return fmt.Sprintf("%d,%d", (i*7+file*31)%300, (file*5+i)%12) })
	load := submit(t, db, dir, spec.Options{Table: "t", Key: []string{"id"}, Newer: "version", BatchRows: 100})
	startWorker(t, db, Options{Jobs: 2})
	startWorker(t, db, Options{Jobs: 2})
	total, failures := finish(t, db, load)
	if len(failures) > 0 || total.Read != 3600 || total.Inserted != 300 || total.Resumed != 0 {
		t.Errorf("got %+v and %v", total.Counts, failures)
	}
	db.WantRows(t, `SELECT count(*) FROM t JOIN (
		SELECT (i*7 + f*31) % 300 AS id, max((f*5 + i) % 12) AS version FROM generate_series(0, 11) AS f, generate_series(0, 299) AS i GROUP BY 1
	) AS newest USING (id, version)`, "300")
	db.WantRows(t, `SELECT count(DISTINCT attempted_by[1]) FROM pgpour_portal.river_job`, "2")
}

func TestInsertsIntoAnEmptyTableAreLoadedOnceAndEachFileHasItsOwnEnd(t *testing.T) {
	t.Parallel()
	db := newDB(t, `CREATE TABLE t (id int, version int)`)
	dir := writeFiles(t, 8, 50, func(file, i int) string {
		if file == 2 && i == 10 {
			return "bad,1"
		}
		return fmt.Sprintf("%d,1", file*50+i)
	})
	startWorker(t, db, Options{Jobs: 4})
	total, failures := finish(t, db, submit(t, db, dir, spec.Options{Table: "t"}))
	if len(failures) != 1 || filepath.Base(failures[0].File) != "02.csv" || failures[0].Line != 12 || total.Inserted != 360 {
		t.Fatalf("got %+v and %v", total.Counts, failures)
	}

	bad := filepath.Join(t.TempDir(), "bad.csv")
	total, failures = finish(t, db, submit(t, db, dir, spec.Options{Table: "t", SkipLoaded: true, Rejects: bad}))
	if want := (report.Counts{Read: 50, Resumed: 10, Inserted: 39, Rejected: 1}); len(failures) > 0 || total.Counts != want {
		t.Errorf("got %+v and %v", total.Counts, failures)
	}
	_, err := os.Stat(strings.Replace(bad, "bad.csv", "bad.3.csv", 1))
	check(t, err)
	db.WantRows(t, `SELECT count(*), count(DISTINCT id) FROM t`, "399|399")
}

// stall makes the row with id 25 wait until the function that it returns is called.
func stall(t *testing.T, db *pgtest.DB) (release func()) {
	tx, err := db.Pool.Begin(t.Context())
	check(t, err)
	_, err = tx.Exec(t.Context(), `INSERT INTO t VALUES (25)`)
	check(t, err)
	release = func() { _ = tx.Rollback(context.Background()) }
	t.Cleanup(release)
	return release
}

const stalled = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'`

func TestInterruptedFileIsFinishedByAnotherWorkerWithEachRowCountedOnce(t *testing.T) {
	t.Parallel()
	for _, reload := range []bool{false, true} {
		db := newDB(t, `CREATE TABLE t (id int UNIQUE, version int)`)
		release := stall(t, db)
		dir := writeFiles(t, 1, 50, func(_, i int) string { return fmt.Sprintf("%d,1", i) })
		load := submit(t, db, dir, spec.Options{Table: "t", BatchRows: 10, Reload: reload})
		_, stop := startWorker(t, db, Options{Jobs: 1, Grace: time.Millisecond})
		await(t, db, stalled)
		stop()
		release()
		startWorker(t, db, Options{Jobs: 1})
		if total, failures := finish(t, db, load); len(failures) > 0 || total.Counts != (report.Counts{Read: 50, Inserted: 50}) {
			t.Errorf("with reload %v, got %+v and %v", reload, total.Counts, failures)
		}
		db.WantRows(t, `SELECT count(*) FROM t`, "50")
	}
}

func TestWithdrawnLoadStopsAtItsNextBatch(t *testing.T) {
	t.Parallel()
	db := newDB(t, `CREATE TABLE t (id int UNIQUE, version int)`)
	release := stall(t, db)
	load := submit(t, db, writeFiles(t, 3, 50, func(file, i int) string { return fmt.Sprintf("%d,1", file*50+i) }), spec.Options{Table: "t", BatchRows: 10})
	startWorker(t, db, Options{Jobs: 1})
	await(t, db, stalled)
	ctx, interrupt := context.WithCancel(t.Context())
	var shown Progress
	total, _, err := Wait(ctx, db.Pool, load, func(p Progress) { shown = p; interrupt() })
	if !errors.Is(err, context.Canceled) || total.Inserted != 20 || shown.Rows != 20 || shown.Files != 3 || shown.Workers != 1 {
		t.Errorf("got %v, %+v and %+v", err, total.Counts, shown)
	}
	release()
	await(t, db, `SELECT FROM pgpour_portal.river_job HAVING bool_and(state = 'completed')`)
	db.WantRows(t, `SELECT count(*) FROM t`, "20")
}

func TestHungWorkerLosesItsJobAndItsLocks(t *testing.T) {
	t.Parallel()
	db := newDB(t, `CREATE TABLE t (id int UNIQUE, version int)`)
	load := submit(t, db, writeFiles(t, 1, 5, func(_, i int) string { return fmt.Sprintf("%d,1", i) }), spec.Options{Table: "t"})
	config := db.Pool.Config().ConnConfig
	config.RuntimeParams["application_name"] = connectionPrefix + "hung"
	hung, err := pgx.ConnectConfig(t.Context(), config)
	check(t, err)
	defer hung.Close(t.Context())
	_, err = hung.Exec(t.Context(), `
		BEGIN;
		INSERT INTO pgpour_portal.worker VALUES ('hung', '{files}');
		UPDATE pgpour_portal.river_job SET state = 'running', attempt = 1, attempted_at = now(), attempted_by = '{hung}';
		COMMIT; BEGIN; INSERT INTO t VALUES (3)`)
	check(t, err)

	startWorker(t, db, Options{Jobs: 1, Patience: 2 * time.Second})
	if total, failures := finish(t, db, load); len(failures) > 0 || total.Inserted != 5 {
		t.Errorf("got %+v and %v", total.Counts, failures)
	}
}

func TestOptionsThatDependOnOrderAreRefused(t *testing.T) {
	key := []string{"id"}
	for _, o := range []spec.Options{
		{Key: key}, {Key: key, OnConflict: spec.Skip}, {Key: key, Newer: "v", OnUpdate: map[string]string{"n": "old.n + 1"}},
		{Key: key, Newer: "v", DeleteMissing: true}, {Replace: true}, {Create: true}, {Atomic: true}, {Query: "SELECT 1"},
	} {
		o.Table = "t"
		if e, _ := errors.AsType[*report.Error](Check(o)); e == nil || e.Kind != report.Usage {
			t.Errorf("%+v: got %v", o, e)
		}
	}
}

func TestJobThatALivingWorkerNeverReceivedIsRunAndOneThatItHasIsLeft(t *testing.T) {
	t.Parallel()
	db := newDB(t, `CREATE TABLE t (id int UNIQUE, version int)`)
	release := stall(t, db)
	load := submit(t, db, writeFiles(t, 2, 1, func(file, _ int) string { return fmt.Sprintf("%d,1", 25+file) }), spec.Options{Table: "t"})
	w, _ := startWorker(t, db, Options{Jobs: 1, Patience: 2 * time.Second})
	await(t, db, stalled)
	db.Exec(t, `UPDATE pgpour_portal.river_job SET state = 'running', attempt = 1, attempted_at = now() - interval '1 hour', attempted_by = '{`+w.id+`}'`)
	await(t, db, `SELECT FROM pgpour_portal.river_job WHERE state = 'available'`)
	db.WantRows(t, `SELECT state FROM pgpour_portal.river_job ORDER BY id`, "running", "available")
	release()
	if total, failures := finish(t, db, load); len(failures) > 0 || total.Inserted != 2 {
		t.Errorf("got %+v and %v", total.Counts, failures)
	}
}

func TestFilesThatStartAlikeAreEachLoadedWholeAndOnce(t *testing.T) {
	t.Parallel()
	for _, jobs := range []int{1, 4} {
		db := newDB(t, `CREATE TABLE t (id int, version int)`)
		dir := writeFiles(t, 6, 50, func(file, i int) string { return fmt.Sprintf("%d,%d", i, i*(file/3)) })
		startWorker(t, db, Options{Jobs: jobs})
		total, failures := finish(t, db, submit(t, db, dir, spec.Options{Table: "t", BatchRows: 10}))
		if len(failures) > 0 || total.Counts != (report.Counts{Read: 300, Inserted: 300}) {
			t.Errorf("with %d jobs, got %+v and %v", jobs, total.Counts, failures)
		}
		if _, failures = finish(t, db, submit(t, db, dir, spec.Options{Table: "t"})); len(failures) != 6 {
			t.Errorf("with %d jobs, a repeat gave %v", jobs, failures)
		}
		db.WantRows(t, `SELECT count(*) FROM t`, "300")
	}
}

func TestRotatedFileIsNotLoadedAgainUnderItsNewName(t *testing.T) {
	t.Parallel()
	db := newDB(t, `CREATE TABLE t (id int, version int)`)
	dir := writeFiles(t, 2, 5, func(file, i int) string { return fmt.Sprintf("%d,%d", i, file) })
	startWorker(t, db, Options{Jobs: 1})
	finish(t, db, submit(t, db, dir, spec.Options{Table: "t"}))

	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	if err := errors.Join(os.Rename(files[0], files[0]+".old.csv"), os.Rename(files[1], files[0])); err != nil {
		t.Fatal(err)
	}
	if _, failures := finish(t, db, submit(t, db, dir, spec.Options{Table: "t"})); len(failures) != 2 {
		t.Errorf("the repeat gave %v", failures)
	}
	db.WantRows(t, `SELECT count(*) FROM t`, "10")
}
