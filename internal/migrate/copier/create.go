package copier

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/migrate/mysql"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// createdStep is the ledger's name for creating the table with just these columns.
func createdStep(t *mysql.Table) string {
	columns := phrase.List(t.Columns, func(c *mysql.Column) string { return fmt.Sprint(c.Target, " ", c.SQLType, c.Labels, c.Nullable) })
	return fmt.Sprintf("table %016x", ledger.Hash(columns))
}

// CreateTables creates, all or none, the tables that an earlier run has not.
// Only in a dry run may there be no ledger.
func (c *Copy) CreateTables(ctx context.Context, hasLedger bool) error {
	c.hasLedger = hasLedger
	return c.Session.RetryTransact(ctx, session.Prelude{}, func(tx *session.Tx) error {
		if !c.DryRun {
			if err := ledger.LockMigration(ctx, tx, c.Snapshot.Database); err != nil {
				return err
			}
		}
		missing, err := c.missingTables(ctx, tx)
		if err == nil && !c.hasSchema {
			err = tx.Script(ctx, "CREATE SCHEMA "+session.Identifier(c.schema))
		}
		if err != nil {
			return err
		}
		taken := c.taken()
		for _, t := range missing {
			if err := tx.Script(ctx, c.createSQL(t, taken)); err != nil {
				return fmt.Errorf("create table %s.%s: %w", c.schema, t.Target, err)
			}
			if _, err := c.claim(ctx, tx, t, createdStep(t)); err != nil {
				return err
			}
		}
		return nil
	})
}

// CheckTables is CreateTables for a copy that was made. It refuses a source whose tables are others now.
func (c *Copy) CheckTables(ctx context.Context, hasLedger bool) error {
	c.hasLedger = hasLedger
	return c.Session.RetryPeek(ctx, func(tx *session.Tx) error {
		missing, err := c.missingTables(ctx, tx)
		if err != nil {
			return err
		}
		if len(missing) == len(c.source.Tables) {
			return report.Failuref("schema %s has no copy of %s to catch up with", c.schema, c.Snapshot.Name).
				Try("give the --schema or the --plan of the first run, which goes without --catch-up")
		}
		if len(missing) > 0 {
			return &report.Error{
				Message: fmt.Sprintf("the source's schema has changed since the copy: schema %s has no copy of %s", c.schema, phrase.List(missing, func(t *mysql.Table) string { return t.Name })),
				Hint:    "run the command once without --catch-up to copy what is new, or leave it out with --exclude", Err: journal.ErrChanged,
			}
		}
		copied, err := ledger.CopiedTables(ctx, tx, c.Snapshot.Database, c.schema)
		for _, t := range c.source.ByName {
			copied = slices.DeleteFunc(copied, func(name string) bool { return name == t.Target })
		}
		if len(copied) > 0 {
			return &report.Error{
				Message: "the source's schema has changed since the copy: it no longer has the table of " + strings.Join(copied, ", "),
				Hint:    "drop that copy, or move it to another schema", Err: journal.ErrChanged,
			}
		}
		return err
	})
}

// KeepCopied leaves out of the design the tables that have no copy, and reports whether any is left.
func (c *Copy) KeepCopied(ctx context.Context, hasLedger bool) (bool, error) {
	if c.hasLedger = hasLedger; !hasLedger {
		return false, nil
	}
	err := c.Session.RetryPeek(ctx, func(tx *session.Tx) error {
		if err := c.readNames(ctx, tx); err != nil {
			return err
		}
		copied, err := ledger.CopiedTables(ctx, tx, c.Snapshot.Database, c.schema)
		if err == nil {
			c.source.Tables = slices.DeleteFunc(c.source.Tables, func(t *mysql.Table) bool { return !slices.Contains(copied, t.Target) })
		}
		return err
	})
	return len(c.source.Tables) > 0, err
}

// missingTables returns the tables to create, unless one's name is another's.
func (c *Copy) missingTables(ctx context.Context, tx *session.Tx) (missing []*mysql.Table, err error) {
	if err := c.readNames(ctx, tx); err != nil {
		return nil, err
	}
	var foreign []string
	for _, t := range c.source.Tables {
		if !slices.Contains(c.existing, t.Target) {
			missing = append(missing, t)
		} else if steps, err := c.stepsTaken(ctx, tx, t); err != nil {
			return nil, err
		} else if len(steps) == 0 {
			foreign = append(foreign, t.Target)
		} else if !slices.Contains(steps, createdStep(t)) {
			message := fmt.Sprintf("the source has changed since table %s was created: its schema or its values need other columns or types now", t.Target)
			return nil, &report.Error{Message: message, Hint: Restart, Err: journal.ErrChanged}
		}
	}
	if foreign != nil {
		return nil, report.Failuref("schema %s already has %s, which this migration did not create and will not touch", c.schema, strings.Join(foreign, ", ")).
			Try("copy elsewhere with --schema, leave tables out with --exclude, or merge with --plan, which pgpour migrate plan drafts")
	}
	return missing, nil
}

func (c *Copy) readNames(ctx context.Context, tx *session.Tx) error {
	return tx.QueryRow(ctx, `
		WITH space AS (SELECT oid FROM pg_namespace WHERE nspname = $1::name)
		SELECT EXISTS (TABLE space), ARRAY(
			SELECT relname::text FROM pg_class WHERE relnamespace = (TABLE space)
			UNION SELECT typname::text FROM pg_type WHERE typnamespace = (TABLE space) AND typcategory <> 'A')`,
		c.schema).Scan(&c.hasSchema, &c.existing)
}

func (c *Copy) stepsTaken(ctx context.Context, tx *session.Tx, t *mysql.Table) ([]string, error) {
	if !c.hasLedger {
		return nil, nil
	}
	return ledger.CopySteps(ctx, tx, c.Snapshot.Database, c.sql(t.Target))
}

// claim records a step of tx, and reports whether it is still to be taken.
func (c *Copy) claim(ctx context.Context, tx *session.Tx, t *mysql.Table, step string) (bool, error) {
	if !c.hasLedger {
		return true, nil
	}
	return ledger.ClaimCopyStep(ctx, tx, c.Snapshot.Database, c.sql(t.Target), step)
}

// createSQL defines a table with no key or index. Its dates may be NULL until
// the rows have shown that none is zero.
func (c *Copy) createSQL(t *mysql.Table, taken mysql.Names) string {
	table := c.sql(t.Target)
	var before, columns, after []string
	if t.Comment != "" {
		after = append(after, fmt.Sprintf("COMMENT ON TABLE %s IS %s", table, session.Literal(t.Comment)))
	}
	for _, column := range t.Columns {
		name, sqlType := session.Identifier(column.Target), column.SQLType
		if sqlType == mysql.EnumType {
			sqlType = c.sql(taken.Claim(t.Target + "_" + column.Target))
			before = append(before, fmt.Sprintf("CREATE TYPE %s AS ENUM (%s)", sqlType, phrase.List(column.Labels, session.Literal)))
		}
		definition := name + " " + sqlType
		if initial, _ := column.DefaultSQL(); initial != "" {
			definition += " DEFAULT " + initial
		}
		if !column.Nullable && !column.IsDate() {
			definition += " NOT NULL"
		}
		columns = append(columns, definition)
		if column.Comment != "" {
			after = append(after, fmt.Sprintf("COMMENT ON COLUMN %s.%s IS %s", table, name, session.Literal(column.Comment)))
		}
	}
	create := fmt.Sprintf("CREATE TABLE %s (%s)", table, strings.Join(columns, ", "))
	return strings.Join(slices.Concat(before, []string{create}, after), ";\n")
}
