package reporting

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/portal/config"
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
	for at, row := range rows {
		if at > 0 && row.By[0] != nil {
			for _, name := range f.between(d, *rows[at-1].By[0], *row.By[0]) {
				all = append(all, summary.Row{By: []*string{&name}, Figures: make([]string, len(f.Measures))})
			}
		}
		if all = append(all, row); len(all) > MaxRows {
			return rows
		}
	}
	return all
}

var yearly = regexp.MustCompile(`^(\d{4})(?:([-/])(\d{4}))?$`)

// yearAfter returns 2026 for 2025, 2026-2027 for 2025-2026, and "" for any other kind of name.
func yearAfter(period string) string {
	parts := yearly.FindStringSubmatch(period)
	if parts == nil {
		return ""
	}
	for _, i := range []int{1, 3} {
		if year, err := strconv.Atoi(parts[i]); err == nil {
			parts[i] = strconv.Itoa(year + 1)
		}
	}
	return strings.Join(parts[1:], "")
}

// inSequence sorts periods. If they come yearly it adds those that are missing, which
// a member cannot learn of from other organisations' rows.
func inSequence(periods []string) (all []string) {
	slices.SortFunc(periods, config.ComparePeriods)
	periods = slices.Compact(periods)
	consecutive := false
	for i := 1; i < len(periods); i++ {
		consecutive = consecutive || yearAfter(periods[i-1]) == periods[i]
	}
	for i, period := range periods {
		if i > 0 && consecutive && yearly.MatchString(period) {
			for name := yearAfter(periods[i-1]); len(name) >= 4 && name[:4] < period[:4] && len(all) < MaxRows; name = yearAfter(name) {
				all = append(all, name)
			}
		}
		all = append(all, period)
	}
	return all
}

// between returns the values that lie between two of a dimension's, as far as that is known.
func (f Figures) between(d *summary.Dimension, first, last string) (names []string) {
	if d == f.Source.Period && d.Type.Labels == nil {
		from, known := slices.BinarySearchFunc(f.periods, first, config.ComparePeriods)
		to, _ := slices.BinarySearchFunc(f.periods, last, config.ComparePeriods)
		if known {
			from++
		}
		return f.periods[min(from, to):to]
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
