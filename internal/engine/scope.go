package engine

import (
	"cmp"
	"context"
	"strings"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source"
)

// A load that reads a list for each of some parents deletes within the parents whose lists it
// has whole, also the empty ones, and within no other. The parents' fields say which those are.

// CheckScope returns a usage error unless the parents' fields name the scopes of each table that is planned.
// One that expands its records may take its scopes from those, since a record is always whole.
func (l *Load) CheckScope(fields []string) error {
	return l.each(func(d *destination) error {
		if !d.planned || d.job.Expands() {
			return nil
		}
		if c := d.shaper.ScopeBeyond(fields); c != nil {
			return report.Usagef("--delete-within %s is not filled from the query of --for-each, so an empty list would not say which rows to delete", c.Name).
				Try("select it, as in SELECT id AS %s; the query's columns are %s", c.SQL(), strings.Join(fields, ", "))
		}
		return nil
	})
}

// Scope has the load delete within the scopes of the whole parents, and not in those of the partial
// ones, whatever its rows have named. Each rejected row must be of a partial one. It follows the last Write.
func (l *Load) Scope(ctx context.Context, fields []string, whole, partial source.Input) error {
	if !l.job.all().Deletes() {
		return nil
	}
	if err := l.Write(ctx); err != nil { // which plans a table that has had no row
		return err
	}
	if err := l.CheckScope(fields); err != nil {
		return err
	}
	l.scoped, l.sparesRejects = true, true
	err := l.each(func(d *destination) error {
		switch {
		case !d.job.Deletes():
			return nil
		case d.shaper.ScopeBeyond(fields) != nil:
			l.sparesRejects = false
			return nil
		}
		keys := cmp.Or(d.scopes, d.keys)
		return cmp.Or(d.readScopes(ctx, whole, keys.AddScopes), d.readScopes(ctx, partial, keys.Spare))
	})
	if err != nil {
		return err
	}
	return l.clear(ctx, nil)
}

// readScopes calls add with batches of an input's records, in which only the scopes have their values.
func (d *destination) readScopes(ctx context.Context, in source.Input, add noteFunc) error {
	stream := source.NewStream(ctx, []source.Input{in}, source.Options{})
	defer stream.Close()
	options := d.job.Options
	options.Strict = false // the items' own fields are missing
	shaper, err := shape.New(ctx, d.load.sess, d.table.Table, stream, options, d.relatives()...)
	if err != nil {
		return err
	}
	return d.convertScopes(ctx, shaper, add)
}
