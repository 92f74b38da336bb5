// Package structs reads records from Go structs, and from slices of values.
package structs

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// A field is how one exported field is found and written.
type field struct {
	name                string
	index               []int
	omitZero, omitEmpty bool
	encode              encoder
}

type reader[T any] struct {
	ctx    context.Context
	next   func() (T, error, bool)
	stop   func()
	fields []field

	item    T
	value   reflect.Value // of item
	header  *record.Header
	line    int64 // -1 before the header
	values  []record.Value
	scratch []byte
	rec     record.Record
}

// NewReader returns a record for each item of seq, whose line is its number.
// T is a struct or a pointer to one.
func NewReader[T any](ctx context.Context, seq iter.Seq2[T, error], header record.Header) (record.Reader, error) {
	t := reflect.TypeFor[T]()
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil, report.Usagef("cannot load values of type %s: it is not a struct or a pointer to one", reflect.TypeFor[T]())
	}
	fields, err := fieldsOf(t, nil, nil)
	if err != nil {
		return nil, err
	}
	if fields = withoutShadowed(fields); len(fields) == 0 {
		return nil, report.Usagef("%s has no exported fields to load", t)
	}
	return newReader(ctx, seq, header, fields)
}

// NewRowReader returns a record for each slice of seq, which has a value for each name.
func NewRowReader(ctx context.Context, names []string, seq iter.Seq2[[]any, error], header record.Header) (record.Reader, error) {
	if len(names) == 0 {
		return nil, report.Usagef("the rows have no columns")
	}
	fields := make([]field, len(names))
	for i, name := range names {
		fields[i] = field{name: name, encode: encoderFor(reflect.TypeFor[any]())}
	}
	return newReader(ctx, seq, header, fields)
}

func newReader[T any](ctx context.Context, seq iter.Seq2[T, error], header record.Header, fields []field) (record.Reader, error) {
	if seq == nil {
		return nil, report.Usagef("the sequence of rows is nil")
	}
	r := &reader[T]{ctx: ctx, fields: fields, header: &header, line: -1, values: make([]record.Value, len(fields))}
	for _, f := range fields {
		header.Fields = append(header.Fields, f.name)
	}
	r.value = reflect.ValueOf(&r.item).Elem()
	r.next, r.stop = iter.Pull2(seq)
	return r, nil
}

func fieldsOf(t reflect.Type, index []int, outer []reflect.Type) ([]field, error) {
	var fields []field
	for sf := range t.Fields() {
		tag := cmp.Or(sf.Tag.Get("db"), sf.Tag.Get("json"))
		name, options, _ := strings.Cut(tag, ",")
		inner := sf.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch path := slices.Concat(index, sf.Index); {
		case tag == "-":
		case sf.Anonymous && name == "" && inner.Kind() == reflect.Struct && ownEncoder(inner) == nil:
			if slices.Contains(outer, inner) {
				continue
			}
			promoted, err := fieldsOf(inner, path, append(outer, t))
			if err != nil {
				return nil, err
			}
			fields = append(fields, promoted...)
		case sf.IsExported():
			f := field{name: cmp.Or(name, sf.Name), index: path, encode: encoderFor(sf.Type)}
			if f.encode == nil {
				return nil, report.Usagef("cannot load field %s of type %s", sf.Name, sf.Type).Try("leave it out with the tag `db:\"-\"`")
			}
			flags := strings.Split(options, ",")
			f.omitZero, f.omitEmpty = slices.Contains(flags, "omitzero"), slices.Contains(flags, "omitempty")
			fields = append(fields, f)
		}
	}
	return fields, nil
}

// withoutShadowed drops the promoted fields that an outer one hides.
func withoutShadowed(fields []field) []field {
	return slices.DeleteFunc(slices.Clone(fields), func(f field) bool {
		return slices.ContainsFunc(fields, func(other field) bool { return other.name == f.name && len(other.index) < len(f.index) })
	})
}

func (r *reader[T]) Next() (*record.Record, error) {
	r.line++
	if r.line == 0 {
		return &record.Record{Header: r.header, HeaderOnly: true}, nil
	}
	if err := r.ctx.Err(); err != nil {
		return nil, err
	}
	item, err, ok := r.next()
	if !ok {
		return nil, io.EOF
	} else if err != nil {
		return nil, &report.Error{Message: err.Error(), File: r.header.File, Line: r.line, Err: err}
	}
	r.item = item
	r.rec = record.Record{Header: r.header, Line: r.line, Values: r.values}
	if bad := r.encode(reflect.Indirect(r.value)); bad != nil {
		raw := strings.ToValidUTF8(fmt.Sprintf("%+v", r.item), "\uFFFD")
		r.rec.Values, r.rec.Bad, r.rec.Raw = nil, bad.At(r.header.File, r.line), []byte(raw)
	}
	return &r.rec, nil
}

func (r *reader[T]) encode(item reflect.Value) *report.Error {
	if !item.IsValid() {
		return report.BadRowf("the item is a nil pointer")
	}
	if item.Kind() == reflect.Slice && item.Len() != len(r.fields) {
		return report.BadRowf("the row has %s for %s", phrase.Count(item.Len(), "value", "values"), phrase.Count(len(r.fields), "column", "columns"))
	}
	r.scratch = r.scratch[:0]
	for i := range r.fields {
		f := &r.fields[i]
		var v reflect.Value
		if item.Kind() == reflect.Slice {
			v = item.Index(i)
		} else {
			v, _ = item.FieldByIndexErr(f.index) // behind a nil embedded pointer there is none
		}
		if !v.IsValid() || f.omits(v) {
			r.values[i] = record.Value{}
			continue
		}
		data, kind, err := f.encode(r.scratch, v)
		if err != nil {
			return &report.Error{Kind: report.BadRow, Message: err.Error(), Column: f.name, Err: err}
		}
		r.values[i], r.scratch = record.Value{Kind: kind, Data: data[len(r.scratch):]}, data
	}
	return nil
}

func (f *field) omits(v reflect.Value) bool {
	if f.omitEmpty && (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) {
		return v.Len() == 0
	}
	return (f.omitZero || f.omitEmpty) && v.IsZero()
}

func (r *reader[T]) Close() error {
	r.stop()
	return nil
}
