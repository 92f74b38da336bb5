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
	return s.plan.uses(DirectCopy) && !s.lacks(func(c *catalog.Column) bool { return c.Default != "" })
}

// lacks reports whether some row has no value for a column that is so.
func (s statements) lacks(is func(*catalog.Column) bool) bool {
	for i, c := range s.plan.layout.Columns {
		if s.absent.Has(i) && is(c) {
			return true
		}
	}
	return false
}

// insertOrderVisible reports whether it can be told which of two rows was inserted first.
func (s statements) insertOrderVisible() bool {
	return len(s.plan.defaultIDs) > 0 || s.plan.table.VolatileDefaults || s.plan.ReportKeys || s.lacksIDs()
}

// lacksIDs reports whether some row leaves it to a default to draw an id that others supply.
func (s statements) lacksIDs() bool {
	return s.lacks(func(c *catalog.Column) bool { return c.DrawsIDs })
}

// fewRows is how many new rows are inserted sooner than a round trip of their own would take.
const fewRows = 100

// An inserter inserts rows whose keys are new.
type inserter struct {
	*merge
	idsDrawn func() // called before it writes, if it draws the ids itself or needs none
	followed bool   // by another statement, which can take a queued statement along
}

// insert writes the rows in the order given, unless the server draws ids or
// reports keys, which needs input order.
func (in inserter) insert(ctx context.Context, rows []int32) (err error) {
	in.own.inserted += int64(len(rows))
	in.own.scans += in.parentSearches(rows)
	if _, err := in.deadline.beforeWrite(ctx, in.tx); err != nil {
		return err
	}
	rides := in.followed && len(rows) <= fewRows && len(in.plan.defaultIDs) == 0
	if in.sql.copies() && !rides {
		if in.plan.uses(Observe) && !in.plan.uses(BatchForeignKeys) { // which runs no code
			in.tx.Queue("SELECT " + usualPlansSQL)
		}
		err = in.copyRows(ctx, rows)
	} else {
		slices.Sort(rows)
		err = in.insertSent(ctx, rows)
	}
	for _, row := range rows {
		in.verdicts[row] = Inserted
	}
	return err
}

func (in inserter) insertSent(ctx context.Context, rows []int32) error {
	var ids []extra
	sql := in.sql
	if in.plan.drawsFirst() && in.plan.uses(Parallel) && in.plan.defaultIDs[0] != sql.predrawn.column {
		drawn, err := in.drawIDs(ctx, len(rows))
		if err != nil {
			return err
		}
		ids, sql.drawn = []extra{drawn}, in.plan.defaultIDs[0]
		in.idsDrawn()
	}
	from, params, err := in.send(ctx, rows, ids...)
	if err != nil {
		return err
	}
	from += phrase.When(in.plan.uses(Observe), " WHERE "+usualPlansSQL)
	if params == nil {
		from += " ORDER BY pgpour_row" // a table has no order of its own
	}
	var decodeErr error
	in.tx.QueueBinary(guardedInsertSQL(in.plan, sql.insert(from), from), params, func(values [][]byte) {
		if in.plan.ReportKeys {
			var key []string
			decodeErr = errors.Join(decodeErr, json.Unmarshal(values[0], &key))
			in.insertedKeys = append(in.insertedKeys, key)
		}
	}, func(n int64) error { return expect(len(rows), n, decodeErr) })
	if in.followed {
		return nil
	}
	return in.tx.Flush(ctx)
}

func (in inserter) copyRows(ctx context.Context, rows []int32) error {
	in.took(DirectCopy)
	columns, tuples := in.plan.layout.Columns, &tupleReader{batch: in.batch, rows: rows}
	if len(in.plan.defaultIDs) > 0 || in.plan.table.VolatileDefaults {
		slices.Sort(rows)
	}
	drawn := in.sql.predrawn
	if drawn.column != nil {
		columns, tuples.extras = append(slices.Clip(columns), drawn.column), []extra{drawn.extra()}
	}
	if in.plan.drawsFirst() && (in.plan.uses(Parallel) || in.plan.DryRun) && in.plan.defaultIDs[0] != drawn.column {
		ids, err := in.drawIDs(ctx, len(rows))
		if err != nil {
			return err
		}
		columns, tuples.extras = append(slices.Clip(columns), in.plan.defaultIDs[0]), append(tuples.extras, ids)
	}
	if h := in.plan.History; h != nil && !in.plan.timesFrom() {
		columns, tuples.extras = append(slices.Clip(columns), h.From), append(tuples.extras, in.fromColumn())
	}
	in.idsDrawn()

	target := fmt.Sprintf("%s (%s)", in.plan.table.SQL(), phrase.List(columns, (*catalog.Column).SQL))
	write := func() error {
		n, err := in.tx.Copy(ctx, target, tuples)
		return expect(len(rows), n, err)
	}
	if in.plan.uses(BatchForeignKeys) {
		return in.withParentsLocked(ctx, rows, write)
	}
	return write()
}

// drawnID is the name under which ids that were drawn beforehand travel with their rows.
const drawnID = "pgpour_id"

// drawIDs draws n ids, and returns the column that hands them out in order.
func (in inserter) drawIDs(ctx context.Context, n int) (extra, error) {
	c := in.plan.defaultIDs[0]
	sql := fmt.Sprintf("SELECT ARRAY(SELECT %s FROM (SELECT generate_series(1, %d)) AS row)", c.Type.Cast(in.plan.defaultOf(c)), n)
	var elements []byte
	_, err := in.tx.Binary(ctx, sql, nil, func(values [][]byte) {
		const arrayHeaderSize = 20
		elements = slices.Clone(values[0][arrayHeaderSize:])
	})
	size := len(elements) / n
	return extra{drawnID, c.Type.SQL, c.Type.OID, c.Type.ArrayOID, func(dst []byte, _ int32) []byte {
		field := record.Field(elements[:size])
		elements = elements[size:]
		return append(dst, field...)
	}}, err
}
