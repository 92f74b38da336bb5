package table

import (
	"bytes"
	"slices"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// MaxCells is the most cells that a row may have, as in Excel.
const MaxCells = 16384

// A Row is a line of cells, which may be a title, a header or data.
type Row struct {
	Line   int64
	Breaks int64 // how many line ends its cells hold
	Values []record.Value
	// Open is true when any number of blank cells follow Values, as in a sheet.
	Open bool
	// Bad says why the row cannot be loaded whatever the header is, and
	// BadCell which cell is at fault.
	Bad     *report.Error
	BadCell int
	Raw     []byte // the row as written, if it was text
}

// Rows are an input's lines of cells.
type Rows interface {
	// Next returns the next row, valid until the following call, or io.EOF.
	Next() (*Row, error)
	// Text renders a row as CSV with standard quoting.
	Text(row *Row) []byte
}

// Fits reports whether the row could lie under a header of that many cells.
func (r *Row) Fits(cells int) bool {
	return r.Bad == nil && (len(r.Values) == cells || r.Open && len(r.Values) < cells)
}

// Blank reports whether the row is nothing but separators.
func (r *Row) Blank() bool {
	for i := range r.Values {
		if r.Values[i].Kind != record.Blank {
			return false
		}
	}
	return r.Bad == nil
}

// Spaces reports whether the row is only white space, or the end-of-file mark of DOS.
func (r *Row) Spaces() bool {
	return r.Bad == nil && len(r.Raw) > 0 && len(bytes.Trim(r.Raw, " \t\x1a")) == 0
}

// Clone returns a copy that shares no memory with r.
func (r *Row) Clone() Row {
	c := *r
	c.Values = slices.Clone(r.Values)
	data := slices.Grow(slices.Clone(r.Raw), len(r.Raw))
	c.Raw = data[:len(r.Raw):len(r.Raw)]
	for i, v := range r.Values {
		data = append(data, v.Data...)
		c.Values[i].Data = data[len(data)-len(v.Data) : len(data) : len(data)]
	}
	return c
}

func (r *Row) size() int {
	n := len(r.Raw)
	for _, v := range r.Values {
		n += len(v.Data)
	}
	return n
}
