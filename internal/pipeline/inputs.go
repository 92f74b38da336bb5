package pipeline

import (
	"context"
	"slices"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/source/query"
)

// Inputs returns the inputs that c's Patterns and Query name.
func (c *Config) Inputs(ctx context.Context) ([]source.Input, error) {
	database := slices.ContainsFunc(c.Patterns, query.IsURL)
	switch {
	case len(c.Patterns) == 0:
		return nil, report.Usagef("no input is named").Try("name a file, a glob or a URL, or - for standard input")
	case database && c.Query == "":
		return nil, report.Usagef("a database as input needs --query").Try("add --query 'SELECT … ORDER BY …'; the target is named by --db")
	case c.Query == "":
		return source.Expand(ctx, c.Patterns)
	case !database || len(c.Patterns) > 1:
		return nil, report.Usagef("--query needs one mysql:// or postgres:// URL as the only input")
	}
	return []source.Input{query.Input(c.Patterns[0], c.Query)}, nil
}
