package table

import (
	"bytes"
	"slices"
	"strings"
)

// extent returns the rows top..end-1 of the header that has the row at index.
// They are as many as the options say, or else as merged cells show.
func extent(rows []Row, index int, opts Options) (top, end int) {
	if n := opts.HeaderRows; n > 0 {
		top = index
		if n > 1 && opts.SkipRows == nil {
			top = topOf(rows, index, n)
		}
		return top, top + n
	}
	top, end = index, index+1
	for top > 0 && mergesDown(rows, top-1) {
		top--
	}
	for end < len(rows) && mergesDown(rows, end-1) {
		end++
	}
	if end-top > mostMergedRows {
		return index, index + 1 // a label beside the table
	}
	return top, end
}

const mostMergedRows = 4

// topOf returns the first row of a header of n rows, which has the row at index.
func topOf(rows []Row, index, n int) int {
	top := index
	for top > 0 && index-top < n-1 && !rows[top].apartFrom(&rows[top-1]) {
		above, last := &rows[top-1], top+n-1
		endsInData := last >= len(rows) || looksLikeData(&rows[last], rows[last+1:])
		if !endsInData && (above.labelled() || above.filled() == 1 && above.first() <= rows[top].first()) {
			break // a title
		}
		top--
	}
	return top
}

// mergesDown reports whether merged cells make one header of row i and the next.
func mergesDown(rows []Row, i int) bool {
	upper, lower := &rows[i], &rows[i+1]
	switch {
	case slices.ContainsFunc(lower.Spans, func(s Span) bool { return s.Top <= upper.Line }):
		return upper.filled() > 1
	case upper.filled() < 2, lower.apartFrom(upper):
		return false
	}
	spansTwo := func(s Span) bool { return s.Last > s.First && lower.class(s.First+1) != empty }
	return slices.ContainsFunc(upper.Spans, spansTwo) && (lower.class(upper.first()) == empty || labels(upper, rows[i+1:], nil) > 0)
}

// joinNames returns a name for each column of a header's rows, or "". Where the
// table knows only one of a column's headings, that is its name.
func joinNames(rows []Row, known func(string) bool) []string {
	headings := headingsOf(rows)
	uses := map[string]int{}
	for _, parts := range headings {
		for _, part := range parts {
			uses[part]++
		}
	}
	names := make([]string, len(headings))
	for c, parts := range headings {
		names[c] = strings.Join(parts, " ")
		if len(parts) < 2 || known == nil || len(names[c]) > longestName || known(names[c]) {
			continue
		}
		for _, part := range parts {
			if uses[part] == 1 && known(part) {
				names[c] = part
			}
		}
	}
	return names
}

// headingsOf returns each column's headings from the top down. An upper one covers
// the cells merged with it, or without those the empty cells to its right.
func headingsOf(rows []Row) [][]string {
	width := 0
	for _, row := range rows {
		width = max(width, len(row.Values))
	}
	merged := slices.ContainsFunc(rows, func(row Row) bool { return len(row.Spans) > 0 })
	headings, starts := make([][]string, width), make([]bool, width)
	for i := range rows {
		row, heading, last := &rows[i], "", -1
		for c := range width {
			switch hasLower := slices.ContainsFunc(rows[i+1:], func(r Row) bool { return r.class(c) != empty }); {
			case row.class(c) != empty:
				heading, last, starts[c] = string(row.Values[c].Data), row.lastOf(c), true
			case !hasLower, merged && c > last, starts[c]:
				heading = ""
			}
			if len(rows) > 1 { // a long one must not be copied into every name
				heading = strings.TrimSpace(strings.ToValidUTF8(heading[:min(len(heading), longestName)], ""))
			}
			if heading != "" && !slices.Contains(headings[c], heading) {
				headings[c] = append(headings[c], heading)
			}
		}
	}
	return headings
}

// subheads reports whether the first of the rows below a header reads as more of
// it: it lacks the first column, which the next row has, and fills one that has no name.
func subheads(header *Row, below []Row) bool {
	first := header.first()
	return len(below) > 1 && below[0].class(first) == empty && below[1].class(first) != empty &&
		below[0].first() > first && below[0].fillsGapOf(header)
}

// labels returns how many of the rows below a header read as labels or units:
// they have no number or date, but words over the columns that do. One word, or
// the same again, is rather a value, unless the row also lacks its first cell.
func labels(header *Row, below []Row, nulls []string) int {
	const most = 4
	n := slices.IndexFunc(below[:min(len(below), most+1)], func(row Row) bool {
		for c := range row.Values {
			if row.class(c) > word {
				return true
			}
		}
		return false
	})
	for i := range max(n, 0) {
		row, words := &below[i], map[string]bool{}
		for c, v := range row.Values {
			text := strings.ToLower(string(bytes.TrimSpace(v.Data)))
			isNull := slices.Contains(missing, text) || slices.Contains(nulls, string(v.Data))
			if row.class(c) == word && !isNull && columnClass(below[n:], c) > word {
				words[text] = true
			}
		}
		indented := row.first() > header.first() && below[n].class(header.first()) != empty
		if row.Bad != nil || len(words) == 0 || len(words) == 1 && !indented {
			return i
		}
	}
	return max(n, 0)
}

// missing are the usual words for no value, which are no label.
var missing = []string{"-", "?", "n/a", "na", "#n/a", "nan", "null", "none", `\n`}
