package write

import (
	"bytes"
	"context"
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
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
