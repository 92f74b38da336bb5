package write

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// Each batch's transaction begins with the table's guard. If that fails, the table
// is read again, and the rows that are already converted go on under a new plan
// wherever they would be converted just the same.

// MostReplans bounds how often one piece of work may find the table changed.
const MostReplans = 20

// A ColumnChange says that rows were converted for a column that is no longer so.
type ColumnChange struct {
	Table *catalog.Table
	Was   *catalog.Column
}

func (e *ColumnChange) Error() string {
	how := "was changed"
	if now := e.Table.Column(e.Was.Name); now == nil {
		how = "was dropped or renamed"
	} else if now.Declared != e.Was.Declared {
		how = fmt.Sprintf("was changed from %s to %s", e.Was.Declared, now.Declared)
	}
	return fmt.Sprintf("column %q of %s %s during the load", e.Was.Name, e.Table, how)
}

func (e *ColumnChange) Unwrap() error { return catalog.ErrChanged }

// Successor returns the column of the target that takes the values which were
// converted for was, a column of an earlier description. Its error is a *ColumnChange.
func (t *Target) Successor(was *catalog.Column) (*catalog.Column, error) {
	emptyIsDefault := func(c *catalog.Column) bool { return c.NotNull && c.Default != "" }
	now := t.table.Column(was.Name)
	if now == nil || !now.Type.Same(was.Type) || now.Generated != was.Generated || emptyIsDefault(now) != emptyIsDefault(was) {
		return nil, &ColumnChange{Table: t.table, Was: was}
	}
	return now, nil
}

// adopt returns a layout with the target's own columns.
func (t *Target) adopt(layout *record.Layout) (*record.Layout, error) {
	adopted := &record.Layout{Columns: make([]*catalog.Column, len(layout.Columns))}
	for i, was := range layout.Columns {
		now, err := t.Successor(was)
		if err != nil {
			return nil, err
		}
		adopted.Columns[i] = now
	}
	return adopted, nil
}

// checkLabels fails if a row of b was refused for a label that its enum may have by now.
func (p *Plan) checkLabels(b *record.Batch) error {
	for at, was := range b.Layout.Columns {
		if len(b.Bad) == 0 || was.Type.SameLabels(p.layout.Columns[at].Type) {
			continue
		}
		for _, bad := range b.Bad {
			if bad.Column == was.Name {
				return &ColumnChange{Table: p.table, Was: was}
			}
		}
	}
	return nil
}

// replan gives all queued batches new plans, after the guard has failed for q, the oldest.
func (w *Writer) replan(ctx context.Context, q *queued, failure error) error {
	q.replans++
	if q.replans > MostReplans {
		names := phrase.List(w.tables, func(t *tableWriter) string { return t.Target.table.String() })
		return &report.Error{Message: phrase.When(len(w.tables) > 1, "one of ") + names + " keeps changing", Err: failure, Hint: "run the same command again when its migrations are over"}
	}
	changed := false
	for _, t := range w.tables {
		target, err := t.Follow(ctx, failure)
		if err == nil {
			t.Target, t.latestPlan, t.observer, changed = target, nil, new(observer), true
		} else if !errors.Is(err, failure) {
			return err
		}
	}
	if !changed {
		return failure
	}
	for _, q := range w.queue {
		if err := w.plan(ctx, q); err != nil {
			return err
		}
	}
	return nil
}

// noteMembers adds to Written the partitions and children that a's transaction
// has inserted into. With a key any of them may hold one of the input's rows.
func (t *tableWriter) noteMembers(ctx context.Context, a *attempt) error {
	table := a.plan.table
	unwritten := slices.DeleteFunc(table.MemberOIDs(), func(oid uint32) bool { return t.Written[oid] })
	if len(table.Members) > 1 && len(a.plan.Key) == 0 && len(unwritten) > 0 {
		err := a.tx.QueryRow(ctx, `
			SELECT ARRAY(SELECT oid::int8 FROM unnest($1::oid[]) AS oid
			             WHERE pg_stat_get_xact_tuples_inserted(oid) > 0 OR NOT current_setting('track_counts')::bool)`, unwritten).Scan(&unwritten)
		if err != nil {
			return err
		}
	}
	for _, oid := range unwritten {
		t.Written[oid] = true
	}
	return nil
}
