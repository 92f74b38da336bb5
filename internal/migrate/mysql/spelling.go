package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// FindSpellings finds the foreign keys that hold only by the source's collation,
// in which 'us' refers to 'US'. The copy's references are spelled as their
// parents are, or they would lead nowhere. It tells found of each such key.
func (s *Schema) FindSpellings(ctx context.Context, found func(child, parent *Table)) error {
	for _, t := range s.Tables {
		for _, k := range t.ForeignKeys {
			if err := s.checkSpelling(ctx, t, k, found); err != nil {
				return err
			}
		}
	}
	for again := true; again; { // the references to a column follow it
		again = false
		for _, t := range s.Tables {
			for _, k := range t.ForeignKeys {
				if k.Carried() && slices.ContainsFunc(k.ParentColumns, func(c *Column) bool { return c.spelledBy != nil }) {
					again = k.spell() || again
				}
			}
		}
	}
	return nil
}

func (s *Schema) checkSpelling(ctx context.Context, t *Table, k *ForeignKey, found func(child, parent *Table)) error {
	if !k.Carried() {
		return nil
	}
	quote := s.snapshot.Quote
	var differences []string
	for i, c := range k.Columns {
		if c.isText() {
			differences = append(differences, fmt.Sprintf("CAST(t.%s AS BINARY) <> CAST(p.%s AS BINARY)", quote(c.Name), quote(k.ParentColumns[i].Name)))
		}
	}
	if differences == nil {
		return nil
	}
	rows, err := s.snapshot.Texts(ctx, t.Name, fmt.Sprintf("SELECT 1 FROM %s AS t JOIN %s AS p ON %s WHERE %s LIMIT 1",
		quote(t.Name), quote(k.Parent.Name), s.joining(k, "t", "p"), strings.Join(differences, " OR ")))
	if len(rows) > 0 && k.spell() {
		found(t, k.Parent)
	}
	return err
}

func (c *Column) isText() bool { return c.kind == "char" || c.kind == "varchar" }

// spell has the key's text columns take their parents' spelling. It reports
// whether any was still free to.
func (k *ForeignKey) spell() (changed bool) {
	for _, c := range k.Columns {
		if c.isText() && c.spelledBy == nil {
			c.spelledBy, changed = k, true
		}
	}
	return changed
}

func (s *Schema) joining(k *ForeignKey, child, parent string) string {
	terms := make([]string, len(k.Columns))
	for i, c := range k.Columns {
		terms[i] = fmt.Sprintf("%s.%s = %s.%s", child, s.snapshot.Quote(c.Name), parent, s.snapshot.Quote(k.ParentColumns[i].Name))
	}
	return strings.Join(terms, " AND ")
}

// spelled returns the source's SQL for a column of the table called alias, which
// was reached by way of the keys in path.
func (s *Schema) spelled(c *Column, alias string, path ...*ForeignKey) string {
	own, k, parent := alias+"."+s.snapshot.Quote(c.Name), c.spelledBy, alias+"p"
	if k == nil || slices.Contains(path, k) {
		return own
	}
	theirs := s.spelled(k.ParentColumns[slices.Index(k.Columns, c)], parent, append(path, k)...)
	return fmt.Sprintf("COALESCE((SELECT %s FROM %s AS %s WHERE %s), %s)", theirs, s.snapshot.Quote(k.Parent.Name), parent, s.joining(k, alias, parent), own)
}

// SelectAll returns the query that gives a table's rows to its copy.
func (s *Schema) SelectAll(t *Table) string {
	quote := s.snapshot.Quote
	var fields, order []string
	for _, c := range t.Columns {
		fields = append(fields, c.Expression(s.spelled(c, "t"), c.SQLType)+" AS "+quote(c.Target))
	}
	for _, index := range t.Indexes {
		for _, part := range index.Parts {
			if index.Name == "PRIMARY" && part.Column != nil && part.prefix == "" && !part.descending {
				order = append(order, "t."+quote(part.Column.Name))
			}
		}
	}
	sql := "SELECT " + strings.Join(fields, ", ") + " FROM " + quote(t.Name) + " AS t"
	// Any other order would have the source sort the table.
	if len(order) > 0 && len(order) == len(t.PrimaryKey()) && t.Engine == "InnoDB" {
		sql += " ORDER BY " + strings.Join(order, ", ")
	}
	return sql
}
