package reporting

import (
	"slices"

	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/summary"
)

// A Table is figures as people read them.
type Table struct {
	Caption string // of a cross table: the measure that all its figures are
	Head    Line
	Body    []Line
	Total   Line
	HasGaps bool
}

// A Line is one of a table's: what it is about, and its figures, where "" is a gap.
type Line struct{ Names, Figures []string }

// maxAcross is how many columns of figures fit on a page beside their total.
const maxAcross = 7

// Table lays the figures out. One measure by two dimensions makes a cross table, if either has few values.
func (f Figures) Table(l locale.Language) Table {
	t := f.list(l)
	if len(f.By) == 2 && len(f.Measures) == 1 {
		if across := slices.IndexFunc([]int{1, 0}, func(i int) bool { return len(f.totalsBy(i)) <= maxAcross }); across >= 0 {
			t = f.cross(across, 1-across, l)
		}
	}
	t.HasGaps = slices.ContainsFunc(t.Body, func(line Line) bool { return slices.Contains(line.Figures, "") })
	return t
}

// TotalLabel names the line of totals, which are no sums unless the measures add up.
func (r *Report) TotalLabel(l locale.Language) string {
	if slices.ContainsFunc(r.Measures, func(m Measure) bool { return !m.Additive() }) {
		return l.Say("report.overall")
	}
	return l.Say("report.total")
}

// Headings returns the labels of a row's dimensions and measures.
func (r *Report) Headings(l locale.Language) (head Line) {
	for _, d := range r.By {
		head.Names = append(head.Names, d.Label.In(l))
	}
	for _, m := range r.Measures {
		head.Figures = append(head.Figures, m.Label.In(l))
	}
	return head
}

func (f Figures) list(l locale.Language) Table {
	decimals := make([]int, len(f.Measures))
	for i := range decimals {
		decimals[i] = f.decimals(i)
	}
	line := func(row summary.Row) (line Line) {
		for i, value := range row.By {
			line.Names = append(line.Names, Value(f.By[i], value, l))
		}
		for i, figure := range row.Figures {
			line.Figures = append(line.Figures, number(figure, decimals[i], l))
		}
		return line
	}
	t, rows := Table{Head: f.Headings(l), Total: line(f.Total)}, f.Rows
	if len(f.By) > 0 {
		t.Total.Names = []string{f.TotalLabel(l)}
	}
	if len(f.By) == 1 {
		rows = f.totalsBy(0)
	}
	for _, row := range rows {
		t.Body = append(t.Body, line(row))
	}
	return t
}

func (f Figures) cross(down, across int, l locale.Language) Table {
	cells, columns, decimals := f.cells(), f.totalsBy(across), f.decimals(0)
	t := Table{Caption: f.Measures[0].Label.In(l), Head: Line{Names: []string{f.By[down].Label.In(l)}}, Total: Line{Names: []string{f.TotalLabel(l)}}}
	add := func(line *Line, figures []string) {
		line.Figures = append(line.Figures, number(append(figures, "")[0], decimals, l))
	}
	for _, column := range columns {
		t.Head.Figures = append(t.Head.Figures, Value(f.By[across], column.By[0], l))
		add(&t.Total, column.Figures)
	}
	totalled := len(columns) > 1
	if totalled {
		t.Head.Figures = append(t.Head.Figures, f.TotalLabel(l))
		add(&t.Total, f.Total.Figures)
	}
	for _, row := range f.totalsBy(down) {
		line := Line{Names: []string{Value(f.By[down], row.By[0], l)}}
		for _, column := range columns {
			var at [2]key
			at[down], at[across] = keyOf(row.By[0]), keyOf(column.By[0])
			add(&line, cells[at])
		}
		if totalled {
			add(&line, row.Figures)
		}
		t.Body = append(t.Body, line)
	}
	return t
}
