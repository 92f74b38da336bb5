package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/pgpour/pgpour/internal/flags"
)

const widestText = 110

func init() { cobra.EnableCommandSorting = false } // so that help begins with load

// addFlags gives cmd the groups' flags, which its help keeps apart.
func addFlags(cmd *cobra.Command, groups ...flags.Group) {
	for _, g := range groups {
		cmd.Flags().AddFlagSet(g.FlagSet)
	}
	cmd.SetUsageFunc(func(cmd *cobra.Command) error { return printUsage(cmd, groups...) })
}

// printPlainUsage is for the commands that have too few flags to group.
func printPlainUsage(cmd *cobra.Command) error {
	return printUsage(cmd,
		flags.Group{Title: "Flags", FlagSet: cmd.LocalNonPersistentFlags()},
		flags.Group{Title: "Connection and output", FlagSet: cmd.PersistentFlags()},
		flags.Group{Title: "Connection and output", FlagSet: cmd.InheritedFlags()})
}

// printUsage prints what follows a command's description, examples first.
func printUsage(cmd *cobra.Command, groups ...flags.Group) error {
	var sections []string
	add := func(title, lines string) {
		if lines != "" {
			sections = append(sections, title+":\n"+strings.TrimSuffix(lines, "\n")+"\n")
		}
	}
	add("Examples", cmp.Or(cmd.Example, parentsExamples(cmd)))
	if cmd.HasSubCommands() && cmd.Use == cmd.Name() {
		add("Usage", "  "+cmd.CommandPath()+" COMMAND [--help]")
	} else {
		add("Usage", "  "+cmd.UseLine())
	}
	var commands strings.Builder
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			fmt.Fprintf(&commands, "  %-*s  %s\n", sub.NamePadding(), sub.Name(), sub.Short)
		}
	}
	add("Commands", commands.String())
	for _, g := range groups {
		add(g.Title, flagLines(g.FlagSet, textWidth(cmd.OutOrStdout())))
	}
	_, err := io.WriteString(cmd.OutOrStdout(), strings.Join(sections, "\n"))
	return err
}

// parentsExamples returns the lines of the parent's examples that use cmd.
func parentsExamples(cmd *cobra.Command) (lines string) {
	if cmd.HasParent() {
		for line := range strings.Lines(cmd.Parent().Example) {
			if strings.Contains(line, cmd.CommandPath()) {
				lines += line
			}
		}
	}
	return lines
}

// flagLines describes a set's flags but --help.
func flagLines(set *pflag.FlagSet, width int) string {
	shown := pflag.NewFlagSet("", pflag.ContinueOnError)
	shown.SortFlags = set.SortFlags
	set.VisitAll(func(f *pflag.Flag) {
		plain := *f
		plain.Shorthand = ""
		if f.Value.Type() == "bool" {
			plain.Value = struct{ pflag.Value }{f.Value} // hides IsBoolFlag, for which pflag prints [=true|false]
		}
		if f.Name != "help" {
			shown.AddFlag(&plain)
		}
	})
	// No flag has a shorthand, so the room for one is taken out.
	return strings.ReplaceAll("\n"+shown.FlagUsagesWrapped(width+4), "\n    ", "\n")[1:]
}

// textWidth returns how long the lines written to w may be.
func textWidth(w io.Writer) int { return min(cmp.Or(terminalWidth(w), widestText), widestText) }

// terminalWidth returns the width of the terminal that w writes to, or 0.
func terminalWidth(w io.Writer) (width int) {
	if file, ok := w.(*os.File); ok {
		width, _, _ = term.GetSize(int(file.Fd())) // it fails for any other file
	}
	return max(width, 0)
}
