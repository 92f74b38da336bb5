// Command pgpour gets data into a live PostgreSQL table and merges it with what
// is already there.
package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once

	tuneCollector()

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

// errRejected ends a run that is done, but set rows aside.
var errRejected = errors.New("done, with rejected rows")

// ending returns the command's error for a load that ended with err.
func ending(res engine.Result, err error) error { return commandError(outcomeOf(res, err, nil)) }

func exitCode(err error) int {
	e, _ := errors.AsType[*report.Error](err)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errRejected):
		return 3
	case errors.Is(err, context.Canceled):
		return 130
	case e != nil && e.Kind == report.Usage:
		return 2
	}
	return 1
}

// version is set by the release build.
var version string

// versionText returns the release, or else what the Go toolchain knows of the
// source.
func versionText() string {
	built := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		built = cmp.Or(strings.TrimPrefix(info.Main.Version, "v"), built)
	}
	return cmp.Or(version, built)
}
