package submission

import (
	"bytes"
	"slices"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/table"
	"github.com/pgpour/pgpour/internal/source/text"
)

// A load counts the lines of a CSV file, and people go by the rows that Excel
// shows. A line is hidden if it is not such a row: it goes on from a line break in a
// cell, or only tells Excel the separator.

// A layout is where a file's table was found, by such rows.
type layout struct {
	table.Outline
	hiddenAtEnd int64 // lines, as far as the file was read
}

// hiddenAbove counts the hidden lines before one that is near the top.
func (l *layout) hiddenAbove(line int64) (n int64) {
	if l.SepLine {
		n++
	}
	for _, above := range l.Top {
		if above.Number < line {
			n += above.Breaks
		}
	}
	return n
}

// hiddenAboveData counts those down to the first row of data.
func (l *layout) hiddenAboveData() int64 {
	if head := slices.Concat(l.Header, l.Labels); len(head) > 0 {
		return l.hiddenAbove(head[len(head)-1].Number + 1)
	}
	return l.hiddenAbove(0)
}

// lineOf returns the line on which a row near the top starts.
func (l *layout) lineOf(row int64) int64 {
	line := row
	for line-l.hiddenAbove(line) < row {
		line = row + l.hiddenAbove(line)
	}
	return line
}

// rows returns lines near the top as rows.
func (l *layout) rows(lines []table.Line) (rows []Example) {
	for _, line := range lines {
		rows = append(rows, Example{line.Number - l.hiddenAbove(line.Number), shorten(line.Text)})
	}
	return rows
}

// lastRows returns the lines after the data as rows.
func (l *layout) lastRows(lines []table.Line) (rows []Example) {
	hidden := l.hiddenAtEnd
	for _, line := range lines {
		rows, hidden = append(rows, Example{line.Number - hidden, shorten(line.Text)}), hidden+line.Breaks
	}
	return rows
}

// headerCandidates returns the first rows, down to a few below the likeliest header.
func (l *layout) headerCandidates() []Example {
	const below = 3
	n := 0
	for _, line := range slices.Concat(l.Header, l.Doubted) {
		n = max(n, slices.Index(l.Top, line)+1)
	}
	return l.rows(l.Top[:min(n+below, len(l.Top))])
}

// breaksWithin counts the line breaks in a row's cells.
func breaksWithin(rec *record.Record) (n int64) {
	if len(rec.Values) == 0 {
		return text.Lines(rec.Raw)
	}
	for _, v := range rec.Values {
		if bytes.IndexByte(v.Data, '\n') >= 0 || bytes.IndexByte(v.Data, '\r') >= 0 {
			n += text.Lines(v.Data)
		}
	}
	return n
}
