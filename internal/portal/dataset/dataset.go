// Package dataset joins a portal's configuration to the catalog. It finds the
// fields that people fill in and their rules, and confines a load to the rows
// of one organisation.
package dataset

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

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
	// PeriodField is the one that holds a row's period, or nil.
	PeriodField *Field
	// Reaches are the datasets with periods that its foreign keys lead to.
	Reaches []Reach

	owner   *catalog.Column // nil when the dataset is shared
	key     []*catalog.Column
	target  *write.Target
	lookups map[*catalog.Column]*lookup
	// guarded are the names that nothing in a file may take.
	guarded []string
	// closedTo are supervising organisations that the owner column cannot hold.
	closedTo []string

	constants []constant
	// deletesOnlyOwn keeps a file from deleting rows with other constants, where those could be locked.
	deletesOnlyOwn bool

	period   periodColumn
	siblings Set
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
	return Outline{Organisations: d.Organisations}.OpenTo(org) && !slices.Contains(d.closedTo, org)
}

// Load reads the datasets' tables. It refuses a dataset through which one
// organisation could reach another's rows, or for which the role lacks rights.
func Load(ctx context.Context, sess *session.Session, configs []config.Dataset) (Set, error) {
	var all Set
	for _, c := range configs {
		all = append(all, &Dataset{Dataset: c, lookups: map[*catalog.Column]*lookup{}})
	}
	return all, sess.PeekWith(ctx, session.Portable, func(tx *session.Tx) error {
		err := all.each(
			func(d *Dataset) error { return d.findColumns(ctx, tx) },
			func(d *Dataset) error { return d.findLookups(ctx, tx, all) },
		)
		if err != nil {
			return err
		}
		if err := all.checkRights(); err != nil { // they decide which columns are fields
			return err
		}
		return all.each(
			(*Dataset).findFields,
			(*Dataset).checkReadable,
			(*Dataset).checkSections,
			func(d *Dataset) error { return d.findPeriod(ctx, tx) },
			func(d *Dataset) error { return d.findSiblings(all) },
			func(d *Dataset) error { return d.findReaches(ctx, tx, all) },
			func(d *Dataset) error { return d.checkPeriods(ctx, tx) },
			func(d *Dataset) error { return d.checkDefaults(ctx, tx) },
			func(d *Dataset) error { return d.findRules(ctx, tx) },
			func(d *Dataset) error { return d.findSteady(ctx, tx) },
			func(d *Dataset) error { return d.checkIsolation(ctx, tx, all) },
			func(d *Dataset) error { return d.findLists(ctx, tx, all) },
			(*Dataset).checkOptions,
			func(d *Dataset) error { return d.findConstants(ctx, tx, all) },
			(*Dataset).checkCountable,
		)
	})
}

// each takes all datasets through one step, and then through the next.
func (s Set) each(steps ...func(*Dataset) error) error {
	for _, step := range steps {
		for _, d := range s {
			if err := step(d); err != nil {
				return d.place(err)
			}
		}
	}
	return nil
}

// place gives an error the dataset's line and the configuration's words, unless it has them.
func (d *Dataset) place(err error) error {
	e, ok := errors.AsType[*report.Error](err)
	switch {
	case !ok:
		return fmt.Errorf("dataset %s: %w", d.Name, err)
	case e.File == d.Entry.Value.File:
		return err
	}
	placed := d.Errorf("%s", asKeys(e.Message)).Try("%s", asKeys(e.Hint))
	if e.Kind == report.Failure {
		placed.Kind = report.Failure
	}
	return placed
}

var flagName = regexp.MustCompile(`--[a-z][a-z-]+`)

// asKeys writes the flags of load in a message as a dataset's keys.
func asKeys(message string) string {
	return flagName.ReplaceAllStringFunc(message, func(flag string) string {
		if !spec.Portal.Takes(flag[2:]) {
			return flag
		}
		return strings.ReplaceAll(flag[2:], "-", "_")
	})
}

func loadTable(ctx context.Context, tx *session.Tx, name string) (*catalog.Table, error) {
	if err := checkSchema(ctx, tx, name); err != nil {
		return nil, err
	}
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
	for _, name := range o.KeptColumns() {
		o.Ignore = append(slices.Clip(o.Ignore), column(name).Name)
	}
	o.Ignore = append(slices.Clone(o.Ignore), d.serverIDs()...)
	return err
}

// serverIDs returns the columns, such as id uuid DEFAULT gen_random_uuid(), whose default
// makes an id for each row. Like serial ones they are no fields, unless the configuration
// asks for them.
func (d *Dataset) serverIDs() (names []string) {
	for _, key := range d.Table.UniqueKeys() {
		for _, c := range key {
			makesIDs := c.Default != "" && len(key) == 1 || strings.Contains(c.Default, "uuid") && strings.Contains(c.Default, "(")
			if makesIDs && !c.DrawsIDs && c != d.owner && !d.asksFor(c) {
				names = append(names, c.Name)
			}
		}
	}
	return names
}

// asksFor reports whether the configuration names a column as one that files have.
func (d *Dataset) asksFor(c *catalog.Column) bool {
	named := slices.Concat(d.Options.Key, d.Options.UpdateColumns, shape.FieldsNamed(d.Options))
	for _, f := range d.Dataset.Fields {
		named = append(named, f.Entry.Key)
	}
	shared := slices.ContainsFunc(d.Table.Indexes, func(index catalog.Index) bool {
		return slices.Contains(d.SharedKeys, index.Name) && slices.Contains(index.Uses, c.Number)
	})
	return shared || namesAny(named...)(c.Name)
}

func (d *Dataset) checkOptions() (err error) {
	if err := engine.Check(d.OptionsFor("")); err != nil {
		return err
	}
	if d.target, err = engine.Target(d.Table, d.Options); err != nil {
		return err
	}
	if slices.Contains(d.key, d.owner) && !d.target.Parts(d.owner) {
		return d.Errorf("the key's index has owner %s only in an expression, so one organisation could overwrite another's rows", d.owner.Name).
			Try("give it a column of its own in that index")
	}
	return nil
}

// Live returns the condition that a row of the table, which SQL calls alias, is one that senders
// see: no earlier version, not soft-deleted, and not outside the key's partial index.
func (d *Dataset) Live(alias string) string { return d.target.Live(alias) }

// KeepsRows reports whether what is deleted stays in the table, marked or closed.
func (d *Dataset) KeepsRows() bool { return d.Options.SoftDelete != "" || len(d.Options.History) > 0 }

// OptionsFor returns the options of a load by org, which can touch no other
// organisation's rows. Its input must come through a Matcher.
func (d *Dataset) OptionsFor(org string) spec.Options {
	o := d.Options
	o.OnReject = func(spec.RejectedRow) error { return nil } // a submission keeps them with their batches
	if d.owner != nil {
		o.Const = maps.Clone(o.Const)
		o.Const[d.owner.Name] = org
	}
	if scope := d.deletable(org); scope != nil && d.Deletes() {
		if o.DeleteWhere != "" {
			scope = append(scope, "("+o.DeleteWhere+"\n)")
		}
		o.DeleteWhere = strings.Join(scope, " AND ")
	}
	return o
}

// deletable returns the conditions that a row, called old, must meet for a file of org's to delete it.
func (d *Dataset) deletable(org string) (conditions []string) {
	if d.owner != nil {
		conditions = append(conditions, fmt.Sprintf("old.%s = %s", d.owner.SQL(), session.Literal(org)))
	}
	if d.deletesOnlyOwn {
		conditions = append(conditions, d.hasConstants("old")...)
	}
	return conditions
}

// Deletes reports whether an upload replaces its organisation's earlier rows.
func (d *Dataset) Deletes() bool { return d.Options.Deletes() }

// RefusesRepeats reports whether a file that comes twice would count twice, and
// the configuration does not ask for that.
func (d *Dataset) RefusesRepeats() bool {
	return !d.Options.Reload && !d.Options.Repeatable()
}
