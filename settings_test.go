package pgpour_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/pgtest"
)

func TestValuesAreExactWhateverTheDatabasesStyles(t *testing.T) {
	t.Parallel()
	// The server writes this zone as IST, which it may read as Israel's.
	server := pgtest.NewUnusualServer(t, "timezone=Asia/Kolkata", "search_path=", "xmloption=document")
	const rows = `{"id": 1, "pair": "(0.30000000000000004,\"2024-02-01 10:00+00\",\"{a,NULL}\")", "tags": "{a,NULL}", "n": "ff00", "x": "<a/>"}
{"id": 2, "ratio": 1, "since": "2024-01-31 00:00Z"}`
	for name, reach := range map[string]func(pgtest.TB, *pgtest.DB) *pgtest.DB{
		"directly":         func(_ pgtest.TB, db *pgtest.DB) *pgtest.DB { return db },
		"behind PgBouncer": pgtest.Bouncer,
	} {
		t.Run(name, func(t *testing.T) {
			db := reach(t, server.New(t, `
				CREATE TYPE pair AS (f float8, at timestamptz, tags text[]);
				CREATE TABLE t (
					id int PRIMARY KEY, "\" serial, pair pair, tags text[], bytes bytea, span interval, x xml, seen text,
					ratio float8 DEFAULT '0.30000000000000004', since timestamptz DEFAULT '2024-02-01 10:00+00');
				CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $$
					BEGIN NEW.seen := concat_ws(' ', date '2024-01-31', 'a'::bytea, interval '1 day'); RETURN NEW; END $$;
				CREATE TRIGGER stamp BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION stamp()`))
			file := pgpour.Files(save(t, t.TempDir(), "in.jsonl", rows))
			opts := pgpour.Options{Table: "public.t", Key: byID, SkipLoaded: true,
				Compute: map[string]string{"bytes": "decode(n, 'hex')", "span": "interval '-1 day -2 hours'"}}

			load(t, db.Pool, file, opts, pgpour.Counts{Inserted: 2})
			load(t, db.Pool, file, opts, pgpour.Counts{})

			db.WantRows(t, `SELECT (pair).f, (pair).at, (pair).tags, tags, bytes, span, x, ratio, since, seen FROM t WHERE id = 1`,
				`0.30000000000000004|2024-02-01 15:30:00+05:30|{a,NULL}|{a,NULL}|\xff00|-1 days -02:00:00|<a/>|`+
					`0.30000000000000004|2024-02-01 15:30:00+05:30|31/01/2024 a 1 0:00:00`)
		})
	}
}

func TestAFilesNameNeverFailsALoad(t *testing.T) {
	t.Parallel()
	for _, encoding := range []string{"LATIN1", "EUC_JP", "SQL_ASCII", "UTF8"} {
		db := pgtest.NewEncoded(t, encoding, `CREATE TABLE "café" (id int)`)
		opts := pgpour.Options{Table: "café", SkipLoaded: true}
		for i, name := range []string{"Łódź 😀.csv", "\x7f41.csv", "é.csv"} {
			dir, first := t.TempDir(), fmt.Sprintf("id\n%d\n", i)
			file := pgpour.Files(save(t, dir, name, first+"Ł\n"))
			refuse(t, db.Pool, file, opts, name)
			save(t, dir, name, first+"9\n")
			load(t, db.Pool, file, opts, pgpour.Counts{Resumed: 1, Inserted: 1})
			load(t, db.Pool, file, opts, pgpour.Counts{})
		}
		db.WantRows(t, `SELECT count(*) FROM pgpour.file WHERE name LIKE '%é.csv'`, "1")
	}
}

func TestALongBadRowIsSetAsideInADatabaseWithNoEncoding(t *testing.T) {
	t.Parallel()
	db := pgtest.NewEncoded(t, "SQL_ASCII", `CREATE TABLE t (id int CHECK (id > 0), note text)`)
	long := strings.Repeat("€", 400)
	input := fmt.Sprintf("id,note\n0,%s\n0,a%[1]s\n0,ab%[1]s\n1,%[1]s\n", long)

	refuse(t, db.Pool, text(input), pgpour.Options{Table: "t"}, ":2:", "t_id_check")
	load(t, db.Pool, text(input), pgpour.Options{Table: "t", Rejects: filepath.Join(t.TempDir(), "bad.csv")}, pgpour.Counts{Inserted: 1, Rejected: 3})

	db.WantRows(t, `SELECT note FROM t`, long)
}

func TestAReadOnlyDatabaseIsNamedAsTheCause(t *testing.T) {
	t.Parallel()
	server := pgtest.NewServer(t)
	fresh, used := server.New(t, `CREATE TABLE t (id int)`), server.New(t, `CREATE TABLE t (id int)`)
	load(t, used.Pool, text("id\n1\n"), pgpour.Options{Table: "t"}, pgpour.Counts{Inserted: 1})
	wantRefusals := func(want string) {
		t.Helper()
		for _, db := range []*pgtest.DB{fresh, used} {
			for _, opts := range []pgpour.Options{{Table: "t"}, {Table: "t", DryRun: true}, {Table: "t", Atomic: true}, {Table: "new", Create: true}} {
				_, err := pgpour.Load(t.Context(), connect(t, db.URL), text("id\n2\n"), opts)
				if e, ok := errors.AsType[*pgpour.Error](err); !ok || !strings.HasPrefix(e.Message, want) || strings.Contains(err.Error(), ".sql") {
					t.Errorf("error = %v, want %s", err, want)
				}
			}
		}
	}

	fresh.Exec(t, `ALTER ROLE CURRENT_USER SET default_transaction_read_only = on`)
	wantRefusals("the database is read-only for this role")
	hinted := connect(t, used.URL+"&default_transaction_read_only=off")
	load(t, hinted, text("id\n3\n"), pgpour.Options{Table: "t"}, pgpour.Counts{Inserted: 1})

	server.Demote(t)
	wantRefusals("the server is a read-only standby")
}
