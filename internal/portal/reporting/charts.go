package reporting

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/pgpour/pgpour/internal/portal/chart"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/summary"
)

// A Chart is one of a report's.
type Chart struct {
	chart.Chart
	Title string
	Notes []string // of what it leaves out
}

// So much can be told apart in a chart, and so many charts are drawn.
const maxBars, maxPoints, maxCharts = 30, 240, 6

// Charts returns a chart of each measure, since their units differ. The first dimension
// lies along the axis, and the second makes the series. With only one, stacked measures share a chart.
func (f Figures) Charts(l locale.Language) (all []Chart) {
	if f.Chart == "" || len(f.Rows) == 0 {
		return nil
	}
	for i := range min(len(f.Measures), maxCharts) {
		c := Chart{Title: f.Measures[i].Label.In(l)}
		c.Kind, c.Timeline, c.Format = f.Chart, f.isTime(f.By[0]), func(value float64) string { return axisNumber(value, l) }
		categories := c.choose(f.totalsBy(0), i, l)
		for _, row := range categories {
			c.Categories = append(c.Categories, Value(f.By[0], row.By[0], l))
		}
		switch {
		case len(f.By) == 2:
			f.addSeries(&c, categories, i, l)
		case f.Chart == chart.Stacked && len(f.Measures) > 1 && len(f.Measures) <= len(chart.Colours):
			for j, m := range f.Measures {
				c.Series = append(c.Series, series(m.Label.In(l), categories, func(row summary.Row) string { return row.Figures[j] }))
			}
			c.Title = f.Title.In(l)
			return []Chart{c}
		default:
			c.Series = []chart.Series{series(c.Title, categories, func(row summary.Row) string { return row.Figures[i] })}
		}
		if f.Total.Figures[i] != "" {
			all = append(all, c)
		}
	}
	return all
}

// choose returns the categories that there is room for.
func (c *Chart) choose(rows []summary.Row, measure int, l locale.Language) []summary.Row {
	switch {
	case (c.Timeline || c.Kind == chart.Line) && len(rows) > maxPoints:
		c.Notes = append(c.Notes, l.Say("report.latest", maxPoints, len(rows)))
		return rows[len(rows)-maxPoints:]
	case !c.Timeline && c.Kind != chart.Line && len(rows) > maxBars:
		c.Notes = append(c.Notes, l.Say("report.largest", maxBars, len(rows)))
		rows, _ = largest(rows, measure, maxBars)
	}
	return rows
}

func (f Figures) addSeries(c *Chart, categories []summary.Row, measure int, l locale.Language) {
	cells, shown := f.cells(), f.Subtotals[1]
	var others []summary.Row
	switch room := len(chart.Colours); {
	case len(shown) <= room:
	case f.isTime(f.By[1]) && c.Kind == chart.Stacked:
		others, shown = shown[:len(shown)-room+1], shown[len(shown)-room+1:]
	case f.isTime(f.By[1]):
		c.Notes = append(c.Notes, l.Say("report.latest", room, len(shown)))
		shown = shown[len(shown)-room:]
	case c.Kind == chart.Stacked:
		shown, others = largest(shown, measure, room-1)
	default:
		c.Notes = append(c.Notes, l.Say("report.largest", room, len(shown)))
		shown, _ = largest(shown, measure, room)
	}
	seriesOf := func(of summary.Row) chart.Series {
		return series(Value(f.By[1], of.By[0], l), categories, func(row summary.Row) string {
			if figures := cells[[2]key{keyOf(row.By[0]), keyOf(of.By[0])}]; figures != nil {
				return figures[measure]
			}
			return ""
		})
	}
	for _, of := range shown {
		c.Series = append(c.Series, seriesOf(of))
	}
	if others == nil {
		return
	}
	rest := series(l.Say("report.others"), categories, func(summary.Row) string { return "" })
	for _, of := range others {
		for i, value := range seriesOf(of).Values {
			if math.IsNaN(rest.Values[i]) {
				rest.Values[i] = value
			} else if !math.IsNaN(value) {
				rest.Values[i] += value
			}
		}
	}
	c.Series = append(c.Series, rest)
}

func series(name string, categories []summary.Row, figure func(summary.Row) string) chart.Series {
	s := chart.Series{Name: name}
	for _, row := range categories {
		s.Values = append(s.Values, approximate(figure(row)))
	}
	return s
}

// approximate returns NaN for a gap.
func approximate(figure string) float64 {
	value, err := strconv.ParseFloat(figure, 64)
	if err != nil {
		return math.NaN()
	}
	return value
}

// largest parts the n rows with the largest figures from the rest. Both keep their order.
func largest(rows []summary.Row, measure, n int) (top, rest []summary.Row) {
	order, sizes := make([]int, len(rows)), make([]float64, len(rows))
	for i, row := range rows {
		order[i], sizes[i] = i, math.Abs(approximate(row.Figures[measure]))
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	for i, row := range rows {
		if slices.Contains(order[:n], i) {
			top = append(top, row)
		} else {
			rest = append(rest, row)
		}
	}
	return top, rest
}
