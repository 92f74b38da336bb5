// Package copier makes new tables in the image of a MySQL schema. It creates
// them bare, gives the plan that fills them, and then builds their keys and
// indexes. Each step is recorded in the ledger, so a rerun takes the rest.
package copier

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/migrate/mysql"
	"github.com/pgpour/pgpour/internal/migrate/plan"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source/query"
)

// Config is what a copy needs.
type Config struct {
	Session  *session.Session // of the target
	Snapshot *query.Snapshot  // of the source
	mysql.Selection
	// DryRun leaves it to the caller to undo the steps.
	DryRun bool
	// Warn and Show are called by one goroutine at a time.
	Warn func(code, format string, args ...any)
	Show func(name, phase string)
}

// A Copy is the design of the new tables.
type Copy struct {
	Config
	source    *mysql.Schema
	schema    string // of the target
	hasSchema bool
	hasLedger bool
	existing  []string // the names of the relations and types in the schema
}

// Restart is the advice for a table whose copy cannot be finished.
const Restart = "drop that table, and run the command without --catch-up to copy it again"

// sql returns the quoted name of something in the copy's schema.
func (c *Copy) sql(name string) string { return pgx.Identifier{c.schema, name}.Sanitize() }

// taken returns the names that a new index, sequence or type cannot have.
func (c *Copy) taken() mysql.Names {
	taken := mysql.NewNames(c.existing)
	for _, t := range c.source.ByName {
		taken[t.Target] = true
	}
	return taken
}

// Design reads both catalogs. It writes nothing.
func Design(ctx context.Context, config Config) (*Copy, error) {
	config.Show(config.Snapshot.Database, "reading the schema")
	source, err := mysql.Read(ctx, config.Snapshot, config.Selection)
	if err != nil {
		return nil, err
	}
	c := &Copy{Config: config, source: source}
	var geometry string
	err = c.Session.RetryTransact(ctx, session.Prelude{}, func(tx *session.Tx) error {
		return tx.QueryRow(ctx, `
			SELECT coalesce(nullif($1::text, ''), current_schema(), ''), coalesce((
				SELECT format('%s.geometry', extnamespace::regnamespace) FROM pg_extension WHERE extname = 'postgis'), '')`,
			c.Schema).Scan(&c.schema, &geometry)
	})
	if err != nil {
		return nil, err
	}
	if c.schema == "" || len(c.schema) > catalog.LongestName {
		return nil, report.Usagef("there is no schema to create the tables in").Try("name one with --schema, in up to %d bytes", catalog.LongestName)
	}
	copied, err := c.copiedColumns(ctx)
	if err != nil {
		return nil, err
	}
	if err := source.ChooseTypes(ctx, geometry, copied); err != nil {
		return nil, err
	}
	err = source.FindSpellings(ctx, func(child, parent *mysql.Table) {
		c.Warn("respelled", "some rows of %s refer to %s with other capitals, accents or trailing spaces, and are copied with its spelling", child.Name, parent.Name)
	})
	if err != nil {
		return nil, err
	}
	for _, t := range source.Tables {
		if t.Engine != "InnoDB" {
			c.Warn("no_snapshot", "table %s uses engine %s, so writes to it during the migration may show in the copy", t.Name, t.Engine)
		}
	}
	return c, nil
}

func (c *Copy) copiedColumns(ctx context.Context) (columns []mysql.CopiedColumn, err error) {
	err = c.Session.RetryPeek(ctx, func(tx *session.Tx) error {
		columns, err = pgx.CollectRows(tx.Query(ctx, `
			SELECT relname::text, attname::text, format_type(atttypid, NULL), EXISTS (SELECT FROM pg_enum WHERE enumtypid = atttypid AND enumlabel = '')
			FROM pg_attribute JOIN pg_class AS c ON c.oid = attrelid JOIN pg_namespace AS n ON n.oid = relnamespace
			WHERE nspname = $1::name AND relkind = 'r' AND attnum > 0`, c.schema), pgx.RowToStructByPos[mysql.CopiedColumn])
		return err
	})
	return columns, err
}

// Plan returns the plan that fills the tables. A stream has its source table's name.
func (c *Copy) Plan() *plan.Plan {
	p := new(plan.Plan)
	for _, t := range c.source.Tables {
		s := &plan.Stream{Name: t.Name, Select: c.source.SelectAll(t)}
		s.Load.Table = c.sql(t.Target)
		p.Streams = append(p.Streams, s)
	}
	return p
}

// Rows returns the source's estimate of a stream's rows.
func (c *Copy) Rows(stream string) int64 { return c.source.ByName[stream].Rows }

// Key returns the columns that identify a stream's rows, if any do.
func (c *Copy) Key(stream string) (columns []string) {
	if index := c.source.ByName[stream].RowKey(); index != nil {
		for _, part := range index.Parts {
			columns = append(columns, part.Column.Target)
		}
	}
	return columns
}

// Counter returns a stream's auto-increment column, or "", and where the source's counter stands.
func (c *Copy) Counter(stream string) (column string, last int64) {
	t := c.source.ByName[stream]
	if at := slices.IndexFunc(t.Columns, (*mysql.Column).AutoIncrements); at >= 0 {
		column = t.Columns[at].Target
	}
	return column, t.LastID()
}

// Omissions lists what the copy will lack.
func (c *Copy) Omissions() []mysql.Omission {
	all, collations := slices.Clone(c.source.Others), map[string]bool{}
	for _, t := range c.source.Tables {
		omit := func(lacks bool, kind, name string) {
			if lacks {
				all = append(all, mysql.Omission{Kind: kind, Name: t.Name + "." + name})
			}
		}
		for _, column := range t.Columns {
			_, translated := column.DefaultSQL()
			omit(!translated, "default", column.Name)
			omit(strings.Contains(column.Extra, "on update"), "ON UPDATE", column.Name)
			omit(strings.Contains(column.Extra, " generated"), "generation expression", column.Name)
			omit(column.AutoIncrements() && !column.TakesSequence(t), "auto-increment", column.Name)
			omit(column.AutoIncrements() && column.TakesSequence(t) && t.CountsBeyondSequences(), "auto-increment counter", column.Name)
			omit(column.CountsByGroup(t), "numbering by group", column.Name)
			omit(column.IsGeometry() && column.SQLType == "bytea", "SRID", column.Name)
			collations[column.Collation] = true
		}
		for _, index := range t.Indexes {
			omit(index.Unsupported() != "", index.Unsupported(), index.Name)
		}
		for _, k := range t.ForeignKeys {
			omit(!k.Carried(), "foreign key", k.Name)
		}
	}
	delete(collations, "")
	for _, name := range slices.Sorted(maps.Keys(collations)) {
		all = append(all, mysql.Omission{Kind: "collation", Name: name})
	}
	slices.SortStableFunc(all, func(a, b mysql.Omission) int { return cmp.Compare(a.Kind, b.Kind) })
	return all
}
