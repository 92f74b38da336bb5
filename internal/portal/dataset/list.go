package dataset

import (
	"cmp"
	"context"
	"fmt"
	"slices"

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

// Entries returns a part of the list of a field that is ListedFor org: of the entries whose
// code or name has each word of search. First comes the very code, then the entries that
// start with the search, and otherwise they are in the order of their codes.
func (f *Field) Entries(ctx context.Context, tx *session.Tx, org, search string, offset, limit int) ([]Entry, error) {
	server, words := f.list.parent.Server, Words(search)
	found, order := "true", ""
	for _, w := range words {
		found += " AND " + w.In("code::text || ' ' || name", server)
	}
	if whole := joined(words); whole != "" {
		order = fmt.Sprintf("lower(code::text) <> lower(%s), NOT (%s OR %s), ",
			session.Literal(string(whole)), whole.Starts("code", server), whole.Starts("name", server))
	}
	entries, err := f.list.read(ctx, tx, org, fmt.Sprintf("%s ORDER BY %s entry.code, name OFFSET %d LIMIT %d", found, order, offset, limit))
	if session.State(err) == Untranslatable {
		return []Entry{}, nil
	}
	return entries, err
}

// Untranslatable is the SQLSTATE of a character that the database cannot hold, so that no row has it.
const Untranslatable = "22P05"

// Names returns, by code, what a list that is ListedFor org shows beside some codes.
func (f *Field) Names(ctx context.Context, tx *session.Tx, org string, codes []string) (map[string]string, error) {
	if !f.ListedFor(org) || len(f.list.names) == 0 || len(codes) == 0 {
		return nil, nil
	}
	entries, err := f.list.read(ctx, tx, org, "code::text IN ("+phrase.List(codes, session.Literal)+")")
	names := map[string]string{}
	for _, e := range entries {
		if _, twice := names[e.Code]; twice { // the code is only a part of the parent's key
			e.Name = ""
		}
		names[e.Code] = e.Name
	}
	return names, err
}

// read returns the entries of org's that the rest of a query, after WHERE, chooses.
func (l *list) read(ctx context.Context, tx *session.Tx, org, rest string) ([]Entry, error) {
	entries := []Entry{}
	_, err := tx.Binary(ctx, fmt.Sprintf(`
		SELECT code::text, name FROM (SELECT DISTINCT %s AS code, %s AS name FROM %s WHERE %s) AS entry
		WHERE code IS NOT NULL AND %s`, l.code.SQL(), nameSQL(l.names), l.parent.SQL(), ownedBy(l.owner, org), rest),
		nil, func(values [][]byte) { entries = append(entries, Entry{string(values[0]), string(values[1])}) })
	return entries, err
}

func nameSQL(names []*catalog.Column) string {
	if len(names) == 0 {
		return "''::text"
	}
	return "concat_ws(' - ', " + phrase.List(names, func(c *catalog.Column) string { return c.SQL() + "::text" }) + ")"
}

// ownedBy returns the condition that a row is org's, in a table that has an owner column or nil.
func ownedBy(owner *catalog.Column, org string) string {
	if owner == nil {
		return "true"
	}
	return owner.SQL() + " = " + session.Literal(org)
}

// Parents returns a query of the rows that a field's column may point at for org, or "" if
// it points at none that have a code or a name. Its columns are pgpour_id, which the field's
// column holds, pgpour_code, and pgpour_name, which is empty unless org may see that.
func (d *Dataset) Parents(f *Field, org string) string {
	var of list
	var id *catalog.Column
	if f.ListedFor(org) {
		of, id = *f.list, f.list.code
	}
	if l := d.lookups[f.Column]; l != nil {
		of.parent, id, of.code, of.owner = l.parent, l.id, l.keys[slices.Index(l.fields, f.Name)], l.owner
	} else if len(of.names) == 0 {
		return ""
	}
	return fmt.Sprintf("SELECT %s AS pgpour_id, %s AS pgpour_code, %s AS pgpour_name FROM %s WHERE %s",
		id.SQL(), of.code.SQL(), nameSQL(of.names), of.parent.SQL(), ownedBy(of.owner, org))
}

// HasOneParent reports whether no two of a lookup field's Parents have the same id.
func (d *Dataset) HasOneParent(f *Field) bool { return d.lookups[f.Column].findsOne() }
