package submission

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/portal/change"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
)

// A rowInput is a RowWrite as a load sees it: a file of one row, with the dataset's fields.
type rowInput struct {
	source.Once
	dataset *dataset.Dataset
	org     string
	options spec.Options
	values  []record.Value // one for each field
	// changed are the fields that get a value which is not the stored one.
	changed dataset.Fields
	// mistakes are those that show without the table. The load then looks for the others.
	mistakes []Mistake
}

// flawed is the cause that the load is given for a row with such mistakes.
const flawed report.Code = "flawed"

// newRowInput returns the input that adds a row, or that changes the one with the values was.
func newRowInput(w RowWrite, was change.Values) *rowInput {
	d, o := w.Dataset, w.Dataset.OptionsFor(w.Org).WithoutDeleting().WithoutReshaping()
	o.Where, o.PlainValues, o.Strict, o.MaxRejects = d.Filter(), true, false, nil
	in := &rowInput{dataset: d, org: w.Org, options: o}
	for _, name := range slices.Sorted(maps.Keys(w.Values)) {
		if d.Field(name) == nil {
			in.mistakes = append(in.mistakes, mistake(unknownField, shorten(name)))
		}
	}
	for i, f := range d.Fields {
		if !f.Lookup && f.Type.Category == 'N' { // there is no preview to show it rounded
			in.options.Exact = append(slices.Clip(in.options.Exact), f.Name)
		}
		if was == nil {
			in.values = append(in.values, in.newValue(f, w))
		} else {
			in.values = append(in.values, in.nextValue(f, w, was[i]))
		}
	}
	if was != nil {
		in.requireFiltered()
		in.options.OnMissing = spec.Skip
		in.spareComputed()
		in.spareTotals()
	} else if len(o.Key) > 0 {
		in.onlyAdd()
	}
	return in
}

// onlyAdd has the load leave a stored row alone, unless that is soft-deleted.
func (in *rowInput) onlyAdd() {
	d, o := in.dataset, &in.options
	o.OnConflict, o.Newer, o.UpdateColumns, o.OnUpdate, o.UpdateIf = spec.Skip, "", nil, nil, ""
	if d.KeepsRows() {
		o.OnConflict, o.UpdateIf = spec.Update, "NOT ("+d.Live("old")+")"
	}
	if len(o.History) > 0 {
		o.Newer = d.Options.Newer // for the version's time
	}
	if d.Options.SoftDelete != "" {
		o.SoftDelete, o.DeleteMissing, o.DeleteWhere = d.Options.SoftDelete, true, "false"
	}
}

func (in *rowInput) newValue(f *dataset.Field, w RowWrite) record.Value {
	given := w.Values[f.Name]
	_, shown := f.Default()
	switch {
	case given.Kind == record.Absent && f.Required:
		return record.Value{Kind: record.Null} // so that it is among the mistakes, and not left to a default
	case given.Kind == record.Blank && w.Typed && shown && f.Column.NotNull: // its default was shown, and has been taken out
		return record.Value{Kind: record.Null}
	case given.Kind == record.Blank && w.Typed && f.Column != nil && f.Column.Default != "" && !shown && !f.Required:
		return record.Value{}
	}
	return in.take(f, given)
}

func (in *rowInput) nextValue(f *dataset.Field, w RowWrite, was *string) record.Value {
	given, effect := w.Values[f.Name], in.dataset.EffectOf(f)
	stays := given.Kind == record.Absent || given.Is(f, was, w.Typed)
	if effect == dataset.Combines && (w.Typed || w.Combine) {
		stays = given.Kind == record.Absent || given.Kind == record.Blank
	}
	switch {
	case stays && effect == dataset.Combines:
		return record.Value{}
	case stays:
		return in.unchanged(f, was)
	case effect == dataset.Fixed:
		in.mistakes = append(in.mistakes, mistake(fixedField, f.Name))
		return storedValue(f, was)
	case given.Kind == record.Blank && f.Column != nil && f.Column.NotNull && f.Column.Default != "": // which a load takes for absent
		given.Kind = record.Null
	}
	in.changed = append(in.changed, f)
	return in.take(f, given)
}

// unchanged leaves out a value that stays as it is, unless the update consults it or a
// rule over several fields is to be reported with the other mistakes. The text of a
// stored value need not read back as the same, so it must not be written then.
func (in *rowInput) unchanged(f *dataset.Field, was *string) record.Value {
	d, o := in.dataset, in.options
	special := was != nil && slices.Contains([]string{"infinity", "-infinity", "nan"}, strings.ToLower(*was)) // which PlainValues refuses
	if !d.Consulted(f) && (special || !d.SharesRule(f)) {
		return record.Value{}
	}
	cleaned := was != nil && (len(o.Null) > 0 || o.Trim && *was != strings.TrimSpace(*was))
	if cleaned && d.EffectOf(f) == dataset.Replaces && !d.SetOnUpdate(f) && !d.Names(o.Newer, f.Column.Name) {
		in.spare(f.Column)
	}
	return storedValue(f, was)
}

// spare has the update leave a column as it is.
func (in *rowInput) spare(c *catalog.Column) {
	onUpdate := map[string]string{}
	maps.Copy(onUpdate, in.options.OnUpdate)
	onUpdate[c.Name] = "old." + c.SQL()
	in.options.OnUpdate = onUpdate
}

// spareTotals keeps a change to other fields from counting a stored value again in a
// total, or a missing one from making it NULL. Nobody is asked about such a column.
func (in *rowInput) spareTotals() {
	d := in.dataset
	for _, f := range d.Fields {
		for _, total := range d.Accumulates(f) {
			if !slices.ContainsFunc(in.changed, func(other *dataset.Field) bool { return slices.Contains(d.Accumulates(other), total) }) {
				in.spare(total)
			}
		}
	}
}

func storedValue(f *dataset.Field, text *string) record.Value {
	switch {
	case text == nil:
		return record.Value{Kind: record.Null}
	case f.Type.Category == 'N':
		return record.Value{Kind: record.Number, Data: []byte(*text)}
	}
	return record.Value{Kind: record.Cell, Data: []byte(*text)}
}

func (in *rowInput) take(f *dataset.Field, given Given) record.Value {
	if given.Doubt == nil || slices.Contains(in.options.Null, string(given.Data)) {
		return given.Value
	}
	m := mistake(given.Doubt.Code, f.Name)
	m.Readings = given.Doubt.Readings
	in.mistakes = append(in.mistakes, m)
	return record.Value{}
}

// requireFiltered makes a change of a row give the values that where reads, and that are not stored.
func (in *rowInput) requireFiltered() {
	for _, f := range in.dataset.Fields.Where(in.dataset.Filters) {
		if f.Column == nil && len(in.changed) > 0 && !slices.Contains(in.changed, f) {
			in.mistakes = append(in.mistakes, mistake(required, f.Name))
		}
	}
}

// spareComputed keeps an update from computing a column out of fields that are not
// stored, and not given either. If another of its fields changes, those are required.
func (in *rowInput) spareComputed() {
	d, o := in.dataset, &in.options
	o.Compute, o.Map = maps.Clone(o.Compute), maps.Clone(o.Map)
	for _, f := range d.Fields.Where(func(f *dataset.Field) bool { return f.Column == nil }) {
		for _, column := range d.Computes(f) {
			changing := in.changed.Where(func(other *dataset.Field) bool { return slices.Contains(d.Computes(other), column) })
			switch {
			case d.Filters(f), slices.ContainsFunc(changing, func(other *dataset.Field) bool { return other.Column == nil }):
			case len(changing) > 0 || d.Names(o.Newer, column) && len(in.changed) > 0:
				in.mistakes = append(in.mistakes, mistake(required, f.Name))
			default:
				delete(o.Compute, column)
				delete(o.Map, column)
				o.Ignore = append(slices.Clip(o.Ignore), f.Name)
				o.UpdateColumns = slices.DeleteFunc(slices.Clone(o.UpdateColumns), func(name string) bool { return d.Names(name, column) })
			}
		}
	}
}

func (in *rowInput) Name() string { return "form" }

// Reopens is true, since a load reads its input again when the table has changed.
func (in *rowInput) Reopens() bool { return true }

func (in *rowInput) Open(_ context.Context, _ source.Options, index int) (record.Reader, error) {
	header := &record.Header{Input: index, File: in.Name(), Fields: in.dataset.Fields.Names()}
	rec := &record.Record{Header: header, Line: 1, Values: slices.Clone(in.values)}
	if in.dataset.NeedsOwnerField {
		header.Fields, rec.Values = append(header.Fields, dataset.OwnerField), append(rec.Values, record.Value{Kind: record.Cell, Data: []byte(in.org)})
	}
	if len(in.mistakes) > 0 {
		rec.Flaw = report.BadRowf("the row has mistakes").Because(flawed).At(header.File, rec.Line)
	}
	return &record.Rows{Header: header, Read: func() (next *record.Record, err error) {
		if next, rec = rec, nil; next == nil {
			return nil, io.EOF
		}
		return next, nil
	}}, nil
}

// isOmitted reports whether where has left the batch's row out, or has failed on its values,
// which is the one way for it to be bad with neither a column nor a cause.
func (in *rowInput) isOmitted(batch *record.Batch) bool {
	bad := batch.Bad[0]
	return batch.Rows[0].Skipped || in.options.Where != "" && bad != nil && bad.Column == "" && bad.Code == ""
}

// refusal returns all the mistakes of the row, which a load has rejected.
func (in *rowInput) refusal(bad *report.Error) error {
	d, b := in.dataset, &binding{at: map[*dataset.Field]int{}}
	for i, f := range d.Fields {
		b.at[f] = i
	}
	all := slices.Clone(in.mistakes)
	add := func(p Problem) {
		p.Count, p.Examples = 0, nil
		// A value that could not be read is not also missing, or in breach of a rule.
		if !slices.ContainsFunc(all, func(m Mistake) bool {
			return m.sameCause(p) || p.Code != brokenRule && len(p.Fields) > 0 && slices.Equal(m.Fields, p.Fields)
		}) {
			all = append(all, Mistake{Problem: p})
		}
	}
	for _, e := range bad.Mistakes() {
		switch p := classify(d, e, b, &record.Record{Header: new(record.Header), Values: in.values}); {
		case isAmbiguity(e):
			add(Problem{Code: unclear, Fields: p.Fields})
		case e.Code != flawed:
			add(p)
		}
	}
	for i, f := range d.Fields { // behind a trigger or a view, the load finds only the first
		if kind := in.values[i].Kind; f.Required && (kind == record.Null || kind == record.Blank && !slices.Contains(in.options.KeepEmpty, f.Name)) {
			add(Problem{Code: required, Fields: []string{f.Name}})
		}
	}
	place := func(m Mistake) int {
		return slices.IndexFunc(d.Fields, func(f *dataset.Field) bool { return slices.Contains(m.Fields, f.Name) })
	}
	slices.SortStableFunc(all, func(a, b Mistake) int { return cmp.Compare(place(a), place(b)) })
	return refusal(all...)
}

// setAside makes a mistake of a column's value that can be read in several ways, which stops
// a load. It reports whether it has thereby taken a value out of the row.
func (in *rowInput) setAside(column string) (taken bool) {
	d := in.dataset
	fields := d.Fields.Where(func(f *dataset.Field) bool {
		return f.Column != nil && f.Column.Name == column || slices.Contains(d.Computes(f), column)
	})
	in.mistakes = append(in.mistakes, mistake(unclear, fields.Names()...))
	for _, f := range fields {
		value := &in.values[slices.Index(d.Fields, f)]
		taken, *value = taken || value.Kind != record.Absent, record.Value{}
	}
	return taken
}

// isAmbiguity reports whether a load would ask how to read a value.
func isAmbiguity(e *report.Error) bool {
	return slices.Contains([]report.Code{report.AmbiguousDate, report.AmbiguousDecimal, report.AmbiguousEpoch, report.AmbiguousPercent, report.AmbiguousZone}, e.Code)
}
