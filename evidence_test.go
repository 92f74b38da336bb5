package pgpour_test

import (
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/pgtest"
)

const keyedTable = `CREATE TABLE t (id int PRIMARY KEY, v text)`

func TestKeyedLoadResumesOnlyIfItsRowsAreStillWhatItWrote(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		between string
		want    pgpour.Counts
	}{
		"nothing":           {`SELECT`, pgpour.Counts{Resumed: 70, Inserted: 30}},
		"other rows change": {`INSERT INTO t VALUES (500, 'b')`, pgpour.Counts{Resumed: 70, Inserted: 30}},
		"a vacuum":          {`VACUUM FREEZE t`, pgpour.Counts{Resumed: 70, Inserted: 30}},
		"one is updated":    {`UPDATE t SET v = 'b' WHERE id = 13`, pgpour.Counts{Updated: 1, Unchanged: 69, Inserted: 30}},
		"one is deleted":    {`DELETE FROM t WHERE id = 13`, pgpour.Counts{Unchanged: 69, Inserted: 31}},
	} {
		t.Run(name, func(t *testing.T) {
			db, opts := pgtest.New(t, keyedTable), pgpour.Options{Table: "t", Key: byID, BatchRows: 30}
			refuse(t, db.Pool, text(broken), opts)
			db.Exec(t, c.between)
			load(t, db.Pool, text(clean), opts, c.want)
			db.WantRows(t, `SELECT count(*) FROM t WHERE v = 'a'`, "100")
		})
	}
}

func TestKeyedLoadDoesNotResumeOverAnotherLoadsValues(t *testing.T) {
	t.Parallel()
	db, dir := pgtest.New(t, keyedTable), t.TempDir()
	opts := pgpour.Options{Table: "t", Key: byID}
	refuse(t, db.Pool, pgpour.Files(save(t, dir, "monday.csv", broken)), opts)
	load(t, db.Pool, pgpour.Files(save(t, dir, "tuesday.csv", numbered("id,v", "%d,b", 1, 100))), opts, pgpour.Counts{Updated: 70, Inserted: 30})
	load(t, db.Pool, pgpour.Files(save(t, dir, "wednesday.csv", clean)), opts, pgpour.Counts{Updated: 100})
}

func TestKeyedLoadResumesPastRowsThatItLeftOut(t *testing.T) {
	t.Parallel()
	db, dir := pgtest.New(t, keyedTable+`; ALTER TABLE t ADD CHECK (id NOT IN (5, 50))`), t.TempDir()
	opts := pgpour.Options{Table: "t", Key: byID, BatchRows: 30, Rejects: filepath.Join(dir, "bad.csv"), MaxRejects: new(int64(2))}
	refuse(t, db.Pool, pgpour.Files(save(t, dir, "in.csv", broken)), opts)
	load(t, db.Pool, pgpour.Files(save(t, dir, "in.csv", clean)), opts, pgpour.Counts{Resumed: 70, Inserted: 30})
}

func TestKeylessLoadNoticesThatItsRowsWereDeleted(t *testing.T) {
	t.Parallel()
	for name, table := range map[string]string{
		"plain": ``,
		"with a trigger": `CREATE FUNCTION up() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.v = upper(NEW.v); RETURN NEW; END';
			CREATE TRIGGER up BEFORE INSERT ON log FOR EACH ROW EXECUTE FUNCTION up()`,
	} {
		t.Run(name, func(t *testing.T) {
			db := pgtest.New(t, logTable+`; INSERT INTO log VALUES (0);`+table)
			refuse(t, db.Pool, text(broken), intoLog)
			refuse(t, db.Pool, text(broken), intoLog, "input:72") // it resumes while they are there
			db.Exec(t, `DELETE FROM log WHERE id > 0`)
			wantAlreadyLoaded(t, db, text(clean), intoLog)
			load(t, db.Pool, text(clean), pgpour.Options{Table: "log", Reload: true}, pgpour.Counts{Inserted: 100})
		})
	}
}

func TestKeylessLoadResumesWhereItsRowsLookDifferentNow(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ table, between string }{
		"one is updated":            {logTable, `UPDATE log SET v = 'done' WHERE id = 1`},
		"all are, and have an id":   {logTable + `; CREATE UNIQUE INDEX ON log (id)`, `UPDATE log SET v = 'done'`},
		"a view does not show some": {`CREATE TABLE base (id int, v text); CREATE VIEW log AS SELECT * FROM base WHERE id > 60`, `SELECT`},
	} {
		t.Run(name, func(t *testing.T) {
			db := pgtest.New(t, c.table)
			refuse(t, db.Pool, text(broken), intoLog)
			db.Exec(t, c.between)
			load(t, db.Pool, text(clean), intoLog, pgpour.Counts{Resumed: 70, Inserted: 30})
		})
	}
}

func TestOnlyAnUpdateThatReadsOldIsHarmfulToRepeat(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, keyedTable+`; ALTER TABLE t ADD at timestamptz`)
	file := pgpour.Files(save(t, t.TempDir(), "in.csv", clean))
	opts := pgpour.Options{Table: "t", Key: byID, OnUpdate: map[string]string{"at": "now()"}}
	load(t, db.Pool, file, opts, pgpour.Counts{Inserted: 100})
	load(t, db.Pool, file, opts, pgpour.Counts{Updated: 100})
}

func TestRefusalUnderSkipLoadedHasAHintThatWorks(t *testing.T) {
	t.Parallel()
	db, dir := pgtest.New(t, logTable), t.TempDir()
	opts := pgpour.Options{Table: "log", SkipLoaded: true}
	refuse(t, db.Pool, pgpour.Files(save(t, dir, "in.csv", broken)), opts)
	file := pgpour.Files(save(t, dir, "in.csv", strings.Replace(clean, "\n5,a", "\n5,b", 1)))
	refuse(t, db.Pool, file, opts, "--reload in place of --skip-loaded")
	load(t, db.Pool, file, pgpour.Options{Table: "log", Reload: true}, pgpour.Counts{Inserted: 100})
}

func TestSkipLoadedWithAKeyPassesOverOnlyWhatIsCurrent(t *testing.T) {
	t.Parallel()
	db, dir := pgtest.New(t, keyedTable+`; ALTER TABLE t ADD shop text`), t.TempDir()
	opts := pgpour.Options{Table: "t", Key: byID, SkipLoaded: true}
	const ten, none = "id,v\n1,10\n", "id,v\n1,0\n"
	for _, names := range [][]string{{"mon.csv", "tue.csv", "wed.csv"}, {"stock.csv", "stock.csv", "stock.csv"}} {
		db.Exec(t, `DELETE FROM t`)
		load(t, db.Pool, pgpour.Files(save(t, dir, names[0], ten)), opts, pgpour.Counts{Inserted: 1})
		load(t, db.Pool, pgpour.Files(save(t, dir, names[1], none)), opts, pgpour.Counts{Updated: 1})
		load(t, db.Pool, pgpour.Files(save(t, dir, names[2], ten)), opts, pgpour.Counts{Updated: 1})
		load(t, db.Pool, pgpour.Files(save(t, dir, names[2], ten)), opts, pgpour.Counts{})
	}
	load(t, db.Pool, pgpour.Files(dir+"/./"+filepath.Base(save(t, dir, "stock.csv", none))), opts, pgpour.Counts{Updated: 1})
	load(t, db.Pool, pgpour.Files(save(t, dir, "stock.csv", ten)), opts, pgpour.Counts{Updated: 1})

	opts.Const = map[string]string{"shop": "north"}
	load(t, db.Pool, pgpour.Files(filepath.Join(dir, "stock.csv")), opts, pgpour.Counts{Updated: 1})
}

func TestSameBytesWithAnotherConstAreOtherRows(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, logTable)
	file := pgpour.Files(save(t, t.TempDir(), "in.csv", "id\n1\n"))
	for _, step := range []struct {
		shop     string
		inserted int64
	}{{"north", 1}, {"south", 1}, {"north", 0}} {
		opts := pgpour.Options{Table: "log", SkipLoaded: true, Const: map[string]string{"v": step.shop}}
		load(t, db.Pool, file, opts, pgpour.Counts{Inserted: step.inserted})
	}
}

func TestSameBytesWithAnotherMapAreNeitherRepeatedNorPassedOver(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, logTable)
	file := pgpour.Files(save(t, t.TempDir(), "in.csv", "id,v,w\n1,a,b\n"))
	load(t, db.Pool, file, pgpour.Options{Table: "log", SkipLoaded: true}, pgpour.Counts{Inserted: 1})
	refuse(t, db.Pool, file, pgpour.Options{Table: "log", SkipLoaded: true, Map: map[string]string{"v": "w"}}, "another --map", "--reload")
}

func gzipped(text string) string {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text)) // into memory
	_ = w.Close()
	return packed.String()
}

func TestRotatedLogIsKnownByItsStart(t *testing.T) {
	t.Parallel()
	for name, rows := range map[string]int{"short": 10, "longer than its head": 20_000} {
		t.Run(name, func(t *testing.T) {
			db, dir := pgtest.New(t, logTable), t.TempDir()
			logs, opts := pgpour.Files(filepath.Join(dir, "app.log*")), pgpour.Options{Table: "log", SkipLoaded: true}
			save(t, dir, "app.log", numbered("id,v", "%d,a", 1, rows))
			load(t, db.Pool, logs, opts, pgpour.Counts{Inserted: int64(rows)})

			save(t, dir, "app.log.1", numbered("id,v", "%d,a", 1, rows+5))
			save(t, dir, "app.log", numbered("id,v", "%d,a", rows+6, rows+8))
			if res := load(t, db.Pool, logs, opts, pgpour.Counts{Inserted: 8}); !warned(res, "skipped_rows") {
				t.Errorf("warnings = %v, want to be told what app.log.1 was taken for", res.Warnings)
			}
			load(t, db.Pool, logs, opts, pgpour.Counts{})

			old := filepath.Join(dir, "app.log.1")
			save(t, dir, "app.log.2.gz", gzipped(read(t, old)+"0,a\n"))
			if err := os.Remove(old); err != nil {
				t.Fatal(err)
			}
			load(t, db.Pool, logs, opts, pgpour.Counts{Inserted: 1})
			load(t, db.Pool, logs, opts, pgpour.Counts{})
			db.WantRows(t, `SELECT count(*) = count(DISTINCT id) FROM log`, "t")
		})
	}
}

func TestCopyOfALogAddsNoRowTwice(t *testing.T) {
	t.Parallel()
	db, dir := pgtest.New(t, logTable), t.TempDir()
	opts := pgpour.Options{Table: "log", SkipLoaded: true}
	load(t, db.Pool, pgpour.Files(save(t, dir, "app.log", clean)), opts, pgpour.Counts{Inserted: 100})
	save(t, dir, "app.log.gz", gzipped(clean))
	load(t, db.Pool, pgpour.Files(dir), opts, pgpour.Counts{})

	save(t, dir, "app.log", clean+"101,a\n")
	copied := save(t, dir, "copy.log", clean+"101,a\n")
	refuse(t, db.Pool, pgpour.Files(dir), opts, "copy.log", "leave one of them out")
	if err := os.Remove(copied); err != nil {
		t.Fatal(err)
	}
	for _, inserted := range []int64{1, 0} {
		load(t, db.Pool, pgpour.Files(dir), opts, pgpour.Counts{Inserted: inserted})
	}
}

func TestFileIsNoGrownCopyOfOneThatIsStillThere(t *testing.T) {
	t.Parallel()
	for _, skip := range []bool{false, true} {
		db, dir := pgtest.New(t, logTable), t.TempDir()
		opts := pgpour.Options{Table: "log", SkipLoaded: skip}
		load(t, db.Pool, pgpour.Files(save(t, dir, "monday.csv", "id,v\n1,a\n")), opts, pgpour.Counts{Inserted: 1})
		load(t, db.Pool, pgpour.Files(save(t, dir, "tuesday.csv", "id,v\n1,a\n2,b\n")), opts, pgpour.Counts{Inserted: 2})
	}
}

// midLoad returns options that do something when the first batch is committed,
// while the most of a big file is yet to be read.
func midLoad(opts pgpour.Options, do func()) pgpour.Options {
	once := sync.OnceFunc(do)
	opts.BatchRows, opts.Connections, opts.Inserted = 500, 1, func([]string) { once() }
	return opts
}

const bigRows = 20_000

func bigFile(v string) string { return numbered("id,v", "%d,"+strings.Repeat(v, 400), 1, bigRows) }

func appendTo(t *testing.T, path, more string) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
	if err == nil {
		defer file.Close()
		_, err = file.WriteString(more)
	}
	if err != nil {
		t.Error(err)
	}
}

func TestFileThatGrowsDuringItsLoadIsFinishedByTheNext(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, keyedTable)
	path := save(t, t.TempDir(), "app.csv", bigFile("a")+"20001,half")
	opts := pgpour.Options{Table: "t", SkipLoaded: true}
	growing := midLoad(opts, func() { appendTo(t, path, " and whole\n20002,last\n") })
	if res := load(t, db.Pool, pgpour.Files(path), growing, pgpour.Counts{Inserted: bigRows}); !warned(res, "growing_file") {
		t.Errorf("warnings = %v, want growing_file", res.Warnings)
	}
	load(t, db.Pool, pgpour.Files(path), opts, pgpour.Counts{Inserted: 2})
	db.WantRows(t, `SELECT v FROM t WHERE id > 20000 ORDER BY id`, "half and whole", "last")
}

func TestHalfALineOfAWriterThatPausesIsNotLoaded(t *testing.T) {
	t.Parallel()
	for name, skipLoaded := range map[string]bool{"once": false, "again and again": true} {
		t.Run(name, func(t *testing.T) {
			db := pgtest.New(t, keyedTable)
			path := save(t, t.TempDir(), "app.csv", "id,v\n1,whole\n2,ha")
			writer, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
			if err != nil {
				t.Fatal(err)
			}
			opts := pgpour.Options{Table: "t", SkipLoaded: skipLoaded}

			res, err := pgpour.Load(t.Context(), db.Pool, pgpour.Files(path), opts)
			if skipLoaded && (err != nil || !warned(res, "growing_file")) || !skipLoaded && !strings.Contains(fmt.Sprint(err), "open for writing") {
				t.Errorf("error = %v, warnings = %v", err, res.Warnings)
			}
			db.WantRows(t, `SELECT v FROM t WHERE id = 2`)

			_, err = writer.WriteString("lf")
			if err := errors.Join(err, writer.Close()); err != nil {
				t.Fatal(err)
			}
			if _, err := pgpour.Load(t.Context(), db.Pool, pgpour.Files(path), opts); err != nil {
				t.Fatal(err)
			}
			db.WantRows(t, `SELECT v FROM t ORDER BY id`, "whole", "half")
		})
	}
}

func TestFileThatIsOnlyTouchedKeepsItsLastLine(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, keyedTable)
	path := save(t, t.TempDir(), "in.csv", bigFile("a")+"20001,last")
	load(t, db.Pool, pgpour.Files(path), midLoad(pgpour.Options{Table: "t"}, func() {
		if err := os.Chtimes(path, time.Now(), time.Now()); err != nil {
			t.Error(err)
		}
	}), pgpour.Counts{Inserted: bigRows + 1})
}

func TestNothingIsDeletedUnlessTheFileStayedAsItWas(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(path string) error{
		"truncated": func(path string) error { return os.Truncate(path, 6_000_000) },
		"rewritten": func(path string) error { return os.WriteFile(path, []byte(bigFile("b")), 0o600) },
		"grown":     func(path string) error { appendTo(t, path, "30000,a\n"); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			db := pgtest.New(t, keyedTable+`; INSERT INTO t VALUES (30000, 'a')`)
			path := save(t, t.TempDir(), "in.csv", bigFile("a"))
			refuse(t, db.Pool, pgpour.Files(path), midLoad(pgpour.Options{Table: "t", Key: byID, DeleteMissing: true}, func() {
				if err := change(path); err != nil {
					t.Error(err)
				}
			}), "changed during the load")
			db.WantRows(t, `SELECT count(*) FILTER (WHERE id = 30000), count(*) FILTER (WHERE v LIKE '%b%') FROM t`, "1|0")
		})
	}
}

func TestFileThatIsReplacedDuringItsLoadIsNotSpliced(t *testing.T) {
	t.Parallel()
	db, dir := pgtest.New(t, keyedTable), t.TempDir()
	path, next := save(t, dir, "in.csv", bigFile("a")), save(t, dir, "next.csv", bigFile("b"))
	load(t, db.Pool, pgpour.Files(path), midLoad(pgpour.Options{Table: "t", Key: byID}, func() {
		if err := os.Rename(next, path); err != nil {
			t.Error(err)
		}
	}), pgpour.Counts{Inserted: bigRows})
	db.WantRows(t, `SELECT DISTINCT left(v, 1) FROM t`, "a")
}

func TestNothingIsDeletedAfterAStreamThatEndsInMidLine(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, keyedTable+`; INSERT INTO t VALUES (1, 'one'), (2, 'two'), (3, 'three')`)
	for _, opts := range []pgpour.Options{{Table: "t", Key: byID, DeleteMissing: true}, {Table: "t", Replace: true}} {
		refuse(t, db.Pool, text("id,v\n1,one\n2,tw"), opts, "line")
		db.WantRows(t, `SELECT v FROM t ORDER BY id`, "one", "two", "three")
	}
}

func TestRowsOfAnotherWriterAreNotTakenForRepeatedKeys(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, keyedTable)
	opts := midLoad(pgpour.Options{Table: "t", Key: byID}, func() { db.Exec(t, `INSERT INTO t VALUES (1000, 'b')`) })
	if res := load(t, db.Pool, text(numbered("id,v", "%d,a", 1, 1000)), opts, pgpour.Counts{Inserted: 999, Updated: 1}); len(res.Warnings) > 0 {
		t.Errorf("warnings = %v, want none", res.Warnings)
	}
}
