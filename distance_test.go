package pgpour_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/pgtest"
)

// connected returns a pool with one open connection, which it never pings as it would on a slow machine.
func connected(t *testing.T, proxy *pgtest.Proxy) *pgxpool.Pool {
	pool := proxy.DB.NewPool(t, func(c *pgxpool.Config) {
		c.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false }
	})
	if err := pool.Ping(t.Context()); err != nil {
		t.Fatal(err)
	}
	return pool
}

func distant(t *testing.T, db *pgtest.DB) *pgtest.Proxy {
	proxy := pgtest.NewProxy(t, db)
	proxy.SetDelay(10 * time.Millisecond)
	return proxy
}

func TestALostCommitOnALongLinkLosesAndRepeatsNoRow(t *testing.T) {
	t.Parallel()
	for _, moment := range []pgtest.Moment{pgtest.BeforeCommit, pgtest.DuringCommit, pgtest.AfterCommit} {
		for _, commit := range []int{4, 7} {
			t.Run(fmt.Sprint(moment, commit), func(t *testing.T) {
				t.Parallel()
				// The slow rows make the batches behind theirs ready to follow closely.
				db := pgtest.New(t, `CREATE TABLE t (id int CHECK (id % 30 <> 11 OR pg_sleep(0.1) IS NOT NULL))`)
				proxy := distant(t, db)
				proxy.CutAtCommit(commit, moment)

				load(t, proxy.DB.Pool, text(numbered("id", "%d", 1, 80)), pgpour.Options{Table: "t", BatchRows: 10}, pgpour.Counts{Inserted: 80})

				if proxy.Cuts() != 1 {
					t.Error("no connection was cut")
				}
				db.WantRows(t, `SELECT count(*), count(DISTINCT id), (SELECT inserted FROM pgpour.run WHERE finished_at IS NOT NULL) FROM t`, "80|80|80")
			})
		}
	}
}

func TestALongLinkTellsChangedWideRowsFromUnchangedOnes(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `
		CREATE TYPE mood AS ENUM ('up', 'down'); CREATE DOMAIN small AS int CHECK (VALUE < 10);
		CREATE TABLE t (id int PRIMARY KEY, a text, b varchar(9), m mood, n small, list small[], body text)`)
	row := func(id int, rest string) string {
		return fmt.Sprintf(`{"id": %d, %s, "body": %q}`+"\n", id, rest, strings.Repeat("é", 200))
	}
	const same = `"a": "x", "b": "", "m": "up", "n": 1, "list": [1, null]`
	opts, stored, changed := pgpour.Options{Table: "t", Key: byID}, row(0, same), row(0, same)
	for i, edit := range [][2]string{{`"x", "b": ""`, `"", "b": "x"`}, {`""`, `null`}, {`up`, `down`}, {`1,`, `2,`}, {`null]`, `1]`}} {
		stored, changed = stored+row(i+1, same), changed+row(i+1, strings.Replace(same, edit[0], edit[1], 1))
	}
	load(t, db.Pool, text(stored), opts, pgpour.Counts{Inserted: 6})
	proxy := distant(t, db)
	pool := connected(t, proxy)
	trips := func(input string, want pgpour.Counts) int {
		before := proxy.RoundTrips()
		load(t, pool, text(input), opts, want)
		return proxy.RoundTrips() - before
	}

	if reload, merge := trips(stored, pgpour.Counts{Unchanged: 6}), trips(changed, pgpour.Counts{Updated: 5, Unchanged: 1}); reload >= merge {
		t.Errorf("unchanged rows took %d round trips and changed ones %d, so they were sent to the server", reload, merge)
	}
}

func TestFiftyRowsTakeAtMostTenRoundTrips(t *testing.T) {
	t.Parallel()
	const (
		serial = `CREATE SEQUENCE ids START 31 OWNED BY t.id; ALTER TABLE t ALTER id SET DEFAULT nextval('ids'); SELECT nextval('ids');`
		parent = `CREATE TABLE parent AS SELECT 1 AS id; ALTER TABLE parent ADD PRIMARY KEY (id); ALTER TABLE t ADD FOREIGN KEY (parent) REFERENCES parent;`
		audit  = `CREATE TABLE log (was jsonb, now jsonb);
			CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO log VALUES (to_jsonb(OLD), to_jsonb(NEW)); RETURN NULL; END';
			CREATE TRIGGER audit AFTER INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION audit();`
		drawn = `ALTER TABLE t ADD own_id bigint GENERATED ALWAYS AS IDENTITY UNIQUE;`
	)
	for name, sql := range map[string]string{
		"a bare table":     ``,
		"a serial key":     serial,
		"an identity":      drawn,
		"a foreign key":    parent,
		"an audit trigger": audit,
		"all of those":     serial + parent + audit,
	} {
		for way, reach := range map[string]func(pgtest.TB, *pgtest.DB) *pgtest.DB{
			"directly":          func(_ pgtest.TB, db *pgtest.DB) *pgtest.DB { return db },
			"through PgBouncer": pgtest.Bouncer,
		} {
			t.Run(name+" "+way, func(t *testing.T) {
				t.Parallel()
				db := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, parent int, v text);`+sql)
				opts := pgpour.Options{Table: "t", Key: byID}
				stored := numbered("id,parent,v", "%d,1,old", 1, 30)
				load(t, db.Pool, text(stored), opts, pgpour.Counts{Read: 30, Inserted: 30})
				input := numbered("id,parent,v", "%d,1,old", 1, 15) + numbered("", "%d,1,new", 16, 50)
				proxy := pgtest.NewProxy(t, reach(t, db))
				pool := connected(t, proxy)
				connecting := proxy.RoundTrips()

				load(t, pool, pgpour.Files(save(t, t.TempDir(), "in.csv", input)), opts, pgpour.Counts{Read: 50, Inserted: 20, Updated: 15, Unchanged: 15})

				trips := proxy.RoundTrips() - connecting
				t.Logf("%d round trips", trips)
				if trips > 10 {
					t.Error("that is more than 10")
				}
				db.WantRows(t, `SELECT v, count(*) FROM t GROUP BY v ORDER BY v`, "new|35", "old|15")
			})
		}
	}
}
