package table

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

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
	// Spans are the merged cells that reach into the row.
	Spans []Span

	data []byte // what a copy's Values and Raw are parts of
}

// A Span is a merged cell. Its value is in the column First of each of its rows.
type Span struct {
	First, Last int   // columns, from 0
	Top         int64 // the line where it starts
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

// trails reports whether the row is that many cells and one more separator.
func (r *Row) trails(cells int) bool {
	return r.Bad == nil && len(r.Values) == cells+1 && r.Values[cells].Kind == record.Blank
}

// Suits reports whether the row fits under header, or could be made to.
func (r *Row) Suits(header *Row, opts Options) bool {
	cells := len(header.Values)
	return r.Fits(cells) || r.trails(cells) || opts.PadRows && r.Bad == nil && len(r.Values) < cells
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
func (r *Row) Clone() (c Row) {
	c.copyFrom(r)
	return c
}

// copyFrom makes r a copy of other, in the memory that r has.
func (r *Row) copyFrom(other *Row) {
	values, spans, data := r.Values[:0], r.Spans[:0], slices.Grow(r.data[:0], other.size())
	*r = *other
	data = append(data, other.Raw...)
	if other.Raw != nil {
		r.Raw = slices.Clip(data)
	}
	for _, v := range other.Values {
		data = append(data, v.Data...)
		values = append(values, record.Value{Kind: v.Kind, Data: slices.Clip(data[len(data)-len(v.Data):])})
	}
	r.Values, r.Spans, r.data = values, append(spans, other.Spans...), data
}

func (r *Row) size() int {
	n := len(r.Raw)
	for _, v := range r.Values {
		n += len(v.Data)
	}
	return n
}

// cell returns cell c, which is blank beyond the row.
func (r *Row) cell(c int) record.Value {
	if c < 0 || c >= len(r.Values) {
		return record.Value{Kind: record.Blank}
	}
	return r.Values[c]
}

// first returns the first column that is filled, or else the row's length.
func (r *Row) first() int {
	c := 0
	for c < len(r.Values) && isEmpty(r.Values[c]) {
		c++
	}
	return c
}

func (r *Row) filled() int {
	n := 0
	for _, v := range r.Values {
		if !isEmpty(v) {
			n++
		}
	}
	return n
}

// endsAt reports whether no cell after that one is filled.
func (r *Row) endsAt(cell int) bool {
	for c := len(r.Values) - 1; c > cell; c-- {
		if !isEmpty(r.Values[c]) {
			return false
		}
	}
	return true
}

// lastOf returns the last column that is merged with column c.
func (r *Row) lastOf(c int) int {
	if i := slices.IndexFunc(r.Spans, func(s Span) bool { return s.First == c }); i >= 0 {
		return r.Spans[i].Last
	}
	return c
}

// fillsGapOf reports whether the row has a cell where header has none.
func (r *Row) fillsGapOf(header *Row) bool {
	for c, v := range r.Values {
		if !isEmpty(v) && isEmpty(header.cell(c)) && (header.Open || c < len(header.Values)) {
			return true
		}
	}
	return false
}

// apartFrom reports whether an empty row lies between r and the row above it.
func (r *Row) apartFrom(above *Row) bool { return r.Line > above.Line+1+above.Breaks }

// text returns the start of the row, for a message.
func (r *Row) text() string {
	const enough = 200
	var text []byte
	for _, v := range r.Values {
		if !isEmpty(v) && len(text) < enough {
			text = append(append(text, ", "...), v.Data[:min(len(v.Data), enough)]...)
		}
	}
	return strings.ToValidUTF8(strings.TrimPrefix(string(text), ", "), "")
}

func (r *Row) quote() string { return report.Quote([]byte(r.text())) }

func isEmpty(v record.Value) bool {
	return len(v.Data) == 0 || (v.Data[0] <= ' ' || v.Data[0] >= utf8.RuneSelf) && len(bytes.TrimSpace(v.Data)) == 0
}
