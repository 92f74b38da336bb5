package queue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/pipeline"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/write"
)

const (
	filesQueue = "files"
	// mostAttempts stops a file that kills every worker which takes it.
	mostAttempts = 5
)

// fileJob asks for one row of queued_file to be loaded.
type fileJob struct {
	File    int64
	Options storedOptions
}

func (fileJob) Kind() string { return "pgpour_file" }

// storedOptions hides from JSON the options that are functions.
type storedOptions struct {
	pgpour.Options
	Progress, Inserted *struct{} `json:",omitempty"`
}

// An outcome is how a file's load ended.
type outcome struct {
	pgpour.Result
	Error *report.Error `json:"error,omitempty"`
	Kind  report.Kind   `json:"kind"` // of Error
}

func (w *Worker) loadFile(ctx context.Context, job *river.Job[fileJob]) error {
	var name string
	var earlier report.Counts
	err := w.pool.QueryRow(ctx, `SELECT name, counts FROM pgpour_portal.queued_file WHERE id = $1 AND outcome IS NULL`,
		job.Args.File).Scan(&name, &earlier)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil // it has ended, or was withdrawn
	} else if err != nil {
		return err
	}

	var o outcome
	if job.Attempt > mostAttempts {
		o.Counts, err = earlier, report.Failuref("%d workers in a row failed to finish the file", mostAttempts).Try("see the workers' logs")
	} else if o.Result, err = w.pour(ctx, job.Args, name, earlier); errors.Is(err, errWithdrawn) {
		return nil
	} else if ctx.Err() != nil || session.Lost(err) || errors.Is(err, session.ErrInDoubt) || errors.Is(err, pgpour.ErrRunning) {
		return fmt.Errorf("load %s: %w", name, errors.Join(err, ctx.Err()))
	}
	if err != nil {
		if o.Error, _ = errors.AsType[*report.Error](err); o.Error == nil {
			o.Error = report.Failuref("%s", session.Describe(err))
		}
		if o.Kind = o.Error.Kind; o.Error.File == "" {
			o.Error.File = name
		}
	}
	w.Log.Info("file ended", "file", name, "rows", o.Read, "failed", err != nil)
	_, err = w.pool.Exec(ctx, `UPDATE pgpour_portal.queued_file SET outcome = $2, bytes_read = size WHERE id = $1 AND outcome IS NULL`,
		job.Args.File, JSON(o))
	return err
}

var errWithdrawn = errors.New("the load was withdrawn")

// pour loads a file, of which earlier attempts have committed some rows. The
// ledger resumes after those, and fences off an attempt that still runs.
func (w *Worker) pour(ctx context.Context, job fileJob, name string, earlier report.Counts) (pgpour.Result, error) {
	cfg, err := pipeline.Options(job.Options.Options).Config()
	if err != nil {
		return pgpour.Result{}, err
	}
	finished := pgpour.Result{Table: cfg.Table, Counts: earlier}
	// Inserts that ignore the ledger could not resume.
	if cfg.Atomic = cfg.Reload && len(cfg.Merge.Key) == 0; cfg.Atomic && earlier.Read > 0 {
		return finished, nil
	}
	inputs, err := source.Expand(ctx, []string{name})
	if err != nil {
		return pgpour.Result{}, err
	}
	err = w.pool.QueryRow(ctx, `
		SELECT ARRAY(SELECT name FROM pgpour_portal.queued_file WHERE load = own.load AND name <> own.name), queued_at
		FROM pgpour_portal.queued_file AS own WHERE id = $1`, job.File).Scan(&cfg.Beside, &cfg.BesideSince)
	if errors.Is(err, pgx.ErrNoRows) {
		err = errWithdrawn
	}
	if err != nil {
		return pgpour.Result{}, err
	}
	cfg.Connections = 1 // the files themselves run side by side
	cfg.Committing = func(ctx context.Context, tx *session.Tx, o write.Outcome) error {
		return noteCounts(ctx, tx, job.File, o.Checkpoint.Counts)
	}
	var told time.Time
	cfg.Progress = func(p pipeline.Progress) {
		if time.Since(told) > time.Second/2 {
			told = time.Now()
			_, _ = w.pool.Exec(ctx, `
				UPDATE pgpour_portal.queued_file SET bytes_read = $2
				WHERE id = (SELECT id FROM pgpour_portal.queued_file WHERE id = $1 FOR UPDATE SKIP LOCKED)`, job.File, p.Bytes) // only for show
		}
	}
	res, err := pipeline.Run(ctx, session.OnPool(w.pool), inputs, cfg)
	if errors.Is(err, pipeline.ErrAlreadyLoaded) && earlier.Read > 0 {
		return finished, nil
	}
	if earlier.Read > 0 && res.Resumed == earlier.Read { // to its sender, the attempts are one load
		earlier.Resumed = earlier.Read - earlier.Inserted - earlier.Updated - earlier.Unchanged - earlier.Stale - earlier.Skipped - earlier.Rejected
		earlier.Read, res.Resumed, res.RejectedEarlier = 0, 0, 0
		res.Counts.Add(earlier)
	}
	return pgpour.Result(res.Summary), err
}

func noteCounts(ctx context.Context, tx *session.Tx, file int64, counts report.Counts) error {
	n, err := tx.Exec(ctx, `UPDATE pgpour_portal.queued_file SET counts = $2::text::jsonb WHERE id = $1::bigint`, file, JSON(counts))
	if err == nil && n == 0 {
		return errWithdrawn
	}
	return err
}
