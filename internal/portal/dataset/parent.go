package dataset

import (
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
)

// A Parent is the table to which a field refers, as a query can join it.
type Parent struct {
	Table *catalog.Table
	// Links find a row's one parent. Where parents have an owner, it is among them.
	Links []Link
	// Code is the column that holds the field's values, and Shown those that the configuration puts beside it.
	Code  *catalog.Column
	Shown []*catalog.Column
	// Codes are those of a lookup's fields, which find a parent together with Owner. They
	// are nil for a plain foreign key.
	Codes map[string]*catalog.Column
	Owner *catalog.Column // nil if its rows have none
}

// A Link is a column of a dataset's table, and the parent's column that it equals.
type Link struct{ Own, Parents *catalog.Column }

// ParentOf returns a field's parent. That is nil if it has none, if a row could have
// several, or if it would depend on who asks, as an owned parent of shared rows does.
func (d *Dataset) ParentOf(f *Field) *Parent {
	if f.list == nil || f.list.owner != nil && d.owner == nil {
		return nil
	}
	p := &Parent{Table: f.list.parent, Code: f.list.code, Shown: f.list.names, Owner: f.list.owner}
	if l := d.lookups[f.Column]; l != nil {
		if !l.findsOne() {
			return nil
		}
		p.Links, p.Codes = []Link{{f.Column, l.id}}, map[string]*catalog.Column{}
		for i, name := range l.fields {
			p.Codes[name] = l.keys[i]
		}
	} else {
		key := d.Table.ForeignKeys[slices.IndexFunc(d.Table.ForeignKeys, func(key catalog.ForeignKey) bool {
			return key.CanSearch && slices.Contains(key.Columns, f.Column.Number)
		})]
		for i, number := range key.Columns {
			p.Links = append(p.Links, Link{d.Table.Numbered(number), p.Table.Column(key.ParentColumns[i])})
		}
	}
	if p.Owner != nil && !slices.Contains(p.Links, Link{d.owner, p.Owner}) {
		p.Links = append(p.Links, Link{d.owner, p.Owner})
	}
	return p
}

// FoundByCodes reports whether every parent has Codes, and no other has the same.
func (p *Parent) FoundByCodes() bool {
	codes := []*catalog.Column{p.Owner}
	for _, c := range p.Codes {
		if !c.NotNull {
			return false
		}
		codes = append(codes, c)
	}
	return slices.ContainsFunc(p.Table.UniqueKeys(), func(key []*catalog.Column) bool {
		return !slices.ContainsFunc(key, func(c *catalog.Column) bool { return !slices.Contains(codes, c) })
	})
}

// Writes reports whether a file could add rows to a table, or change them.
func (s Set) Writes(table *catalog.Table) bool {
	return slices.ContainsFunc(s, func(d *Dataset) bool { return d.addsTo(table) })
}
