// Package idmap translates a stream's old ids to new ones, in little memory.
//
// Each row has a slot: its place among the ids that were reserved for the
// stream, from 0. Where the old ids are integers that lie close together, that
// is the distance from the least of them. Otherwise it is the row's position.
package idmap

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/ledger"
)

// None stands for no slot.
const None = -1

// A Map knows the old ids that a stream has brought so far, and each one's slot.
type Map struct {
	ledger.Reservation
	ranges ranges

	Taken  SlotSet
	hashed *hashTable // nil when a slot is the distance from Origin
}

// The reasons why an id gets no slot.
var (
	ErrRepeated = errors.New("an earlier row has the same id")
	ErrStray    = errors.New("it is not an integer within the range of the stream's other ids")
)

// New returns an empty map for a stream of at most so many rows. Seq is nil if
// they keep their ids. The caller closes the map.
func New(entry *ledger.Stream, seq *catalog.Sequence, rows int64) (_ *Map, err error) {
	m := &Map{Reservation: entry.Reservation}
	if seq != nil {
		m.ranges = newRanges(m.Reservation, seq.Increment)
	}
	if m.Origin == nil {
		m.hashed, err = newHashTable(rows)
	}
	return m, err
}

// Add gives a slot to the id of the row at position, from 0.
func (m *Map) Add(old []byte, position int64) (slot int64, err error) {
	if m.hashed != nil {
		slot, err = position, m.hashed.add(old, position)
	} else if at := m.distance(old); at == None {
		err = ErrStray
	} else if m.Taken.Has(at) {
		err = ErrRepeated
	} else {
		slot = at
	}
	if err != nil {
		return None, err
	}
	m.Taken.Add(slot)
	return slot, nil
}

// Find returns the slot of an id that was added, or None.
func (m *Map) Find(old []byte) (int64, error) {
	if m.hashed != nil {
		return m.hashed.find(old)
	}
	if slot := m.distance(old); slot != None && m.Taken.Has(slot) {
		return slot, nil
	}
	return None, nil
}

func (m *Map) distance(old []byte) int64 {
	id, err := strconv.ParseInt(string(old), 10, 64)
	if err != nil || id < *m.Origin || uint64(id-*m.Origin) >= uint64(m.Slots) {
		return None
	}
	return id - *m.Origin
}

// NewID returns the id that is reserved for a slot.
func (m *Map) NewID(slot int64) int64 { return m.ranges.id(slot) }

// Mark tells a stream's new ids from those of another stream or run. It stays the same as they grow.
func Mark(entry *ledger.Stream) uint64 {
	first, _ := slices.BinarySearch(newRanges(entry.Reservation, 1).starts, entry.Slots)
	return ledger.Hash(entry.TargetName, fmt.Sprint(entry.FirstIDs[:first]))
}

// ranges are those of a reservation's ids.
type ranges struct {
	firstIDs, starts []int64 // the first id and the first slot of each
	total, increment int64
}

func newRanges(r ledger.Reservation, increment int64) ranges {
	all := ranges{firstIDs: r.FirstIDs, increment: increment}
	for _, n := range r.IDCounts {
		all.starts, all.total = append(all.starts, all.total), all.total+n
	}
	return all
}

func (r *ranges) id(slot int64) int64 {
	i, exact := slices.BinarySearch(r.starts, slot)
	if !exact {
		i--
	}
	return r.firstIDs[i] + (slot-r.starts[i])*r.increment
}

// Close removes the map's temporary file. The map may be nil.
func (m *Map) Close() {
	if m != nil && m.hashed != nil {
		m.hashed.close()
	}
}
