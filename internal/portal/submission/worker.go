package submission

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/queue"
	"github.com/pgpour/pgpour/internal/session"
)

const queueName = "uploads"

// An orgJob is the job of working on an organisation's first waiting submission.
//
// An organisation has one such job at a time, and its next one goes to the back
// of the queue. So its submissions keep their order, and however many it sends,
// other organisations wait for only one of them.
type orgJob struct {
	Org string // escaped, for a database of any encoding
}

func (orgJob) Kind() string { return "pgpour_turn" }

// schedule runs fn with the organisation locked, and then sees to it that it
// has a job if a submission of its waits.
func (st *Store) schedule(ctx context.Context, org string, fn func(pgx.Tx) error) error {
	return pgx.BeginFunc(ctx, st.pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT FROM pgpour_portal.organisation WHERE name = $1 FOR NO KEY UPDATE`, org); err != nil {
			return err
		}
		if err := fn(tx); err != nil {
			return err
		}
		var needed bool
		err := tx.QueryRow(ctx, `
			SELECT EXISTS (SELECT FROM pgpour_portal.upload WHERE org = name AND `+isBusy+`)
				AND NOT EXISTS (SELECT FROM pgpour_portal.river_job WHERE id = job_id AND finalized_at IS NULL)
			FROM pgpour_portal.organisation WHERE name = $1`, org).Scan(&needed)
		if err != nil || !needed {
			return err
		}
		inserted, err := st.jobs.InsertTx(ctx, tx, orgJob{session.Escape(org)}, &river.InsertOpts{Queue: queueName, MaxAttempts: 10_000})
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `UPDATE pgpour_portal.organisation SET job_id = $2 WHERE name = $1`, org, inserted.Job.ID)
		return err
	})
}

// Limits bound one file.
type Limits struct{ Rows, Bytes int64 }

// A Worker checks and loads submissions.
type Worker struct {
	// Store must be on the pool of the queue.Worker that this one joins.
	Store    *Store
	Datasets dataset.Set
	Limits   Limits
	Log      *slog.Logger
	// Ended is told of each check and load that came to an end.
	Ended func(*Submission)
	// OpenElsewhere reports whether another process opens a dataset to an organisation.
	OpenElsewhere func(ctx context.Context, org, dataset string) (bool, error)

	outdated sync.Once
}

// Join has q run the worker.
func (w *Worker) Join(q *queue.Worker) { queue.Handle(q, queueName, w.work) }

func (w *Worker) work(ctx context.Context, job *river.Job[orgJob]) error {
	org := session.Unescape(job.Args.Org)
	if err := w.handOver(ctx, org); err != nil {
		return err
	}
	// Counting the attempt fences off an earlier one that may still be running.
	s, err := one(w.Store.pool.Query(ctx, `
		UPDATE pgpour_portal.upload SET state = CASE confirmed_by WHEN '' THEN 'checking' ELSE 'loading' END, attempts = attempts + 1
		WHERE `+isBusy+` AND (id, turn) = (SELECT id, turn FROM pgpour_portal.upload WHERE org = $1 AND `+isBusy+` ORDER BY turn LIMIT 1)
		RETURNING `+columns, org))
	if err == nil {
		err = w.process(ctx, s)
	}
	if err != nil && !errors.Is(err, ErrNotFound) && !errors.Is(err, errSuperseded) {
		return err
	}
	return w.Store.schedule(ctx, org, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `UPDATE pgpour_portal.organisation SET job_id = NULL WHERE name = $1 AND job_id = $2`, org, job.ID)
		return err
	})
}

// errSuperseded means that a submission was cancelled, or that another worker has it.
var errSuperseded = errors.New("the upload is no longer this worker's")

// stillOurs is the condition on a submission, given its id, position and attempts.
const stillOurs = `id = $1::text AND turn = $2::bigint AND attempts = $3::int AND state IN ('checking', 'loading')`

// process checks or loads a submission, and records how that ended, in one
// transaction. It returns an error only if it is worth trying again.
func (w *Worker) process(ctx context.Context, s *Submission) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	started := time.Now()
	a := attempt{
		sub: s, dataset: w.Datasets.For(s.Org).Named(s.Dataset), limits: w.Limits, files: w.Store.files, outside: session.OnPool(w.Store.pool.Pool),
		log: w.Log.With("upload", s.ID, "org", s.Org, "dataset", s.Dataset), progress: w.publisher(ctx, s, cancel),
	}
	prelude := session.Prelude{Settings: []session.Setting{{Name: "DateStyle", Value: "ISO"}}, Lasting: true}
	err := a.outside.TransactWith(ctx, prelude, func(tx *session.Tx) error {
		result, err := a.run(ctx, tx)
		if err != nil {
			return err
		}
		result.Seconds = float64(time.Since(started).Milliseconds()) / 1000
		return finish(ctx, tx, s, result)
	})
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	a.log.Info("upload "+string(s.State), "rows", s.Result.Counts.Read, "rejected", s.Result.Counts.Rejected, "seconds", s.Result.Seconds)
	w.Ended(s)
	return nil
}

// finish stores a submission's result in place of its last one.
func finish(ctx context.Context, tx *session.Tx, s *Submission, result Result) error {
	if last := s.Result.Changes; last != nil {
		if _, err := tx.Exec(ctx, `DELETE FROM pgpour_portal.change_block WHERE change_set = $1::text`, last.ID); err != nil {
			return err
		}
	}
	s.conclude(result)
	n, err := tx.Exec(ctx, `
		UPDATE pgpour_portal.upload SET state = $4::text, confirmed_by = $5::text, without_rejects = $6::bool, findings = $7::text::jsonb,
			rows_done = $8::bigint, events = $9::text::jsonb, percent = 100, changed_at = clock_timestamp()
		WHERE `+stillOurs, s.ID, s.Position, s.Attempts, string(s.State), s.ConfirmedBy, s.WithoutRejects,
		queue.JSON(result), result.Counts.Read, queue.JSON(s.Events))
	if err == nil && n == 0 {
		return errSuperseded
	}
	return err
}

type progressFunc func(rows int64, percent int)

// publisher stores s's progress now and then, and cancels when that shows s to be
// superseded. A file may be read twice, or by a second worker, and progress does not fall.
func (w *Worker) publisher(ctx context.Context, s *Submission, cancel context.CancelCauseFunc) progressFunc {
	const interval = 250 * time.Millisecond
	last := time.Now()
	return func(rows int64, percent int) {
		if time.Since(last) < interval {
			return
		}
		defer func() { last = time.Now() }()
		// The load waits for this, and loads may have all of a pooler's connections.
		ctx, stop := context.WithTimeout(ctx, 2*time.Second)
		defer stop()
		tag, err := w.Store.pool.Exec(ctx, `
			UPDATE pgpour_portal.upload SET rows_done = greatest(rows_done, $4), percent = greatest(percent, $5) WHERE `+stillOurs,
			s.ID, s.Position, s.Attempts, rows, percent)
		if err == nil && tag.RowsAffected() == 0 {
			cancel(errSuperseded)
		}
	}
}
