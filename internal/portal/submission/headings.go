package submission

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/shape"
)

// A binding says which of a file's columns holds each field.
type binding struct {
	original, renamed *record.Header
	at                map[*dataset.Field]int // in original
	headings          []string               // original's, made distinct
	unmatched         []int                  // columns that nothing accounts for
	leftOut           []string
	key               []int          // the columns that hold the whole key, if any do
	owner             []record.Value // the organisation, if renamed starts with it
}

// A stop ends a load, with something to tell the sender.
type stop struct{ result Result }

func (*stop) Error() string { return "the file does not fit the dataset" }

func stopFor(problems ...Problem) *stop { return &stop{Result{Problems: problems}} }

func distinct(fields []string) []string {
	headings, seen := make([]string, len(fields)), map[string]int{}
	for i, field := range fields {
		headings[i] = strings.Join(strings.Fields(shorten(field)), " ") // as a form sends it back
		seen[headings[i]]++
		if seen[headings[i]] > 1 {
			headings[i] += fmt.Sprintf(" (%d)", seen[headings[i]])
		}
	}
	return headings
}

// match renames each column to its field, and the others to a name that a load
// passes over. So a file can fill no column but those of the dataset's fields.
func (r *reader) match(h *record.Header) *binding {
	d, sub := r.input.dataset, r.input.sub
	original, renamed := *h, *h
	original.Delimiter = cmp.Or(h.Delimiter, sub.Language.Delimiter())
	renamed.Fields = slices.Repeat([]string{record.ErrorField}, len(h.Fields))
	b := &binding{original: &original, renamed: &renamed, at: map[*dataset.Field]int{}, headings: distinct(h.Fields)}

	claims, places := map[*dataset.Field][]int{}, shape.Places(d.Options)
	for i, heading := range h.Fields {
		answer, answered := sub.Answers.Columns[b.headings[i]]
		f := d.Field(answer)
		if !answered {
			f = r.matcher.Match(heading)
		}
		switch {
		case heading == record.ErrorField:
		case slices.Contains(places, heading):
			renamed.Fields[i] = heading
		case f != nil:
			claims[f] = append(claims[f], i)
		case !answered && r.matcher.MayPass(heading) && r.used(heading):
			renamed.Fields[i] = heading
		case answered || r.matcher.Guarded(heading) || r.matcher.Ignored(heading):
			b.leftOut = append(b.leftOut, b.headings[i])
		default:
			b.unmatched, b.leftOut = append(b.unmatched, i), append(b.leftOut, b.headings[i])
		}
	}
	for f, columns := range claims {
		if len(columns) > 1 {
			b.unmatched = append(b.unmatched, columns...)
		} else {
			b.at[f], renamed.Fields[columns[0]] = columns[0], f.Name
		}
	}
	slices.Sort(b.unmatched)
	if len(d.KeyFields().Where(b.lacks)) == 0 {
		for _, f := range d.KeyFields() {
			b.key = append(b.key, b.at[f])
		}
	}
	if d.NeedsOwnerField {
		renamed.Fields = slices.Insert(renamed.Fields, 0, dataset.OwnerField)
		b.owner = []record.Value{{Kind: record.Cell, Data: []byte(sub.Org)}}
	}
	return b
}

// check asks about columns that may be a missing field under another name, and
// refuses a file that cannot do without one.
func (r *reader) check(b *binding) error {
	d := r.input.dataset
	if d.Deletes() && (b.original.Rejects || slices.Contains(b.original.Fields, record.ErrorField)) {
		return stopFor(Problem{Code: partOfFile})
	}
	if !b.original.Tabular {
		return nil
	}
	free := d.Fields.Where(b.lacks)
	var missing []Problem
	for _, f := range free.Where(func(f *dataset.Field) bool { return f.Needed }) {
		missing = append(missing, Problem{Code: missingColumn, Fields: []string{f.Name}})
	}
	switch {
	case len(free) > 0 && len(b.unmatched) > 0:
		columns, err := r.sample(b)
		return cmp.Or[error](err, &stop{Result{Question: &Question{Topic: columnsTopic, Columns: columns, Fields: free.Names()}}})
	case len(missing) > 0:
		return stopFor(missing...)
	case d.Options.Strict && len(b.unmatched) > 0:
		return stopFor(Problem{Code: report.StrictWarning, Examples: []Example{{Row: b.original.Line, Value: b.headings[b.unmatched[0]]}}})
	}
	return nil
}

// sample reads on, for a few values of each unmatched column.
func (r *reader) sample(b *binding) ([]Column, error) {
	const maxColumns, maxRows, maxExamples = 50, 100, 3
	columns := make([]Column, min(len(b.unmatched), maxColumns))
	for i := range columns {
		columns[i].Heading = b.headings[b.unmatched[i]]
	}
	for range maxRows {
		rec, err := r.Stream.Next()
		if err == io.EOF || err == nil && !slices.Equal(rec.Header.Fields, b.original.Fields) { //nolint:errorlint // a wrapped EOF is a failure
			break
		} else if err != nil {
			return nil, err
		}
		for i := 0; i < len(columns) && len(rec.Values) > 0; i++ {
			c, value := &columns[i], shorten(string(rec.Values[b.unmatched[i]].Data))
			if value != "" && len(c.Examples) < maxExamples && !slices.Contains(c.Examples, value) {
				c.Examples = append(c.Examples, value)
			}
		}
	}
	return columns, nil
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
		rec.Values = rec.Values[len(b.owner):]
	}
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
	return !ok
}

func (b *binding) cell(rec *record.Record, f *dataset.Field) record.Value {
	if at, ok := b.at[f]; ok && at < len(rec.Values) {
		return rec.Values[at]
	}
	return record.Value{}
}
