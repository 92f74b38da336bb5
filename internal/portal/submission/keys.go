package submission

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
)

// keys are those of a file's rows, in 16 bytes a row.
//
// They are noted as converted, since 7 and 007 may be one key, and as written,
// since a row with a bad value has no converted key.
type keys []keyHash

// keyHash is 96 bits of a key's hash, and the index of its row.
type keyHash struct {
	high       uint64
	low, index uint32
}

func (k *keys) add(key []byte, index int64) {
	hash := xxh3.Hash128(key)
	*k = append(*k, keyHash{hash.Hi, uint32(hash.Lo), uint32(index)})
}

// addWritten notes a row's key, which is in those of its cells, unless one is empty.
func (k *keys) addWritten(row []record.Value, cells []int, index int64) {
	key := make([]byte, 0, 128)
	for _, at := range cells {
		if len(bytes.TrimSpace(row[at].Data)) == 0 || row[at].Kind == record.Fault {
			return
		}
		key = append(append(key, row[at].Data...), 0)
	}
	k.add(key, index)
}

// appendComparable appends a field in a form that equal values share.
func appendComparable(dst []byte, t *catalog.Type, field record.Field) []byte {
	const scale = 4 + 6 // where a numeric says how many decimals it shows
	switch {
	case t.Name == "citext":
		return append(append(dst, field[:4]...), bytes.ToLower(field.Value())...)
	case t.OID == pgtype.NumericOID && len(field) > scale:
		return append(append(dst, field[:scale]...), field[scale+2:]...)
	}
	return append(dst, field...)
}

// repeated marks, by index, all rows whose key another has, or returns nil.
// None of them is spared, since only their sender knows which is right.
func repeated(rows int64, forms ...keys) (marked []bool) {
	order := func(a, b keyHash) int {
		if a.high != b.high {
			return cmp.Compare(a.high, b.high)
		}
		return cmp.Compare(a.low, b.low)
	}
	for _, k := range forms {
		slices.SortFunc(k, order)
		for i := 1; i < len(k); i++ {
			a, b := k[i-1], k[i]
			if order(a, b) == 0 {
				if marked == nil {
					marked = make([]bool, rows)
				}
				marked[a.index], marked[b.index] = true, true
			}
		}
	}
	return marked
}
