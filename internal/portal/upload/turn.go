package upload

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/queue"
)

const uploadsQueue = "uploads"

// A turn is the job of working on an organisation's first waiting upload.
//
// An organisation has one such job at a time, and its next one goes to the back
// of the queue. So its uploads keep their order, and however many it sends,
// other organisations wait for only one of them.
type turn struct{ Org string }

func (turn) Kind() string { return "pgpour_turn" }

// queueing runs fn with the organisation locked, and then sees to it that it
// has a job if an upload of its waits.
func (s *Store) queueing(ctx context.Context, org string, fn func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT FROM pgpour_portal.organisation WHERE name = $1 FOR NO KEY UPDATE`, org); err != nil {
			return err
		}
		if err := fn(tx); err != nil {
			return err
		}
		var needed bool
		err := tx.QueryRow(ctx, `
			SELECT EXISTS (SELECT FROM pgpour_portal.upload WHERE org = name AND state IN ('queued', 'checking', 'loading'))
				AND NOT EXISTS (SELECT FROM pgpour_portal.river_job WHERE id = job_id AND finalized_at IS NULL)
			FROM pgpour_portal.organisation WHERE name = $1`, org).Scan(&needed)
		if err != nil || !needed {
			return err
		}
		inserted, err := s.jobs.InsertTx(ctx, tx, turn{org}, &river.InsertOpts{Queue: uploadsQueue, MaxAttempts: 10_000})
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `UPDATE pgpour_portal.organisation SET job_id = $2 WHERE name = $1`, org, inserted.Job.ID)
		return err
	})
}

// A Worker checks and loads uploads.
type Worker struct {
	// Store must be on the pool of the queue.Worker that this one joins.
	Store    *Store
	Datasets dataset.Set
	// MaxRows and MaxUpload, in bytes, are the limits of one file.
	MaxRows, MaxUpload int64
	Log                *slog.Logger
	// Ended is told of each check and load that came to an end.
	Ended func(*Upload)
}

// Join has q run the worker.
func (w *Worker) Join(q *queue.Worker) { queue.Handle(q, uploadsQueue, w.takeTurn) }

func (w *Worker) takeTurn(ctx context.Context, job *river.Job[turn]) error {
	// Counting the attempt fences off an earlier one that may still be running.
	u, err := one(w.Store.pool.Query(ctx, `
		UPDATE pgpour_portal.upload SET state = CASE confirmed_by WHEN '' THEN 'checking' ELSE 'loading' END, attempts = attempts + 1
		WHERE state IN ('queued', 'checking', 'loading') AND (id, turn) = (
			SELECT id, turn FROM pgpour_portal.upload WHERE org = $1 AND state IN ('queued', 'checking', 'loading') ORDER BY turn LIMIT 1)
		RETURNING `+columns, job.Args.Org))
	if err == nil {
		err = w.process(ctx, u)
	}
	if err != nil && !errors.Is(err, ErrNotFound) && !errors.Is(err, errSuperseded) {
		return err
	}
	return w.Store.queueing(ctx, job.Args.Org, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `UPDATE pgpour_portal.organisation SET job_id = NULL WHERE name = $1 AND job_id = $2`, job.Args.Org, job.ID)
		return err
	})
}

// errSuperseded means that an upload was cancelled, or that another worker has it.
var errSuperseded = errors.New("the upload is no longer this worker's")

// stillOurs is the condition on an upload, given its id, turn and attempts.
const stillOurs = `id = $1::text AND turn = $2::bigint AND attempts = $3::int AND state IN ('checking', 'loading')`

// watch returns a function that publishes u's progress, now and then, and a
// context that ends when that shows u to be superseded.
func (w *Worker) watch(ctx context.Context, u *Upload) (context.Context, func(rows int64, percent int), context.CancelCauseFunc) {
	const interval = 250 * time.Millisecond
	ctx, cancel := context.WithCancelCause(ctx)
	told := time.Now()
	return ctx, func(rows int64, percent int) {
		if time.Since(told) < interval {
			return
		}
		told = time.Now()
		tag, err := w.Store.pool.Exec(ctx, `UPDATE pgpour_portal.upload SET rows_done = $4, percent = $5 WHERE `+stillOurs,
			u.ID, u.Turn, u.Attempts, rows, percent)
		if err == nil && tag.RowsAffected() == 0 {
			cancel(errSuperseded)
		}
	}, cancel
}
