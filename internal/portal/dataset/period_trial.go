package dataset

import (
	"context"
	"fmt"

	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/session"
)

// checkPeriods refuses a listed period that the dataset's column cannot hold, or takes for another.
func (d *Dataset) checkPeriods(ctx context.Context, tx *session.Tx) error {
	if d.PeriodField == nil {
		return nil
	}
	c, values := d.period, map[string]string{}
	demands, err := ownerColumn{c.table, c.Column}.demands(ctx, tx)
	if err != nil {
		return err
	}
	for _, p := range d.Periods {
		var stored string
		var unmet int
		err := tx.Session().Peek(ctx, func(tx *session.Tx) error {
			return tx.QueryRow(ctx, ownerColumn{c.table, c.Column}.judgeSQL([]string{p.Name}, demands)).Scan(nil, &stored, &unmet)
		})
		column := fmt.Sprintf("column %s of %s", c.Name, c.table)
		switch fault := convert.ValueFault(err); {
		case fault != nil:
			return p.Errorf("%s cannot hold it: %s", column, fault.Message).Try("name it as that column's values are written")
		case err != nil:
			return err
		case unmet >= 0 && !p.Closed:
			return p.Errorf("%s cannot hold it: %s", column, demands[unmet].cause).Try("%s, or rename the period", demands[unmet].remedy)
		case stored != p.Name && c.Type.Category == 'D':
			return p.Errorf("%s would store it as %s", column, stored).Try("name it %s", stored)
		}
		values[p.Name] = stored
	}
	for _, p := range d.Periods { // each is now known to be a value
		var name string
		var known bool
		if err := tx.QueryRow(ctx, d.identifySQL(p.Name, values[p.Name])).Scan(&name, &known); err != nil {
			return err
		}
		_, listed := d.Periods.Named(name)
		switch {
		case name != p.Name && listed:
			return p.Errorf("column %s of %s takes it for period %s", c.Name, c.table, name).Try("list only one of the two")
		case name != p.Name:
			return p.Errorf("column %s of %s would store it as %s", c.Name, c.table, name).Try("name it %s", name)
		case !known && !p.Closed:
			return p.Errorf("no row of %s has it as its %s, so dataset %s could take no row for it", c.table, c.Name, d.Name).
				Try("add that row, or rename the period")
		}
	}
	return nil
}

// identifySQL selects the name of the period that a stored value is in, and whether a lookup would find it.
func (d *Dataset) identifySQL(name, stored string) string {
	c, known := d.period, "true"
	if l := d.lookups[d.PeriodField.Column]; l != nil && l.owner == nil && !d.Options.CreateParents {
		known = fmt.Sprintf("EXISTS (SELECT FROM %s AS parent WHERE %s)", c.table.SQL(), c.is("parent", name))
	}
	return fmt.Sprintf("SELECT %s, %s FROM %s AS new", d.periodName("new"), known, c.rowsOf([]string{stored}))
}
