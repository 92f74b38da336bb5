package idmap

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pgpour/pgpour/internal/ledger"
)

// Exceptions holds a whole stream's ledger.Exceptions. Each that is added
// takes 12 bytes and its id's text. The zero value is empty.
type Exceptions struct {
	stretches map[int64]*exceptionStretch
}

// An exceptionStretch has the exceptions among stretchSlots slots, in order.
type exceptionStretch struct {
	rows []exception
	ids  []byte
}

type exception struct {
	place      uint16 // of its slot in the stretch
	matched    bool
	start, end uint32 // of the matched row's id, in ids
}

func (s *exceptionStretch) search(slot int64) (int, bool) {
	return slices.BinarySearchFunc(s.rows, uint16(slot%stretchSlots), func(e exception, place uint16) int { return cmp.Compare(e.place, place) })
}

func (s *exceptionStretch) id(e exception) []byte {
	if !e.matched {
		return nil
	}
	return s.ids[e.start:e.end:e.end]
}

// Add notes a slot that the set lacks, with the id of the row that it matched, or nil.
func (set *Exceptions) Add(slot int64, id []byte) {
	if set.stretches == nil {
		set.stretches = map[int64]*exceptionStretch{}
	}
	s := set.stretches[slot/stretchSlots]
	if s == nil {
		s = &exceptionStretch{ids: []byte{}} // an empty id is not nil
		set.stretches[slot/stretchSlots] = s
	}
	at, _ := s.search(slot)
	s.rows = slices.Insert(s.rows, at, exception{uint16(slot % stretchSlots), id != nil, uint32(len(s.ids)), uint32(len(s.ids) + len(id))})
	s.ids = append(s.ids, id...)
}

// AddAll goes by rising slots, so that add mostly appends.
func (set *Exceptions) AddAll(more ledger.Exceptions) {
	for _, slot := range slices.Sorted(maps.Keys(more)) {
		set.Add(slot, more[slot])
	}
}

// TakeFrom adds what other has, and empties it as it goes.
func (set *Exceptions) TakeFrom(other *Exceptions) {
	for n, s := range other.stretches {
		for _, e := range s.rows {
			set.Add(n*stretchSlots+int64(e.place), s.id(e))
		}
		delete(other.stretches, n)
	}
}

// Get returns what Add was told of a slot, which may be None.
func (set *Exceptions) Get(slot int64) (id []byte, excepted bool) {
	if s := set.stretches[slot/stretchSlots]; s != nil && slot != None {
		if at, found := s.search(slot); found {
			return s.id(s.rows[at]), true
		}
	}
	return nil, false
}
