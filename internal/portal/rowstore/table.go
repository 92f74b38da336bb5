package rowstore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/portal/dataset"
)

// A table says which of a table's rows are a dataset's, and what tells them apart.
type table struct {
	dataset *dataset.Dataset
	owner   *catalog.Column // nil if the dataset is shared

	// identity is an order in which no two of an organisation's rows are equal.
	identity order
	// indexed is true if that is the rest of a unique index, in which nothing is NULL.
	indexed bool
	// numbered is true if its last term numbers rows that are the same in all else.
	numbered bool
}

func describe(d *dataset.Dataset) *table {
	t := &table{dataset: d, owner: d.Table.Column(d.Outline().Owner)}
	t.findIdentity()
	return t
}

// Readable reports whether the role may read all that is shown. It need not where files only add rows.
func (t *table) Readable() bool {
	hidden := func(f *dataset.Field) bool { return f.Column != nil && !f.Column.CanSelect }
	return len(t.Fields()) > 0 && !slices.ContainsFunc(t.dataset.Fields, hidden) &&
		!slices.ContainsFunc(t.dataset.Constants(), func(c *catalog.Column) bool { return !c.CanSelect })
}

// Fields returns the dataset's fields that a stored row has a value for.
func (t *table) Fields() dataset.Fields {
	return t.dataset.Fields.Where(func(f *dataset.Field) bool { return f.Column != nil })
}

// fixes reports whether all of an organisation's rows have the same value in a column.
func (t *table) fixes(c *catalog.Column) bool {
	return c == t.owner || slices.Contains(t.dataset.Constants(), c)
}

func (t *table) findIdentity() {
	of, key := t.dataset.Table, t.uniqueKey()
	for _, c := range key {
		if !t.fixes(c) {
			t.identity = append(t.identity, t.termOf(c))
		}
	}
	nullable := slices.DeleteFunc(slices.Clone(t.identity), func(t term) bool { return !t.nullable })
	inherited := of.Kind == catalog.Ordinary && of.HasChildren
	located := of.CanSelect && (of.Kind == catalog.Ordinary || of.Kind == catalog.Partitioned)
	switch {
	case key == nil && located:
		t.identity = order{{sql: "old.tableoid"}, {sql: "old.ctid"}}
	case key == nil:
		values := phrase.List(t.Fields(), func(f *dataset.Field) string { return column(f.Column) })
		t.identity, t.numbered = order{{sql: "hashtextextended(ROW(" + values + ")::text, 0)"}, {sql: "old.pgpour_copy"}}, true
	case len(nullable) > 0 && located: // a unique index takes any number of those
		t.identity = append(t.identity, term{sql: "CASE WHEN num_nulls(" + nullable.list() + ") > 0 THEN old.tableoid::text || old.ctid::text ELSE '' END"})
	case inherited && located: // each child has an index of its own
		t.identity = append(t.identity, term{sql: "old.tableoid"})
	case len(t.identity) == 0: // an organisation has one row
		t.identity = order{{sql: "0::int"}}
	default:
		t.indexed = len(nullable) == 0
	}
}

// uniqueKey returns the dataset's key in the order of its index, or else columns
// that no two rows share and the role may read, or nil.
func (t *table) uniqueKey() []*catalog.Column {
	d := t.dataset
	for _, key := range uniqueKeys(d.Table) {
		if len(key) == len(d.Key()) && !slices.ContainsFunc(key, func(c *catalog.Column) bool { return !slices.Contains(d.Key(), c) }) {
			return key
		}
		if len(d.Key()) == 0 && !slices.ContainsFunc(key, func(c *catalog.Column) bool { return c == nil || !notNull(c) || !c.CanSelect }) {
			return key
		}
	}
	return d.Key()
}

func notNull(c *catalog.Column) bool { return c.NotNull || c.Base != nil && notNull(c.Base) }

func column(c *catalog.Column) string { return "old." + c.SQL() }

// termOf returns a column as a unique index of the table compares it, if one has it.
func (t *table) termOf(c *catalog.Column) term {
	of := term{sql: column(c), nullable: !notNull(c)}
	if c.Domain && c.Type.Category == 'E' { // its operators do not look beneath a domain
		of.sql = c.Type.Cast(of.sql)
	}
	for table := t.dataset.Table; table != nil && c != nil; table, c = table.Base, c.Base {
		for _, index := range table.Indexes {
			for _, k := range index.Keys {
				if k.Column == c.Number && k.Ordered && !strings.Contains(k.Less, "pg_catalog.") {
					of.less = k.Less
				}
			}
		}
	}
	return of
}

// scope returns the condition that a row is the dataset's and the organisation's.
func (r *Rows) scope() string {
	if r.owner == nil {
		return r.dataset.Has("old")
	}
	return r.dataset.Has("old") + " AND " + r.termOf(r.owner).is("=", r.org)
}

// source returns what to read the rows from.
func (r *Rows) source() string {
	table := r.dataset.Table
	if !r.numbered {
		return table.SQL() + " AS old"
	}
	readable := slices.DeleteFunc(slices.Clone(table.Columns), func(c *catalog.Column) bool { return !c.CanSelect })
	return fmt.Sprintf(`(
		SELECT %s, row_number() OVER same AS pgpour_copy, count(*) OVER same AS pgpour_copies
		FROM %s AS old WHERE %s WINDOW same AS (PARTITION BY %s)) AS old`, phrase.List(readable, column), table.SQL(), r.scope(), r.identity[0].sql)
}
