package submission

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/session"
)

// A Delivery sums up what one organisation has sent to one dataset.
type Delivery struct {
	Org        string
	Uploads    int64 // that were applied
	Last       *time.Time
	Unfinished int64
	// ToFix counts the rows to fix of its last file that was checked whole, and
	// Refused the files that were not accepted since its last delivery.
	ToFix, Refused int64
	Sent           bool // anything at all
}

// Deliveries returns a Delivery for each organisation that has members to send
// files, or has sent one. It is for supervisors alone.
func (st *Store) Deliveries(ctx context.Context, dataset string) ([]Delivery, error) {
	rows, _ := st.pool.Query(ctx, `
		SELECT name, count(*) FILTER (WHERE state = 'done'), max(delivered_at),
			count(*) FILTER (WHERE state IN ('queued', 'checking', 'ready', 'loading') OR state = 'failed' AND findings ? 'question'),
			coalesce((array_agg((findings->'counts'->>'rejected')::bigint ORDER BY changed_at DESC)
				FILTER (WHERE state <> 'cancelled' AND findings->>'whole' = 'true'))[1], 0),
			count(*) FILTER (WHERE state = 'failed' AND NOT findings ? 'question' AND changed_at > coalesce(delivered_at, '-infinity')),
			count(id) > 0
		FROM pgpour_portal.organisation LEFT JOIN (
			SELECT *, max(changed_at) FILTER (WHERE state = 'done') OVER (PARTITION BY org) AS delivered_at
			FROM pgpour_portal.upload WHERE dataset = $1) AS u ON u.org = name
		WHERE id IS NOT NULL OR name IN (SELECT org FROM pgpour_portal.account WHERE NOT supervisor AND NOT reviewer)
		GROUP BY name ORDER BY name`, dataset) // CollectRows has the error
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Delivery])
}

// CountRows counts the rows that a dataset's table has now.
func (st *Store) CountRows(ctx context.Context, d *dataset.Dataset) (*dataset.RowCounts, error) {
	return d.CountRows(ctx, session.OnPool(st.pool.Pool))
}

// Retired returns the names of the datasets that have submissions, and are not among those given.
func (st *Store) Retired(ctx context.Context, datasets dataset.Set) ([]string, error) {
	rows, _ := st.pool.Query(ctx, `SELECT DISTINCT dataset FROM pgpour_portal.upload WHERE dataset <> ALL ($1) ORDER BY 1`, names(datasets))
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

func names(datasets dataset.Set) (all []string) {
	for _, d := range datasets {
		all = append(all, d.Name)
	}
	return all
}
