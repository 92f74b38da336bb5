package dataset

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
)

// A list is the reference list of a field: the codes that a lookup or a foreign key accepts.
type list struct {
	parent *catalog.Table
	code   *catalog.Column
	names  []*catalog.Column // that the configuration shows beside it
	owner  *catalog.Column   // of the parent, if its rows have one
	// filledBy are the datasets through which organisations add to it, if they have none.
	filledBy Set
}

// findLists gives a list to each field that has one which the role may read.
func (d *Dataset) findLists(ctx context.Context, tx *session.Tx, all Set) error {
	for _, f := range d.Fields {
		l, err := d.listOf(ctx, tx, f)
		if err == nil && l != nil {
			err = d.complete(l, f, all)
		}
		switch {
		case err != nil:
			return err
		case l != nil && l.readable():
			f.list = l
		case l != nil && f.shows != nil:
			return d.Errorf("the role may not read what field %s shows of %s", f.Name, l.parent).
				Try("GRANT SELECT ON %s TO %s", l.parent.SQL(), session.Identifier(d.Table.Server.Role))
		case f.shows != nil:
			return d.Errorf("field %s has show, but no lookup or foreign key", f.Name).Try("leave show out")
		}
	}
	return nil
}

// complete finds whose the rows of a field's list are, and what is shown of them.
func (d *Dataset) complete(l *list, f *Field, all Set) error {
	for _, other := range append(Set{d}, all...) { // a shared dataset knows of no owner by itself
		l.owner = cmp.Or(l.owner, other.ownerOf(l.parent, all))
	}
	for _, other := range all {
		if l.owner == nil && other.addsTo(l.parent) {
			l.filledBy = append(l.filledBy, other)
		}
	}
	for _, name := range f.shows {
		c, err := shape.FindColumn(l.parent, name)
		if err != nil {
			return err
		}
		l.names = append(l.names, c)
	}
	return nil
}

func (l *list) readable() bool {
	return !slices.ContainsFunc(append([]*catalog.Column{l.code, l.owner}, l.names...), func(c *catalog.Column) bool { return c != nil && !c.CanSelect })
}

func (d *Dataset) listOf(ctx context.Context, tx *session.Tx, f *Field) (*list, error) {
	if f.Column == nil {
		return nil, nil
	}
	if l := d.lookups[f.Column]; l != nil {
		if at := slices.Index(l.fields, f.Name); at >= 0 {
			return &list{parent: l.parent, code: l.keys[at]}, nil
		}
	}
	for _, key := range d.Table.ForeignKeys {
		if at := slices.Index(key.Columns, f.Column.Number); at >= 0 && key.CanSearch {
			parent, err := loadTable(ctx, tx, key.Parent)
			if err != nil {
				return nil, err
			}
			return &list{parent: parent, code: parent.Column(key.ParentColumns[at])}, nil
		}
	}
	return nil, nil
}

// addsTo reports whether the dataset's files make rows of a table.
func (d *Dataset) addsTo(table *catalog.Table) bool {
	for _, l := range d.lookups {
		if d.Options.CreateParents && l.parent.OID == table.OID {
			return true
		}
	}
	return d.Table.OID == table.OID
}

// ListedFor reports whether the field has a reference list that an organisation may see.
// It may not where that would show what others have sent.
func (f *Field) ListedFor(org string) bool {
	return f.list != nil && !slices.ContainsFunc(f.list.filledBy, func(d *Dataset) bool { return d.owner != nil || !d.OpenTo(org) })
}

// An Entry is one code of a reference list.
type Entry struct {
	Code string `json:"code"`
	Name string `json:"name,omitempty"`
}

// Entries returns a part of the list of a field that is ListedFor org, in the order of the
// codes: of those whose code or name contains search, in any case.
func (f *Field) Entries(ctx context.Context, tx *session.Tx, org, search string, offset, limit int) ([]Entry, error) {
	l, scope := f.list, "true"
	if l.owner != nil {
		scope = l.owner.SQL() + " = " + session.Literal(org)
	}
	names := phrase.List(l.names, func(c *catalog.Column) string { return c.SQL() + "::text" })
	return pgx.CollectRows(tx.Query(ctx, fmt.Sprintf(`
		SELECT code::text, name FROM (
			SELECT DISTINCT %s AS code, array_to_string(ARRAY[%s]::text[], ' - ') AS name FROM %s WHERE %s
		) AS entry
		WHERE code IS NOT NULL AND strpos(lower(code::text || ' ' || name), lower($1::text)) > 0
		ORDER BY entry.code, name OFFSET $2::bigint LIMIT $3::bigint`, l.code.SQL(), names, l.parent.SQL(), scope),
		search, int64(offset), int64(limit)), pgx.RowToStructByPos[Entry])
}
