package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/order"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/spec"
)

// A TableID is the same for every spelling of a table's name.
type TableID struct {
	OID  uint32 // 0 if the table does not exist yet
	Name string // only then
}

// A Lineage is a table, with those that its rows refer to by foreign keys and lookups.
type Lineage struct {
	Table   TableID
	Parents []TableID
	// sought has those of the parents that a lookup searches.
	sought []TableID
	// Restricts has those of the parents whose rows cannot be deleted while one of the table's refers to them.
	Restricts []TableID
}

// ChildOf reports whether the table's rows refer to those of another.
func (l Lineage) ChildOf(other Lineage) bool {
	return other.Table != l.Table && slices.Contains(l.Parents, other.Table)
}

// LineageOf returns that of the table which some checked options fill.
func LineageOf(ctx context.Context, tx *session.Tx, o spec.Options) (Lineage, error) {
	id, table, err := identify(ctx, tx, o.Table)
	if err != nil {
		return Lineage{}, err
	}
	l := Lineage{Table: id}
	if table != nil {
		for _, key := range table.ForeignKeys {
			l.Parents = append(l.Parents, TableID{OID: key.ParentOID})
		}
		rows := tx.Query(ctx, `SELECT confrelid FROM pg_constraint WHERE conrelid = $1::oid AND contype = 'f' AND confdeltype IN ('a', 'r')`, id.OID)
		l.Restricts, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (parent TableID, err error) {
			err = row.Scan(&parent.OID)
			return parent, err
		})
		if err != nil {
			return Lineage{}, fmt.Errorf("read the foreign keys of %s: %w", table, err)
		}
	}
	for column, text := range o.Lookup {
		lookup, _ := shape.ParseLookup(column, text)
		parent, _, err := identify(ctx, tx, lookup.Parent)
		if err != nil {
			return Lineage{}, err
		}
		l.Parents, l.sought = append(l.Parents, parent), append(l.sought, parent)
	}
	return l, nil
}

func identify(ctx context.Context, tx *session.Tx, name string) (TableID, *catalog.Table, error) {
	table, err := catalog.Load(ctx, tx, name)
	if err == nil {
		return TableID{OID: table.OID}, table, nil
	} else if !errors.Is(err, catalog.ErrNoTable) {
		return TableID{}, nil, err
	}
	parsed, _ := catalog.ParseName(name) // Load has parsed it
	parts := []string(parsed.Folded)
	if len(parts) == 1 {
		var schema string
		if err := tx.QueryRow(ctx, `SELECT coalesce(current_schema()::text, '')`).Scan(&schema); err != nil {
			return TableID{}, nil, fmt.Errorf("find the current schema: %w", err)
		}
		parts = []string{schema, parts[0]}
	}
	return TableID{Name: strings.Join(parts, ".")}, nil, nil
}

// orderTables puts a job's several tables in the order in which they are written: parents first.
func (r *runner) orderTables(ctx context.Context, tx *session.Tx) (err error) {
	if len(r.tables) == 1 {
		return nil
	}
	slices.SortFunc(r.tables, func(a, b *tableJob) int { return a.given - b.given })
	for i, t := range r.tables {
		if t.lineage, err = LineageOf(ctx, tx, t.Options); err != nil {
			return t.blame(err)
		}
		if slices.ContainsFunc(r.tables[:i], func(other *tableJob) bool { return other.lineage.Table == t.lineage.Table }) {
			return t.blame(report.Usagef("the table is listed twice").Try("list it once, and make several rows of a record with explode or unpivot"))
		}
	}
	r.tables = order.ByNeeds(r.tables, func(t, other *tableJob) bool { return t.lineage.ChildOf(other.lineage) })
	for _, t := range r.tables {
		if err := cmp.Or(t.checkLookups(), t.checkStandIns()); err != nil {
			return t.blame(err)
		}
	}
	return nil
}
