package migrate

import (
	"github.com/pgpour/pgpour/internal/flags"
	"github.com/pgpour/pgpour/internal/migrate/mysql"
	"github.com/pgpour/pgpour/internal/spec"
)

// Flags returns the flags that set o's fields, which are also the keys at the top of a plan.
func (o *Options) Flags() []flags.Group {
	g := flags.NewGroup("Migrating")
	g.BoolVar(&o.DryRun, "dry-run", false, "do the real migration, and roll it back")
	g.BoolVar(&o.Verify, "verify", false, "afterwards compare counts and per-column checksums")
	g.StringVar(&o.IDMap, "id-map", "", "write each row's stream, old id and new id to `FILE`, as CSV")
	g.BoolVar(&o.Reload, "reload", false, "add the plan's rows again, whatever earlier migrations have done")
	for _, shared := range flags.Of(spec.Migrate, &o.Options) {
		g.AddFlagSet(shared.FlagSet) // but for those that it has in its own words
	}
	return []flags.Group{SelectionFlags(&o.Selection), g}
}

// SelectionFlags returns the flags that choose tables.
func SelectionFlags(s *mysql.Selection) flags.Group {
	g := flags.NewGroup("Tables")
	g.StringSliceVar(&s.Tables, "tables", nil, "only the source's tables `A,B`, by name or glob")
	g.StringSliceVar(&s.Exclude, "exclude", nil, "all but the source's tables `A,B`")
	g.StringVar(&s.Schema, "schema", "", "the target's `SCHEMA`; by default the current one")
	return g
}
