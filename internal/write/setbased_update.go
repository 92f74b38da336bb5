package write

import (
	"context"
	"fmt"

	"github.com/pgpour/pgpour/internal/phrase"
)

// update updates those of rows that need it, and gives all their verdict. Their
// keys are distinct, and in the table.
func update(ctx context.Context, m *merge, rows []int32) (err error) {
	for try := 0; len(rows) > 0 && err == nil; try++ {
		if try == 3 {
			return errFallBack
		}
		rows, err = updateOnce(ctx, m, rows)
	}
	return err
}

// updateOnce returns the rows that it missed, because another session had changed
// or deleted them meanwhile.
func updateOnce(ctx context.Context, m *merge, rows []int32) (missed []int32, err error) {
	var more []extra
	if m.locations != nil {
		more, m.locations = []extra{locationColumn(m.locations)}, nil
	}
	from, params, err := m.send(ctx, rows, more...)
	if err != nil {
		return nil, err
	}
	inTime, err := m.deadline.beforeWrite(ctx, m.tx)
	if err != nil {
		return nil, err
	}
	others := make(map[int32]Verdict)
	_, err = m.tx.Binary(ctx, setUpdateSQL(m.sql, from, inTime, len(rows), more != nil), params, func(values [][]byte) {
		v := undecided
		if values[1] != nil {
			v = Verdict(integer(values[1]))
		}
		others[int32(integer(values[0]))] = v
	})
	if err != nil {
		return nil, fmt.Errorf("update rows: %w", err)
	}
	for _, row := range rows {
		v, listed := others[row]
		if !listed {
			v = Updated
		}
		switch {
		case v == unwritable:
			return nil, errFallBack
		case v == undecided:
			missed = append(missed, row)
		case m.verdicts[row] == undecided: // a folded row has its verdict
			m.verdicts[row] = v
		}
	}
	return missed, nil
}

// setUpdateSQL returns the statement that updates those of n rows that need
// it. Of each of the others it yields the number and the verdict, or NULL for a missed
// row. The rows are read a second time only if there are such. InTime is a further
// condition, or "". Located rows bring their locationColumn.
func setUpdateSQL(s statements, from, inTime string, n int, located bool) string {
	table, match, verdict := s.plan.table, s.plan.keysMatch(), s.verdict(s.plan.unique)
	if hasLocations(table) {
		// That leaves the planner one way to find the row, whatever its statistics say.
		// The slot may have been given to another row, so the key is checked too, in a
		// form that no index can serve.
		where := fmt.Sprintf("(SELECT ctid FROM %s AS old WHERE %s)", table.SQL(), match)
		if located {
			where = fmt.Sprintf("coalesce(new.pgpour_ctid, %s)", where)
		}
		match = fmt.Sprintf("old.ctid = %s AND (%s) IS TRUE", where, match)
	}
	verdicts := fmt.Sprintf("SELECT new.pgpour_row, (SELECT nullif(%s, %d) FROM %s AS old WHERE %s) FROM %s", verdict, Updated, table.SQL(), match, from)
	if len(s.plan.updatedColumns()) == 0 {
		return verdicts
	}
	return fmt.Sprintf(`
		WITH pgpour_done AS (%s RETURNING new.pgpour_row)
		%s WHERE (SELECT count(*) FROM pgpour_done) < %d AND new.pgpour_row NOT IN (TABLE pgpour_done)`,
		s.update(from, fmt.Sprintf("%s AND %s = %d%s", match, verdict, Updated, phrase.When(inTime != "", " AND "+inTime))), verdicts, n)
}
