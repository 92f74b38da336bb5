package main

import (
	"context"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/flags"
	"github.com/pgpour/pgpour/internal/jobs"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/schedule"
	"github.com/pgpour/pgpour/internal/session"
)

type runOptions struct {
	jobs.Overrides
	dryRun, explain bool
}

func newRunCommand(out *output) *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:   "run FILE [NAME...]",
		Short: "Run the loads and polls of a YAML file, parents before children",
		Long: `Run the named loads and polls of a YAML file, or all of them, parents before
children. Every job is checked before any is run. A job takes the flags of
load or poll, with underscores:

  defaults:
    key: code
  jobs:
    cooperatives: {load: cooperatives.csv, into: cooperative}
    farmers:
      load: farmers/*.xlsx
      into: farmer
      lookup: {cooperative_id: cooperative.code}

A job with tables: reads its source once and fills several tables:

    shop:
      load: sales.csv
      tables:
        - {into: customer, key: customer_id, distinct: last}
        - {into: line, key: row_id, delete_missing: true}`,
		Example: "  pgpour run jobs.yaml\n  pgpour run jobs.yaml cooperatives farmers --dry-run",
		RunE:    func(cmd *cobra.Command, args []string) error { return runJobs(cmd.Context(), args, o, out) },
	}
	g := flags.NewGroup("Running")
	g.BoolVar(&o.dryRun, "dry-run", false, "run all jobs once in one transaction, and roll it back")
	g.BoolVar(&o.explain, "explain", false, "print how each job would be written, and exit")
	g.BoolVar(&o.Once, "once", false, "run each job once, whatever its schedule")
	addFlags(cmd, g, flags.Schedule(&o.Settings), runFlags(&o.DB, out))
	return cmd
}

func runJobs(ctx context.Context, args []string, o runOptions, out *output) error {
	if len(args) == 0 {
		return report.Usagef("no jobs file is named").Try("pgpour run jobs.yaml")
	}
	o.Once = o.Once || o.dryRun || o.explain
	file, err := jobs.Read(args[0], o.Overrides, args[1:])
	whole := newWatchedJob(filepath.Base(args[0]), schedule.Settings{OnFailure: file.OnFailure}, o.dryRun || o.explain, out)
	starts := recorder{name: whole.Name, inputs: args[:1], oneOff: true}
	if err != nil {
		if !o.dryRun && !o.explain {
			whole.Record = starts.connecting(file.DB, out)
		}
		return failedStart(ctx, whole, err, out)
	}
	crew, err := newCrew(file.Jobs, o.dryRun || o.explain, out)
	defer crew.close()
	failed := func(err error) error { return crew.failedStart(ctx, whole, err) }
	if err != nil {
		return failed(err)
	}
	for _, job := range file.Jobs {
		if err := locateLocal(ctx, job.Inputs, job.Options.Query, out); err != nil {
			return failed(err)
		}
	}
	pool, err := connect(ctx, file.DB, crew.connections(), out)
	if err != nil {
		return failed(err)
	}
	defer disconnect(pool)
	sess := session.OnPool(pool)
	if !o.dryRun && !o.explain {
		crew.recordOn(sess)
		starts.on(sess, out)(ctx, schedule.Outcome{}) // the file could be read, so from here on each job answers for itself
	}
	ordered, err := jobs.Order(ctx, sess, file.Jobs)
	switch {
	case err != nil:
		return failed(err)
	case o.explain:
		return explainJobs(ctx, sess, ordered, out)
	case o.dryRun:
		return sess.DryRun(ctx, func(sess *session.Session) error { return crew.runRound(ctx, sess, ordered) })
	case !file.Scheduled():
		return crew.runRound(ctx, sess, ordered)
	}
	metrics, err := serveMetrics(file.MetricsListen, out, crew.watched()...)
	if err != nil {
		return failed(err)
	}
	defer metrics.Close()
	crew.keepRunning(ctx, sess, ordered)
	out.told = true
	return endOfSchedule(ctx)
}

// explainJobs prints how each job would be written, for the tables as they are now.
func explainJobs(ctx context.Context, sess *session.Session, ordered []*jobs.Job, out *output) (err error) {
	for _, job := range ordered {
		var plan engine.Plan
		if job.Poll == nil {
			plan, err = engine.ExplainNamed(ctx, sess, job.Inputs, engine.Job{Options: *job.Options, Tables: job.Tables})
		} else {
			plan, err = engine.Explain(ctx, sess, engine.Job{Options: *job.Options, Tables: job.Tables})
		}
		if err != nil {
			return job.Blame(err)
		}
		out.printAs(struct {
			Job string `json:"job"`
			engine.Plan
		}{job.Name, plan}, func(o *output) {
			o.print("== %s", job.Name)
			o.printPlan(plan)
		})
	}
	return nil
}

// printAs tells how a run ended in words, or under --json with value in place
// of what those would put on standard output.
func (o *output) printAs(value any, words func(*output)) {
	o.told = true
	if !o.json {
		words(o)
		return
	}
	words(&output{stdout: io.Discard, stderr: o.stderr, quiet: o.quiet})
	o.printJSON(value)
}
