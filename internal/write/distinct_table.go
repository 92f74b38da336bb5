package write

import (
	"bytes"
	"hash/maphash"
)

// A keyTable holds a candidate for each of some keys. Unlike a map it takes no
// allocation for a key, and nothing in it needs the collector's attention.
type keyTable struct {
	candidates []candidate
	ends       []uint32 // of their keys
	keys       []byte
	slots      []uint32 // a candidate's place from 1, or 0; at most half are taken
}

// These bound a keyTable to about 30 MB.
const (
	mostKeys     = 1 << 19
	mostKeyBytes = 12 << 20
)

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
	slot := t.slot(key)
	if isNew = *slot == 0; isNew {
		t.keys = append(t.keys, key...)
		t.candidates, t.ends = append(t.candidates, candidate{}), append(t.ends, uint32(len(t.keys)))
		*slot = uint32(len(t.candidates))
	}
	return &t.candidates[*slot-1], isNew
}

func (t *keyTable) slot(key []byte) *uint32 {
	for at := maphash.Bytes(keySeed, key); ; at++ {
		if slot := &t.slots[at&uint64(len(t.slots)-1)]; *slot == 0 || bytes.Equal(t.key(int(*slot-1)), key) {
			return slot
		}
	}
}

func (t *keyTable) grow() {
	t.slots = make([]uint32, max(4*len(t.slots), 1<<10))
	room := len(t.slots) / 2
	t.candidates, t.ends = append(make([]candidate, 0, room), t.candidates...), append(make([]uint32, 0, room), t.ends...)
	for i := range t.candidates {
		*t.slot(t.key(i)) = uint32(i + 1)
	}
}

func (t *keyTable) clear() {
	clear(t.slots)
	t.candidates, t.ends, t.keys = t.candidates[:0], t.ends[:0], t.keys[:0]
}
