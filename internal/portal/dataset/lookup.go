package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
)

// OwnerField is the field that holds the organisation, where NeedsOwnerField.
const OwnerField = "pgpour_owner"

// A lookup fills a foreign key from its parent's codes.
type lookup struct {
	parent *catalog.Table
	id     string            // the parent's column that the key points at
	keys   []*catalog.Column // of the parent
	fields []string          // one for each key
	owner  *catalog.Column   // of the parent, if its rows have one
}

// findLookups reads the parents, and keeps each lookup in a table whose rows
// have an owner to those of the sender.
func (d *Dataset) findLookups(ctx context.Context, tx *session.Tx, all Set) error {
	if err := (shape.Options{Lookup: d.Options.Lookup}).Check(); err != nil {
		return err
	}
	for column, text := range d.Options.Lookup {
		c, parts := d.Table.Column(column), strings.Split(text, ",")
		first, _, _ := strings.Cut(strings.TrimSpace(parts[0]), ":")
		parentName := first[:strings.LastIndexByte(first, '.')]
		parent, err := loadTable(ctx, tx, parentName)
		if err != nil {
			return err
		}
		l := &lookup{parent: parent, id: d.referenced(c, parent), owner: d.ownerOf(parent, all)}
		var scoped []string
		for _, part := range parts {
			name, field, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(part), parentName+"."), ":")
			key, err := shape.FindColumn(parent, name)
			if err != nil {
				return err
			}
			if len(parts) == 1 {
				name = parent.Name
			}
			if field = cmp.Or(field, name); key != l.owner {
				l.keys, l.fields, scoped = append(l.keys, key), append(l.fields, field), append(scoped, key.Name+":"+field)
			}
		}
		if l.owner != nil {
			scoped = append(scoped, l.owner.Name+":"+OwnerField)
		}
		d.lookups[c], d.Options.Lookup[column] = l, parentName+"."+strings.Join(scoped, ",")
	}
	return nil
}

// referenced returns the parent's column that c points at, or "".
func (d *Dataset) referenced(c *catalog.Column, parent *catalog.Table) string {
	for _, fk := range d.Table.ForeignKeys {
		if at := slices.Index(fk.Columns, c.Number); at >= 0 && fk.ParentOID == parent.OID {
			return fk.ParentColumns[at]
		}
	}
	for _, index := range parent.Indexes {
		if index.Primary && len(index.Keys) == 1 {
			return parent.Numbered(index.Keys[0].Column).Name
		}
	}
	return ""
}

// NeedsOwnerField reports whether a load's records must have OwnerField.
func (d *Dataset) NeedsOwnerField() bool {
	for _, l := range d.lookups {
		if l.owner != nil {
			return true
		}
	}
	return false
}

// Show returns a field's value in a row of org's as a file would have it, so a
// parent by its code. It returns "" for NULL and for a parent that org lacks.
func (d *Dataset) Show(ctx context.Context, tx *session.Tx, org string, f *Field, row map[string]*string) (string, error) {
	if f.Column == nil || row[f.Column.Name] == nil {
		return "", nil
	}
	value, l := *row[f.Column.Name], d.lookups[f.Column]
	if l == nil {
		return value, nil
	}
	scope := "true"
	if l.owner != nil {
		scope = l.owner.SQL() + " = " + session.Literal(org)
	}
	var code string
	err := tx.QueryRow(ctx, fmt.Sprintf(`SELECT coalesce(%s::text, '') FROM %s WHERE %s = %s AND %s`,
		l.keys[slices.Index(l.fields, f.Name)].SQL(), l.parent.SQL(), session.Identifier(l.id), session.Literal(value), scope)).Scan(&code)
	if errors.Is(err, pgx.ErrNoRows) {
		err = nil
	}
	return code, err
}
