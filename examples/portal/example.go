// Package example holds the example portal's files, for the tests and
// benchmarks that keep them true.
package example

import _ "embed"

var (
	// Config is the portal's configuration.
	//go:embed portal.yaml
	Config string
	// Schema makes its tables.
	//go:embed schema.sql
	Schema string
)
