package dataset

import (
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
)

// ShowsKey reports whether there is a key, each part of which is a field's, the owner or a constant.
func (d *Dataset) ShowsKey() bool {
	return len(d.key) > 0 && !slices.ContainsFunc(d.key, func(c *catalog.Column) bool {
		_, constant := d.Options.Const[c.Name]
		return !constant && c != d.owner && len(d.Fields.Of(c.Name)) == 0
	})
}

// Holds says what a field shows of a stored row, in words that no label or other name
// changes: its column, and for a lookup also the parent's. It is "" if it shows nothing.
func (d *Dataset) Holds(f *Field) string {
	switch {
	case f.Column == nil:
		return ""
	case f.Lookup:
		l := d.lookups[f.Column]
		return f.Column.Name + " " + l.keys[slices.Index(l.fields, f.Name)].SQL()
	}
	return f.Column.Name
}
