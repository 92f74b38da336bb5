package transform

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/scalar"
)

// An Exploded array is a field, or lies within one.
type Exploded struct {
	Name  string // as the user wrote it
	Field int    // or -1, if the records lack it
	// Steps lead from the field to the elements, so the last one is Each.
	Steps []Step
	// IsNull reports whether the field's value stands for none.
	IsNull func(record.Value) bool
	// Found is called for each record that has the array, even an empty or a null one.
	Found func()
}

// Explode returns the expander that gives a row for each element of an array of h's
// records. In the row, each array on the way is replaced by the element that leads there.
func Explode(h *record.Header, array Exploded) Expander {
	e := &explode{Exploded: array, source: h, isSet: slices.Contains(h.Sets, array.Field), walker: walker{steps: array.Steps}}
	e.header = derived(h, h.Fields, slices.DeleteFunc(slices.Clone(h.Sets), func(field int) bool { return field == array.Field }), e)
	return e
}

type explode struct {
	Exploded
	source, header *record.Header
	isSet          bool
	walker         walker
	arrays         *pgtype.Map // made on first use

	rec               *record.Record
	text              []byte // its field, as JSON
	untyped           bool   // its elements were not JSON, so that 12 may be a number
	element, unquoted []byte
}

func (e *explode) Header() *record.Header { return e.header }

func (e *explode) Split(rec *record.Record) (rows, parents int, bad *report.Error) {
	if e.Field < 0 || rec.Values[e.Field].Kind == record.Absent {
		return 0, 0, nil
	}
	v := rec.Values[e.Field]
	e.rec, e.text, e.untyped = rec, bytes.TrimSpace(v.Data), false
	switch {
	case len(e.text) == 0 || e.IsNull(v):
		e.text = []byte("null")
	case v.Kind == record.JSON:
	case e.isSet:
		e.setItems(bytes.Split(v.Data, []byte(",")))
	case len(e.Steps) == 1 && e.text[0] == '{' && e.readLiteral():
	case !jsontext.Value(e.text).IsValid(scalar.Lenient...):
		return 0, 0, e.noArray(v.Data)
	}
	rows, parents, stray := e.walker.walk(e.text)
	if stray != nil {
		return 0, 0, e.noArray(stray)
	}
	if parents > 0 {
		e.Found()
	}
	return rows, parents, nil
}

func (e *explode) noArray(text []byte) *report.Error {
	return report.BadRowf("--explode %s needs an array, and finds %s", e.Name, report.Quote(text)).Try(`write it as in ["a", "b"] or {a,b}`)
}

// readLiteral reads the text as PostgreSQL's array, of any dimensions, unless it is a JSON object.
func (e *explode) readLiteral() bool {
	if e.arrays == nil {
		e.arrays = pgtype.NewMap()
	}
	var items pgtype.FlatArray[[]byte]
	isObject := len(e.text) > len("{}") && jsontext.Value(e.text).IsValid(scalar.Lenient...)
	if isObject || e.arrays.Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, e.text, &items) != nil {
		return false
	}
	e.setItems(items)
	return true
}

// setItems makes the text an array of strings, with null for nil.
func (e *explode) setItems(items [][]byte) {
	text := []byte{'['}
	for i, item := range items {
		if i > 0 {
			text = append(text, ',')
		}
		if item == nil {
			text = append(text, "null"...)
		} else {
			text = scalar.AppendString(text, item)
		}
	}
	e.text, e.untyped = append(text, ']'), true
}

func (e *explode) Row(i int, values []record.Value) (_ []record.Value, part int32, bad *report.Error) {
	values = append(values, e.rec.Values...)
	e.element = e.walker.appendRow(e.element[:0], e.text, i)
	v, unquoted, err := convert.FromJSON(e.element, e.unquoted)
	if err != nil {
		v, bad = record.Value{Kind: record.JSON, Data: e.element}, report.BadRowf("%s holds half of a surrogate pair, which is no character", report.Quote(e.element))
	}
	if e.untyped && v.Kind == record.String {
		v.Kind = record.Cell
	}
	values[e.Field], e.unquoted = v, unquoted
	return values, int32(i) + 1, bad
}

// Parent lacks the field, unless the array lies deeper in it.
func (e *explode) Parent(i int, values []record.Value) []record.Value {
	values = append(values, e.rec.Values...)
	values[e.Field] = record.Value{}
	if len(e.Steps) > 1 {
		e.element = e.walker.appendParent(e.element[:0], i)
	}
	if len(e.Steps) > 1 && e.element[0] == '{' {
		values[e.Field] = record.Value{Kind: record.JSON, Data: e.element}
	}
	return values
}

func (e *explode) Childless(i int) bool { return e.walker.parents[i].childless }

// Restore gives each array its one element.
func (e *explode) Restore(row *record.Record) *record.Record {
	rec := *row
	rec.Header = e.source
	if row.Part > 0 {
		rec.Values = slices.Clone(row.Values)
		rec.Values[e.Field] = record.Value{Kind: record.JSON, Data: enclose(scalar.AppendJSON(nil, row.Values[e.Field]), e.Steps)}
	}
	return &rec
}

func (e *explode) Where(part int32) string { return fmt.Sprintf("element %d of %s", part, e.Name) }
