package write

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"slices"
)

// A keyTable holds a candidate for each of some keys. Unlike a map it takes no
// allocation for a key, and nothing in it needs the collector's attention.
type keyTable struct {
	candidates []candidate
	ends       []uint32 // of their keys
	keys       []byte
	// A slot has a candidate's place from 1, below some bits of its key's hash, or is 0. At most half are taken.
	slots []uint32
}

// These bound a keyTable to about 30 MB.
const (
	mostKeys     = 1 << 19
	mostKeyBytes = 12 << 20
)

// placeMask is the part of a slot that has the place.
const placeMask = 2*mostKeys - 1

var keySeed = maphash.MakeSeed()

func (t *keyTable) full() bool { return len(t.candidates) >= mostKeys || len(t.keys) >= mostKeyBytes }

func (t *keyTable) key(i int) []byte {
	if i == 0 {
		return t.keys[:t.ends[0]]
	}
	return t.keys[t.ends[i-1]:t.ends[i]]
}

// find returns a key's candidate, which is valid until the next call. It adds one if there is none.
func (t *keyTable) find(key []byte) (c *candidate, isNew bool) {
	if len(t.slots) <= 2*len(t.candidates) {
		t.grow()
	}
	slot, tag := t.slot(key)
	if isNew = *slot == 0; isNew {
		t.keys = append(t.keys, key...)
		t.candidates, t.ends = append(t.candidates, candidate{}), append(t.ends, uint32(len(t.keys)))
		*slot = tag | uint32(len(t.candidates))
	}
	return &t.candidates[*slot&placeMask-1], isNew
}

// slot returns the one that a key has or would take, and the key's bits for it.
func (t *keyTable) slot(key []byte) (slot *uint32, tag uint32) {
	at := maphash.Bytes(keySeed, key)
	for tag = uint32(at>>16) &^ placeMask; ; at++ {
		slot = &t.slots[at&uint64(len(t.slots)-1)]
		if *slot == 0 || *slot&^placeMask == tag && bytes.Equal(t.key(int(*slot&placeMask-1)), key) {
			return slot, tag
		}
	}
}

// inOrder returns the candidates in the order of their rows. The table must then be cleared.
func (t *keyTable) inOrder() []candidate {
	slices.SortFunc(t.candidates, func(a, b candidate) int { return cmp.Compare(a.row, b.row) })
	return t.candidates
}

func (t *keyTable) grow() {
	t.slots = make([]uint32, max(4*len(t.slots), 1<<10))
	room := len(t.slots) / 2
	t.candidates, t.ends = append(make([]candidate, 0, room), t.candidates...), append(make([]uint32, 0, room), t.ends...)
	for i := range t.candidates {
		slot, tag := t.slot(t.key(i))
		*slot = tag | uint32(i+1)
	}
}

func (t *keyTable) clear() {
	clear(t.slots)
	t.candidates, t.ends, t.keys = t.candidates[:0], t.ends[:0], t.keys[:0]
}
