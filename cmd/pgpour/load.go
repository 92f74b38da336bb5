package main

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/flags"
	"github.com/pgpour/pgpour/internal/folder"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/schedule"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
)

type loadOptions struct {
	spec.Options
	schedule schedule.Settings
	db, job  string
	explain  bool
	queue    bool
}

func newLoadCommand(out *output) *cobra.Command {
	var o loadOptions
	cmd := &cobra.Command{
		Use:   "load INPUT... --into TABLE",
		Short: "Merge files into a table",
		Long: `Merge CSV, JSON, xlsx or Parquet files into a table, as if each row were
applied alone, in order. An input is a file, a directory, a glob, - for
standard input, an http(s) or s3 URL, or a database with --query. A load that
stops short has committed its first rows and no others, and the same command
finishes it.`,
		Example: `  pgpour load 'crawl/*.jsonl.zst' --into comment --key id --newer retrieved_at
  pgpour load harvest.xlsx --into harvest --key farmer,campaign \
      --lookup cooperative_id=cooperative.code
  pgpour load people.csv --db local --into people --create --rejects bad.csv`,
		RunE: func(cmd *cobra.Command, inputs []string) error { return runLoad(cmd.Context(), inputs, o, out) },
	}
	instead := flags.NewGroup("Instead of loading here")
	instead.BoolVar(&o.explain, "explain", false, "print how the load would be written, and exit")
	instead.BoolVar(&o.queue, "queue", false, "have the processes of pgpour worker load the files, in any order, and wait for them")
	addFlags(cmd, append(flags.Of(spec.Load, &o.Options), flags.Schedule(&o.schedule), instead, jobFlags(&o.db, &o.job, out))...)
	return cmd
}

func runLoad(ctx context.Context, inputs []string, o loadOptions, out *output) error {
	if o.queue || o.explain {
		return runInstead(ctx, inputs, o, out)
	}
	job, teller := engine.Job{Options: o.Options}, newTeller("", o.schedule.Times, out)
	return task{
		Settings: o.schedule, name: o.Table, db: o.db, connections: folder.Connections(o.Options), dryRun: o.DryRun,
		recorder: loadRecorder(o.job, o.Each(nil), inputs),
		prepare:  func() error { return o.prepare(ctx, inputs, out) },
		check:    func(ctx context.Context, sess *session.Session) error { return engine.CheckTables(ctx, sess, job) },
		run: func(ctx context.Context, sess *session.Session) schedule.Outcome {
			started := time.Now()
			res, err := loadWithProgress(ctx, sess, inputs, job, teller)
			return teller.tellLoad(res, started, err)
		},
	}.attend(ctx, out)
}

// prepare checks the options, and finds the local database if that is the input.
func (o loadOptions) prepare(ctx context.Context, inputs []string, out *output) error {
	err := cmp.Or(report.Refuse(len(inputs) == 0, "no input is named", "pgpour load FILE --into TABLE, with - as FILE for standard input"),
		engine.Check(o.Options), folder.Check(inputs, o.Options), o.schedule.CheckInputs(inputs))
	if err != nil {
		return err
	}
	return locateLocal(ctx, inputs, o.Query, out)
}

// runInstead queues the load or explains it.
func runInstead(ctx context.Context, inputs []string, o loadOptions, out *output) error {
	attended := report.Refuse(o.queue && o.schedule != schedule.Settings{}, "--queue takes no schedule and no alarm", "leave out --queue")
	if err := cmp.Or(attended, o.prepare(ctx, inputs, out)); err != nil {
		return err
	}
	if o.queue {
		return runQueued(ctx, inputs, o, out)
	}
	pool, err := connect(ctx, o.db, engine.Connections(o.Connections), out)
	if err != nil {
		return err
	}
	defer disconnect(pool)
	plan, err := engine.ExplainNamed(ctx, session.OnPool(pool), inputs, engine.Job{Options: o.Options})
	if err == nil {
		out.printPlan(plan)
	}
	return err
}

func loadWithProgress(ctx context.Context, sess *session.Session, inputs []string, job engine.Job, t *teller) (engine.Result, error) {
	if !t.scheduled {
		progress := newProgress(t.out)
		defer progress.end()
		job.Progress, job.BeforeDeleting = progress.show, progress.pausedFor(job.BeforeDeleting)
	}
	return folder.Load(ctx, sess, inputs, job)
}
