package table

import (
	"bytes"
	"strconv"

	"github.com/pgpour/pgpour/internal/record"
)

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
