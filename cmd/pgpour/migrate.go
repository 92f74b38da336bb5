package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/flags"
	"github.com/pgpour/pgpour/internal/migrate"
	"github.com/pgpour/pgpour/internal/migrate/draft"
	"github.com/pgpour/pgpour/internal/migrate/mysql"
	"github.com/pgpour/pgpour/internal/migrate/plan"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/schedule"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/source/query"
)

type migrateOptions struct {
	migrate.Options
	schedule      schedule.Settings
	db, job, plan string
}

func newMigrateCommand(out *output) *cobra.Command {
	var o migrateOptions
	groups := o.Flags()
	cmd := &cobra.Command{
		Use:   "migrate URL [--plan FILE]",
		Short: "Copy a MySQL database, or merge it into tables that are in use",
		Long: `Copy the schema and rows of a MySQL or MariaDB database into new tables. With
--plan, merge it into existing ones instead, with fresh ids, while the
application keeps running. The same command finishes a migration that stopped
short, and does not repeat one that is done.

The source is only read, and can stay in use. To cut over, run --catch-up until
little is left, stop the source's writes, and run --catch-up --verify.`,
		Example: `  pgpour migrate mysql://user@host/shop
  pgpour migrate plan mysql://user@host/social > plan.yaml
  pgpour migrate mysql://user@host/social --plan plan.yaml
  pgpour migrate mysql://user@host/social --plan plan.yaml --catch-up --verify`,
		Args: oneSource,
		RunE: func(cmd *cobra.Command, args []string) error {
			return runMigrate(cmd.Context(), args[0], &o, groups, out)
		},
	}
	merging := flags.NewGroup("Merging")
	merging.StringVar(&o.plan, "plan", "", "merge into existing tables, as `FILE` says")
	addFlags(cmd, slices.Concat([]flags.Group{merging}, groups, []flags.Group{flags.Schedule(&o.schedule), jobFlags(&o.db, &o.job, out)})...)
	cmd.AddCommand(newMigratePlanCommand(out))
	return cmd
}

// oneSource never quotes an argument, which may hold a password.
func oneSource(cmd *cobra.Command, args []string) error {
	if len(args) == 2 && cmd.Flag("plan") != nil && slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(args[1])) {
		return report.Usagef("a plan needs its flag").Try("%s URL --plan FILE", cmd.CommandPath())
	}
	if len(args) != 1 {
		return report.Usagef("name one source").Try("%s mysql://USER@HOST/DATABASE", cmd.CommandPath())
	}
	return nil
}

// runMigrate takes the flags that set o, since a plan may set them too.
func runMigrate(ctx context.Context, address string, o *migrateOptions, groups []flags.Group, out *output) error {
	var unreadable error
	if o.plan != "" {
		o.Plan, unreadable = plan.Read(o.plan, groups...)
	}
	label, teller := source.Label(address), newTeller("", o.schedule.Times, out)
	return task{
		Settings: o.schedule, db: o.db, connections: engine.Connections(o.Connections), dryRun: o.DryRun,
		recorder: recorder{name: cmp.Or(o.job, label), inputs: []string{label}, oneOff: !o.CatchUp},
		prepare: func() error {
			return cmp.Or(unreadable, o.Check(), report.Refuse(o.schedule.Scheduled() && !o.CatchUp, "--every and --cron need --catch-up", "migrate once first"))
		},
		check: func(ctx context.Context, _ *session.Session) error {
			snapshot, err := query.Open(ctx, address)
			if err == nil {
				snapshot.Close()
			}
			return err
		},
		run: func(ctx context.Context, sess *session.Session) schedule.Outcome {
			progress, started := &streamProgress{progress: newProgress(out)}, time.Now()
			if !teller.scheduled {
				o.Progress = progress.showStream
			}
			res, err := migrate.Run(ctx, sess, address, o.Options)
			progress.end()
			return teller.tellMigration(res, o.Options, started, err)
		},
	}.attend(ctx, out)
}

func newMigratePlanCommand(out *output) *cobra.Command {
	var selection mysql.Selection
	var db string
	cmd := &cobra.Command{
		Use:     "plan URL",
		Short:   "Draft a plan to edit, from the catalogs of both databases",
		Example: "  pgpour migrate plan mysql://user@host/social > plan.yaml",
		Args:    oneSource,
		RunE: func(cmd *cobra.Command, args []string) error {
			pool, err := connect(cmd.Context(), db, 1, out)
			if err != nil {
				return err
			}
			defer disconnect(pool)
			plan, err := draft.Plan(cmd.Context(), session.OnPool(pool), args[0], selection)
			if err == nil && out.json {
				out.printJSON(map[string]string{"plan": plan})
			} else if err == nil {
				_, err = fmt.Fprint(out.stdout, plan)
			}
			return err
		},
	}
	addFlags(cmd, migrate.SelectionFlags(&selection), commonFlags(&db, out))
	return cmd
}
