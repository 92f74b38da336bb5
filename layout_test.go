package pgpour_test

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/pgtest"
)

func TestTotalStopsTheLoadBeforeAnythingIsDeletedAndItsFlagResumes(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id text PRIMARY KEY, n int); INSERT INTO t VALUES ('old', 1); CREATE TABLE log (id text, n int)`)
	file := numbered("id,n", "k%d,1", 1, 300) + "Total,300\n"
	for _, opts := range []pgpour.Options{{Replace: true}, {Key: byID, DeleteMissing: true, Rejects: filepath.Join(t.TempDir(), "bad.csv")}} {
		opts.Table, opts.BatchRows = "t", 100
		refuse(t, db.Pool, text(file), opts, ":302:", "--footer 1")
		db.WantRows(t, `SELECT id FROM t WHERE id NOT LIKE 'k%'`, "old")
	}
	opts := pgpour.Options{Table: "log", BatchRows: 100}
	refuse(t, db.Pool, text(file), opts, "--footer 1")
	opts.Footer = new(1)
	load(t, db.Pool, text(file), opts, pgpour.Counts{Resumed: 300})
	db.WantRows(t, `SELECT sum(n) FROM log`, "300")
}

func TestWorkbookLoadsWhatItsSheetShows(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (zip int PRIMARY KEY, region text, total int); INSERT INTO t VALUES (12010, 'North', 1)`)
	book, path := excelize.NewFile(), filepath.Join(t.TempDir(), "in.xlsx")
	padded, err := book.NewStyle(&excelize.Style{CustomNumFmt: new("00000")})
	for _, err := range []error{
		err, book.SetSheetRow("Sheet1", "A1", &[]any{"region", "zip", "total"}), book.SetSheetRow("Sheet1", "A2", &[]any{"North", 2494, 5}),
		book.SetCellValue("Sheet1", "B3", 12010), book.SetCellFormula("Sheet1", "C3", "C2*2"),
		book.MergeCell("Sheet1", "A2", "A3"), book.SetCellStyle("Sheet1", "B2", "B3", padded), book.SaveAs(path),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	refuse(t, db.Pool, pgpour.Files(path), pgpour.Options{Table: "t", Key: []string{"zip"}, Atomic: true}, `:3: column "total": the formula has no saved result`)
	opts := pgpour.Options{Table: "t", Key: []string{"zip"}, Ignore: []string{"total"}, BatchRows: 1}
	load(t, db.Pool, pgpour.Files(path), opts, pgpour.Counts{Inserted: 1, Unchanged: 1})
	opts.Table, opts.Create = "made", true
	load(t, db.Pool, pgpour.Files(path), opts, pgpour.Counts{Inserted: 2})
	db.WantRows(t, `SELECT zip || region FROM made ORDER BY 1`, "02494North", "12010North")
}

func TestInfiniteTimesOfParquetStayInfinite(t *testing.T) {
	t.Parallel()
	db, path := pgtest.New(t, ""), filepath.Join(t.TempDir(), "in.parquet")
	type row struct {
		At  int64 `parquet:"at,timestamp(microsecond)"`
		Day int32 `parquet:"day,date"`
	}
	if err := parquet.WriteFile(path, []row{{math.MaxInt64, -math.MaxInt32}, {0, 0}}); err != nil {
		t.Fatal(err)
	}
	load(t, db.Pool, pgpour.Files(path), pgpour.Options{Table: "t", Create: true}, pgpour.Counts{Inserted: 2})
	db.WantRows(t, `SELECT at || ' ' || day FROM t WHERE NOT isfinite(at) AND NOT isfinite(day)`, "infinity -infinity")
}

func TestMergeThatWouldFillOnlyItsKeyStops(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, qty int); INSERT INTO t VALUES (1, 1), (2, 2)`)
	opts := pgpour.Options{Table: "t", Key: byID, DeleteMissing: true}
	for _, input := range []string{"id,quantity\n1,5\n", `{"id":1,"quantity":5}`} {
		refuse(t, db.Pool, text(input), opts, "only the key", `--map "qty=quantity"`, `--ignore "quantity"`)
	}
	opts.DeleteMissing = false
	load(t, db.Pool, text("id\n1\n"), opts, pgpour.Counts{Unchanged: 1})
	load(t, db.Pool, text(`{"id":1,"x":5}`+"\n"+`{"id":2,"qty":3}`), opts, pgpour.Counts{Unchanged: 1, Updated: 1})
	opts.Ignore = []string{"quant*"}
	load(t, db.Pool, text("id,quantity\n1,5\n"), opts, pgpour.Counts{Unchanged: 1})
}

func TestPlacesOfRowsSurviveARejectsFile(t *testing.T) {
	t.Parallel()
	for name, e := range map[string]struct{ content, rows string }{
		"a.csv":   {"id,line\n1,a\nx2,b\n3,c,junk\n", "1 a 2,2 b 3,3 c 4"},
		"a.jsonl": {`{"id":1,"line":"a"}` + "\n" + `{"id":"x2","line":"b"}` + "\n" + `{"id":3,"line":"c",junk}` + "\n", "1 a 1,2 b 2,3 c 3"},
	} {
		db, dir := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, line text, region int, source text, at int)`), t.TempDir()
		if err := os.Mkdir(filepath.Join(dir, "region=0"), 0o700); err != nil {
			t.Fatal(err)
		}
		path := save(t, dir, "region=0/"+name, e.content)
		opts := pgpour.Options{
			Table: "t", Key: byID, Map: map[string]string{"source": "_file"}, Compute: map[string]string{"at": "_line::int"}, Rejects: filepath.Join(t.TempDir(), "bad"),
		}
		load(t, db.Pool, pgpour.Files(dir), opts, pgpour.Counts{Inserted: 1, Rejected: 2})
		mended := save(t, t.TempDir(), "mended", strings.NewReplacer("x2", "2", ",junk", "").Replace(read(t, opts.Rejects)))
		if res := load(t, db.Pool, pgpour.Files(mended), opts, pgpour.Counts{Inserted: 2}); len(res.Warnings) > 0 {
			t.Errorf("warnings = %v", res.Warnings)
		}
		db.WantRows(t, `SELECT concat_ws(' ', id, line, at) FROM t ORDER BY id`, strings.Split(e.rows, ",")...)
		db.WantRows(t, `SELECT DISTINCT region || source FROM t`, "0"+path)
	}
}

func TestStrictFailsAtAWarningBeforeItsRowIsWritten(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, v text)`)
	for _, e := range []struct{ input, code, stored string }{
		{"Title\nid,v\n1,a", "title_skipped", "0"},
		{"id,v,extra\n1,a,b", "unused_field", "0"},
		{`{"id":1,"v":"a"}` + "\n" + `{"id":2,"extra":1}`, "unused_field", "1"},
		{"id,v\n1,a\nid,v\n2,b", "repeated_header", "1"},
		{"id,v\n1,a\n\nSource: us", "notes_skipped", "1"},
		{"id,v\n1,a\n1,b", "repeated_key", "1"},
	} {
		db.Rows(t, `DELETE FROM t`)
		refuse(t, db.Pool, text(e.input), pgpour.Options{Table: "t", Key: byID, Strict: true, Reload: true}, "--strict", e.code)
		db.WantRows(t, `SELECT count(*) FROM t`, e.stored)
	}
	refuse(t, db.Pool, text("id,v\n1,a\n\nSource: us"), pgpour.Options{Table: "made", Create: true, Strict: true}, "--footer N")
	db.WantRows(t, `SELECT to_regclass('made') IS NULL`, "t")
	opts := pgpour.Options{Table: "t", Key: byID, Strict: true, SkipRows: new(1), Footer: new(1), Ignore: []string{"ex*"}}
	load(t, db.Pool, text("Title\nid,v,extra\n7,a,b\n\nSource: us"), opts, pgpour.Counts{Inserted: 1})
}

func TestNoOddRowOrValueChangesTheOthersUnseen(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (k text PRIMARY KEY, p numeric, v numeric)`)
	into, deleting := pgpour.Options{Table: "t", Atomic: true}, pgpour.Options{Table: "t", Key: []string{"k"}, Replace: true}
	for _, c := range []struct {
		input string
		opts  pgpour.Options
		says  string
	}{
		{"k,v\nAnn,1\nBob,2\n\nCy,\n", deleting, "--footer"},
		{"k,v\na,1\nb,2\nTotal,3\n,\n2024-05-01,\n", into, "--footer 2"},
		{"k,v\na,\"1,250\"\nb,\"12,000\"\nc,\"2,50\"\nd,850\n", into, "--decimal"},
		{"k;p;v\na;2,5;1.250\nb;3,5;12.000\nc;1,5;2.5\nd;1,5;850\n", into, "--decimal"},
		{"k\tp\tv\na\t2,5\t1,250\nb\t3,5\t2.5\nc\t4,5\t3,125\n", into, "--decimal"},
		{"k,v\na,65+\n", into, `"65+"`},
		{"a,b\nx,1\ny,2\n\nc,d,e\nz,3,4\n", pgpour.Options{Table: "made", Create: true}, "--skip-rows"},
	} {
		refuse(t, db.Pool, text(c.input), c.opts, c.says)
	}
	into.Footer = new(1)
	if res := load(t, db.Pool, text("k,v\nc,1\nd,2\n"), into, pgpour.Counts{Inserted: 1}); !warned(res, "footer_skipped") {
		t.Errorf("warnings = %v, want footer_skipped", res.Warnings)
	}
	load(t, db.Pool, text("id,v\n1,10.15.20\n2,11.14.21\n"), pgpour.Options{Table: "versions", Create: true}, pgpour.Counts{Inserted: 2})
	db.WantRows(t, `SELECT v FROM versions`, "10.15.20", "11.14.21")
}
