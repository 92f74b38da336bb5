package main

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/spf13/cobra"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/portal/database"
	"github.com/pgpour/pgpour/internal/queue"
	"github.com/pgpour/pgpour/internal/schema"
	"github.com/pgpour/pgpour/internal/session"
)

func newInitCommand(out *output) *cobra.Command {
	var db string
	var printOnly bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Create or upgrade pgpour's schemas now",
		Long: `Create schema pgpour, in which loads keep their progress, and pgpour_portal, for
the portal and the queue, or bring them up to date. Other commands do that by
themselves, unless their role may not or logical replication publishes the
schema. Then run init on each subscriber first, and on the publisher last.`,
		Example: `  pgpour init --db postgres://owner@host/shop
  pgpour init --print > pgpour.sql`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			pool, err := connect(cmd.Context(), db, 2, out)
			if err != nil {
				return err
			}
			defer disconnect(pool)
			if printOnly {
				return printInit(cmd.Context(), pool, out)
			}
			return runInit(cmd.Context(), pool, out)
		},
	}
	common := commonFlags(&db, out)
	common.BoolVar(&printOnly, "print", false, "print the SQL that this database needs, and change nothing")
	addFlags(cmd, common)
	return cmd
}

func runInit(ctx context.Context, pool *pgxpool.Pool, out *output) error {
	sess, loads, portal := session.OnPool(pool), ledger.Schema, database.Schema
	loads.Asked, portal.Asked = true, true
	if err := loads.Require(ctx, sess); err != nil {
		return err
	}
	out.say("Schema %s is up to date.", loads.Name)
	state, err := portal.Migrate(ctx, sess)
	if err == nil && state == schema.Forbidden {
		out.say("This role may not use schema %s, which only the portal and the queue need.", portal.Name)
		return nil
	}
	if err := queue.Setup(ctx, pool, portal); err != nil {
		return err
	}
	out.say("Schema %s is up to date.", portal.Name)
	return nil
}

func printInit(ctx context.Context, pool *pgxpool.Pool, out *output) error {
	var scripts []string
	err := session.OnPool(pool).Peek(ctx, func(tx *session.Tx) error {
		for _, s := range []schema.Schema{ledger.Schema, database.Schema} {
			script, err := s.Pending(ctx, tx)
			if err != nil {
				return err
			}
			scripts = append(scripts, script)
		}
		river, err := queue.PendingRiver(ctx, pool)
		scripts = append(scripts, river...)
		return err
	})
	for _, script := range scripts {
		if err == nil && script != "" {
			_, err = fmt.Fprintf(out.stdout, "BEGIN;\n%sCOMMIT;\n\n", script)
		}
	}
	return err
}
