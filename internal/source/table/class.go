package table

import (
	"bytes"
	"strconv"
)

// A class is what a cell looks like.
type class uint8

const (
	empty class = iota
	word
	year // beside another, as in the header Country,1960,1961
	number
	date
	address
)

// class returns the class of cell c, which may lie beyond the row.
func (r *Row) class(c int) class {
	data := bytes.TrimSpace(r.cell(c).Data)
	near := func(other int) bool { return other != r.year(c) && max(other-r.year(c), r.year(c)-other) <= 10 }
	switch {
	case len(data) == 0:
		return empty
	case bytes.IndexByte(data, '@') > 0 && bytes.IndexByte(data, '.') > 0 && bytes.IndexByte(data, ' ') < 0:
		return address
	case !bytes.ContainsAny(data, "0123456789"):
		return word
	case r.year(c) != 0 && (near(r.year(c-1)) || near(r.year(c+1))):
		return year
	case len(bytes.Trim(bytes.TrimLeft(data, "+-"), "0123456789.,$€£% \u00a0\u202f")) == 0:
		return number
	case data[0] <= '9' && len(bytes.Trim(data, "0123456789-/:.+ TZ")) == 0:
		return date
	}
	return word
}

func (r *Row) year(c int) int {
	if y, err := strconv.Atoi(string(bytes.TrimSpace(r.cell(c).Data))); err == nil && y >= 1800 && y <= 2200 {
		return y
	}
	return 0
}

// columnClass returns the class of column c in the first rows, which is word if they differ.
func columnClass(rows []Row, c int) class {
	const enough = 10
	found := empty
	for i := range min(len(rows), enough) {
		if class := rows[i].class(c); found == empty {
			found = class
		} else if class != empty && class != found {
			return word
		}
	}
	return found
}

// headsValues reports whether row has a word or a year over a column of numbers or dates.
func headsValues(row *Row, below []Row) bool {
	for c := range row.Values {
		if class := row.class(c); (class == word || class == year) && columnClass(below, c) >= number {
			return true
		}
	}
	return false
}

// looksLikeData reports whether row has numbers or dates like those under it.
func looksLikeData(row *Row, below []Row) bool {
	for c := range row.Values {
		class := row.class(c)
		if class <= word {
			continue
		}
		if under := columnClass(below, c); under == class || under == empty && class != year {
			return !headsValues(row, below)
		}
	}
	return false
}
