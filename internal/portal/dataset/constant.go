package dataset

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
)

// A constant is a value that all of a dataset's rows have, as the server writes it.
type constant struct {
	column *catalog.Column
	value  *string
	equals string // the operator, which the search path may not lead to
}

// findConstants finds those that tell a dataset's rows from the table's others. Where
// there is a key, a file reaches a row whatever it has in another column, so that counts
// only if a second dataset has another constant for it. One such as now counts nowhere.
func (d *Dataset) findConstants(ctx context.Context, tx *session.Tx, all Set) error {
	for _, c := range d.Table.Columns {
		written, given := d.Options.Const[c.Name]
		disputed := slices.ContainsFunc(all, func(other *Dataset) bool {
			theirs, ok := other.Options.Const[c.Name]
			return ok && other.Table.OID == d.Table.OID && theirs != written
		})
		if !given || len(d.key) > 0 && !slices.Contains(d.key, c) && !disputed {
			continue
		}
		value, steady, err := Spell(ctx, tx, c.Type, shape.RulesFor(d.Table, c, d.Options), written)
		if err != nil {
			return err
		}
		equals, err := Equals(ctx, tx, c.Type)
		if err != nil {
			return err
		}
		if steady {
			d.constants = append(d.constants, constant{c, value, equals})
		}
	}
	d.deletesOnlyOwn = slices.ContainsFunc(all.ByPeriod(), func(other *Dataset) bool { return other.Tree() == d.Tree() })
	return nil
}

// Constants returns the columns by whose values the dataset's rows are told from the table's others.
func (d *Dataset) Constants() (columns []*catalog.Column) {
	for _, c := range d.constants {
		columns = append(columns, c.column)
	}
	return columns
}

// Has returns the condition that a row of the table, which SQL calls alias, is one of the dataset's, whoever owns it.
func (d *Dataset) Has(alias string) string {
	return strings.Join(append([]string{d.Live(alias)}, d.hasConstants(alias)...), " AND ")
}

func (d *Dataset) hasConstants(alias string) (conditions []string) {
	for _, c := range d.constants {
		stored, equals := alias+"."+c.column.SQL(), c.equals
		switch t := c.column.Type; {
		case !slices.Contains(d.key, c.column) && strings.IndexByte("BDENS", t.Category) < 0: // it may have no equality
			stored, equals = stored+"::text", "="
		case c.column.Domain && t.Category == 'E': // its operators do not look beneath a domain
			stored = t.Cast(stored)
		}
		if c.value == nil {
			conditions = append(conditions, stored+" IS NULL")
		} else {
			conditions = append(conditions, stored+" "+equals+" "+session.Literal(*c.value))
		}
	}
	return conditions
}

// ChangesOnlyOwn reports whether every row that a write updates or deletes is one that the dataset
// Has, and one that it updates still is afterwards.
func (d *Dataset) ChangesOnlyOwn() bool {
	hides := len(d.Options.History) == 0 && d.Live("old") != "true"
	takesOver := len(d.key) > 0 && slices.ContainsFunc(d.constants, func(c constant) bool { return !slices.Contains(d.key, c.column) })
	deletesOthers := d.constants != nil && d.Deletes() && !d.deletesOnlyOwn
	return !hides && !takesOver && !deletesOthers
}

// Spell reads a value as a load does, and returns it as the server writes it. It is
// not steady if it is a time that only the server can read, such as today.
func Spell(ctx context.Context, tx *session.Tx, t *catalog.Type, rules convert.Rules, written string) (value *string, steady bool, err error) {
	data, err := convert.NewEncoder(t, rules).AppendAlone([]byte{}, record.Value{Kind: record.Cell, Data: []byte(written)})
	pending := errors.Is(err, convert.ErrPending)
	sql, param := "SELECT $1::text", session.Param{OID: t.OID, Data: data}
	switch {
	case errors.Is(err, convert.ErrEmpty):
		return nil, true, nil
	case pending:
		sql, param.OID = "SELECT ("+t.FromText("$1")+")::text", catalog.Text.OID
	case err != nil:
		return nil, false, err
	}
	_, err = tx.Binary(ctx, sql, []session.Param{param}, func(values [][]byte) { value = new(string(values[0])) })
	return value, !pending || t.Category != 'D', err
}
