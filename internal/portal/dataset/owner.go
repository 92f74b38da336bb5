package dataset

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
)

// An Outline is what other processes need to know of a dataset.
type Outline struct {
	Name  string `json:"name"`
	Table string `json:"table"` // quoted
	Owner string `json:"owner"` // "" if it is shared
	// Organisations is nil for all.
	Organisations []string `json:"organisations"`
}

// Outline returns the dataset's.
func (d *Dataset) Outline() Outline {
	o := Outline{Name: d.Name, Table: d.Table.SQL(), Organisations: d.Organisations}
	if d.owner != nil {
		o.Owner = d.owner.Name
	}
	return o
}

// OpenTo reports whether the configuration lets an organisation use the dataset.
func (o Outline) OpenTo(org string) bool {
	return o.Organisations == nil || slices.Contains(o.Organisations, org)
}

// Admit returns an error if the dataset is open to a new organisation, and its
// owner column could not hold that beside the others.
func (o Outline) Admit(ctx context.Context, sess *session.Session, org string, others []string) error {
	if o.Owner == "" || !o.OpenTo(org) {
		return nil
	}
	others = slices.DeleteFunc(slices.Clone(others), func(other string) bool { return other == org || !o.OpenTo(other) })
	return sess.Peek(ctx, func(tx *session.Tx) error {
		table, err := loadTable(ctx, tx, o.Table)
		if err != nil || table.Column(o.Owner) == nil {
			return nil //nolint:nilerr // the table is beyond this role or has changed, so it is left to the portal's next start
		}
		misfits, err := ownerColumn{table, table.Column(o.Owner)}.misfits(ctx, tx, append(others, org))
		if e := misfits[org]; e != nil {
			return report.Usagef("dataset %s: %s", o.Name, e.Message).Try("%s", e.Hint)
		}
		return err
	})
}

// An ownerColumn is where a table's rows have their organisation.
type ownerColumn struct {
	table *catalog.Table
	*catalog.Column
}

// A demand is what a table asks of its owner column alone.
type demand struct {
	sql           string // true or NULL if it is met
	cause, remedy string
}

// misfits returns, by organisation, why the column cannot hold it. Unless there is
// such a one, any number of organisations take one query.
func (c ownerColumn) misfits(ctx context.Context, tx *session.Tx, orgs []string) (map[string]*report.Error, error) {
	misfits := map[string]*report.Error{}
	if len(orgs) == 0 || !c.Type.Named() {
		return misfits, nil
	}
	demands, err := c.demands(ctx, tx)
	if err != nil {
		return nil, err
	}
	refuse := func(org, cause, remedy string) {
		misfits[org] = report.Usagef("column %s of %s cannot hold organisation %q: %s", c.Name, c.table, org, cause).
			Try("%s; or keep it out of the dataset with organisations: [...]", remedy)
	}
	retype := fmt.Sprintf("ALTER TABLE %s ALTER %s TYPE text", c.table.SQL(), c.SQL())
	holders := map[string]string{} // by stored value

	var judge func(orgs []string) error
	judge = func(orgs []string) error {
		var org, stored string
		var unmet int
		err := tx.Session().Peek(ctx, func(tx *session.Tx) error {
			_, err := pgx.ForEachRow(tx.Query(ctx, c.judgeSQL(orgs, demands)), []any{&org, &stored, &unmet}, func() error {
				switch holder, taken := holders[stored]; {
				case unmet >= 0:
					refuse(org, demands[unmet].cause, demands[unmet].remedy)
				case taken && holder != org:
					refuse(org, fmt.Sprintf("it would be stored as %q is, and each would reach the other's rows", holder), retype)
				default:
					holders[stored] = org
				}
				return nil
			})
			return err
		})
		switch fault := convert.ValueFault(err); {
		case fault == nil:
			return err
		case len(orgs) == 1:
			refuse(orgs[0], fault.Message, retype)
			return nil
		}
		return errors.Join(judge(orgs[:len(orgs)/2]), judge(orgs[len(orgs)/2:]))
	}
	if err := judge(orgs); err != nil || c.Type.Category == 'S' {
		return misfits, err
	}
	// A load reads a constant that is not text by rules of its own.
	for _, org := range orgs {
		_, err := shape.New(ctx, tx.Session(), c.table, nil, shape.Options{Const: map[string]string{c.Name: org}})
		if e, ok := errors.AsType[*report.Error](err); ok && misfits[org] == nil {
			refuse(org, asKeys(e.Message), retype)
		}
	}
	return misfits, nil
}

// judgeSQL selects each organisation, its value as the column would store it, and
// the index of the first demand that this does not meet, or -1.
func (c ownerColumn) judgeSQL(orgs []string, demands []demand) string {
	return fmt.Sprintf(`
		SELECT pgpour_org, new.%[1]s::text, coalesce(array_position(ARRAY[%[2]s]::boolean[], false) - 1, -1)
		FROM unnest(ARRAY[%[3]s]) AS pgpour_org, json_to_record(json_build_object(%[4]s, pgpour_org)) AS new(%[1]s %[5]s)`,
		c.SQL(), phrase.List(demands, func(d demand) string { return "(" + d.sql + ")" }),
		phrase.List(orgs, session.Literal), session.Literal(c.Name), c.Declared)
}

func (c ownerColumn) demands(ctx context.Context, tx *session.Tx) (demands []demand, err error) {
	alone := []int16{c.Number}
	for _, check := range c.table.Checks {
		if slices.Equal(check.Columns, alone) {
			demands = append(demands, demand{check.SQL, "it breaks " + check.Name, "change that constraint"})
		}
	}
	for _, fk := range c.table.ForeignKeys {
		if slices.Equal(fk.Columns, alone) && fk.CanSearch {
			found := fmt.Sprintf("EXISTS (SELECT FROM %s AS p WHERE p.%s = new.%s)", fk.Parent, session.Identifier(fk.ParentColumns[0]), c.SQL())
			demands = append(demands, demand{found, "it is not in " + fk.Parent, "add it there"})
		}
	}
	if c.table.Kind != catalog.Partitioned || c.table.IsChild {
		return demands, nil
	}
	var partitioned string
	err = tx.QueryRow(ctx, `
		SELECT coalesce(min((
			SELECT coalesce(string_agg('(' || coalesce(pg_get_partition_constraintdef(inhrelid), 'true') || ')', ' OR '), 'false')
			FROM pg_inherits WHERE inhparent = partrelid)), 'true')
		FROM pg_partitioned_table WHERE partrelid = $1::bigint::oid AND partnatts = 1 AND partattrs[0] = $2::int`,
		int64(c.table.OID), int(c.Number)).Scan(&partitioned)
	return append(demands, demand{partitioned, "no partition takes it", "create one"}), err
}
