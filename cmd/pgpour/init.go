package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/session"
)

func newInitCommand(out *output) *cobra.Command {
	var db string
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Create or upgrade pgpour's schema now",
		Long: `Create schema pgpour, in which loads keep their progress, or bring it up to
date. A load does that by itself where its role may.`,
		Example: "  pgpour init --db postgres://owner@host/shop",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return runInit(cmd.Context(), db, out) },
	}
	addFlags(cmd, commonFlags(&db, out))
	return cmd
}

func runInit(ctx context.Context, db string, out *output) error {
	pool, err := connect(ctx, db, 1, out)
	if err != nil {
		return err
	}
	defer disconnect(pool)
	if err := ledger.Schema.Require(ctx, session.OnPool(pool)); err != nil {
		return err
	}
	out.say("Schema pgpour is up to date.")
	return nil
}
