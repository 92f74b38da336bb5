package bench

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/write"
)

const stagingTable = "pgpour_bench_staging"

// timeAll times the methods in turns, so that a busy moment on the server does not fall on one alone.
func (c *comparison) timeAll(ctx context.Context) error {
	for _, m := range methods() {
		asked := slices.Contains(c.Methods, m.name)
		switch {
		case !asked && len(c.Methods) > 0 && m.name != pgpourName:
		case m.suits == nil || m.suits(c.merge):
			for _, size := range m.sizes(c.BatchRows) {
				c.report.Methods = append(c.report.Methods, &Result{Method: m.name, Title: m.title, BatchRows: size, method: m})
			}
		case asked:
			c.note("method %s does not suit this load", m.name)
		}
	}
	for run := 1; run <= c.Runs; run++ {
		for _, r := range c.report.Methods {
			if r.Error != "" {
				continue
			}
			c.step("run %d of %d: %s", run, c.Runs, r.Label())
			if err := c.try(ctx, r); err != nil {
				return err
			}
		}
	}
	c.report.rank()
	return nil
}

// try adds one run to r. The server's refusal of a method is a result too.
func (c *comparison) try(ctx context.Context, r *Result) error {
	if err := c.scratch.reset(ctx); err != nil {
		return err
	}
	sample, err := c.measure(ctx, r)
	capped := sample.Rows < c.rows.count
	checks := !capped || len(r.Samples) == 0
	if err == nil && capped && checks {
		rest := methods()[slices.Index(MethodNames(), finisher)]
		_, err = c.send(ctx, rest, 0, sample.Rows, 0)
	}
	if err != nil {
		if ctx.Err() != nil || session.State(err) == "" || session.Lost(err) {
			return c.scratch.inRealTerms(err)
		}
		r.Error, r.Samples, r.SameTable = strings.ReplaceAll(session.Describe(err), c.scratch.schema, c.scratch.original[0]), nil, false
		return nil
	}
	if checks {
		got, err := c.digest(ctx)
		if err != nil {
			return err
		}
		r.SameTable = got == c.want && (r.SameTable || len(r.Samples) == 0)
	}
	r.Samples, r.Capped = append(r.Samples, sample), r.Capped || capped
	return nil
}

func (c *comparison) measure(ctx context.Context, r *Result) (sample Sample, err error) {
	var before string
	if err := c.scratch.conn.QueryRow(ctx, "SELECT pg_current_wal_insert_lsn()::text").Scan(&before); err != nil {
		return sample, err
	}
	if r.method.load == nil {
		sample, err = c.timePgpour(ctx, r.BatchRows)
	} else {
		sample, err = c.send(ctx, r.method, r.BatchRows, 0, c.MaxTime)
	}
	if err == nil {
		err = c.scratch.conn.QueryRow(ctx, "SELECT (pg_current_wal_insert_lsn() - $1::pg_lsn)::bigint", before).Scan(&sample.WALBytes)
	}
	return sample, err
}

// timePgpour times pgpour, from opening the input to the last commit. Only a run with
// a batch size that was forced on it is capped.
func (c *comparison) timePgpour(ctx context.Context, batchRows int) (Sample, error) {
	loading, stop := context.WithCancel(ctx)
	defer stop()
	load, started := c.Load, time.Now()
	load.BatchRows = batchRows
	if batchRows > 0 && !load.Atomic && !load.LockTable {
		load.Journal = journal.Observer(func(context.Context, write.Outcome) error {
			if time.Since(started) > c.MaxTime {
				stop()
			}
			return nil
		})
	}
	res, err := engine.Run(loading, session.OnPool(c.pool), load)
	if errors.Is(err, context.Canceled) {
		err = ctx.Err()
	}
	return Sample{Rows: res.Read - res.Rejected, Seconds: time.Since(started).Seconds()}, err
}

// send times another method on the rows after the first skipped, for about
// limit at most, unless that is 0. Its connection is opened beforehand.
func (c *comparison) send(ctx context.Context, m method, batchRows int, skipped int64, limit time.Duration) (Sample, error) {
	if m.sizing == rowByRow {
		batchRows = 1
	}
	rows := c.rows.open(m.format, batchRows, m.setBased)
	rows.skip(skipped)
	settings := map[string]string{"jit": "off", "work_mem": "64MB"}
	if batchRows > 0 || rows.cuts != nil {
		// The copy's statistics do not follow the load, so the planner is told to
		// find a batch's keys by the index.
		settings["enable_seqscan"], settings["enable_hashjoin"], settings["enable_mergejoin"] = "off", "off", "off"
	}
	conn, err := c.scratch.connect(ctx, settings)
	if err != nil {
		return Sample{}, err
	}
	defer conn.Close(ctx)
	s := &sender{
		merge: c.merge, conn: conn.PgConn(), feed: rows,
		staging: c.scratch.name(stagingTable), prepared: map[statementKey]*pgconn.StatementDescription{},
	}
	if err := s.exec(ctx, "DROP TABLE IF EXISTS "+s.staging); err != nil {
		return Sample{}, err
	}
	started := time.Now()
	if limit > 0 {
		s.feed.deadline = started.Add(limit)
	}
	err = m.load(s, ctx)
	return Sample{Rows: s.feed.done, Seconds: time.Since(started).Seconds()}, err
}
