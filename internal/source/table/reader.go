// Package table turns lines of cells, from CSV or a sheet, into records: it
// finds the header, and passes over what is not a row.
package table

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/spec"
)

// Options say where the table and its names are. They are those of package source.
type Options struct {
	spec.Options
	Columns       []string
	Known         func(field string) bool
	MaxRecord     int
	ErrorHeadings []string
	Outline       *Outline
}

// Given returns the names that stand in for a header, if there are any.
func (o Options) Given() []string {
	if len(o.Names) == 0 && o.NoHeader {
		return o.Columns
	}
	return o.Names
}

// A Reader yields the records of one table.
type Reader struct {
	opts  Options
	rows  Rows
	early []Row // read in search of the header, and not yet delivered
	err   error // what follows early

	header  *record.Header
	names   []string // by cell, and "" where no field is read from it
	cells   []int    // by field
	direct  bool     // cells and fields are the same
	trimmed bool     // some row lacked the header's trailing separator
	given   bool     // the names came from the options

	trailing bool // the rows end in a separator that the header lacks
	repeats  repeats
	footer   footer

	outline   *Outline
	announced bool
	warnings  report.Warnings
	values    []record.Value
	rec       record.Record
}

// NewReader finds the header of rows. Header gives all but its line and fields.
func NewReader(rows Rows, header record.Header, opts Options) (*Reader, error) {
	header.Tabular = true
	r := &Reader{opts: opts, rows: rows, header: &header, outline: cmp.Or(opts.Outline, new(Outline))}
	if err := r.start(); err != nil {
		return nil, err
	}
	return r, nil
}

// Next returns the next record, or io.EOF.
func (r *Reader) Next() (*record.Record, error) {
	if !r.announced {
		r.announced = true
		return r.announce(), nil
	}
	row, err := r.dataRow()
	switch {
	case err != nil && r.warnings != nil:
		return r.announce(), nil
	case err != nil:
		return nil, err
	case r.direct && len(row.Values) == len(r.names) && row.Bad == nil:
		return r.record(row.Line, row.Values), nil
	}
	return r.arrange(row), nil
}

func (r *Reader) row() (row *Row, err error) {
	switch {
	case len(r.early) > 0:
		row, r.early = &r.early[0], r.early[1:]
		return row, nil
	case r.err != nil:
		return nil, r.err
	}
	row, r.err = r.rows.Next()
	return row, r.err
}

func (r *Reader) record(line int64, values []record.Value) *record.Record {
	rec := &r.rec
	rec.Header, rec.HeaderOnly, rec.Line, rec.Values = r.header, false, line, values
	rec.Bad, rec.Raw, rec.Warnings, r.warnings = nil, nil, r.warnings, nil
	return rec
}

// announce returns a record that carries only the header and any warnings.
func (r *Reader) announce() *record.Record {
	rec := r.record(r.header.Line, nil)
	rec.HeaderOnly = true
	return rec
}

func (r *Reader) warn(code, message string, line, count int64) {
	r.warnings.Add(report.Warning{Code: code, Message: message, File: r.header.File, Line: line, Count: count})
}

// arrange makes a record of a row whose cells are not simply the fields.
func (r *Reader) arrange(row *Row) *record.Record {
	if bad := r.check(row); bad != nil {
		rec := r.record(row.Line, nil)
		rec.Bad, rec.Raw = bad.At(r.header.File, row.Line), r.rows.Text(r.inFieldOrder(row))
		return rec
	}
	r.nameFilledCells(row)
	return r.record(row.Line, r.fieldsOf(row))
}

func (r *Reader) fieldsOf(row *Row) []record.Value {
	r.values = r.values[:0]
	for _, c := range r.cells {
		r.values = append(r.values, row.cell(c))
	}
	return r.values
}

// inFieldOrder lines a bad row up with the fields, for mending.
func (r *Reader) inFieldOrder(row *Row) *Row {
	if r.trailing && len(row.Values) > 1 && row.Values[len(row.Values)-1].Kind == record.Blank {
		return &Row{Values: row.Values[:len(row.Values)-1]}
	}
	if !row.Open || row.Bad == nil {
		return row
	}
	return &Row{Values: r.fieldsOf(row)}
}

func (r *Reader) check(row *Row) *report.Error {
	n := len(row.Values)
	switch {
	case row.Bad != nil:
		if row.BadCell < len(r.names) {
			row.Bad.Column = r.names[row.BadCell]
		}
		return row.Bad
	case row.Fits(len(r.names)), row.Open && !r.given, r.opts.PadRows && n < len(r.names), r.trailing && row.trails(len(r.names)):
		return nil
	case n < len(r.names) && n == slices.Max(r.cells)+1 && (r.trimmed || row.Values[n-1].Kind != record.Blank):
		r.trimmed = true
		return nil
	case r.given:
		return report.BadRowf("%s, but --names gives %d", fields(n), len(r.names)).
			Try("name each field with --names%s", phrase.When(n < len(r.names), "; if rows leave off their last fields, use --pad-rows"))
	}
	return Misfit(n, len(r.names))
}

// Misfit returns the error for a row with the wrong number of fields.
func Misfit(got, want int) *report.Error {
	err := report.BadRowf("%s, the header has %d", fields(got), want)
	if got > want {
		return err.Try("put quotes around a value that holds the separator, or name the separator with --delimiter")
	}
	return err.Try("if rows leave off their last fields, use --pad-rows; for closing lines, --footer N; or set such rows aside with --rejects FILE")
}

func fields(n int) string {
	if n == 1 {
		return "1 field"
	}
	return strconv.Itoa(n) + " fields"
}

// nameFilledCells adds a field for each column that has a value but no name.
func (r *Reader) nameFilledCells(row *Row) {
	for c, v := range row.Values {
		if c < len(r.names) && r.names[c] != "" || isEmpty(v) {
			continue
		}
		r.names = append(r.names, make([]string, max(0, c+1-len(r.names)))...)
		r.names[c] = unnamed(c)
		header := *r.header
		header.Fields = append(header.Fields, r.names[c])
		r.header, r.cells, r.direct = &header, append(r.cells, c), false
	}
}

func unnamed(cell int) string { return "column_" + strconv.Itoa(cell+1) }

// Close does nothing: the rows belong to the caller.
func (r *Reader) Close() error { return nil }
