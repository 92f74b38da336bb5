package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/pgpour/pgpour/internal/flags"
	"github.com/pgpour/pgpour/internal/poll"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
)

func newPollCommand(out *output) *cobra.Command {
	var db string
	opts := poll.Defaults()
	cmd := &cobra.Command{
		Use:   "poll URL --into TABLE",
		Short: "Keep a table in step with a paginated API",
		Long: `Read a JSON API's list page by page, and merge its items into a table. With
--until known a run stops where the rest is stored, and closes any gap that a
failed run left.`,
		Example: `  pgpour poll 'https://api.example.org/listings?sort=newest' --into listing \
      --key id --records '$.items' --page-param page --until known --every 10m
  pgpour poll https://api.example.org/users --into users --key id --create \
      --http-header 'Authorization: Bearer ${TOKEN}'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return report.Usagef("pgpour poll takes one URL").Try("pgpour poll 'URL' --into TABLE --key COLUMN, with quotes around values that have spaces")
			}
			opts.API.URL = args[0]
			return runPoll(cmd.Context(), db, opts, out)
		},
	}
	addFlags(cmd, append(flags.Poll(&opts), runFlags(&db, out))...)
	return cmd
}

func runPoll(ctx context.Context, db string, opts poll.Options, out *output) error {
	if err := flags.ExpandPoll(&opts); err != nil {
		return err
	}
	p, err := newPoller("", opts, out)
	if err != nil {
		return err
	}
	defer p.Close()
	pool, err := connect(ctx, db, poll.Connections, out)
	if err != nil {
		return err
	}
	defer disconnect(pool)

	sess, started := session.OnPool(pool), time.Now()
	if opts.Cron != "" {
		if err := p.Check(ctx, sess); err != nil {
			return err // now, and not at the first of its times
		}
	} else if err := p.run(ctx, sess); !opts.Scheduled() || exitCode(err) == 2 {
		out.told = true
		return err // trying again cannot cure wrong usage
	}
	p.repeat(ctx, sess, started)
	return endOfSchedule(ctx, out)
}

// endOfSchedule returns how a command ends that was meant to run until it is
// stopped: well, if a service manager stopped it.
func endOfSchedule(ctx context.Context, out *output) error {
	out.told = true
	if strings.Contains(context.Cause(ctx).Error(), syscall.SIGTERM.String()) {
		return nil
	}
	return ctx.Err()
}

// A poller runs a poll and tells how each run ended.
type poller struct {
	*poll.Poller
	job    string // "" outside a jobs file
	opts   poll.Options
	out    *output
	bar    *progress       // of the current run, unless the poll is on a schedule
	warned map[string]bool // by the last run, which a schedule does not tell again
}

func newPoller(job string, opts poll.Options, out *output) (p *poller, err error) {
	p = &poller{job: job, opts: opts, out: &output{stdout: out.stdout, stderr: out.stderr, json: out.json, quiet: out.quiet}}
	opts.API.Notice = func(text string) { out.note("%s", text) }
	if !opts.Scheduled() {
		p.out, opts.Load.Progress = out, func(at spec.Progress) { p.bar.show(at) }
	}
	p.Poller, err = poll.New(opts)
	return p, err
}

func (p *poller) repeat(ctx context.Context, sess *session.Session, after time.Time) {
	if p.opts.Cron != "" {
		p.out.note("%s: the first run is at %s", cmp.Or(p.job, p.opts.Each().Names()), p.Next(after, time.Now()).Format(time.RFC3339))
	}
	p.Repeat(ctx, after, func() { _ = p.run(ctx, sess) }) // run has told of it
}

func (p *poller) run(ctx context.Context, sess *session.Session) error {
	return p.report(p.runOnce(ctx, sess, nil))
}

// runOnce runs the poll, and tells nothing. BeforeDeleting is as in engine.Job.
func (p *poller) runOnce(ctx context.Context, sess *session.Session, beforeDeleting func(context.Context, *session.Session) error) (poll.Result, error) {
	p.bar = newProgress(p.out)
	defer p.bar.end()
	return p.RunWith(ctx, sess, p.bar.pausedFor(beforeDeleting))
}

// report tells how a run ended, and returns the command's error.
func (p *poller) report(res poll.Result, err error) error {
	p.out.printAs(struct {
		Job string `json:"job,omitempty"`
		poll.Result
		Error *report.Error `json:"error,omitempty"`
	}{p.job, res, describe(err)}, func(o *output) { p.tell(o, res, err) })
	return ending(res.Result, err)
}

func (p *poller) tell(o *output, res poll.Result, err error) {
	var fresh []report.Warning
	warned := make(map[string]bool)
	for _, w := range res.AllWarnings() {
		warned[w.Message] = true
		if !p.warned[w.Message] {
			fresh = append(fresh, w)
		}
	}
	if err == nil {
		p.warned = warned
	}
	o.sayProblems(fresh, res.BadRows)

	if res.DryRun && (err == nil || res.Read > 0) {
		o.printCounts(res.Result)
	} else {
		o.printAllStatements(res.Result)
	}
	if p.opts.Scheduled() {
		o.print("%s %s%s", res.Started.Format(time.RFC3339), strings.TrimLeft(p.job+" ", " "), describeRun(res))
	} else if err == nil || res.Read > 0 {
		o.print("%s", describeRun(res))
	}
	if err != nil && !(p.opts.Scheduled() && (errors.Is(err, context.Canceled) || res.Stopped == poll.Busy)) {
		o.printError(err)
	}
}

// describeRun puts a run on one line.
func describeRun(res poll.Result) string {
	counts := append([]string{humanize.Comma(res.Read) + " read"}, listCounts(res.Counts)...)
	if len(res.Tables) > 1 {
		counts = []string{counts[0] + "; " + strings.Join(describeTables(res.Tables), "; ")}
	}
	why := map[poll.Stop]string{
		poll.End: "end of the list", poll.Known: "the rest is known", poll.PageLimit: "--max-pages",
		poll.Busy: "another process is running this poll", poll.Failed: "error", poll.Interrupted: "interrupted",
	}[res.Stopped]
	return fmt.Sprintf("%s: %s, fetch %.2f s, write %.2f s; %s; stopped: %s",
		res.Table, plural(int64(res.Pages), "page"), res.FetchSeconds, res.Phases.Write+res.Phases.Lookup, strings.Join(counts, ", "), why)
}
