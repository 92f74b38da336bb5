package main

import "github.com/spf13/cobra"

func newServeCommand(*output) *cobra.Command { return &cobra.Command{Use: "serve", Hidden: true} }
