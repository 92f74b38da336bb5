package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/pgpour/pgpour/internal/localdb"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
)

func newDBCommand() *cobra.Command {
	noArgs := noArguments("see `pgpour db --help`")
	db := &cobra.Command{
		Use:   "db",
		Short: "Reach, stop or delete the local database",
		Long: `The local database is the private PostgreSQL behind --db local. It starts on
demand, runs until it is stopped, and keeps its data under PGPOUR_HOME.`,
		Example: `  pgpour db psql -c 'TABLE people'
  export DATABASE_URL=$(pgpour db url)
  pgpour db stop
  pgpour db reset --yes`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	reset := &cobra.Command{Use: "reset", Short: "Delete the local database, with all its data", Args: noArgs}
	yes := reset.Flags().Bool("yes", false, "do not ask")
	reset.RunE = func(cmd *cobra.Command, _ []string) error { return runDBReset(cmd, *yes) }
	db.AddCommand(
		&cobra.Command{Use: "url", Short: "Print the local database's URL, password included", Args: noArgs, RunE: runDBURL},
		&cobra.Command{Use: "psql [PSQL ARGUMENTS]", Short: "Open the local database in psql", DisableFlagParsing: true, RunE: runDBPsql},
		&cobra.Command{Use: "stop", Short: "Stop the local database, keeping its data", Args: noArgs, RunE: runDBStop},
		reset,
	)
	return db
}

func runDBURL(cmd *cobra.Command, _ []string) error {
	url, err := localdb.URL(cmd.Context(), cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), url)
	return err
}

func runDBPsql(cmd *cobra.Command, args []string) error {
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	psql, err := localdb.PsqlCommand(cmd.Context(), cmd.ErrOrStderr(), args)
	if err != nil {
		return err
	}
	return become(psql)
}

// become gives a program this one's terminal, signals and exit code. It
// returns only if the program cannot start.
func become(program *exec.Cmd) error {
	if runtime.GOOS != "windows" {
		return syscall.Exec(program.Path, program.Args, program.Environ())
	}
	program.Stdin, program.Stdout, program.Stderr = os.Stdin, os.Stdout, os.Stderr
	err := program.Run()
	if program.ProcessState != nil {
		os.Exit(program.ProcessState.ExitCode())
	}
	return err
}

func runDBStop(cmd *cobra.Command, _ []string) error {
	stopped, err := localdb.Stop(cmd.Context())
	return tellChange(cmd, stopped, err, "Stopped the local database.", "The local database is not running.")
}

func runDBReset(cmd *cobra.Command, yes bool) error {
	if !yes {
		if !term.IsTerminal(int(os.Stdin.Fd())) {
			return report.Usagef("this deletes all the data of the local database in %s", localdb.Home()).Try("confirm with --yes")
		}
		cmd.PrintErrf("Delete the local database in %s, with all its data? [y/N] ", localdb.Home())
		if !answeredYes(cmd.Context()) {
			return report.Failuref("nothing was deleted")
		}
	}
	deleted, err := localdb.Reset(cmd.Context())
	return tellChange(cmd, deleted, err, "Deleted the local database.", "There is no local database.")
}

// tellChange says that a change was made, or was needless, unless it failed.
func tellChange(cmd *cobra.Command, changed bool, err error, made, needless string) error {
	if err == nil {
		cmd.PrintErrln(cmp.Or(phrase.When(changed, made), needless))
	}
	return err
}

// answeredYes reads a line from the terminal. Ctrl-C means no.
func answeredYes(ctx context.Context) bool {
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}
