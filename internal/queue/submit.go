package queue

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
)

// Check returns a usage error unless files loaded with o may come in any order.
func Check(o spec.Options) error {
	const ordered = "--queue loads files in no fixed order, which would change the result of "
	if err := cmp.Or(
		report.Refuse(len(o.History) > 0, ordered+"--history: a version that came late would be stale", "leave out --queue"),
		report.Refuse(len(o.Key) > 0 && o.Newer == "", ordered+"a merge", "add --newer COL, so that the latest row wins whenever it comes"),
		report.Refuse(len(o.OnUpdate) > 0 || o.UpdateIf != "" || len(o.UpdateColumns) > 0, ordered+"--on-update, --update-if and --update-columns", "leave out --queue"),
		report.Refuse(o.Query != "", "--queue spreads files over workers, and a query is one stream", "leave out --queue"),
		report.Refuse(o.Create || o.Evolve, ordered+"--create and --evolve", "make the table first; --create --explain prints the statement"),
		report.Refuse(o.DeleteMissing || o.Replace || o.Atomic || o.DryRun || o.LockTable || o.MaxRejects != nil,
			"--delete-missing, --replace, --atomic, --dry-run, --lock-table and --max-rejects need the whole input in one process", "leave out --queue"),
	); err != nil {
		return err
	}
	if refused := spec.Queue.Refused(o); refused != "" {
		return report.Usagef("%s does not apply to queued files", refused).Try("leave out --queue")
	}
	return engine.Check(o)
}

// Submit queues each input as a job, and returns a name for them all.
func Submit(ctx context.Context, pool *pgxpool.Pool, patterns []string, o spec.Options) (load string, err error) {
	names, sizes, err := locate(ctx, patterns)
	if err != nil {
		return "", err
	}
	client, err := NewClient(pool)
	if err != nil {
		return "", err
	}
	load = rand.Text()
	return load, pgx.BeginFunc(ctx, session.Pool{Pool: pool}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `DELETE FROM pgpour_portal.queued_file WHERE outcome IS NOT NULL AND queued_at < now() - interval '7 days'`); err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, `
			INSERT INTO pgpour_portal.queued_file (load, name, size)
			SELECT $1, * FROM unnest($2::text[], $3::bigint[]) RETURNING id`, load, names, sizes) // CollectRows has the error
		ids, err := pgx.CollectRows(rows, pgx.RowTo[int64])
		if err != nil {
			return err
		}
		jobs := make([]river.InsertManyParams, len(ids))
		for i, id := range ids {
			job := fileJob{id, o}
			if job.Options.Rejects, err = rejectsPath(o.Rejects, i+1); err != nil {
				return err
			}
			jobs[i] = river.InsertManyParams{Args: job, InsertOpts: &river.InsertOpts{Queue: filesQueue}}
		}
		_, err = client.InsertManyTx(ctx, tx, jobs)
		return err
	})
}

// locate returns names by which another process can open the inputs.
func locate(ctx context.Context, patterns []string) (names []string, sizes []int64, err error) {
	inputs, err := source.Expand(ctx, patterns)
	seen := map[string]bool{}
	for _, in := range inputs {
		name := in.Name()
		switch path := source.Path(in); {
		case !in.Reopens():
			return nil, nil, report.Usagef("a worker cannot read a pipe of this process").At(name, 0).Try("save it to a file that the workers can reach")
		case path != "":
			if name, err = filepath.Abs(path); err != nil {
				return nil, nil, err
			}
		case !strings.HasPrefix(name, "s3://") && !slices.Contains(patterns, name):
			return nil, nil, report.Usagef("a URL's password or query would be stored in the queue").At(name, 0).Try("download the file, or leave out --queue")
		}
		if seen[name] {
			return nil, nil, report.Usagef("the file is named twice, and two workers would take it for one load").At(name, 0).Try("name it once")
		}
		seen[name] = true
		names, sizes = append(names, name), append(sizes, max(in.Size(), 0))
	}
	return names, sizes, err
}

// rejectsPath gives the nth input a file of its own: bad.csv becomes bad.3.csv.
func rejectsPath(path string, n int) (string, error) {
	if path == "" {
		return "", nil
	}
	extension := filepath.Ext(path)
	return filepath.Abs(fmt.Sprintf("%s.%d%s", strings.TrimSuffix(path, extension), n, extension))
}
