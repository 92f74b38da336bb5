package shape

import (
	"errors"
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// A Relative is another table that is filled from the same records.
type Relative struct {
	Table   *catalog.Table
	Options Options
	// Child is true if its rows refer to those of the shaper's table.
	Child bool
}

// takenElsewhere says of each of a header's fields whether a relative reads it, or ignores it by name.
func (s *Shaper) takenElsewhere(h *record.Header) []bool {
	taken := make([]bool, len(h.Fields))
	for _, r := range s.relatives {
		fields, named, staged := newFieldSet(h, r.Options), indexNames(FieldsNamed(r.Options)), stagedFields(r.Options)
		for i, label := range fields.labels {
			taken[i] = taken[i] || fields.ignored[i] || named.has(label) || staged(label)
		}
		for _, source := range Sources(r.Table, h.Fields, r.Options) {
			if source.Field != none {
				taken[source.Field] = true
			}
		}
		if unpivot, err := ParseUnpivot(r.Options.Unpivot); err == nil {
			among, _ := unpivot.Among(h, r.Options) // a mistake is for that table to report
			for _, field := range among {
				taken[field] = true
			}
		}
	}
	return taken
}

// isRelative reports whether the load fills a table beside the shaper's.
func (s *Shaper) isRelative(t *catalog.Table) bool {
	return slices.ContainsFunc(s.relatives, func(r Relative) bool { return r.Table.OID == t.OID })
}

// hasChild reports whether rows of the same records refer to the shaper's.
func (s *Shaper) hasChild() bool {
	return slices.ContainsFunc(s.relatives, func(r Relative) bool { return r.Child })
}

// Refused reports whether err is what the shaper has failed with, and is about its options.
func (s *Shaper) Refused(err error) bool {
	fault, ok := errors.AsType[*report.Error](err)
	return ok && fault.Kind == report.Usage && errors.Is(s.err, err)
}
