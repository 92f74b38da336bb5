package query_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/mysqltest"
	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/source/query"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Run(mysqltest.Stopping(m))) }

func open(t *testing.T, url string) *query.Snapshot {
	t.Helper()
	s, err := query.Open(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func ask(t *testing.T, s *query.Snapshot, sql string) string {
	t.Helper()
	rows, err := s.Texts(t.Context(), "test", sql)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(rows)
}

func TestTheSourceIsOnlyReadAndFromOneSnapshot(t *testing.T) {
	t.Parallel()
	const setup = `CREATE TABLE t (n int); INSERT INTO t VALUES (1)`
	mysql, postgres := mysqltest.New(t, setup), pgtest.New(t, setup)
	snapshots := []*query.Snapshot{open(t, mysql.URL), open(t, postgres.URL)}
	mysql.Exec(t, `INSERT INTO t VALUES (2)`)
	postgres.Exec(t, `INSERT INTO t VALUES (2)`)
	for _, s := range snapshots {
		if got := ask(t, s, `SELECT n FROM t`); got != "[[1]]" {
			t.Errorf("%s shows %s", s.Name, got)
		}
		if _, err := s.Texts(t.Context(), "test", `DELETE FROM t`); !strings.Contains(strings.ReplaceAll(strings.ToLower(fmt.Sprint(err)), "-", " "), "read only") {
			t.Errorf("%s: DELETE gave %v", s.Name, err)
		}
	}
}

func TestReadingSurvivesTheServersTimeoutsAndRowLimit(t *testing.T) {
	db := mysqltest.New(t, `SET GLOBAL net_write_timeout = 1, GLOBAL wait_timeout = 1, GLOBAL sql_select_limit = 5`)
	reading, idle := open(t, db.URL), open(t, db.URL)
	db.Exec(t, `SET GLOBAL net_write_timeout = DEFAULT, GLOBAL wait_timeout = DEFAULT, GLOBAL sql_select_limit = DEFAULT`)
	t.Parallel()
	rows, err := reading.Query(t.Context(), "test", `WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM r WHERE n < 600) SELECT repeat('x', 100000 + n) FROM r`)
	time.Sleep(3 * time.Second)
	n := -1
	for ; err == nil; n++ {
		_, err = rows.Next()
	}
	if !errors.Is(err, io.EOF) || n != 600 || ask(t, idle, `SELECT 1`) != "[[1]]" {
		t.Errorf("read %d rows, then %v", n, err)
	}
}

func TestTLSIsUsedAndCheckedAsTheURLSays(t *testing.T) {
	t.Parallel()
	db := mysqltest.New(t, `DO 1`)
	authority := "&ssl-ca=" + db.Server.Certificate
	for params, want := range map[string]string{
		"": "TLS", "ssl-mode=DISABLED": "[[Ssl_version ]]", "tls=skip-verify": "TLS", "ssl-mode=verify_ca" + authority: "TLS",
		"ssl-mode=verify_identity" + authority: "TLS", "ssl-mode=verify_ca": "certificate", "tls=true": "certificate", "sslmode=require": "none of",
	} {
		s, err := query.Open(t.Context(), db.URL+"?"+params)
		got := fmt.Sprint(err)
		if err == nil {
			got = ask(t, s, `SHOW SESSION STATUS LIKE 'Ssl_version'`)
			s.Close()
		}
		if !strings.Contains(got, want) || want == "TLS" && err != nil {
			t.Errorf("?%s: %s, want %s", params, got, want)
		}
	}
}

func TestErrorsShowNoPassword(t *testing.T) {
	t.Parallel()
	db := mysqltest.New(t, `DO 1`)
	for _, password := range []string{"hunter2", "hunter2%", "1/hunter2", "1?hunter2", "1#hunter2", "1@hunter2?1"} {
		_, err := query.Open(t.Context(), strings.Replace(db.URL, db.Server.Password, password, 1))
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("with password %s: %v", password, err)
		}
	}
}

func TestALoadFromMySQLKeepsTypesAndIsNotRepeated(t *testing.T) {
	t.Parallel()
	source := mysqltest.New(t, `
		CREATE TABLE t (n int, zip varchar(5), price decimal(5,3), at datetime, span time, doc json);
		INSERT INTO t VALUES (1, '12345', 1.234, '2024-01-31 10:00', '61:15:00', '{"a": 1}')`)
	target := pgtest.New(t, `CREATE TABLE old (span interval, doc jsonb)`)
	load := func(fields string, opts pgpour.Options) error {
		opts.Query = "SELECT " + fields + " FROM t"
		_, err := pgpour.Load(t.Context(), target.Pool, pgpour.Files(source.URL), opts)
		return err
	}
	if err := errors.Join(load("n, zip, price, at", pgpour.Options{Table: "new", Create: true}), load("span, doc", pgpour.Options{Table: "old"})); err != nil {
		t.Fatal(err)
	}
	if err := load("span, doc", pgpour.Options{Table: "old"}); !errors.Is(err, pgpour.ErrAlreadyLoaded) {
		t.Errorf("a repeat gave %v", err)
	}
	target.WantRows(t, `SELECT *, pg_typeof(zip), pg_typeof(at) FROM new`, "1|12345|1.234|2024-01-31 10:00:00|text|timestamp without time zone")
	target.WantRows(t, `SELECT span, doc->'a' FROM old`, "61:15:00|1")
	target.WantRows(t, `SELECT DISTINCT inputs FROM pgpour.run`, fmt.Sprintf("{mysql://127.0.0.1:%d/%s}", source.Server.Port, source.Name))
}

func TestALoadFromPostgreSQLKeepsEveryValue(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `
		CREATE TABLE a (b bool, f float8, n numeric, s text, x bytea, d date, t time, z timestamptz, i interval, j jsonb, l int[], u uuid);
		CREATE TABLE b (LIKE a);
		INSERT INTO a VALUES
			(true, 0.1::float8 + 0.2, 1.234, '', '\x', '0044-03-15 BC', '24:00', '2024-01-31 10:00+05:45', '-1 day 2 hours', '"s"', '{1,NULL}', gen_random_uuid()),
			(false, '-Infinity', 'NaN', ' x ', '\x00ff', 'infinity', '01:02:03.5', '-infinity', '1 year', '{"a": null}', '{}', NULL);
		INSERT INTO a DEFAULT VALUES`)
	if _, err := pgpour.Load(t.Context(), db.Pool, pgpour.Files(db.URL), pgpour.Options{Table: "b", Query: "TABLE a"}); err != nil {
		t.Fatal(err)
	}
	db.WantRows(t, `TABLE b`, db.Rows(t, `TABLE a`)...)
}

func TestReadingPostgreSQLSurvivesItsTimeouts(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, "")
	limits := `SELECT name FROM pg_settings WHERE name ~ '^(statement|transaction|idle_in_transaction_session)_timeout$'`
	for _, name := range db.Rows(t, limits) {
		db.Exec(t, fmt.Sprintf(`ALTER DATABASE %s SET %s = '1h'`, db.Name, name))
	}
	if got := ask(t, open(t, db.URL), limits+` AND setting <> '0'`); got != "[]" {
		t.Errorf("%s still hold", got)
	}
}

func TestASetFillsAnArrayWithItsItemsAndTextWithItsText(t *testing.T) {
	t.Parallel()
	source := mysqltest.New(t, `
		CREATE TABLE t (id int PRIMARY KEY, tags set('a', 'b"c', 'NULL', '{x}'));
		INSERT INTO t VALUES (1, 'a,b"c,NULL'), (2, ''), (3, NULL), (4, '{x}')`)
	target := pgtest.New(t, `CREATE TABLE t (id int, tags text[], same text[], plain text)`)
	_, err := pgpour.Load(t.Context(), target.Pool, pgpour.Files(source.URL), pgpour.Options{
		Table: "t", Query: "SELECT * FROM t ORDER BY id", Map: map[string]string{"tags": "tags", "same": "tags", "plain": "tags"},
	})
	if err != nil {
		t.Fatal(err)
	}
	target.WantRows(t, `SELECT to_json(tags), same = tags, plain FROM t ORDER BY id`,
		`["a","b\"c","NULL"]|t|a,b"c,NULL`, `[]|t|`, `NULL|NULL|NULL`, `["{x}"]|t|{x}`)
}
