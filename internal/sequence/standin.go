package sequence

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/session"
)

// standInLead is how far ahead of the real sequence a stand-in starts, so that
// neither the application nor the input is likely to use the same ids.
const standInLead = 1_000_000_000

// StandIn returns the column's default with a temporary sequence in place of
// each real one, for a dry run. It is valid until tx is rolled back, which the
// caller must see to.
func StandIn(ctx context.Context, tx *session.Tx, table *catalog.Table, column *catalog.Column) (string, error) {
	var firstErr error
	sql := catalog.NextvalCall.ReplaceAllStringFunc(column.Default, func(call string) string {
		name, err := createStandIn(ctx, tx, strings.TrimPrefix(call, "nextval"))
		if firstErr == nil && err != nil {
			firstErr = fmt.Errorf("stand in for the sequence of %s.%s: %w", table, column.Name, err)
		}
		return "nextval(" + session.Literal(name) + "::regclass)"
	})
	return sql, firstErr
}

func createStandIn(ctx context.Context, tx *session.Tx, sequence string) (name string, err error) {
	var create string
	err = tx.QueryRow(ctx, `
		SELECT name, format('CREATE SEQUENCE IF NOT EXISTS %s INCREMENT %s MINVALUE %s MAXVALUE %s START %s', name,
			seqincrement, seqmin, seqmax,
			CASE WHEN seqincrement > 0 THEN last + least($1::int8, div(seqmax - last, 2))
			     ELSE last - least($1::int8, div(last - seqmin, 2)) END)
		FROM pg_sequence, LATERAL (
			SELECT 'pg_temp.pgpour_stand_in_' || seqrelid AS name, coalesce(
				CASE WHEN has_sequence_privilege(seqrelid, 'SELECT, USAGE') THEN pg_sequence_last_value(seqrelid) END,
				seqstart)::numeric AS last) AS state
		WHERE seqrelid = `+sequence, standInLead).Scan(&name, &create)
	if err != nil {
		return "", err
	}
	return name, tx.Script(ctx, create)
}

// StandInView returns the name of a view that takes rows as the given one does, for a
// dry run. An INSERT cannot give a stand-in to a column that a view leaves out, so that
// is a temporary copy which has those columns too. It is the view itself if they draw
// no ids, or if the role could not write through a view of its own.
func StandInView(ctx context.Context, tx *session.Tx, view *catalog.Table) (string, error) {
	base := view.Base
	if base == nil || !base.CanSelect || base.Restricted || slices.ContainsFunc(base.Columns, func(c *catalog.Column) bool { return !c.CanInsert }) {
		return view.SQL(), nil
	}
	beneath, err := StandInView(ctx, tx, base)
	hidden := slices.DeleteFunc(slices.Clone(base.Columns), func(c *catalog.Column) bool {
		return !c.DrawsIDs || slices.ContainsFunc(view.Columns, func(shown *catalog.Column) bool { return shown.Base == c })
	})
	if err != nil || len(hidden) == 0 && beneath == base.SQL() {
		return view.SQL(), err
	}

	var query, from, options string
	err = tx.QueryRow(ctx, `SELECT pg_get_viewdef(oid), $2::oid::regclass::text, coalesce(array_to_string(reloptions, ', '), '') FROM pg_class WHERE oid = $1::oid`,
		view.OID, base.OID).Scan(&query, &from, &options)
	if err != nil {
		return "", err
	}
	// A view that takes rows has one relation, and the server prints it so.
	const fromClause = "\n   FROM "
	columns, rest, ok := strings.Cut(query, fromClause+from)
	if !ok {
		return view.SQL(), nil
	}
	if !strings.HasPrefix(rest, " ") {
		rest = " AS " + session.Identifier(base.Name) + rest
	}
	name := fmt.Sprintf("pg_temp.pgpour_stand_in_%d", view.OID)
	var defaults strings.Builder
	for _, c := range slices.Concat(view.Columns, hidden) {
		column := c.SQL()
		if slices.Contains(hidden, c) {
			column = fmt.Sprint("pgpour_", c.Number)
			columns += fmt.Sprintf(", %s AS %s", c.SQL(), column)
		}
		value, err := StandIn(ctx, tx, view, c)
		if err != nil {
			return "", err
		}
		if value != "" {
			fmt.Fprintf(&defaults, "ALTER VIEW %s ALTER %s SET DEFAULT %s;", name, column, value)
		}
	}
	return name, tx.Script(ctx, fmt.Sprintf("CREATE OR REPLACE VIEW %s%s AS %s;%s",
		name, phrase.When(options != "", " WITH ("+options+")"), columns+fromClause+beneath+rest, &defaults))
}
