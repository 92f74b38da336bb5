package shape

import (
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
)

// ScopeBeyond returns a column of --delete-within that takes more than these fields to fill, or nil.
func (s *Shaper) ScopeBeyond(fields []string) *catalog.Column {
	set, sources := newFieldSet(&record.Header{Fields: fields}, s.opts), Sources(s.table, fields, s.opts)
	for _, f := range s.fillers {
		lacking := slices.ContainsFunc(f.origins, func(o *origin) bool { return len(set.find(o.field)) == 0 })
		if f.scopes && (lacking || !sources[f.column].Fills()) {
			return f.column
		}
	}
	return nil
}
