package rowstore

import (
	"context"

	"github.com/pgpour/pgpour/internal/portal/trail"
	"github.com/pgpour/pgpour/internal/session"
)

// Trail returns up to limit of the steps that led to a row, the latest first, but for the first skip.
func (r *Rows) Trail(ctx context.Context, row Row, skip, limit int) (steps []trail.Step, err error) {
	err = r.read(ctx, func(tx *session.Tx) error {
		for step, err := range trail.Of(ctx, tx, r.dataset, r.org, row.Values) {
			if err != nil {
				return err
			}
			if skip--; skip < 0 {
				steps = append(steps, step)
			}
			if len(steps) == limit {
				break
			}
		}
		return nil
	})
	return steps, err
}
