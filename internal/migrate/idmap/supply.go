package idmap

import (
	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/sequence"
)

// A Supply gives new ids to the rows that a stream has gained. An old id that has a slot
// gets that slot's. The others get the reserved ids that follow all those in use.
type Supply struct {
	entry    *ledger.Stream
	sequence *catalog.Sequence
	furthest int64 // of the ids in use
	ranges   ranges
	next     int64 // the slot to give out, once Short has found it
}

// NewSupply returns the supply of a stream. Call Used with each id that a row has, and then Short.
func NewSupply(entry *ledger.Stream, seq *catalog.Sequence) *Supply {
	s := &Supply{entry: entry, sequence: seq, furthest: sequence.Outset(seq)}
	if len(entry.FirstIDs) > 0 {
		s.furthest = entry.FirstIDs[0] - seq.Increment
	}
	return s
}

// Used takes note of an id that a row has.
func (s *Supply) Used(id int64) {
	if sequence.Before(s.sequence, s.furthest, id) {
		s.furthest = id
	}
}

// HasSlot reports whether an old id has a new one waiting for it.
func (s *Supply) HasSlot(old ledger.ItemKey) bool {
	origin := s.entry.Origin
	return origin != nil && old.Hash == 0 && old.Number >= *origin && uint64(old.Number-*origin) < uint64(s.entry.Slots)
}

// Short returns how many ids must be added to the entry, for so many rows that have no slot.
func (s *Supply) Short(rows int64) int64 {
	s.ranges, s.next = newRanges(s.entry.Reservation, s.sequence.Increment), 0
	for i, first := range s.entry.FirstIDs {
		if !sequence.Before(s.sequence, s.furthest, first) {
			s.next = s.ranges.starts[i] + min((s.furthest-first)/s.sequence.Increment+1, s.entry.IDCounts[i])
		}
	}
	if s.entry.Origin != nil {
		s.next = max(s.next, s.entry.Slots)
	}
	return max(s.next+rows-s.ranges.total, 0)
}

// Take returns the new id for an old one that has none. Short must have returned 0.
func (s *Supply) Take(old ledger.ItemKey) int64 {
	if s.HasSlot(old) {
		return s.ranges.id(old.Number - *s.entry.Origin)
	}
	s.next++
	return s.ranges.id(s.next - 1)
}
