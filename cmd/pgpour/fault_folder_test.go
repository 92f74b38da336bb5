package main

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pgpour/pgpour/internal/pgtest"
)

// Every file has two versions of one key, so each load of it writes its second version once.
const dropSchema = `
	CREATE TABLE t (file int, version int CHECK (version > 0));
	CREATE TABLE loads (file int);
	CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO loads VALUES (NEW.file); RETURN NULL; END $$;
	CREATE TRIGGER note AFTER INSERT OR UPDATE ON t FOR EACH ROW WHEN (NEW.version = 2) EXECUTE FUNCTION note()`

// A drop is a folder, and a sender who knows what it has put there.
type drop struct {
	root  string
	rng   *rand.Rand
	files []droppedFile
	sent  map[string]int // how often, by contents
}

type droppedFile struct {
	name, contents string
	bad            bool
}

func newDrop(t *testing.T, seed uint64) *drop {
	d := &drop{root: t.TempDir(), rng: rand.New(rand.NewPCG(*faultSeed, seed)), sent: map[string]int{}}
	if err := os.Mkdir(filepath.Join(d.root, "in"), 0o777); err != nil {
		t.Fatal(err)
	}
	return d
}

func (d *drop) command(t *testing.T, db *pgtest.DB, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "pgpour", append([]string{"load", "in", "--db", db.URL, "--into", "t",
		"--each-file", "--archive", "done", "--quarantine", "bad", "--allow-empty", "--settle", "1ms"}, args...)...)
	cmd.Dir = d.root
	return cmd
}

// sendAny sends a good file, a bad one, or an earlier one again. Names recur.
func (d *drop) sendAny(t *testing.T) {
	if len(d.files) > 0 && d.rng.IntN(4) == 0 {
		d.send(t, d.files[d.rng.IntN(len(d.files))])
	} else {
		d.sendNew(t, fmt.Sprintf("%d.csv", d.rng.IntN(12)), d.rng.IntN(4) == 0)
	}
}

func (d *drop) sendNew(t *testing.T, name string, bad bool) {
	f := droppedFile{name, fmt.Sprintf("file,version\n%[1]d,1\n%[1]d,2\n", len(d.files)), bad}
	if bad {
		f.contents += fmt.Sprintf("%d,%s\n", len(d.files), []string{"-1", "x"}[d.rng.IntN(2)])
	}
	d.files = append(d.files, f)
	d.send(t, f)
}

// send sends a file unless the folder has one of its name.
func (d *drop) send(t *testing.T, f droppedFile) {
	path := filepath.Join(d.root, "in", f.name)
	err := os.WriteFile(path+".part", []byte(f.contents), 0o600)
	if err == nil {
		err = errors.Join(os.Link(path+".part", path), os.Remove(path+".part"))
	}
	if err == nil {
		d.sent[f.contents]++
	} else if !errors.Is(err, fs.ErrExist) {
		t.Fatal(err)
	}
}

// held counts the files of a directory by contents. With reasons, each must have one beside it.
func (d *drop) held(t *testing.T, dir string, reasons bool) map[string]int {
	entries, err := os.ReadDir(filepath.Join(d.root, dir))
	if err != nil {
		t.Fatal(err)
	}
	counts := map[string]int{}
	for _, entry := range entries {
		path := filepath.Join(d.root, dir, entry.Name())
		if file, isReason := strings.CutSuffix(path, ".error.txt"); isReason && reasons {
			readPage(t, file)
			continue
		}
		if counts[readPage(t, path)]++; reasons && !strings.Contains(readPage(t, path+".error.txt"), ".csv:4: ") {
			t.Errorf("the reason of %s does not name its bad line", path)
		}
	}
	return counts
}

// wantSettled checks that each file is where it belongs as often as it was sent. A good one must
// be loaded once, or with a key once each time.
func (d *drop) wantSettled(t *testing.T, db *pgtest.DB, keyed bool) {
	want := map[string]map[string]int{"in": {}, "done": {}, "bad": {}}
	var loads []string
	for i, f := range d.files {
		switch times := d.sent[f.contents]; {
		case times == 0:
		case f.bad:
			want["bad"][f.contents] = times
		case keyed:
			want["done"][f.contents], loads = times, append(loads, fmt.Sprintf("%d|%d", i, times))
		default:
			want["done"][f.contents], loads = times, append(loads, fmt.Sprintf("%d|1", i))
		}
	}
	for dir, files := range want {
		if diff := cmp.Diff(files, d.held(t, dir, dir == "bad")); diff != "" {
			t.Errorf("%s (-want +got):\n%s", dir, diff)
		}
	}
	db.WantRows(t, `SELECT file, count(*) FROM loads GROUP BY 1 ORDER BY 1`, loads...)
	db.WantRows(t, `SELECT count(*) FROM t WHERE file NOT IN (TABLE loads)`, "0")
	db.WantRows(t, `SELECT count(*) FROM pgpour.receipt`, "0")
}

func awaitRow(t *testing.T, db *pgtest.DB, sql, want string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); db.Rows(t, sql)[0] != want; time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still not %s: %s", want, sql)
		}
	}
}

const ownConnections = `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'pgpour'`

func TestKilledDropFolderLoadsEachFileOnceOrQuarantinesIt(t *testing.T) {
	t.Parallel()
	for seed, key := range []string{"", "file"} {
		t.Run("key="+key, func(t *testing.T) {
			t.Parallel()
			db, d := pgtest.New(t, dropSchema), newDrop(t, uint64(seed))
			var args []string
			if key != "" {
				db.Exec(t, `ALTER TABLE t ADD PRIMARY KEY (file)`)
				args = []string{"--key", key}
			}
			if out, err := d.command(t, db, args...).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			proxy, midway := pgtest.NewProxy(t, db), 0
			for range *faultRounds {
				cmd := d.command(t, proxy.DB, append(args, "--every", "1ms")...)
				if err := cmd.Start(); err != nil {
					t.Fatal(err)
				}
				// Round trips tell how far it has got, however busy the machine is.
				next, end := proxy.RoundTrips(), proxy.RoundTrips()+10+d.rng.IntN(100)
				for deadline := time.Now().Add(time.Minute); proxy.RoundTrips() < end && time.Now().Before(deadline); time.Sleep(50 * time.Microsecond) {
					if proxy.RoundTrips() >= next {
						d.sendAny(t)
						next += d.rng.IntN(80)
					}
				}
				time.Sleep(time.Duration(d.rng.IntN(1000)) * time.Microsecond)
				if _ = cmd.Process.Kill(); codeOf(cmd.Wait()) != -1 {
					t.Fatalf("the schedule ended by itself: %v", cmd.ProcessState)
				}
				midway += len(db.Rows(t, `SELECT 1 FROM pgpour.receipt LIMIT 1`))
			}
			awaitRow(t, db, ownConnections, "0")
			_ = d.command(t, db, args...).Run() // it fails if a bad file is left
			d.wantSettled(t, db, key != "")
			t.Logf("%d kills, %d of them while a file was on its way out; %d files", *faultRounds, midway, len(d.files))
		})
	}
}

// The server may still be at a commit when its process is dead, and the next one has listed the folder.
func TestFileWhoseCommitOutlivesItsProcessIsArchivedOnce(t *testing.T) {
	t.Parallel()
	for _, keyed := range []bool{false, true} {
		t.Run(fmt.Sprint("keyed=", keyed), func(t *testing.T) {
			t.Parallel()
			db, d := pgtest.New(t, dropSchema), newDrop(t, 0)
			var args []string
			if keyed {
				db.Exec(t, `ALTER TABLE t ADD PRIMARY KEY (file)`)
				args = []string{"--key", "file"}
			}
			d.sendNew(t, "first.csv", false)
			if out, err := d.command(t, db, args...).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			db.Exec(t, `
				CREATE TABLE gate (open bool);
				CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql SET client_connection_check_interval = 0 SET statement_timeout = 0 AS $$
				BEGIN WHILE NOT EXISTS (SELECT FROM gate) LOOP PERFORM pg_sleep(0.01); END LOOP; RETURN NULL; END $$;
				CREATE CONSTRAINT TRIGGER hold AFTER INSERT ON pgpour.receipt INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION hold()`)
			d.sendNew(t, "second.csv", false)
			killed, next := d.command(t, db, args...), d.command(t, db, args...)
			if err := killed.Start(); err != nil {
				t.Fatal(err)
			}
			awaitRow(t, db, ownConnections+` AND wait_event = 'PgSleep'`, "1")
			_, _ = killed.Process.Kill(), killed.Wait()
			awaitRow(t, db, ownConnections, "1")

			var out strings.Builder
			next.Stdout, next.Stderr = &out, &out
			if err := next.Start(); err != nil {
				t.Fatal(err)
			}
			awaitRow(t, db, ownConnections+` AND wait_event_type = 'Lock'`, "1")
			db.Exec(t, `INSERT INTO gate VALUES (true)`)
			if err := next.Wait(); err != nil {
				t.Errorf("%v: %s", err, &out)
			}
			d.wantSettled(t, db, keyed)
		})
	}
}
