package write

import (
	"context"
	"fmt"

	"github.com/pgpour/pgpour/internal/phrase"
)

const (
	errMissed = obstacle("a trigger leaves rows out, or other sessions keep changing them")
	errUnique = obstacle("an update changes a value that must be unique")
)

// update updates those of rows that need it, and gives all their verdict. Their
// keys are distinct, and in the table.
func update(ctx context.Context, m *merge, rows []int32) (err error) {
	for try := 0; len(rows) > 0 && err == nil; try++ {
		if try == 3 || try > 0 && m.plan.uses(Observe) { // a trigger must not fire twice
			return errMissed
		}
		rows, err = updateOnce(ctx, m, m.sql, rows)
		if m.plan.History != nil && len(rows) > 0 && err == nil {
			correcting := m.sql
			correcting.corrects = true
			rows, err = updateOnce(ctx, m, correcting, rows)
		}
	}
	return err
}

// updateOnce returns the rows that it missed, because another session had changed
// or deleted them meanwhile.
func updateOnce(ctx context.Context, m *merge, sql statements, rows []int32) (missed []int32, err error) {
	var more []extra
	locations := m.locations
	if m.locations != nil {
		more, m.locations = []extra{locationColumn(m.locations)}, nil
		m.located = Located{locations}
	}
	from, params, err := m.send(ctx, rows, more...)
	if err != nil {
		return nil, err
	}
	inTime, err := m.deadline.beforeWrite(ctx, m.tx)
	if err != nil {
		return nil, err
	}
	others, moved := make(map[int32]Verdict), false
	_, err = m.tx.Binary(ctx, setUpdateSQL(sql, from, inTime, len(rows), more != nil), params, func(values [][]byte) {
		if values[0] == nil {
			m.own.scans, moved = m.own.scans+integer(values[1]), integer(values[1]) < 0
			return
		}
		v := undecided
		if values[1] != nil {
			v = Verdict(integer(values[1]))
		}
		others[int32(integer(values[0]))] = v
	})
	if err != nil {
		return nil, fmt.Errorf("update rows: %w", err)
	}
	if moved {
		return nil, errMoved
	}
	updated, left := searches(m.sql)
	for _, row := range rows {
		v, listed := others[row]
		scans := left
		if !listed {
			v, scans = Updated, updated
			m.own.changed++
		}
		if locations == nil || locations[row] == (location{}) {
			m.own.scans += scans
		}
		switch {
		case v == unwritable:
			return nil, errUnique
		case v == undecided:
			missed = append(missed, row)
		case m.verdicts[row] == undecided: // a folded row has its verdict
			m.verdicts[row] = v
		}
	}
	return missed, nil
}

// searches returns how often setUpdateSQL's statement searches the table for a row that
// comes with no location, if it updates the row and if it leaves it.
func searches(s statements) (updated, left int64) {
	switch {
	case len(s.plan.updatedColumns()) == 0:
		return 0, 1
	case !hasLocations(s.plan.table) && guardUpdate(s).was != "":
		return 2, 2
	}
	return 1, 2
}

// seemsOneRow keeps every row, though the planner expects next to none. It charges a policy's
// subqueries again for each row that it expects, and would sooner scan the table.
const seemsOneRow = " WHERE new.pgpour_row + 0 = new.pgpour_row AND new.pgpour_row * 1 = new.pgpour_row"

// setUpdateSQL returns the statement that updates those of n rows that need
// it. Of each of the others it yields the number and the verdict, or NULL for a missed
// row. The rows are read a second time only if there are such. InTime is a further
// condition, or "". Located rows bring their locationColumn. With a guard, a row with no
// number has the sum of what that returned, or -1 if a guarded column has moved.
func setUpdateSQL(s statements, from, inTime string, n int, located bool) string {
	table, match, verdict := s.plan.table, s.plan.keysMatch(), s.verdict(s.plan.unique)
	rows := func(filter string) string { return from + filter }
	if hasLocations(table) {
		// That leaves the planner one way to find the row, whatever its statistics say. Under
		// row security it goes by a ctid only if that is a plain column.
		where := fmt.Sprintf("(SELECT ctid FROM %s AS old WHERE %s)", table.SQL(), match)
		if located {
			where = fmt.Sprintf("coalesce(new.pgpour_ctid, %s)", where)
		}
		rows = func(filter string) string {
			return fmt.Sprintf("(SELECT new.*, %s AS pgpour_at FROM %s%s OFFSET 0) AS new", where, from, filter)
		}
		if f := s.plan.formerRows(); s.plan.SoftDelete != nil && f.is != "" {
			match = fmt.Sprintf("%s AND (true%s OR %s)", s.plan.termsMatch(), s.plan.andCovered(), f.is)
		}
		// The slot may have been given to another row, so the key is checked too, in a
		// form that no index can serve.
		match = fmt.Sprintf("old.ctid = new.pgpour_at AND (%s) IS TRUE", match)
	}
	verdicts := fmt.Sprintf("SELECT new.pgpour_row, (SELECT nullif(%s, %d) FROM %s AS old WHERE %s) FROM ", verdict, Updated, table.SQL(), match)
	if len(s.plan.updatedColumns()) == 0 {
		return verdicts + rows("")
	}
	guard := guardUpdate(s).sql(table, match)
	further := phrase.When(inTime != "", " AND "+inTime) + phrase.When(s.plan.uses(Observe), " AND "+usualPlansSQL)
	sent, due := rows(phrase.When(table.Restricted, seemsOneRow)), fmt.Sprintf("%s AND %s = %d%s", match, verdict, Updated, further)
	writes := fmt.Sprintf("pgpour_done AS (%s RETURNING new.pgpour_row%s)", s.update(sent, due), phrase.When(guard != "", ", "+guard+" AS guard"))
	if s.plan.History != nil && !s.corrects {
		closing, insert := s.nextVersion(sent, due)
		writes = fmt.Sprintf("%s, pgpour_next AS (%s)", closing, insert)
	}
	sql := fmt.Sprintf("WITH %s %s", writes,
		verdicts+rows(fmt.Sprintf(" WHERE (SELECT count(*) FROM pgpour_done) < %d AND new.pgpour_row NOT IN (SELECT pgpour_row FROM pgpour_done)", n)))
	return sql + phrase.When(guard != "", `
		UNION ALL SELECT NULL, CASE count(guard) WHEN count(*) THEN coalesce(sum(guard), 0)::int ELSE -1 END FROM pgpour_done`)
}
