package idmap

import "slices"

// A SlotSet takes a bit for each slot, and nothing for a block that is full.
type SlotSet []block

const blockSlots = 1 << 12

type block struct {
	count int
	bits  *[blockSlots / 64]uint64
}

// Add adds a slot that the set lacks.
func (s *SlotSet) Add(slot int64) {
	for int64(len(*s)) <= slot/blockSlots {
		*s = append(*s, block{})
	}
	at := &(*s)[slot/blockSlots]
	if at.bits == nil {
		at.bits = new([blockSlots / 64]uint64)
	}
	at.bits[slot%blockSlots/64] |= 1 << (slot % 64)
	at.count++
	if at.count == blockSlots {
		at.bits = nil
	}
}

// Has reports whether the slot, which may be None, was added.
func (s SlotSet) Has(slot int64) bool {
	if slot < 0 || slot/blockSlots >= int64(len(s)) {
		return false
	}
	at := s[slot/blockSlots]
	return at.count == blockSlots || at.bits != nil && at.bits[slot%blockSlots/64]&(1<<(slot%64)) != 0
}

// Clone returns a set that later additions do not change.
func (s SlotSet) Clone() SlotSet {
	s = slices.Clone(s)
	for i, at := range s {
		if at.bits != nil {
			s[i].bits = new(*at.bits)
		}
	}
	return s
}
