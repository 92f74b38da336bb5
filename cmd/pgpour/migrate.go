package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/flags"
	"github.com/pgpour/pgpour/internal/migrate"
	"github.com/pgpour/pgpour/internal/migrate/draft"
	"github.com/pgpour/pgpour/internal/migrate/mysql"
	"github.com/pgpour/pgpour/internal/migrate/plan"
	"github.com/pgpour/pgpour/internal/pipeline"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

type migrateOptions struct {
	migrate.Options
	load     pgpour.Options // for the flags that it shares with load
	db, plan string
}

func newMigrateCommand(out *output) *cobra.Command {
	var o migrateOptions
	what, how := selectionFlags(&o.Selection), migrateFlags(&o)
	cmd := &cobra.Command{
		Use:   "migrate URL [--plan FILE]",
		Short: "Copy a MySQL database, or merge it into tables that are in use",
		Long: `Copy the schema and rows of a MySQL or MariaDB database into new tables. With
--plan, merge it into existing ones instead, with fresh ids, while the
application keeps running. The source is only read, from one snapshot. The
same command finishes a migration that stopped short, and does not repeat one
that is done.`,
		Example: `  pgpour migrate mysql://user@host/shop
  pgpour migrate plan mysql://user@host/social > plan.yaml
  pgpour migrate mysql://user@host/social --plan plan.yaml --verify`,
		Args: oneSource,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if o.plan != "" {
				if o.Plan, err = plan.Read(o.plan, what, how); err != nil {
					return err
				}
			}
			return runMigrate(cmd.Context(), args[0], o, out)
		},
	}
	merging := flags.NewGroup("Merging")
	merging.StringVar(&o.plan, "plan", "", "merge into existing tables, as `FILE` says")
	addFlags(cmd, merging, what, how, commonFlags(&o.db, out))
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

func selectionFlags(s *mysql.Selection) flags.Group {
	g := flags.NewGroup("Tables")
	g.SortFlags = false
	g.StringSliceVar(&s.Tables, "tables", nil, "only the source's tables `A,B`, by name or glob")
	g.StringSliceVar(&s.Exclude, "exclude", nil, "all but the source's tables `A,B`")
	g.StringVar(&s.Schema, "schema", "", "the target's `SCHEMA`; by default the current one")
	return g
}

func migrateFlags(o *migrateOptions) flags.Group {
	g := flags.NewGroup("Migrating")
	g.SortFlags = false
	g.BoolVar(&o.DryRun, "dry-run", false, "do the real migration, and roll it back")
	g.BoolVar(&o.Verify, "verify", false, "afterwards compare counts and per-column checksums")
	g.StringVar(&o.IDMap, "id-map", "", "write each row's stream, old id and new id to `FILE`, as CSV")
	g.BoolVar(&o.Reload, "reload", false, "add the plan's rows again, whatever earlier migrations have done")
	for _, name := range []string{"rejects", "max-rejects", "strip-nul", "connections", "batch-rows"} {
		for _, shared := range flags.Load(&o.load) {
			if flag := shared.Lookup(name); flag != nil {
				g.AddFlag(flag)
			}
		}
	}
	return g
}

func runMigrate(ctx context.Context, source string, o migrateOptions, out *output) error {
	o.Rejects, o.MaxRejects, o.StripNUL = o.load.Rejects, o.load.MaxRejects, o.load.StripNUL
	o.Connections, o.BatchRows = o.load.Connections, o.load.BatchRows
	if err := o.Check(); err != nil {
		return err
	}
	pool, err := connect(ctx, o.db, pipeline.Connections(o.Connections), out)
	if err != nil {
		return err
	}
	defer disconnect(pool)

	progress := &streamProgress{progress: newProgress(out)}
	o.Progress = progress.showStream
	res, err := migrate.Run(ctx, session.OnPool(pool), source, o.Options)
	progress.end()
	return out.printMigration(res, o.Options, err)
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
	addFlags(cmd, selectionFlags(&selection), commonFlags(&db, out))
	return cmd
}
