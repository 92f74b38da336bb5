package main

import (
	"cmp"
	"context"
	"strings"
	"syscall"
	"time"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/schedule"
	"github.com/pgpour/pgpour/internal/session"
)

// A task is a command's work, which runs once or on a schedule, with its alarm and metrics.
type task struct {
	schedule.Settings
	name        string // for the metrics and the alarm, unless the recorder has one
	recorder    recorder
	db          string
	connections int
	dryRun      bool

	// prepare checks the options, before there is a connection.
	prepare func() error
	// check finds mistakes now that would else show at the first time of --cron. It writes nothing.
	check func(context.Context, *session.Session) error
	// run does the work once, and tells how it ended.
	run func(context.Context, *session.Session) schedule.Outcome
}

// attend does the task, and returns the command's error.
func (t task) attend(ctx context.Context, out *output) error {
	job := newWatchedJob(cmp.Or(t.recorder.name, t.name), t.Settings, t.dryRun, out)
	if err := cmp.Or(t.Check(t.dryRun), t.prepare()); err != nil {
		if !t.dryRun {
			job.Record = t.recorder.connecting(t.db, out)
		}
		return failedStart(ctx, job, err, out)
	}
	pool, err := connect(ctx, t.db, t.connections, out)
	if err != nil {
		return failedStart(ctx, job, err, out)
	}
	defer disconnect(pool)
	sess := session.OnPool(pool)
	if !t.dryRun {
		job.Record = t.recorder.on(sess, out)
	}
	if t.Cron != "" {
		if err := t.check(ctx, sess); err != nil {
			return failedStart(ctx, job, err, out)
		}
	}
	metrics, err := serveMetrics(t.MetricsListen, out, job)
	if err != nil {
		return failedStart(ctx, job, err, out)
	}
	defer metrics.Close()

	sayFirstTime(job, out)
	last := job.Run(ctx, func() schedule.Outcome { return t.run(ctx, sess) })
	out.told = true
	if t.Scheduled() && ctx.Err() != nil {
		return endOfSchedule(ctx)
	}
	return commandError(last)
}

// newWatchedJob returns what follows some work's runs. A dry run raises no alarm.
func newWatchedJob(name string, settings schedule.Settings, dryRun bool, out *output) *schedule.Job {
	if dryRun {
		settings.OnFailure = ""
	}
	return &schedule.Job{Name: name, Settings: settings, Log: out.stderr}
}

// failedStart tells of an error that came before any run, raises the alarm, and returns that error.
func failedStart(ctx context.Context, job *schedule.Job, err error, out *output) error {
	if ctx.Err() != nil && !report.IsUsage(err) {
		err = ctx.Err()
	}
	out.finish(err)
	out.told = true
	job.Ended(ctx, schedule.Outcome{Err: err, Summary: summary{Result: engine.Result{Warnings: []report.Warning{}}, Error: describe(err)}})
	return err
}

func serveMetrics(address string, out *output, jobs ...*schedule.Job) (*schedule.Metrics, error) {
	metrics, err := schedule.Serve(address, jobs...)
	if metrics != nil {
		out.note("metrics are at %s", metrics.URL)
	}
	return metrics, err
}

func sayFirstTime(job *schedule.Job, out *output) {
	if now := time.Now(); job.Cron != "" {
		out.note("%s: the first run is at %s", job.Name, job.Next(now, now).Format(time.RFC3339))
	}
}

// endOfSchedule returns how a command ends that was meant to run until it is
// stopped: well, if a service manager stopped it.
func endOfSchedule(ctx context.Context) error {
	if strings.Contains(context.Cause(ctx).Error(), syscall.SIGTERM.String()) {
		return nil
	}
	return ctx.Err()
}

// outcomeOf returns the outcome of a run that has this summary.
func outcomeOf(res engine.Result, err error, summary any) schedule.Outcome {
	return schedule.Outcome{Err: err, Result: res, Summary: summary}
}

// commandError returns the command's error for a run that ended so.
func commandError(o schedule.Outcome) error {
	if o.Err == nil && o.Rejected() {
		return errRejected
	}
	return o.Err
}
