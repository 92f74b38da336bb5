package dataset

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/session"
)

// A Reach is a dataset with periods whose rows foreign keys may delete or change,
// when rows of another, or its own, are deleted or updated, or to which create_parents may add.
type Reach struct {
	*Dataset
	OnDelete, OnUpdate, AsParent bool
	// Renames says that it looks its periods up in the other's table, so its rows can move without being written.
	Renames bool
}

// stored returns the table that has the dataset's rows, beneath any view.
func (d *Dataset) stored() *catalog.Table { return beneath(d.Table) }

func beneath(t *catalog.Table) *catalog.Table {
	for t.Base != nil {
		t = t.Base
	}
	return t
}

// Tree is the same for datasets whose rows are in one table, or in its partitions.
func (d *Dataset) Tree() uint32 { return d.stored().Tree }

// StoredIn returns the OIDs of the relations that have the dataset's rows.
func (d *Dataset) StoredIn() []uint32 { return append(d.stored().MemberOIDs(), d.stored().OID) }

func (d *Dataset) findReaches(ctx context.Context, tx *session.Tx, all Set) error {
	for _, other := range all.ByPeriod() {
		if d.createsParentsIn(other) {
			d.addReach(Reach{Dataset: other, AsParent: true})
		}
		if other.period.table != other.Table && beneath(other.period.table).Tree == d.Tree() {
			d.addReach(Reach{Dataset: other, OnDelete: true, OnUpdate: true, Renames: true})
		}
	}
	var oid uint32
	var onDelete, onUpdate bool
	_, err := pgx.ForEachRow(tx.Query(ctx, `
		WITH RECURSIVE reach (oid, on_delete, on_update) AS (
			SELECT conrelid, confdeltype IN ('c', 'n', 'd'), confupdtype IN ('c', 'n', 'd')
			FROM pg_constraint WHERE confrelid = ANY ($1::oid[] || $2::oid)
			UNION SELECT conrelid, on_delete, on_update FROM pg_constraint JOIN reach ON confrelid = reach.oid
			WHERE confdeltype IN ('c', 'n', 'd') OR confupdtype IN ('c', 'n', 'd')
		)
		SELECT oid, bool_or(on_delete), bool_or(on_update) FROM reach WHERE on_delete OR on_update GROUP BY oid`, d.StoredIn(), d.Tree()),
		[]any{&oid, &onDelete, &onUpdate}, func() error {
			for _, other := range all {
				if other.PeriodField != nil && slices.Contains(other.StoredIn(), oid) {
					d.addReach(Reach{Dataset: other, OnDelete: onDelete, OnUpdate: onUpdate})
				}
			}
			return nil
		})
	return err
}

func (d *Dataset) createsParentsIn(other *Dataset) bool {
	for _, l := range d.lookups {
		if d.Options.CreateParents && beneath(l.parent).Tree == other.Tree() {
			return true
		}
	}
	return false
}

func (d *Dataset) addReach(r Reach) {
	i := slices.IndexFunc(d.Reaches, func(known Reach) bool { return known.Dataset == r.Dataset })
	if i < 0 {
		d.Reaches = append(d.Reaches, r)
		return
	}
	known := &d.Reaches[i]
	known.OnDelete, known.OnUpdate = known.OnDelete || r.OnDelete, known.OnUpdate || r.OnUpdate
	known.Renames = known.Renames || r.Renames
}

// ReachedSQL sums up the rows of r that a write by org may reach. It selects the Holder, the period's
// name, the number of rows and a hash of their references, which is all that a foreign key changes.
func (d *Dataset) ReachedSQL(r Reach, org string) string {
	references := slices.DeleteFunc(slices.Clone(r.Table.Columns), func(c *catalog.Column) bool {
		refers := func(k catalog.ForeignKey) bool { return slices.Contains(k.Columns, c.Number) }
		return !c.CanSelect || r.Table.Kind != catalog.View && !slices.ContainsFunc(r.Table.ForeignKeys, refers)
	})
	holder, scope := "''", "true"
	switch {
	case r.owner == nil:
	case d.owner != nil && r.SharedKeys == nil: // no file can make a row refer to another organisation's
		holder, scope = session.Literal(org), "old."+r.owner.SQL()+" = "+session.Literal(org)
	case r.owner.Type.Name == "citext":
		holder = fmt.Sprintf("(SELECT name FROM pgpour_portal.organisation WHERE lower(name) = lower(old.%s::text))", r.owner.SQL())
	default:
		holder = "old." + r.owner.SQL()
	}
	scope = strings.Join(append([]string{scope}, r.hasConstants("old")...), " AND ")
	return fmt.Sprintf(`
		SELECT coalesce(%s::text, ''), coalesce(%s, ''), count(*), sum(hashtext(ROW(%s)::text)) FROM %s AS old WHERE %s GROUP BY 1, 2`,
		holder, r.PeriodOf("old", ""), phrase.List(references, func(c *catalog.Column) string { return "old." + c.SQL() }), r.Table.SQL(), scope)
}
