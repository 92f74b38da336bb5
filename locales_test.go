package pgpour_test

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/pgtest"
)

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

// A layout is what surrounds a table, and the kind of file that it is saved in.
type layout struct {
	title, total bool
	notes        int // rows below an empty one
	workbook     bool
}

// save writes the rows, of which the first is the header. In a workbook, equal cells of
// the first column are merged.
func (l layout) save(t *testing.T, rows [][]string, separator string) pgpour.Source {
	t.Helper()
	var above [][]string
	if l.title {
		above = [][]string{{"Sales by region"}, {}}
	}
	if l.total {
		rows = append(rows, []string{"Total", "", "1", ""})
	}
	if l.notes > 0 {
		rows = append(append(rows, nil), [][]string{{"Source: the board"}, {"Figures are provisional"}}[:l.notes]...)
	}
	rows = append(above, rows...)
	if !l.workbook {
		var file strings.Builder
		w := csv.NewWriter(&file)
		w.Comma = rune(separator[0])
		if err := w.WriteAll(rows); err != nil {
			t.Fatal(err)
		}
		return text(file.String())
	}
	book, path, top := excelize.NewFile(), t.TempDir()+"/in.xlsx", 0
	var err error
	for i, row := range rows {
		err = errors.Join(err, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
		if len(row) > 1 && i+1 < len(rows) && len(rows[i+1]) > 1 && rows[i+1][0] == row[0] {
			continue
		}
		if top < i { // which empties all but the first
			err = errors.Join(err, book.MergeCell("Sheet1", fmt.Sprint("A", top+1), fmt.Sprint("A", i+1)))
		}
		top = i + 1
	}
	if err := errors.Join(err, book.SaveAs(path)); err != nil {
		t.Fatal(err)
	}
	return pgpour.Files(path)
}

func TestATableInAnyLocaleAndLayoutLoadsToTheSameValuesOrStops(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, "CREATE TABLE t (region text, id int, amount numeric(10,2), day date)")
	locales := []locale{
		{",", ".", "", "2006-01-02", "ymd", "-%s"}, {",", ".", ",", "01/02/2006", "mdy", "(%s)"}, {",", ".", ",", "02/01/2006", "dmy", "-£%s"},
		{";", ",", "\u202f", "02/01/2006", "dmy", "-%s €"}, {";", ",", ".", "02.01.2006", "dmy", "%s-"}, {";", ".", "'", "2.1.2006", "dmy", "−%s"},
		{"\t", ",", ".", "2. 1. 2006", "dmy", "-%s"}, {";", ".", ",", "1/2/06", "mdy", "$(%s)"}, {"|", ".", "", "02-Jan-06", "dmy", "-%s"},
	}
	r := rand.New(rand.NewPCG(1, 2))
	for round := range 135 {
		l := locales[round%len(locales)]
		around := layout{title: r.IntN(2) == 0, total: r.IntN(4) == 0, notes: r.IntN(3), workbook: r.IntN(3) == 0}
		rows, want := l.table(r)
		opts := pgpour.Options{Table: "t", Reload: true, BatchRows: 4, OnReject: func(pgpour.RejectedRow) error { return nil }}

		for done := false; !done; {
			db.Exec(t, "TRUNCATE t")
			_, err := pgpour.Load(t.Context(), db.Pool, around.save(t, rows, l.separator), opts)
			got := db.Rows(t, "TABLE t ORDER BY id")
			stop, _ := errors.AsType[*pgpour.Error](err)
			switch {
			case slices.ContainsFunc(got, func(row string) bool { return !slices.Contains(want, row) }), err == nil && len(got) < len(want):
				t.Fatalf("%q in %+v\nloaded as %q, want %q", rows, around, got, want)
			case err == nil:
				done = true
			case stop == nil || !l.follow(stop.Hint, &opts):
				t.Fatalf("%q in %+v\nstops with %v", rows, around, err)
			}
		}
	}
}

// table returns random rows under a header, perhaps with a typo, and the others as stored.
func (l locale) table(r *rand.Rand) (rows [][]string, want []string) {
	rows = [][]string{{"region", "id", "amount", "day"}}
	size, typo := 6+r.IntN(20), r.IntN(40)
	for id := range size {
		unit, region := []int{1, 100}[id%2], []string{"North", "South", "East"}[id*3/size]
		cents, day := (r.IntN(600_000)-100_000)/unit*unit, time.Date(2025, time.Month(1+r.IntN(12)), 1+r.IntN(28), 0, 0, 0, 0, time.UTC)
		amount, date := l.number(cents), day.Format(l.date)
		switch {
		case id != typo || !strings.Contains(l.date, "/"):
			want = append(want, fmt.Sprintf("%s|%d|%.2f|%s", region, id, float64(cents)/100, day.Format(time.DateOnly)))
		case r.IntN(2) == 0:
			date = map[string]string{"dmy": "11/25/2025", "mdy": "25/11/2025"}[l.order]
		default:
			amount = map[string]string{".": "2,5", ",": "2.5"}[l.mark]
		}
		rows = append(rows, []string{region, fmt.Sprint(id), amount, date})
	}
	return rows, want
}

// follow sets an option that the hint offers and that is right for the locale, if there is one.
func (l locale) follow(hint string, opts *pgpour.Options) bool {
	footer := regexp.MustCompile(`--footer (\d+)`).FindStringSubmatch(hint)
	switch {
	case opts.ColumnDecimal == nil && strings.Contains(hint, "--decimal 'amount="+l.mark+"'"):
		opts.ColumnDecimal = map[string]string{"amount": l.mark}
	case opts.ColumnDateOrder == nil && strings.Contains(hint, "--date-order day="+l.order):
		opts.ColumnDateOrder = map[string]string{"day": l.order}
	case opts.Footer == nil && footer != nil:
		rows, _ := strconv.Atoi(footer[1])
		opts.Footer = &rows
	default:
		return false
	}
	return true
}
