package ledger

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/session"
)

// A Job is work that may be run again and again, known by its name and its tables.
type Job struct {
	Name   string
	Tables []string // as the server names them
}

// A JobState is how a job's latest run ended.
type JobState struct {
	Job
	Ended     time.Time
	Failure   string     // its Reason, or ""
	Succeeded *time.Time // when a run last did, or nil
}

func (j Job) id() int64 { return int64(Hash(j.Name, slices.Sorted(slices.Values(j.Tables)))) }

// End queues the record that the job's latest run has failed for a Reason, or with "" has
// succeeded. It stores in failedBefore whether the one before that had failed.
func (j Job) End(tx *session.Tx, failure string, failedBefore *bool) {
	tx.Queue(`
		WITH ended AS (
			INSERT INTO pgpour.job AS j
			VALUES ($1::int8, $2::text, coalesce($3::text[], '{}'), clock_timestamp(), nullif($4::text, ''), CASE WHEN $4::text = '' THEN clock_timestamp() END)
			ON CONFLICT (id) DO UPDATE
			SET ended_at = excluded.ended_at, failure = excluded.failure, succeeded_at = coalesce(excluded.succeeded_at, j.succeeded_at))
		SELECT EXISTS (SELECT FROM pgpour.job WHERE id = $1::int8 AND failure IS NOT NULL)`, j.id(), j.Name, j.Tables, failure).Scan(failedBefore)
}

// Forget queues the record that Jobs is to leave the job out until it runs again.
func (j Job) Forget(tx *session.Tx) {
	tx.Queue(`
		INSERT INTO pgpour.job VALUES ($1::int8, $2::text, coalesce($3::text[], '{}'), clock_timestamp())
		ON CONFLICT (id) DO UPDATE SET ended_at = excluded.ended_at, failure = NULL, succeeded_at = NULL`, j.id(), j.Name, j.Tables)
}

// A Failure is a run that failed.
type Failure struct {
	Run        int64  // 0 if it never started
	Target     uint32 // 0 if there is no such table
	TargetName string
	Inputs     []string
	Reason     string
}

// Record queues what Runs needs to show the failure, unless the run has said why it stopped.
func (f Failure) Record(tx *session.Tx) {
	tx.Queue(`
		WITH finished AS (UPDATE pgpour.run SET stopped = $5::text WHERE id = $1::int8 AND finished_at IS NOT NULL)
		INSERT INTO pgpour.run (kind, void, target, target_name, inputs, stopped, settings, head, writer)
		SELECT 'failure', true, $2::oid, $3::text, coalesce($4::text[], '{}'), $5::text, 0, 0, 0
		WHERE NOT EXISTS (SELECT FROM pgpour.run WHERE id = $1::int8 AND (finished_at IS NOT NULL OR stopped IS NOT NULL))`,
		f.Run, f.Target, f.TargetName, f.Inputs, f.Reason)
	Prune(tx, f.Target, OfFailure)
	Prune(tx, f.Target, OfFiles)
}

// Jobs returns the state of each job. A table's latest run counts as a job of its own if no job
// has ended there since: a Go program's, or that of a process which was killed. The latter is known by
// there being no connection of its name, which says nothing behind a pooler.
func Jobs(ctx context.Context, tx *session.Tx, pooled bool) ([]JobState, error) {
	jobs, err := pgx.CollectRows(tx.Query(ctx, `
		WITH runs AS (
			SELECT target, target_name, ARRAY[coalesce(tables -> 0 ->> 'name', target_name)] AS names, updated_at,
			       coalesce(stopped, CASE WHEN finished_at IS NULL THEN 'failed: its process ended without a word' END) AS failure,
			       max(finished_at) OVER (PARTITION BY target) AS succeeded_at
			FROM pgpour.run AS r
			WHERE kind IN ('files', 'list') AND NOT void AND EXISTS (SELECT FROM pg_class WHERE oid = r.target::oid)
			  AND (finished_at IS NOT NULL OR stopped IS NOT NULL OR NOT $1::bool AND client <> '' AND NOT EXISTS (
				SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = client AND pid <> pg_backend_pid())))
		SELECT name, tables, ended_at, coalesce(failure, ''), succeeded_at FROM pgpour.job WHERE failure IS NOT NULL OR succeeded_at IS NOT NULL
		UNION ALL (
			SELECT DISTINCT ON (target) target_name, names, updated_at, coalesce(failure, ''), succeeded_at FROM runs AS r
			WHERE NOT EXISTS (SELECT FROM pgpour.job WHERE tables && r.names AND ended_at >= r.updated_at)
			ORDER BY target, updated_at DESC)
		ORDER BY 1, 2, 3 DESC`, pooled), pgx.RowToStructByPos[JobState])
	if err != nil {
		return nil, fmt.Errorf("read the jobs from the ledger: %w", err)
	}
	return slices.CompactFunc(jobs, func(a, b JobState) bool { return a.id() == b.id() }), nil
}
