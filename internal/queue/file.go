package queue

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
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
	Options spec.Options
}

func (fileJob) Kind() string { return "pgpour_file" }

// plainFileJob is a fileJob without its methods.
type plainFileJob fileJob

// MarshalJSON gives what River can store in a database of any encoding.
func (j fileJob) MarshalJSON() ([]byte, error) {
	return []byte(session.Escape(JSON(plainFileJob(j)))), nil
}

func (j *fileJob) UnmarshalJSON(text []byte) error {
	return json.Unmarshal([]byte(session.Unescape(string(text))), (*plainFileJob)(j))
}

// An outcome is how a file's load ended.
type outcome struct {
	engine.Result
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
	} else {
		o.Result, err = w.load(ctx, job.Args, name, earlier)
	}
	switch {
	case errors.Is(err, errWithdrawn):
		return nil
	case ctx.Err() != nil, session.Lost(err), errors.Is(err, session.ErrInDoubt), errors.Is(err, ledger.ErrFenced):
		return fmt.Errorf("load %s: %w", name, errors.Join(err, ctx.Err()))
	case err != nil:
		known, _ := errors.AsType[*report.Error](err)
		o.Error = cmp.Or(known, report.Failuref("%s", session.Describe(err)))
		o.Kind, o.Error.File = o.Error.Kind, cmp.Or(o.Error.File, name)
	}
	w.Log.Info("file ended", "file", name, "rows", o.Read, "failed", err != nil)
	_, err = w.pool.Exec(ctx, `UPDATE pgpour_portal.queued_file SET outcome = $2, bytes_read = size WHERE id = $1 AND outcome IS NULL`,
		job.Args.File, JSON(o))
	return err
}

var errWithdrawn = errors.New("the load was withdrawn")

// load loads a file, of which earlier attempts have committed some rows. The
// journal resumes after those, and fences off an attempt that still runs.
func (w *Worker) load(ctx context.Context, file fileJob, name string, earlier report.Counts) (engine.Result, error) {
	j := &fileJournal{file: file.File, counts: earlier}
	job := engine.Job{Options: file.Options, Journal: j}
	finished := engine.Result{Table: job.Table, Counts: earlier}
	// Inserts that ignore the ledger could not resume.
	job.Atomic = job.Reload && len(job.Key) == 0
	if job.Atomic && earlier.Read > 0 {
		return finished, nil
	}
	err := w.pool.QueryRow(ctx, `
		SELECT ARRAY(SELECT name FROM pgpour_portal.queued_file WHERE load = own.load AND name <> own.name), queued_at
		FROM pgpour_portal.queued_file AS own WHERE id = $1`, file.File).Scan(&j.Beside, &j.BesideSince)
	if errors.Is(err, pgx.ErrNoRows) {
		err = errWithdrawn
	} else if err == nil {
		job.Inputs, err = engine.Inputs(ctx, []string{name}, job.Options)
	}
	if err != nil {
		return engine.Result{}, err
	}
	job.Connections = 1 // the files themselves run side by side
	var told time.Time
	job.Progress = func(p spec.Progress) {
		if time.Since(told) > time.Second/2 {
			told = time.Now()
			_, _ = w.pool.Exec(ctx, `
				UPDATE pgpour_portal.queued_file SET bytes_read = $2
				WHERE id = (SELECT id FROM pgpour_portal.queued_file WHERE id = $1 FOR UPDATE SKIP LOCKED)`, file.File, p.Bytes) // only for show
		}
	}
	res, err := engine.Run(ctx, session.OnPool(w.pool.Pool), job)
	if errors.Is(err, journal.ErrAlreadyLoaded) && earlier.Read > 0 {
		return finished, nil
	}
	if earlier.Read > 0 && res.Resumed == earlier.Read { // to its sender, the attempts are one load
		res.Counts, res.RejectedEarlier = j.counts, 0
	}
	return res, err
}

// A fileJournal is that of files, and shows a file's counts to whoever waits for it.
type fileJournal struct {
	journal.Files
	file   int64
	counts report.Counts // of all attempts
}

func (j *fileJournal) Advance(ctx context.Context, tx *session.Tx, from int64, o write.Outcome) error {
	if err := j.Files.Advance(ctx, tx, from, o); err != nil {
		return err
	}
	n, err := tx.Exec(ctx, `UPDATE pgpour_portal.queued_file SET counts = $2::text::jsonb WHERE id = $1::bigint`, j.file, JSON(o.Checkpoint.Counts))
	if err == nil && n == 0 {
		return errWithdrawn
	}
	return err
}

func (j *fileJournal) Committed(_ context.Context, o write.Outcome) error {
	j.counts = o.Checkpoint.Counts
	return nil
}
