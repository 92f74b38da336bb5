package dataset

import (
	"context"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/session"
)

// variesSQL tests whether some SQL may give the same rows another value each time it runs.
// It goes by words, so a doubt counts as yes: a clock, a subquery, or a function that is
// volatile, or is stable and either a user's or in need of no argument.
const variesSQL = `
	SELECT $1::text ~* '\m(current_(date|time|timestamp)|localtime(stamp)?|now|today|tomorrow|yesterday|select|table)\M|\mage\s*\(' OR EXISTS (
		SELECT FROM regexp_matches($1::text, '([\w$]+)"?\s*\(', 'g') AS called JOIN pg_catalog.pg_proc AS p ON proname IN (called[1], lower(called[1]))
		WHERE provolatile = 'v' OR provolatile = 's' AND (p.oid >= 16384 OR pronargs = 0))`

// findSteady marks the fields that are Steady.
func (d *Dataset) findSteady(ctx context.Context, tx *session.Tx) error {
	if d.Table.Rules || d.Table.UnknownTriggers {
		return nil
	}
	for _, f := range d.Fields {
		if f.Column == nil || slices.Contains(d.Table.SetByTriggers, f.Column) || d.sqlBehind(f.Column) == "" {
			continue
		}
		if err := tx.QueryRow(ctx, "SELECT NOT ("+variesSQL+")", d.sqlBehind(f.Column)).Scan(&f.Steady); err != nil {
			return err
		}
	}
	return nil
}

// sqlBehind returns a column's default and on_update, and what fills the columns that the latter names.
func (d *Dataset) sqlBehind(c *catalog.Column) string {
	onUpdate := d.Options.OnUpdate[c.Name]
	texts := []string{c.Default, onUpdate}
	for _, read := range d.Table.Columns {
		if strings.Contains(strings.ToLower(onUpdate), strings.ToLower(read.Name)) {
			texts = append(texts, d.Options.Compute[read.Name], d.Options.Const[read.Name])
		}
	}
	return strings.TrimSpace(strings.Join(texts, " "))
}
