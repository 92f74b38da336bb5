package main

import "github.com/spf13/cobra"

func newPollCommand(*output) *cobra.Command { return &cobra.Command{Use: "poll", Hidden: true} }
