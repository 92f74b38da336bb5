package queue

import (
	"context"
	"slices"
	"time"
)

// connectionPrefix, with a worker's id, is its connections' application_name.
const connectionPrefix = "pgpour worker "

// beatsPerPatience is how many heartbeats in a row a worker must miss.
const beatsPerPatience = 5

func (w *Worker) beat(ctx context.Context) error {
	_, err := w.pool.Exec(ctx, `
		INSERT INTO pgpour_portal.worker (id, queues) VALUES ($1, $2)
		ON CONFLICT (id) DO UPDATE SET seen_at = now()`, w.id, w.queueNames())
	return err
}

// keepBeating shows that the worker lives, and looks out for those that do not.
func (w *Worker) keepBeating(ctx context.Context) {
	ticks := time.Tick(w.Patience / beatsPerPatience)
	for wait := 0; ; wait-- {
		step, cancel := context.WithTimeout(ctx, w.Patience/2)
		err := w.beat(step)
		if err == nil && wait <= 0 {
			err = w.takeOver(step)
		}
		cancel()
		if err != nil && ctx.Err() == nil {
			w.Log.Warn("heartbeat failed", "error", err)
			wait = beatsPerPatience // after an outage the others need time to show up too
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}

// hold notes that the worker has a job, until release is called.
func (w *Worker) hold(job int64) (release func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.running = append(w.running, job)
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		at := slices.Index(w.running, job)
		w.running = slices.Delete(w.running, at, at+1)
	}
}

func (w *Worker) held() []int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return append([]int64{}, w.running...) // nil would be NULL
}

// takeOver makes the jobs of silent workers available again. It ends their
// connections, since a machine that hangs or loses power keeps its locks.
//
// It also frees a job that is this worker's in name only, because the answer to
// River's fetch was lost with a connection.
func (w *Worker) takeOver(ctx context.Context) error {
	var jobs, connections int
	err := w.pool.QueryRow(ctx, `
		WITH silent AS (
			DELETE FROM pgpour_portal.worker WHERE seen_at < now() - $1::interval RETURNING id
		), freed AS (
			UPDATE pgpour_portal.river_job SET state = 'available', max_attempts = greatest(max_attempts, attempt + 1)
			WHERE id IN (
				SELECT id FROM pgpour_portal.river_job
				WHERE state = 'running' AND (NOT EXISTS (
						SELECT FROM pgpour_portal.worker AS w
						WHERE w.id = attempted_by[cardinality(attempted_by)] AND seen_at >= now() - $1::interval)
					OR attempted_by[cardinality(attempted_by)] = $3 AND attempted_at < now() - $1::interval AND id <> ALL ($4))
				FOR UPDATE SKIP LOCKED)
			RETURNING id
		)
		SELECT (SELECT count(*) FROM freed), count(pg_terminate_backend(pid))
		FROM pg_stat_activity
		WHERE datname = current_database() AND usename = session_user
		  AND application_name IN (SELECT $2::text || id FROM silent)`, w.Patience, connectionPrefix, w.id, w.held()).Scan(&jobs, &connections)
	if jobs+connections > 0 {
		w.Log.Warn("took over from a silent worker", "jobs", jobs, "connections_ended", connections)
	}
	return err
}

// resign lets the others take at once any job that this worker could not give back.
func (w *Worker) resign(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_, _ = w.pool.Exec(ctx, `DELETE FROM pgpour_portal.worker WHERE id = $1`, w.id) // or its silence will tell
}
