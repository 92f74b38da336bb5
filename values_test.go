package pgpour_test

import (
	"fmt"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/pgtest"
)

func TestDoubtManyBatchesAheadStopsALoadBeforeItWrites(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, "CREATE TABLE t (id int, d date)")
	input := "id,when\n0,14/11/2025\n" + numbered("", "%d,03/11/2025", 1, 3000) + "3001,11/25/2025\n"
	dir := t.TempDir()
	for _, opts := range []pgpour.Options{
		{Map: map[string]string{"d": "when"}},
		{Compute: map[string]string{"d": `"when"::date + 1`}},
		{Compute: map[string]string{"d": `trim("when")`}},
		{Compute: map[string]string{"d": `trim("when")`}, Atomic: true},
	} {
		opts.Table, opts.BatchRows, opts.Rejects = "t", 100, dir+"/rejects.csv"
		for _, src := range []pgpour.Source{text(input), pgpour.Files(save(t, dir, "in.csv", input))} {
			refuse(t, db.Pool, src, opts, `:3: column "d"`, "line 2)", "line 3003)", "--date-order")
			db.WantRows(t, "SELECT count(*) FROM t", "0")
		}
	}
}

func TestComputedTextsKeepTheirOrderWhenALoadResumes(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, "CREATE TABLE t (id int, d date)")
	dir, opts := t.TempDir(), pgpour.Options{Table: "t", BatchRows: 10, Compute: map[string]string{"d": "trim(d)"}}
	start := "id,d\n0,14/11/2025\n" + numbered("", "%d,03/11/2025", 1, 50)

	refuse(t, db.Pool, pgpour.Files(save(t, dir, "in.csv", start+"x,03/11/2025\n")), opts, `"x"`)
	load(t, db.Pool, pgpour.Files(save(t, dir, "in.csv", start+"51,03/11/2025\n")), opts, pgpour.Counts{Resumed: 51, Inserted: 1})

	db.WantRows(t, "SELECT d, count(*) FROM t GROUP BY 1 ORDER BY 1", "2025-11-03|51", "2025-11-14|1")
}

func TestALaterFilesFaultDoesNotHoldBackOneThatLooksAhead(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, "CREATE TABLE t (id int, d date)")
	dir := t.TempDir()
	files := pgpour.Files(save(t, dir, "a.csv", "id,d\n1,14/11/2025\n"), save(t, dir, "b.csv", "%PDF-1.4"))

	refuse(t, db.Pool, files, pgpour.Options{Table: "t"}, "b.csv")

	db.WantRows(t, "TABLE t", "1|2025-11-14")
}

func TestTextCellsOfAWorkbookAreSettledAsAFilesAre(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, "")
	book, path := excelize.NewFile(), t.TempDir()+"/in.xlsx"
	for i, row := range [][]any{{"people", "choices", "score"}, {"12.000", "1,2", 4.5}, {850, "1,10", "not\nknown"}, {"3.000", 3, 2}} {
		if err := book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row); err != nil {
			t.Fatal(err)
		}
	}
	if err := book.SaveAs(path); err != nil {
		t.Fatal(err)
	}
	opts := pgpour.Options{Table: "t", Create: true}

	refuse(t, db.Pool, pgpour.Files(path), opts, "--decimal 'people=,' reads it as 12000")
	opts.ColumnDecimal = map[string]string{"people": ","}
	refuse(t, db.Pool, pgpour.Files(path), opts, "--null 'score=not known'")
	opts.Null = []string{"score=not known"}
	load(t, db.Pool, pgpour.Files(path), opts, pgpour.Counts{Inserted: 3})

	db.WantRows(t, "TABLE t", "12000|1,2|4.5", "850|1,10|NULL", "3000|3|2")
}

func TestAmountsInSeveralCurrenciesStayTextWithAWarning(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, "")

	res := load(t, db.Pool, text("id,v\n1,($30.00)\n2,£5\n"), pgpour.Options{Table: "t", Create: true}, pgpour.Counts{Inserted: 2})

	if !warned(res, "mixed_currencies") {
		t.Errorf("warnings = %v", res.Warnings)
	}
	db.WantRows(t, "SELECT v FROM t", "($30.00)", "£5")
}
