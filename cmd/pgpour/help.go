package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pgpour/pgpour/internal/flags"
)

// addFlags gives cmd the groups' flags, and a help text that leads with its
// examples and keeps the groups apart.
func addFlags(cmd *cobra.Command, groups ...flags.Group) {
	for _, g := range groups {
		cmd.Flags().AddFlagSet(g.FlagSet)
	}
	cmd.SetUsageFunc(func(cmd *cobra.Command) error {
		w := cmd.OutOrStdout()
		fmt.Fprintf(w, "Examples:\n%s\n\nUsage:\n  %s\n", cmd.Example, cmd.UseLine())
		for _, g := range groups {
			fmt.Fprintf(w, "\n%s:\n%s", g.Title, g.FlagUsagesWrapped(110))
		}
		return nil
	})
}
