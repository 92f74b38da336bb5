// Command pgpour gets data into a live PostgreSQL table and merges it with what
// is already there.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/pgpour/pgpour/internal/session"
)

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once

	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(640 << 20) // so that the largest record that we accept fits in 1 GB
	}

	// A wrong flag ends the parsing, maybe before --json is reached.
	out := &output{stdout: os.Stdout, stderr: os.Stderr, json: slices.Contains(os.Args[1:], "--json")}
	err := newRootCommand(out).ExecuteContext(ctx)
	if err != nil && ctx.Err() != nil && !errors.Is(err, session.ErrInDoubt) {
		err = ctx.Err()
	}
	out.finish(err)
	return exitCode(err)
}

func newRootCommand(out *output) *cobra.Command {
	root := &cobra.Command{
		Use:   "pgpour",
		Short: "Merge data into a live PostgreSQL table",
		Example: `  pgpour load 'crawl/*.jsonl' --into comment --key id --newer retrieved_at
  pgpour load people.csv --db local --into people --create`,
		Version: versionText(), SilenceErrors: true, SilenceUsage: true, SuggestionsMinimumDistance: 2,
		Args: knownCommand,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	root.SetUsageFunc(printPlainUsage)
	root.SetFlagErrorFunc(flagError)
	root.AddCommand(
		newLoadCommand(out), newPollCommand(out), newMigrateCommand(out), newRunCommand(out), newStatusCommand(out), newInitCommand(out),
		newServeCommand(out), newWorkerCommand(out), newUserCommand(out), newBenchCommand(out), newDBCommand(),
	)
	return root
}
