package pgpour_test

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/pgtest"
)

func TestFiftyRowsTakeAtMostTenRoundTrips(t *testing.T) {
	t.Parallel()
	const (
		serial = `CREATE SEQUENCE ids START 31 OWNED BY t.id; ALTER TABLE t ALTER id SET DEFAULT nextval('ids'); SELECT nextval('ids');`
		parent = `CREATE TABLE parent AS SELECT 1 AS id; ALTER TABLE parent ADD PRIMARY KEY (id); ALTER TABLE t ADD FOREIGN KEY (parent) REFERENCES parent;`
		drawn  = `ALTER TABLE t ADD own_id bigint GENERATED ALWAYS AS IDENTITY UNIQUE;`
	)
	for name, sql := range map[string]string{
		"a bare table":  ``,
		"a serial key":  serial,
		"an identity":   drawn,
		"a foreign key": parent,
		"both keys":     serial + parent,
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
				pool := proxy.DB.NewPool(t, func(c *pgxpool.Config) {
					c.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false } // as it would on a slow machine
				})
				if err := pool.Ping(t.Context()); err != nil {
					t.Fatal(err)
				}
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
