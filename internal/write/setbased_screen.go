package write

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/session"
)

// A few bad rows should not cost a whole batch its fast paths. Screening asks
// which rows a constraint is likely to refuse, and leaves those, with the other
// rows of their keys, for the row-wise strategy. It is only a forecast: a bad row
// that it misses fails the attempt, and a good one that it names is written.

// canScreen reports whether the columns can be sent to a query that sees them as
// a constraint would.
func canScreen(p *Plan, numbers []int16) bool {
	return len(numbers) > 0 && !p.anyOf(numbers, func(c *catalog.Column) bool {
		return c == nil || p.place(c) < 0 || c.Wire().ArrayOID == 0 || c.OwnCollation
	})
}

// screenedKeys returns the foreign keys whose parents screening can look for.
func screenedKeys(p *Plan) []catalog.ForeignKey {
	return slices.DeleteFunc(slices.Clone(p.table.ForeignKeys), func(k catalog.ForeignKey) bool {
		return k.SelfRef || !k.CanSearch || !k.SameTypes || !canScreen(p, k.Columns)
	})
}

// screenSQL returns the query for the places, from 0, of those among n rows that
// fail a check or lack a parent, and the columns whose arrays are its parameters.
func screenSQL(p *Plan, keys []catalog.ForeignKey, n int) (sql string, columns []*catalog.Column) {
	var failures []string
	var read []int16
	for _, check := range p.checks {
		failures, read = append(failures, "("+check.SQL+") IS FALSE"), append(read, check.Columns...)
	}
	for _, k := range keys {
		failures, read = append(failures, orphanSQL(p, k)), append(read, k.Columns...)
	}
	for _, number := range slices.Compact(slices.Sorted(slices.Values(read))) {
		columns = append(columns, p.table.Numbered(number))
	}
	return fmt.Sprintf("SELECT pgpour_row FROM %s WHERE %s", numbered(columns, n), strings.Join(failures, " OR ")), columns
}

// orphanSQL returns the condition that the row new has no parent by a key.
func orphanSQL(p *Plan, k catalog.ForeignKey) string {
	child := phrase.List(k.Columns, func(number int16) string { return "new." + p.table.Numbered(number).SQL() })
	parent := phrase.List(k.ParentColumns, func(name string) string { return "p." + session.Identifier(name) })
	return fmt.Sprintf("ROW(%[1]s) IS NOT NULL AND NOT EXISTS (SELECT FROM %s AS p WHERE (%s) = (%[1]s) OFFSET 0)", child, k.Parent, parent)
}

// failing returns those of rows that fail one of the plan's checks, or lack a
// parent for one of keys.
func failing(ctx context.Context, m *merge, rows []int32, keys []catalog.ForeignKey) (failed []int32, err error) {
	if len(rows) == 0 || len(m.plan.checks)+len(keys) == 0 {
		return nil, nil
	}
	sql, columns := screenSQL(m.plan, keys, len(rows))
	_, err = m.tx.Binary(ctx, sql, arrays(m.batch, rows, m.plan.places(columns)), func(values [][]byte) {
		failed = append(failed, rows[integer(values[0])])
	})
	return failed, err
}

// suspects marks, by row, those that are likely to be refused. Nil marks none.
type suspects []bool

// screen finds the suspects of a batch, whose keys may be nil.
func screen(ctx context.Context, m *merge, keys *keyIndex) (suspects, error) {
	m.took(Screen)
	m.found.screened = true
	rows := m.undecidedRows()
	failed, err := failing(ctx, m, rows, screenedKeys(m.plan))
	s := make(suspects, len(m.verdicts))
	for _, row := range failed {
		s[row] = true
	}
	for _, row := range rows {
		for at, field := range m.batch.Tuple(int(row)).All() {
			if field.Value() == nil && m.plan.layout.Columns[at].NotNull && !m.batch.Absent(int(row)).Has(at) {
				s[row] = true
			}
		}
	}
	if err == nil && keys != nil && s.inHotKey(keys) {
		return nil, errRepeats
	}
	return s, err
}

func (s suspects) has(row int32) bool { return s != nil && s[row] }

func (s suspects) in(keys *keyIndex, g group) bool {
	return slices.ContainsFunc(keys.entries[g.start:g.end], func(e keyEntry) bool { return s[e.row] })
}

// without returns the groups that have no suspect row.
func (s suspects) without(keys *keyIndex, groups []group) []group {
	if s == nil {
		return groups
	}
	return slices.DeleteFunc(slices.Clone(groups), func(g group) bool { return s.in(keys, g) })
}

// inHotKey reports whether the row-wise strategy would meet a key so often that
// the batch had better be divided: see mostRepeats.
func (s suspects) inHotKey(keys *keyIndex) bool {
	var steps int
	for _, g := range keys.groups {
		n := int(g.end - g.start)
		if n > mostRepeats && s.in(keys, g) {
			steps += n * n
		}
	}
	return steps > mostRepeats*len(s)
}

// screenable reports whether the set-based strategy can leave out a row that is refused so.
func screenable(p *Plan, r refusal) bool {
	return p.uses(Screen) && (r.State == session.NoDataFound ||
		r.State == session.NotNullViolation && p.place(p.table.Column(r.Column)) >= 0 ||
		slices.ContainsFunc(p.checks, func(c catalog.Check) bool { return c.Name == r.Constraint }) ||
		slices.ContainsFunc(p.selfReferences, func(k selfReference) bool { return k.name == r.Constraint }) ||
		slices.ContainsFunc(screenedKeys(p), func(k catalog.ForeignKey) bool { return k.Name == r.Constraint }))
}

// worthScreening reports whether screening might have spared an attempt its error.
func worthScreening(err error) bool {
	return errors.Is(err, errOrphan) || errors.Is(err, errCheckFailed) ||
		slices.Contains([]string{session.NotNullViolation, session.CheckViolation, session.ForeignKeyViolation}, session.State(err))
}
