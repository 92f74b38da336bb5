package rowstore

import (
	"context"
	"errors"
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
)

// A constant is a value that all of a dataset's rows have, as the server writes it.
type constant struct {
	column *catalog.Column
	value  *string
}

// constantsOf returns the constants that tell a dataset's rows from the table's others. Where
// there is a key, a file reaches a row whatever it has in another column, so that counts
// only if a second dataset has another constant for it. One such as now counts nowhere.
func constantsOf(ctx context.Context, tx *session.Tx, d *dataset.Dataset, all dataset.Set) (constants []constant, err error) {
	o := d.Options
	for _, c := range d.Table.Columns {
		written, given := o.Const[c.Name]
		disputed := slices.ContainsFunc(all, func(other *dataset.Dataset) bool {
			theirs, ok := other.Options.Const[c.Name]
			return ok && other.Table.OID == d.Table.OID && theirs != written
		})
		if !given || len(d.Key()) > 0 && !slices.Contains(d.Key(), c) && !disputed {
			continue
		}
		value, steady, err := spell(ctx, tx, c.Type, shape.RulesFor(d.Table, c, o), written)
		if err != nil {
			return nil, err
		}
		if steady {
			constants = append(constants, constant{c, value})
		}
	}
	return constants, nil
}

// spell reads a value as a load does, and returns it as the server writes it. It is
// not steady if it is a time that only the server can read, such as today.
func spell(ctx context.Context, tx *session.Tx, t *catalog.Type, rules convert.Rules, written string) (value *string, steady bool, err error) {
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
