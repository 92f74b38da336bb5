package schedule

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/report"
)

// Settings say how work runs unattended. Each field is the flag of the same name.
type Settings struct {
	Times
	OnFailure     string
	MetricsListen string
}

// Check returns a usage error if the settings are wrong for a run, or for a dry run.
func (s Settings) Check(dryRun bool) error {
	return cmp.Or(s.Times.Check(),
		report.Refuse(s.Scheduled() && dryRun, "--dry-run runs once", "leave out --every and --cron"),
		report.Refuse(s.MetricsListen != "" && !s.Scheduled(), "--metrics-listen needs --every or --cron", "after a single run, use pgpour status --check"))
}

// CheckInputs returns a usage error if the inputs of a load cannot be read at each of the times.
func (t Times) CheckInputs(patterns []string) error {
	return report.Refuse(t.Scheduled() && slices.Contains(patterns, "-"), "standard input can be read only once", "name a file, or leave out --every and --cron")
}

// An Outcome is how one run ended.
type Outcome struct {
	Err    error
	Result engine.Result
	// Summary is what the alarm is given, as JSON. It must hold no secret.
	Summary any
}

// Rejected reports whether the run has set rows aside.
func (o Outcome) Rejected() bool { return o.Result.Rejected+o.Result.RejectedEarlier > 0 }

// An event is an outcome in one word, as the alarm and the metrics have it.
type event string

const (
	succeeded event = "succeeded"
	rejected  event = "rejected"
	failed    event = "failed"
	busy      event = "busy"      // another process was doing the same work
	recovered event = "recovered" // a success after either of the bad ones
)

func (o Outcome) event() event {
	switch {
	case errors.Is(o.Err, ledger.ErrFenced):
		return busy
	case o.Err != nil:
		return failed
	case o.Rejected():
		return rejected
	}
	return succeeded
}

// A Job follows the runs of one piece of work, which come one at a time.
type Job struct {
	// Name is what the metrics and the alarm call it. It must hold no secret.
	Name string
	Settings
	// Log takes the alarm's output, and notes of our own.
	Log io.Writer
	// Record, unless nil, keeps how a run ended, and reports whether the one before it failed, in whichever process.
	Record func(context.Context, Outcome) (failedBefore bool)

	metrics *Metrics // or nil
	alarmed bool     // the last run that came to an end went wrong
}

// Ended counts a run, and raises the alarm or calls it off.
func (j *Job) Ended(ctx context.Context, o Outcome) {
	e := o.event()
	if j.Scheduled() && errors.Is(o.Err, context.Canceled) {
		return // that is how a schedule ends
	}
	// It falls to the process that does the work to say how that ended.
	if j.Record != nil && e != busy && j.Record(ctx, o) && j.Scheduled() {
		j.alarmed = true
	}
	j.metrics.count(j.Name, e, o.Result.Each())
	switch {
	case e == busy && j.Scheduled():
	case e == busy:
		j.alarm(ctx, failed, o.Summary)
	case e != succeeded:
		j.alarmed = true
		j.alarm(ctx, e, o.Summary)
	case j.alarmed:
		j.alarmed = false
		j.alarm(ctx, recovered, o.Summary)
	}
}

// Run calls run at each of the job's times until ctx ends, and then returns ctx's error as
// the outcome's. With no schedule it returns the outcome of one run, and so it does if the first
// run finds wrong usage, which trying again cannot cure.
func (j *Job) Run(ctx context.Context, run func() Outcome) Outcome {
	once := func() Outcome {
		o := run()
		j.Ended(ctx, o)
		return o
	}
	start := time.Now()
	if j.Cron == "" {
		first := once()
		if !j.Scheduled() || report.IsUsage(first.Err) {
			return first
		}
	}
	Repeat(ctx, start, []Times{j.Times}, func([]bool) { once() })
	return Outcome{Err: ctx.Err()}
}
