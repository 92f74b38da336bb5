package transform

import (
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// An Expander makes rows of the records that have one header.
type Expander interface {
	// Header returns that of the rows.
	Header() *record.Header
	// Split starts on a record, and returns how many rows it gives, or unknown. The
	// error, which has no place, makes a bad row of the record.
	Split(rec *record.Record) (rows int, bad *report.Error)
	// Row appends the values of the record's row i, which are valid until the next call,
	// and returns its record.Record.Part. Row -1 has nothing of the expanded fields.
	Row(i int, values []record.Value) (_ []record.Value, part int32, bad *report.Error)
}

// unknown is the number of rows of a record that lacks what is to be expanded.
const unknown = -1

// Expand returns a reader of the rows that r's records give, by the expander that bind
// returns for each header. With childless, a record that is known to give none leaves a
// record.Record that says so.
func Expand(r record.Reader, bind func(*record.Header) (Expander, error), childless bool) record.Reader {
	return &expansion{Reader: r, bind: bind, childless: childless}
}

type expansion struct {
	record.Reader
	bind      func(*record.Header) (Expander, error)
	childless bool

	header   *record.Header // of the records
	expander Expander

	source     *record.Record
	rows, next int // of source
	row        record.Record
	values     []record.Value
}

func (e *expansion) Next() (*record.Record, error) {
	for e.next >= e.rows {
		if rec, err := e.read(); rec != nil || err != nil {
			return rec, err
		}
	}
	row := e.fill(e.next)
	e.next++
	row.More = e.next < e.rows
	return row, nil
}

// read starts on the next record. It returns what stands for one that has no rows, if anything does.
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
	rows, bad := e.expander.Split(rec)
	switch {
	case bad != nil:
		e.row.Bad = bad.At(rec.Header.File, rec.Line)
	case rows == 0 && e.childless:
		e.fill(-1).Childless = true
	case rows <= 0 && len(rec.Warnings) > 0:
		e.row.HeaderOnly, e.row.Values = true, nil
	default:
		e.rows = rows
		return nil, nil
	}
	return &e.row, nil
}

func (e *expansion) fill(i int) *record.Record {
	row := &e.row
	if i > 0 {
		row.Warnings, row.Flaw = nil, e.source.Flaw
	}
	if e.values, row.Part, row.Bad = e.expander.Row(i, e.values[:0]); row.Bad != nil {
		row.Bad.At(row.Header.File, row.Line)
	}
	row.Values = e.values
	return row
}

// derived returns the header of the rows that an expansion makes of h's records.
func derived(h *record.Header, fields []string, sets []int, by record.Expansion) *record.Header {
	rows := *h
	rows.Fields, rows.Sets, rows.Expansion = fields, sets, by
	return &rows
}
