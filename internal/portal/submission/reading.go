package submission

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pgpour/pgpour/internal/report"
)

// maxColumns is how many of a file's columns are shown.
const maxColumns = 300

// describe returns how the file was read, given what the load says of its values.
func (in *input) describe(readings report.Readings) Reading {
	all := slices.Concat(in.textSettings(), in.layoutSettings())
	if b := in.binding; b != nil && len(b.shown) > 0 {
		all = append(all, Setting{Topic: columnsTopic, Fields: in.dataset.Fields.Names(), Columns: in.columns(b.shown)})
	}
	for _, s := range in.valueSettings(readings) {
		s.Examples = in.examplesFor(s)
		if all.find(s.Name()).Topic == "" && (s.example() != "" || in.sub.Answers.Settings[s.Name()] != "") {
			all = append(all, s)
		}
	}
	return all
}

// textSettings returns the sheet, encoding and separator, where they could be others.
func (in *input) textSettings() (all Reading) {
	l := in.layout
	if sheet := cmp.Or(l.Sheet, in.sub.Answers.sheet()); sheet != "" && (len(l.Sheets) > 1 || len(l.Sheets) == 1 && l.Sheet == "") {
		all = append(all, Setting{Topic: report.AmbiguousSheet, Value: sheet, Examples: l.Sheets[:min(len(l.Sheets), maxColumns)]})
	}
	if l.Encoding != "" && !l.Declared {
		s := Setting{Topic: report.InvalidEncoding, Value: l.Encoding}
		s.Examples = in.sub.Result.Reading.find(s.Name()).Examples
		if b := in.binding; b != nil && s.Examples == nil {
			s.Examples = decodings(legacyNamed(l.Encoding).raw(slices.Concat(b.headings, slices.Concat(in.samples...))))
		}
		all = append(all, s)
	}
	fits := in.binding != nil && len(in.binding.at) > 1 // so the separator is the right one
	if l.Delimiter != "" && (!fits || in.sub.Answers.settle(nameOf(report.AmbiguousDelimiter, ""))) {
		all = append(all, Setting{Topic: report.AmbiguousDelimiter, Value: l.Delimiter, Examples: []string{";", ",", "\t", "|"}})
	}
	return all
}

// layoutSettings returns where the table begins and ends.
func (in *input) layoutSettings() (all Reading) {
	l, answers := in.layout, in.sub.Answers.Settings
	header := cmp.Or(span(l.rows(l.Header)), answers[nameOf(headerTopic, "")])
	if header != "" && len(l.Top) > 0 {
		all = append(all, Setting{Topic: headerTopic, Value: header, Rows: l.headerCandidates()})
	}
	if len(l.Labels) > 0 || answers[nameOf(labelsTopic, "")] != "" {
		all = append(all, Setting{Topic: labelsTopic, Value: strconv.Itoa(len(l.Labels)), Rows: l.rows(l.Labels)})
	}
	if footer := answers[nameOf(footerTopic, "")]; footer != "" || len(l.Top) > 0 && in.ended.Load() && !in.binding.isRowsToFix() {
		const maxShown = 5
		rows := l.lastRows(l.Footer)
		all = append(all, Setting{Topic: footerTopic, Value: cmp.Or(footer, strconv.Itoa(len(rows))), Rows: rows[:min(len(rows), maxShown)]})
	}
	return all
}

// columns returns some of the latest binding's.
func (in *input) columns(places []int) (columns []Column) {
	const maxExamples = 3
	for _, at := range places[:min(len(places), maxColumns)] {
		c := Column{Heading: in.binding.headings[at], Field: in.binding.claims[at]}
		if at < len(in.samples) {
			c.Examples = in.samples[at][:min(len(in.samples[at]), maxExamples)]
		}
		columns = append(columns, c)
	}
	return columns
}

// valueSettings returns how each field's values were read, and what the sender has
// said of others, so that she can take it back.
func (in *input) valueSettings(readings report.Readings) (all Reading) {
	for _, r := range readings {
		s := Setting{Topic: r.Code, Fields: in.dataset.SubjectOf(r.Column), Value: r.Value, Examples: []string{shorten(r.Example)}}
		if r.Code == report.Rounding {
			s.Value, s.Count, s.Examples = round, r.Proofs, append(s.Examples, shorten(r.Rounded))
		}
		all = append(all, s)
	}
	answers := in.sub.Answers.Settings
	for _, name := range slices.Sorted(maps.Keys(answers)) {
		if topic, field := name.parts(); field != "" {
			all = append(all, Setting{Topic: topic, Fields: []string{field}, Value: answers[name]})
		}
	}
	return all
}

// examplesFor returns the Examples that best show what a setting does. A load keeps
// one only where it had to settle the matter itself.
func (in *input) examplesFor(s Setting) []string {
	if s.example() != "" {
		return s.Examples
	}
	if asked := in.sub.Result.Reading.find(s.Name()); asked.example() != "" && in.sub.Answers.Settings[s.Name()] != "" {
		return asked.Examples
	}
	var samples []string
	if b := in.binding; b != nil {
		if at, ok := b.at[in.dataset.Field(s.field())]; ok && at < len(in.samples) {
			samples = in.samples[at]
		}
	}
	for _, shows := range []func(string) bool{
		func(value string) bool { return isAmbiguous(s.Topic, value) },
		func(value string) bool {
			return s.Topic == report.AmbiguousDecimal && strings.ContainsAny(value, ".,") && len(meanings(s.Topic, value)) == 1 ||
				s.Topic == report.AmbiguousDate && len(meanings(s.Topic, value)) == 1
		},
	} {
		if i := slices.IndexFunc(samples, shows); i >= 0 {
			return samples[i : i+1]
		}
	}
	return nil
}
