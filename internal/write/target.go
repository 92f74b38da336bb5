package write

import (
	"cmp"
	"slices"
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

	// index is the one that the key stands for, with its terms as Keys. Options.Key is in its order.
	index           *catalog.Index
	bytewiseColumns []bool // of Key
	census          *formerCensus
	// callsReader is true when CheckSQL found that the user's SQL calls a function
	// which may read the table, or change something.
	callsReader bool
}

// NewTarget checks what can be checked before the input's columns are known.
func NewTarget(table *catalog.Table, opts Options) (*Target, error) {
	t := &Target{table: table, Options: opts, thinLink: new(atomic.Bool), census: new(formerCensus)}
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
	if err := t.checkMode(); err != nil {
		return nil, err
	}
	if err := t.chooseIndex(); err != nil {
		return nil, err
	}
	for _, c := range t.Key {
		t.bytewiseColumns = append(t.bytewiseColumns, t.comparesBytes(c))
	}
	return t, nil
}

func (t *Target) checkMode() error {
	switch {
	case t.History != nil:
		return t.checkHistory()
	case t.SoftDelete != nil:
		return t.checkSoftDelete()
	}
	return nil
}

func uniqueIndexOn(table *catalog.Table, key []*catalog.Column) *catalog.Index {
	for i := range table.Indexes {
		index := &table.Indexes[i]
		if index.Valid && !index.Partial && sameColumns(indexColumns(table, index), key) {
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

// reportedKey returns the columns that name an inserted row.
func (t *Target) reportedKey() []*catalog.Column {
	if len(t.Key) == 0 && len(t.table.Indexes) > 0 && t.table.Indexes[0].Primary {
		return indexColumns(t.table, &t.table.Indexes[0])
	}
	return t.Key
}

// canSendKeys reports whether keys can travel as an array for each column, and be compared there.
func (t *Target) canSendKeys() bool {
	return t.index == nil || !t.index.NullsNotDistinct && !slices.ContainsFunc(t.Key, func(c *catalog.Column) bool { return c.Wire().ArrayOID == 0 }) &&
		(!t.index.Exclusion || t.bytewiseKey())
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
