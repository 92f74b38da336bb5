// Package reporting holds a portal's reports: those of its configuration, those that
// people put together in Explore, and those that they save. Package summary computes their figures.
package reporting

import (
	"slices"

	"github.com/pgpour/pgpour/internal/portal/account"
	"github.com/pgpour/pgpour/internal/portal/chart"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/summary"
)

// The limits of a report.
const (
	MaxRows       = 10_000
	MaxDimensions = 3
	MaxMeasures   = 20
)

// A Report groups a dataset's rows, and gives measures of each group.
type Report struct {
	Name               string // "" in Explore
	Title, Description locale.Text
	Source             *summary.Source
	By                 []*summary.Dimension
	Measures           []Measure
	Chart              chart.Kind // "" for none
	// Filters are what it offers to filter by, beside the organisation, the period and By.
	Filters []*summary.Dimension
	Saved   *Saved // nil unless it is
}

// A Measure is one of a report's.
type Measure struct {
	Name  string
	Label locale.Text
	summary.Measure
	Decimals int // that are shown; -1 for as many as suit the figures
}

// Additive reports whether the figures of two groups add up to that of both.
func (m Measure) Additive() bool { return m.Function == summary.Sum || m.Function == summary.Count }

// newMeasure returns a function of a field, or the count of rows, under its default name and label.
func newMeasure(function summary.Function, f *dataset.Field) Measure {
	m := Measure{Name: "rows", Measure: summary.Measure{Function: function, Field: f}, Decimals: -1}
	m.Label = locale.InEach(func(l locale.Language) string {
		if f == nil {
			return l.Say("report.rows")
		}
		return l.Say("report."+string(function), f.Label.In(l))
	})
	if f != nil {
		m.Name = string(function) + ":" + f.Name
	}
	return m
}

func newRatio(dividend, divisor Measure) Measure {
	return Measure{
		Name: "ratio", Measure: summary.Measure{Function: summary.Ratio, Of: []summary.Measure{dividend.Measure, divisor.Measure}}, Decimals: -1,
		Label: locale.InEach(func(l locale.Language) string {
			return l.Say("report.ratio", dividend.Label.In(l), divisor.Label.In(l))
		}),
	}
}

// Filterable returns the dimensions for which the report has a menu, with those that are chosen.
func (r *Report) Filterable(chosen Selection) (all []*summary.Dimension) {
	dimensions := slices.Concat([]*summary.Dimension{r.Source.Period, r.Source.Org}, r.By, r.Filters)
	for _, f := range chosen.Filters {
		dimensions = append(dimensions, f.Dimension)
	}
	for _, d := range dimensions {
		if d != nil && !slices.Contains(all, d) {
			all = append(all, d)
		}
	}
	return all
}

// Columns returns the names of a row's values: its dimensions, and then its measures.
func (r *Report) Columns() (names []string) {
	for _, d := range r.By {
		names = append(names, d.Name)
	}
	for _, m := range r.Measures {
		names = append(names, m.Name)
	}
	return names
}

func (r *Report) query() summary.Query {
	q := summary.Query{Source: r.Source, By: r.By, Limit: MaxRows}
	for _, m := range r.Measures {
		q.Measures = append(q.Measures, m.Measure)
	}
	if r.Saved != nil {
		q.Filters, q.Approved = slices.Clone(r.Saved.Selection.Filters), r.Saved.Selection.Approved
	}
	return q
}

// kept returns the query whose summary answers the report under any of its menus' filters.
func (r *Report) kept() summary.Query {
	q := r.query()
	for _, d := range r.Filters {
		q.Filters = append(q.Filters, summary.Filter{Dimension: d})
	}
	return q
}

// scope returns the organisation whose rows a reader's figures come from, or "" for all.
func scope(reader account.Account) string {
	if reader.Reviewer {
		return ""
	}
	return reader.Org
}

func mayRead(reader account.Account, s *summary.Source) bool {
	return reader.Reviewer || reader.SeesRows() && s.OpenTo(reader.Org)
}
