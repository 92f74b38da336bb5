package write

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
)

// copies reports whether new rows go by COPY, which cannot leave a column to
// its default in some rows only.
func (s statements) copies() bool {
	return s.uses(DirectCopy) && !s.lacks(func(c *catalog.Column) bool { return c.Default != "" })
}

// lacks reports whether some row has no value for a column that is so.
func (s statements) lacks(is func(*catalog.Column) bool) bool {
	for i, c := range s.layout.Columns {
		if s.absent.Has(i) && is(c) {
			return true
		}
	}
	return false
}

// insertOrderShows reports whether it can be told which of two rows was inserted first.
func (s statements) insertOrderShows() bool {
	return len(s.drawn) > 0 || s.table.UserFunctions || s.ReportKeys || s.lacksIDs()
}

// lacksIDs reports whether some row leaves it to a default to draw an id that others supply.
func (s statements) lacksIDs() bool {
	return s.lacks(func(c *catalog.Column) bool { return c.DrawsIDs })
}

// insertRows inserts rows whose keys are new. They are written in the order
// given, unless the server draws ids or reports keys, which needs input order.
func (m *merge) insertRows(ctx context.Context, rows []int32) (err error) {
	if len(rows) == 0 {
		m.idsDrawn()
		return nil
	}
	if m.copies() {
		err = m.copyRows(ctx, rows)
	} else {
		slices.Sort(rows)
		err = m.insertShipped(ctx, rows)
	}
	for _, row := range rows {
		m.verdicts[row] = Inserted
	}
	return err
}

func (m *merge) insertShipped(ctx context.Context, rows []int32) error {
	from, params, err := m.ship(ctx, rows, m.extras())
	if err != nil {
		return err
	}
	if params == nil {
		from += " ORDER BY pgpour_row" // a table has no order of its own
	}
	var decodeErr error
	n, err := m.tx.Binary(ctx, m.insert(from), params, func(values [][]byte) {
		var key []string
		decodeErr = errors.Join(decodeErr, json.Unmarshal(values[0], &key))
		m.insertedKeys = append(m.insertedKeys, key)
	})
	return expect(len(rows), n, errors.Join(err, decodeErr))
}

func (m *merge) copyRows(ctx context.Context, rows []int32) error {
	m.took(DirectCopy)
	columns, tuples := m.layout.Columns, &tupleReader{batch: m.batch, rows: rows}
	if len(m.drawn) > 0 || m.table.UserFunctions {
		slices.Sort(rows)
	}
	if m.drawsFirst() && (m.uses(Parallel) || m.DryRun) {
		ids, err := m.drawIDs(ctx, len(rows))
		if err != nil {
			return err
		}
		columns, tuples.extras = append(slices.Clip(columns), m.drawn[0]), []extra{ids}
	}
	m.idsDrawn()

	target := fmt.Sprintf("%s (%s)", m.table.SQL(), phrase.List(columns, (*catalog.Column).SQL))
	write := func() error {
		n, err := m.tx.Copy(ctx, target, tuples)
		return expect(len(rows), n, err)
	}
	if m.uses(BatchForeignKeys) {
		return m.withParentsLocked(ctx, rows, write)
	}
	return write()
}

// drawIDs draws n ids, and returns the column that hands them out in order.
func (m *merge) drawIDs(ctx context.Context, n int) (extra, error) {
	c := m.drawn[0]
	sql := fmt.Sprintf("SELECT ARRAY(SELECT %s::%s FROM (SELECT generate_series(1, %d)) AS row)", m.defaultOf(c), c.Type.Bare, n)
	var elements []byte
	_, err := m.tx.Binary(ctx, sql, nil, func(values [][]byte) {
		const arrayHeaderSize = 20
		elements = slices.Clone(values[0][arrayHeaderSize:])
	})
	size := len(elements) / n
	return extra{appendField: func(dst []byte, _ int32) []byte {
		field := record.Field(elements[:size])
		elements = elements[size:]
		return append(dst, field...)
	}}, err
}
