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
	blocks map[int64]*exceptionBlock
}

// An exceptionBlock has the exceptions among blockSlots slots, in order.
type exceptionBlock struct {
	rows []exception
	ids  []byte
}

type exception struct {
	place      uint16 // of its slot in the block
	matched    bool
	start, end uint32 // of the matched row's id, in ids
}

func (s *exceptionBlock) search(slot int64) (int, bool) {
	return slices.BinarySearchFunc(s.rows, uint16(slot%blockSlots), func(e exception, place uint16) int { return cmp.Compare(e.place, place) })
}

func (s *exceptionBlock) id(e exception) []byte {
	if !e.matched {
		return nil
	}
	return s.ids[e.start:e.end:e.end]
}

// Add notes a slot that the set lacks, with the id of the row that it matched, or nil.
func (set *Exceptions) Add(slot int64, id []byte) {
	if set.blocks == nil {
		set.blocks = map[int64]*exceptionBlock{}
	}
	s := set.blocks[slot/blockSlots]
	if s == nil {
		s = &exceptionBlock{ids: []byte{}} // an empty id is not nil
		set.blocks[slot/blockSlots] = s
	}
	at, _ := s.search(slot)
	s.rows = slices.Insert(s.rows, at, exception{uint16(slot % blockSlots), id != nil, uint32(len(s.ids)), uint32(len(s.ids) + len(id))})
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
	for n, s := range other.blocks {
		for _, e := range s.rows {
			set.Add(n*blockSlots+int64(e.place), s.id(e))
		}
		delete(other.blocks, n)
	}
}

// Get returns what Add was told of a slot, which may be None.
func (set *Exceptions) Get(slot int64) (id []byte, excepted bool) {
	if s := set.blocks[slot/blockSlots]; s != nil && slot != None {
		if at, found := s.search(slot); found {
			return s.id(s.rows[at]), true
		}
	}
	return nil, false
}
