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
	g.BoolVar(&o.Verify, "verify", false, "afterwards compare both sides, and fail if the source has changed since")
	g.StringVar(&o.IDMap, "id-map", "", "write each row's stream, old id and new id to `FILE`, as CSV")
	g.BoolVar(&o.Reload, "reload", false, "add the plan's rows again, whatever earlier migrations have done")
	for _, shared := range flags.Of(spec.Migrate, &o.Options) {
		g.AddFlagSet(shared.FlagSet) // but for those that it has in its own words
	}
	return []flags.Group{SelectionFlags(&o.Selection), g, o.followingFlags()}
}

func (o *Options) followingFlags() flags.Group {
	g := flags.NewGroup("Following the source")
	g.BoolVar(&o.CatchUp, "catch-up", false, "apply what the source has inserted, changed and deleted since")
	g.StringVar((*string)(&o.Prefer), "prefer", "", "for a row that both sides changed, keep the version of `SIDE`: source or target")
	for _, shared := range flags.Of(spec.Load, &o.Options) {
		if limit := shared.Lookup("max-delete"); limit != nil {
			limit.Usage = "allow up to `N` rows to go in all; by default half of each stream's"
			g.AddFlag(limit)
		}
	}
	g.BoolVar(&o.SourceMoved, "source-moved", false, "the source is the same database, on another server than before")
	g.BoolVar(&o.Undo, "undo", false, "delete the rows that this migration inserted")
	return g
}

// SelectionFlags returns the flags that choose tables.
func SelectionFlags(s *mysql.Selection) flags.Group {
	g := flags.NewGroup("Tables")
	g.StringSliceVar(&s.Tables, "tables", nil, "only the source's tables `A,B`, by name or glob")
	g.StringSliceVar(&s.Exclude, "exclude", nil, "all but the source's tables `A,B`")
	g.StringVar(&s.Schema, "schema", "", "the target's `SCHEMA`; by default the current one")
	return g
}
