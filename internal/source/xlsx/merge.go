package xlsx

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/table"
)

// mostMerges bounds the memory that a sheet's merged ranges take, at 12 bytes each.
const mostMerges = 4 << 20

// An area is a range of merged cells.
type area struct {
	top, bottom int32 // rows, from 1
	first, last int16 // columns, from 0
}

// A merge is an area that the sheet has come to, with the value of its first cell.
type merge struct {
	area
	value record.Value
}

// readMerges returns a sheet's merged ranges from the top down. They are listed
// after its rows, which are therefore unpacked twice, but parsed only once.
func (w *workbook) readMerges(name string) (areas []area, err error) {
	p, err := w.open(name)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	for {
		found, err := p.skipTo("mergeCell")
		if !found {
			slices.SortStableFunc(areas, func(a, b area) int { return cmp.Compare(a.top, b.top) })
			return areas, err
		}
		if err := p.next(); err != nil {
			return nil, err
		}
		if a, ok := parseArea([]byte(p.attribute("ref"))); ok && p.opens("mergeCell") {
			areas = append(areas, a)
		}
		if len(areas) > mostMerges {
			return nil, tooLarge("the sheet has more merged ranges than the limit of %d", mostMerges)
		}
	}
}

// skipTo passes over the text before the next tag whose name may start with
// name, without parsing it. It reports false at the end of the part.
func (p *part) skipTo(name string) (found bool, err error) {
	const longestPrefix = 32
	for {
		data := p.buf.Bytes()
		if i := bytes.Index(data, []byte(name)); i >= 0 {
			start := bytes.LastIndexAny(data[:i], "<> ")
			if start >= 0 && data[start] == '<' && data[start+1] != '!' && (start == i-1 || data[i-1] == ':') {
				p.buf.Skip(start)
				return true, nil
			}
			p.buf.Skip(i + len(name))
			continue
		}
		p.buf.Skip(max(0, len(data)-len(name)-longestPrefix))
		if err := p.buf.Fill(); err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
}

// parseArea reads a range such as A2:B5.
func parseArea(reference []byte) (area, bool) {
	rowOf := func(cell []byte) int { return index(bytes.TrimLeftFunc(cell, func(r rune) bool { return r > '9' })) }
	from, to, _ := bytes.Cut(bytes.ReplaceAll(reference, []byte("$"), nil), []byte(":"))
	first, last, top, bottom := columnOf(from), columnOf(to), rowOf(from), rowOf(to)
	ok := 0 <= first && first <= last && last < table.MaxCells && 0 < top && top <= bottom
	return area{int32(top), int32(bottom), int16(first), int16(last)}, ok
}

// fillMerged gives the row the value of each merged cell that reaches into it, in
// that cell's first column. A row that has nothing of its own stays blank.
func (s *sheet) fillMerged() error {
	line, blank := s.row.Line, s.row.Blank()
	s.merges = slices.DeleteFunc(s.merges, func(m merge) bool { return int64(m.bottom) < line })
	for ; len(s.areas) > 0 && int64(s.areas[0].top) <= line; s.areas = s.areas[1:] {
		m := merge{area: s.areas[0], value: record.Value{Kind: record.Blank}}
		if int64(m.top) == line && int(m.first) < len(s.row.Values) && m.bottom > m.top {
			m.value = s.row.Values[m.first]
			m.value.Data = bytes.Clone(m.value.Data)
			s.mergedSize += len(m.value.Data)
		}
		if len(m.value.Data) > longestCell || s.mergedSize > maxRow {
			return errRepeatedText().At("", line)
		}
		if int64(m.bottom) >= line {
			s.merges = append(s.merges, m)
		}
		if len(s.merges) > table.MaxCells {
			return errors.New("merged ranges overlap")
		}
	}
	s.row.Spans, s.mergedSize = s.row.Spans[:0], 0
	for _, m := range s.merges {
		s.row.Spans = append(s.row.Spans, table.Span{First: int(m.first), Last: int(m.last), Top: int64(m.top)})
		s.mergedSize += len(m.value.Data)
		if int64(m.top) < line && !blank && (len(m.value.Data) > 0 || int(m.first) < len(s.row.Values)) {
			s.set(int(m.first), m.value)
		}
	}
	return nil
}

func tooLarge(format string, args ...any) *report.Error {
	return report.Failuref(format, args...).Because(report.OversizedCell).Try("save the sheet as CSV")
}

func errRepeatedText() *report.Error {
	return tooLarge("the sheet repeats a text that is longer than a spreadsheet's cell can hold")
}
