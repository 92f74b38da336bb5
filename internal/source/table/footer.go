package table

import (
	"io"
	"slices"
	"unicode/utf8"

	"github.com/pgpour/pgpour/internal/report"
)

// A footer holds back the rows that may not be data if the table ends with them.
type footer struct {
	held     []Row // the oldest first
	size     int
	released int // how many of held are known to be data
	out      Row // the one of them that was delivered last

	end       int64 // the last line of the latest row
	rows      int64 // that were data
	sparse    bool  // one of them had only its first cell
	spaced    bool  // each of them came after an empty row
	heldApart int   // which of held first came after an empty row, or -1
}

// More lines of notes than this, or than earlyBytes, are taken for data.
const mostNotes = 1000

// dataRow returns the next row that is data, or io.EOF.
func (r *Reader) dataRow() (*Row, error) {
	f := &r.footer
	for f.released == 0 {
		row, err := r.row()
		switch {
		case err == io.EOF: //nolint:errorlint // a wrapped EOF is a failure
			if err := r.endTable(0); err != nil || f.released == 0 {
				return nil, r.fail(err)
			}
		case err != nil:
			return nil, err
		case r.plainlyData(row):
			f.count(f.pass(row))
			return row, nil
		case row.Blank(), (!r.direct || len(row.Values) != len(r.names)) && row.Spaces():
		case r.repeatsHeader(row):
			r.warn("repeated_header", "passed over a line that repeats the header", row.Line, 1)
			if err := r.endTable(row.Line); err != nil {
				return nil, r.fail(err)
			}
			f.end = row.Line + row.Breaks
		case r.isOtherHeader(row):
			return nil, r.fail(r.otherHeader(row))
		case r.admit(row):
			return row, nil
		}
	}
	f.out, f.held[0] = f.held[0], f.out // whose buffers are used again
	f.held = append(f.held[1:], f.held[0])[:len(f.held)-1]
	f.released--
	return &f.out, nil
}

// plainlyData is the short cut for most rows, whose first and last cells rule out all else.
func (r *Reader) plainlyData(row *Row) bool {
	if len(row.Values) < 2 || len(r.footer.held) > 0 || r.opts.Footer != nil || !r.direct {
		return false
	}
	first, last := row.Values[0].Data, row.Values[len(row.Values)-1].Data
	return len(first) > 1 && len(last) > 0 && '*' < first[0] && first[0] < utf8.RuneSelf && ' ' < last[0] && last[0] < utf8.RuneSelf &&
		first[len(first)-1] != ':' && !totalStarts[first[0]][first[1]] && !r.repeats.has(first)
}

// pass notes that a row was read, and reports whether an empty one came before it.
func (f *footer) pass(row *Row) (apart bool) {
	apart, f.end = row.Line > f.end+1, row.Line+row.Breaks
	return apart
}

// count notes that a row is data.
func (f *footer) count(apart bool) { f.rows, f.spaced = f.rows+1, apart && (f.rows == 0 || f.spaced) }

// fail ends the reading with err, or with io.EOF if that is nil.
func (r *Reader) fail(err *report.Error) error {
	if err != nil {
		r.early, r.footer.held, r.footer.released, r.err = nil, nil, 0, err
	}
	return r.err
}

// admit reports whether row is data that nothing is held before. Otherwise it
// holds the row, and releases those that the row shows to be data.
func (r *Reader) admit(row *Row) bool {
	f := &r.footer
	if n := r.opts.Footer; n != nil {
		if *n > 0 {
			f.hold(row)
			f.released = max(0, len(f.held)-*n)
		}
		return *n == 0
	}
	apart := f.pass(row)
	if len(r.cells) == 1 {
		return true // any line could be a value
	}
	lone := row.endsAt(r.cells[0])
	note := lone && (isNote(row) || len(f.held) > 0) || len(r.cells) > 2 && isLabelledNote(row)
	if !note && !isTotal(row) || len(f.held) >= mostNotes || f.size >= earlyBytes {
		f.sparse = f.sparse || lone && row.filled() > 0 || slices.ContainsFunc(f.held, func(held Row) bool { return held.endsAt(r.cells[0]) })
		f.count(apart)
		if len(f.held) == 0 {
			return true
		}
		f.hold(row)
		f.released, f.size = len(f.held), 0
		return false
	}
	if len(f.held) == 0 {
		f.heldApart = -1
	}
	if apart && f.heldApart < 0 {
		f.heldApart = len(f.held)
	}
	f.hold(row)
	return false
}

func (f *footer) hold(row *Row) {
	f.held = slices.Grow(f.held, 1)[:len(f.held)+1]
	f.held[len(f.held)-1].copyFrom(row)
	f.size += row.size()
}

// endTable settles the rows that are held at the end of the input, or before
// the line that repeats the header.
func (r *Reader) endTable(repeat int64) *report.Error {
	f := &r.footer
	if len(f.held) == 0 {
		return nil
	}
	if r.opts.Footer != nil {
		if repeat == 0 {
			r.leaveOut(f.held)
		}
		return nil
	}
	from, what := slices.IndexFunc(f.held, func(row Row) bool { return isTotal(&row) }), "a total"
	switch {
	case from >= 0 && (f.sparse || from == 0):
	case from < 0 && f.heldApart == 0 && f.rows > 0 && !f.sparse && !f.spaced && !r.opts.Deletes(): // or a sparse row would be deleted
		r.warn("notes_skipped", "passed over notes below the table, from "+f.held[0].quote(), f.held[0].Line, int64(len(f.held)))
		if repeat == 0 {
			r.outline.Footer = linesOf(f.held)
		}
		f.held, f.size = f.held[:0], 0
		return nil
	case f.rows > 0 && !f.sparse || from >= 0:
		from, what = 0, "a note or a closing line"
	case f.heldApart >= 0 && !f.spaced:
		from, what = f.heldApart, "a note or a closing line"
	default:
		f.sparse, f.released, f.size = true, len(f.held), 0
		return nil
	}
	row := &f.held[from]
	err := report.Failuref("%s at the end of the table looks like %s", row.quote(), what).
		Because(report.Footer, row.text()).At(r.header.File, row.Line)
	if repeat > 0 {
		return err.Try("another table starts on line %d, so load the two as separate files; if this is data, use --footer 0", repeat)
	}
	r.outline.Doubted = linesOf(f.held[from:])
	return err.Try("leave it out with --footer %d; if it is data, use --footer 0; either holds for every file of the load", len(f.held)-from)
}

// leaveOut warns if the first row that --footer leaves out may be data. The flag holds
// for every file, and some may have no footer.
func (r *Reader) leaveOut(rows []Row) {
	r.outline.Footer = linesOf(rows)
	if row := &rows[0]; row.filled() > 1 && !isTotal(row) {
		r.warn("footer_skipped", "--footer left out a row that may be data: "+row.quote(), row.Line, 1)
	}
}
