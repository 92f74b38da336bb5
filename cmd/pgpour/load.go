package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/flags"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
)

type loadOptions struct {
	spec.Options
	db      string
	explain bool
	queue   bool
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
	addFlags(cmd, append(flags.Of(spec.Load, &o.Options), instead, runFlags(&o.db, out))...)
	return cmd
}

func runLoad(ctx context.Context, inputs []string, o loadOptions, out *output) error {
	if len(inputs) == 0 {
		return report.Usagef("no input is named").Try("pgpour load FILE --into TABLE, with - as FILE for standard input")
	}
	if err := engine.Check(o.Options); err != nil {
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

	if o.explain {
		plan, err := engine.ExplainNamed(ctx, session.OnPool(pool), inputs, engine.Job{Options: o.Options})
		if err == nil {
			out.printPlan(plan)
		}
		return err
	}
	res, err := loadWithProgress(ctx, session.OnPool(pool), inputs, engine.Job{Options: o.Options}, out)
	return out.printResult(res, err)
}

func loadWithProgress(ctx context.Context, sess *session.Session, inputs []string, job engine.Job, out *output) (engine.Result, error) {
	progress := newProgress(out)
	defer progress.end()
	job.Progress, job.BeforeDeleting = progress.show, progress.pausedFor(job.BeforeDeleting)
	return engine.LoadNamed(ctx, sess, inputs, job)
}
