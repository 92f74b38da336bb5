// Package bench times the usual ways of loading rows, pgpour among them, on a
// scratch copy of a table.
//
// An untimed load by the engine comes first. It yields the converted rows
// that the other methods send, and the table that they must leave.
package bench

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
)

// Options describe a comparison.
type Options struct {
	// Load is the load to time, as it would be for the real table, and Patterns name its inputs.
	Load     engine.Job
	Patterns []string
	// Runs is how often each method is timed.
	Runs int
	// BatchRows are the sizes at which to time every method that has batches.
	// With none, those that need a size get defaultBatchRows.
	BatchRows []int
	// MaxTime is when a run that goes batch by batch stops short.
	MaxTime time.Duration
	// Methods names those to time beside pgpour; none is all.
	Methods []string
	// Step, unless nil, is told what is about to be done.
	Step func(string)
}

// Check returns a usage error if the options are wrong for any input and table.
func (o *Options) Check() error {
	switch {
	case o.Runs < 1:
		return report.Usagef("--runs must be at least 1")
	case o.MaxTime <= 0:
		return report.Usagef("--max-time must be above zero").Try("--max-time 10s")
	case o.Load.Expands() || o.Load.Where != "" || o.Load.Distinct != "":
		return report.Usagef("bench compares ways to write all rows of an input, so it takes no --explode, --unpivot, --where or --distinct").Try("time the load itself with --dry-run")
	case len(o.Load.History) > 0:
		return report.Usagef("bench compares ways to merge rows, and the others keep no --history").Try("time the load itself with --dry-run")
	case slices.ContainsFunc(o.BatchRows, func(n int) bool { return n < 1 }):
		return report.Usagef("each of --batch-rows must be at least 1")
	}
	for _, name := range o.Methods {
		if !slices.Contains(MethodNames(), name) {
			return report.Usagef("there is no method %q", name).Try("--methods takes %s", strings.Join(MethodNames(), ", "))
		}
	}
	return engine.Check(o.Load.Options)
}

// A comparison is the state of one Run.
type comparison struct {
	Options
	pool    *pgxpool.Pool
	scratch *scratch
	report  *Report

	rows  *spool
	merge *merge
	want  string // the digest of the table that the untimed load left
}

// Run times each method. A method that fails, or leaves another table, is a
// line of the report and no error.
func Run(ctx context.Context, pool *pgxpool.Pool, opts Options) (_ *Report, err error) {
	if err := opts.Check(); err != nil {
		return nil, err
	}
	c := &comparison{Options: opts, pool: pool, report: &Report{Runs: opts.Runs, Notes: []string{}, NotCompared: []string{}}}
	if c.Load.Inputs, err = engine.Inputs(ctx, opts.Patterns, opts.Load.Options); err != nil {
		return nil, err
	}
	if err := c.checkInputs(); err != nil {
		return nil, err
	}
	if c.scratch, err = openScratch(ctx, pool.Config().ConnConfig, c.note); err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(c.scratch.remove(ctx), err) }()
	c.rows = new(spool)
	defer c.rows.close()
	if err := c.prepare(ctx); err != nil {
		return nil, c.scratch.inRealTerms(err)
	}
	return c.report, c.timeAll(ctx)
}

func (c *comparison) checkInputs() error {
	for _, in := range c.Load.Inputs {
		if !in.Reopens() {
			return report.Usagef("%s can be read only once, and each run reads the input anew", in.Name()).Try("save it to a file")
		}
	}
	return nil
}

func (c *comparison) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(c.report.Notes, text) {
		c.report.Notes = append(c.report.Notes, text)
	}
}

func (c *comparison) step(format string, args ...any) {
	if c.Step != nil {
		c.Step(fmt.Sprintf(format, args...))
	}
}

// prepare copies the table, and does the untimed load.
func (c *comparison) prepare(ctx context.Context) (err error) {
	c.step("copying %s", c.Load.Table)
	if c.Load, err = c.scratch.fill(ctx, c.tame(c.Load)); err != nil {
		return err
	}
	if c.scratch.columns != "" { // else it falls to the load to create the table
		if err := c.scratch.reset(ctx); err != nil {
			return err
		}
	}
	c.report.Notes = slices.Insert(c.report.Notes, 0, c.scratch.differences...)

	c.step("reading the input")
	kept := &capture{scratch: c.scratch}
	first := c.Load
	first.Journal = journal.Observer(kept.add)
	res, err := engine.Run(ctx, session.OnPool(c.pool), first)
	if err = cmp.Or(err, c.checkInputs()); err != nil {
		return err
	}
	if kept.rows == 0 || len(kept.columns) == 0 {
		return report.Failuref("the input has no rows to load, so there is nothing to time")
	}
	c.Load.Create, c.Load.Evolve, c.Load.Types = false, false, nil

	table, err := c.scratch.describe(ctx, c.Load.Table)
	if err != nil {
		return err
	}
	if c.merge, err = newMerge(table, kept, c.Load); err != nil {
		return err
	}
	if err := c.rows.fill(ctx, kept, c.merge); err != nil {
		return fmt.Errorf("keep the converted rows: %w", err)
	}
	c.describeJob(res, table)
	c.want, err = c.digest(ctx)
	return err
}

// tame leaves out of a load what would reach beyond the copy, or what the other methods do not do.
func (c *comparison) tame(load engine.Job) engine.Job {
	if load.DeleteMissing || load.Replace {
		c.note("deleting is left out: --delete-missing and --replace are timed as loads that delete nothing")
	}
	if load.Rejects != "" {
		load.Rejects, load.OnReject = "", func(spec.RejectedRow) error { return nil }
	}
	load.Atomic = load.Atomic || load.Replace
	load.Options = load.WithoutDeleting()
	load.DryRun, load.SkipLoaded, load.Journal = false, false, journal.None{}
	return load
}

func (c *comparison) describeJob(res engine.Result, table *catalog.Table) {
	r := c.report
	r.Table, r.Rows, r.StoredRows, r.Counts = c.scratch.realName(), c.rows.count, c.scratch.storedRows, res.Counts
	r.Server = "PostgreSQL " + c.scratch.conn.PgConn().ParameterStatus("server_version")
	for _, in := range c.Load.Inputs {
		r.Inputs = append(r.Inputs, in.Name())
	}
	for _, column := range table.Columns {
		if !c.merge.comparable(column) && !column.Generated {
			r.NotCompared = append(r.NotCompared, column.Name)
		}
	}
	if res.Rejected > 0 {
		c.note("bad rows (%d) are written to no file; pgpour finds them in each run, and the other methods are spared them", res.Rejected)
	}
	if c.rows.cuts != nil {
		c.note("keys repeat in the input and each repeat counts, so a method that merges many rows at once ends its batch at a repeat")
	}
}

// digest sums up the copy, whatever the order of its rows.
func (c *comparison) digest(ctx context.Context) (digest string, err error) {
	err = c.scratch.conn.QueryRow(ctx, c.merge.digestSQL()).Scan(&digest)
	return digest, err
}
