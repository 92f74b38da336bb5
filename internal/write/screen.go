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
// rows of their keys, for the general path. It is only a forecast: a bad row
// that it misses fails the attempt, and a good one that it names is written.

// errOrderShows means that a row which screening left for last had to come sooner.
var errOrderShows = errors.New("a row was written out of order")

// screens reports whether the columns can be sent to a query that sees them as
// a constraint would.
func (p *Plan) screens(numbers []int16) bool {
	return len(numbers) > 0 && !p.anyOf(numbers, func(c *catalog.Column) bool {
		return c == nil || p.place(c) < 0 || c.Wire().ArrayOID == 0 || c.OwnCollation
	})
}

// screenedKeys returns the foreign keys whose parents screening can look for.
func (p *Plan) screenedKeys() []catalog.ForeignKey {
	return slices.DeleteFunc(slices.Clone(p.table.ForeignKeys), func(k catalog.ForeignKey) bool {
		return !k.CanSearch || !k.SameTypes || !p.screens(k.Columns)
	})
}

// screenSQL returns the query for the places, from 0, of those among n rows that
// fail a check or lack a parent, and the columns whose arrays are its parameters.
func (p *Plan) screenSQL(keys []catalog.ForeignKey, n int) (sql string, columns []*catalog.Column) {
	var failures []string
	var read []int16
	for _, check := range p.checks {
		failures, read = append(failures, "("+check.SQL+") IS FALSE"), append(read, check.Columns...)
	}
	for _, k := range keys {
		child := phrase.List(k.Columns, func(number int16) string { return "new." + p.table.Numbered(number).SQL() })
		parent := phrase.List(k.ParentColumns, func(name string) string { return "p." + session.Identifier(name) })
		failures = append(failures, fmt.Sprintf("ROW(%[1]s) IS NOT NULL AND NOT EXISTS (SELECT FROM %s AS p WHERE (%s) = (%[1]s) OFFSET 0)", child, k.Parent, parent))
		read = append(read, k.Columns...)
	}
	for _, number := range slices.Compact(slices.Sorted(slices.Values(read))) {
		columns = append(columns, p.table.Numbered(number))
	}
	return fmt.Sprintf("SELECT pgpour_row FROM (SELECT generate_series(0, %d) AS pgpour_row, %s) AS new WHERE %s",
		n-1, unnested(columns), strings.Join(failures, " OR ")), columns
}

// failing returns those of rows that fail one of the plan's checks, or lack a
// parent for one of keys.
func (m *merge) failing(ctx context.Context, rows []int32, keys []catalog.ForeignKey) (failed []int32, err error) {
	if len(rows) == 0 || len(m.checks)+len(keys) == 0 {
		return nil, nil
	}
	sql, columns := m.screenSQL(keys, len(rows))
	places := make([]int, len(columns))
	for i, c := range columns {
		places[i] = m.place(c)
	}
	_, err = m.tx.Binary(ctx, sql, m.arrays(m.batch, rows, places), func(values [][]byte) {
		failed = append(failed, rows[integer(values[0])])
	})
	return failed, err
}

// screen marks the rows that are likely to be refused.
func (m *merge) screen(ctx context.Context) error {
	m.took(Screen)
	rows := m.undecidedRows()
	failed, err := m.failing(ctx, rows, m.screenedKeys())
	m.suspect = make([]bool, len(m.verdicts))
	for _, row := range failed {
		m.suspect[row] = true
	}
	for _, row := range rows {
		for at, field := range m.batch.Tuple(int(row)).All() {
			if field.Value() == nil && m.layout.Columns[at].NotNull && !m.batch.Absent(int(row)).Has(at) {
				m.suspect[row] = true
			}
		}
	}
	if err == nil && m.keys != nil && m.busyKeySuspected() {
		return errSurprise
	}
	return err
}

func (m *merge) suspected(row int32) bool { return m.suspect != nil && m.suspect[row] }

func (m *merge) hasSuspect(g group) bool {
	return slices.ContainsFunc(m.keys.entries[g.start:g.end], func(e keyEntry) bool { return m.suspected(e.row) })
}

// unsuspected returns the groups that have no suspect row.
func (m *merge) unsuspected(groups []group) []group {
	if m.suspect == nil {
		return groups
	}
	return slices.DeleteFunc(slices.Clone(groups), m.hasSuspect)
}

// busyKeySuspected reports whether the general path would meet a key so often
// that the batch had better be divided: see mostRepeats.
func (m *merge) busyKeySuspected() bool {
	var steps int
	for _, g := range m.keys.groups {
		if n := int(g.end - g.start); n > mostRepeats && m.hasSuspect(g) {
			steps += n * n
		}
	}
	return steps > mostRepeats*len(m.verdicts)
}

// applyRest takes the rows that the fast paths left through the general path.
// That is out of input order, so it must not show.
func (m *merge) applyRest(ctx context.Context) error {
	if !slices.Contains(m.verdicts, undecided) {
		return nil
	}
	rows := m.undecidedRows()
	if err := m.applyGeneral(ctx, int64(len(m.verdicts))); err != nil {
		return err
	}
	insertsShow := m.insertOrderShows()
	writesShow := slices.ContainsFunc(m.table.Indexes, func(i catalog.Index) bool {
		return (i.Unique || i.Exclusion) && (m.index == nil || i.Name != m.index.Name)
	})
	for _, row := range rows {
		v := m.verdicts[row]
		if v == Inserted && insertsShow || (v == Inserted || v == Updated) && writesShow ||
			v == Rejected && slices.Contains([]string{session.UniqueViolation, session.ExclusionViolation}, session.State(m.problems[int(row)])) {
			return errOrderShows
		}
	}
	return nil
}

// foresees reports whether the fast paths can leave a row that is refused so.
func (p *Plan) foresees(r refusal) bool {
	return p.uses(Screen) && (r.State == session.NoDataFound ||
		r.State == session.NotNullViolation && p.place(p.table.Column(r.Column)) >= 0 ||
		slices.ContainsFunc(p.checks, func(c catalog.Check) bool { return c.Name == r.Constraint }) ||
		slices.ContainsFunc(p.screenedKeys(), func(k catalog.ForeignKey) bool { return k.Name == r.Constraint }))
}

// worthScreening reports whether screening might have spared an attempt its error.
func worthScreening(err error) bool {
	return errors.Is(err, errOrphan) || errors.Is(err, errFails) ||
		slices.Contains([]string{session.NotNullViolation, session.CheckViolation, session.ForeignKeyViolation}, session.State(err))
}
