package table

import (
	"bytes"
	"slices"
	"strconv"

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
		n, width := countKnown(row, known), filled(row)
		// One matching word may be a value, unless only narrower lines lie above.
		convincing := n > 1 || n == width || width > widest
		if n > most && convincing || n == 1 && most == 1 && widest == 1 && width > 1 && fitsBelow(rows, i) {
			best, most = i, n
		}
		if best == i && n > 1 && n == width && i+1 < len(rows) && filled(rows[i+1]) <= n && fitsBelow(rows, i) && contrasts(rows, i) {
			break // the usual file: spare the search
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
			wider := width > widest && (apart || contrasts(rows, i) || width > 2*widest)
			if notes || wider || apart && looksLikeData(rows, best) {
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
	return len(first) > 1 && first[0] == '#' && first[1] == ' ' || bytes.HasSuffix(first, []byte(":")) || bytes.Contains(first, []byte(": "))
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

// contrasts reports whether row i has a word over a column of numbers or dates.
func contrasts(rows []Row, i int) bool {
	for c, v := range rows[i].Values {
		if below := classBelow(rows, i, c); classify(v) == word && below != word && below != empty {
			return true
		}
	}
	return false
}

// looksLikeData reports whether row i has numbers or dates like those under it.
func looksLikeData(rows []Row, i int) bool {
	for c, v := range rows[i].Values {
		class := classify(v)
		if class == word || class == empty || inRunOfYears(rows[i].Values, c) {
			continue
		}
		if below := classBelow(rows, i, c); below == class || below == empty {
			return !contrasts(rows, i)
		}
	}
	return false
}

func inRunOfYears(values []record.Value, c int) bool {
	year := func(c int) int {
		if c < 0 || c >= len(values) {
			return 0
		}
		if y, err := strconv.Atoi(string(bytes.TrimSpace(values[c].Data))); err == nil && y >= 1800 && y <= 2200 {
			return y
		}
		return 0
	}
	near := func(other int) bool { return other != 0 && other != year(c) && max(other-year(c), year(c)-other) <= 10 }
	return year(c) != 0 && (near(year(c-1)) || near(year(c+1)))
}

// A class is what a cell looks like.
type class uint8

const (
	empty class = iota
	word
	number
	date
	address
)

func classify(v record.Value) class {
	data := bytes.TrimSpace(v.Data)
	switch {
	case len(data) == 0:
		return empty
	case bytes.IndexByte(data, '@') > 0 && bytes.IndexByte(data, '.') > 0 && bytes.IndexByte(data, ' ') < 0:
		return address
	case !bytes.ContainsAny(data, "0123456789"):
		return word
	case len(bytes.Trim(bytes.TrimLeft(data, "+-"), "0123456789.,$€£% \u00a0\u202f")) == 0:
		return number
	case data[0] <= '9' && len(bytes.Trim(data, "0123456789-/:.+ TZ")) == 0:
		return date
	}
	return word
}

// classBelow returns the class of column c's values under row i, which is
// word if they differ.
func classBelow(rows []Row, i, c int) class {
	const enough = 10
	found := empty
	for _, row := range rows[i+1 : min(len(rows), i+1+enough)] {
		if c >= len(row.Values) {
			continue
		}
		if class := classify(row.Values[c]); found == empty {
			found = class
		} else if class != empty && class != found {
			return word
		}
	}
	return found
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
