package submission

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
)

// handOver puts an organisation's job back if its next submission is to a dataset that
// only another process has, as happens while they are restarted one by one.
func (w *Worker) handOver(ctx context.Context, org string) error {
	var name string
	err := w.Store.pool.QueryRow(ctx, `SELECT dataset FROM pgpour_portal.upload WHERE org = $1 AND `+isBusy+` ORDER BY turn LIMIT 1`, org).Scan(&name)
	switch {
	case errors.Is(err, pgx.ErrNoRows), err == nil && w.Datasets.For(org).Named(name) != nil:
		return nil
	case err != nil:
		return err
	}
	if open, err := w.OpenElsewhere(ctx, org, name); !open {
		return err
	}
	w.outdated.Do(func() {
		w.Log.Warn("another process has another version of the configuration, and its uploads wait for a worker that has it too", "dataset", name)
	})
	return river.JobSnooze(time.Second / 2)
}
