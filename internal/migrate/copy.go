package migrate

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// A schemaCopy is a migration without a plan. It creates bare tables, fills
// them by a plan of its own, and then builds their keys and indexes.
type schemaCopy struct {
	*sourceSchema
	schema    string
	hasSchema bool
	existing  []string // the names of the relations and types in it
}

// sql returns the quoted name of something in the copy's schema.
func (c *schemaCopy) sql(name string) string { return pgx.Identifier{c.schema, name}.Sanitize() }

// taken returns the names that a new index, sequence or type cannot have.
func (c *schemaCopy) taken() names {
	taken := names{}
	for _, name := range c.existing {
		taken[name] = true
	}
	for _, t := range c.byName {
		taken[t.target] = true
	}
	return taken
}

// designCopy reads both catalogs and makes the plan. It writes nothing.
func (m *migration) designCopy(ctx context.Context) error {
	m.show(m.snapshot.Database, "reading the schema", 0, 0)
	source, err := readSchema(ctx, m.snapshot, m.Selection)
	if err != nil {
		return err
	}
	c := &schemaCopy{sourceSchema: source}
	var geometry string
	err = m.transact(ctx, func(tx *session.Tx) error {
		return tx.QueryRow(ctx, `
			SELECT coalesce(nullif($1::text, ''), current_schema(), ''), coalesce((
				SELECT format('%s.geometry', extnamespace::regnamespace) FROM pg_extension WHERE extname = 'postgis'), '')`,
			m.Schema).Scan(&c.schema, &geometry)
	})
	if err != nil {
		return err
	}
	if c.schema == "" || len(c.schema) > longestName {
		return report.Usagef("there is no schema to create the tables in").Try("name one with --schema, in up to %d bytes", longestName)
	}
	if err := source.chooseTypes(ctx, m.snapshot, geometry); err != nil {
		return err
	}
	if err := m.findSpellings(ctx, source); err != nil {
		return err
	}
	m.copy, m.Plan, m.result.NotCarried = c, new(Plan), source.omissions()
	for _, t := range source.tables {
		s := &Stream{Name: t.name, Select: m.selectAll(t)}
		s.Load.Table = c.sql(t.target)
		m.Plan.Streams = append(m.Plan.Streams, s)
		if t.engine != "InnoDB" {
			m.warn("no_snapshot", "table %s uses engine %s, so writes to it during the migration may show in the copy", t.name, t.engine)
		}
	}
	return nil
}

func (m *migration) selectAll(t *sourceTable) string {
	quote := m.snapshot.Quote
	var fields, order []string
	for _, c := range t.columns {
		fields = append(fields, c.expression(m.spelled(c, "t"), c.sqlType)+" AS "+quote(c.target))
	}
	for _, index := range t.indexes {
		for _, part := range index.parts {
			if index.name == "PRIMARY" && part.column != nil && part.prefix == "" && !part.descending {
				order = append(order, "t."+quote(part.column.name))
			}
		}
	}
	sql := "SELECT " + strings.Join(fields, ", ") + " FROM " + quote(t.name) + " AS t"
	// Any other order would have the source sort the table.
	if len(order) > 0 && len(order) == len(t.primaryKey()) && t.engine == "InnoDB" {
		sql += " ORDER BY " + strings.Join(order, ", ")
	}
	return sql
}

// omissions lists what the copy will lack.
func (s *sourceSchema) omissions() []Omission {
	all, collations := slices.Clone(s.others), map[string]bool{}
	for _, t := range s.tables {
		omit := func(lacks bool, kind, name string) {
			if lacks {
				all = append(all, Omission{kind, t.name + "." + name})
			}
		}
		for _, c := range t.columns {
			_, translated := c.defaultSQL(s.mariaDB)
			omit(!translated, "default", c.name)
			omit(strings.Contains(c.extra, "on update"), "ON UPDATE", c.name)
			omit(strings.Contains(c.extra, " generated"), "generation expression", c.name)
			omit(c.counts() && !c.takesIdentity() && !c.takesSequence(t), "auto-increment", c.name)
			omit(c.isGeometry() && c.sqlType == "bytea", "SRID", c.name)
			collations[c.collation] = true
		}
		for _, index := range t.indexes {
			omit(index.flaw() != "", index.flaw(), index.name)
		}
		for _, k := range t.foreignKeys {
			omit(!k.carried(), "foreign key", k.name)
		}
	}
	delete(collations, "")
	for _, name := range slices.Sorted(maps.Keys(collations)) {
		all = append(all, Omission{"collation", name})
	}
	slices.SortStableFunc(all, func(a, b Omission) int { return cmp.Compare(a.Kind, b.Kind) })
	return all
}
