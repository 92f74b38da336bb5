package main

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pgpour/pgpour/internal/report"
)

// borrowedFlags maps what other tools call a flag to our name for it.
var borrowedFlags = map[string]string{
	"table": "into", "t": "into", "target": "into",
	"dbname": "db", "d": "db", "database": "db", "dsn": "db", "host": "db", "user": "db", "U": "db", "password": "db",
	"upsert": "key", "merge": "key", "pk": "key", "primary-key": "key",
	"header": "http-header", "H": "http-header", "token": "http-header", "interval": "every",
	"truncate": "replace", "force": "reload", "separator": "delimiter", "sep": "delimiter", "batch-size": "batch-rows",
}

// knownCommand refuses an argument where a command's name belongs.
func knownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	e := report.Usagef("there is no command %q", stray(args[0])).Try("pgpour --help lists them")
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		e.Try("pgpour %s", near[0])
	}
	return e
}

// noArguments refuses any argument, with a hint.
func noArguments(hint string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return report.Usagef("%s does not take %q", cmd.CommandPath(), stray(args[0])).Try("%s", hint)
		}
		return nil
	}
}

// flagError words a mistake in the flags, and names the one that was probably meant.
func flagError(cmd *cobra.Command, err error) error {
	e := report.Usagef("%v", err).Try("%s --help lists the flags", cmd.CommandPath())
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return e
	}
	name, letters := unknown.GetSpecifiedName(), unknown.GetSpecifiedShortnames()
	if letters != "" {
		e.Message = "unknown flag: -" + name // the rest may be a password, as in mysql's -pSECRET
	}
	if long, _, _ := strings.Cut(letters, "="); cmd.Flag(long) != nil {
		return report.Usagef("-%s needs two dashes", long).Try("--%s", long)
	}
	if meant := cmp.Or(cmd.Flag(borrowedFlags[name]), flagLike(cmd, name)); meant != nil {
		e.Hint = "did you mean --" + meant.Name + "? " + e.Hint
	}
	return e
}

// flagLike returns the flag of cmd that name misspells or begins, or nil.
func flagLike(cmd *cobra.Command, name string) *pflag.Flag {
	// Cobra offers its spelling suggestions only for commands.
	names := &cobra.Command{SuggestionsMinimumDistance: 1 + len(name)/6}
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names.AddCommand(&cobra.Command{Use: f.Name, RunE: knownCommand}) })
	if near := names.SuggestionsFor(name); len(name) > 2 && len(near) == 1 {
		return cmd.Flag(near[0])
	}
	return nil
}

// stray returns what an error may show of a misplaced argument, which may be a
// URL or key=value pairs with a password.
func stray(arg string) string {
	if i := strings.IndexAny(arg, ":="); i >= 0 {
		return arg[:i+1] + "…"
	}
	return arg
}
