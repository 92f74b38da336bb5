package pgpour_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/pgtest"
)

const logTable = `CREATE TABLE log (id int, v text)`

var (
	intoLog = pgpour.Options{Table: "log", BatchRows: 30}
	clean   = numbered("id,v", "%d,a", 1, 100)
	broken  = strings.Replace(clean, "\n71,", "\nx,", 1)
)

func wantAlreadyLoaded(t *testing.T, db *pgtest.DB, src pgpour.Source, opts pgpour.Options) {
	t.Helper()
	if e := refuse(t, db.Pool, src, opts, "--reload").err; !errors.Is(e, pgpour.ErrAlreadyLoaded) {
		t.Fatalf("Load error = %v, want ErrAlreadyLoaded", e)
	}
}

func TestFileMendedAtTheFailingLineResumes(t *testing.T) {
	t.Parallel()
	db, dir := pgtest.New(t, logTable), t.TempDir()
	file := pgpour.Files(save(t, dir, "in.csv", broken))
	refuse(t, db.Pool, file, intoLog, "in.csv:72")
	refuse(t, db.Pool, file, intoLog, "in.csv:72")

	save(t, dir, "in.csv", clean)
	load(t, db.Pool, file, pgpour.Options{Table: "log", BatchRows: 7}, pgpour.Counts{Resumed: 70, Inserted: 30})

	db.WantRows(t, `SELECT count(*), count(DISTINCT id) FROM log`, "100|100")
	wantAlreadyLoaded(t, db, file, intoLog)
	load(t, db.Pool, file, pgpour.Options{Table: "log", Reload: true}, pgpour.Counts{Inserted: 100})
}

func TestPipeResumesAndIsNotRepeated(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, logTable)
	refuse(t, db.Pool, text(broken), intoLog)
	load(t, db.Pool, text(clean), intoLog, pgpour.Counts{Resumed: 70, Inserted: 30})
	wantAlreadyLoaded(t, db, text(clean), intoLog)

	// The same first row does not make it the same input.
	load(t, db.Pool, text(strings.Replace(clean, "\n99,a", "\n99,b", 1)), intoLog, pgpour.Counts{Inserted: 100})
	db.WantRows(t, `SELECT count(*), count(*) FILTER (WHERE v = 'b') FROM log`, "200|1")
}

func TestLoadThatNeededAnEncodingLateResumes(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, logTable)
	file := pgpour.Files(save(t, t.TempDir(), "in.csv", clean+"101,th\xe9\n"))
	refuse(t, db.Pool, file, intoLog, "in.csv:102", "--encoding")
	load(t, db.Pool, file, pgpour.Options{Table: "log", Encoding: "latin1"}, pgpour.Counts{Resumed: 100, Inserted: 1})
	db.WantRows(t, `SELECT v FROM log WHERE id = 101`, "thé")
}

func TestChangedPrefixStartsOverOnlyWhereThatIsSafe(t *testing.T) {
	t.Parallel()
	for name, edit := range map[string]string{"first row": "\n1,a", "later row": "\n5,a"} {
		t.Run(name, func(t *testing.T) {
			db, dir := pgtest.New(t, logTable+`; CREATE TABLE t (id int PRIMARY KEY, v text)`), t.TempDir()
			keyed := pgpour.Options{Table: "t", Key: byID}
			adding := pgpour.Options{Table: "t", Key: byID, OnUpdate: map[string]string{"v": "old.v || new.v"}}
			file := pgpour.Files(save(t, dir, "in.csv", broken))
			refuse(t, db.Pool, file, intoLog)
			refuse(t, db.Pool, file, adding)
			refuse(t, db.Pool, file, keyed)

			save(t, dir, "in.csv", strings.Replace(clean, edit, edit+"b", 1))
			wantAlreadyLoaded(t, db, file, intoLog)
			load(t, db.Pool, file, keyed, pgpour.Counts{Updated: 1, Unchanged: 69, Inserted: 30})
			db.WantRows(t, `SELECT count(*) FROM log`, "70")
		})
	}
}

func TestOnUpdateIsNotAppliedTwice(t *testing.T) {
	t.Parallel()
	db, dir := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t SELECT generate_series(1, 100), ''`), t.TempDir()
	opts := pgpour.Options{Table: "t", Key: byID, OnUpdate: map[string]string{"v": "old.v || new.v"}}
	file := pgpour.Files(save(t, dir, "in.csv", broken))
	refuse(t, db.Pool, file, opts)
	save(t, dir, "in.csv", clean)

	wantAlreadyLoaded(t, db, file, pgpour.Options{Table: "t", Key: byID, OnUpdate: map[string]string{"v": "new.v || old.v"}})
	load(t, db.Pool, file, opts, pgpour.Counts{Resumed: 70, Updated: 30})
	wantAlreadyLoaded(t, db, file, opts)
	db.WantRows(t, `SELECT DISTINCT v FROM t`, "a")
}

func TestTableThatLostTheRowsHasNoHistory(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		key  []string
		sql  string
		want pgpour.Counts
	}{
		"emptied":           {nil, `TRUNCATE log`, pgpour.Counts{Inserted: 100}},
		"recreated":         {nil, `DROP TABLE log; ` + logTable + `; INSERT INTO log VALUES (0)`, pgpour.Counts{Inserted: 100}},
		"last key is gone":  {byID, `DELETE FROM log WHERE id > 60`, pgpour.Counts{Unchanged: 60, Inserted: 40}},
		"renamed, but kept": {byID, `ALTER TABLE log RENAME TO x; ALTER TABLE x RENAME TO log`, pgpour.Counts{Resumed: 70, Inserted: 30}},
	} {
		t.Run(name, func(t *testing.T) {
			db, opts := pgtest.New(t, logTable+`; CREATE UNIQUE INDEX ON log (id)`), pgpour.Options{Table: "log", Key: c.key}
			refuse(t, db.Pool, text(broken), opts)
			db.Exec(t, c.sql)
			load(t, db.Pool, text(clean), opts, c.want)
		})
	}
}

func TestFileThatGrewLoadsOnlyItsNewRows(t *testing.T) {
	t.Parallel()
	db, dir := pgtest.New(t, logTable), t.TempDir()
	file := pgpour.Files(save(t, dir, "in.csv", clean))
	load(t, db.Pool, file, intoLog, pgpour.Counts{Inserted: 100})
	save(t, dir, "in.csv", numbered("id,v", "%d,a", 1, 120))
	load(t, db.Pool, file, intoLog, pgpour.Counts{Resumed: 100, Inserted: 20})
	wantAlreadyLoaded(t, db, file, intoLog)

	// Tomorrow's export has the same name and other rows.
	save(t, dir, "in.csv", numbered("id,v", "%d,a", 201, 210))
	load(t, db.Pool, file, intoLog, pgpour.Counts{Inserted: 10})
	db.WantRows(t, `SELECT count(*), count(DISTINCT id) FROM log`, "130|130")
}

func TestPipeThatStartsLikeALoadedFileIsNotTakenForOneThatGrew(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, logTable)
	load(t, db.Pool, pgpour.Files(save(t, t.TempDir(), "monday.csv", "id,v\n1,a\n")), intoLog, pgpour.Counts{Inserted: 1})
	const longer = "id,v\n1,a\n2,b\n"
	refuse(t, db.Pool, text(longer), intoLog, "monday.csv", "--skip-loaded", "--reload")
	load(t, db.Pool, text(longer), pgpour.Options{Table: "log", SkipLoaded: true}, pgpour.Counts{Resumed: 1, Inserted: 1})
}

func TestSkipLoadedGoesByContent(t *testing.T) {
	t.Parallel()
	db, dir := pgtest.New(t, logTable), t.TempDir()
	all, skipping := pgpour.Files(filepath.Join(dir, "*.csv")), pgpour.Options{Table: "log", SkipLoaded: true}
	save(t, dir, "m.csv", "id,v\n1,a\n")
	load(t, db.Pool, all, intoLog, pgpour.Counts{Inserted: 1})

	save(t, dir, "a.csv", "id,v\n2,a\n") // the same size, and first by name
	save(t, dir, "z.csv", "id,v\n3,a\nx,a\n")
	refuse(t, db.Pool, all, intoLog, "m.csv", "--skip-loaded")
	refuse(t, db.Pool, all, skipping, "z.csv:3")
	save(t, dir, "z.csv", "id,v\n3,a\n4,a\n")
	load(t, db.Pool, all, skipping, pgpour.Counts{Resumed: 2, Inserted: 1})

	save(t, dir, "copy.csv", "id,v\n1,a\n")
	if res := load(t, db.Pool, all, skipping, pgpour.Counts{}); !warned(res, "skipped_file") {
		t.Errorf("warnings = %v, want skipped_file", res.Warnings)
	}
	db.WantRows(t, `SELECT id FROM log ORDER BY id`, "1", "2", "3", "4")
}

func TestAtomicLoadLeavesNothingOrEverything(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, "")
	opts := pgpour.Options{Table: "log", Atomic: true, BatchRows: 10, Create: true, Types: map[string]string{"id": "integer"}}
	if res := refuse(t, db.Pool, text(broken), opts).result; res.Read != 0 {
		t.Errorf("read = %d after a rollback, want 0", res.Read)
	}
	db.WantRows(t, `SELECT to_regclass('log'), count(*) FROM pgpour.run`, "NULL|0")
	load(t, db.Pool, text(clean), opts, pgpour.Counts{Inserted: 100})
	wantAlreadyLoaded(t, db, text(clean), opts)
}

func TestRoleWithoutALedgerLoadsWholeWhereARepeatWouldHarm(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, logTable+`; CREATE TABLE t (id int PRIMARY KEY, v text)`)
	role := db.Role(t, `GRANT INSERT ON log TO {role}; GRANT SELECT, INSERT, UPDATE ON t TO {role}`)

	refuse(t, role.Pool, text(broken), intoLog)
	refuse(t, role.Pool, text(broken), pgpour.Options{Table: "t", Key: byID})
	db.WantRows(t, `SELECT (SELECT count(*) FROM log), (SELECT count(*) FROM t)`, "0|70")

	// The warning's statements are all that it takes.
	res := load(t, role.Pool, text(clean), intoLog, pgpour.Counts{Inserted: 100})
	_, grant, _ := strings.Cut(res.Warnings[0].Message, "to allow it: ")
	db.Exec(t, grant)
	refuse(t, role.Pool, text(broken), intoLog)
	load(t, role.Pool, text(clean), intoLog, pgpour.Counts{Resumed: 70, Inserted: 30})

	other := db.Role(t, `GRANT INSERT ON log TO {role}`)
	e := refuse(t, other.Pool, text(clean), pgpour.Options{Table: "log", SkipLoaded: true}, "--skip-loaded").err
	db.Exec(t, e.Hint)
	wantAlreadyLoaded(t, other, text(clean), intoLog)
}

func TestLedgerHoldsNoLoadedValue(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id text PRIMARY KEY, n int)`)
	refuse(t, db.Pool, text("id,n\nhunter2,1\nb,hunter2\n"), pgpour.Options{Table: "t", Key: byID}, "hunter2")
	db.WantRows(t, `SELECT stopped, run::text LIKE '%hunter2%' FROM pgpour.run AS run`, `failed at input:3: column "n": a value is not of the column's type|f`)
}

func TestReloadThatStoppedIsFinishedByTheSameCommand(t *testing.T) {
	t.Parallel()
	db, dir := pgtest.New(t, logTable), t.TempDir()
	file, again := pgpour.Files(save(t, dir, "in.csv", clean)), pgpour.Options{Table: "log", Reload: true}
	load(t, db.Pool, file, intoLog, pgpour.Counts{Inserted: 100})
	for _, finish := range []pgpour.Options{again, intoLog} {
		db.Exec(t, `ALTER TABLE log ADD CONSTRAINT no71 CHECK (id <> 71) NOT VALID`)
		refuse(t, db.Pool, file, again)
		db.Exec(t, `ALTER TABLE log DROP CONSTRAINT no71`)
		load(t, db.Pool, file, finish, pgpour.Counts{Resumed: 70, Inserted: 30})
	}
	db.WantRows(t, `SELECT DISTINCT count(*) FROM log GROUP BY id`, "3")
}

func TestLogsThatGrowAreLoadedOnceAndKeepTheirRejects(t *testing.T) {
	t.Parallel()
	db, dir := pgtest.New(t, logTable), t.TempDir()
	logs := pgpour.Files(dir)
	opts := pgpour.Options{Table: "log", SkipLoaded: true, Rejects: filepath.Join(t.TempDir(), "bad.csv")}
	save(t, dir, "a.csv", "id\n1\nx\n")
	save(t, dir, "b.csv", "id\n2\n3\n")
	load(t, db.Pool, logs, opts, pgpour.Counts{Inserted: 3, Rejected: 1})
	load(t, db.Pool, logs, opts, pgpour.Counts{})

	save(t, dir, "b.csv", "id\n2\n3\n4\ny\n5")
	load(t, db.Pool, logs, opts, pgpour.Counts{Inserted: 2, Rejected: 1})
	db.WantRows(t, `SELECT id FROM log ORDER BY id`, "1", "2", "3", "4", "5")
	if rejects := read(t, opts.Rejects); strings.Count(rejects, "\n") != 3 || !strings.Contains(rejects, ",x") || !strings.Contains(rejects, ",y") {
		t.Errorf("rejects = %q, want x and y", rejects)
	}

	// The last line was loaded while it was still being written.
	save(t, dir, "b.csv", "id\n2\n3\n4\ny\n56\n")
	wantAlreadyLoaded(t, db, logs, opts)
}

func TestInputMendedAfterItsGoodRowsWereLoadedIsRefused(t *testing.T) {
	t.Parallel()
	db, dir := pgtest.New(t, logTable+`; ALTER TABLE log ADD CONSTRAINT small CHECK (id < 10)`), t.TempDir()
	opts := pgpour.Options{Table: "log", Rejects: filepath.Join(dir, "bad.csv")}
	file := pgpour.Files(save(t, dir, "in.csv", "id\nx\n2\n3\n"))
	load(t, db.Pool, file, opts, pgpour.Counts{Inserted: 2, Rejected: 1})
	save(t, dir, "in.csv", "id\n1\n2\n3\n")
	wantAlreadyLoaded(t, db, file, opts)

	// A load that stored nothing is no reason to refuse.
	opts.Rejects = filepath.Join(dir, "big-bad.csv")
	load(t, db.Pool, pgpour.Files(save(t, dir, "big.csv", "id\n10\n11\n")), opts, pgpour.Counts{Rejected: 2})
	db.Exec(t, `ALTER TABLE log DROP CONSTRAINT small`)
	load(t, db.Pool, pgpour.Files(opts.Rejects), intoLog, pgpour.Counts{Inserted: 2})
}
