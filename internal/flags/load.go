// Package flags defines the options of a load once, by name, for the command
// line and for YAML files alike.
package flags

import (
	"github.com/spf13/pflag"

	"github.com/pgpour/pgpour/internal/spec"
)

// A Group is a set of flags that help shows under one title.
type Group struct {
	Title string
	*pflag.FlagSet
}

// NewGroup returns a group that lists its flags in the order of their definition.
func NewGroup(title string) Group {
	set := pflag.NewFlagSet(title, pflag.ContinueOnError)
	set.SortFlags = false
	return Group{title, set}
}

type groupList []Group

// add appends a new group, and returns it.
func (l *groupList) add(title string) Group {
	g := NewGroup(title)
	*l = append(*l, g)
	return g
}

// Of returns the flags that a front end takes, which set o's fields.
func Of(frontEnd spec.FrontEnd, o *spec.Options) (groups []Group) {
	for _, whole := range all(o) {
		if g := whole.Only(frontEnd.Takes); g.HasFlags() {
			groups = append(groups, g)
		}
	}
	return groups
}

// Only returns the group with those of its flags that keep accepts.
func (g Group) Only(keep func(name string) bool) Group {
	kept := NewGroup(g.Title)
	g.VisitAll(func(f *pflag.Flag) {
		if keep(f.Name) {
			kept.AddFlag(f)
		}
	})
	return kept
}

// all returns the flags of every option, under the titles that help shows.
func all(o *spec.Options) (groups groupList) {
	g := groups.add("Target")
	g.StringVar(&o.Table, "into", "", "the target, as `[SCHEMA.]TABLE`")
	g.BoolVar(&o.Create, "create", false, "create the table if it is missing, with --key as its primary key")
	g.BoolVar(&o.Evolve, "evolve", false, "add columns for new fields, and widen integer columns")
	g.Var(byColumn{&o.Types}, "type", "overrule an inferred type, as `COL=TYPE`")

	g = groups.add("Merging")
	g.Var(names{&o.Key}, "key", "merge on columns `A,B`, which a unique index reads; without it rows are only inserted")
	g.StringVar(&o.Newer, "newer", "", "update only when the incoming `COL` is at least the stored one")
	g.StringVar((*string)(&o.OnConflict), "on-conflict", "", "what a known key gets: `update|skip`; by default update")
	g.StringVar((*string)(&o.OnMissing), "on-missing", "", "what an unknown key gets: `insert|skip|reject`; by default insert")
	g.Var(names{&o.UpdateColumns}, "update-columns", "update only columns `A,B`")
	g.Var(byColumn{&o.OnUpdate}, "on-update", "update a column by `COL=SQL`, as in views=old.views+new.views")
	g.StringVar(&o.UpdateIf, "update-if", "", "update only where `SQL` over old and new is true")
	g.Var(names{&o.History}, "history", "keep every version of a row, with its times in columns `FROM,TO`")

	g = groups.add("Deleting")
	g.BoolVar(&o.DeleteMissing, "delete-missing", false, "afterwards delete the rows whose keys the input lacks")
	g.BoolVar(&o.Replace, "replace", false, "make the input the table's contents, in one transaction")
	g.StringVar(&o.DeleteWhere, "delete-where", "", "delete only among the rows where `SQL` is true")
	g.Var(names{&o.DeleteWithin}, "delete-within", "delete only among the rows whose `A,B` occur in the input")
	g.StringVar(&o.SoftDelete, "soft-delete", "", "set `COL`, a time or a boolean, in place of deleting a row")
	g.Func("max-delete", "allow up to `N` rows to go; by default half of them", count(&o.MaxDelete))

	g = groups.add("Shaping")
	g.Var(single{&o.Explode, "name nested arrays with one path, as in $.orders[*].items"}, "explode", "make a row of each element of the array in `FIELD`, or at a JSON path")
	g.Var(single{&o.Unpivot, "list all of its fields after the ="}, "unpivot", "make a row of each filled cell, as `NAME,VALUE=FIELDS`: a list, a glob or a range A..B")
	g.Var(single{&o.Where, "join the conditions with AND"}, "where", "load only the rows where `SQL` over the input's fields, as text, is true")
	g.StringVar((*string)(&o.Distinct), "distinct", "", "of the rows that share a key keep one, or none: `first|last|error`")
	g.Var(byColumn{&o.Map}, "map", "fill a column from another field or a JSON path, as `COL=FIELD`")
	g.Var(names{&o.Fields}, "fields", "match only fields `A,B`, and the key's, to columns by name; they may be globs")
	g.Var(names{&o.Ignore}, "ignore", "leave out fields `A,B`, which may be globs such as tmp_*")
	g.Var(byColumn{&o.Const}, "const", "give a column a fixed value, as `COL=VALUE`")
	g.Var(byColumn{&o.Compute}, "compute", "fill a column by `COL=SQL` over the input's fields, as text")
	g.Var(byColumn{&o.Lookup}, "lookup", "fill a foreign key by its parent's code, as `COL=PARENT.KEY[:FIELD]`")
	g.BoolVar(&o.CreateParents, "create-parents", false, "insert the parents that --lookup does not find")

	g = groups.add("Bad rows and reruns")
	g.StringVar(&o.Rejects, "rejects", "", "set bad rows aside in `FILE`, which may have {date} and {file}, and go on")
	g.Func("max-rejects", "set at most `N` rows aside, and stop at the next bad one", count(&o.MaxRejects))
	g.BoolVar(&o.Strict, "strict", false, "fail on any warning about the input")
	g.BoolVar(&o.Atomic, "atomic", false, "commit all rows or none")
	g.BoolVar(&o.DryRun, "dry-run", false, "do the real load, show a sample of the changes, and roll it back")
	g.BoolVar(&o.Reload, "reload", false, "start over, whatever earlier loads have done")
	g.BoolVar(&o.SkipLoaded, "skip-loaded", false, "pass over the files, and first parts of files, that are loaded")

	g = groups.add("Running unattended")
	g.BoolVar(&o.EachFile, "each-file", false, "load each file by itself, all or nothing, in name order, and go on after one that fails")
	g.StringVar(&o.Archive, "archive", "", "move each file to `DIR` once it is committed")
	g.StringVar(&o.Quarantine, "quarantine", "", "move a file whose contents fail to `DIR`, with the reason beside it")
	g.DurationVar(&o.Settle, "settle", 0, "with those, take a file once it has been left alone for `DURATION`; by default 1s")
	g.BoolVar(&o.AllowEmpty, "allow-empty", false, "take no file, or no rows, for a success that deletes nothing")
	g.StringVar(&o.After, "after", "", "run `SQL` after a load that has changed rows; with --each-file, after the last file")

	g = groups.add("Reading files")
	g.StringVar(&o.Query, "query", "", "the `SELECT` to read, when the input is a mysql:// or postgres:// URL, or local")
	g.StringVar(&o.Format, "format", "", "overrule the recognised `FORMAT`: csv, tsv, json, jsonl, xlsx or parquet")
	g.StringVar(&o.Delimiter, "delimiter", "", "overrule the recognised separator: a `CHAR`, or tab")
	g.StringVar(&o.Quote, "quote", "", "the `CHAR` around fields, or none; by default \"")
	g.StringVar(&o.Escape, "escape", "", "the `CHAR` that escapes a quote; by default quotes are doubled")
	g.StringVar(&o.Encoding, "encoding", "", "the `NAME` of the text's encoding, such as windows-1252; by default UTF-8")
	g.Func("skip-rows", "pass over `N` lines above the header, and do not search for it", count(&o.SkipRows))
	g.BoolVar(&o.NoHeader, "no-header", false, "the first row is data, in the order of the table's columns")
	g.Var(names{&o.Names}, "names", "the first row is data, with fields `A,B`")
	g.IntVar(&o.HeaderRows, "header-rows", 0, "join `N` rows into the names, as Weight over net gives \"Weight net\"")
	g.Func("skip-below-header", "pass over `N` rows of labels or units under the header", count(&o.SkipBelowHeader))
	g.Func("footer", "pass over the last `N` filled rows; 0 says that all are data", count(&o.Footer))
	g.BoolVar(&o.PadRows, "pad-rows", false, "let a row lack its last fields, which count as empty")
	g.StringVar(&o.Sheet, "sheet", "", "the `NAME` or number of a workbook's sheet")
	g.StringVar(&o.Records, "records", "", "the JSON `PATH` of a document's records, such as $.items")

	g = groups.add("Reading only what has changed")
	g.StringVar(&o.SinceColumn, "since-column", "", "go on from the greatest time or number that the last finished run read in `COL`")
	g.DurationVar(&o.Overlap, "overlap", 0, "start `DURATION` earlier than that, such as 5m")

	g = groups.add("Reading values")
	g.Var(markers{names{&o.Null}}, "null", "read `[COL=]VALUE` as NULL, in that column or in all; may be repeated")
	g.Var(names{&o.KeepEmpty}, "keep-empty", "store an empty cell as '' in columns `A,B`")
	g.BoolVar(&o.Trim, "trim", false, "remove white space around text")
	g.BoolVar(&o.StripNUL, "strip-nul", false, "remove NUL characters from text")
	g.Var(allOrByColumn{&o.Decimal, byColumn{&o.ColumnDecimal}}, "decimal", "the decimal mark, . or , as `[COL=]MARK`; may be repeated")
	g.Var(allOrByColumn{&o.DateOrder, byColumn{&o.ColumnDateOrder}}, "date-order", "the order of dates, dmy, mdy or ymd, as `[COL=]ORDER`; may be repeated")
	g.Var(allOrByColumn{&o.Percent, byColumn{&o.ColumnPercent}}, "percent", "store 12.5% as a fraction or number, 0.125 or 12.5, as `[COL=]UNIT`; may be repeated")
	g.Var(names{&o.Exact}, "exact", "refuse a number that columns `A,B` would round")
	g.BoolVar(&o.PlainValues, "plain-values", false, "refuse NaN, infinity, today and the like, and years outside 1000 to 9999")
	g.StringVar(&o.Timezone, "timezone", "", "the `ZONE` of times that have no offset; by default the server's")
	g.StringVar(&o.Epoch, "epoch", "", "the unit of times written as numbers: `s|ms|us|ns`")

	g = groups.add("Tuning")
	g.BoolVar(&o.LockTable, "lock-table", false, "keep others out of the table, and rebuild its indexes and keys afterwards")
	g.IntVar(&o.Connections, "connections", 0, "write `N` batches side by side; by default up to 6")
	g.IntVar(&o.BatchRows, "batch-rows", 0, "put at most `N` rows in a batch")
	g.BoolVar(&o.RowByRow, "row-by-row", false, "take no fast path, so that triggers fire in input order across keys")
	return groups
}
