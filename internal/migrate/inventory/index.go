// Package inventory finds the items of a stream's inventory by their keys, in a few
// megabytes of memory whatever their number. The rest lives in temporary files.
package inventory

import (
	"encoding/binary"
	"fmt"
	"iter"

	"github.com/pgpour/pgpour/internal/ledger"
)

// An Entry is an item, and whether the source still has its row.
type Entry struct {
	ledger.Item
	Seen bool
}

// Settled reports whether the source's row was dealt with as it was last seen.
func (e *Entry) Settled() bool { return e.State.Settled() && !e.Aside }

// InSource reports whether the source had the row when it was last dealt with.
func (e *Entry) InSource() bool { return e.State != ledger.Gone && e.State != ledger.Released }

// An Index holds the latest entry for each key. Integer keys that lie close together
// are places in an array, so that reading them in order is quick. Others are hashed.
//
// After a failure its answers are wrong, so ask Err before anything is done about them.
type Index struct {
	dense       *cells
	origin, end int64 // the key of its first cell, and how many are in use
	denseKeys   int64

	hashed     *cells
	bits       uint // it has 2 to that power
	hashedKeys int64

	kept     *cells // the bytes of the entries' Kept, each after its length
	keptSize int64
	err      error
}

// A cell has a state and flags, and then these. A hashed one ends with its key.
const (
	storedAt, targetAt, sourceAt, versionAt, keptAt = 4, 8, 16, 24, 28
	cellSize, keySize                               = 32, 16

	aside, seen = 1, 2
	// keptUnit is the size of the cells that hold Kept.
	keptUnit = 32
	// slack is how far a key may be from the others and count as close, beside the gaps among them.
	slack = 1 << 16
)

// New returns an empty index, which the caller closes.
func New() *Index {
	x := &Index{bits: 4, keptSize: 1}
	x.dense, x.hashed, x.kept = newCells(cellSize, 9, &x.err), x.newHashed(), newCells(keptUnit, 7, &x.err)
	return x
}

func (x *Index) newHashed() *cells { return newCells(cellSize+keySize, 4, &x.err) }

// Len returns the number of keys.
func (x *Index) Len() int64 { return x.denseKeys + x.hashedKeys }

// Err returns the first failure of a temporary file. The index may be nil.
func (x *Index) Err() error {
	if x != nil && x.err != nil {
		return fmt.Errorf("use a temporary file: %w", x.err)
	}
	return nil
}

// find returns a key's cell, or nil.
func (x *Index) find(key ledger.ItemKey, write bool) []byte {
	if at := key.Number - x.origin; key.Hash == 0 && uint64(at) < uint64(x.end) {
		if cell := x.dense.at(at, write); cell[0] != 0 {
			return cell
		}
	}
	if x.hashedKeys > 0 {
		if cell := x.probe(key, write); cell[0] != 0 {
			return cell
		}
	}
	return nil
}

// probe returns the hashed cell that has a key, or the free one where it belongs.
func (x *Index) probe(key ledger.ItemKey, write bool) []byte {
	const golden = 0x9e3779b97f4a7c15
	for i := int64((key.Hash ^ uint64(key.Number)) * golden >> (64 - x.bits)); ; i = (i + 1) & (1<<x.bits - 1) {
		if cell := x.hashed.at(i, false); cell[0] == 0 || keyIn(cell) == key {
			return x.hashed.at(i, write)
		}
	}
}

func keyIn(cell []byte) ledger.ItemKey {
	return ledger.ItemKey{Hash: binary.LittleEndian.Uint64(cell[cellSize:]), Number: int64(binary.LittleEndian.Uint64(cell[cellSize+8:]))}
}

// add returns a free cell for a key that has none.
func (x *Index) add(key ledger.ItemKey) []byte {
	if key.Hash == 0 && x.denseKeys == 0 {
		x.origin = key.Number &^ (slack - 1)
	}
	if at := key.Number - x.origin; key.Hash == 0 && uint64(at) < uint64(4*x.denseKeys+slack) {
		x.denseKeys, x.end = x.denseKeys+1, max(x.end, at+1)
		return x.dense.at(at, true)
	}
	if x.hashedKeys++; x.hashedKeys*2 > 1<<x.bits {
		x.grow()
	}
	cell := x.probe(key, true)
	binary.LittleEndian.PutUint64(cell[cellSize:], key.Hash)
	binary.LittleEndian.PutUint64(cell[cellSize+8:], uint64(key.Number))
	return cell
}

// grow doubles the hashed cells. A key's place comes from the top of its hash, so
// both arrays are gone through in order.
func (x *Index) grow() {
	old, n := x.hashed, int64(1)<<x.bits
	defer old.close()
	x.hashed, x.bits = x.newHashed(), x.bits+1
	for i := range n {
		if cell := old.at(i, false); cell[0] != 0 {
			copy(x.probe(keyIn(cell), true), cell)
		}
	}
}

// Get returns a key's entry, whose state is ledger.Unknown if it has none.
func (x *Index) Get(key ledger.ItemKey) Entry { return x.read(key, x.find(key, false)) }

// See is Get, and then marks the entry as seen.
func (x *Index) See(key ledger.ItemKey) Entry {
	cell := x.find(key, true)
	e := x.read(key, cell)
	if cell != nil {
		cell[1] |= seen
	}
	return e
}

// SeeVersion marks an entry as seen, and reports true, if it was not yet and is settled with this version, which is not 0.
func (x *Index) SeeVersion(key ledger.ItemKey, version uint32) bool {
	cell := x.find(key, true)
	if cell == nil || version == 0 || cell[1] != 0 || !ledger.State(cell[0]).Settled() || binary.LittleEndian.Uint32(cell[versionAt:]) != version {
		return false
	}
	cell[1] |= seen
	return true
}

func (x *Index) read(key ledger.ItemKey, cell []byte) (e Entry) {
	e.Key = key
	if cell == nil {
		return e
	}
	e.State, e.Aside, e.Seen = ledger.State(cell[0]), cell[1]&aside != 0, cell[1]&seen != 0
	e.Target, e.Source = int64(binary.LittleEndian.Uint64(cell[targetAt:])), binary.LittleEndian.Uint64(cell[sourceAt:])
	e.Stored, e.Version = binary.LittleEndian.Uint32(cell[storedAt:]), binary.LittleEndian.Uint32(cell[versionAt:])
	if at := binary.LittleEndian.Uint32(cell[keptAt:]); at != 0 {
		e.Kept = x.readKept(int64(at))
	}
	return e
}

// Put stores an entry, whose state must not be ledger.Unknown, and returns the state of the one that it replaces.
func (x *Index) Put(it *ledger.Item, isSeen bool) (was ledger.State) {
	cell := x.find(it.Key, true)
	if cell == nil {
		cell = x.add(it.Key)
	}
	was, cell[0], cell[1] = ledger.State(cell[0]), byte(it.State), 0
	if it.Aside {
		cell[1] |= aside
	}
	if isSeen {
		cell[1] |= seen
	}
	binary.LittleEndian.PutUint64(cell[targetAt:], uint64(it.Target))
	binary.LittleEndian.PutUint64(cell[sourceAt:], it.Source)
	binary.LittleEndian.PutUint32(cell[storedAt:], it.Stored)
	binary.LittleEndian.PutUint32(cell[versionAt:], it.Version)
	binary.LittleEndian.PutUint32(cell[keptAt:], x.keep(it.Kept))
	return was
}

// keep stores a text, and returns its place, or 0 for "".
func (x *Index) keep(text string) uint32 {
	if text == "" {
		return 0
	}
	at := x.keptSize
	for rest := append(binary.LittleEndian.AppendUint32(nil, uint32(len(text))), text...); len(rest) > 0; x.keptSize++ {
		rest = rest[copy(x.kept.at(x.keptSize, true), rest):]
	}
	return uint32(at)
}

func (x *Index) readKept(at int64) string {
	first := x.kept.at(at, false)
	size, text := int(binary.LittleEndian.Uint32(first)), append([]byte(nil), first[4:]...)
	for len(text) < size {
		at++
		text = append(text, x.kept.at(at, false)...)
	}
	return string(text[:size])
}

// All yields the entries: those of close integers last, and rising.
// No key may be added meanwhile.
func (x *Index) All() iter.Seq[Entry] { return x.without(0) }

// Unseen is All for the entries that are not marked as seen, with close integers falling.
func (x *Index) Unseen() iter.Seq[Entry] { return x.without(seen) }

func (x *Index) without(flag byte) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for i := int64(0); x.hashedKeys > 0 && i < 1<<x.bits; i++ {
			if cell := x.hashed.at(i, false); cell[0] != 0 && cell[1]&flag == 0 && !yield(x.read(keyIn(cell), cell)) {
				return
			}
		}
		for i := range x.end {
			if flag == seen {
				i = x.end - 1 - i
			}
			if cell := x.dense.at(i, false); cell[0] != 0 && cell[1]&flag == 0 && !yield(x.read(ledger.ItemKey{Number: x.origin + i}, cell)) {
				return
			}
		}
	}
}

// Rest frees most of the index's memory, until it is used again. It may be nil.
func (x *Index) Rest() {
	if x == nil {
		return
	}
	for _, c := range []*cells{x.dense, x.hashed, x.kept} {
		c.rest()
	}
}

// Close removes the temporary files. The index may be nil.
func (x *Index) Close() {
	if x != nil {
		for _, c := range []*cells{x.dense, x.hashed, x.kept} {
			c.close()
		}
	}
}
