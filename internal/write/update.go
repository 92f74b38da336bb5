package write

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/record"
)

// updateLocated updates rows at the addresses where the probe saw them, in
// the order of the heap.
func (m *merge) updateLocated(ctx context.Context, located []locatedRow) error {
	if len(located) == 0 {
		return nil
	}
	slices.SortFunc(located, func(a, b locatedRow) int { return bytes.Compare(a.ctid[:], b.ctid[:]) })
	rows := make([]int32, len(located))
	for i, l := range located {
		rows[i] = l.row
	}
	next := 0
	ctid := extra{"pgpour_ctid", "tid", pgtype.TIDOID, pgtype.TIDArrayOID, func(dst []byte, _ int32) []byte {
		next++
		return record.AppendField(dst, located[next-1].ctid[:])
	}}
	moved, err := m.updateRows(ctx, rows, append(m.extras(), ctid), m.atAddress("new.pgpour_ctid"))
	if err != nil {
		return err
	}
	return m.updateByKey(ctx, moved)
}

// atAddress matches old by its ctid. The slot may have been given to another
// row, so the key is checked too, in a form that no index can serve: that
// leaves the planner one way to find the row, whatever its statistics say.
func (s statements) atAddress(ctid string) string {
	return fmt.Sprintf("old.ctid = %s AND (%s) IS TRUE", ctid, s.keysMatch())
}

// updateByKey updates rows that have distinct keys, all of them in the table.
func (m *merge) updateByKey(ctx context.Context, rows []int32) (err error) {
	match := m.keysMatch()
	if m.byCtid() {
		match = m.atAddress(fmt.Sprintf("(SELECT ctid FROM %s AS old WHERE %s)", m.table.SQL(), m.keysMatch()))
	}
	for try := 0; len(rows) > 0 && err == nil; try++ {
		if try == 3 {
			return errSurprise
		}
		rows, err = m.updateRows(ctx, rows, m.extras(), match)
	}
	return err
}

// updateRows updates the rows that need it and gives the others their verdict.
// It returns those that were missed, because another session had changed or
// deleted them meanwhile.
func (m *merge) updateRows(ctx context.Context, rows []int32, extras []extra, match string) (missed []int32, err error) {
	from, params, err := m.ship(ctx, rows, extras)
	if err != nil {
		return nil, err
	}
	m.shipped += len(rows)
	answered := 0
	_, err = m.tx.Binary(ctx, m.updateAndJudge(from, match, len(rows)), params, func(values [][]byte) {
		row, v := int32(integer(values[0])), undecided
		if values[1] != nil {
			v = Verdict(integer(values[1]))
		}
		switch {
		case v == unfit:
			return
		case v == undecided:
			missed = append(missed, row)
		case m.verdicts[row] == undecided: // a folded row has its verdict
			m.verdicts[row] = v
		}
		answered++
	})
	if err != nil {
		return nil, fmt.Errorf("update rows: %w", err)
	}
	return missed, expect(len(rows), int64(answered), nil)
}

// updateAndJudge returns the statement that updates those of n rows that need
// it. It yields each row's number and verdict, or NULL for a missed row. The
// rows are read a second time only if some were not updated.
func (s statements) updateAndJudge(from, match string, n int) string {
	verdict := s.verdict(s.guarded)
	judge := fmt.Sprintf("SELECT new.pgpour_row, (SELECT nullif(%s, %d) FROM %s AS old WHERE %s) FROM %s", verdict, Updated, s.table.SQL(), match, from)
	if len(s.updatedColumns()) == 0 {
		return judge
	}
	return fmt.Sprintf(`
		WITH pgpour_done AS (%s RETURNING new.pgpour_row)
		SELECT pgpour_row, %d FROM pgpour_done
		UNION ALL
		%s WHERE (SELECT count(*) FROM pgpour_done) < %d AND new.pgpour_row NOT IN (TABLE pgpour_done)`,
		s.update(from, fmt.Sprintf("%s AND %s = %d", match, verdict, Updated)), Updated, judge, n)
}
