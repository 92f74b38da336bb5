package query_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/mysqltest"
	"github.com/pgpour/pgpour/internal/pgtest"
)

// A copier reads the changes of a source's table s into the table t.
type copier struct {
	*pgtest.DB
	t      *testing.T
	source string
	change func(sql string)
	opts   pgpour.Options
}

// onEachSource runs a test with a column at of a type that PostgreSQL and MySQL each have a name for.
func onEachSource(t *testing.T, postgresType, mysqlType string, test func(*copier)) {
	t.Run("postgres", func(t *testing.T) { t.Parallel(); test(fromPostgres(t, postgresType)) })
	t.Run("mysql", func(t *testing.T) {
		t.Parallel()
		source := mysqltest.New(t, "CREATE TABLE s (id int PRIMARY KEY, v int, at "+mysqlType+" NULL)")
		test(newCopier(t, source.URL, postgresType, func(sql string) { source.Exec(t, sql) }))
	})
}

func fromPostgres(t *testing.T, columnType string) *copier {
	source := pgtest.New(t, "CREATE TABLE s (id int PRIMARY KEY, v int, at "+columnType+")")
	return newCopier(t, source.URL, columnType, func(sql string) { source.Exec(t, sql) })
}

func newCopier(t *testing.T, source, columnType string, change func(string)) *copier {
	return &copier{
		pgtest.New(t, "CREATE TABLE t (id int PRIMARY KEY, v int CHECK (v >= 0), at "+columnType+")"), t, source, change,
		pgpour.Options{Table: "t", Key: []string{"id"}, Query: "SELECT * FROM s ORDER BY id;", SinceColumn: "at", BatchRows: 2},
	}
}

func (c *copier) load() (pgpour.Result, error) {
	return pgpour.Load(c.t.Context(), c.Pool, pgpour.Files(c.source), c.opts)
}

// want loads, which must read and write so many rows.
func (c *copier) want(read, written int64) {
	c.t.Helper()
	if res, err := c.load(); err != nil || res.Read != read || res.Inserted+res.Updated != written {
		c.t.Fatalf("read %d and wrote %d, %v; want %d and %d", res.Read, res.Inserted+res.Updated, err, read, written)
	}
}

func TestOnlyRowsFromTheGreatestValueOnAreRead(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		postgres, mysql string
		values          [4]any
	}{
		{"timestamptz", "timestamp(3)", [4]any{"'2020-01-01 10:00:00'", "'2020-01-01 10:00:00.25'", "'2020-01-01 10:00:00.5'", "'2020-01-01 10:00:01'"}},
		{"timestamp", "datetime", [4]any{"'2020-01-01 09:00:00'", "'2020-01-01 10:00:00'", "'2020-01-01 10:00:01'", "'2020-01-02'"}},
		{"date", "date", [4]any{"'2019-12-31'", "'2020-01-01'", "'2020-01-02'", "'2020-01-03'"}},
		{"bigint", "bigint unsigned", [4]any{"9", "10", "100", "9007199254740993"}},
		{"numeric", "decimal(9,2)", [4]any{"-10", "-9.5", "-9.25", "0"}},
	} {
		onEachSource(t, c.postgres, c.mysql, func(p *copier) {
			p.want(0, 0)
			p.change(fmt.Sprintf("INSERT INTO s VALUES (1, 0, %[3]s), (2, 0, %[1]s), (3, 0, %[2]s)", c.values[:]...))
			p.want(3, 3)
			p.want(1, 0)
			p.change(fmt.Sprintf("INSERT INTO s VALUES (4, 0, %[3]s), (5, 0, %[4]s)", c.values[:]...))
			p.want(3, 2)
			p.want(1, 0)
			p.change("INSERT INTO s VALUES (6, 0, NULL)")
			p.want(2, 1)
			p.Exec(p.t, "TRUNCATE t")
			p.want(6, 6)
			p.opts.Reload = true
			p.want(6, 0)
		})
	}
}

func TestOverlapFindsLateRows(t *testing.T) {
	t.Parallel()
	late := func(p *copier, values ...any) {
		p.opts.Overlap = 5 * time.Minute
		p.change(fmt.Sprintf("INSERT INTO s VALUES (1, 0, %[1]s), (2, 0, %[3]s)", values...))
		p.want(2, 2)
		p.change(fmt.Sprintf("INSERT INTO s VALUES (3, 0, %[2]s)", values...))
		p.want(2, 1)
		p.want(2, 0)
	}
	onEachSource(t, "timestamp", "datetime", func(p *copier) { late(p, "'2020-01-01 09:54:59'", "'2020-01-01 09:55'", "'2020-01-01 10:00'") })
	onEachSource(t, "date", "date", func(p *copier) { late(p, "'2020-01-01'", "'2020-01-02'", "'2020-01-03'") })
	onEachSource(t, "bigint", "bigint", func(p *copier) {
		p.opts.Epoch = "ms"
		late(p, "1600000699999", "1600000700000", "1600001000000")
	})
}

func TestRowFromTheFutureHidesNoOther(t *testing.T) {
	t.Parallel()
	onEachSource(t, "timestamp", "datetime", func(p *copier) {
		p.change("INSERT INTO s VALUES (1, 0, '2020-01-01'), (2, 0, '2020-01-02'), (3, 0, now() + INTERVAL '1' HOUR)")
		p.want(3, 3)
		p.change("UPDATE s SET v = 1, at = now() WHERE id = 1")
		p.want(3, 1)
	})
}

func TestSlowTransactionIsNotHiddenByAQuickOne(t *testing.T) {
	t.Parallel()
	source := pgtest.New(t, "CREATE TABLE s (id int PRIMARY KEY, v int, at timestamptz DEFAULT now()); INSERT INTO s VALUES (1)")
	p := newCopier(t, source.URL, "timestamptz", nil)
	slow, err := source.Pool.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	source.Exec(t, "INSERT INTO s VALUES (2)")
	p.want(2, 2)
	_, err = slow.Exec(t.Context(), "INSERT INTO s VALUES (3)")
	if err := errors.Join(err, slow.Commit(t.Context())); err != nil {
		t.Fatal(err)
	}
	p.want(3, 1)
}

func TestFailedRunAndOtherQueryLeaveTheWatermark(t *testing.T) {
	t.Parallel()
	p := fromPostgres(t, "int")
	p.change("INSERT INTO s VALUES (1, 0, 1), (2, 0, 2)")
	p.want(2, 2)
	p.change("INSERT INTO s VALUES (3, 0, 9), (4, 0, 8), (5, -1, 3)")
	if res, err := p.load(); err == nil || res.Inserted != 2 {
		t.Fatalf("inserted %d, %v", res.Inserted, err)
	}
	p.change("UPDATE s SET v = 0")
	p.opts.DryRun = true
	p.want(4, 1)
	p.opts.DryRun = false
	p.want(4, 1)
	first := p.opts.Query
	p.opts.Query = "SELECT id + 10 AS id, v, at FROM s -- another"
	p.want(5, 5)
	p.want(1, 0)
	p.opts.Query = first
	p.want(1, 0)
	p.change("ALTER TABLE s ALTER at TYPE date USING date '2020-01-01' + at")
	p.Exec(t, "ALTER TABLE t ALTER at TYPE date USING NULL")
	p.want(5, 5)
}

func TestTwoReadsOfTheSameChangesTakeTurns(t *testing.T) {
	t.Parallel()
	p := fromPostgres(t, "int")
	p.change("INSERT INTO s VALUES (1, 0, 1)")
	other := *p
	var second error
	p.opts.Inserted = func([]string) { _, second = other.load() }
	if p.want(1, 1); second == nil || !strings.Contains(second.Error(), "another process is running this load") {
		t.Errorf("the second load gave %v", second)
	}
}

func TestWhatSinceColumnCannotDoIsWrongUsage(t *testing.T) {
	t.Parallel()
	onEachSource(t, "int", "int", func(p *copier) {
		usual := p.opts
		for part, edit := range map[string]func(*pgpour.Options){
			"no column of the query":   func(o *pgpour.Options) { o.SinceColumn = "updated" },
			"neither a time":           func(o *pgpour.Options) { o.Query = "SELECT id, v, concat(at, '') AS at FROM s" },
			"what unit of time":        func(o *pgpour.Options) { o.Overlap = time.Minute },
			"needs --key":              func(o *pgpour.Options) { o.Key = nil },
			"needs --query":            func(o *pgpour.Options) { o.Query = "" },
			"reads old":                func(o *pgpour.Options) { o.OnUpdate = map[string]string{"v": "old.v + new.v"} },
			"need the whole":           func(o *pgpour.Options) { o.DeleteMissing = true },
			"--distinct":               func(o *pgpour.Options) { o.Distinct = "first" },
			"--overlap needs --since-": func(o *pgpour.Options) { o.SinceColumn, o.Overlap = "", time.Minute },
		} {
			p.opts = usual
			edit(&p.opts)
			if _, err := p.load(); !isUsage(err) || !strings.Contains(err.Error(), part) {
				p.t.Errorf("error = %v, want wrong usage with %q", err, part)
			}
		}
	})
}

// BenchmarkNothingNew reads the changes of an indexed table of a million rows that has none.
func BenchmarkNothingNew(b *testing.B) {
	source := pgtest.New(b, `
		CREATE TABLE s AS SELECT id, timestamptz '2020-01-01' + id * interval '1 s' AS at FROM generate_series(1, 1000000) AS id;
		CREATE INDEX ON s (at); ALTER TABLE s ADD PRIMARY KEY (id); ANALYZE s`)
	target := pgtest.New(b, "CREATE TABLE t (id int PRIMARY KEY, at timestamptz)")
	load := func(want int64) {
		opts := pgpour.Options{Table: "t", Key: []string{"id"}, Query: "SELECT * FROM s ORDER BY id", SinceColumn: "at"}
		if res, err := pgpour.Load(b.Context(), target.Pool, pgpour.Files(source.URL), opts); err != nil || res.Read != want {
			b.Fatal(res.Read, err)
		}
	}
	load(1_000_000)
	for b.Loop() {
		load(1)
	}
}

func isUsage(err error) bool {
	e, ok := errors.AsType[*pgpour.Error](err)
	return ok && e.Kind == pgpour.Usage
}
