// Package dataset joins a portal's configuration to the catalog. It finds the
// fields that people fill in and their rules, and confines a load to the rows
// of one organisation.
package dataset

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/portal/config"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

// A Dataset is a table that takes uploads.
type Dataset struct {
	config.Dataset
	Table  *catalog.Table
	Fields Fields
	// NeedsOwnerField says that a load's records must have OwnerField.
	NeedsOwnerField bool

	owner   *catalog.Column // nil when the dataset is shared
	key     []*catalog.Column
	lookups map[*catalog.Column]*lookup
	// guarded are the names that nothing in a file may take.
	guarded []string
}

// A Set is a portal's datasets, in the order of its configuration.
type Set []*Dataset

// For returns the datasets that are open to an organisation.
func (s Set) For(org string) Set {
	return slices.DeleteFunc(slices.Clone(s), func(d *Dataset) bool { return !d.OpenTo(org) })
}

// Named returns the dataset of that name, or nil.
func (s Set) Named(name string) *Dataset {
	return find(s, func(d *Dataset) bool { return d.Name == name })
}

// OpenTo reports whether an organisation may use the dataset.
func (d *Dataset) OpenTo(org string) bool {
	return len(d.Organisations) == 0 || slices.Contains(d.Organisations, org)
}

// Load reads the datasets' tables. It refuses a dataset through which one
// organisation could reach another's rows.
func Load(ctx context.Context, sess *session.Session, configs []config.Dataset) (Set, error) {
	var all Set
	for _, c := range configs {
		all = append(all, &Dataset{Dataset: c, lookups: map[*catalog.Column]*lookup{}})
	}
	return all, sess.PeekWith(ctx, session.Portable, func(tx *session.Tx) error {
		for _, step := range []func(*Dataset) error{
			func(d *Dataset) error { return d.findColumns(ctx, tx) },
			func(d *Dataset) error { return d.findLookups(ctx, tx, all) },
			func(d *Dataset) error { return d.findFields() },
			func(d *Dataset) error { return d.findRules(ctx, tx) },
			func(d *Dataset) error { return d.checkIsolation(ctx, tx, all) },
			func(d *Dataset) error { return d.checkOptions() },
		} {
			for _, d := range all {
				if err := step(d); err != nil {
					return d.place(err)
				}
			}
		}
		return nil
	})
}

// place gives an error the dataset's line, unless it has one.
func (d *Dataset) place(err error) error {
	if e, ok := errors.AsType[*report.Error](err); ok && e.Line == 0 {
		return d.Errorf("%s", e.Message).Try("%s", e.Hint)
	}
	return err
}

func loadTable(ctx context.Context, tx *session.Tx, name string) (*catalog.Table, error) {
	table, err := catalog.Load(ctx, tx, name)
	if errors.Is(err, catalog.ErrNoTable) {
		return nil, report.Usagef("table %s does not exist", name).Try("create it, or check the name and --db")
	}
	return table, err
}

// findColumns spells each column that the options name as the table does.
func (d *Dataset) findColumns(ctx context.Context, tx *session.Tx) (err error) {
	o := &d.Options
	if d.Table, err = loadTable(ctx, tx, o.Table); err != nil {
		return err
	}
	column := func(name string) *catalog.Column {
		c, notFound := shape.FindColumn(d.Table, name)
		if notFound != nil {
			err, c = notFound, new(catalog.Column)
		}
		return c
	}
	for _, byColumn := range []*map[string]string{&o.Map, &o.Const, &o.Compute, &o.Lookup, &o.OnUpdate} {
		exact := map[string]string{}
		for name, value := range *byColumn {
			exact[column(name).Name] = value
		}
		*byColumn = exact
	}
	for _, name := range o.Key {
		d.key = append(d.key, column(name))
	}
	if d.Owner != "" {
		d.owner = column(d.Owner)
	}
	return err
}

func (d *Dataset) checkOptions() error {
	if err := engine.Check(d.OptionsFor("")); err != nil {
		return err
	}
	_, err := write.NewTarget(d.Table, write.Options{Key: d.key})
	return err
}

// OptionsFor returns the options of a load by org, which can touch no other
// organisation's rows. Its input must come through a Matcher.
func (d *Dataset) OptionsFor(org string) spec.Options {
	o := d.Options
	o.OnReject = func(spec.RejectedRow) error { return nil } // a submission keeps them with their batches
	if d.owner != nil {
		o.Const = maps.Clone(o.Const)
		o.Const[d.owner.Name] = org
	}
	if d.owner != nil && d.Deletes() {
		scope := fmt.Sprintf("old.%s = %s", d.owner.SQL(), session.Literal(org))
		if o.DeleteWhere != "" {
			scope += " AND (" + o.DeleteWhere + "\n)"
		}
		o.DeleteWhere = scope
	}
	return o
}

// Deletes reports whether an upload replaces its organisation's earlier rows.
func (d *Dataset) Deletes() bool { return d.Options.Deletes() }

// RefusesRepeats reports whether a file that comes twice would count twice, and
// the configuration does not ask for that.
func (d *Dataset) RefusesRepeats() bool {
	return !d.Options.Reload && !d.Options.Repeatable()
}
