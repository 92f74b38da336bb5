// Package csv reads delimited text. It has a parser of its own because
// encoding/csv cannot tell "" from an empty field, and rewrites CRLF inside
// quotes.
package csv

import (
	"bytes"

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
	for start := 0; ; {
		if len(s.Delimiter) == 1 && s.Spaces == 0 && s.Quote != 0 {
			var ended bool
			values, start, ended = s.plainFields(values, data, start)
			if ended {
				row.Values, row.Raw = values, data[:start]
				return start + text.LineEnd(data[start:])
			}
		}
		v, end := s.field(data, start, len(values))
		if end < 0 || end == len(data) && !final {
			return 0
		}
		values = append(values, v)
		row.Values, row.Raw = values, data[:end]
		switch {
		case end == len(data), len(values) > table.MaxCells: // which the caller refuses
			return end
		case data[end] != s.Delimiter[0]:
			return end + text.LineEnd(data[end:])
		}
		start = s.afterDelimiter(data, end)
	}
}

// plainFields is the short cut for most of most files. It appends the fields
// from start on that have no quote or control character, while values has
// room. It returns the index of the line end, or else of the next field.
func (s *splitter) plainFields(values []record.Value, data []byte, start int) (_ []record.Value, next int, ended bool) {
	delimiter, pair := s.Delimiter[0], text.NewPair(s.Delimiter[0], s.Quote)
	for i := start; i+8 <= len(data) && len(values) < cap(values); {
		n := pair.In(data[i : i+8])
		if n == 8 {
			i += 8
			continue
		}
		i += n
		c := data[i]
		if c != delimiter && c != '\n' && c != '\r' {
			break
		}
		values = values[:len(values)+1]
		v := &values[len(values)-1]
		v.Kind, v.Data = record.Cell, data[start:i:i]
		if i == start {
			v.Kind = record.Blank
		}
		if c != delimiter {
			return values, i, true
		}
		i++
		start = i
	}
	return values, start, false
}

// field reads any field, and returns its end, or -1 if its quote is not closed.
func (s *splitter) field(data []byte, start, cell int) (record.Value, int) {
	switch {
	case s.Quote == 0:
		return s.bare(data, start)
	case start < len(data) && data[start] == s.Quote:
		return s.quotedField(data, start, cell)
	}
	if bytes.HasPrefix(data[start:], []byte(`="`)) {
		if end := text.Find(data, start+2, '"', '"') + 1; end <= len(data) && data[end-1] == '"' && s.endsField(data, end) {
			return record.Value{Kind: record.Cell, Data: unwrapped(data[start:end])}, end
		}
	}
	end := s.fieldEnd(data, start)
	if end == start {
		return record.Value{Kind: record.Blank}, end
	}
	return record.Value{Kind: record.Cell, Data: data[start:end]}, end
}

// unwrapped returns the text of ="00123", with which exports keep a spreadsheet
// from reading a number, and any other value as it is.
func unwrapped(value []byte) []byte {
	if len(value) > 2 && value[0] == '=' && value[1] == '"' && bytes.IndexByte(value[2:], '"') == len(value)-3 {
		return value[2 : len(value)-1]
	}
	return value
}

// fieldEnd returns the index of the first delimiter or line end from i on.
func (s *splitter) fieldEnd(data []byte, i int) int {
	for ; ; i++ {
		i = text.Find(data, i, s.Delimiter[0], s.Delimiter[0])
		if s.endsField(data, i) {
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

func (s *splitter) quotedField(data []byte, start, cell int) (record.Value, int) {
	value, end := s.quoted(data, start+1)
	if end < 0 {
		s.opened = start
		return record.Value{}, end
	}
	if s.endsField(data, end) {
		return record.Value{Kind: record.Cell, Data: unwrapped(value)}, end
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
		i = text.Find(data, i, s.Quote, escape)
		if i == len(data) {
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
		i = text.Find(data, i, s.Delimiter[0], s.Escape)
		if s.endsField(data, i) {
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
