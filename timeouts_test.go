package pgpour_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/pgtest"
)

// restrict gives the database every timeout that its server has, of a quarter of a second.
func restrict(t *testing.T, db *pgtest.DB) {
	t.Helper()
	names := db.Rows(t, `SELECT name || '=250' FROM pg_settings WHERE name ~ '^(statement|transaction|lock|idle_in_transaction_session|idle_session)_timeout$'`)
	configure(t, db, strings.Join(names, "; ALTER DATABASE "+db.Name+" SET "))
}

// wantValue checks a value on a new connection, since the server ends idle ones.
func wantValue(t *testing.T, db *pgtest.DB, sql, want string) {
	t.Helper()
	var got string
	err := connect(t, db.URL).QueryRow(t.Context(), sql).Scan(&got)
	if err != nil || got != want {
		t.Errorf("%s = %q, %v; want %q", sql, got, err, want)
	}
}

// slowSQL makes table t, in which a row takes two milliseconds, and is refused if
// the role's statement_timeout is not in force.
const slowSQL = `
	CREATE TABLE t (id int PRIMARY KEY);
	CREATE FUNCTION slow(int) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN
		PERFORM pg_sleep(0.002);
		RETURN current_setting('statement_timeout') = '250ms';
	END $$;
	ALTER TABLE t ADD CHECK (slow(id));`

// slowRows yields the ids 1 to n, and pauses for longer than any timeout halfway.
func slowRows(n int, halfway func()) pgpour.Source {
	return pgpour.Rows([]string{"id"}, func(yield func([]any, error) bool) {
		for id := 1; id <= n && yield([]any{id}, nil); id++ {
			if id == n/2 {
				halfway()
			}
		}
	})
}

func TestALoadFitsItselfToTheRolesTimeouts(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		sql  string
		opts pgpour.Options
	}{
		"set-based":      {``, pgpour.Options{Key: byID}},
		"row by row":     {rowWiseSQL, pgpour.Options{Key: byID}},
		"no key":         {``, pgpour.Options{Connections: 3, BatchRows: 140}},
		"atomic":         {``, pgpour.Options{Atomic: true, BatchRows: 140}},
		"atomic, by row": {rowWiseSQL, pgpour.Options{Atomic: true, BatchRows: 140}},
		"a dry run":      {``, pgpour.Options{DryRun: true, BatchRows: 140}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := pgtest.New(t, slowSQL+c.sql)
			restrict(t, db)
			c.opts.Table = "t"
			load(t, db.Pool, slowRows(300, func() { time.Sleep(1200 * time.Millisecond) }), c.opts, pgpour.Counts{Inserted: 300})
			if !c.opts.DryRun {
				wantValue(t, db, `SELECT count(*)::text FROM t`, "300")
			}
		})
	}
}

func TestRowsAreCountedOnceWhenABatchRunsOutOfTime(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, slowSQL+rowWiseSQL+`ALTER TABLE t ADD CONSTRAINT zz CHECK (id % 50 <> 0)`)
	restrict(t, db)
	rejects := filepath.Join(t.TempDir(), "bad.csv")
	input := strings.NewReplacer("\n7\n", "\nx7\n", "\n277\n", "\nx277\n").Replace(numbered("id", "%d", 1, 300))
	load(t, db.Pool, text(input), pgpour.Options{Table: "t", Rejects: rejects}, pgpour.Counts{Inserted: 292, Rejected: 8})
	if lines := strings.Count(read(t, rejects), "\n"); lines != 9 {
		t.Errorf("the rejects file has %d lines", lines)
	}
}

func TestSlowExpressionsAndDeletionsFinishUnderAStatementTimeout(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, slowSQL+`CREATE TABLE u (id int PRIMARY KEY, fine bool); INSERT INTO u SELECT generate_series(1, 400)`)
	restrict(t, db)
	opts := pgpour.Options{Table: "u", Key: byID, Compute: map[string]string{"fine": "slow(id::int)"}, DeleteMissing: true, DeleteWhere: "id <= 250 OR slow(id) IS NOT NULL"}
	load(t, db.Pool, text(numbered("id", "%d", 1, 250)), opts, pgpour.Counts{Updated: 250, Deleted: 150})
}

func TestARowThatNoBatchCanFitIsNamed(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int CHECK (id <> 2 OR pg_sleep(5) IS NULL))`)
	configure(t, db, "statement_timeout=250")
	got := refuse(t, db.Pool, text("id\n1\n2\n3\n"), pgpour.Options{Table: "t"}, "input:3", "takes longer", "PGOPTIONS='-c statement_timeout=1min'")
	if got.result.Inserted != 1 {
		t.Errorf("counts = %+v", got.result.Counts)
	}
}

func TestALoadOutwaitsLocksUnderALockTimeout(t *testing.T) {
	t.Parallel()
	for _, theirs := range []string{`UPDATE t SET balance = 1 WHERE id = 2`, `LOCK t IN SHARE MODE`, `LOCK t`} {
		t.Run(theirs, func(t *testing.T) {
			t.Parallel()
			db := pgtest.New(t, accountsSQL)
			commit := hold(t, db, theirs)
			configure(t, db, "lock_timeout=30")
			opts := pgpour.Options{Table: "t", Key: byID}
			awaitWait := watchWaits(t, &opts)
			wait := inBackground(t, db.Pool, text("id,note\n1,new\n2,new\n3,new\n"), opts)
			awaitWait("a lock")
			time.Sleep(time.Second) // for more tries than a lost connection gets
			commit()
			if res, err := wait(); err != nil || res.Updated != 3 {
				t.Errorf("Load = %+v, %v", res.Counts, err)
			}
		})
	}
}

func TestAPollKeepsItsLockUnderTheRolesTimeouts(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, slowSQL)
	restrict(t, db)
	opts := pgpour.PollOptions{Options: pgpour.Options{Table: "t", Key: byID}, PageParam: "page"}
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch page := r.URL.Query().Get("page"); page {
		case "1":
			fmt.Fprintf(w, `[%s{"id":200}]`, numbered("", `{"id":%d},`, 1, 199))
		case "2":
			time.Sleep(1500 * time.Millisecond)
			wantValue(t, db, `SELECT count(*)::text FROM pg_locks WHERE locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`, "1")
			fmt.Fprint(w, `[{"id":201}]`)
		default:
			fmt.Fprint(w, `[]`)
		}
	}))
	defer api.Close()
	if res, err := pgpour.Poll(t.Context(), db.Pool, api.URL, opts); err != nil || res.Inserted != 201 {
		t.Errorf("Poll = %+v, %v", res.Counts, err)
	}
}

func TestAMigrationFitsItselfToTheRolesTimeouts(t *testing.T) {
	t.Parallel()
	from, db := pgtest.New(t, ""), pgtest.New(t, slowSQL)
	restrict(t, from)
	restrict(t, db)
	plan := save(t, t.TempDir(), "plan.yaml", `
verify: true
streams:
  slow: {select: "SELECT id FROM generate_series(1, 300) AS id, pg_sleep(0.4) ORDER BY id", into: t}`)
	res, err := pgpour.Migrate(t.Context(), db.Pool, from.URL, pgpour.MigrateOptions{Plan: plan})
	if err != nil || res.Tables[0].Inserted != 300 {
		t.Errorf("Migrate = %+v, %v", res, err)
	}
}

func TestTheCountIsTrueAfterACrashUnderAsynchronousCommit(t *testing.T) {
	t.Parallel()
	// The server writes its log only when a commit asks for that.
	server := pgtest.NewServer(t, "wal_writer_delay=10s", "bgwriter_delay=10s")
	for name, grant := range map[string]string{"a ledger": "GRANT CREATE ON DATABASE %s TO {role}", "no ledger": "GRANT CONNECT ON DATABASE %s TO {role}"} {
		db := server.New(t, `CREATE TABLE t (id int PRIMARY KEY)`)
		role := db.Role(t, fmt.Sprintf(grant, db.Name)+`; GRANT ALL ON t TO {role}; ALTER ROLE {role} SET synchronous_commit = off`)
		crash := func() { server.Crash(t); server.Start(t); db.Pool.Reset() }
		committed := make(chan struct{}, 1)
		opts := pgpour.Options{Table: "t", Key: byID, BatchRows: 10, Progress: func(p pgpour.Progress) {
			if p.Rows > 0 && len(committed) == 0 {
				committed <- struct{}{}
			}
		}}
		res, err := pgpour.Load(t.Context(), role.Pool, slowRows(4000, func() { <-committed; crash() }), opts)
		if err != nil || res.Read != 4000 {
			t.Errorf("with %s: Load = %+v, %v", name, res.Counts, err)
		}
		crash()
		db.WantRows(t, `SELECT count(*) FROM t`, "4000")
	}
}
