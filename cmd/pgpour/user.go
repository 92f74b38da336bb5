package main

import "github.com/spf13/cobra"

func newUserCommand(*output) *cobra.Command { return &cobra.Command{Use: "user", Hidden: true} }
