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
// It returns those that need it but were missed, because another session had
// changed them meanwhile.
func (m *merge) updateRows(ctx context.Context, rows []int32, extras []extra, match string) (missed []int32, err error) {
	verdict := m.verdict(m.guarded)
	done := make([]bool, len(m.verdicts))
	if len(m.updatedColumns()) > 0 {
		from, params, err := m.ship(ctx, rows, extras)
		if err != nil {
			return nil, err
		}
		sql := m.update(from, fmt.Sprintf("%s AND %s = %d", match, verdict, Updated)) + " RETURNING new.pgpour_row"
		_, err = m.tx.Binary(ctx, sql, params, func(values [][]byte) {
			row := integer(values[0])
			done[row], m.verdicts[row] = true, Updated
		})
		if err != nil {
			return nil, fmt.Errorf("update rows: %w", err)
		}
	}
	rest := slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return done[row] })
	if len(rest) == 0 {
		return nil, nil
	}

	from, params, err := m.ship(ctx, rest, m.extras())
	if err != nil {
		return nil, err
	}
	judged := 0
	sql := fmt.Sprintf("SELECT new.pgpour_row, (SELECT %s FROM %s AS old WHERE %s) FROM %s", verdict, m.table.SQL(), m.keysMatch(), from)
	_, err = m.tx.Binary(ctx, sql, params, func(values [][]byte) {
		if values[1] == nil || Verdict(integer(values[1])) == unfit {
			return
		}
		judged++
		switch row, v := integer(values[0]), Verdict(integer(values[1])); {
		case v == Updated:
			missed = append(missed, int32(row))
		case m.verdicts[row] == undecided: // a folded row has its verdict
			m.verdicts[row] = v
		}
	})
	return missed, expect(len(rest), int64(judged), err)
}
