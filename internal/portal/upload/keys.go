package upload

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/write"
)

// keys are those of a file's rows, in 16 bytes a row.
//
// They are noted as converted, since 7 and 007 may be one key, and as written,
// since a row with a bad value has no converted key.
type keys []keyed

// keyed is 96 bits of a key's hash, and the place of its row.
type keyed struct {
	high       uint64
	low, place uint32
}

func (k *keys) add(key []byte, place int64) {
	hash := xxh3.Hash128(key)
	*k = append(*k, keyed{hash.Hi, uint32(hash.Lo), uint32(place)})
}

// addWritten notes a row's key, which is in those of its cells, unless one is empty.
func (k *keys) addWritten(row []record.Value, cells []int, place int64) {
	key := make([]byte, 0, 128)
	for _, at := range cells {
		if len(bytes.TrimSpace(row[at].Data)) == 0 || row[at].Kind == record.Fault {
			return
		}
		key = append(append(key, row[at].Data...), 0)
	}
	k.add(key, place)
}

// addConverted notes the key of each row of a batch that has one.
func (k *keys) addConverted(o write.Outcome) {
	var at []int
	for _, c := range o.Plan.Key {
		at = append(at, slices.Index(o.Batch.Layout.Columns, c))
	}
	var key []byte
	for row := 0; len(at) > 0 && row < len(o.Verdicts); row++ {
		if o.Batch.Bad[row] != nil {
			continue
		}
		key = key[:0]
		for i, c := range o.Plan.Key {
			key = appendComparable(key, c.Type, o.Batch.Tuple(row).Field(at[i]))
		}
		k.add(key, o.Batch.Start+int64(row))
	}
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

// repeated marks the places of all rows whose key another has, or returns nil.
// None of them is spared, since only their sender knows which is right.
func repeated(rows int64, forms ...keys) (places []bool) {
	order := func(a, b keyed) int {
		if a.high != b.high {
			return cmp.Compare(a.high, b.high)
		}
		return cmp.Compare(a.low, b.low)
	}
	for _, k := range forms {
		slices.SortFunc(k, order)
		for i := 1; i < len(k); i++ {
			if a, b := k[i-1], k[i]; order(a, b) == 0 {
				if places == nil {
					places = make([]bool, rows)
				}
				places[a.place], places[b.place] = true, true
			}
		}
	}
	return places
}
