package submission

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/queue"
)

// Adopt brings the stored submissions into line with a portal that starts.
func (st *Store) Adopt(ctx context.Context, datasets dataset.Set) error {
	if err := st.followRenames(ctx, datasets); err != nil {
		return err
	}
	return st.recheck(ctx)
}

// followRenames takes a dataset to be renamed if it is the only new one with its
// target, and just one other with that target is gone. Constants are part of a
// target, since next year's dataset may differ from this year's in nothing else.
func (st *Store) followRenames(ctx context.Context, datasets dataset.Set) error {
	var targets []string
	for _, d := range datasets {
		targets = append(targets, d.Table.SQL()+" "+queue.JSON(d.Options.Const))
	}
	_, err := st.pool.Exec(ctx, `
		WITH configured (name, target) AS (SELECT * FROM unnest($1::text[], $2::text[])),
		gone AS (SELECT * FROM pgpour_portal.dataset WHERE name <> ALL ($1)),
		new AS (SELECT * FROM configured WHERE name NOT IN (SELECT name FROM pgpour_portal.dataset)),
		renamed AS (SELECT min(gone.name) AS old_name, min(new.name) AS new_name FROM gone JOIN new USING (target) GROUP BY target HAVING count(*) = 1),
		moved AS (UPDATE pgpour_portal.upload SET dataset = new_name FROM renamed WHERE dataset = old_name),
		followed AS (UPDATE pgpour_portal.period_event SET dataset = new_name FROM renamed WHERE dataset = old_name),
		recalled AS (
			UPDATE pgpour_portal.remembered SET dataset = new_name FROM renamed
			WHERE dataset = old_name AND NOT EXISTS (SELECT FROM pgpour_portal.remembered WHERE dataset = new_name)),
		drafted AS (UPDATE pgpour_portal.draft SET dataset = new_name FROM renamed WHERE dataset = old_name),
		receipted AS (
			UPDATE pgpour_portal.receipt SET dataset = new_name FROM renamed
			WHERE dataset = old_name AND (org, token) NOT IN (SELECT org, token FROM pgpour_portal.receipt WHERE dataset = new_name)),
		forgotten AS (DELETE FROM pgpour_portal.dataset USING renamed WHERE name = old_name)
		INSERT INTO pgpour_portal.dataset TABLE configured ON CONFLICT (name) DO UPDATE SET target = excluded.target`, names(datasets), targets)
	return err
}

// recheck queues the submissions whose previews, made by an earlier release, have
// no changes for a confirmation to be held to.
func (st *Store) recheck(ctx context.Context) error {
	const unrecorded = `state = 'ready' AND NOT findings ? 'change_set'`
	rows, _ := st.pool.Query(ctx, `SELECT DISTINCT org FROM pgpour_portal.upload WHERE `+unrecorded) // CollectRows has the error
	orgs, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	for _, org := range orgs {
		err := st.schedule(ctx, org, func(tx pgx.Tx) error {
			_, err := tx.Exec(ctx, `
				UPDATE pgpour_portal.upload SET state = 'queued', turn = DEFAULT, attempts = 0, rows_done = 0, percent = 0
				WHERE org = $1 AND `+unrecorded, org)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
