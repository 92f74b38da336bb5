package text

import (
	"encoding/binary"
	"math/bits"
)

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// Find returns the index of the first byte from data[i] on that is a, b or a
// control character, or else len(data). It looks at eight bytes at a time,
// which for values of a few words beats both a byte loop and bytes.IndexByte.
func Find(data []byte, i int, a, b byte) int {
	for as, bs := ones*uint64(a), ones*uint64(b); i+8 <= len(data); i += 8 {
		w := binary.LittleEndian.Uint64(data[i:])
		x, y := w^as, w^bs
		if found := ((x-ones)&^x | (y-ones)&^y | (w-ones*' ')&^w) & highs; found != 0 {
			return i + bits.TrailingZeros64(found)>>3
		}
	}
	for i < len(data) && data[i] != a && data[i] != b && data[i] >= ' ' {
		i++
	}
	return i
}
