package journal_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
)

// A subject is a journal, with or without a key, and what is particular to it.
type subject struct {
	journal string
	keyed   bool
	// resumes is true if a rerun passes over the committed rows. Otherwise it
	// merges them again or, with no key, there are none.
	resumes bool
	// changed is the refusal of a rerun under other options, or nil if it starts over.
	changed error
	// repeated is the refusal of a rerun after success, or nil if it adds nothing.
	repeated error
}

var subjects = []subject{
	{journal: "files", resumes: true, changed: journal.ErrAlreadyLoaded, repeated: journal.ErrAlreadyLoaded},
	{journal: "files", keyed: true, resumes: true},
	{journal: "list", repeated: journal.ErrAlreadyLoaded},
	{journal: "list", keyed: true},
	{journal: "stream", resumes: true, changed: journal.ErrChanged},
	{journal: "stream", keyed: true, resumes: true},
	{journal: "none", keyed: true},
}

// A trial is one subject's table and source.
type trial struct {
	*testing.T
	subject
	db      *pgtest.DB
	command command
}

// The table is never empty, which would erase its history. Row 55 waits for
// whoever holds an advisory lock.
const tableSQL = `
	CREATE TABLE t (id bigserial PRIMARY KEY, n int, at timestamptz, note text);
	INSERT INTO t (n) VALUES (0);
	CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql AS
		'BEGIN IF NEW.n = 55 THEN PERFORM pg_advisory_xact_lock_shared(55); END IF; RETURN NEW; END'`

func forEachJournal(t *testing.T, test func(trial)) {
	t.Parallel()
	for _, s := range subjects {
		t.Run(fmt.Sprintf("%s keyed=%v", s.journal, s.keyed), func(t *testing.T) {
			t.Parallel()
			db := pgtest.New(t, tableSQL)
			c := command{Journal: s.journal, From: newSource(t, s.journal), DB: db.URL}
			if s.keyed {
				db.Exec(t, `CREATE UNIQUE INDEX ON t (n)`)
				c.Key = []string{"n"}
			}
			test(trial{t, s, db, c})
		})
	}
}

func (tr trial) run(want error) report.Counts {
	tr.Helper()
	counts, err := tr.command.run(tr.Context())
	if !errors.Is(err, want) {
		tr.Fatalf("error = %v with %+v, want %v", err, counts, want)
	}
	return counts
}

// wantRows wants the first n rows, each once, and all treated alike.
func (tr trial) wantRows(n int) {
	tr.Helper()
	tr.db.WantRows(tr, `SELECT count(*), count(DISTINCT n), coalesce(max(n), 0), count(DISTINCT (at, note)) FROM t WHERE n > 0`,
		fmt.Sprintf("%[1]d|%[1]d|%[1]d|%d", n, min(n, 1)))
}

// committedBefore returns how many rows a load leaves if it stops after n.
func (tr trial) committedBefore(n int) int {
	if !tr.keyed && !tr.resumes {
		return 0
	}
	return n
}

// closeGate has row 55 wait until open is called.
func (tr trial) closeGate() (open func()) {
	tr.db.Exec(tr, `CREATE TRIGGER gate BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION gate()`)
	tx, err := tr.db.Pool.Begin(tr.Context())
	if err == nil {
		_, err = tx.Exec(tr.Context(), `SELECT pg_advisory_xact_lock(55)`)
	}
	if err != nil {
		tr.Fatal(err)
	}
	open = func() { _ = tx.Rollback(tr.Context()) }
	tr.Cleanup(open)
	return open
}

// await returns once so many of the database's sessions are so, or done says not to wait.
func (tr trial) await(n int, condition string, done func() bool) {
	tr.Helper()
	sql := `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid() AND ` + condition
	for deadline := time.Now().Add(time.Minute); tr.db.Rows(tr, sql)[0] != fmt.Sprint(n) && (done == nil || !done()); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			tr.Fatalf("not %d sessions where %s", n, condition)
		}
	}
}

const waiting = `wait_event_type = 'Lock'`

func TestAKilledLoadLeavesAPrefixAndTheSameCommandFinishesIt(t *testing.T) {
	forEachJournal(t, func(tr trial) {
		open := tr.closeGate()
		text, _ := json.Marshal(tr.command)
		child := exec.CommandContext(tr.Context(), os.Args[0])
		child.Env, child.Stderr = append(os.Environ(), childVariable+"="+string(text), "PGAPPNAME=killed"), tr.Output()
		if err := child.Start(); err != nil {
			tr.Fatal(err)
		}
		committed := tr.committedBefore(50) // which another connection may still be at
		tr.await(1, fmt.Sprintf(`%s AND (SELECT count(*) FROM t WHERE n > 0) = %d`, waiting, committed), nil)
		if err := child.Process.Kill(); err != nil || child.Wait() == nil {
			tr.Fatalf("the child was not killed: %v", err)
		}
		open()
		tr.await(0, `application_name = 'killed'`, nil)
		tr.wantRows(committed)

		want := report.Counts{Read: rows, Inserted: int64(rows - committed), Unchanged: int64(committed)}
		if tr.resumes {
			want.Resumed, want.Unchanged = int64(committed), 0
		}
		if got := tr.run(nil); got != want {
			tr.Errorf("the rerun = %+v, want %+v", got, want)
		}
		tr.wantRows(rows)
	})
}

func TestALostCommitAppliesNoRowTwiceAndIsCounted(t *testing.T) {
	forEachJournal(t, func(tr trial) {
		proxy := pgtest.NewProxy(tr, tr.db)
		tr.command.DB = proxy.DB.URL
		tr.run(nil)
		afresh := func() int {
			tr.db.Exec(tr, `DELETE FROM t WHERE n > 0`)
			if tr.journal != "none" {
				tr.db.Exec(tr, `TRUNCATE pgpour.run, pgpour.file CASCADE`)
			}
			return proxy.Commits()
		}
		before := afresh()
		tr.run(nil)
		recovered, commits := 0, proxy.Commits()-before
		for commit := 1; commit <= commits; commit += 1 + commit/4 {
			for _, moment := range []pgtest.Moment{pgtest.BeforeCommit, pgtest.DuringCommit, pgtest.AfterCommit} {
				afresh()
				proxy.CutAtCommit(commit, moment)
				counts, err := tr.command.run(tr.Context())
				proxy.CutAtCommit(0, moment)
				switch {
				case err != nil:
					tr.run(nil)
				case counts.Read != rows || counts.Inserted+counts.Unchanged != rows || tr.resumes && counts.Inserted != rows:
					tr.Errorf("commit %d, moment %d: %+v", commit, moment, counts)
				default:
					recovered++
				}
				tr.wantRows(rows)
			}
		}
		if recovered == 0 || proxy.Cuts() < 3 {
			tr.Errorf("%d loads recovered from %d cuts", recovered, proxy.Cuts())
		}
	})
}

// stopHalfway leaves a load unfinished at row 55, and removes the cause.
func (tr trial) stopHalfway() (committed int) {
	tr.db.Exec(tr, `ALTER TABLE t ADD CONSTRAINT stop CHECK (n <> 55)`)
	if _, err := tr.command.run(tr.Context()); session.State(err) != session.CheckViolation {
		tr.Fatalf("error = %v, want a failed check", err)
	}
	tr.db.Exec(tr, `ALTER TABLE t DROP CONSTRAINT stop`)
	return tr.committedBefore(54)
}

func TestRowsAreNeverStoredUnderTwoSetsOfOptions(t *testing.T) {
	for name, change := range map[string]spec.Options{"timezone": {Timezone: "Asia/Tokyo"}, "trim": {Trim: true}} {
		t.Run(name, func(t *testing.T) {
			forEachJournal(t, func(tr trial) {
				committed := tr.stopHalfway()
				tr.command.Options = tr.command.With(change)
				tr.run(tr.changed)
				if tr.changed == nil {
					committed = rows
				}
				tr.wantRows(committed)
			})
		})
	}
}

func TestRowsAreNeverStoredUnderTwoDefaultTimeZones(t *testing.T) {
	forEachJournal(t, func(tr trial) {
		committed := tr.stopHalfway()
		tr.db.Exec(tr, `ALTER DATABASE `+tr.db.Name+` SET TimeZone = 'Asia/Tokyo'`)
		tr.run(tr.changed)
		if tr.changed == nil {
			committed = rows
		}
		tr.wantRows(committed)
	})
}

func TestAnOptionThatLeavesTheCommittedRowsAsTheyAreLetsALoadGoOn(t *testing.T) {
	forEachJournal(t, func(tr trial) {
		committed := tr.stopHalfway()
		tr.command.Null = []string{"n/a"}
		if got := tr.run(nil); got.Inserted != int64(rows-committed) {
			tr.Errorf("the rerun = %+v after %d rows", got, committed)
		}
		tr.wantRows(rows)
	})
}

func TestAListThatWasReadUnderOtherOptionsIsReadToItsEnd(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, tableSQL+`; CREATE UNIQUE INDEX ON t (n)`)
	tr := trial{T: t, db: db, command: command{"list", newSource(t, "list"), db.URL, spec.Options{Key: []string{"n"}}}}
	tr.run(nil)
	db.Exec(t, `UPDATE t SET note = NULL WHERE n = 99`)
	if got := tr.run(nil); got.Read != batchRows {
		t.Errorf("under the same options it read %+v, want one page", got)
	}
	tr.command.Null = []string{"n/a"}
	tr.run(nil)
	tr.wantRows(rows)
}

func TestPruningForgetsNothingThatKeepsRowsFromBeingAddedTwice(t *testing.T) {
	forEachJournal(t, func(tr trial) {
		sess := session.OnPool(tr.db.Pool)
		crowd := func() {
			err := errors.Join(ledger.Schema.Require(tr.Context(), sess), sess.Transact(tr.Context(), func(tx *session.Tx) error {
				err := tx.Script(tr.Context(), `
					INSERT INTO pgpour.run (target, target_name, inputs, settings, head, writer, kind, finished_at, void)
					SELECT 't', 't', '{other}', 0, n, 0, kind, now(), kind = 'stream'
					FROM generate_series(1, 1100) AS n, unnest('{files,list,stream}'::text[]) AS kind`)
				var target uint32
				err = errors.Join(err, tx.QueryRow(tr.Context(), `SELECT 't'::regclass::oid`).Scan(&target))
				for _, kind := range []ledger.Kind{ledger.OfFiles, ledger.OfList, ledger.OfStream} {
					ledger.Prune(tx, target, kind)
				}
				return err
			}))
			if err != nil {
				tr.Fatal(err)
			}
			tr.db.WantRows(tr, `SELECT count(*) FROM pgpour.run WHERE inputs = '{other}' GROUP BY kind ORDER BY kind`, "1000", "100", "100")
		}
		committed := tr.stopHalfway()
		crowd()
		if got := tr.run(nil); tr.resumes && got.Resumed != int64(committed) {
			tr.Errorf("the rerun = %+v, want %d resumed", got, committed)
		}
		crowd()
		if got := tr.run(tr.repeated); got.Inserted > 0 || tr.journal == "list" && got.Read > batchRows {
			tr.Errorf("the repeat = %+v", got)
		}
		tr.wantRows(rows)
	})
}

func TestOfTwoCopiesAtOnceEachRowIsAppliedByOne(t *testing.T) {
	forEachJournal(t, func(tr trial) {
		open, ended := tr.closeGate(), make(chan error, 2)
		for copies := 1; copies <= 2; copies++ {
			go func() {
				_, err := tr.command.run(tr.Context())
				ended <- err
			}()
			tr.await(copies, waiting, func() bool { return len(ended) > 0 })
		}
		open()
		first, second := <-ended, <-ended
		if first != nil && second != nil {
			tr.Fatalf("neither finished: %v; %v", first, second)
		}
		var want error
		if tr.journal != "none" {
			want = ledger.ErrFenced
		}
		if err := errors.Join(first, second); !errors.Is(err, want) {
			tr.Errorf("the other's error = %v, want %v", err, want)
		}
		tr.wantRows(rows)
	})
}
