package table

import (
	"bytes"
	"slices"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/text"
)

// repeats are the lines of a header, as they come again where files were joined.
type repeats struct {
	lines []Row
	// starts has, by first byte, a bit for the length of each of their cells, so
	// that most rows cost one look.
	starts [256]uint64
}

// add notes a line, unless it has one cell, which could as well be a value.
func (h *repeats) add(row *Row) {
	if row.filled() < 2 {
		return
	}
	h.lines = append(h.lines, row.Clone())
	h.starts[text.BOM[0]] = ^uint64(0)
	for _, v := range row.Values {
		if len(v.Data) > 0 {
			h.starts[v.Data[0]] |= 1 << (len(v.Data) % 64)
		}
	}
}

// has reports whether cell may be one of the lines' cells.
func (h *repeats) has(cell []byte) bool {
	return len(cell) > 0 && h.starts[cell[0]]&(1<<(len(cell)%64)) != 0
}

func (h *repeats) mayStart(row *Row) bool { return h.has(row.cell(row.first()).Data) }

func (r *Reader) repeatsHeader(row *Row) bool {
	return r.repeats.mayStart(row) && slices.ContainsFunc(r.repeats.lines, func(line Row) bool {
		for c := range max(len(row.Values), len(line.Values)) {
			if !bytes.Equal(row.unmarked(c), line.cell(c).Data) {
				return false
			}
		}
		return true
	})
}

// isOtherHeader reports whether row is mostly the header's names, as the header of
// another export would be. Who says where the header is, is not asked again,
// unless a front end has that from a person who could not know what else it settles.
func (r *Reader) isOtherHeader(row *Row) bool {
	if r.opts.SkipRows != nil && r.opts.Outline == nil || !r.repeats.mayStart(row) {
		return false
	}
	header := &r.repeats.lines[0]
	shared := header.shares(row)
	return shared > 1 && 2*shared > min(row.filled(), header.filled()) && !looksLikeData(row, nil)
}

func (r *Reader) otherHeader(row *Row) *report.Error {
	return report.Failuref("%s looks like the header of another table, with other columns", row.quote()).
		Because(report.SecondTable, row.text()).At(r.header.File, row.Line).
		Try("load the two tables as separate files; if this line is data, use --skip-rows %d", r.header.Line-1)
}

// unmarked returns cell c without the byte order mark of a file that was joined on.
func (r *Row) unmarked(c int) []byte {
	if marked, ok := bytes.CutPrefix(r.cell(c).Data, []byte(text.BOM)); ok {
		return bytes.Trim(marked, `"`)
	}
	return r.cell(c).Data
}

// shares returns how many of r's distinct cells other has too.
func (r *Row) shares(other *Row) int {
	names := make(map[string]bool, len(r.Values))
	for _, v := range r.Values {
		names[string(v.Data)] = !isEmpty(v)
	}
	n := 0
	for c := range other.Values {
		if name := other.unmarked(c); names[string(name)] {
			n++
			delete(names, string(name))
		}
	}
	return n
}
