package table

import (
	"bytes"
	"cmp"
	"io"
	"slices"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// The header is searched for in this many rows, or until they hold this many bytes.
const (
	earlyRows  = 50
	earlyBytes = 1 << 20
)

// Early returns copies of the first rows that are not blank or skipped, and
// the error that came after them, if one did.
func Early(rows Rows, opts Options) ([]Row, error) {
	var early []Row
	for size := 0; len(early) < earlyRows+opts.HeaderRows && size < earlyBytes; {
		row, err := rows.Next()
		if err != nil {
			return early, err
		}
		if row.Blank() || len(early) == 0 && row.Spaces() || opts.SkipRows != nil && row.Line <= int64(*opts.SkipRows) {
			continue
		}
		size += row.size()
		if size >= earlyBytes {
			return append(early, *row), nil // the last needs no copy, and may be huge
		}
		early = append(early, row.Clone())
	}
	return early, nil
}

func (r *Reader) start() error {
	r.early, r.err = Early(r.rows, r.opts)
	if len(r.early) == 0 {
		return r.nothing(r.opts)
	}
	r.outline.Top = linesOf(r.early)
	if first := string(r.early[0].cell(0).Data); first == record.ErrorField || slices.Contains(r.opts.ErrorHeadings, first) { // rejected rows in a workbook, which are all data
		r.opts.HeaderRows, r.opts.SkipBelowHeader, r.opts.Footer = 1, new(0), new(0)
	}
	opts := r.opts
	if n := opts.Footer; n != nil && *n < len(r.early) && r.err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
		if *n > 0 {
			r.leaveOut(r.early[len(r.early)-*n:])
		}
		r.early, r.opts.Footer = r.early[:len(r.early)-*n], new(0) // so that they have no say in the header
	}
	index, _ := FindHeader(r.early, opts)
	if index < 0 {
		r.useGivenNames(opts)
	} else if err := r.useHeader(index); err != nil {
		return err
	}
	r.trailing = r.allRowsTrail()
	for c, name := range r.names {
		if name == "" && r.hasEarlyValue(c) {
			r.names[c] = unnamed(c)
		}
		if r.names[c] != "" {
			r.cells = append(r.cells, c)
			r.header.Fields = append(r.header.Fields, r.names[c])
		}
	}
	if len(r.cells) == 0 {
		return report.Failuref("the header has no names").At(r.header.File, r.header.Line).Try("give them with --names")
	}
	r.direct = len(r.cells) == len(r.names)
	return nil
}

// allRowsTrail reports whether the early rows end in a separator too many. Were
// it only some, a value of theirs might rather hold a separator.
func (r *Reader) allRowsTrail() bool {
	trail := 0
	for _, row := range r.early {
		if row.trails(len(r.names)) {
			trail++
		} else if row.Fits(len(r.names)) && !r.repeatsHeader(&row) && !row.endsAt(0) && !isTotal(&row) {
			return false
		}
	}
	return trail > 0
}

func (r *Reader) hasEarlyValue(cell int) bool {
	return slices.ContainsFunc(r.early, func(row Row) bool {
		return (row.Open || row.Fits(len(r.names)) || r.opts.PadRows && len(row.Values) < len(r.names)) && cell < len(row.Values) && !isEmpty(row.Values[cell])
	})
}

func (r *Reader) nothing(opts Options) error {
	switch {
	case r.err != io.EOF: //nolint:errorlint // a wrapped EOF is a failure
		return r.err
	case opts.SkipRows != nil && *opts.SkipRows > 0:
		return report.Failuref("nothing is left after line %d", *opts.SkipRows).At(r.header.File, 0).Try("check --skip-rows")
	}
	return report.Failuref("the input is empty").Because(report.EmptyInput).At(r.header.File, 0)
}

func (r *Reader) useGivenNames(opts Options) {
	r.names, r.given = slices.Clone(opts.Given()), opts.Given() != nil
	if r.given {
		return
	}
	for c := range r.early[0].Values {
		r.names = append(r.names, unnamed(c))
	}
}

// useHeader takes the names from the header that has the row at index, and passes
// over all that is above the data.
func (r *Reader) useHeader(index int) error {
	rows := r.early
	top, end := extent(rows, index, r.opts)
	if end > len(rows) {
		return r.unlessFailed(report.Failuref("the input ends within the header").At(r.header.File, rows[top].Line).Try("check --header-rows"))
	}
	r.header.Line, r.names = rows[top].Line, joinNames(rows[top:end], r.opts.Known)
	r.outline.Titles, r.outline.Header, r.outline.Labels = r.outline.Top[:top], r.outline.Top[top:end], nil
	if i := slices.IndexFunc(rows[top:end], func(row Row) bool { return bytes.IndexByte(row.Raw, 0) >= 0 }); i >= 0 {
		return report.Failuref("the header holds NUL bytes, so this is not UTF-8 text").At(r.header.File, rows[top+i].Line).
			Try("for UTF-16 without a byte order mark, use --encoding utf-16le")
	}
	if err := cmp.Or(r.checkHeader(top, end), r.checkAbove(top, end), r.checkBelow(top, end)); err != nil {
		return r.unlessFailed(err)
	}
	if top > 0 {
		r.warn("title_skipped", "passed over lines above the header "+r.quoteNames(), rows[0].Line, int64(top))
	}
	for i := top; i < end; i++ {
		r.repeats.add(&rows[i])
	}
	r.early, r.footer.end = rows[end:], rows[end-1].Line+rows[end-1].Breaks
	return r.skipBelowHeader()
}

// unlessFailed returns the failure that ended the early rows, beyond which the header may lie, or else err.
func (r *Reader) unlessFailed(err *report.Error) error {
	if r.err != nil && r.err != io.EOF { //nolint:errorlint // a wrapped EOF is a failure
		return r.err
	}
	return err
}

func (r *Reader) skipBelowHeader() error {
	for n := 0; r.opts.SkipBelowHeader != nil && n < *r.opts.SkipBelowHeader; {
		row, err := r.row()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
			break
		} else if err != nil {
			return err
		}
		if row.Blank() || row.Spaces() {
			continue
		}
		n, r.footer.end = n+1, row.Line+row.Breaks
		if n < earlyRows {
			r.outline.Labels = append(r.outline.Labels, linesOf([]Row{*row})...)
		}
		if n < earlyRows && !looksLikeData(row, nil) {
			r.repeats.add(row)
		}
	}
	return nil
}
