package migrate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/phrase"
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

// createdStep is the ledger's name for creating the table with just these columns.
func (t *sourceTable) createdStep() string {
	columns := phrase.List(t.columns, func(c *sourceColumn) string { return fmt.Sprint(c.target, " ", c.sqlType, c.labels, c.nullable) })
	return fmt.Sprintf("table %016x", hashOf(columns))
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

// createTables creates, all or none, the tables that an earlier run has not.
func (m *migration) createTables(ctx context.Context) error {
	c, source := m.copy, m.snapshot.Database
	return m.transact(ctx, func(tx *session.Tx) error {
		if !m.DryRun {
			if err := ledger.LockMigration(ctx, tx, source); err != nil {
				return err
			}
		}
		missing, err := m.missingTables(ctx, tx)
		if err == nil && !c.hasSchema {
			err = tx.Script(ctx, "CREATE SCHEMA "+session.Identifier(c.schema))
		}
		if err != nil {
			return err
		}
		taken := c.taken()
		for _, t := range missing {
			if err := tx.Script(ctx, c.createSQL(t, taken)); err != nil {
				return fmt.Errorf("create table %s.%s: %w", c.schema, t.target, err)
			}
			if _, err := m.claim(ctx, tx, t, t.createdStep()); err != nil {
				return err
			}
		}
		return nil
	})
}

// missingTables returns the tables to create, unless one's name is another's.
func (m *migration) missingTables(ctx context.Context, tx *session.Tx) (missing []*sourceTable, err error) {
	c := m.copy
	if err := c.readNames(ctx, tx); err != nil {
		return nil, err
	}
	var foreign []string
	for _, t := range c.tables {
		if !slices.Contains(c.existing, t.target) {
			missing = append(missing, t)
		} else if steps, err := m.stepsTaken(ctx, tx, t); err != nil {
			return nil, err
		} else if len(steps) == 0 {
			foreign = append(foreign, t.target)
		} else if !slices.Contains(steps, t.createdStep()) {
			message := fmt.Sprintf("the source has changed since table %s was created: it needs other columns or types now", t.target)
			return nil, &report.Error{Message: message, Hint: copyAgain, Err: ErrChanged}
		}
	}
	if foreign != nil {
		return nil, report.Failuref("schema %s already has %s, which this migration did not create and will not touch", c.schema, strings.Join(foreign, ", ")).
			Try("copy elsewhere with --schema, leave tables out with --exclude, or merge with --plan, which pgpour migrate plan drafts")
	}
	return missing, nil
}

func (c *schemaCopy) readNames(ctx context.Context, tx *session.Tx) error {
	return tx.QueryRow(ctx, `
		WITH space AS (SELECT oid FROM pg_namespace WHERE nspname = $1::name)
		SELECT EXISTS (TABLE space), ARRAY(
			SELECT relname::text FROM pg_class WHERE relnamespace = (TABLE space)
			UNION SELECT typname::text FROM pg_type WHERE typnamespace = (TABLE space) AND typcategory <> 'A')`,
		c.schema).Scan(&c.hasSchema, &c.existing)
}

func (m *migration) stepsTaken(ctx context.Context, tx *session.Tx, t *sourceTable) ([]string, error) {
	if !m.hasLedger {
		return nil, nil
	}
	return ledger.CopySteps(ctx, tx, m.snapshot.Database, m.copy.sql(t.target))
}

// claim records a step of tx, and reports whether it is still to be taken.
func (m *migration) claim(ctx context.Context, tx *session.Tx, t *sourceTable, step string) (bool, error) {
	if m.DryRun {
		return true, nil
	}
	return ledger.ClaimCopyStep(ctx, tx, m.snapshot.Database, m.copy.sql(t.target), step)
}

// createSQL defines a table with no key or index. Its dates may be NULL until
// the rows have shown that none is zero.
func (c *schemaCopy) createSQL(t *sourceTable, taken names) string {
	table := c.sql(t.target)
	var before, columns, after []string
	if t.comment != "" {
		after = append(after, fmt.Sprintf("COMMENT ON TABLE %s IS %s", table, session.Literal(t.comment)))
	}
	for _, column := range t.columns {
		name, sqlType := session.Identifier(column.target), column.sqlType
		if sqlType == enumType {
			sqlType = c.sql(taken.claim(t.target + "_" + column.target))
			before = append(before, fmt.Sprintf("CREATE TYPE %s AS ENUM (%s)", sqlType, phrase.List(column.labels, session.Literal)))
		}
		definition := name + " " + sqlType
		if initial, _ := column.defaultSQL(c.mariaDB); initial != "" {
			definition += " DEFAULT " + initial
		}
		if !column.nullable && !column.isDate() {
			definition += " NOT NULL"
		}
		columns = append(columns, definition)
		if column.comment != "" {
			after = append(after, fmt.Sprintf("COMMENT ON COLUMN %s.%s IS %s", table, name, session.Literal(column.comment)))
		}
	}
	create := fmt.Sprintf("CREATE TABLE %s (%s)", table, strings.Join(columns, ", "))
	return strings.Join(slices.Concat(before, []string{create}, after), ";\n")
}

// atoi reads a number from the catalog, where NULL is as good as 0.
func atoi(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
