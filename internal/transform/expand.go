package transform

import (
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// An Expander makes rows of the records that have one header.
type Expander interface {
	// Header returns that of the rows.
	Header() *record.Header
	// Split starts on a record, and returns how many rows it gives, and how many parents
	// it has. The error, which has no place, makes a bad row of the record.
	Split(rec *record.Record) (rows, parents int, bad *report.Error)
	// Row appends the values of the record's row i, which are valid until the next call,
	// and returns its record.Record.Part.
	Row(i int, values []record.Value) (_ []record.Value, part int32, bad *report.Error)
	// Parent is Row for parent i, which has the values that its rows share.
	Parent(i int, values []record.Value) []record.Value
	// Childless reports whether parent i gives no row.
	Childless(i int) bool
}

// Parents says which parents an expansion hands out beside the rows. A parent is a record, or
// an element on the way to a nested array, that has what is to be expanded, even if that is empty.
type Parents int

// The choices of Parents.
const (
	NoParents Parents = iota
	ChildlessParents
	AllParents
)

// Expand returns a reader of the rows that r's records give, by the expander that bind
// returns for each header. A record's parents come before its rows.
func Expand(r record.Reader, bind func(*record.Header) (Expander, error), wanted Parents) record.Reader {
	return &expansion{Reader: r, bind: bind, wanted: wanted}
}

type expansion struct {
	record.Reader
	bind   func(*record.Header) (Expander, error)
	wanted Parents

	header   *record.Header // of the records
	expander Expander

	source     *record.Record
	rows, next int   // of source
	parents    []int // those of source that are yet to be handed out
	warnings   []report.Warning
	row        record.Record
	values     []record.Value
}

func (e *expansion) Next() (*record.Record, error) {
	for e.next >= e.rows && len(e.parents) == 0 {
		if rec, err := e.read(); rec != nil || err != nil {
			return rec, err
		}
	}
	row := &e.row
	row.Warnings, row.Flaw, e.warnings = e.warnings, e.source.Flaw, nil
	last := len(e.parents) - 1
	if row.Childless = last >= 0; row.Childless {
		e.values, e.parents = e.expander.Parent(e.parents[last], e.values[:0]), e.parents[:last]
	} else {
		e.fill(row)
	}
	row.Values = e.values
	return row, nil
}

// read starts on the next record. It returns what stands for one that gives nothing, if anything does.
func (e *expansion) read() (_ *record.Record, err error) {
	e.rows, e.next = 0, 0
	if e.source, err = e.Reader.Next(); err != nil {
		return nil, err
	}
	rec := e.source
	if rec.Header.Expansion != nil { // its source has seen to that
		return rec, nil
	}
	if rec.Header != e.header {
		if e.expander, err = e.bind(rec.Header); err != nil {
			return nil, err
		}
		e.header = rec.Header
	}
	e.row = *rec
	e.row.Header = e.expander.Header()
	if rec.HeaderOnly || rec.Bad != nil {
		return &e.row, nil
	}
	rows, parents, bad := e.expander.Split(rec)
	if bad != nil {
		e.row.Bad = bad.At(rec.Header.File, rec.Line)
		return &e.row, nil
	}
	for i := range parents {
		if e.wanted == AllParents || e.wanted == ChildlessParents && e.expander.Childless(i) {
			e.parents = append(e.parents, i)
		}
	}
	if rows+len(e.parents) == 0 && len(rec.Warnings) > 0 {
		e.row.HeaderOnly, e.row.Values = true, nil
		return &e.row, nil
	}
	e.rows, e.warnings = rows, rec.Warnings
	return nil, nil
}

// fill makes row the record's next one.
func (e *expansion) fill(row *record.Record) {
	if e.values, row.Part, row.Bad = e.expander.Row(e.next, e.values[:0]); row.Bad != nil {
		row.Bad.At(row.Header.File, row.Line)
	}
	e.next++
	row.More = e.next < e.rows
}

// derived returns the header of the rows that an expansion makes of h's records.
func derived(h *record.Header, fields []string, sets []int, by record.Expansion) *record.Header {
	rows := *h
	rows.Fields, rows.Sets, rows.Expansion = fields, sets, by
	return &rows
}
