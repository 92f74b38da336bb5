package ledger

import (
	"context"
	"fmt"

	"github.com/pgpour/pgpour/internal/session"
)

// How many runs of loads, and of polls, the ledger keeps for each table.
const (
	keptLoads = 1000
	keptPolls = 100
)

// Prune deletes a table's oldest runs. It keeps the loads that could resume and
// the record of loaded files. It keeps each poll's last finished run, with its
// progress, until that poll has been silent for a year. It never waits for a lock.
func Prune(ctx context.Context, tx *session.Tx, target uint32) error {
	_, err := tx.Exec(ctx, `
		WITH ranked AS (
			SELECT id, row_number() OVER (PARTITION BY poll ORDER BY id DESC) AS age FROM pgpour.run WHERE target = $1::oid)
		DELETE FROM pgpour.run WHERE id = ANY (ARRAY(
			SELECT id FROM pgpour.run AS r JOIN ranked USING (id)
			WHERE age > CASE WHEN poll THEN $3::int ELSE $2::int END
			  AND (void OR poll AND updated_at < now() - interval '1 year'
			       OR finished_at IS NOT NULL AND NOT EXISTS (SELECT FROM pgpour.poll AS p WHERE p.run = r.id))
			FOR UPDATE OF r SKIP LOCKED))`, target, keptLoads, keptPolls)
	if err != nil {
		return fmt.Errorf("prune the ledger: %w", err)
	}
	return nil
}
