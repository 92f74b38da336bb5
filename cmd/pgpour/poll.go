package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pgpour/pgpour/internal/flags"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/poll"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/schedule"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
)

func newPollCommand(out *output) *cobra.Command {
	var db, job string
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
      --http-header 'Authorization: Bearer ${TOKEN}'
  pgpour poll 'https://api.example.org/issues/{issue_id}/comments' --into comment \
      --key id --for-each 'SELECT id AS issue_id FROM issue'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return report.Usagef("pgpour poll takes one URL").Try("pgpour poll 'URL' --into TABLE --key COLUMN, with quotes around values that have spaces")
			}
			opts.API.URL = args[0]
			return runPoll(cmd.Context(), db, job, opts, out)
		},
	}
	addFlags(cmd, append(flags.Poll(&opts), jobFlags(&db, &job, out))...)
	return cmd
}

func runPoll(ctx context.Context, db, job string, opts poll.Options, out *output) error {
	var p *poller
	defer func() {
		if p != nil {
			p.Close()
		}
	}()
	return task{
		Settings: opts.Settings, name: opts.Each().Names(), db: db, connections: poll.Connections, dryRun: opts.Load.DryRun,
		recorder: pollRecorder(job, &opts),
		prepare: func() (err error) {
			if err = flags.ExpandPoll(&opts); err == nil {
				p, err = newPoller(opts, newTeller("", opts.Times, out))
			}
			return err
		},
		check: func(ctx context.Context, sess *session.Session) error { return p.Check(ctx, sess) },
		run: func(ctx context.Context, sess *session.Session) schedule.Outcome {
			return p.report(p.runOnce(ctx, sess, nil))
		},
	}.attend(ctx, out)
}

// A poller runs a poll and tells how each run ended.
type poller struct {
	*poll.Poller
	*teller
	bar *progress // of the current run, unless the poll is on a schedule
}

func newPoller(opts poll.Options, t *teller) (_ *poller, err error) {
	p := &poller{teller: t}
	opts.API.Notice = func(text string) { t.out.note("%s", text) }
	if !t.scheduled {
		opts.Load.Progress = func(at spec.Progress) { p.bar.show(at) }
	}
	if p.Poller, err = poll.New(opts); err != nil {
		return nil, err
	}
	return p, nil
}

// runOnce runs the poll, and tells nothing. BeforeDeleting is as in engine.Job.
func (p *poller) runOnce(ctx context.Context, sess *session.Session, beforeDeleting func(context.Context, *session.Session) error) (poll.Result, error) {
	p.bar = newProgress(p.out)
	defer p.bar.end()
	return p.RunWith(ctx, sess, p.bar.pausedFor(beforeDeleting))
}

// report tells how a run ended.
func (p *poller) report(res poll.Result, err error) schedule.Outcome {
	told := struct {
		Job string `json:"job,omitempty"`
		poll.Result
		Error *report.Error `json:"error,omitempty"`
	}{p.job, res, describe(err)}
	p.out.printAs(told, func(o *output) { p.tell(o, res, err) })
	return outcomeOf(res.Result, err, told)
}

func (p *poller) tell(o *output, res poll.Result, err error) {
	p.sayProblems(o, res.Result, err)
	for _, failure := range res.Failures {
		o.say("failed: %s", failure.Error())
	}
	if res.DryRun && (err == nil || res.Read > 0) {
		o.printCounts(res.Result)
	} else {
		o.printAllStatements(res.Result)
	}
	if p.scheduled {
		p.printLine(o, res.Started, describeRun(res))
	} else if err == nil || res.Read > 0 {
		o.print("%s", describeRun(res))
	}
	p.sayError(o, err)
}

// describeRun puts a run on one line.
func describeRun(res poll.Result) string {
	why := map[poll.Stop]string{
		poll.End: "end of the list", poll.Known: "the rest is known", poll.PageLimit: "--max-pages",
		poll.Busy: "another process is running this poll", poll.Failed: "error", poll.Interrupted: "interrupted",
	}[res.Stopped]
	if res.Lists > 0 && res.Stopped == poll.End {
		why = "end of the lists"
	}
	return fmt.Sprintf("%s: %s%s, fetch %.2f s, write %.2f s; %s; stopped: %s",
		res.Table, phrase.When(res.Lists > 0, plural(res.Lists, "list")+", "), plural(int64(res.Pages), "page"), res.FetchSeconds, res.Phases.Write+res.Phases.Lookup, describeCounts(res.Result), why)
}
