package pgpour_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/pgtest"
)

func TestEveryKindOfBadRowIsSetAsideAndLoadsOnceMended(t *testing.T) {
	t.Parallel()
	db, dir := pgtest.New(t, `
		CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1);
		CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL CHECK (n > 0), p int REFERENCES parent, u text) PARTITION BY RANGE (id);
		CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (100);
		CREATE UNIQUE INDEX ON t1 (u);
		CREATE FUNCTION no13() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF NEW.n = 13 THEN RAISE 'unlucky' USING ERRCODE = '55000'; END IF; RETURN NEW; END $$;
		CREATE TRIGGER no13 BEFORE INSERT ON t1 FOR EACH ROW EXECUTE FUNCTION no13()`), t.TempDir()
	rows := []struct{ bad, reason, mended string }{
		{"2,1,1,b,extra", "5 fields", "2,1,1,b"},
		{"3,one,1,c", `"one"`, "3,1,1,c"},
		{"4,,1,d", "NOT NULL", "4,1,1,d"},
		{"5,-1,1,e", "t_n_check", "5,1,1,e"},
		{"6,1,9,f", "foreign key", "6,1,1,f"},
		{"7,1,1,a", "unique", "7,1,1,g"},
		{"800,1,1,h", "no partition", "8,1,1,h"},
		{"9,13,1,i", "unlucky", "9,1,1,i"},
		{",1,1,j", "part of the key", "10,1,1,j"},
	}
	input := "id,n,p,u\n1,1,1,a\n"
	for _, r := range rows {
		input += r.bad + "\n"
	}
	opts := pgpour.Options{Table: "t", Key: byID, Rejects: filepath.Join(dir, "bad.csv"), BatchRows: 4}
	load(t, db.Pool, text(input+"11,1,1,k\n"), opts, pgpour.Counts{Inserted: 2, Rejected: 9})

	lines := strings.Split(strings.TrimSpace(read(t, opts.Rejects)), "\n")
	if len(lines) != 1+len(rows) {
		t.Fatalf("the rejects file has %d lines, want a header and %d rows:\n%s", len(lines), len(rows), read(t, opts.Rejects))
	}
	for i, r := range rows {
		line := strings.TrimSpace(lines[1+i])
		if !strings.HasSuffix(line, r.bad) || !strings.Contains(strings.ReplaceAll(line, `""`, `"`), r.reason) {
			t.Errorf("rejected row = %s, want %s because of %s", line, r.bad, r.reason)
		}
		lines[1+i] = strings.TrimSuffix(line, r.bad) + r.mended
	}
	mended := save(t, dir, "mended.csv", strings.Join(lines, "\n"))
	if res := load(t, db.Pool, pgpour.Files(mended), opts, pgpour.Counts{Inserted: 9}); len(res.Warnings) > 0 {
		t.Errorf("warnings = %v, want none", res.Warnings)
	}
}

func TestRejectsAreNeitherLostNorRepeatedAcrossAResume(t *testing.T) {
	t.Parallel()
	db, dir := pgtest.New(t, `CREATE TABLE t (id int CHECK (id % 10 <> 0))`), t.TempDir()
	save(t, dir, "in.csv", numbered("id", "%d", 1, 50))
	all := pgpour.Files(filepath.Join(dir, "*.csv")) // which will match the rejects file too
	opts := pgpour.Options{Table: "t", Rejects: filepath.Join(dir, "bad.csv"), MaxRejects: new(int64(2)), BatchRows: 8}
	refuse(t, db.Pool, all, opts, "in.csv:31", "--max-rejects 2")
	committed := read(t, opts.Rejects)

	opts.MaxRejects = nil
	save(t, dir, "bad.csv", committed+`"`+dir+`/in.csv:31: written before a crash",30`+"\n")
	res := load(t, db.Pool, all, opts, pgpour.Counts{Resumed: 29, Inserted: 18, Rejected: 3})

	var ids []string
	for line := range strings.Lines(read(t, opts.Rejects)) {
		ids = append(ids, strings.TrimSpace(line[strings.LastIndex(line, ",")+1:]))
	}
	if got := strings.Join(ids, " "); got != "id 10 20 30 40 50" || res.RejectedEarlier != 2 {
		t.Errorf("rejects = %s, %d of them earlier; want id 10 20 30 40 50, and 2", got, res.RejectedEarlier)
	}
}

func TestRejectsFileNeverOverwritesAnInput(t *testing.T) {
	t.Parallel()
	db, dir := pgtest.New(t, `CREATE TABLE t (id int)`), t.TempDir()
	input, earlier := save(t, dir, "in.csv", "id\nx\n"), save(t, dir, "earlier.csv", "_error,id\nwhy,x\n")
	link := filepath.Join(dir, "link")
	if err := os.Symlink(input, link); err != nil {
		t.Fatal(err)
	}
	refuse(t, db.Pool, pgpour.Files(input), pgpour.Options{Table: "t", Rejects: link}, "overwrite")
	refuse(t, db.Pool, pgpour.Files(filepath.Join(dir, "*.csv")), pgpour.Options{Table: "t", Rejects: input}, "overwrite")
	refuse(t, db.Pool, pgpour.Files(input, earlier), pgpour.Options{Table: "t", Rejects: earlier}, "overwrite")
	refuse(t, db.Pool, pgpour.Files(input), pgpour.Options{Table: "t", Rejects: filepath.Join(dir, "no", "such")}, "cannot write")
	refuse(t, db.Pool, pgpour.Files(earlier), pgpour.Options{Table: "t", Rejects: input, DryRun: true}, "not a rejects file")
	load(t, db.Pool, text("id\n1\n"), pgpour.Options{Table: "t", Rejects: earlier, DryRun: true}, pgpour.Counts{Inserted: 1})
	if read(t, input) != "id\nx\n" || read(t, earlier) != "_error,id\nwhy,x\n" {
		t.Error("an input was changed")
	}
}

func TestTextThatTheDatabasesEncodingLacksIsABadRow(t *testing.T) {
	t.Parallel()
	admin := pgtest.New(t, "")
	name := admin.Name + "_latin1"
	admin.Exec(t, "CREATE DATABASE "+name+" ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
	conn := connect(t, strings.Replace(admin.URL, "/"+admin.Name, "/"+name, 1))
	if _, err := conn.Exec(t.Context(), `CREATE TABLE t (id int PRIMARY KEY, v text)`); err != nil {
		t.Fatal(err)
	}
	opts := pgpour.Options{Table: "t", Key: byID, Rejects: filepath.Join(t.TempDir(), "bad.csv")}
	load(t, conn, text("id,v\n1,thé\n2,茶\n3,x\n"), opts, pgpour.Counts{Inserted: 2, Rejected: 1})
	load(t, conn, text("id,v\n3,y\n3,茶\n3,z\n"), opts, pgpour.Counts{Updated: 2, Rejected: 1})
	var length int
	if err := conn.QueryRow(t.Context(), `SELECT length(v) FROM t WHERE id = 1`).Scan(&length); err != nil || length != 3 {
		t.Errorf("thé has %d characters (%v), want 3", length, err)
	}
}

func TestATriggersFailedAssertionIsABadRow(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `
		CREATE TABLE t (id int PRIMARY KEY);
		CREATE FUNCTION odd() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ASSERT NEW.id <> 2, 'not two'; RETURN NEW; END $$;
		CREATE TRIGGER odd BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION odd()`)
	rejects := filepath.Join(t.TempDir(), "bad.csv")
	load(t, db.Pool, text("id\n1\n2\n3\n"), pgpour.Options{Table: "t", Key: byID, Rejects: rejects}, pgpour.Counts{Inserted: 2, Rejected: 1})
	if got := read(t, rejects); !strings.Contains(got, "not two") {
		t.Errorf("rejects = %q", got)
	}
	refuse(t, db.Pool, text("id\n4\n2\n"), pgpour.Options{Table: "t", Key: byID}, "input:3", "not two")
}

// rejected returns the last field of each row of a rejects file.
func rejected(t *testing.T, path string) (values string) {
	t.Helper()
	for line := range strings.Lines(read(t, path)) {
		if !strings.HasPrefix(line, "_error") {
			values += strings.TrimSpace(line[strings.LastIndex(line, ",")+1:])
		}
	}
	return values
}

func TestRowsThatWereSetAsideStayUntilTheirInputIsLoadedAgain(t *testing.T) {
	t.Parallel()
	db, dir := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY)`), t.TempDir()
	opts := pgpour.Options{Table: "t", Key: byID, Rejects: filepath.Join(t.TempDir(), "bad.csv")}
	for _, step := range []struct {
		name, content string
		counts        pgpour.Counts
		want          string
	}{
		{"monday.csv", "id\n1\na\n", pgpour.Counts{Inserted: 1, Rejected: 1}, "a"},
		{"clean.csv", "id\n2\n", pgpour.Counts{Inserted: 1}, "a"},
		{"export.csv", "id\n3\n9\nb\n", pgpour.Counts{Inserted: 2, Rejected: 1}, "ab"},
		{"export.csv", "id\n3\n9\nb\n", pgpour.Counts{Unchanged: 2, Rejected: 1}, "ab"},
		{"monday.csv", "id\n1\na\n", pgpour.Counts{Unchanged: 1, Rejected: 1}, "ab"},
		{"export.csv", "id\n4\n9\nc\n", pgpour.Counts{Inserted: 1, Unchanged: 1, Rejected: 1}, "abc"}, // the next day's
		{"export.csv", "id\n4\n9\n6\n", pgpour.Counts{Unchanged: 2, Inserted: 1}, "ab"},               // mended
	} {
		load(t, db.Pool, pgpour.Files(save(t, dir, step.name, step.content)), opts, step.counts)
		if got := rejected(t, opts.Rejects); got != step.want {
			t.Fatalf("after %s with %q the rejected rows are %q, want %q", step.name, step.content, got, step.want)
		}
	}
}

func TestRejectsFileThatWasMendedAndLoadedStartsAnew(t *testing.T) {
	t.Parallel()
	db, dir := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY)`), t.TempDir()
	opts := pgpour.Options{Table: "t", Key: byID, Rejects: filepath.Join(dir, "bad.csv")}
	load(t, db.Pool, pgpour.Files(save(t, dir, "monday.csv", "id\n1\nx\n")), opts, pgpour.Counts{Inserted: 1, Rejected: 1})
	mended := save(t, dir, "bad.csv", strings.Replace(read(t, opts.Rejects), ",x", ",2", 1))
	load(t, db.Pool, pgpour.Files(mended), pgpour.Options{Table: "t", Key: byID}, pgpour.Counts{Inserted: 1})
	load(t, db.Pool, pgpour.Files(save(t, dir, "tuesday.csv", "id\n3\ny\n")), opts, pgpour.Counts{Inserted: 1, Rejected: 1})
	if got := rejected(t, opts.Rejects); got != "y" {
		t.Errorf("the rejected rows are %q, want y", got)
	}
}

func TestRowsOfAnotherDatabaseOrADryRunAreNeitherLostNorRepeated(t *testing.T) {
	t.Parallel()
	const table = `CREATE TABLE t (id int PRIMARY KEY)`
	db, other, dir := pgtest.New(t, table), pgtest.New(t, table), t.TempDir()
	opts := pgpour.Options{Table: "t", Key: byID, Rejects: filepath.Join(dir, "bad.csv")}
	load(t, other.Pool, pgpour.Files(save(t, dir, "in.csv", "id\n1\nx\n")), opts, pgpour.Counts{Inserted: 1, Rejected: 1})
	for _, opts.DryRun = range []bool{true, false} {
		load(t, db.Pool, pgpour.Files(save(t, dir, "in.csv", "id\n1\ny\n")), opts, pgpour.Counts{Inserted: 1, Rejected: 1})
	}
	if got := rejected(t, opts.Rejects); got != "xy" {
		t.Errorf("the rejected rows are %q, want x and y", got)
	}
}

func TestRejectsFileGoesWhenItsLastRowIsMended(t *testing.T) {
	t.Parallel()
	db, dir, aside := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY)`), t.TempDir(), t.TempDir()
	opts := pgpour.Options{Table: "t", Key: byID, Rejects: filepath.Join(aside, "{file}-{date}.csv")}
	res := load(t, db.Pool, pgpour.Files(save(t, dir, "in.csv", "id\n1\nx\n")), opts, pgpour.Counts{Inserted: 1, Rejected: 1})
	if named, _ := filepath.Match(filepath.Join(aside, "in-20??-??-??.csv"), res.RejectsFile); !named || rejected(t, res.RejectsFile) != "x" {
		t.Errorf("the rejects file is %s", res.RejectsFile)
	}
	opts.Rejects = res.RejectsFile
	load(t, db.Pool, pgpour.Files(save(t, dir, "in.csv", "id\n1\n2\n")), opts, pgpour.Counts{Unchanged: 1, Inserted: 1})
	if left, _ := os.ReadDir(aside); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestTwoLoadsNeverWriteOneRejectsFileAtOnce(t *testing.T) {
	t.Parallel()
	db, dir := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY)`), t.TempDir()
	opts := pgpour.Options{Table: "t", Key: byID, Rejects: filepath.Join(dir, "bad.csv")}
	second := pgpour.Files(save(t, dir, "second.csv", "id\n2\nb\n"))
	first := opts
	first.Inserted = func([]string) { refuse(t, db.Pool, second, opts, "another load", "{file}") }
	load(t, db.Pool, pgpour.Files(save(t, dir, "first.csv", "id\n1\na\n")), first, pgpour.Counts{Inserted: 1, Rejected: 1})
	load(t, db.Pool, second, opts, pgpour.Counts{Inserted: 1, Rejected: 1})
	if got := rejected(t, opts.Rejects); got != "ab" {
		t.Errorf("the rejected rows are %q, want a and b", got)
	}
}
