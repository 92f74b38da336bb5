package sequence

import (
	"context"
	"fmt"
	"regexp"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/session"
)

// standInLead is how far ahead of the real sequence a stand-in starts, so that
// neither the application nor the input is likely to use the same ids.
const standInLead = 1_000_000_000

var nextvalCall = regexp.MustCompile(`\bnextval\(('(?:[^']|'')+'::regclass)\)`)

// StandIn returns the column's default with a temporary sequence in place of
// each real one, for a dry run. It is valid until tx is rolled back, which the
// caller must see to.
func StandIn(ctx context.Context, tx *session.Tx, table *catalog.Table, column *catalog.Column) (string, error) {
	var firstErr error
	sql := nextvalCall.ReplaceAllStringFunc(column.Default, func(call string) string {
		name, err := createStandIn(ctx, tx, nextvalCall.FindStringSubmatch(call)[1])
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
