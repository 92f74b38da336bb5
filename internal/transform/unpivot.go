package transform

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// An Unpivoted field gives a row wherever it is filled.
type Unpivoted struct {
	Field int
	// IsNull reports whether a value stands for none.
	IsNull func(record.Value) bool
}

// Unpivot returns the expander that gives a row for each filled cell of some of h's
// fields. The row has the other fields, and then the cell's heading and value, under those names.
func Unpivot(h *record.Header, name, value string, fields []Unpivoted) Expander {
	u := &unpivot{source: h, fields: fields, headings: make([][]byte, len(h.Fields))}
	for _, f := range fields {
		u.headings[f.Field] = append([]byte{}, bytes.TrimSpace([]byte(h.Fields[f.Field]))...)
	}
	var names []string
	var sets []int
	for i, field := range h.Fields {
		if u.headings[i] != nil {
			continue
		}
		if slices.Contains(h.Sets, i) {
			sets = append(sets, len(names))
		}
		u.kept, names = append(u.kept, i), append(names, field)
	}
	u.header = derived(h, append(names, name, value), sets, u)
	return u
}

type unpivot struct {
	source, header *record.Header
	fields         []Unpivoted
	headings       [][]byte // by field; nil for those that are kept
	kept           []int

	rec    *record.Record
	filled []int // its fields that give rows
}

func (u *unpivot) Header() *record.Header { return u.header }

func (u *unpivot) Split(rec *record.Record) (rows, parents int, bad *report.Error) {
	u.rec, u.filled = rec, u.filled[:0]
	present := false
	for _, f := range u.fields {
		v := rec.Values[f.Field]
		present = present || v.Kind != record.Absent
		if len(bytes.TrimSpace(v.Data)) > 0 && !f.IsNull(v) {
			u.filled = append(u.filled, f.Field)
		}
	}
	if !present {
		return 0, 0, nil
	}
	return len(u.filled), 1, nil
}

func (u *unpivot) Row(i int, values []record.Value) ([]record.Value, int32, *report.Error) {
	field := u.filled[i]
	return append(u.appendKept(values), record.Value{Kind: record.Cell, Data: u.headings[field]}, u.rec.Values[field]), int32(field) + 1, nil
}

func (u *unpivot) Parent(_ int, values []record.Value) []record.Value {
	return append(u.appendKept(values), record.Value{}, record.Value{})
}

func (u *unpivot) Childless(int) bool { return len(u.filled) == 0 }

func (u *unpivot) appendKept(values []record.Value) []record.Value {
	for _, field := range u.kept {
		values = append(values, u.rec.Values[field])
	}
	return values
}

// Restore leaves the other cells empty. It keeps them, since a range may name them.
func (u *unpivot) Restore(row *record.Record) *record.Record {
	rec := *row
	rec.Header = u.source
	if row.Part == 0 {
		return &rec
	}
	rec.Values = slices.Repeat([]record.Value{{Kind: record.Blank}}, len(u.source.Fields))
	for i, field := range u.kept {
		rec.Values[field] = row.Values[i]
	}
	rec.Values[row.Part-1] = row.Values[len(row.Values)-1]
	return &rec
}

func (u *unpivot) Where(part int32) string {
	return fmt.Sprint("field ", report.Quote(u.headings[part-1]))
}
