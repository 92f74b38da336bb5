package main

import "github.com/spf13/cobra"

func newWorkerCommand(*output) *cobra.Command { return &cobra.Command{Use: "worker", Hidden: true} }
