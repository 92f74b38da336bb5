package write

import (
	"cmp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// A Target is a table and the options to write it with, checked against each
// other.
type Target struct {
	table *catalog.Table
	Options
	thinLink *atomic.Bool // a probe's rows have come slowly

	index *catalog.Index // the unique index on the key; Options.Key is in its order
	// callsReader is true when CheckSQL found that the user's SQL calls a function
	// which may read the table, or change something.
	callsReader bool
}

// NewTarget checks what can be checked before the input's columns are known.
func NewTarget(table *catalog.Table, opts Options) (*Target, error) {
	t := &Target{table: table, Options: opts, thinLink: new(atomic.Bool)}
	for _, a := range opts.OnUpdate {
		if slices.Contains(opts.Key, a.Column) || a.Column.Generated || a.Column.AlwaysIdentity {
			return nil, report.Usagef("--on-update cannot set %q, which is part of the key or is generated", a.Column.Name)
		}
	}
	if slices.Contains(opts.Key, opts.Newer) {
		return nil, report.Usagef("--newer %s is part of the key, so it is the same in every sighting of a row", opts.Newer.Name).
			Try("leave it out of --key")
	}
	if opts.ReportKeys && len(t.reportedKey()) == 0 {
		return nil, report.Usagef("%s has no primary key to report, and no key is given", table)
	}
	if !table.Server.CanTemp {
		return nil, denied(table, privilege{"create a temporary table, which a load needs to find bad rows",
			"TEMPORARY ON DATABASE " + session.Identifier(table.Server.Database)})
	}
	if len(opts.Key) == 0 {
		return t, nil
	}
	if table.Kind == catalog.View || table.Kind == catalog.Foreign {
		return nil, report.Usagef("%s is a view or a foreign table, so it has no unique index for --key", table).Try("load the table beneath it")
	}
	t.index = uniqueIndexOn(table, opts.Key)
	if t.index == nil {
		return nil, report.Failuref("%s has no unique index on exactly (%s), so the key cannot identify a row%s",
			table, names(opts.Key), otherKeys(table)).
			Try("CREATE UNIQUE INDEX%s ON %s (%s)", phrase.When(table.Kind == catalog.Ordinary, " CONCURRENTLY"), table.SQL(), phrase.List(opts.Key, (*catalog.Column).SQL))
	}
	t.Key = indexColumns(table, t.index)
	return t, nil
}

func uniqueIndexOn(table *catalog.Table, key []*catalog.Column) *catalog.Index {
	for i := range table.Indexes {
		index := &table.Indexes[i]
		columns := indexColumns(table, index)
		if index.Valid && !index.Partial && len(columns) == len(key) &&
			!slices.ContainsFunc(key, func(c *catalog.Column) bool { return !slices.Contains(columns, c) }) {
			return index
		}
	}
	return nil
}

func indexColumns(table *catalog.Table, index *catalog.Index) []*catalog.Column {
	var columns []*catalog.Column
	for _, k := range index.Keys {
		columns = append(columns, table.Numbered(k.Column))
	}
	return columns
}

func otherKeys(table *catalog.Table) string {
	var keys []string
	for i, index := range table.Indexes {
		if len(index.Keys) > 0 && index.Valid && !index.Partial {
			keys = append(keys, "("+names(indexColumns(table, &table.Indexes[i]))+")")
		}
	}
	return phrase.When(len(keys) > 0, "; it is unique on "+strings.Join(keys, " and on "))
}

// reportedKey returns the columns that name an inserted row.
func (t *Target) reportedKey() []*catalog.Column {
	if len(t.Key) == 0 && len(t.table.Indexes) > 0 && t.table.Indexes[0].Primary {
		return indexColumns(t.table, &t.table.Indexes[0])
	}
	return t.Key
}

// bytewiseKey reports whether two keys are equal exactly when their bytes are.
func (t *Target) bytewiseKey() bool {
	for i := range t.Key {
		if !t.bytewise(i) {
			return false
		}
	}
	return true
}

// bytewise is bytewiseKey for the key's column i.
func (t *Target) bytewise(i int) bool {
	return t.Key[i].Type.EqualAsBytes() && t.index.Keys[i].Bytewise
}

// canSendKeys reports whether keys can travel as an array for each column, and none has a NULL.
func (t *Target) canSendKeys() bool {
	return t.index == nil || !t.index.NullsNotDistinct && !slices.ContainsFunc(t.Key, func(c *catalog.Column) bool { return c.Wire().ArrayOID == 0 })
}

// canSearch reports whether the server will use an index, which may be nil, to find
// the role a row. Under row security it does not for types such as citext and numeric.
func (t *Target) canSearch(index *catalog.Index) bool {
	return index == nil || !t.table.Restricted || !slices.ContainsFunc(index.Keys, func(k catalog.IndexKey) bool { return !k.Leakproof })
}

// defaultOf returns the SQL of what c gets when the input has nothing for it.
func (t *Target) defaultOf(c *catalog.Column) string { return cmp.Or(t.StandIns[c], c.Default) }

func names(columns []*catalog.Column) string {
	return phrase.List(columns, func(c *catalog.Column) string { return c.Name })
}
