package table

import (
	"bytes"
	"io"
	"slices"
	"strings"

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
	for size := 0; len(early) < earlyRows && size < earlyBytes; {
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

func (r *Reader) start(opts Options) error {
	r.early, r.err = Early(r.rows, opts)
	if len(r.early) == 0 {
		return r.nothing(opts)
	}
	index, known := FindHeader(r.early, opts)
	if index < 0 {
		r.useGivenNames(opts)
	} else if err := r.useHeader(index, known, opts); err != nil {
		return err
	}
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

func (r *Reader) hasEarlyValue(cell int) bool {
	return slices.ContainsFunc(r.early, func(row Row) bool {
		return (row.Open || row.Fits(len(r.names))) && cell < len(row.Values) && !isEmpty(row.Values[cell])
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

func (r *Reader) useHeader(index, known int, opts Options) error {
	row := r.early[index]
	r.header.Line = row.Line
	for _, v := range row.Values {
		name := string(v.Data)
		if isEmpty(v) {
			name = ""
		}
		r.names = append(r.names, name)
	}
	if err := r.checkHeader(index, known, opts); err != nil {
		if r.err != nil && r.err != io.EOF && bytes.IndexByte(row.Raw, 0) < 0 { //nolint:errorlint // a wrapped EOF is a failure
			return r.err // the header may lie beyond the failure
		}
		return err.At(r.header.File, row.Line)
	}
	if index > 0 {
		r.warn("title_skipped", "passed over lines above the header "+report.Quote([]byte(strings.Join(r.names, ", "))), r.early[0].Line, int64(index))
	}
	r.early = r.early[index+1:]
	return nil
}

// checkHeader returns an error if the row at index cannot be taken for a header.
func (r *Reader) checkHeader(index, known int, opts Options) *report.Error {
	row := r.early[index]
	shown := report.Quote([]byte(strings.Join(r.names, ", ")))
	switch {
	case bytes.IndexByte(row.Raw, 0) >= 0:
		return report.Failuref("the header holds NUL bytes, so this is not UTF-8 text").
			Try("for UTF-16 without a byte order mark, use --encoding utf-16le")
	case row.Bad != nil:
		return report.Failuref("the header cannot be read: %s", row.Bad.Message).Try("%s", row.Bad.Hint)
	case opts.Known != nil && known == 0:
		return report.Failuref("no name in the header %s matches a column of the table", shown).Because(report.UnknownHeader).
			Try("if there is no header, use --no-header or --names a,b; if the names differ, use --map COL=FIELD; if the fields were not split, use --delimiter")
	case opts.Known == nil && opts.SkipRows == nil && looksLikeData(r.early, index):
		return report.Failuref("the header %s looks like data", shown).Because(report.UnknownHeader).
			Try("if there is no header, use --no-header or --names a,b; if this is the header, use --skip-rows %d", row.Line-1)
	}
	return nil
}
