package write

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/pgpour/pgpour/internal/record"
)

// A keyIndex holds a batch's rows by key. Sorting brings a key's rows
// together, shows which keys two batches share, and lets the server walk its
// index in order. It has its own copy of what is read in that order, since
// jumping among wide tuples would miss the processor's cache for each field.
type keyIndex struct {
	entries  []keyEntry // by key, then by row
	groups   []group    // one for each key, in order
	bytes    []byte     // where the keys lie
	versions []version  // by row, if the client compares the layout's --newer column

	// These are set by unite.
	hashes    []uint64         // by row
	spellings map[uint64]int32 // how many have each hash
	nullTerms bool             // an expression of the index is NULL for some key
}

type keyEntry struct {
	prefix     uint64 // the key's first bytes, which decide most comparisons
	start, end uint32
	row        int32
}

// A group is the stretch of entries that have one key.
type group struct{ start, end int32 }

// indexKeys indexes the given rows, none of which has a NULL as its whole key.
func indexKeys(p *Plan, b *record.Batch, rows []int32) *keyIndex {
	// An empty key must not be nil, which is NULL.
	x := &keyIndex{entries: make([]keyEntry, len(rows)), groups: make([]group, 0, len(rows)), bytes: []byte{}}
	values := make([][]byte, len(p.keyAt))
	if p.newerAt >= 0 && p.uses(ClientDrops) {
		x.versions = make([]version, len(b.Rows))
	}
	for i, row := range rows {
		tuple := b.Tuple(int(row))
		if x.versions != nil {
			x.versions[row] = versionOf(tuple.Field(p.newerAt).Value())
		}
		for k, at := range p.keyAt {
			values[k] = tuple.Field(at).Value()
		}
		start := len(x.bytes)
		x.bytes = appendKey(x.bytes, values)
		if i == 0 {
			x.bytes = slices.Grow(x.bytes, min(len(x.bytes), 64)*len(rows))
		}
		x.entries[i] = keyEntry{keyPrefix(x.bytes[start:]), uint32(start), uint32(len(x.bytes)), row}
	}
	x.sort()
	return x
}

// sort puts the entries in order, and groups them.
func (x *keyIndex) sort() {
	x.groups = x.groups[:0]
	slices.SortFunc(x.entries, func(a, b keyEntry) int {
		if a.prefix != b.prefix {
			return cmp.Compare(a.prefix, b.prefix)
		}
		return cmp.Or(bytes.Compare(x.key(a), x.key(b)), cmp.Compare(a.row, b.row))
	})
	for i, e := range x.entries {
		if i > 0 && e.prefix == x.entries[i-1].prefix && bytes.Equal(x.key(e), x.key(x.entries[i-1])) {
			x.groups[len(x.groups)-1].end++
		} else {
			x.groups = append(x.groups, group{int32(i), int32(i) + 1})
		}
	}
}

const nullSize = math.MaxUint32

// appendKey appends bytes that are equal only for equal values, and that sort
// much as an index on them does.
func appendKey(dst []byte, values [][]byte) []byte {
	if len(values) == 1 {
		return append(dst, values[0]...)
	}
	for _, v := range values {
		dst = append(append(dst, v...), 0)
	}
	for _, v := range values {
		size := uint32(len(v))
		if v == nil {
			size = nullSize
		}
		dst = binary.BigEndian.AppendUint32(dst, size)
	}
	return dst
}

// splitKey undoes appendKey, into as many values as it was given.
func splitKey(key []byte, values [][]byte) {
	if len(values) == 1 {
		values[0] = key
		return
	}
	sizes := key[len(key)-4*len(values):]
	for i := range values {
		size := binary.BigEndian.Uint32(sizes[4*i:])
		if size == nullSize {
			values[i], key = nil, key[1:]
		} else {
			values[i], key = key[:size], key[size+1:]
		}
	}
}

func keyPrefix(key []byte) uint64 {
	if len(key) >= 8 {
		return binary.BigEndian.Uint64(key)
	}
	var prefix uint64
	for i, b := range key {
		prefix |= uint64(b) << (56 - 8*i)
	}
	return prefix
}

func (x *keyIndex) key(e keyEntry) []byte { return x.bytes[e.start:e.end] }

func (x *keyIndex) groupKey(g group) []byte { return x.key(x.entries[g.start]) }

func (x *keyIndex) firstRow(g group) int32 { return x.entries[g.start].row }

func (x *keyIndex) version(row int32) version {
	if x.versions == nil {
		return version{}
	}
	return x.versions[row]
}

// find returns the place of key among groups, trying the place guess first.
func (x *keyIndex) find(groups []group, key []byte, guess int) (int, bool) {
	if guess < len(groups) && bytes.Equal(x.groupKey(groups[guess]), key) {
		return guess, true
	}
	prefix := keyPrefix(key)
	return slices.BinarySearchFunc(groups, key, func(g group, key []byte) int {
		e := x.entries[g.start]
		if e.prefix != prefix {
			return cmp.Compare(e.prefix, prefix)
		}
		return bytes.Compare(x.groupKey(g), key)
	})
}

// split parts the groups into those whose key is in none of the others, and
// the rest.
func (x *keyIndex) split(others []*keyIndex) (free, shared []group) {
	if x.hashes != nil {
		return x.splitByHash(others)
	}
	free = x.groups
	for _, other := range others {
		if len(free) == 0 || len(other.groups) == 0 ||
			bytes.Compare(x.groupKey(free[0]), other.groupKey(other.groups[len(other.groups)-1])) > 0 {
			continue
		}
		kept, theirs := make([]group, 0, len(free)), other.groups
		for _, g := range free {
			order := 1
			for len(theirs) > 0 {
				order = bytes.Compare(x.groupKey(g), other.groupKey(theirs[0]))
				if order <= 0 {
					break
				}
				theirs = theirs[1:]
			}
			if order == 0 {
				shared = append(shared, g)
			} else {
				kept = append(kept, g)
			}
		}
		free = kept
	}
	slices.SortFunc(shared, func(a, b group) int { return cmp.Compare(a.start, b.start) })
	return free, shared
}
