package main

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/flags"
	"github.com/pgpour/pgpour/internal/jobs"
	"github.com/pgpour/pgpour/internal/poll"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

type runOptions struct {
	db                    string
	dryRun, once, explain bool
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
	g.BoolVar(&o.once, "once", false, "run each poll once, whatever its schedule")
	addFlags(cmd, g, runFlags(&o.db, out))
	return cmd
}

func runJobs(ctx context.Context, args []string, o runOptions, out *output) error {
	if len(args) == 0 {
		return report.Usagef("no jobs file is named").Try("pgpour run jobs.yaml")
	}
	file, err := jobs.Read(args[0], o.db, args[1:])
	if err != nil {
		return err
	}
	pollers := make(map[*jobs.Job]*poller)
	forLoads, forPolls := 0, 0
	for _, job := range file.Jobs {
		if job.Poll == nil {
			forLoads = max(forLoads, engine.Connections(job.Options.Connections))
			continue
		}
		if o.once || o.dryRun {
			job.Poll.Every, job.Poll.Cron = 0, ""
		}
		if pollers[job], err = newPoller(job.Name, *job.Poll, out); err != nil {
			return err
		}
		defer pollers[job].Close()
		forPolls += poll.Connections
	}
	pool, err := connect(ctx, file.DB, forLoads+forPolls, out)
	if err != nil {
		return err
	}
	defer disconnect(pool)
	sess := session.OnPool(pool)
	ordered, err := jobs.Order(ctx, sess, file.Jobs)
	if err != nil {
		return err
	}
	if o.explain {
		return explainJobs(ctx, sess, ordered, out)
	}
	if o.dryRun {
		return sess.DryRun(ctx, func(sess *session.Session) error { return runAll(ctx, sess, ordered, pollers, out) })
	}
	started := time.Now()
	return keepPolling(ctx, sess, pollers, started, runAll(ctx, sess, ordered, pollers, out), out)
}

// keepPolling runs the polls that have a schedule until ctx ends. With none it
// returns firstRun, which is how the first run of all jobs ended.
func keepPolling(ctx context.Context, sess *session.Session, pollers map[*jobs.Job]*poller, started time.Time, firstRun error, out *output) error {
	var polls sync.WaitGroup
	scheduled := false
	for job, p := range pollers {
		if job.Poll.Scheduled() {
			scheduled = true
			polls.Go(func() { p.repeat(ctx, sess, started) })
		}
	}
	polls.Wait()
	if !scheduled {
		return firstRun
	}
	return endOfSchedule(ctx, out)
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
