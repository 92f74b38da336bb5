package table

import (
	"bytes"
	"slices"
)

// FindHeader returns the index of the header among an input's early rows, of
// which none is blank, and how many of its names are known. The index is -1
// when the options say that there is no header. Of a header with several rows
// it may be any.
func FindHeader(rows []Row, opts Options) (index, known int) {
	switch {
	case opts.NoHeader || len(opts.Names) > 0:
		return -1, 0
	case opts.SkipRows != nil:
		return 0, countKnown(&rows[0], opts.Known)
	case opts.Known != nil:
		return headerByNames(rows, opts.Known)
	}
	return headerByShape(rows), 0
}

const longestName = 1 << 10

func countKnown(row *Row, known func(string) bool) int {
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
	for i := range rows {
		n, width := 0, rows[i].filled()
		if width > most { // or it cannot name more
			n = countKnown(&rows[i], known)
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

// headerByShape takes the first row, unless a wider one follows titles or stands
// out from the rows around it. Whether the rows above may go is not its to say.
func headerByShape(rows []Row) (best int) {
	widest := 1
	for i := range rows {
		row, below := &rows[i], rows[i+1:]
		width := row.filled()
		if i > 0 && width > 1 && width >= widest && !looksLikeData(row, below) && fitsBelow(rows, i) {
			apart, heads := row.apartFrom(&rows[i-1]), headsValues(row, below)
			if widest == 1 || width > widest && (apart || heads) || i == best+1 && apart && heads {
				best = i
			}
		}
		if width > 1 && row.class(0) == number {
			break // a row of data, which is never a title
		}
		if !row.labelled() {
			widest = max(widest, width)
		}
	}
	return best
}

// isTitle reports whether rows[i] can be neither a header nor data of the table
// whose header is rows[h]. Named says that the table's columns confirm that header.
func isTitle(rows []Row, i, h int, named bool) bool {
	row, header := &rows[i], &rows[h]
	width, shared := row.filled(), header.shares(row)
	apart := header.Line-row.Line > int64(h-i)+breaks(rows[i:h])
	switch {
	case shared > 1, shared == width && i < h-1:
		return false // the header of another export
	case width <= 1, row.labelled():
		return named || apart || len(row.Spans) > 0 || !row.Fits(len(header.Values)) || headsValues(header, rows[h+1:])
	case row.class(row.first()) > word, !apart && row.fillsGapOf(header):
		return false
	case !named && i > 1 && row.class(1) == number && rows[i-1].class(1) == number && rows[i-2].class(1) == word:
		return false // numbers under a heading: another table
	}
	return (named || apart) && width <= max(2, header.filled()/2) && width < header.filled()
}

// labelled reports whether the row is a comment, or a cell that ends in a colon and its value.
func (r *Row) labelled() bool {
	colon := func(c int) bool { return bytes.HasSuffix(bytes.TrimSpace(r.cell(c).Data), []byte(":")) }
	return colon(r.first()) && !colon(r.first()+1) || bytes.HasPrefix(r.cell(0).Data, []byte("# "))
}

// fitsBelow reports whether most rows under row i have as many cells as it, as any
// of a sheet may.
func fitsBelow(rows []Row, i int) bool {
	fit := 0
	for _, row := range rows[i+1:] {
		if row.Open || row.Suits(&rows[i], Options{}) {
			fit++
		}
	}
	return fit > 0 && 2*fit >= len(rows[i+1:])
}

func breaks(rows []Row) (n int64) {
	for _, row := range rows {
		n += row.Breaks
	}
	return n
}
