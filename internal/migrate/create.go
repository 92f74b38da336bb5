package migrate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// createdStep is the ledger's name for creating the table with just these columns.
func (t *sourceTable) createdStep() string {
	columns := phrase.List(t.columns, func(c *sourceColumn) string { return fmt.Sprint(c.target, " ", c.sqlType, c.labels, c.nullable) })
	return fmt.Sprintf("table %016x", hashOf(columns))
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
