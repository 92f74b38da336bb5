package write

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source/temp"
)

// Under row security the server uses no index for an equality that is not leakproof, so
// a probe scans the table. A key map spares the later batches that scan. It is no evidence:
// a row is checked where the map has it, and a key that the map lacks is inserted, which the
// unique index refuses if it was stored after all.

// A keyMap has the hash and location of each key that one scan saw, in a temporary
// file. It is safe for concurrent use.
type keyMap struct {
	mu    sync.Mutex
	asked bool
	scan  string // the query that filled it
	file  *temp.File
	size  int64
}

const mapEntrySize = 8 + len(location{})

// ready fills the map if that is worth it for a probe of n keys, and reports whether it is filled.
func (k *keyMap) ready(ctx context.Context, m *merge, n int) (bool, error) {
	defer m.countScan(time.Now())
	k.mu.Lock()
	defer k.mu.Unlock()
	scan, first := mapKeysSQL(m.plan.Target), !k.asked
	k.asked = true
	if scan == k.scan || first && n < leastForRange { // so few keys may be all that there are
		return scan == k.scan, nil
	}
	k.close()
	k.asked = true
	file, err := temp.New()
	if err != nil {
		return false, err
	}
	k.file = file
	out := bufio.NewWriterSize(file, 1<<16)
	err = m.search(ctx, true, scan, nil, func(values [][]byte) {
		if values[1] != nil {
			hash := binary.BigEndian.Uint64(values[1]) ^ m.plan.hashBytes(values[2:])
			_, _ = out.Write(append(binary.BigEndian.AppendUint64(out.AvailableBuffer(), hash), values[0]...)) // Flush tells
			k.size += int64(mapEntrySize)
		}
	})
	if err := errors.Join(err, out.Flush()); err != nil {
		return false, err
	}
	k.scan = scan
	return true, nil
}

// mapKeysSQL returns the query for each stored key's location, its hash as in hashSQL, and its bytewise columns.
func mapKeysSQL(t *Target) string {
	items := []string{"old.ctid", hashOf(t, t.storedTerm)}
	for i, c := range t.Key {
		items = append(items, phrase.When(t.bytewise(i), stored(c))+phrase.When(!t.bytewise(i), "NULL"))
	}
	return fmt.Sprintf("SELECT %s FROM %s AS old WHERE true%s", strings.Join(items, ", "), t.table.SQL(), t.andCovered())
}

// add notes keys that are stored at no known location.
func (k *keyMap) add(hashes []uint64) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.scan == "" {
		return nil
	}
	entries := make([]byte, len(hashes)*mapEntrySize)
	for i, hash := range hashes {
		binary.BigEndian.PutUint64(entries[i*mapEntrySize:], hash)
	}
	n, err := k.file.WriteAt(entries, k.size)
	k.size += int64(n)
	return err
}

// find returns the location of each of the hashes that the map has.
func (k *keyMap) find(hashes []uint64) (map[uint64]location, error) {
	const filterBits = 1 << 20
	filter, sought := make([]uint64, filterBits/64), make(map[uint64]bool, len(hashes))
	for _, hash := range hashes {
		filter[hash%filterBits/64] |= 1 << (hash % 64)
		sought[hash] = true
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	found, block := make(map[uint64]location, len(hashes)), make([]byte, 4096*mapEntrySize)
	for at := int64(0); at < k.size; at += int64(len(block)) {
		n, err := k.file.ReadAt(block, at)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		for entry := range slices.Chunk(block[:n], mapEntrySize) {
			if hash := binary.BigEndian.Uint64(entry); filter[hash%filterBits/64]&(1<<(hash%64)) != 0 && sought[hash] {
				found[hash] = location(entry[8:])
			}
		}
	}
	return found, nil
}

func (k *keyMap) close() {
	if k.file != nil {
		_ = k.file.Close() // a temporary file
	}
	k.asked, k.scan, k.file, k.size = false, "", nil, 0
}

// readMapped is match for the rows that are still where the key map has them. It
// calls isNew with each group whose key the map lacks.
func (r prober) readMapped(ctx context.Context, groups []group, more []string, each func(at int, values [][]byte), isNew func(at int, hash uint64)) error {
	ready, err := r.keyMap.ready(ctx, r.merge, len(groups))
	if !ready {
		return err
	}
	r.took(KeyMap)
	hashes, err := r.hashesOf(ctx, groups)
	if err != nil {
		return err
	}
	locations, err := r.keyMap.find(hashes)
	if err != nil {
		return err
	}
	var located []group
	var places []int
	var fields []byte
	for at, hash := range hashes {
		switch l, known := locations[hash]; {
		case !known:
			isNew(at, hash)
		case l != location{}:
			located, places, fields = append(located, groups[at]), append(places, at), record.AppendField(fields, l[:])
		}
	}
	if len(located) == 0 {
		return nil
	}
	ctids := session.Param{OID: pgtype.TIDArrayOID, Data: append(session.ArrayHeader(nil, pgtype.TIDOID, len(located)), fields...)}
	_, err = r.tx.Binary(ctx, mappedSQL(r.plan, more, len(located)), append(r.keyArrays(located), ctids), func(values [][]byte) {
		each(places[integer(values[0])], values[1:])
	})
	return err
}

func (r prober) hashesOf(ctx context.Context, groups []group) ([]uint64, error) {
	if r.keys.hashes == nil {
		return r.keys.hash(ctx, r.merge, groups)
	}
	hashes := make([]uint64, len(groups))
	for at, g := range groups {
		hashes[at] = r.keys.hashes[r.keys.firstRow(g)]
	}
	return hashes, nil
}

// mappedSQL is matchSQL for n keys that come with their locations.
func mappedSQL(p *Plan, more []string, n int) string {
	match := p.termsMatch()
	if !p.computesKey() { // comparing bytes is far cheaper
		incoming := phrase.List(p.Key, func(c *catalog.Column) string { return "new." + c.SQL() })
		match = fmt.Sprintf("ROW(%s)::record *= ROW(%s)::record OR %s", phrase.List(p.Key, stored), incoming, match)
	}
	return fmt.Sprintf(`
		SELECT old.* FROM (SELECT generate_series(0, %d) AS pgpour_row, %s, %s AS pgpour_at) AS new, LATERAL (
			SELECT %s FROM %s AS old WHERE old.ctid = new.pgpour_at AND ((%s)%s) IS TRUE OFFSET 0) AS old`,
		n-1, unnested(p.Key), unnest(len(p.Key)), strings.Join(slices.Concat([]string{"new.pgpour_row"}, more, []string{"old.ctid"}), ", "),
		p.table.SQL(), match, p.andCovered())
}

// checksNewKeys reports whether each key that is taken for a new one is put to a unique index at once.
func (p *Plan) checksNewKeys() bool {
	return p.OnMissing == InsertMissing && !p.index.Deferrable && !p.takesTurns() && p.formerRows().is == ""
}

// countScan notes the time of a scan, which a smaller batch would take as long over.
func (m *merge) countScan(began time.Time) { m.scanning += time.Since(began) }
