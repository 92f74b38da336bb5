package reporting

import (
	"maps"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/portal/chart"
	"github.com/pgpour/pgpour/internal/portal/config"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/summary"
)

// A binder joins a report of the configuration to its dataset. Its errors have the line and the fix.
type binder struct {
	*config.Report
	source *summary.Source
}

// bind notes in labelled which report has given a dimension its label, since that holds for all.
func bind(c *config.Report, summaries *summary.Store, labelled map[*summary.Dimension]string) (r *Report, err error) {
	b := binder{c, summaries.Source(c.Dataset.Text)}
	if b.source == nil {
		return nil, c.Errorf(c.Dataset.Node, "there is no dataset %q", c.Dataset.Text).
			Try("name one of %s", phrase.List(summaries.Sources(), func(s *summary.Source) string { return s.Name }))
	}
	r = &Report{Name: c.Name, Title: c.Title, Description: c.Description, Source: b.source}
	if len(c.By) > MaxDimensions {
		return nil, c.Errorf(c.By[MaxDimensions].Node, "it groups by more than %d things", MaxDimensions).Try("move some of them to filters")
	}
	if len(c.Measures) > MaxMeasures {
		return nil, c.Errorf(c.Measures[MaxMeasures].Entry.Value, "it has more than %d measures", MaxMeasures).Try("make two reports of it")
	}
	if r.By, err = b.dimensions(c.By); err != nil {
		return nil, err
	}
	if r.Filters, err = b.dimensions(c.Filters); err != nil {
		return nil, err
	}
	for _, label := range c.Labels {
		d, err := b.dimension(label.Of)
		if err != nil {
			return nil, err
		}
		if other := labelled[d]; other != "" && !maps.Equal(d.Label, label.Text) {
			return nil, c.Errorf(label.Of.Node, "%s has another label in report %s", d.Name, other).Try("leave one out, since a label holds for all reports of the dataset")
		}
		d.Label, labelled[d] = label.Text, c.Name
	}
	for _, m := range c.Measures {
		measure, err := b.measure(m, true)
		if err != nil {
			return nil, err
		}
		if slices.Contains(r.Columns(), m.Name) {
			return nil, c.Errorf(m.Entry.Value, "measure %s has the name of something in by", m.Name).Try("rename the measure")
		}
		r.Measures = append(r.Measures, measure)
	}
	return r, b.setChart(r)
}

// dimensions finds some, which the portal's owner thereby shows to its members.
func (b binder) dimensions(words []config.Word) (all []*summary.Dimension, err error) {
	for _, word := range words {
		d, err := b.dimension(word)
		if err != nil {
			return nil, err
		}
		if slices.Contains(all, d) {
			return nil, b.Errorf(word.Node, "%s is listed twice", word.Text).Try("leave one out")
		}
		d.Public, all = true, append(all, d)
	}
	return all, nil
}

func (b binder) dimension(word config.Word) (*summary.Dimension, error) {
	if d := b.source.Dimension(word.Text); d != nil {
		return d, nil
	}
	field, _, _ := strings.Cut(word.Text, ".")
	if filled := b.source.Fields.Of(field); len(filled) > 0 {
		field = filled[0].Name
	}
	choices := slices.DeleteFunc(slices.Clone(b.source.Dimensions), func(d *summary.Dimension) bool { return d.Field == nil || d.Field.Name != field })
	if len(choices) == 0 {
		choices = b.source.Dimensions
	}
	return nil, b.Errorf(word.Node, "dataset %s cannot be grouped or filtered by %q", b.source.Name, word.Text).
		Try("name one of %s", phrase.List(choices, func(d *summary.Dimension) string { return d.Name }))
}

func (b binder) measure(c config.Measure, mayBeRatio bool) (m Measure, err error) {
	switch function := summary.Function(c.Function); {
	case function == summary.Ratio && !mayBeRatio:
		return m, b.Errorf(c.Entry.Value, "ratio %s is part of a ratio", c.Name).Try("divide two measures that are not ratios")
	case function == summary.Ratio:
		m, err = b.ratio(c)
	case function == summary.Count && c.Of[0].Text == "rows":
		m = newMeasure(function, nil)
	default:
		var f *dataset.Field
		f, err = b.field(function, c.Of[0])
		m = newMeasure(function, f)
	}
	m.Name, m.Decimals = c.Name, c.Decimals
	if c.Label != nil {
		m.Label = c.Label
	}
	return m, err
}

func (b binder) ratio(c config.Measure) (m Measure, err error) {
	var parts [2]Measure
	for i, word := range c.Of {
		at := slices.IndexFunc(b.Measures, func(other config.Measure) bool { return other.Name == word.Text })
		if at < 0 {
			return m, b.Errorf(word.Node, "ratio %s names %q, which is none of the report's measures", c.Name, word.Text).
				Try("add that measure, as in %s: {sum: FIELD}, or name two others", word.Text)
		}
		if parts[i], err = b.measure(b.Measures[at], false); err != nil {
			return m, err
		}
	}
	return newRatio(parts[0], parts[1]), nil
}

func (b binder) field(function summary.Function, word config.Word) (*dataset.Field, error) {
	fields, choices := b.source.Numbers(), []string{}
	if function == summary.Count {
		fields, choices = b.source.Readable(), []string{"rows"}
	}
	if at := slices.Index(fields.Names(), word.Text); at >= 0 {
		return fields[at], nil
	}
	cause := "is no field of dataset " + b.source.Name
	if b.source.Field(word.Text) != nil {
		cause = "is not a number that the table stores"
	}
	e := b.Errorf(word.Node, "%s names %q, which %s", function, word.Text, cause)
	if choices = append(choices, fields.Names()...); len(choices) == 0 {
		return nil, e.Try("use count: rows")
	}
	return nil, e.Try("name one of %s", strings.Join(choices, ", "))
}

func (b binder) setChart(r *Report) error {
	word := b.Chart
	r.Chart = chart.Kind(word.Text)
	unfit := slices.IndexFunc(r.Measures, func(m Measure) bool { return !m.Additive() })
	switch {
	case word.Text == "":
	case !slices.Contains(chart.Kinds, r.Chart):
		return b.Errorf(word.Node, "there is no chart %q", word.Text).Try("name one of line, bar, stacked, or leave chart out")
	case len(r.By) != 1 && len(r.By) != 2:
		return b.Errorf(word.Node, "a chart needs one or two things in by").Try("change by, or leave chart out")
	case r.Chart == chart.Stacked && unfit >= 0:
		return b.Errorf(word.Node, "measure %s does not add up, so it cannot be stacked", r.Measures[unfit].Name).Try("use chart: bar")
	}
	return nil
}
