package report

import (
	"cmp"
	"slices"
)

// A Reading says how a column's numbers or dates were read.
type Reading struct {
	Column string
	Code   Code   // AmbiguousDecimal, AmbiguousDate, AmbiguousPercent or Rounding
	Value  string // as the flag takes it: "." or ","; dmy, mdy or ymd; fraction or number; "" for Rounding
	// Given is true if an option said so. Otherwise Proofs counts the values that
	// fit no other reading, and Example is the first that did fit another, if any.
	// For percentages and rounding, both are of the values that were so treated.
	Given   bool
	Proofs  int64
	Example string
	// Conflict has a value that fits just this reading and one that fits just
	// another, if no option was given and the column has both.
	Conflict [2]string
	// Rounded is what Rounding made of the Example, with a point for its mark.
	Rounded string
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
		known.Conflict = cmp.Or(known.Conflict, r.Conflict)
	}
}
