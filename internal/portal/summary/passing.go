package summary

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/session"
)

// Passing returns, in their order, the names that a filter would keep if rows had them. The
// column's own equality decides, as it does for rows. The column must be able to hold each.
func (s *Store) Passing(ctx context.Context, source *Source, f Filter, names []string) (kept []string, err error) {
	var args arguments
	keeps := f.condition(&args).sql(func(d *Dimension) string { return d.typedSQL("name") })
	sql := fmt.Sprintf(`SELECT name FROM unnest(%s) WITH ORDINALITY AS given(name, place) WHERE %s ORDER BY place`, args.add(names, "text[]"), keeps)
	err = s.read(ctx, source, func(tx *session.Tx) (err error) {
		kept, err = pgx.CollectRows(tx.Query(ctx, sql, args...), pgx.RowTo[string])
		return err
	})
	return kept, err
}
