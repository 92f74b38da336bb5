package text

import (
	"encoding/binary"
	"math/bits"
)

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// A Pair is two bytes to search for, each repeated through a word.
type Pair struct{ a, b uint64 }

// NewPair returns the pair of a and b.
func NewPair(a, b byte) Pair { return Pair{ones * uint64(a), ones * uint64(b)} }

// In returns the index of the first of word's eight bytes that is one of the
// pair or a control character, or else 8. It is small enough to be inlined.
func (p Pair) In(word []byte) int {
	w := binary.LittleEndian.Uint64(word)
	x, y := w^p.a, w^p.b
	return bits.TrailingZeros64(((x-ones)&^x|(y-ones)&^y|(w-ones*' ')&^w)&highs) >> 3
}

// Find returns the index of the first byte from data[i] on that is a, b or a
// control character, or else len(data). It looks at eight bytes at a time,
// which for values of a few words beats both a byte loop and bytes.IndexByte.
func Find(data []byte, i int, a, b byte) int {
	for pair := NewPair(a, b); i+8 <= len(data); i += 8 {
		if n := pair.In(data[i : i+8]); n < 8 {
			return i + n
		}
	}
	for i < len(data) && data[i] != a && data[i] != b && data[i] >= ' ' {
		i++
	}
	return i
}
