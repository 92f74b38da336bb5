package report

import (
	"cmp"
	"slices"
)

// A Reading says how a column's numbers or dates were read.
type Reading struct {
	Column string
	Code   Code   // AmbiguousDecimal or AmbiguousDate
	Value  string // as the flag takes it: "." or ","; dmy, mdy or ymd
	// Given is true if an option said so. Otherwise Proofs counts the values that
	// fit no other reading, and Example is the first that did fit another, if any.
	Given   bool
	Proofs  int64
	Example string
}

// Readings is a list in which each way of reading a column appears once.
type Readings []Reading

// Add appends each reading, or adds its proofs to the entry that says the same.
func (rs *Readings) Add(readings ...Reading) {
	for _, r := range readings {
		i := slices.IndexFunc(*rs, func(known Reading) bool { return known.Column == r.Column && known.Value == r.Value })
		if i < 0 {
			*rs = append(*rs, r)
			continue
		}
		known := &(*rs)[i]
		known.Proofs, known.Example = known.Proofs+r.Proofs, cmp.Or(known.Example, r.Example)
	}
}
