package upload

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/write"
)

// keys finds the rows of a file that share a key, in 16 bytes a row.
type keys struct {
	seen []keyed
	buf  []byte
}

// keyed is 96 bits of a key's hash, and the place of its row.
type keyed struct {
	high       uint64
	low, place uint32
}

// add notes the key, as converted, of each row that has one.
func (k *keys) add(o write.Outcome) {
	var at []int
	for _, c := range o.Plan.Key {
		at = append(at, slices.Index(o.Batch.Layout.Columns, c))
	}
	for row := 0; len(at) > 0 && row < len(o.Verdicts); row++ {
		if o.Batch.Bad[row] != nil {
			continue
		}
		k.buf = k.buf[:0]
		for i, c := range o.Plan.Key {
			field := o.Batch.Tuple(row).Field(at[i])
			if c.Type.Name == "citext" {
				field = append(field[:4:4], bytes.ToLower(field.Value())...)
			}
			k.buf = append(k.buf, field...)
		}
		hash := xxh3.Hash128(k.buf)
		k.seen = append(k.seen, keyed{hash.Hi, uint32(hash.Lo), uint32(o.Batch.Start) + uint32(row)})
	}
}

// repeated returns the places of all rows whose key another has. None of them
// is spared, since only their sender knows which is right.
func (k *keys) repeated() map[int64]bool {
	order := func(a, b keyed) int {
		if a.high != b.high {
			return cmp.Compare(a.high, b.high)
		}
		return cmp.Compare(a.low, b.low)
	}
	slices.SortFunc(k.seen, order)
	places := map[int64]bool{}
	for i := 1; i < len(k.seen); i++ {
		if a, b := k.seen[i-1], k.seen[i]; order(a, b) == 0 {
			places[int64(a.place)], places[int64(b.place)] = true, true
		}
	}
	return places
}
