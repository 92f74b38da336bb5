package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/flags"
	"github.com/pgpour/pgpour/internal/jobs"
	"github.com/pgpour/pgpour/internal/poll"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
)

type runOptions struct {
	db           string
	dryRun, once bool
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
      lookup: {cooperative_id: cooperative.code}`,
		Example: "  pgpour run jobs.yaml\n  pgpour run jobs.yaml cooperatives farmers --dry-run",
		RunE:    func(cmd *cobra.Command, args []string) error { return runJobs(cmd.Context(), args, o, out) },
	}
	g := flags.NewGroup("Running")
	g.BoolVar(&o.dryRun, "dry-run", false, "run all jobs once in one transaction, and roll it back")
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
	r := jobRunner{out: out, pollers: make(map[*jobs.Job]*poller)}
	forLoads, forPolls := 0, 0
	for _, job := range file.Jobs {
		if job.Poll == nil {
			forLoads = max(forLoads, engine.Connections(job.Options.Connections))
			continue
		}
		if o.once || o.dryRun {
			job.Poll.Every, job.Poll.Cron = 0, ""
		}
		if r.pollers[job], err = newPoller(job.Name, *job.Poll, out); err != nil {
			return err
		}
		defer r.pollers[job].Close()
		forPolls += poll.Connections
	}
	pool, err := connect(ctx, file.DB, max(forLoads, forPolls), out)
	if err != nil {
		return err
	}
	defer disconnect(pool)
	r.sess = session.OnPool(pool)
	ordered, err := jobs.Order(ctx, r.sess, file.Jobs)
	if err != nil {
		return err
	}
	if o.dryRun {
		return r.sess.DryRun(ctx, func(sess *session.Session) error {
			r.sess = sess
			return r.runAll(ctx, ordered)
		})
	}
	started := time.Now()
	return r.keepPolling(ctx, started, r.runAll(ctx, ordered))
}

// keepPolling runs the polls that have a schedule until ctx ends. With none it
// returns firstRun, which is how the first run of all jobs ended.
func (r jobRunner) keepPolling(ctx context.Context, started time.Time, firstRun error) error {
	var polls sync.WaitGroup
	scheduled := false
	for job, p := range r.pollers {
		if job.Poll.Scheduled() {
			scheduled = true
			polls.Go(func() { p.repeat(ctx, r.sess, started) })
		}
	}
	polls.Wait()
	if !scheduled {
		return firstRun
	}
	return endOfSchedule(ctx, r.out)
}

// A jobRunner runs jobs and tells how each ended.
type jobRunner struct {
	sess *session.Session // inside a transaction in a dry run
	out  *output

	pollers map[*jobs.Job]*poller
}

// runAll runs each job whose parents succeeded, and returns the worst ending.
func (r jobRunner) runAll(ctx context.Context, ordered []*jobs.Job) (worst error) {
	var failed []*jobs.Job
	for _, job := range ordered {
		if job.Poll != nil && job.Poll.Cron != "" {
			continue // it waits for its time
		}
		if !r.out.json {
			r.out.print("== %s", job.Name)
		}
		var err error
		if at := slices.IndexFunc(job.After, func(j *jobs.Job) bool { return slices.Contains(failed, j) }); at >= 0 {
			err = report.Failuref("job %s was not run, because job %s did not finish", job.Name, job.After[at].Name)
			r.tell(job, engine.NewResult(spec.Options{Table: job.Options.Table}), err)
		} else if job.Poll != nil {
			err = r.pollers[job].run(ctx, r.sess)
		} else {
			err = r.load(ctx, job)
		}
		switch {
		case err != nil && ctx.Err() != nil:
			return err
		case errors.Is(err, errRejected):
			worst = cmp.Or(worst, err)
		case err != nil:
			// Not err itself: wrong usage would promise that nothing was written.
			failed, worst = append(failed, job), errors.New("a job failed")
		}
	}
	return worst
}

func (r jobRunner) load(ctx context.Context, job *jobs.Job) error {
	res, err := loadWithProgress(ctx, r.sess, job.Inputs, *job.Options, r.out)
	r.tell(job, res, err)
	return ending(res, err)
}

func (r jobRunner) tell(job *jobs.Job, res engine.Result, err error) {
	r.out.printAs(struct {
		Job string `json:"job"`
		summary
	}{job.Name, summary{Result: res, Error: describe(err)}}, func(o *output) { _ = o.printResult(res, *job.Options, err) })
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
