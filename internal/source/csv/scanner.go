// Package csv reads delimited text. It has a parser of its own because
// encoding/csv cannot tell "" from an empty field, and rewrites CRLF inside
// quotes.
package csv

import (
	"bytes"
	"errors"
	"io"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/table"
	"github.com/pgpour/pgpour/internal/source/text"
)

// A Dialect says how fields are written.
type Dialect struct {
	Delimiter string // one character
	Quote     byte   // 0 for none
	Escape    byte   // 0 when quotes are only ever doubled
	Spaces    int    // how many spaces after a delimiter may be part of it
}

// Standard returns the dialect of RFC 4180, with another delimiter.
func Standard(delimiter rune) Dialect { return Dialect{Delimiter: string(delimiter), Quote: '"'} }

// Malformed is the kind of a cell with text after its closing quote. Its data
// is the cell as written. Only a bad row has one.
const Malformed = record.Bytes

// A splitter cuts text into rows.
type splitter struct {
	Dialect
	row     table.Row
	scratch []byte // the values that had escapes
	opened  int    // where the quote that is still open starts, or -1
}

// split reads the row that data starts with, and returns its size with its
// line end. That is 0 if the row may go on after data, which final rules out.
func (s *splitter) split(data []byte, final bool) int {
	row, values := &s.row, s.row.Values[:0]
	row.Bad, row.Breaks, s.scratch, s.opened = nil, 0, s.scratch[:0], -1
	delimiter, plain := s.Delimiter[0], len(s.Delimiter) == 1 && s.Spaces == 0
	for start := 0; ; {
		v, end := record.Value{Kind: record.Cell}, start
		if start < len(data) && (data[start] == s.Quote || s.Quote == 0) {
			if v, end = s.special(data, start, len(values)); end < 0 {
				return 0
			}
		} else {
			if end = text.Find(data, start, delimiter, delimiter); end == len(data) || !plain || data[end] != delimiter && data[end] != '\n' {
				end = s.fieldEnd(data, end)
			}
			if v.Data = data[start:end]; end == start {
				v.Kind = record.Blank
			}
		}
		if len(values) <= table.MaxCells {
			values = append(values, v)
		}
		switch {
		case end == len(data) && !final:
			return 0
		case end == len(data):
			row.Values, row.Raw = values, data
			return end
		case data[end] != delimiter:
			row.Values, row.Raw = values, data[:end]
			return end + text.LineEnd(data[end:])
		case plain:
			start = end + 1
		default:
			start = s.afterDelimiter(data, end)
		}
	}
}

// fieldEnd returns the index of the first delimiter or line end from i on.
func (s *splitter) fieldEnd(data []byte, i int) int {
	for ; ; i++ {
		if i = text.Find(data, i, s.Delimiter[0], s.Delimiter[0]); s.endsField(data, i) {
			return i
		}
	}
}

func (s *splitter) endsField(data []byte, i int) bool {
	return i == len(data) || data[i] == '\n' || data[i] == '\r' ||
		data[i] == s.Delimiter[0] && (len(s.Delimiter) == 1 || bytes.HasPrefix(data[i:], []byte(s.Delimiter)))
}

func (s *splitter) afterDelimiter(data []byte, i int) int {
	i += len(s.Delimiter)
	for n := 0; n < s.Spaces && i < len(data) && data[i] == ' '; n++ {
		i++
	}
	return i
}

// special reads a field that may hold escapes. The end is -1 if its quote is not closed.
func (s *splitter) special(data []byte, start, cell int) (record.Value, int) {
	if s.Quote == 0 {
		return s.bare(data, start)
	}
	value, end := s.quoted(data, start+1)
	if end < 0 {
		s.opened = start
		return record.Value{}, end
	}
	if s.endsField(data, end) {
		return record.Value{Kind: record.Cell, Data: value}, end
	}
	end = s.fieldEnd(data, end)
	if s.row.Bad == nil {
		s.row.BadCell = cell
		s.row.Bad = report.BadRowf("text after the closing quote in %s", report.Quote(data[start:end])).
			Try(`double each quote inside a quoted value; for \" use --escape '\', and where quotes are plain text, --quote none`)
	}
	return record.Value{Kind: Malformed, Data: data[start:end]}, end
}

// quoted returns the value that starts at i, and the index after its closing quote.
func (s *splitter) quoted(data []byte, i int) ([]byte, int) {
	escape := s.Escape
	if escape == 0 {
		escape = s.Quote
	}
	from, mark := i, len(s.scratch)
	for ; ; i++ {
		if i = text.Find(data, i, s.Quote, escape); i == len(data) {
			return nil, -1
		}
		var next byte
		if i+1 < len(data) {
			next = data[i+1]
		}
		switch c := data[i]; {
		case c == s.Quote && next == s.Quote, c == escape && c != s.Quote && (next == s.Quote || next == escape):
			s.scratch = append(append(s.scratch, data[from:i]...), next)
			i++
			from = i + 1
		case c == s.Quote:
			return s.joined(mark, data[from:i]), i + 1
		case c == '\n', c == '\r' && next != '\n':
			s.row.Breaks++
		}
	}
}

// bare reads a field of a dialect without quotes, where the escape protects
// itself, a delimiter or a line feed.
func (s *splitter) bare(data []byte, start int) (record.Value, int) {
	from, mark := start, len(s.scratch)
	i := start
	for ; ; i++ {
		if i = text.Find(data, i, s.Delimiter[0], s.Escape); s.endsField(data, i) {
			break
		}
		if s.Escape != 0 && data[i] == s.Escape && i+1 < len(data) && data[i+1] != '\r' && (data[i+1] == s.Escape || s.endsField(data, i+1)) {
			s.scratch = append(append(s.scratch, data[from:i]...), data[i+1])
			s.row.Breaks += text.Lines(data[i+1 : i+2])
			i++
			from = i + 1
		}
	}
	if i == start {
		return record.Value{Kind: record.Blank}, i
	}
	return record.Value{Kind: record.Cell, Data: s.joined(mark, data[from:i])}, i
}

// joined returns what was put in scratch since mark, followed by last.
func (s *splitter) joined(mark int, last []byte) []byte {
	if len(s.scratch) == mark {
		return last
	}
	s.scratch = append(s.scratch, last...)
	return s.scratch[mark:]
}

// Text renders row with standard quoting.
func (s *splitter) Text(row *table.Row) []byte {
	if s.Quote == '"' && s.Escape == 0 && s.Spaces == 0 && row.Raw != nil {
		return row.Raw
	}
	return AppendRow(nil, s.Delimiter, row.Values)
}

// A Scanner yields the rows of a text.
type Scanner struct {
	splitter
	buf *text.Buffer
}

// NewScanner returns a scanner over buf. Its Dialect may be changed between rows.
func NewScanner(buf *text.Buffer, dialect Dialect) *Scanner {
	return &Scanner{splitter{Dialect: dialect}, buf}
}

// Next returns the next row, valid until the following call, or io.EOF.
func (s *Scanner) Next() (*table.Row, error) {
	for {
		data := s.buf.Bytes()
		size := s.split(data, false)
		if size == 0 && len(data) > 0 && s.buf.Ended() {
			size = s.split(data, true)
		}
		if size > 0 {
			if len(s.row.Values) > table.MaxCells {
				return nil, report.Failuref("the row has more fields than the limit of %d", table.MaxCells).At("", s.buf.Line)
			}
			s.row.Line = s.buf.Line
			s.buf.Line += 1 + s.row.Breaks
			s.buf.Skip(size)
			return &s.row, nil
		}
		if err := s.buf.Fill(); err != nil {
			return nil, s.explain(err)
		}
	}
}

func (s *Scanner) explain(err error) error {
	var cause string
	switch {
	case s.opened < 0:
		return err
	case err == io.EOF: //nolint:errorlint // a wrapped EOF is a failure
		cause = "is never closed"
	case errors.Is(err, text.ErrTooLong):
		cause = "is not closed within the limit of 256 MiB for a record"
	default:
		return err
	}
	return report.Failuref("the quote that opens on this line %s", cause).
		At("", s.buf.Line+text.Lines(s.buf.Bytes()[:s.opened])).
		Try("close it, or if quotes are plain text in this file, use --quote none")
}
