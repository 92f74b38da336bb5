package reporting

import (
	"cmp"
	"maps"
	"net/url"
	"slices"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/portal/account"
	"github.com/pgpour/pgpour/internal/portal/chart"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/summary"
)

// FilterPrefix keeps the filters in Explore's address apart from its other parameters.
const FilterPrefix = "where."

// NoChart is the choice of none in Explore's address.
const NoChart = "none"

// Dimensions returns those that Explore offers.
func Dimensions(s *summary.Source) []*summary.Dimension {
	return slices.DeleteFunc(slices.Clone(s.Dimensions), func(d *summary.Dimension) bool { return !d.Public })
}

// Measures returns those that Explore offers.
func Measures(s *summary.Source) []Measure {
	all := []Measure{newMeasure(summary.Count, nil)}
	for _, f := range s.Numbers() {
		for _, function := range []summary.Function{summary.Sum, summary.Avg, summary.Min, summary.Max} {
			all = append(all, newMeasure(function, f))
		}
	}
	for _, f := range s.Readable() {
		if !f.Column.NotNull {
			all = append(all, newMeasure(summary.Count, f))
		}
	}
	return all
}

// Sources returns the datasets that a reader may explore.
func (s *Set) Sources(reader account.Account) []*summary.Source {
	return slices.DeleteFunc(s.Summaries.Sources(), func(source *summary.Source) bool { return !mayRead(reader, source) })
}

// Explore returns the report that an address describes. Each of its words only chooses among
// Dimensions and Measures. With none, it counts the rows of the reader's first dataset by period.
func (s *Set) Explore(reader account.Account, query url.Values) (*Report, Selection, error) {
	sources, name := s.Sources(reader), query.Get("dataset")
	at := slices.IndexFunc(sources, func(source *summary.Source) bool { return name == "" || source.Name == name })
	if at < 0 {
		return nil, Selection{}, ErrNotFound
	}
	r := &Report{Source: sources[at]}
	if err := cmp.Or(r.chooseDimensions(query), r.chooseMeasures(query), r.chooseChart(query.Get("chart"))); err != nil {
		return nil, Selection{}, err
	}
	for _, d := range Dimensions(r.Source) {
		if listed(d) != nil || slices.ContainsFunc(s.configured, func(c *Report) bool { return slices.Contains(c.Filterable(Selection{}), d) }) {
			r.Filters = append(r.Filters, d)
		}
	}
	r.Title = locale.InEach(func(l locale.Language) string {
		if len(r.By) == 0 {
			return r.Source.Title.In(l)
		}
		return l.Say("report.by", r.Source.Title.In(l), phrase.List(r.By, func(d *summary.Dimension) string { return d.Label.In(l) }))
	})
	filters := maps.Clone(query)
	for _, key := range []string{"dataset", "by", "measure", "ratio", "chart"} {
		filters.Del(key)
	}
	sel, err := ParseSelection(r.Source, filters, FilterPrefix)
	return r, sel, err
}

func (r *Report) chooseDimensions(query url.Values) error {
	if !query.Has("by") && r.Source.Period != nil {
		r.By = append(r.By, r.Source.Period)
	}
	for _, name := range query["by"] {
		switch d := r.Source.Dimension(name); {
		case name == "" || slices.Contains(r.By, d):
		case d == nil || !d.Public || len(r.By) == MaxDimensions:
			return ParameterError{"by"}
		default:
			r.By = append(r.By, d)
		}
	}
	return nil
}

func (r *Report) chooseMeasures(query url.Values) error {
	offered := Measures(r.Source)
	for _, name := range query["measure"] {
		named := func(m Measure) bool { return m.Name == name }
		switch at := slices.IndexFunc(offered, named); {
		case name == "" || slices.ContainsFunc(r.Measures, named):
		case at < 0 || len(r.Measures) == MaxMeasures:
			return ParameterError{"measure"}
		default:
			r.Measures = append(r.Measures, offered[at])
		}
	}
	switch {
	case len(r.Measures) == 0:
		r.Measures = offered[:1]
	case len(r.Measures) > 1 && query.Get("ratio") == "true":
		r.Measures = append(r.Measures, newRatio(r.Measures[0], r.Measures[1]))
	}
	return nil
}

// chooseChart takes the nearest that can be drawn, since one menu does not know of another.
func (r *Report) chooseChart(name string) error {
	r.Chart = chart.Kind(cmp.Or(name, string(chart.Bar)))
	switch {
	case name != NoChart && !slices.Contains(chart.Kinds, r.Chart):
		return ParameterError{"chart"}
	case name == NoChart || len(r.By) != 1 && len(r.By) != 2:
		r.Chart = ""
	case r.Chart == chart.Stacked && slices.ContainsFunc(r.Measures, func(m Measure) bool { return !m.Additive() }):
		r.Chart = chart.Bar
	}
	return nil
}

// Address returns the query with which Explore shows a report's figures. Of several ratios it has one at most.
func (r *Report) Address(sel Selection) url.Values {
	query := sel.Query(FilterPrefix)
	query.Set("dataset", r.Source.Name)
	query.Set("chart", cmp.Or(string(r.Chart), NoChart))
	for _, d := range r.By {
		query.Add("by", d.Name)
	}
	if len(r.By) == 0 {
		query.Set("by", "")
	}
	var measures []summary.Measure
	for _, m := range r.Measures {
		if m.Function == summary.Ratio && !query.Has("ratio") {
			query.Set("ratio", "true")
			measures = append(slices.Clone(m.Of), measures...)
		}
		measures = append(measures, m.Measure)
	}
	offered := Measures(r.Source)
	for _, m := range measures {
		at := slices.IndexFunc(offered, func(o Measure) bool { return o.Function == m.Function && o.Field == m.Field })
		if m.Function == summary.Count { // of a field that every row has, it is that of the rows
			at = max(at, 0)
		}
		if at >= 0 && !slices.Contains(query["measure"], offered[at].Name) {
			query.Add("measure", offered[at].Name)
		}
	}
	return query
}
