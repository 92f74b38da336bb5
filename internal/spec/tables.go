package spec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/report"
)

// Tables are the whole options of each table that a load fills.
type Tables []Options

// ofWholeLoad are the flags that cannot differ from table to table: how the source
// is read, and what holds for the run.
var ofWholeLoad = strings.Fields(`
	query since-column overlap format delimiter quote escape encoding skip-rows no-header names header-rows skip-below-header footer pad-rows sheet records
	rejects max-rejects strict atomic dry-run reload skip-loaded lock-table connections batch-rows
	each-file archive quarantine settle allow-empty after`)

// OfTable reports whether each of a load's tables may have its own value for a flag.
func OfTable(flag string) bool { return flag != "" && !slices.Contains(ofWholeLoad, flag) }

// AddsUp reports whether a table's own value for a flag holds beside the load's, and not in its place.
func AddsUp(flag string) bool { return flag == "ignore" || flag == "where" }

// NotOfTable returns the error for an option of the whole load that one table was given.
func NotOfTable(name string) *report.Error {
	return report.Usagef("%s holds for the whole load, not for one table", name).Try("give it beside the list of tables")
}

// Each returns the options of each table of a load: o, overruled by that table's own, but for
// those that add up. With no tables, o is the only one's.
func (o Options) Each(tables []Options) Tables {
	if len(tables) == 0 {
		return Tables{o}
	}
	all := make(Tables, len(tables))
	for i, own := range tables {
		all[i] = o.With(own)
		all[i].Ignore = slices.Concat(o.Ignore, own.Ignore)
		if o.Where != "" && own.Where != "" { // the line breaks end comments
			all[i].Where = "(" + o.Where + "\n) AND (" + own.Where + "\n)"
		}
	}
	return all
}

// CheckTables returns a usage error if the tables cannot be parts of a load with these
// options. What each table's options come to is yet to be checked.
func (o Options) CheckTables(tables []Options) error {
	if len(tables) == 0 {
		return nil
	}
	for i, own := range tables {
		for f := range own.given {
			if !OfTable(f.Flag) {
				return InTable(i, own, NotOfTable(f.Name))
			}
		}
	}
	several := len(tables) > 1
	return cmp.Or(
		report.Refuse(o.Table != "", "into names one table, and tables names several", "list it among the tables"),
		report.Refuse(several && o.NoHeader, "--no-header takes the fields in the order of one table's columns", "name the fields with --names"),
		report.Refuse(several && o.Inserted != nil, "Inserted cannot say which table a key is of", "leave it out"),
	)
}

// A TableError is about one of the tables that a load was given.
type TableError struct {
	Place int // among those, from 0
	Err   error
}

func (e *TableError) Error() string { return e.Err.Error() }
func (e *TableError) Unwrap() error { return e.Err }

// InTable says of an error that it is about the table that has this place and these options.
func InTable(place int, o Options, err error) error {
	e, ok := errors.AsType[*report.Error](err)
	if !ok {
		return err
	}
	if o.Table != "" {
		e.Message = "into " + o.Table + ": " + e.Message
	}
	return &TableError{place, err}
}

// Overwrites reports whether an update takes all of a row's values, whatever is stored.
func (o Options) Overwrites() bool {
	return o.OnConflict != Skip && o.Newer == "" && len(o.UpdateColumns) == 0 && len(o.OnUpdate) == 0 && o.UpdateIf == "" && len(o.History) == 0
}

// Repeatable reports whether loading the same rows again leaves the same tables.
func (t Tables) Repeatable() bool {
	return !slices.ContainsFunc(t, func(o Options) bool { return !o.Repeatable() })
}

// Deletes reports whether the load removes stored rows of any table.
func (t Tables) Deletes() bool { return slices.ContainsFunc(t, Options.Deletes) }

// Replaces reports whether it makes the input the contents of any.
func (t Tables) Replaces() bool {
	return slices.ContainsFunc(t, func(o Options) bool { return o.Replace })
}

// Keyless reports whether any table has no key.
func (t Tables) Keyless() bool {
	return slices.ContainsFunc(t, func(o Options) bool { return len(o.Key) == 0 })
}

// Appends reports whether any table gains a row again for each that is loaded again.
func (t Tables) Appends() bool {
	return slices.ContainsFunc(t, func(o Options) bool { return len(o.Key) == 0 && !o.Replace })
}

// Names returns the tables' names as they were given, in a list.
func (t Tables) Names() string {
	names := make([]string, len(t))
	for i, o := range t {
		names[i] = o.Table
	}
	return strings.Join(names, ", ")
}

// Fingerprint returns that of the only table, or else one of them all, in their order.
func (t Tables) Fingerprint() Fingerprint {
	if len(t) == 1 {
		return t[0].Fingerprint()
	}
	var all Fingerprint
	for _, o := range t {
		f := o.Fingerprint()
		add := func(sum, part uint64) uint64 { return xxh3.HashStringSeed(fmt.Sprint(o.Table, " ", part), sum) }
		all = Fingerprint{add(all.Merge, f.Merge), add(all.Selection, f.Selection), add(all.Values, f.Values)}
	}
	return all
}
