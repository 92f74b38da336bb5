package dataset

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/write"
)

// A periodColumn is where the names of a dataset's periods are stored: in its own
// table, or as the codes of a lookup's parents.
type periodColumn struct {
	*catalog.Column
	table  *catalog.Table
	equals string // the operator, which the search path may not lead to
}

// findPeriod finds the field that the configuration names, by itself or by its column.
func (d *Dataset) findPeriod(ctx context.Context, tx *session.Tx) error {
	if d.Period == "" {
		return nil
	}
	f, err := d.periodField()
	if err != nil {
		return err
	}
	d.PeriodField, d.period = f, periodColumn{Column: f.Column, table: d.Table}
	if l := d.lookups[f.Column]; l != nil {
		d.period = periodColumn{Column: l.keys[0], table: l.parent}
	}
	if err := d.checkSelect(f.Column); err != nil {
		return err
	}
	f.Required = true
	d.deleteWithinPeriods()
	d.period.equals, err = Equals(ctx, tx, f.Type)
	return err
}

// checkCountable refuses a dataset whose rows the role could not count by period.
func (d *Dataset) checkCountable() error {
	if d.PeriodField == nil {
		return nil
	}
	return d.checkSelect(d.Constants()...)
}

func (d *Dataset) checkSelect(columns ...*catalog.Column) error {
	hidden := find(columns, func(c *catalog.Column) bool { return !c.CanSelect })
	if hidden == nil {
		return nil
	}
	role := d.Table.Server.Role
	return d.PeriodErrorf("role %s may not read %s, so it could not count the rows of a period", role, hidden.Name).
		Try("GRANT SELECT (%s) ON %s TO %s", hidden.SQL(), d.Table.SQL(), session.Identifier(role))
}

// deleteWithinPeriods keeps replace and delete_missing to the periods that a file has.
func (d *Dataset) deleteWithinPeriods() {
	o, c := &d.Options, d.PeriodField.Column
	switch {
	case !o.Deletes():
	case slices.Equal(d.key, []*catalog.Column{c}): // a period has one row, so none could be missing
		*o = o.WithoutDeleting()
	case !namesAny(o.DeleteWithin...)(c.Name):
		o.DeleteWithin = append(slices.Clone(o.DeleteWithin), c.Name)
	}
}

// CountDeletable counts the rows of a period that a file of org's could lack, as far as most.
func (d *Dataset) CountDeletable(ctx context.Context, tx *session.Tx, org, period string, most int64) (n int64, err error) {
	err = tx.QueryRow(ctx, fmt.Sprintf("SELECT count(*) FROM (SELECT FROM %s AS old WHERE %s AND %s AND (%s) LIMIT %d) AS counted",
		d.Table.SQL(), d.Live("old"), d.InPeriod("old", org, period), cmp.Or(d.OptionsFor(org).DeleteWhere, "true")+"\n", most)).Scan(&n)
	return n, err
}

// OneRowPerPeriod reports whether the key has nothing but the period, the owner and constants.
func (d *Dataset) OneRowPerPeriod() bool {
	return d.PeriodField != nil && d.PeriodField.Key && slices.Equal(d.KeyFields(), Fields{d.PeriodField})
}

// OpenPeriods says which periods take rows, as a sentence.
func (d *Dataset) OpenPeriods(l locale.Language) string {
	open := d.Periods.Open().Names()
	if len(open) == 0 {
		return l.Say("todo.none")
	}
	return l.Say("period.list", strings.Join(open, ", "))
}

func (d *Dataset) periodField() (*Field, error) {
	var c *catalog.Column
	if f := d.Field(d.Period); f != nil {
		c = f.Column
	} else {
		c, _ = shape.FindColumn(d.Table, d.Period) // the error below has the choices
	}
	if c == nil {
		return nil, d.PeriodErrorf("period %q is no column of %s", d.Period, d.Table).Try("name one of %s", strings.Join(d.Fields.Names(), ", "))
	}
	fields := d.Fields.Of(c.Name)
	switch {
	case c == d.owner:
		return nil, d.PeriodErrorf("%s is the owner, and cannot be the period too", c.Name).Try("name the column that holds the season or year")
	case len(fields) == 0:
		return nil, d.PeriodErrorf("period %s is not a field, so nobody could say which period a row is for", c.Name).
			Try("take it out of const, compute and ignore, or name a column that files may fill")
	case len(fields) > 1:
		return nil, d.PeriodErrorf("period %s is looked up by several codes, and a period has one name", c.Name).Try("look it up by one column of its parent")
	case !slices.Contains([]byte("SNDE"), fields[0].Type.Category):
		return nil, d.PeriodErrorf("period %s is of type %s", c.Name, fields[0].Type.SQL).Try("name a column of text, numbers, dates or an enum")
	}
	return fields[0], nil
}

// ByPeriod returns the datasets that have periods.
func (s Set) ByPeriod() Set {
	return slices.DeleteFunc(slices.Clone(s), func(d *Dataset) bool { return d.PeriodField == nil })
}

// WithoutPeriod returns the others.
func (s Set) WithoutPeriod() Set {
	return slices.DeleteFunc(slices.Clone(s), func(d *Dataset) bool { return d.PeriodField != nil })
}

// Siblings returns the datasets that may have the same rows as d, with d first. They share their locks.
func (d *Dataset) Siblings() Set { return append(Set{d}, d.siblings...) }

// findSiblings refuses a dataset through which the locked rows of another could be changed.
func (d *Dataset) findSiblings(all Set) error {
	for _, other := range all {
		switch {
		case other == d || other.PeriodField == nil || !d.sharesRowsWith(other):
		case d.PeriodField == nil || d.PeriodField.Column != d.counterpart(other.PeriodField.Column):
			column := cmp.Or(d.counterpart(other.PeriodField.Column), other.PeriodField.Column)
			return d.Errorf("dataset %s has the same rows of %s by period, and this one could change them once they are locked", other.Name, d.stored()).
				Try("give it period: %s too; or, if their rows differ, give each its own const for a column of its key", column.Name)
		default:
			d.siblings = append(d.siblings, other)
		}
	}
	return nil
}

// sharesRowsWith is false for two datasets of one table only where their organisations, or their constants, differ.
// A load with a key reaches a row whatever that has in other columns. A view counts as the table beneath it.
func (d *Dataset) sharesRowsWith(other *Dataset) bool {
	strangers := d.owner != nil && d.Organisations != nil && !slices.ContainsFunc(d.Organisations, other.OpenTo)
	telling := d.key
	if len(d.key)+len(other.key) == 0 {
		telling = d.Table.Columns
	}
	return d.Tree() == other.Tree() && !strangers && !slices.ContainsFunc(telling, func(c *catalog.Column) bool {
		same := other.counterpart(c)
		if same == nil {
			return false
		}
		ours, isOurs := d.Options.Const[c.Name]
		theirs, isTheirs := other.Options.Const[same.Name]
		return isOurs && isTheirs && ours != theirs
	})
}

// counterpart returns the dataset's column that is stored where another dataset's is, or nil. They must have one Tree.
func (d *Dataset) counterpart(theirs *catalog.Column) *catalog.Column {
	return find(d.Table.Columns, func(c *catalog.Column) bool { return storedName(c) == storedName(theirs) })
}

func storedName(c *catalog.Column) string {
	for c.Base != nil {
		c = c.Base
	}
	return c.Name
}

// value returns the column of the row that SQL calls alias, with no domain around it.
func (c periodColumn) value(alias string) string {
	if c.Domain {
		return c.Type.Cast(alias + "." + c.SQL())
	}
	return alias + "." + c.SQL()
}

// is returns the condition that the column equals a listed period's name.
func (c periodColumn) is(alias, name string) string {
	return fmt.Sprintf("%s %s %s", c.value(alias), c.equals, session.Literal(name))
}

// rowsOf returns a subquery with some stored values. The union gives them the column's type and collation.
func (c periodColumn) rowsOf(stored []string) string {
	return fmt.Sprintf("(SELECT %s FROM %s WHERE false UNION ALL SELECT %s FROM unnest(ARRAY[%s]::text[]) AS stored)",
		c.SQL(), c.table.SQL(), c.Type.FromText("stored"), phrase.List(stored, session.Literal))
}

// PeriodNames returns the names of the periods that some values of the PeriodField, as the server writes them, are in.
func (d *Dataset) PeriodNames(ctx context.Context, sess *session.Session, stored []string) (names []string, err error) {
	if d.period.hasOneSpelling() {
		return stored, nil
	}
	err = sess.PeekWith(ctx, session.Portable, func(tx *session.Tx) (err error) {
		names, err = pgx.CollectRows(tx.Query(ctx, "SELECT "+d.periodName("new")+" FROM "+d.period.rowsOf(stored)+" AS new"), pgx.RowTo[string])
		return err
	})
	return names, err
}

// hasOneSpelling reports whether a value equals a name only if it is written just so.
func (c periodColumn) hasOneSpelling() bool {
	return c.Type.Textual() && c.Type.EqualAsBytes() && !c.OwnCollation
}

// periodName returns the name of the period that the column has.
func (d *Dataset) periodName(alias string) string {
	text := alias + "." + d.period.SQL() + "::text"
	if d.period.hasOneSpelling() {
		return text
	}
	if d.period.Type.Name == "citext" {
		text = "lower(" + text + ")"
	}
	var cases strings.Builder
	for _, p := range d.Periods {
		fmt.Fprintf(&cases, " WHEN %s THEN %s", d.period.is(alias, p.Name), session.Literal(p.Name))
	}
	return fmt.Sprintf(`(CASE%s ELSE %s END COLLATE "default")`, &cases, text)
}

// periodParents returns the FROM and WHERE of the parents, called pgpour_period, among
// which a row's period is. It is "" unless the period is looked up.
func (d *Dataset) periodParents(alias, org string) (sql, id string) {
	l := d.lookups[d.PeriodField.Column]
	if l == nil {
		return "", ""
	}
	scope := "true"
	if l.owner != nil && org != "" {
		scope = "pgpour_period." + l.owner.SQL() + " = " + session.Literal(org)
	} else if l.owner != nil && d.owner != nil {
		scope = fmt.Sprintf("pgpour_period.%s::text = %s.%s::text", l.owner.SQL(), alias, d.owner.SQL())
	}
	return fmt.Sprintf("FROM %s AS pgpour_period WHERE %s", l.parent.SQL(), scope), "pgpour_period." + l.id.SQL()
}

// PeriodOf returns the SQL of a text: the name of the period of the row that SQL calls alias.
// That is the listed name that its value equals, however it is stored, or else the value
// as session.Portable writes it, or NULL. The row is org's, or with "" anyone's. It reads
// only the period's column, and with "" the owner's. The dataset must have a PeriodField.
func (d *Dataset) PeriodOf(alias, org string) string {
	parents, id := d.periodParents(alias, org)
	if parents == "" {
		return d.periodName(alias)
	}
	return fmt.Sprintf("(SELECT min(%s) %s AND %s = %s.%s)", d.periodName("pgpour_period"), parents, id, alias, d.PeriodField.Column.SQL())
}

// InPeriod returns the condition that PeriodOf is name, in a form that an index can serve. Any name may be given.
func (d *Dataset) InPeriod(alias, org, name string) string {
	is := func(alias string) string {
		if _, listed := d.Periods.Named(name); listed {
			return d.period.is(alias, name)
		}
		return d.periodName(alias) + " = " + session.Literal(name) // it may be no value of the column's type
	}
	parents, id := d.periodParents(alias, org)
	if parents == "" {
		return is(alias)
	}
	return fmt.Sprintf("%s.%s IN (SELECT %s %s AND %s)", alias, d.PeriodField.Column.SQL(), id, parents, is("pgpour_period"))
}

// WithPeriod adds an item to a Projection of org's rows: the name of their period, if the dataset has any.
func (d *Dataset) WithPeriod(p write.Projection, org string) write.Projection {
	if d.PeriodField != nil {
		p.Items += ", " + d.PeriodOf("shown", org)
	}
	return p
}

// Holder returns the name under which org's states are kept: its own, or "" where all share the rows and so one state.
func (d *Dataset) Holder(org string) string {
	if d.Shared {
		return ""
	}
	return org
}
