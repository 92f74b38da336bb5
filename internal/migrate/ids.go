package migrate

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/pgpour/pgpour/internal/ledger"
)

// An idMap knows the old ids that a stream has brought so far, and each one's slot.
type idMap struct {
	ledger.Reservation
	mark      uint64 // tells these new ids from those of another stream or run
	increment int64
	starts    []int64 // the first slot of each range

	taken  slotSet
	hashed *hashTable // nil when a slot is the distance from Origin
}

// The reasons why an id gets no slot.
var (
	errRepeatedID = errors.New("an earlier row has the same id")
	errStrayID    = errors.New("it is not an integer within the range of the stream's other ids")
)

func newIDMap(s *stream) (_ *idMap, err error) {
	m := &idMap{Reservation: s.entry.Reservation, mark: hashOf(s.entry.TargetName, fmt.Sprint(s.entry.FirstIDs))}
	if s.renumbers() {
		m.increment = s.idColumn.Sequence.Increment
	}
	var start int64
	for _, n := range m.IDCounts {
		m.starts, start = append(m.starts, start), start+n
	}
	if m.Origin == nil {
		m.hashed, err = newHashTable(s.census.rows)
	}
	return m, err
}

// add gives a slot to the id of the row at position, from 0.
func (m *idMap) add(old []byte, position int64) (slot int64, err error) {
	if m.hashed != nil {
		slot, err = position, m.hashed.add(old, position)
	} else if slot = m.distance(old); slot == none {
		err = errStrayID
	} else if m.taken.has(slot) {
		err = errRepeatedID
	}
	if err != nil {
		return none, err
	}
	m.taken.add(slot)
	return slot, nil
}

// find returns the slot of an id that was added, or none.
func (m *idMap) find(old []byte) (int64, error) {
	if m.hashed != nil {
		return m.hashed.find(old)
	}
	if slot := m.distance(old); slot != none && m.taken.has(slot) {
		return slot, nil
	}
	return none, nil
}

func (m *idMap) distance(old []byte) int64 {
	id, err := strconv.ParseInt(string(old), 10, 64)
	if err != nil || id < *m.Origin || uint64(id-*m.Origin) >= uint64(m.Slots) {
		return none
	}
	return id - *m.Origin
}

// newID returns the id that is reserved for a slot.
func (m *idMap) newID(slot int64) int64 {
	i, exact := slices.BinarySearch(m.starts, slot)
	if !exact {
		i--
	}
	return m.FirstIDs[i] + (slot-m.starts[i])*m.increment
}

func (m *idMap) close() {
	if m != nil && m.hashed != nil {
		m.hashed.close()
	}
}
