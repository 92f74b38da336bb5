package dataset

import (
	"context"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
)

// OwnerField is the field that holds the organisation, where NeedsOwnerField.
const OwnerField = "pgpour_owner"

// A lookup fills a foreign key from its parent's codes.
type lookup struct {
	parent *catalog.Table
	id     *catalog.Column   // the parent's column that the key points at
	keys   []*catalog.Column // of the parent
	fields []string          // one for each key
	owner  *catalog.Column   // of the parent, if its rows have one
}

// findLookups reads the parents, and keeps each lookup in a table whose rows
// have an owner to those of the sender.
func (d *Dataset) findLookups(ctx context.Context, tx *session.Tx, all Set) error {
	for column, text := range d.Options.Lookup {
		typed, err := shape.ParseLookup(column, text)
		if err != nil {
			return err
		}
		parent, err := loadTable(ctx, tx, typed.Parent)
		if err != nil {
			return err
		}
		c, scoped := d.Table.Column(column), shape.Lookup{Parent: typed.Parent}
		l := &lookup{parent: parent, id: shape.ReferencedColumn(d.Table, c, parent), owner: d.ownerOf(parent, all)}
		if l.id == nil {
			return report.Usagef("column %q has no foreign key to %s, which has no primary key of one column", c.Name, parent).Try("add one of them")
		}
		for _, named := range typed.Keys {
			key, err := shape.FindColumn(parent, named.Column)
			if err != nil {
				return err
			}
			if key != l.owner {
				l.keys, l.fields = append(l.keys, key), append(l.fields, named.Field)
				scoped.Keys = append(scoped.Keys, shape.LookupKey{Column: key.Name, Field: named.Field})
			}
		}
		if l.owner != nil {
			scoped.Keys = append(scoped.Keys, shape.LookupKey{Column: l.owner.Name, Field: OwnerField})
			d.NeedsOwnerField = true
		}
		d.lookups[c], d.Options.Lookup[column] = l, scoped.String()
	}
	return nil
}
