package submission

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source/temp"
	"github.com/pgpour/pgpour/internal/write"
)

// keys are those of a file's rows, in 16 bytes a row. All but the latest are kept
// in a temporary file, until they are discarded.
//
// They are noted as converted, since 7 and 007 may be one key, and as written,
// since a row with a bad value has no converted key.
type keys struct {
	latest []byte
	file   *temp.File
	size   int64 // of the file
	err    error // the first in writing it
}

// keyHash is 96 bits of a key's hash, and the index of its row.
type keyHash struct {
	high       uint64
	low, index uint32
}

const (
	hashSize = 16
	// keysInMemory is about how many bytes of hashes are held at a time.
	keysInMemory = 4 << 20
)

func (k *keys) add(key []byte, index int64) {
	hash := xxh3.Hash128(key)
	k.latest = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(k.latest, hash.Hi), hash.Lo<<32|uint64(index))
	if len(k.latest) < keysInMemory {
		return
	}
	if k.file == nil && k.err == nil {
		k.file, k.err = temp.New()
	}
	if k.err == nil {
		_, k.err = k.file.Write(k.latest)
	}
	k.size, k.latest = k.size+int64(len(k.latest)), k.latest[:0]
}

// discard forgets all keys.
func (k *keys) discard() {
	if k.file != nil {
		_ = k.file.Close() // nothing in it is needed
	}
	*k = keys{}
}

// share appends to dst the hashes that fall to one of several shares.
func (k *keys) share(dst []keyHash, share, shares uint64) ([]keyHash, error) {
	take := func(hashes []byte) {
		for hash := range slices.Chunk(hashes, hashSize) {
			high, rest := binary.LittleEndian.Uint64(hash), binary.LittleEndian.Uint64(hash[8:])
			if high%shares == share {
				dst = append(dst, keyHash{high, uint32(rest >> 32), uint32(rest)})
			}
		}
	}
	take(k.latest)
	block := make([]byte, min(k.size, keysInMemory/64))
	for at := int64(0); at < k.size && k.err == nil; at += int64(len(block)) {
		_, k.err = k.file.ReadAt(block, at)
		take(block)
	}
	return dst, k.err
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

// addBatch notes the keys of a batch's rows, as the table compares them.
func (k *keys) addBatch(ctx context.Context, sess *session.Session, o write.Outcome) error {
	if !o.Plan.FoldsKeys() {
		k.addConverted(o)
		return nil
	}
	var rows []int32
	for row, v := range o.Verdicts {
		if v != write.Rejected { // or it may be the key that the server refuses
			rows = append(rows, int32(row))
		}
	}
	if len(rows) == 0 {
		return nil
	}
	return sess.PeekWith(ctx, write.Reading, func(tx *session.Tx) error {
		return o.Plan.ReadKeys(ctx, tx, o.Batch, rows, func(row int, key []byte) { k.add(key, o.Batch.Start+int64(row)) })
	})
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

// sharedKeys has, by the index of a row, a number that it has in common with the rows of the same key, or 0.
type sharedKeys []uint32

func (s sharedKeys) of(index int64) uint32 {
	if index >= int64(len(s)) {
		return 0
	}
	return s[index]
}

// join gives rows one number, which is that of any that has one already.
func (s sharedKeys) join(rows []keyHash) {
	number := rows[0].index + 1
	for _, row := range rows {
		number = cmp.Or(s[row.index], number)
	}
	for _, row := range rows {
		s[row.index] = number
	}
}

// repeated marks all rows whose key another has, or returns nil.
// None of them is spared, since only their sender knows which is right.
func repeated(rows int64, forms ...*keys) (marked sharedKeys, err error) {
	order := func(a, b keyHash) int {
		if a.high != b.high {
			return cmp.Compare(a.high, b.high)
		}
		return cmp.Compare(a.low, b.low)
	}
	var hashes []keyHash
	for _, k := range forms {
		shares := uint64(k.size/keysInMemory + 1)
		for share := range shares {
			if hashes, err = k.share(hashes[:0], share, shares); err != nil {
				return nil, fmt.Errorf("keep the file's keys: %w", err)
			}
			slices.SortFunc(hashes, order)
			for first, end := 0, 0; first < len(hashes); first = end {
				for end < len(hashes) && order(hashes[first], hashes[end]) == 0 {
					end++
				}
				if end == first+1 {
					continue
				}
				if marked == nil {
					marked = make(sharedKeys, rows)
				}
				marked.join(hashes[first:end])
			}
		}
	}
	return marked, nil
}
