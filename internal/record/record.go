// Package record defines what crosses the engine's stages: records, as
// sources read them, and batches, as the writer stores them.
package record

import "github.com/pgpour/pgpour/internal/report"

// A Kind says what a source knows about a value's type.
type Kind uint8

// Data is valid UTF-8 for every kind but Bytes.
const (
	Absent      Kind = iota // the record has no such field
	Null                    // an explicit null
	Blank                   // an empty, unquoted cell
	Fault                   // what a spreadsheet shows for an error, such as #N/A
	Cell                    // text from a format without types, where 12 may be a number; empty for ""
	String                  // text that its format says is a string
	Number                  // a decimal number with a point for its mark and no grouping, or NaN or [-]Infinity
	Bool                    // true or false
	JSON                    // a valid JSON array or object
	Bytes                   // raw bytes
	Date                    // 2006-01-02
	Time                    // 15:04:05[.ffffff]
	Timestamp               // 2006-01-02 15:04:05[.ffffff]
	TimestampTZ             // a Timestamp followed by an offset, such as +00:00
)

// A Value is one field of a record.
type Value struct {
	Kind Kind
	Data []byte
}

// ErrorField is the field that a rejects file adds to each row. It never
// fills a column.
const ErrorField = "_error"

// The fields that say where a row was read. A file's rows have them when an
// option asks for them.
const (
	FileField = "_file"
	LineField = "_line"
)

// Uncalculated is the Fault of a formula whose result was never saved.
const Uncalculated = "#UNCALCULATED"

// A Header names the fields of records. It is never modified: a reader that
// meets a new field hands out a new Header, with the field added at the end.
type Header struct {
	Input  int      // the input's place among the load's inputs, from 0
	File   string   // the input's name, free of secrets
	Line   int64    // where the names were read, or 0
	Fields []string // as written; they may repeat

	// Tabular is true when every record has the same fields, as in CSV and
	// workbooks, and false when records name their own, as in JSON.
	Tabular bool
	// Delimiter separates the fields of a CSV input, and is 0 for the others.
	Delimiter rune
	// SepLine is true when a CSV input starts with a line such as "sep=;", which
	// Excel does not show.
	SepLine bool
	// Rejects is true when the input is the rejects file of an earlier load.
	Rejects bool
	// Sets has the fields whose text is a list of items between commas, as a MySQL SET's is.
	Sets []int
	// Expansion is set when the records are rows that were made of the input's.
	Expansion Expansion
}

// An Expansion is a way in which one record of an input becomes several rows.
type Expansion interface {
	// Restore returns a record of the input that would give just this row.
	Restore(row *Record) *Record
	// Where says which part of its record a row is, as in `element 3 of "labels"`.
	Where(part int32) string
}

// SameFile reports whether two headers are of one file. The members of an
// archive are one input, but files of their own.
func (h *Header) SameFile(other *Header) bool { return h.Input == other.Input && h.File == other.File }

// A Record is one row of input, or the announcement of a header.
type Record struct {
	Header *Header
	// HeaderOnly marks a record that is not a row. Each input starts with one,
	// so that an input with no rows still shows its fields.
	HeaderOnly bool

	Line   int64   // where the row starts, from 1
	Values []Value // one for each of Header.Fields
	// More is true when the next row was made of the same record of the source,
	// so that the two belong in one batch.
	More bool
	// Ordinal is the same for the rows of one record, and rises from record to record. Only
	// a source.Shared sets it.
	Ordinal int64
	// Part tells the rows that an Expansion made of one record apart, from 1. It is
	// 0 for a record that could not be expanded.
	Part int32
	// Skipped marks a row that is only counted, since a filter has left it out.
	Skipped bool
	// StandsIn marks a row that --distinct passes over, and that a child may need all the same.
	// It is inserted if the table lacks its key, and is otherwise skipped.
	StandsIn bool
	// Childless marks a record that is not a row, and stands for a parent without the rows that it expands to.
	Childless bool

	// Bad is set, with its place, when the row could not be parsed. Values is
	// then empty, and Raw holds the row's text.
	Bad *report.Error
	Raw []byte
	// Flaw, with its place, makes a bad row of one that has its Values, in which a load then looks
	// for further mistakes.
	Flaw *report.Error

	// Warnings tell of what the reader passed over on its way to this record.
	Warnings []report.Warning
}

// IsRow reports whether the record is counted.
func (r *Record) IsRow() bool { return !r.HeaderOnly && !r.Childless }

// A Reader yields the records of one input.
type Reader interface {
	// Next returns the next record, or io.EOF after the last one. The record
	// and its values are valid until the following call.
	Next() (*Record, error)
	Close() error
}

// Rows is a Reader of one header's records, which it first announces.
type Rows struct {
	Header *Header
	Read   func() (*Record, error) // as Next
	Done   func()                  // if set, Close calls it

	announced bool
}

// Next returns a HeaderOnly record, and then those of Read.
func (r *Rows) Next() (*Record, error) {
	if !r.announced {
		r.announced = true
		return &Record{Header: r.Header, HeaderOnly: true}, nil
	}
	return r.Read()
}

// Close calls Done.
func (r *Rows) Close() error {
	if r.Done != nil {
		r.Done()
	}
	return nil
}
