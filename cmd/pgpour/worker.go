package main

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/pgpour/pgpour/internal/flags"
	"github.com/pgpour/pgpour/internal/portal"
	"github.com/pgpour/pgpour/internal/portal/config"
	"github.com/pgpour/pgpour/internal/portal/database"
	"github.com/pgpour/pgpour/internal/queue"
	"github.com/pgpour/pgpour/internal/report"
)

// serviceOptions are those of serve and worker.
type serviceOptions struct {
	portal.Options
	db, config string
}

func newWorkerCommand(out *output) *cobra.Command {
	var o serviceOptions
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Work on queued files and on a portal's uploads",
		Long: `Take jobs from the queue in the database: the files of pgpour load --queue
and, with --config, a portal's uploads. Start as many as you like, on any
machine that reaches the database and the files.`,
		Example: `  pgpour worker
  pgpour worker --config portal.yaml --jobs 4 --metrics-listen :9090`,
		Args: arguments(0, "pgpour worker [--config FILE]"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if o.Worker.Jobs == 0 {
				return report.Usagef("a worker with --jobs 0 would do nothing")
			}
			return runService(cmd.Context(), o, out)
		},
	}
	addFlags(cmd, serviceFlags("Worker", &o), commonFlags(&o.db, out))
	return cmd
}

func serviceFlags(title string, o *serviceOptions) flags.Group {
	g := flags.NewGroup(title)
	g.SortFlags = false
	g.StringVar(&o.config, "config", "", "the portal's YAML `FILE`")
	g.IntVar(&o.Worker.Jobs, "jobs", 2, "work on up to `N` uploads, and N queued files, at once")
	g.DurationVar(&o.Worker.Patience, "takeover-after", queue.DefaultPatience, "take over the jobs of a worker that is silent for `DURATION`, which all workers must agree on")
	g.StringVar(&o.MetricsListen, "metrics-listen", "", "serve /metrics and /healthz on `ADDR`, to anyone who can reach it")
	return g
}

// arguments refuses any number of arguments but n.
func arguments(n int, usage string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) < n {
			return report.Usagef("an argument is missing").Try("%s", usage)
		} else if len(args) > n {
			return report.Usagef("%q is not expected here", args[n]).Try("%s", usage)
		}
		return nil
	}
}

// runService runs until ctx ends, which is how it is meant to stop.
func runService(ctx context.Context, o serviceOptions, out *output) (err error) {
	const maxJobs, pageConnections = 64, 8
	if o.Worker.Jobs < 0 || o.Worker.Jobs > maxJobs {
		return report.Usagef("--jobs must be from 0 to %d", maxJobs)
	}
	if o.Worker.Patience < time.Second {
		return report.Usagef("--takeover-after must be at least 1s")
	}
	if o.config != "" {
		if o.Config, err = config.Read(o.config); err != nil {
			return err
		}
	}
	pool, err := connectQueue(ctx, o.db, pageConnections, out)
	if err != nil {
		return err
	}
	defer disconnect(pool)

	o.Worker.Log = slog.New(slog.NewJSONHandler(out.stderr, nil))
	if term.IsTerminal(int(out.stderr.Fd())) && !out.json {
		o.Worker.Log = slog.New(slog.NewTextHandler(out.stderr, nil))
	}
	service, err := portal.Open(ctx, pool, o.Options)
	if err != nil {
		return err
	}
	return service.Run(ctx)
}

// connectQueue is connect for commands that need the queue's schema.
func connectQueue(ctx context.Context, db string, size int, out *output) (*pgxpool.Pool, error) {
	pool, err := connect(ctx, db, size, out, queue.Configure)
	if err != nil {
		return nil, err
	}
	if err := database.Setup(ctx, pool); err != nil {
		disconnect(pool)
		return nil, err
	}
	return pool, nil
}
