package pgpour_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/pgtest"
)

func TestLatestSightingWinsInAnyFileOrder(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	a := save(t, dir, "a.jsonl", `{"id":"x","score":1,"at":"2024-01-01T00:00:00Z"}`+"\n"+`{"id":"y","score":9,"at":"2024-03-01T00:00:00Z"}`+"\n")
	b := save(t, dir, "b.jsonl", `{"id":"x","score":2,"at":"2024-02-01T00:00:00Z"}`+"\n"+`{"id":"y","score":5,"at":"2024-02-01T00:00:00Z"}`+"\n")
	for _, files := range [][]string{{a, b}, {b, a}, {filepath.Join(dir, "*.jsonl")}} {
		db := pgtest.New(t, `CREATE TABLE comment (id text PRIMARY KEY, score int, at timestamptz)`)
		load(t, db.Pool, pgpour.Files(files...), pgpour.Options{Table: "comment", Key: byID, Newer: "at"}, pgpour.Counts{Inserted: 2, Updated: 1, Stale: 1})
		db.WantRows(t, `SELECT id, score FROM comment ORDER BY id`, "x|2", "y|9")
	}
}

func TestUnchangedRowsAreNotRewrittenAndUpdatesDrawNoIDs(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (n serial, id text PRIMARY KEY, doc jsonb, raw json, price numeric(6, 2))`)
	opts := pgpour.Options{Table: "t", Key: byID}
	load(t, db.Pool, text(`{"id":"a","doc":{"x":1,"y":2},"raw":[1],"price":1.5}`+"\n"+`{"id":"b","price":1}`), opts, pgpour.Counts{Inserted: 2})
	before := db.Rows(t, `SELECT xmin, ctid FROM t WHERE id = 'a'`)

	load(t, db.Pool, text(`{"id":"a","doc":{"y":2, "x":1},"raw":[1],"price":1.499}`+"\n"+`{"id":"b","price":2}`), opts, pgpour.Counts{Unchanged: 1, Updated: 1})

	db.WantRows(t, `SELECT xmin, ctid FROM t WHERE id = 'a'`, before...)
	db.WantRows(t, `SELECT last_value FROM t_n_seq`, "2")
}

func TestRepeatedKeyIntoAnEmptyTableIsReported(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, v text)`)
	res := load(t, db.Pool, text("id,v\n5,old\n5,new\n"), pgpour.Options{Table: "t", Key: byID}, pgpour.Counts{Inserted: 1, Updated: 1})
	db.WantRows(t, `TABLE t`, "5|new")
	if !warned(res, "repeated_key") {
		t.Errorf("warnings = %v, want repeated_key", res.Warnings)
	}
}

func TestInputThatFailsLeavesItsWholeRows(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY)`)
	input := io.MultiReader(strings.NewReader(numbered("id", "%d", 1, 20000)+"123"), iotest.ErrReader(io.ErrUnexpectedEOF))

	res, err := pgpour.Load(t.Context(), db.Pool, pgpour.Reader(input), pgpour.Options{Table: "t"})

	if err == nil || res.Read != 20000 || !res.Resumable {
		t.Fatalf("Load = %+v, %v; want an error after 20000 rows", res, err)
	}
	db.WantRows(t, `SELECT count(*), max(id) FROM t`, "20000|20000")
}

func TestBadRowNamesItsPlaceAndWrapsTheServersError(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, n int CHECK (n > 0))`)
	path := save(t, t.TempDir(), "in.csv", "id,n\n1,1\n2,-5\n3,3\n")

	e := refuse(t, db.Pool, pgpour.Files(path), pgpour.Options{Table: "t"}, "-5", "--rejects").err

	server, _ := errors.AsType[*pgconn.PgError](e)
	if e.Kind != pgpour.BadRow || e.File != path || e.Line != 3 || e.Column != "n" || server == nil || server.Code != "23514" {
		t.Errorf("error = %#v", e)
	}
	db.WantRows(t, `SELECT id FROM t`, "1")
	refuse(t, db.Pool, text("id,n\n1,1\n"), pgpour.Options{Table: "t", Reload: true}, "--key id")
}

func TestStructsLoadAndReportInsertedKeys(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE person (id serial PRIMARY KEY, full_name text, born date, tags text[])`)
	type person struct {
		FullName string
		Born     *time.Time
		Tags     []string
	}
	people := func(yield func(person, error) bool) {
		_ = yield(person{"Ada", new(time.Date(1815, 12, 10, 0, 0, 0, 0, time.UTC)), []string{"a", "b"}}, nil) && yield(person{FullName: "Anon"}, nil)
	}
	var ids []string

	load(t, db.Pool, pgpour.Structs(people), pgpour.Options{Table: "person", Inserted: func(key []string) { ids = append(ids, key...) }}, pgpour.Counts{Inserted: 2})

	db.WantRows(t, `TABLE person`, "1|Ada|1815-12-10|{a,b}", "2|Anon|NULL|NULL")
	if !slices.Equal(ids, []string{"1", "2"}) {
		t.Errorf("inserted keys = %v, want 1 and 2", ids)
	}
}

func TestLoadInsideCallersTransaction(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `
		CREATE TABLE parent (id int PRIMARY KEY);
		CREATE TABLE t (id int PRIMARY KEY, p int CHECK (p > 0) REFERENCES parent DEFERRABLE INITIALLY DEFERRED, span interval)`)
	const settings = `SELECT string_agg(name || setting, ' ' ORDER BY name) FROM pg_settings WHERE name NOT LIKE 'plpgsql.%'`
	err := pgx.BeginTxFunc(t.Context(), db.Pool, pgx.TxOptions{IsoLevel: pgx.Serializable}, func(tx pgx.Tx) error {
		var before, after string
		if err := tx.QueryRow(t.Context(), settings).Scan(&before); err != nil {
			return err
		}
		opts := pgpour.Options{Table: "t", Key: byID, BatchRows: 1, Timezone: "Asia/Tokyo"}
		load(t, tx, text("id,p,span\n1,7,1 day\n2,7,\n"), opts, pgpour.Counts{Inserted: 2})
		refuse(t, tx, text("id,p\n3,7\n4,-1\n"), opts, "input:3")
		db.WantRows(t, `SELECT count(*) FROM t`, "0")

		if err := tx.QueryRow(t.Context(), settings).Scan(&after); err != nil || after != before {
			t.Errorf("the settings changed (%v):\n%s\n%s", err, before, after)
		}
		_, err := tx.Exec(t.Context(), `INSERT INTO parent VALUES (7)`) // the key is still deferred
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	db.WantRows(t, `SELECT id FROM t ORDER BY id`, "1", "2")
	db.WantRows(t, `SELECT to_regnamespace('pgpour')`, "NULL")
}

func TestLoadsWorkThroughPgBouncerWithAPoolOfOne(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `
		CREATE TABLE parent (id int PRIMARY KEY, code text UNIQUE); INSERT INTO parent VALUES (1, 'one');
		CREATE TABLE t (n bigserial, id int PRIMARY KEY, parent_id int REFERENCES parent, v int CHECK (v < 900), span interval)`)
	pooled := pgtest.Bouncer(t, db)
	opts := pgpour.Options{
		Table: "t", Key: byID, BatchRows: 50, Connections: 4,
		Lookup: map[string]string{"parent_id": "parent.code"}, Rejects: filepath.Join(t.TempDir(), "bad.csv"),
	}
	const header, row = "id,parent,v,span", "%[1]d,one,%[1]d,%[1]d days"

	load(t, pooled.Pool, text(numbered(header, row, 1, 1000)), opts, pgpour.Counts{Inserted: 899, Rejected: 101})
	opts.DeleteMissing = true
	load(t, pooled.Pool, text(numbered(header, row, 1, 800)), opts, pgpour.Counts{Unchanged: 800, Deleted: 99})
	opts.DryRun = true
	load(t, pooled.Pool, text(numbered(header, row, 1, 810)), opts, pgpour.Counts{Unchanged: 800, Inserted: 10})

	db.WantRows(t, `SELECT count(*), bool_and(n = id) FROM t`, "800|t")
	pooled.WantRows(t, `
		SELECT (SELECT count(*) FROM pg_prepared_statements), (SELECT count(*) FROM pg_class WHERE relpersistence = 't'),
		       (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()), current_setting('enable_seqscan')`, "0|0|0|on")
}

func TestCancelStopsALoadThatWaits(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (150, 0)`)
	release := hold(t, db, `SELECT FROM t FOR UPDATE`)
	input, opts := numbered("id,v", "%d,1", 1, 300), pgpour.Options{Table: "t", Key: byID, BatchRows: 100, Connections: 1}
	ctx, cancel := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() {
		_, err := pgpour.Load(ctx, db.Pool, text(input), opts)
		stopped <- err
	}()
	await(t, db, someoneWaits)
	cancel()

	if err := <-stopped; !errors.Is(err, context.Canceled) {
		t.Fatalf("Load error = %v, want context.Canceled", err)
	}
	release()
	db.WantRows(t, `SELECT position, stopped FROM pgpour.run`, "100|interrupted")
	load(t, db.Pool, text(input), opts, pgpour.Counts{Resumed: 100, Inserted: 199, Updated: 1})
}

func TestWrongOptionsAreUsageErrorsThatWriteNothing(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, v int)`)
	for phrase, opts := range map[string]pgpour.Options{
		"--into":                {},
		"--newer needs --key":   {Table: "t", Newer: "v"},
		"update or skip":        {Table: "t", Key: byID, OnConflict: "merge"},
		"nope":                  {Table: "t", Key: []string{"nope"}},
		"part of the key":       {Table: "t", Key: byID, Newer: "id"},
		"old.w":                 {Table: "t", Key: byID, OnUpdate: map[string]string{"v": "old.w + 1"}},
		"boolean":               {Table: "t", Key: byID, UpdateIf: "new.v"},
		"syntax error":          {Table: "t", Key: byID, DeleteMissing: true, DeleteWhere: "v >"},
		"needs --rejects":       {Table: "t", MaxRejects: new(int64(1))},
		"need the whole input":  {Table: "t", Replace: true, SkipLoaded: true},
		"--type needs --create": {Table: "t", Types: map[string]string{"v": "text"}},
		"nowhere":               {Table: "fresh", Create: true, Key: byID, UpdateIf: "nowhere"},
		"missing":               {Table: "fresh", Create: true, Key: byID, Newer: "missing"},
	} {
		if e := refuse(t, db.Pool, text("id,v\n1,1\n"), opts, phrase).err; e.Kind != pgpour.Usage {
			t.Errorf("%v is not a usage error", e)
		}
	}
	db.WantRows(t, `SELECT count(*), to_regclass('fresh') FROM t`, "0|NULL")
	refuse(t, db.Pool, text("id\n1\n"), pgpour.Options{Table: "other"}, "does not exist", "--create")
}

func TestExplainNamesWhatDeclinesAPathAndWritesNothing(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, boss int DEFAULT 1 REFERENCES t)`)
	plan, err := pgpour.Explain(t.Context(), db.Pool, text("id\n1\n"), pgpour.Options{Table: "t", Key: byID})
	if err != nil || plan.Connections != 1 || !strings.Contains(plan.FastPaths[0].Declined, "refers to itself by foreign key t_boss_fkey") {
		t.Errorf("Explain = %+v, %v", plan, err)
	}
	plan, err = pgpour.Explain(t.Context(), db.Pool, text("id\n1\n"), pgpour.Options{Table: "fresh", Key: byID, Create: true, Connections: 3})
	if err != nil || plan.Connections != 3 || !plan.FastPaths[0].Used || len(plan.Statements) != 1 {
		t.Errorf("Explain with Create = %+v, %v", plan, err)
	}
	db.WantRows(t, `SELECT count(*), to_regclass('fresh'), to_regnamespace('pgpour') FROM t`, "0|NULL|NULL")
}

func TestSpreadsheetErrorSpoilsOnlyTheColumnThatItFills(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int, v text)`)
	var book bytes.Buffer
	archive := zip.NewWriter(&book)
	for name, xml := range map[string]string{
		"_rels/.rels":                `<Relationships><Relationship Id="a" Type="/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
		"xl/workbook.xml":            `<workbook xmlns:r="r"><sheets><sheet name="S" r:id="a"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="a" Type="/worksheet" Target="1.xml"/></Relationships>`,
		"xl/1.xml": `<worksheet><sheetData><row><c t="str"><v>id</v></c><c t="str"><v>v</v></c></row>
			<row><c><v>1</v></c><c t="e"><v>#N/A</v></c></row></sheetData></worksheet>`,
	} {
		if part, err := archive.Create(name); err != nil {
			t.Fatal(err)
		} else if _, err := io.WriteString(part, xml); err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	file := pgpour.Files(save(t, t.TempDir(), "in.xlsx", book.String()))

	refuse(t, db.Pool, file, pgpour.Options{Table: "t"}, `in.xlsx:2: column "v"`, "#N/A")
	load(t, db.Pool, file, pgpour.Options{Table: "t", Reload: true, Ignore: []string{"v"}}, pgpour.Counts{Inserted: 1})
	load(t, db.Pool, file, pgpour.Options{Table: "t", Reload: true, Null: []string{"#N/A"}}, pgpour.Counts{Inserted: 1})
	db.WantRows(t, `TABLE t`, "1|NULL", "1|NULL")
}
