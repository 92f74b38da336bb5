package trail

import (
	"context"
	"time"

	"github.com/pgpour/pgpour/internal/session"
)

// Sweep deletes the writes that are older than keep, unless that is 0. An upload
// stays for as long as its receipt shows its changes. Several processes may sweep at once.
func Sweep(ctx context.Context, pool session.Pool, keep time.Duration) error {
	if keep == 0 {
		return nil
	}
	_, err := pool.Exec(ctx, `
		WITH old AS (
			DELETE FROM pgpour_portal.trail WHERE id IN (
				SELECT id FROM pgpour_portal.trail AS t
				WHERE saved_at < now() - $1::interval AND NOT EXISTS (SELECT FROM pgpour_portal.upload AS u WHERE u.id = t.upload AND NOT expired)
				FOR UPDATE SKIP LOCKED)
			RETURNING id, change_set),
		blocks AS (DELETE FROM pgpour_portal.change_block WHERE change_set IN (SELECT change_set FROM old))
		DELETE FROM pgpour_portal.trail_mark WHERE EXISTS (TABLE old) AND trail IN (SELECT id FROM old)`, keep)
	return err
}
