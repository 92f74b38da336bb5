package submission

import (
	"cmp"
	"slices"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/spec"
)

// reshape fits the options that explode, unpivot, filter and choose rows to the file's first header.
func (in *input) reshape(o *spec.Options) {
	if o.Reshapes() && len(o.Key) > 0 { // only the load then knows which rows there are, and so which share a key
		o.Distinct = cmp.Or(o.Distinct, spec.NoneOfThem)
	}
	if in.binding.wide == nil {
		o.Unpivot = ""
	}
	in.expansion = *o
}

// expand returns the rows of r's records, which count towards the limit on a file's rows.
func (in *input) expand(r record.Reader) record.Reader {
	if !in.expansion.Expands() {
		return r
	}
	return &limitedReader{shape.NewStages(in.expansion).Expand(r), in.limits.Rows}
}

type limitedReader struct {
	record.Reader
	left int64
}

func (r *limitedReader) Next() (*record.Record, error) {
	rec, err := r.Reader.Next()
	if err != nil || !rec.IsRow() {
		return rec, err
	}
	if r.left--; r.left < 0 {
		return nil, stopFor(Problem{Code: tooManyRows, Examples: []Example{{Row: rec.Line}}})
	}
	return rec, nil
}

// A wide file has a column for each value of one field, whose cells are the values of another.
type wide struct {
	name, value *dataset.Field // either is nil if the dataset has no use for it
	columns     []int
}

// wide returns nil unless the dataset unpivots, and the file has the columns for that. It
// may instead have a row for each value, as the dataset's template does.
func (r *reader) wide(h *record.Header) *wide {
	o := r.input.dataset.Options
	u, err := shape.ParseUnpivot(o.Unpivot)
	if err != nil || r.binding != nil && r.binding.wide == nil {
		return nil
	}
	columns, fault := u.Among(h, o)
	w := &wide{r.matcher.Match(u.Name), r.matcher.Match(u.Value), slices.DeleteFunc(columns, func(i int) bool { return !r.matcher.MayPass(h.Fields[i]) })}
	long := slices.ContainsFunc(h.Fields, func(heading string) bool { return w.gives(r.matcher.Match(heading)) })
	if r.binding == nil && (fault != nil || long || len(w.columns) == 0) {
		return nil
	}
	return w
}

func (w *wide) has(column int) bool { return w != nil && slices.Contains(w.columns, column) }

func (w *wide) gives(f *dataset.Field) bool {
	return w != nil && f != nil && (f == w.name || f == w.value)
}

// cell returns what a restored row, which has one of the columns filled, has for a field.
func (w *wide) cell(rec *record.Record, f *dataset.Field) record.Value {
	if !w.gives(f) {
		return record.Value{}
	}
	for _, column := range w.columns {
		switch {
		case column >= len(rec.Values) || len(rec.Values[column].Data) == 0:
		case f == w.name:
			return record.Value{Kind: record.Cell, Data: []byte(rec.Header.Fields[column])}
		default:
			return rec.Values[column]
		}
	}
	return record.Value{}
}
