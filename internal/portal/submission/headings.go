package submission

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source/csv"
)

// A binding says which of a file's columns holds each field.
type binding struct {
	original, renamed *record.Header
	typed             bool                   // its cells may be numbers and dates, and not only text
	at                map[*dataset.Field]int // in original
	columns           map[string]int         // the same, by the fields' names
	headings          []string               // original's, made distinct
	claims            []string               // by column, the field that it is said to hold, or ""
	shown             []int                  // the columns that the sender may give a field
	unmatched         []int                  // those of them that nothing accounts for, or that share a claim
	leftOut           []string
	guards            map[int]Guard  // by column
	key               []int          // the columns that hold the whole key, if any do
	given             []record.Value // the organisation and the chosen period, as far as renamed starts with them
	wide              *wide          // nil unless its columns are unpivoted
	filled            *dataset.Field // the period, if it is among them
	recalled          *Remembered    // the answers that stand in for a question, if any
}

func distinct(fields []string) []string {
	headings, seen := make([]string, len(fields)), map[string]int{}
	for i, field := range fields {
		name := strings.Join(strings.Fields(shorten(field)), " ") // as a form sends it back
		for headings[i] = name; seen[headings[i]] > 0; headings[i] = fmt.Sprintf("%s (%d)", name, seen[name]) {
			seen[name]++
		}
		seen[headings[i]] = 1
	}
	return headings
}

// match renames each column to its field, and the others to a name that a load
// passes over. So a file can fill no column but those of the dataset's fields.
func (r *reader) match(h *record.Header, answers map[string]string) *binding {
	d, sub := r.input.dataset, r.input.sub
	original, renamed := *h, *h
	original.Delimiter = cmp.Or(h.Delimiter, sub.Language.Delimiter())
	if len(h.Fields) > 0 && slices.Contains(r.input.options.ErrorHeadings, h.Fields[0]) {
		original.Fields = append([]string{record.ErrorField}, h.Fields[1:]...)
	}
	renamed.Fields = slices.Repeat([]string{record.ErrorField}, len(h.Fields))
	b := &binding{
		original: &original, renamed: &renamed, typed: h.Delimiter == 0, guards: guardsOf(h),
		at: map[*dataset.Field]int{}, columns: map[string]int{}, headings: distinct(h.Fields), claims: make([]string, len(h.Fields)),
	}

	b.wide = r.wide(&original)
	claimants, places := map[*dataset.Field][]int{}, shape.Places(d.Options)
	for i, heading := range original.Fields {
		answer, answered := answers[b.headings[i]]
		answered = answered || isUnused(heading)
		f := d.Field(answer)
		if name, _ := cutNotation(heading); !answered {
			f = r.matcher.Match(name)
		}
		switch {
		case heading == record.ErrorField:
			continue
		case slices.Contains(places, heading), b.wide.has(i), f == nil && !answered && r.matcher.MayPass(heading) && r.used(heading):
			renamed.Fields[i] = heading
			continue
		case f != nil:
			b.claims[i], claimants[f] = f.Name, append(claimants[f], i)
		case answered || r.matcher.Guarded(heading) || r.matcher.Ignored(heading):
			b.leftOut = append(b.leftOut, b.headings[i])
		default:
			b.unmatched, b.leftOut = append(b.unmatched, i), append(b.leftOut, b.headings[i])
		}
		b.shown = append(b.shown, i)
	}
	for f, columns := range claimants {
		if len(columns) > 1 {
			b.unmatched = append(b.unmatched, columns...)
		} else {
			b.at[f], b.columns[f.Name], renamed.Fields[columns[0]] = columns[0], columns[0], f.Name
		}
	}
	slices.Sort(b.unmatched)
	if f := d.PeriodField; f != nil && sub.Period != "" && b.lacks(f) {
		b.filled = f
		b.give(f.Name, sub.Period)
	}
	if key := d.KeyFields().Where(func(f *dataset.Field) bool { return f != b.filled }); len(key.Where(b.lacks)) == 0 {
		for _, f := range key {
			b.key = append(b.key, b.at[f])
		}
	}
	if d.NeedsOwnerField {
		b.give(dataset.OwnerField, sub.Org)
	}
	return b
}

// give puts a field in front of the file's, with the same value in every row.
func (b *binding) give(field, value string) {
	b.renamed.Fields = slices.Insert(b.renamed.Fields, 0, field)
	b.given = slices.Insert(b.given, 0, record.Value{Kind: record.Cell, Data: []byte(value)})
}

// refusal asks about columns that may be a missing field under another name, and
// refuses a file that cannot do without one. It returns nil for a header that will do.
func (r *reader) refusal(b *binding) *stop {
	d := r.input.dataset
	if d.Deletes() && b.isRowsToFix() {
		return stopFor(Problem{Code: partOfFile})
	}
	if !b.original.Tabular {
		return nil
	}
	free := d.Fields.Where(b.lacks)
	var missing []Problem
	for _, f := range free.Where(func(f *dataset.Field) bool { return (f.Needed || f == d.PeriodField) && f != b.filled }) {
		missing = append(missing, Problem{Code: missingColumn, Fields: []string{f.Name}})
	}
	row := b.original.Line - r.input.layout.hiddenAbove(b.original.Line)
	switch {
	case slices.ContainsFunc(b.original.Fields, func(heading string) bool { return r.legacy.garbled([]byte(heading)) }):
		return stopFor(Problem{Code: mixedEncodings, Examples: []Example{{Row: row}}})
	case len(free) > 0 && len(b.unmatched) > 0:
		return &stop{question: &Setting{Topic: columnsTopic, Fields: free.Names()}}
	case len(missing) > 0:
		return stopFor(missing...)
	case d.Options.Strict && len(b.unmatched) > 0:
		return stopFor(Problem{Code: report.StrictWarning, Examples: []Example{{Row: row, Value: b.headings[b.unmatched[0]]}}})
	}
	return nil
}

// isRowsToFix reports whether the file is what an earlier one left to fix.
func (b *binding) isRowsToFix() bool {
	return b != nil && (b.original.Rejects || slices.Contains(b.original.Fields, record.ErrorField))
}

// declared returns what the headings say of their columns' notations, where the answers say nothing.
func (b *binding) declared(answers Answers) Answers {
	settings := map[SettingName]string{}
	for f, at := range b.at {
		_, n := cutNotation(b.original.Fields[at])
		for topic, value := range n {
			if name := nameOf(topic, f.Name); !answers.settle(name) {
				settings[name] = value
			}
		}
	}
	return Answers{Settings: settings}
}

// unparsed returns a reader's error for a row, with the table's column in place
// of the file's.
func (b *binding) unparsed(e *report.Error) *report.Error {
	own := report.BadRowf("%s", e.Message).Because(cmp.Or(e.Code, malformed))
	for f, at := range b.at {
		if b.original.Fields[at] == e.Column && f.Column != nil {
			own.Column = f.Column.Name
		}
	}
	return own
}

// restore gives a row back the columns that its sender knows.
func (b *binding) restore(rec *record.Record) {
	rec.Header = b.original
	if len(rec.Values) == len(b.renamed.Fields) {
		rec.Values = rec.Values[len(b.given):]
	} else if b.typed && rec.Header.Tabular { // its cells line up, and one of them is spoiled
		rec.Values, rec.Raw = b.split(rec.Raw), nil
	}
}

// split returns the cells of a row that a reader has left as text. That of a workbook's
// row has commas, and a point in its numbers, whatever the sender's language.
func (b *binding) split(raw []byte) []record.Value {
	if !b.typed {
		return csv.Split(raw, string(b.original.Delimiter))
	}
	cells := csv.Split(raw, ",")
	for f, at := range b.at {
		if at >= len(cells) || f.Kind() != "number" {
			continue
		}
		if number, ok := convert.NumberIn(string(cells[at].Data), ".", ""); ok && number == string(cells[at].Data) {
			cells[at].Kind = record.Number
		}
	}
	return cells
}

// value returns what a restored row has for the fields.
func (b *binding) value(rec *record.Record, fields dataset.Fields) string {
	var values []string
	for _, f := range fields {
		cell := b.cell(rec, f)
		if len(cell.Data) > 0 {
			values = append(values, shorten(string(cell.Data)))
		}
	}
	return strings.Join(values, " · ")
}

func (b *binding) lacks(f *dataset.Field) bool {
	_, ok := b.at[f]
	return !ok && !b.wide.gives(f)
}

func (b *binding) cell(rec *record.Record, f *dataset.Field) record.Value {
	if at, ok := b.at[f]; ok && at < len(rec.Values) {
		return rec.Values[at]
	}
	return b.wide.cell(rec, f)
}
