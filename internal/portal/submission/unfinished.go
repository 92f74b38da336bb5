package submission

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Unfinished returns org's latest submissions that may yet bring rows to a period of a dataset: those
// that wait for a worker or a person, and the last one that ended, if it left rows to fix or was refused.
func (st *Store) Unfinished(ctx context.Context, org, dataset, period string) ([]*Submission, error) {
	const most = 25
	rows, _ := st.pool.Query(ctx, `
		WITH concerned AS (
			SELECT *, `+isBusy+` OR state = 'ready' OR findings ? 'question' AS waits FROM pgpour_portal.upload
			WHERE org = $1 AND dataset = $2 AND state <> 'cancelled'
				AND coalesce(findings->'change_set'->'Periods' ? $3 OR period = $3, period IN ('', $3))
		)
		SELECT `+columns+` FROM concerned
		WHERE waits OR id = (SELECT id FROM concerned WHERE NOT waits ORDER BY changed_at DESC LIMIT 1)
			AND (state = 'failed' OR (findings->'counts'->>'rejected')::bigint > 0)
		ORDER BY changed_at DESC LIMIT $4`, org, dataset, period, most) // CollectRows has the error
	return pgx.CollectRows(rows, pgx.RowToAddrOfStructByPos[Submission])
}
