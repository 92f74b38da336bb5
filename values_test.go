package pgpour_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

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

// A locale is one way of writing a table.
type locale struct{ separator, mark, group, date, order, negative string }

func (l locale) number(cents int) string {
	whole := fmt.Sprint(max(cents, -cents) / 100)
	if len(whole) > 3 {
		whole = whole[:len(whole)-3] + l.group + whole[len(whole)-3:]
	}
	if rest := max(cents, -cents) % 100; rest != 0 {
		whole += fmt.Sprintf("%s%02d", l.mark, rest)
	}
	if cents < 0 {
		return fmt.Sprintf(l.negative, whole)
	}
	return whole
}

func TestATableInAnyLocaleLoadsToTheSameValuesOrStops(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, "CREATE TABLE t (id int, amount numeric(10,2), day date)")
	locales := []locale{
		{",", ".", "", "2006-01-02", "ymd", "-%s"}, {",", ".", ",", "01/02/2006", "mdy", "(%s)"}, {",", ".", ",", "02/01/2006", "dmy", "-£%s"},
		{";", ",", "\u202f", "02/01/2006", "dmy", "-%s €"}, {";", ",", ".", "02.01.2006", "dmy", "%s-"}, {";", ".", "'", "2.1.2006", "dmy", "−%s"},
		{"\t", ",", ".", "2. 1. 2006", "dmy", "-%s"}, {";", ".", ",", "1/2/06", "mdy", "$(%s)"}, {"|", ".", "", "02-Jan-06", "dmy", "-%s"},
	}
	r := rand.New(rand.NewPCG(1, 2))
	for round := range 90 {
		l := locales[round%len(locales)]
		input, want := strings.Join([]string{"id", "amount", "day"}, l.separator), []string{}
		size, typo := 6+r.IntN(20), r.IntN(40)
		for id := range size {
			cents, day := (r.IntN(600_000)-100_000)/[]int{1, 100}[id%2]*[]int{1, 100}[id%2], time.Date(2025, time.Month(1+r.IntN(12)), 1+r.IntN(28), 0, 0, 0, 0, time.UTC)
			amount, date := l.number(cents), day.Format(l.date)
			switch {
			case id != typo || !strings.Contains(l.date, "/"):
				want = append(want, fmt.Sprintf("%d|%.2f|%s", id, float64(cents)/100, day.Format(time.DateOnly)))
			case round%2 == 0:
				date = map[string]string{"dmy": "11/25/2025", "mdy": "25/11/2025"}[l.order]
			default:
				amount = map[string]string{".": "2,5", ",": "2.5"}[l.mark]
			}
			input += fmt.Sprintf("\n%d%s%q%[2]s%[4]s", id, l.separator, amount, date)
		}
		input = strings.ReplaceAll(input, `\u202f`, "\u202f")
		opts := pgpour.Options{Table: "t", Reload: true, BatchRows: 4, OnReject: func(pgpour.RejectedRow) error { return nil }}

		for done := false; !done; {
			db.Exec(t, "TRUNCATE t")
			_, err := pgpour.Load(t.Context(), db.Pool, text(input), opts)
			got := db.Rows(t, "TABLE t ORDER BY id")
			stop, _ := errors.AsType[*pgpour.Error](err)
			switch {
			case slices.ContainsFunc(got, func(row string) bool { return !slices.Contains(want, row) }), err == nil && len(got) < len(want):
				t.Fatalf("%s\nloaded as %q, want %q", input, got, want)
			case err == nil:
				done = true
			case stop != nil && opts.ColumnDecimal == nil && strings.Contains(stop.Hint, "--decimal 'amount="+l.mark+"'"):
				opts.ColumnDecimal = map[string]string{"amount": l.mark}
			case stop != nil && opts.ColumnDateOrder == nil && strings.Contains(stop.Hint, "--date-order day="+l.order):
				opts.ColumnDateOrder = map[string]string{"day": l.order}
			default:
				t.Fatalf("%s\nstops with %v", input, err)
			}
		}
	}
}
