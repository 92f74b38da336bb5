package folder

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// A site is a folder "in", with "done" and "bad" beside it, and a table with no key.
type site struct {
	*testing.T
	db   *pgtest.DB
	root string
	job  engine.Job
}

func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{T: t, db: pgtest.New(t, `CREATE TABLE t (id int)`), root: t.TempDir()}
	s.job.Options = spec.Options{Table: "t", EachFile: true, Archive: s.path("done"), Quarantine: s.path("bad"), Settle: time.Nanosecond, AllowEmpty: true}
	s.must(os.Mkdir(s.path("in"), 0o777))
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) path(name string) string { return filepath.Join(s.root, name) }

// put puts a file in place, with the time 2025-01-02 03:04:05.
func (s *site) put(name, contents string) {
	part := s.path("part")
	s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o777))
	s.must(errors.Join(os.WriteFile(part, []byte(contents), 0o600), os.Chtimes(part, time.Time{}, time.Date(2025, 1, 2, 3, 4, 5, 0, time.UTC)), os.Rename(part, s.path(name))))
}

func (s *site) load() (engine.Result, error) {
	return Load(s.Context(), session.OnPool(s.db.Pool), []string{s.path("in")}, s.job)
}

// wantRound runs a round, whose files must end in these states.
func (s *site) wantRound(states string) {
	s.Helper()
	res, err := s.load()
	var got []string
	for _, f := range res.Files {
		if got = append(got, string(f.State)); f.Error != nil && f.State != engine.FileFailed {
			got = append(got, "unmoved")
		}
	}
	fails := strings.Contains(states, "failed") || strings.Contains(states, "unmoved")
	if strings.Join(got, " ") != states || (err != nil) != fails {
		s.Fatalf("the round gave %q and %v, want %q: %+v", got, err, states, res.Files)
	}
}

// wantFiles checks the names and contents of all files but the reasons.
func (s *site) wantFiles(want map[string]string) {
	s.Helper()
	got := map[string]string{}
	s.must(fs.WalkDir(os.DirFS(s.root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !strings.HasSuffix(name, reasonSuffix) {
			var contents []byte
			contents, err = os.ReadFile(s.path(name))
			got[name] = string(contents)
		}
		return err
	}))
	if diff := cmp.Diff(want, got); diff != "" {
		s.Errorf("files (-want +got):\n%s", diff)
	}
}

// during has something happen once, while a file is being loaded.
func (s *site) during(event func()) {
	s.job.Options.DeleteMissing, s.job.Key = true, []string{"id"}
	s.db.Exec(s, `ALTER TABLE t ADD PRIMARY KEY (id)`)
	s.job.BeforeDeleting = func(context.Context, *session.Session) error {
		if once := event; once != nil {
			event = nil
			once()
		}
		return nil
	}
}

// commitUnmoved leaves in/sub/a.csv as a crash just after its commit would.
func (s *site) commitUnmoved() {
	s.put("in/sub/a.csv", "id\n1\n")
	s.put("done/sub", "in the way")
	s.wantRound("loaded unmoved")
	s.wantRound("skipped unmoved")
	s.must(os.Remove(s.path("done/sub")))
}

func TestRoundFinishesAMoveFromWhereverItStopped(t *testing.T) {
	for name, to := range map[string]string{"in the folder": "in/sub/a.csv", "hidden": hiddenName("in/sub/a.csv"), "in the archive": "done/sub/a.csv"} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.commitUnmoved()
			s.must(errors.Join(os.Mkdir(s.path("done/sub"), 0o777), os.Rename(s.path("in/sub/a.csv"), s.path(to))))
			_, err := s.load()
			s.must(err)
			s.wantFiles(map[string]string{"done/sub/a.csv": "id\n1\n"})
			s.db.WantRows(t, `SELECT id, (SELECT count(*) FROM pgpour.receipt) FROM t`, "1|0")
		})
	}
}

func TestReceiptDoesNotCoverAnotherFileOfTheSameNameSizeAndTime(t *testing.T) {
	for name, to := range map[string]string{"in the folder": "in/sub/a.csv", "hidden": hiddenName("in/sub/a.csv")} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.commitUnmoved()
			s.must(os.Remove(s.path("in/sub/a.csv")))
			s.put(to, "id\n2\n")
			s.wantRound("loaded")
			s.wantFiles(map[string]string{"done/sub/a.csv": "id\n2\n"})
			s.db.WantRows(t, `SELECT id FROM t ORDER BY id`, "1", "2")
		})
	}
}

func TestNothingIsOverwritten(t *testing.T) {
	s := newSite(t)
	for _, contents := range []string{"id\n1\n", "id\n2\n", "id\n3\n"} {
		s.put("in/a.csv", contents)
		s.put("in/b.csv", contents+"x\n")
		s.wantRound("loaded failed")
	}
	s.wantFiles(map[string]string{
		"done/a.csv": "id\n1\n", "done/a.20250102T030405Z.csv": "id\n2\n", "done/a.20250102T030405Z-2.csv": "id\n3\n",
		"bad/b.csv": "id\n1\nx\n", "bad/b.20250102T030405Z.csv": "id\n2\nx\n", "bad/b.20250102T030405Z-2.csv": "id\n3\nx\n",
	})
}

func TestEveryKindOfBrokenFileIsQuarantined(t *testing.T) {
	s := newSite(t)
	s.db.Exec(t, `ALTER TABLE t ADD UNIQUE (id) DEFERRABLE INITIALLY DEFERRED`)
	s.job.AllowEmpty = false
	files := map[string]string{
		"blank.csv": "", "header.csv": "who,what\n1,2\n", "quote.csv": "id\n\"1\n", "long.csv": "id,n\n1,2,3\n", "deferred.csv": "id\n1\n1\n",
		"cut.json": `[{"id":1},{"id"`, "cut.csv.gz": "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03\xcb", "cut.xlsx": "PK\x03\x04cut", "cut.parquet": "PAR1cut",
		strings.Repeat("n", 250) + ".csv": "id\nx\n",
	}
	for name, contents := range files {
		s.put("in/"+name, contents)
	}
	s.wantRound(strings.TrimSpace(strings.Repeat("failed ", len(files))))
	left, _ := filepath.Glob(s.path("in/*"))
	reasons, _ := filepath.Glob(s.path("bad/*" + reasonSuffix))
	if len(left) > 0 || len(reasons) != len(files) {
		t.Errorf("left %q, with the reasons %q", left, reasons)
	}
	s.db.WantRows(t, `SELECT count(*) FROM t`, "0")
}

func TestFileStaysIfTheDatabaseIsAtFault(t *testing.T) {
	s := newSite(t)
	s.db.Exec(t, `
		CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM dropped_function(); END $$;
		CREATE TRIGGER fail BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION fail()`)
	s.put("in/a.csv", "id\n1\n")
	s.wantRound("failed")
	s.db.Exec(t, `DROP TRIGGER fail ON t`)
	s.wantRound("loaded")
}

func TestFileThatIsReplacedDuringItsLoadWaits(t *testing.T) {
	s := newSite(t)
	s.put("in/a.csv", "id\n1\n")
	s.during(func() { s.put("in/a.csv", "id\n2\n") })
	_, err := s.load()
	s.must(err)
	s.wantFiles(map[string]string{"in/a.csv": "id\n2\n"})
	s.job.MaxDelete = new(int64(1))
	s.wantRound("loaded")
	s.db.WantRows(t, `TABLE t`, "2")
}

func TestFileThatIsOpenForWritingWaits(t *testing.T) {
	s := newSite(t)
	s.put("in/a.csv", "id\n1\n")
	writer, err := os.OpenFile(s.path("in/a.csv"), os.O_WRONLY|os.O_APPEND, 0)
	s.must(err)
	defer writer.Close()
	if runtime.GOOS != "linux" || !source.IsOpenForWriting(writer.Name()) {
		t.Skip("this file system does not tell")
	}
	s.wantRound("waiting")
	_, err = writer.WriteString("2\n")
	s.must(errors.Join(err, writer.Close()))
	s.wantRound("loaded")
	s.db.WantRows(t, `SELECT count(*) FROM t`, "2")
}

func TestSecondProcessLeavesTheFolderAlone(t *testing.T) {
	s := newSite(t)
	s.put("in/a.csv", "id\n1\n")
	var second error
	s.during(func() { _, second = s.load() })
	if s.wantRound("loaded"); !errors.Is(second, ledger.ErrFenced) {
		t.Errorf("the second gave %v", second)
	}
}

func TestFolderLoadsThroughAPoolerWithOneConnection(t *testing.T) {
	s := newSite(t)
	s.db, s.job.After = pgtest.Bouncer(t, s.db), `INSERT INTO t VALUES (0)`
	s.put("in/a.csv", "id\n1\n")
	s.put("in/b.csv", "id\nx\n")
	s.wantRound("loaded failed")
	s.wantFiles(map[string]string{"done/a.csv": "id\n1\n", "bad/b.csv": "id\nx\n"})
	s.db.WantRows(t, `SELECT id FROM t ORDER BY id`, "0", "1")
}

func TestRejectsFilesInTheFolderAreNoInput(t *testing.T) {
	s := newSite(t)
	s.job.Rejects = s.path("in/{file}-rejected.csv")
	s.put("in/a.csv", "id\n1\nx\n")
	s.wantRound("loaded")
	s.wantRound("")
}

func TestFileCrossesToAnotherFileSystemOnce(t *testing.T) {
	s := newSite(t)
	other, err := os.MkdirTemp("/dev/shm", "pgpour")
	if err != nil {
		t.Skip("there is no second file system")
	}
	defer os.RemoveAll(other)
	here, _ := os.Stat(s.root)
	if there, _ := os.Stat(other); !onOtherDevice(here, there) {
		t.Skip("there is no second file system")
	}
	for range 2 { // as after a crash between the copy and the removal
		s.put("in/a.csv", "id\n1\n")
		_, err := shelve(s.path("in/a.csv"), filepath.Join(other, "a.csv"), []byte("why\n"))
		s.must(err)
		s.wantFiles(map[string]string{})
	}
	s.root = other
	s.wantFiles(map[string]string{"a.csv": "id\n1\n"})
}
