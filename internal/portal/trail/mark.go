package trail

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/portal/change"
	"github.com/pgpour/pgpour/internal/portal/dataset"
)

// A mark is 48 bits of the hash of a row's name, and where in a set its change is.
// Eight more bits choose the bucket. These are stored, so none of this may change.
const (
	hashSize, markSize = 6, 10
	buckets            = 256
	numberBits         = 30 // and two for the action
)

// actions are by their number in a mark. Within one write, a later one happened later.
var actions = []change.Action{change.Delete, change.Update, change.Insert}

func appendMark(dst []byte, hash uint64, action change.Action, number int64) []byte {
	dst = binary.BigEndian.AppendUint64(dst, hash)[:len(dst)+hashSize]
	return binary.BigEndian.AppendUint32(dst, uint32(slices.Index(actions, action))<<numberBits|uint32(number))
}

func hashBytes(hash uint64) []byte { return binary.BigEndian.AppendUint64(nil, hash)[:hashSize] }

// placesOf returns where those of some marks that have a hash point, the latest first.
func placesOf(marks []byte, hash uint64) (places []uint32) {
	sought := hashBytes(hash)
	for mark := range slices.Chunk(marks, markSize) {
		if bytes.HasPrefix(mark, sought) {
			places = append(places, binary.BigEndian.Uint32(mark[hashSize:]))
		}
	}
	slices.Sort(places)
	slices.Reverse(places)
	return places
}

// A namer hashes what a dataset's rows are known by: their key or, if the fields do not
// show one, their values. It goes by the table's columns, so a row keeps its trail when
// its dataset or a field is renamed, and has one trail in all datasets of its table.
type namer struct {
	// keyed is true if rows are known by their key.
	keyed bool
	slots []string // for each field, what it holds; "" if that is not stored

	firstBucket int64
	constants   uint64
	parts       []namePart
}

type namePart struct {
	field int
	seed  uint64
	same  func([]byte) []byte // gives equal values one spelling
}

func namerOf(d *dataset.Dataset, org string) namer {
	if d.Shared {
		org = ""
	}
	n := namer{keyed: d.ShowsKey(), firstBucket: int64(xxh3.HashString(d.Table.SQL()+"\x00"+org) &^ (buckets - 1))}
	for i, f := range d.Fields {
		n.slots = append(n.slots, d.Holds(f))
		if f.Column != nil && (n.keyed && f.Key || !n.keyed && !unrecorded(d, f)) {
			n.parts = append(n.parts, namePart{i, xxh3.HashString(n.slots[i]), spellingOf(d.Table, f)})
		}
	}
	for column, value := range d.Options.Const {
		if !n.keyed || slices.Contains(d.Key(), d.Table.Column(column)) {
			n.constants += xxh3.HashStringSeed(value, xxh3.HashString(column))
		}
	}
	return n
}

// unrecorded reports whether a new row's record may lack what the server gives a field.
func unrecorded(d *dataset.Dataset, f *dataset.Field) bool {
	return len(d.Key()) == 0 && (f.Column.Default != "" || slices.Contains(d.Table.SetByTriggers, f.Column))
}

func spellingOf(table *catalog.Table, f *dataset.Field) func([]byte) []byte {
	ignoresCase := f.Type.Name == "citext" || f.Column.OwnCollation && slices.ContainsFunc(table.Indexes, func(index catalog.Index) bool {
		return slices.ContainsFunc(index.Keys, func(k catalog.IndexKey) bool { return k.Column == f.Column.Number && k.Ordered && !k.Bytewise })
	})
	switch {
	case f.Key && ignoresCase:
		return bytes.ToLower
	case f.Type.OID == pgtype.NumericOID:
		return withoutLastZeros
	}
	return func(value []byte) []byte { return value }
}

func withoutLastZeros(number []byte) []byte {
	if !bytes.ContainsRune(number, '.') {
		return number
	}
	return bytes.TrimSuffix(bytes.TrimRight(number, "0"), []byte("."))
}

// hash is a sum, in which the order of the fields does not count, nor a field that is NULL.
func (n namer) hash(values [][]byte) uint64 {
	sum := n.constants
	for _, p := range n.parts {
		if value := values[p.field]; value != nil {
			sum += xxh3.HashSeed(p.same(value), p.seed)
		}
	}
	return sum
}

func (n namer) hashOf(values change.Values) uint64 {
	texts := make([][]byte, len(values))
	for i, v := range values {
		if v != nil {
			texts[i] = append([]byte{}, *v...)
		}
	}
	return n.hash(texts)
}
