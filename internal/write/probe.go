package write

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/session"
)

// A storedRow is what a probe learns about a key.
type storedRow struct {
	version version
	ctid    [6]byte
	found   bool
	same    bool // the key's first incoming row would change nothing
}

// A version is a value of the --newer column.
type version struct {
	value   int64
	present bool
}

func versionOf(value []byte) version {
	if value == nil {
		return version{}
	}
	return version{integer(value), true}
}

func (v version) olderThan(stored version) bool {
	return stored.present && (!v.present || v.value < stored.value)
}

// byCtid reports whether updates find their rows by physical address.
func (p *Plan) byCtid() bool { return p.table.Kind == catalog.Ordinary && p.table.CanSelect }

// probeSQL returns the query for the stored keys of a batch, with more of
// their columns. Its parameters are the first and last key for a range, else an
// array for each column of the key.
func (p *Plan) probeSQL(more []*catalog.Column, byRange, locate bool) string {
	items := list(slices.Concat(p.Key, more), stored) + when(locate, ", old.ctid")
	query := fmt.Sprintf("SELECT %s FROM %s AS old WHERE ", items, p.table.SQL())
	switch {
	case byRange:
		return query + stored(p.Key[0]) + " BETWEEN $1 AND $2"
	case len(p.Key) == 1:
		// The subquery spares the planner an estimate for every element.
		return query + p.keyEquals(0, fmt.Sprintf("ANY ((SELECT $1)::%s[])", p.Key[0].Type.Bare))
	}
	// OFFSET keeps the planner from scanning a table that it believes empty.
	return fmt.Sprintf("SELECT old.* FROM %s, LATERAL (%s OFFSET 0) AS old", p.incomingKeys(), query+p.keysMatch())
}

// incomingKeys returns the subquery new over an array for each key column.
func (t *Target) incomingKeys() string {
	at := -1
	return "(SELECT " + list(t.Key, func(c *catalog.Column) string {
		at++
		return unnest(at) + when(!c.Type.Binary, "::"+c.Type.Bare) + " AS " + c.SQL()
	}) + ") AS new"
}

// dense reports whether the keys fill so much of their range that reading all
// of it is less work than finding each.
func (m *merge) dense(groups []group) bool {
	if !m.uses(RangeReadBack) {
		return false
	}
	// Negative numbers sort after the others as bytes.
	low, high := integer(m.keys.groupKey(groups[0])), integer(m.keys.groupKey(groups[len(groups)-1]))
	return low >= 0 && high >= low && (high-low)/2 < int64(len(groups))
}

// probe reads what the table holds for each of the groups. Where there is a
// version it settles nearly every row, so the other columns are read only for
// rows that have the stored version.
func (m *merge) probe(ctx context.Context, groups []group) ([]storedRow, error) {
	found := make([]storedRow, len(groups))
	judging := m.uses(ClientDrops) && !m.SkipKnown

	// Reading back what would seldom match byte for byte is wasted.
	compares := judging && !slices.ContainsFunc(m.columnsAt(m.compared), func(c *catalog.Column) bool { return !c.Type.Canonical() })
	var more []*catalog.Column
	switch {
	case judging && m.Newer != nil:
		more = []*catalog.Column{m.Newer}
	case compares:
		more = m.columnsAt(m.compared)
	}
	err := m.readBack(ctx, groups, more, func(at int, values [][]byte) {
		s := &found[at]
		s.found = true
		if m.locate {
			copy(s.ctid[:], values[len(more)])
		}
		if judging && m.Newer != nil {
			s.version = versionOf(values[0])
		} else if compares {
			s.same = m.sameAsStored(groups[at], values)
		}
	})
	if err != nil || !compares || m.Newer == nil {
		return found, err
	}

	var tied []group
	var places []int
	for at, g := range groups {
		if found[at].found && found[at].version == m.version(m.keys.firstRow(g)) {
			tied, places = append(tied, g), append(places, at)
		}
	}
	return found, m.readBack(ctx, tied, m.columnsAt(m.compared), func(at int, values [][]byte) {
		found[places[at]].same = m.sameAsStored(tied[at], values)
	})
}

// readBack calls each with the place of every group whose key is stored, and
// the stored values of more columns, followed by the ctid if that is wanted.
func (m *merge) readBack(ctx context.Context, groups []group, more []*catalog.Column, each func(at int, values [][]byte)) error {
	if len(groups) == 0 {
		return nil
	}
	var params []session.Param
	byRange := m.dense(groups)
	if byRange {
		m.took(RangeReadBack)
		for _, g := range []group{groups[0], groups[len(groups)-1]} {
			params = append(params, session.Param{OID: m.Key[0].Type.OID, Data: m.keys.groupKey(g)})
		}
	} else {
		rows := make([]int32, len(groups))
		for i, g := range groups {
			rows[i] = m.keys.firstRow(g)
		}
		params = m.arrays(m.batch, rows, m.keyAt)
	}

	var key []byte
	next := 0
	_, err := m.tx.Binary(ctx, m.probeSQL(more, byRange, m.locate), params, func(values [][]byte) {
		key = appendKey(key[:0], values[:len(m.Key)])
		if at, ok := m.keys.find(groups, key, next); ok {
			next = at + 1
			each(at, values[len(m.Key):])
		}
	})
	if err != nil {
		return fmt.Errorf("read the stored rows: %w", err)
	}
	return nil
}

// sameAsStored compares a group's first row with the stored values of the
// compared columns.
func (m *merge) sameAsStored(g group, stored [][]byte) bool {
	row := int(m.keys.firstRow(g))
	absent, next := m.batch.Absent(row), 0
	for at, field := range m.batch.Tuple(row).All() {
		if next == len(m.compared) || at != m.compared[next] {
			continue
		}
		if value := field.Value(); ((value == nil) != (stored[next] == nil) || !bytes.Equal(value, stored[next])) && !absent.Has(at) {
			return false
		}
		next++
	}
	return true
}
