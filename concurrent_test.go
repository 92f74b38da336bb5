package pgpour_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/session"
)

func TestTwoCopiesOfOneCommandApplyEachRowOnce(t *testing.T) {
	t.Parallel()
	adding := map[string]string{"n": "old.n + new.n"}
	for name, c := range map[string]struct {
		sql  string
		opts pgpour.Options
	}{
		"no key":                 {`CREATE TABLE t (id int, n int)`, pgpour.Options{}},
		"no key, unique":         {`CREATE TABLE t (id int PRIMARY KEY, n int)`, pgpour.Options{}},
		"no key, atomic":         {`CREATE TABLE t (id int, n int)`, pgpour.Options{Atomic: true}},
		"no key, new table":      {``, pgpour.Options{Create: true}},
		"no key, replacing":      {`CREATE TABLE t (id int, n int)`, pgpour.Options{Replace: true}},
		"a key":                  {`CREATE TABLE t (id int PRIMARY KEY, n int)`, pgpour.Options{Key: byID}},
		"a key and an on-update": {`CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t SELECT generate_series(1, 3000), 0`, pgpour.Options{Key: byID, OnUpdate: adding}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := pgtest.New(t, c.sql)
			file := pgpour.Files(save(t, t.TempDir(), "in.csv", numbered("id,n", "%d,1", 1, 3000)))
			c.opts.Table, c.opts.BatchRows = "t", 100
			finished := 0
			for _, wait := range []func() (pgpour.Result, error){inBackground(t, db.Pool, file, c.opts), inBackground(t, db.Pool, file, c.opts)} {
				if _, err := wait(); err == nil {
					finished++
				} else if !errors.Is(err, pgpour.ErrRunning) && !errors.Is(err, pgpour.ErrAlreadyLoaded) {
					t.Errorf("Load: %v", err)
				}
			}
			if finished == 0 {
				t.Error("neither copy finished")
			}
			db.WantRows(t, `SELECT count(*), count(DISTINCT id), sum(n) FROM t`, "3000|3000|3000")
		})
	}
}

func TestTwoLoadsIntoOneTableLoseNothing(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `
		CREATE TABLE t (n bigserial UNIQUE, id int PRIMARY KEY, ver int, hits int);
		DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET deadlock_timeout = 50', current_database()); END $$`)
	db.Pool.Reset()
	both := func(opts pgpour.Options) {
		var waits []func() (pgpour.Result, error)
		for version := 1; version <= 2; version++ {
			lines := strings.SplitAfter(numbered("", fmt.Sprintf("%%d,%d,1", version), 1, 3000), "\n")
			rand.New(rand.NewPCG(1, uint64(version))).Shuffle(3000, func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
			waits = append(waits, inBackground(t, db.Pool, text("id,ver,hits\n"+strings.Join(lines, "")), opts))
		}
		for _, wait := range waits {
			if res, err := wait(); err != nil || res.Read != 3000 {
				t.Errorf("Load = %+v, %v", res.Counts, err)
			}
		}
	}

	both(pgpour.Options{Table: "t", Key: byID, Newer: "ver", BatchRows: 300})
	db.WantRows(t, `SELECT count(*), min(ver) FROM t`, "3000|2")
	both(pgpour.Options{Table: "t", Key: byID, OnUpdate: map[string]string{"hits": "old.hits + new.hits"}, BatchRows: 300})
	db.WantRows(t, `SELECT min(hits), max(hits) FROM t`, "3|3")
}

func TestWriteThatWinsARaceIsMergedWith(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		theirs string
		counts pgpour.Counts
		want   string
	}{
		"a newer version":     {`UPDATE t SET ver = 9, v = 'theirs'`, pgpour.Counts{Stale: 1, Inserted: 1}, "1|9|theirs 2|5|ours"},
		"an older version":    {`UPDATE t SET ver = 2, v = 'theirs'`, pgpour.Counts{Updated: 1, Inserted: 1}, "1|5|ours 2|5|ours"},
		"a delete":            {`DELETE FROM t`, pgpour.Counts{Inserted: 2}, "1|5|ours 2|5|ours"},
		"a delete and insert": {`DELETE FROM t; INSERT INTO t VALUES (1, 2, 'theirs')`, pgpour.Counts{Updated: 1, Inserted: 1}, "1|5|ours 2|5|ours"},
		"an insert":           {`INSERT INTO t VALUES (2, 9, 'theirs')`, pgpour.Counts{Updated: 1, Stale: 1}, "1|5|ours 2|9|theirs"},
	} {
		c.counts.Read = 2
		// A rule sends every batch row by row.
		for path, sql := range map[string]string{"fast": "", "row-wise": `CREATE RULE r AS ON UPDATE TO t WHERE false DO ALSO NOTHING`} {
			t.Run(name+", "+path, func(t *testing.T) {
				t.Parallel()
				db := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, ver int, v text); INSERT INTO t VALUES (1, 1, 'old');`+sql)
				commit := hold(t, db, c.theirs)
				wait := inBackground(t, db.Pool, text("id,ver,v\n1,5,ours\n2,5,ours\n"), pgpour.Options{Table: "t", Key: byID, Newer: "ver"})
				await(t, db, someoneWaits)
				commit()

				if res, err := wait(); err != nil || res.Counts != c.counts {
					t.Errorf("Load = %+v, %v; want %+v", res.Counts, err, c.counts)
				}
				db.WantRows(t, `TABLE t ORDER BY id`, strings.Fields(c.want)...)
			})
		}
	}
}

func TestLoadBesideAnApplication(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `
		CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent SELECT generate_series(0, 199);
		CREATE TABLE t (id bigserial PRIMARY KEY, p int REFERENCES parent ON DELETE SET NULL, ours int, theirs int NOT NULL DEFAULT 0);
		INSERT INTO t (id, ours) SELECT -n, 0 FROM generate_series(1, 2000) AS n;
		DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET deadlock_timeout = 50', current_database()); END $$`)
	db.Pool.Reset()
	// The input updates the stored rows, and brings ids far apart, so that the
	// sequence must jump again and again while the application draws from it.
	var input strings.Builder
	input.WriteString("id,p,ours\n")
	for n := 1; n <= 2000; n++ {
		fmt.Fprintf(&input, "%d,%d,1\n%d,%d,1\n", -n, n%200, n*1_000_000, n%200)
	}

	ctx, stop := context.WithCancel(t.Context())
	var application sync.WaitGroup
	var done [4]int64
	for i, sql := range []string{
		`INSERT INTO t (p) VALUES (0)`,
		`UPDATE t SET theirs = theirs + 1 WHERE id = (SELECT -1 - (random() * 1999)::int)`,
		`DELETE FROM t WHERE id = (SELECT min(id) FROM t WHERE ours IS NULL)`,
		`DELETE FROM parent WHERE id = (SELECT 150 + (random() * 49)::int) AND pg_sleep(0.01) IS NOT NULL`,
	} {
		application.Go(func() {
			for ctx.Err() == nil {
				tag, err := db.Pool.Exec(t.Context(), sql)
				if err != nil && !session.Conflict(err) {
					t.Errorf("%s: %v", sql, err)
					return
				}
				done[i] += tag.RowsAffected()
			}
		})
	}
	res, err := pgpour.Load(t.Context(), db.Pool, text(input.String()),
		pgpour.Options{Table: "t", Key: byID, BatchRows: 100, Connections: 3, Rejects: filepath.Join(t.TempDir(), "bad")})
	stop()
	application.Wait()

	if err != nil || res.Read != 4000 || res.Rejected > 1000 {
		t.Fatalf("Load = %+v, %v", res.Counts, err)
	}
	db.WantRows(t, `
		SELECT count(*) FILTER (WHERE ours = 1), count(*) FILTER (WHERE ours IS NULL), sum(theirs),
		       count(*) FILTER (WHERE p NOT IN (TABLE parent)), max(id) < nextval('t_id_seq')
		FROM t`, fmt.Sprintf("%d|%d|%d|0|t", 4000-res.Rejected, done[0]-done[2], done[1]))
}

func TestLoadMakesDoWithTheConnectionsThatItIsAllowed(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY)`)
	role := db.Role(t, `GRANT ALL ON t TO {role}; ALTER ROLE {role} CONNECTION LIMIT 1`)
	load(t, role.Pool, text(numbered("id", "%d", 1, 5000)), pgpour.Options{Table: "t", Key: byID, BatchRows: 100, Connections: 4}, pgpour.Counts{Inserted: 5000})
}
