package migrate

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// findSpellings finds the foreign keys that hold only by the source's collation,
// in which 'us' refers to 'US'. The copy's references are spelled as their
// parents are, or they would lead nowhere.
func (m *migration) findSpellings(ctx context.Context, source *sourceSchema) error {
	for _, t := range source.tables {
		for _, k := range t.foreignKeys {
			if err := m.checkSpelling(ctx, t, k); err != nil {
				return err
			}
		}
	}
	for again := true; again; { // the references to a column follow it
		again = false
		for _, t := range source.tables {
			for _, k := range t.foreignKeys {
				if k.carried() && slices.ContainsFunc(k.parentColumns, func(c *sourceColumn) bool { return c.spelledBy != nil }) {
					again = k.spell() || again
				}
			}
		}
	}
	return nil
}

func (m *migration) checkSpelling(ctx context.Context, t *sourceTable, k *sourceKey) error {
	if !k.carried() {
		return nil
	}
	quote := m.snapshot.Quote
	var differences []string
	for i, c := range k.columns {
		if c.isText() {
			differences = append(differences, fmt.Sprintf("CAST(t.%s AS BINARY) <> CAST(p.%s AS BINARY)", quote(c.name), quote(k.parentColumns[i].name)))
		}
	}
	if differences == nil {
		return nil
	}
	found, err := m.snapshot.Texts(ctx, t.name, fmt.Sprintf("SELECT 1 FROM %s AS t JOIN %s AS p ON %s WHERE %s LIMIT 1",
		quote(t.name), quote(k.parent.name), m.joining(k, "t", "p"), strings.Join(differences, " OR ")))
	if len(found) > 0 && k.spell() {
		m.warn("respelled", "some rows of %s refer to %s with other capitals, accents or trailing spaces, and are copied with its spelling", t.name, k.parent.name)
	}
	return err
}

func (c *sourceColumn) isText() bool { return c.kind == "char" || c.kind == "varchar" }

// spell has the key's text columns take their parents' spelling. It reports
// whether any was still free to.
func (k *sourceKey) spell() (changed bool) {
	for _, c := range k.columns {
		if c.isText() && c.spelledBy == nil {
			c.spelledBy, changed = k, true
		}
	}
	return changed
}

func (m *migration) joining(k *sourceKey, child, parent string) string {
	terms := make([]string, len(k.columns))
	for i, c := range k.columns {
		terms[i] = fmt.Sprintf("%s.%s = %s.%s", child, m.snapshot.Quote(c.name), parent, m.snapshot.Quote(k.parentColumns[i].name))
	}
	return strings.Join(terms, " AND ")
}

// spelled returns the source's SQL for a column of the table called alias, which
// was reached by way of the keys in path.
func (m *migration) spelled(c *sourceColumn, alias string, path ...*sourceKey) string {
	own, k, parent := alias+"."+m.snapshot.Quote(c.name), c.spelledBy, alias+"p"
	if k == nil || slices.Contains(path, k) {
		return own
	}
	theirs := m.spelled(k.parentColumns[slices.Index(k.columns, c)], parent, append(path, k)...)
	return fmt.Sprintf("COALESCE((SELECT %s FROM %s AS %s WHERE %s), %s)", theirs, m.snapshot.Quote(k.parent.name), parent, m.joining(k, alias, parent), own)
}
