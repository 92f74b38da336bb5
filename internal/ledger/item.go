package ledger

import (
	"encoding/binary"
	"errors"
)

// An Item is what a stream's inventory knows of one source row.
type Item struct {
	Key   ItemKey
	State State
	// Aside is true if the source's latest change to the row was set aside as bad.
	Aside bool
	// Target is the row's key in the table if that is one integer, and otherwise a hash of it.
	Target int64
	// Source is a digest of the source's row, and Stored one of what the table got.
	Source uint64
	Stored uint32
	// Version is a digest of what shows that the row has changed, or 0 if nothing does.
	Version uint32
	// Kept is for a key that is no integer: its fields in binary, or the text of the id that the row matched.
	Kept string
}

// An ItemKey is a source row's key: an integer, with a zero Hash, or else 128 bits of a hash.
type ItemKey struct {
	Hash   uint64
	Number int64
}

// A State says what became of a source row. The ledger stores its number.
type State uint8

// The states.
const (
	Unknown  State = iota
	Inserted       // the table's row is the migration's
	Merged         // it was merged into a row that was there
	Matched        // a row that was there stands for it
	Skipped
	Rejected
	Released // the source has deleted it, and its row was left to the application
	Gone     // the source has deleted it
	Awaited  // it has an id, and is yet to be written; never stored
)

// InTable reports whether the row's values were written.
func (s State) InTable() bool { return s == Inserted || s == Merged }

// Borrows reports whether a row that it did not insert may stand for it.
func (s State) Borrows() bool { return s == Merged || s == Matched || s == Skipped }

// Settled reports whether the source's row needs nothing more, as long as it stays the same.
func (s State) Settled() bool { return s == Inserted || s.Borrows() }

// An encoded item starts with its state and these flags. Integers follow as
// differences from the item before.
const (
	stateBits = 1<<4 - 1

	isAside    = 1 << 4
	isHashed   = 1 << 5
	hasVersion = 1 << 6
	hasKept    = 1 << 7
)

func flagIf(set bool, flag byte) byte {
	if set {
		return flag
	}
	return 0
}

// encodeItems takes 15 bytes for a row whose old and new ids follow those before it.
func encodeItems(items []Item) []byte {
	block := make([]byte, 0, 20*len(items))
	var number, target int64
	for i := range items {
		it := &items[i]
		block = append(block, byte(it.State)|flagIf(it.Aside, isAside)|flagIf(it.Key.Hash != 0, isHashed)|
			flagIf(it.Version != 0, hasVersion)|flagIf(it.Kept != "", hasKept))
		if it.Key.Hash != 0 {
			block = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(block, it.Key.Hash), uint64(it.Key.Number))
		} else {
			block, number = binary.AppendVarint(block, it.Key.Number-number), it.Key.Number
		}
		block, target = binary.AppendVarint(block, it.Target-target), it.Target
		block = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(block, it.Source), it.Stored)
		if it.Version != 0 {
			block = binary.LittleEndian.AppendUint32(block, it.Version)
		}
		if it.Kept != "" {
			block = append(binary.AppendVarint(block, int64(len(it.Kept))), it.Kept...)
		}
	}
	return block
}

var errDamaged = errors.New("a block of pgpour.stream_block is damaged")

// decodeItems calls each with the items of a block. The item is valid during the call.
func decodeItems(block []byte, each func(*Item)) error {
	r := blockReader{rest: block}
	var it Item
	for number := int64(0); len(r.rest) > 0; {
		flags := r.take(1)[0]
		it = Item{State: State(flags & stateBits), Aside: flags&isAside != 0, Target: it.Target}
		if flags&isHashed != 0 {
			it.Key = ItemKey{binary.LittleEndian.Uint64(r.take(8)), int64(binary.LittleEndian.Uint64(r.take(8)))}
		} else {
			number += r.varint()
			it.Key.Number = number
		}
		it.Target += r.varint()
		digests := r.take(12)
		it.Source, it.Stored = binary.LittleEndian.Uint64(digests), binary.LittleEndian.Uint32(digests[8:])
		if flags&hasVersion != 0 {
			it.Version = binary.LittleEndian.Uint32(r.take(4))
		}
		if flags&hasKept != 0 {
			it.Kept = string(r.take(r.varint()))
		}
		if r.short || it.State == Unknown || it.State >= Awaited {
			return errDamaged
		}
		each(&it)
	}
	return nil
}

// A blockReader gives zeros once it has fallen short.
type blockReader struct {
	rest  []byte
	short bool
}

func (r *blockReader) take(n int64) (taken []byte) {
	if n < 0 || n > int64(len(r.rest)) {
		r.short = true
		return make([]byte, 12)
	}
	taken, r.rest = r.rest[:n], r.rest[n:]
	return taken
}

func (r *blockReader) varint() int64 {
	value, n := binary.Varint(r.rest)
	r.rest, r.short = r.rest[max(n, 0):], r.short || n <= 0
	return value
}
