package reporting

import (
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/portal/summary"
)

// A key is a dimension's value as a map takes it.
type key struct {
	text string
	null bool
}

func keyOf(value *string) key {
	if value == nil {
		return key{null: true}
	}
	return key{text: *value}
}

// isTime reports whether a dimension's values follow one another.
func (f Figures) isTime(d *summary.Dimension) bool {
	return d == f.Source.Period || d.Unit != "" || d.Type.OID == pgtype.DateOID
}

// totalsBy returns a row for each value of one of two dimensions, or of the only one, in order. A
// period, month or year between two that have figures gets one too, with gaps, unless a filter leaves it out.
func (f Figures) totalsBy(i int) []summary.Row {
	rows, d := f.Rows, f.By[i]
	if len(f.By) == 2 {
		rows = f.Subtotals[i]
	}
	if f.Selection.Values(d) != nil {
		return rows
	}
	var all []summary.Row
	present := map[key]bool{}
	for _, row := range rows {
		present[keyOf(row.By[0])] = true
	}
	for at, row := range rows {
		if at > 0 && row.By[0] != nil {
			for _, name := range f.between(d, *rows[at-1].By[0], *row.By[0]) {
				if !present[keyOf(&name)] {
					all = append(all, summary.Row{By: []*string{&name}, Figures: make([]string, len(f.Measures))})
				}
			}
		}
		if all = append(all, row); len(all) > MaxRows {
			return rows
		}
	}
	return all
}

// between returns the values that lie between two of a dimension's, as far as that is known.
func (f Figures) between(d *summary.Dimension, first, last string) (names []string) {
	if d == f.Source.Period {
		return f.periods.between(first, last)
	}
	layout, months := "2006-01", 1
	if d.Unit == summary.Year {
		layout, months = "2006", 12
	} else if d.Unit != summary.Month {
		return nil
	}
	from, errFrom := time.Parse(layout, first)
	to, errTo := time.Parse(layout, last)
	for t := from.AddDate(0, months, 0); errFrom == nil && errTo == nil && t.Before(to); t = t.AddDate(0, months, 0) {
		names = append(names, t.Format(layout))
	}
	return names
}

// cells returns the figures of a report with two dimensions, by their values.
func (f Figures) cells() map[[2]key][]string {
	cells := map[[2]key][]string{}
	for _, row := range f.Rows {
		cells[[2]key{keyOf(row.By[0]), keyOf(row.By[1])}] = row.Figures
	}
	return cells
}
