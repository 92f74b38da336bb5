package table

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

func (r *Reader) quoteNames() string { return report.Quote([]byte(strings.Join(r.names, ", "))) }

// checkHeader returns an error if the rows top..end-1 cannot be taken for a header.
func (r *Reader) checkHeader(top, end int) *report.Error {
	isFault := func(v record.Value) bool { return v.Kind == record.Fault && string(v.Data) == record.Uncalculated }
	for _, row := range r.early[top:end] {
		if row.Bad != nil {
			return report.Failuref("the header cannot be read: %s", row.Bad.Message).At(r.header.File, row.Line).Try("%s", row.Bad.Hint)
		}
		if slices.ContainsFunc(row.Values, isFault) {
			return report.Failuref("the header has a formula with no saved result").At(r.header.File, row.Line).
				Try("open the workbook in a spreadsheet program and save it")
		}
	}
	known := func(name string) bool { return name != "" && len(name) <= longestName && r.opts.Known(name) }
	switch line := r.header.Line; {
	case r.opts.Known != nil && !slices.ContainsFunc(r.names, known):
		return report.Failuref("no name in the header %s matches a column of the table", r.quoteNames()).Because(report.UnknownHeader).At(r.header.File, line).
			Try("if there is no header, use --no-header or --names a,b; if the names differ, use --map COL=FIELD; if the fields were not split, use --delimiter")
	case r.opts.Known == nil && r.opts.SkipRows == nil && end == top+1 && looksLikeData(&r.early[top], r.early[end:]):
		return report.Failuref("the header %s looks like data", r.quoteNames()).Because(report.UnknownHeader).At(r.header.File, line).
			Try("if there is no header, use --no-header or --names a,b; if this is the header, use --skip-rows %d", line-1)
	}
	return nil
}

// checkAbove returns an error if a row above the header may be more than a title.
func (r *Reader) checkAbove(top, end int) *report.Error {
	rows := r.early
	for i := range top {
		row := &rows[i]
		if isTitle(rows, i, top, r.opts.Known != nil || end > top+1) {
			continue
		}
		err := report.Failuref("%s may be a header or data, but line %d looks like the header too", row.quote(), rows[top].Line).At(r.header.File, row.Line)
		if i == top-1 && !rows[top].apartFrom(row) && row.filled() > 1 && (row.fillsGapOf(&rows[top]) || rows[top].fillsGapOf(row)) {
			r.outline.Doubted = linesOf(rows[i:end])
			return err.Because(report.HeaderRows, row.text()).
				Try("to join the rows into one header, use %s; to pass over what is above line %d, --skip-rows %d", headerRowsFlag(rows, i, end), rows[top].Line, rows[top].Line-1)
		}
		return err.Because(report.UnclearHeader, row.text()).
			Try("to pass over what is above line %d, use --skip-rows %d; if line %d is the header, --skip-rows %d; load files that were joined as separate ones",
				rows[top].Line, rows[top].Line-1, row.Line, row.Line-1)
	}
	return nil
}

// checkBelow returns an error if the first rows under the header may not be data.
func (r *Reader) checkBelow(top, end int) *report.Error {
	header, below := &r.early[end-1], r.early[end:]
	if r.opts.SkipBelowHeader != nil || len(below) == 0 || slices.EqualFunc(header.Values, below[0].Values, sameText) {
		return nil
	}
	row, n := &below[0], labels(header, below, r.opts.Null)
	if r.opts.HeaderRows == 0 && (subheads(header, below) || n > 0 && row.fillsGapOf(header)) {
		r.outline.Doubted = linesOf(r.early[top : end+max(n, 1)])
		return report.Failuref("%s looks like another row of the header", row.quote()).Because(report.HeaderRows, row.text()).At(r.header.File, row.Line).
			Try("to join the rows into one header, use %s; if this one is data, --skip-below-header 0", headerRowsFlag(r.early, top, end+max(n, 1)))
	}
	if n > 0 {
		r.outline.Doubted = linesOf(below[:n])
		return report.Failuref("%s looks like labels or units, not like the rows below it", row.quote()).Because(report.LabelRows, row.text()).At(r.header.File, row.Line).
			Try("leave them out with --skip-below-header %d, or join them to the names with %s; if this is data, use --skip-below-header 0", n, headerRowsFlag(r.early, top, end+n))
	}
	return nil
}

func sameText(a, b record.Value) bool { return bytes.Equal(a.Data, b.Data) }

// headerRowsFlag returns the flags that make rows top..end-1 the header.
func headerRowsFlag(rows []Row, top, end int) string {
	flag := fmt.Sprint("--header-rows ", end-top)
	if top > 0 {
		flag += fmt.Sprint(" --skip-rows ", rows[top].Line-1)
	}
	return flag
}
