package pipeline

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/write"
)

// The property test's batches are too small for these paths, and its tables too plain.

func merge(t *testing.T, db *pgtest.DB, key, text string) Result {
	t.Helper()
	cfg := Config{Table: "t", Merge: Merge{Key: strings.Split(key, ",")}, Rejects: t.TempDir() + "/rejects.csv"}
	res, err := Run(t.Context(), session.OnPool(db.Pool), []source.Input{source.FromReader("in.csv", strings.NewReader(text))}, cfg)
	if err != nil {
		t.Fatal(err)
	}
	return res
}

func TestASpanFindsEveryStoredKeyHoweverTheServerSortsThem(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		table   string
		step    int
		spanned bool
	}{
		"an order unlike that of bytes": {`k text COLLATE "en-x-icu", part int, v int, UNIQUE (k, part)`, 1, true},
		"a span with too many rows":     {`k text, part int, v int, UNIQUE (k, part)`, 10, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := pgtest.New(t, fmt.Sprintf(`
				CREATE TABLE t (%s);
				INSERT INTO t SELECT CASE WHEN n <= 500 THEN 'Z' ELSE 'a' END || to_char(n, 'FM00000'), 1, 0 FROM generate_series(1, %d) AS n`,
				c.table, 1000*c.step))
			text := "k,part,v\n"
			for i := 1; i <= 1000; i++ {
				text += fmt.Sprintf("%s%05d,1,%d\n", map[bool]string{true: "Z", false: "a"}[i*c.step <= 500], i*c.step, i%2)
			}
			res := merge(t, db, "k,part", text+"b,1,0\n")
			if want := (report.Counts{Read: 1001, Inserted: 1, Updated: 500, Unchanged: 500}); res.Counts != want || res.General > 0 {
				t.Errorf("counts = %+v with %d general batches, want %+v with none", res.Counts, res.General, want)
			}
			if spanned := res.Taken[write.RangeReadBack] > 0; spanned != c.spanned {
				t.Errorf("read back by range: %v", spanned)
			}
		})
	}
}

func TestAVersionThatIsOverwrittenIsStillJudged(t *testing.T) {
	t.Parallel()
	for name, table := range map[string]string{
		"a check":                       `(k int PRIMARY KEY, v text CHECK (v <> 'Bad'))`,
		"a check on a stored column":    `(k int PRIMARY KEY, v text, banned text DEFAULT 'Bad', CHECK (v <> banned))`,
		"a check under a collation":     `(k int PRIMARY KEY, v text COLLATE "en-x-icu" CHECK (v < 'b'))`,
		"a check of the whole row":      `(k int PRIMARY KEY, v text, CHECK (t::text NOT LIKE '%Bad%'))`,
		"a domain":                      `(k int PRIMARY KEY, v good)`,
		"a foreign key":                 `(k int PRIMARY KEY, v text REFERENCES parent)`,
		"a value that must stay unique": `(k int PRIMARY KEY, v text UNIQUE); INSERT INTO t VALUES (2, 'Bad')`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := pgtest.New(t, `
				CREATE DOMAIN good AS text CHECK (VALUE <> 'Bad');
				CREATE TABLE parent (v text PRIMARY KEY);
				INSERT INTO parent VALUES ('a1'), ('a2');
				CREATE TABLE t `+table)
			res := merge(t, db, "k", "k,v\n1,a1\n1,a2\n1,Bad\n1,a1\n")
			if want := (report.Counts{Read: 4, Inserted: 1, Updated: 2, Rejected: 1}); res.Counts != want {
				t.Errorf("counts = %+v, want %+v", res.Counts, want)
			}
		})
	}
}

func TestOnlyATriggerThatStampsLeavesTheFastPathsOn(t *testing.T) {
	t.Parallel()
	for trigger, fast := range map[string]bool{
		`BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION moddatetime(at)`:                             true,
		`BEFORE UPDATE ON t FOR EACH ROW WHEN (OLD.* IS DISTINCT FROM NEW.*) EXECUTE FUNCTION stamp()`: true,
		`BEFORE UPDATE ON t FOR EACH ROW WHEN (has_rows()) EXECUTE FUNCTION stamp()`:                   false,
	} {
		db := pgtest.New(t, `
			CREATE EXTENSION moddatetime;
			CREATE TABLE t (k int PRIMARY KEY, v int, at timestamptz);
			INSERT INTO t VALUES (1, 1), (2, 2);
			CREATE FUNCTION has_rows() RETURNS bool LANGUAGE sql AS 'SELECT EXISTS (TABLE t)';
			CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.at = now(); RETURN NEW; END';
			CREATE TRIGGER stamp `+trigger)
		if res := merge(t, db, "k", "k,v\n1,1\n2,3\n"); (res.General == 0) != fast {
			t.Errorf("%s: %d general batches", trigger, res.General)
		}
		db.WantRows(t, `SELECT k FROM t WHERE at IS NOT NULL`, "2")
	}
}
