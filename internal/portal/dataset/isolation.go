package dataset

import (
	"context"
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/session"
)

// ownerOf returns the column that says whose a row of a parent table is, or
// nil: the owner of a dataset on that table, or else the column that a foreign key
// of several pairs with d's, or else a namesake of d's.
func (d *Dataset) ownerOf(parent *catalog.Table, all Set) *catalog.Column {
	for _, other := range all {
		if other.Table.OID == parent.OID && other.owner != nil {
			return parent.Column(other.owner.Name)
		}
	}
	if d.owner == nil {
		return nil
	}
	for _, fk := range d.Table.ForeignKeys {
		if at := slices.Index(fk.Columns, d.owner.Number); at >= 0 && len(fk.Columns) > 1 && fk.ParentOID == parent.OID {
			return parent.Column(fk.ParentColumns[at])
		}
	}
	return parent.Column(d.owner.Name)
}

// checkIsolation refuses what would let a file change another organisation's
// rows, or learn of them from whether a value is accepted.
func (d *Dataset) checkIsolation(ctx context.Context, tx *session.Tx, all Set) error {
	other := d.ownerOf(d.Table, all)
	if d.owner == nil {
		if other != nil {
			return d.Errorf("it is shared, but another dataset gives the rows of %s an owner", d.Table).Try("give both the same owner")
		}
		return d.checkForeignKeys(ctx, tx, all)
	}
	o, name := d.Options, d.owner.Name
	if other != d.owner {
		return d.Errorf("another dataset has %s as the owner of %s, and this one's files could fill that column", other.Name, d.Table).
			Try("give both the same owner")
	}
	if len(d.key) > 0 && !slices.Contains(d.key, d.owner) {
		return d.Errorf("owner %s is not part of the key, so one organisation could overwrite another's rows", name).
			Try("add it to key, and to the table's unique index")
	}
	for _, byColumn := range []map[string]string{o.Map, o.Const, o.Compute, o.Lookup, o.OnUpdate} {
		if _, ok := byColumn[name]; ok {
			return d.Errorf("owner %s comes from the account, so no other option may fill it", name)
		}
	}
	for _, index := range d.Table.Indexes {
		if (index.Unique || index.Exclusion) && !d.separates(index) && d.exposes(index.Name, index.Uses) {
			return d.Errorf("%s is unique across organisations, so a refused value would tell one what another has sent", index.Name).
				Try("add %s to it; or, if files need not fill it, list its columns under ignore; or accept that with shared_keys: [%s]", name, index.Name)
		}
	}
	return d.checkForeignKeys(ctx, tx, all)
}

// separates reports whether rows of two owners never collide in an index.
func (d *Dataset) separates(index catalog.Index) bool {
	if len(index.Keys) == 0 {
		return slices.Contains(index.Uses, d.owner.Number)
	}
	return slices.ContainsFunc(index.Keys, func(k catalog.IndexKey) bool { return k.Column == d.owner.Number })
}

// exposes reports whether a file chooses the values of a constraint that the
// configuration has not accepted as shared.
func (d *Dataset) exposes(constraint string, columns []int16) bool {
	return !slices.Contains(d.SharedKeys, constraint) && slices.ContainsFunc(columns, func(number int16) bool {
		c := d.Table.Numbered(number)
		if c == nil {
			return false
		}
		l := d.lookups[c]
		return (l == nil || l.owner == nil) && (c.Generated || d.Options.Compute[c.Name] != "" || d.Options.Map[c.Name] != "" || len(d.Fields.Of(c.Name)) > 0)
	})
}

func (d *Dataset) checkForeignKeys(ctx context.Context, tx *session.Tx, all Set) error {
	for _, fk := range d.Table.ForeignKeys {
		if d.owner != nil && slices.Contains(fk.Columns, d.owner.Number) || !d.exposes(fk.Name, fk.Columns) {
			continue
		}
		parent, err := loadTable(ctx, tx, fk.Parent)
		if err != nil {
			return err
		}
		owner := d.ownerOf(parent, all)
		if owner != nil {
			return d.Errorf("through %s a file could point at another organisation's row of %s", fk.Name, parent).
				Try("add %s to the foreign key, or fill it with lookup; or accept that with shared_keys: [%s]", owner.Name, fk.Name)
		}
	}
	return nil
}
