package queue

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
)

// Progress says how far the files of a load have come, all together.
type Progress struct {
	Files, Ended      int
	Rows, Bytes, Size int64
	Workers           int // that take files
}

// Wait returns when every file has ended, with the total and each file's error.
// If ctx ends first it withdraws the rest, which stop at their next batch.
func Wait(ctx context.Context, pool *pgxpool.Pool, load string, show func(Progress)) (engine.Result, []*report.Error, error) {
	ticks := time.Tick(200 * time.Millisecond)
	for ctx.Err() == nil {
		var p Progress
		err := pool.QueryRow(ctx, `
			SELECT count(*), count(outcome), coalesce(sum((counts->>'read')::bigint), 0), coalesce(sum(bytes_read), 0), coalesce(sum(size), 0),
				(SELECT count(*) FROM pgpour_portal.worker WHERE $2 = ANY (queues) AND seen_at > now() - $3::interval)
			FROM pgpour_portal.queued_file WHERE load = $1`, load, filesQueue, DefaultPatience).Scan(&p.Files, &p.Ended, &p.Rows, &p.Bytes, &p.Size, &p.Workers)
		if err == nil && p.Ended == p.Files {
			break
		} else if err == nil { // otherwise the workers go on, and so do we
			show(p)
		}
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	total, failures, err := collect(last, session.Pool{Pool: pool}, load)
	return total, failures, cmp.Or(err, ctx.Err())
}

// collect takes a load out of the queue, and adds up what its files did.
func collect(ctx context.Context, pool session.Pool, load string) (_ engine.Result, failures []*report.Error, err error) {
	rows, _ := pool.Query(ctx, `
		WITH gone AS (DELETE FROM pgpour_portal.queued_file WHERE load = $1 RETURNING *)
		SELECT coalesce(outcome, counts) FROM gone ORDER BY id`, load) // CollectRows has the error
	outcomes, err := pgx.CollectRows(rows, pgx.RowTo[outcome])
	total := engine.NewResult(spec.Options{})
	for _, o := range outcomes {
		total.Add(o.Result)
		if o.Error != nil {
			o.Error.Kind = o.Kind
			failures = append(failures, o.Error)
		}
	}
	return total, failures, err
}
