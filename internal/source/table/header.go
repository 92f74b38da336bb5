package table

import (
	"bytes"
	"slices"

	"github.com/pgpour/pgpour/internal/record"
)

// FindHeader returns the index of the header among an input's early rows, of
// which none is blank, and how many of its names are known. The index is -1
// when the options say that there is no header.
func FindHeader(rows []Row, opts Options) (index, known int) {
	switch {
	case opts.NoHeader || len(opts.Names) > 0:
		return -1, 0
	case opts.SkipRows != nil:
		return 0, countKnown(rows[0], opts.Known)
	case opts.Known != nil:
		return headerByNames(rows, opts.Known)
	}
	return headerByShape(rows), 0
}

func countKnown(row Row, known func(string) bool) int {
	const longestName = 1 << 10
	var names []string
	for _, v := range row.Values {
		if known == nil || isEmpty(v) || len(v.Data) > longestName {
			continue
		}
		if name := string(v.Data); known(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return len(names)
}

func headerByNames(rows []Row, known func(string) bool) (best, most int) {
	widest := 0 // of the rows above
	for i, row := range rows {
		n, width := 0, filled(row)
		if width > most { // or it cannot name more
			n = countKnown(row, known)
		}
		// One matching word may be a value, unless only narrower lines lie above.
		convincing := n > 1 || n == width || width > widest
		underTitle := n == 1 && most == 1 && widest == 1 && width > 1 // which happens to be a column's name
		if n > most && convincing || underTitle && fitsBelow(rows, i) {
			best, most = i, n
		}
		widest = max(widest, width)
	}
	return best, most
}

// headerByShape takes the first row, unless a later one is plainly the header
// and those above it are plainly not rows.
func headerByShape(rows []Row) int {
	best, widest, notes := 0, 0, true
	for i, row := range rows {
		width := filled(row)
		if i > 0 && width > 1 && width >= widest && !looksLikeData(rows, i) && fitsBelow(rows, i) {
			apart := row.Line > rows[i-1].Line+1+rows[i-1].Breaks
			wider, marked := width > widest, apart || contrasts(rows, i)
			// A line as wide as the rows may be their header, whatever its words.
			above := wider || apart || marked && hasLabel(rows[i-1])
			if notes && above || wider && (marked || width > 2*widest) || apart && looksLikeData(rows, best) {
				best = i
			}
		}
		if width > 1 && classify(row.Values[0]) == number {
			break // a row of data, which is never a title
		}
		widest, notes = max(widest, width), notes && isNote(row)
	}
	return best
}

// isNote reports whether row reads as a title, a comment or "Label: value".
func isNote(row Row) bool {
	if len(row.Values) == 0 {
		return true
	}
	first := bytes.TrimSpace(row.Values[0].Data)
	if filled(row) <= 1 {
		return len(first) > 0 || len(row.Values) != 2 // ",name" heads an index and one column
	}
	return hasLabel(row) || bytes.HasPrefix(first, []byte("# ")) || bytes.Contains(first, []byte(": "))
}

// hasLabel reports whether row is a cell that ends in a colon, and its value.
func hasLabel(row Row) bool {
	colon := func(c int) bool { return bytes.HasSuffix(bytes.TrimSpace(row.Values[c].Data), []byte(":")) }
	return len(row.Values) > 1 && colon(0) && !colon(1)
}

// fitsBelow reports whether most rows under row i have as many cells as it.
func fitsBelow(rows []Row, i int) bool {
	fit := 0
	for _, row := range rows[i+1:] {
		if row.Fits(len(rows[i].Values)) {
			fit++
		}
	}
	return fit > 0 && 2*fit >= len(rows[i+1:])
}

func isEmpty(v record.Value) bool { return len(bytes.TrimSpace(v.Data)) == 0 }

func filled(row Row) int {
	n := 0
	for _, v := range row.Values {
		if !isEmpty(v) {
			n++
		}
	}
	return n
}
