package write

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
)

// Some keys have several spellings, as Bob and BOB in citext, or 1.0 and 1.00. Equal
// bytes are then still equal keys, but only the server can tell that two keys differ.

// unite has the server say which of the keys are equal, and makes one group of each
// key's spellings. Comparing costs far more than hashing, so it compares only keys
// whose hashes agree.
func (x *keyIndex) unite(ctx context.Context, m *merge) error {
	m.took(Spellings)
	if x.hashes != nil || len(x.groups) == 0 {
		return nil // an earlier try has
	}
	hashes, err := x.hash(ctx, m, x.groups)
	if err != nil {
		return fmt.Errorf("hash the keys: %w", err)
	}
	spellings, byRow := make(map[uint64]int32, len(hashes)), make([]uint64, len(m.verdicts))
	for i, g := range x.groups {
		spellings[hashes[i]]++
		for _, e := range x.entries[g.start:g.end] {
			byRow[e.row] = hashes[i]
		}
	}
	if len(spellings) < len(x.groups) {
		alike := slices.DeleteFunc(slices.Clone(x.groups), func(g group) bool { return spellings[byRow[x.firstRow(g)]] == 1 })
		if err := x.respell(ctx, m, alike); err != nil {
			return fmt.Errorf("compare the keys: %w", err)
		}
	}
	x.hashes, x.spellings = byRow, spellings
	return nil
}

// hash returns, for each of the groups, a number that equal keys share.
func (x *keyIndex) hash(ctx context.Context, m *merge, groups []group) ([]uint64, error) {
	hashes, values := make([]uint64, len(groups)), make([][]byte, len(m.plan.Key))
	for at, g := range groups {
		splitKey(x.groupKey(g), values)
		hashes[at] = m.plan.hashBytes(values)
	}
	_, err := m.tx.Binary(ctx, hashSQL(m.plan.Target, len(groups)), prober{merge: m, keys: x}.keyArrays(groups), func(values [][]byte) {
		const arrayHeaderSize = 20
		for at, field := range record.Tuple(values[0][arrayHeaderSize-2:]).All() { // elements are laid out as fields are
			if hash := field.Value(); hash != nil {
				hashes[at] ^= binary.BigEndian.Uint64(hash)
			} else {
				x.nullTerms = true
			}
		}
	})
	return hashes, err
}

// hashBytes hashes those of a key's values that are equal only if their bytes are.
func (t *Target) hashBytes(values [][]byte) (hash uint64) {
	for i, value := range values {
		if t.bytewise(i) {
			hash = xxh3.HashSeed(value, hash)
		}
	}
	return hash
}

// hashSQL returns the query for an array of hashes of n keys, as far as their bytes do not tell.
func hashSQL(t *Target, n int) string {
	return fmt.Sprintf("SELECT ARRAY(SELECT %s FROM %s)", hashOf(t, t.incomingTerm), numbered(t.Key, n))
}

// hashOf returns that hash for a key's terms. If a type has no hash function, all of its values are alike.
func hashOf(t *Target, term func(catalog.IndexKey) string) string {
	hash := "0::int8"
	for _, k := range t.index.Keys {
		switch {
		case t.bytewiseTerm(k):
		case k.Hash != "":
			hash = fmt.Sprintf("%s(%s, %s)", k.Hash, collated(k, term(k)), hash)
		case k.Expression != "":
			hash = fmt.Sprintf("CASE num_nulls(%s) WHEN 0 THEN %s END", term(k), hash)
		}
	}
	return hash
}

// respell gives the rows of those groups that have equal keys the bytes of one of them.
func (x *keyIndex) respell(ctx context.Context, m *merge, groups []group) error {
	leaders := slices.Clone(groups)
	_, err := m.tx.Binary(ctx, equalKeysSQL(m.plan.Target, len(groups)), prober{merge: m, keys: x}.keyArrays(groups), func(values [][]byte) {
		leaders[integer(values[0])] = groups[integer(values[1])]
	})
	if err != nil {
		return err
	}
	for i, g := range groups {
		spelling := x.entries[leaders[i].start]
		for at := g.start; at < g.end; at++ {
			spelling.row = x.entries[at].row
			x.entries[at] = spelling
		}
	}
	x.sort()
	return nil
}

// equalKeysSQL returns the query for the place of each of n keys, and that of the first equal one.
func equalKeysSQL(t *Target, n int) string {
	order := make([]string, len(t.index.Keys))
	for i, k := range t.index.Keys {
		order[i] = collated(k, t.incomingTerm(k)) + " USING " + k.Less
	}
	return fmt.Sprintf("SELECT pgpour_row, min(pgpour_row) OVER (ORDER BY %s RANGE CURRENT ROW) FROM %s", strings.Join(order, ", "), numbered(t.Key, n))
}

// splitByHash is split for united keys. It takes those that hash alike for the same.
func (x *keyIndex) splitByHash(others []*keyIndex) (free, shared []group) {
	for _, g := range x.groups {
		hash := x.hashes[x.firstRow(g)]
		if slices.ContainsFunc(others, func(other *keyIndex) bool { return other.spellings[hash] > 0 }) {
			shared = append(shared, g)
		} else {
			free = append(free, g)
		}
	}
	return free, shared
}

// onlyHashAlike reports whether one of the shared groups has bytes that none of the others
// has. It may then be a key of its own, as -1 is beside 1, and a new one.
func (x *keyIndex) onlyHashAlike(shared []group, others []*keyIndex) bool {
	return x.hashes != nil && slices.ContainsFunc(shared, func(g group) bool {
		return !slices.ContainsFunc(others, func(other *keyIndex) bool {
			_, has := other.find(other.groups, x.groupKey(g), len(other.groups))
			return has
		})
	})
}

// readBackSpelled is readBack for keys that the server must match with the stored
// ones. That is slow, so it first finds as many as it can by their bytes or by the key map.
// With mayBeNew, a key that the map lacks is not sought.
func (r prober) readBackSpelled(ctx context.Context, groups []group, more []string, mayBeNew bool, each func(at int, values [][]byte)) error {
	isSettled := make([]bool, len(groups))
	found := func(at int, values [][]byte) {
		isSettled[at] = true
		each(at, values[:len(more)])
		if hasLocations(r.plan.table) {
			r.locate(groups[at], location(values[len(more)]))
		}
	}
	if r.plan.uses(BlockReadBack) && len(groups) >= leastForRange {
		if err := r.readBlocks(ctx, groups, more, found); err != nil {
			return fmt.Errorf("read the stored rows: %w", err)
		}
	}
	if r.keyMap != nil {
		isNew := func(at int, hash uint64) {
			if mayBeNew {
				isSettled[at], r.unmapped = true, append(r.unmapped, hash)
			}
		}
		if err := r.readMapped(ctx, groups, more, found, isNew); err != nil {
			return fmt.Errorf("read the stored rows: %w", err)
		}
	}
	var rest []group
	var places []int
	for at, g := range groups {
		if !isSettled[at] {
			rest, places = append(rest, g), append(places, at)
		}
	}
	if err := r.match(ctx, rest, more, func(i int, values [][]byte) { found(places[i], values) }); err != nil {
		return fmt.Errorf("read the stored rows: %w", err)
	}
	return nil
}

// relocate finds the stored rows of those among rows whose locations are not known.
func (r prober) relocate(ctx context.Context, groups []group, rows []int32) error {
	lost := make(suspects, len(r.verdicts))
	for _, row := range rows {
		lost[row] = r.locations == nil || r.locations[row] == location{}
	}
	groups = slices.DeleteFunc(slices.Clone(groups), func(g group) bool { return !lost.in(r.keys, g) })
	if len(groups) == 0 {
		return nil
	}
	return r.readBackSpelled(ctx, groups, nil, false, func(int, [][]byte) {})
}

// oneScan lets the server join all of the keys with one scan of the table.
var oneScan = session.Prelude{Settings: []session.Setting{
	{Name: "enable_seqscan", Value: "on"}, {Name: "enable_hashjoin", Value: "on"}, {Name: "enable_mergejoin", Value: "on"}, {Name: "enable_nestloop", Value: "off"},
}}

// match has the server find the groups' stored rows. It calls each with a group's place,
// and with the values of more columns and the row's location, if it has one.
func (r prober) match(ctx context.Context, groups []group, more []string, each func(at int, values [][]byte)) error {
	read := func(tx *session.Tx) error {
		_, err := tx.Binary(ctx, matchSQL(r.plan, more, len(groups)), r.keyArrays(groups), func(values [][]byte) {
			each(int(integer(values[0])), values[1:])
		})
		return err
	}
	switch {
	case len(groups) == 0:
		return nil
	case r.plan.canSearch(r.plan.index):
		return read(r.tx)
	}
	defer r.countScan(time.Now())
	return r.tx.Session().TransactWith(ctx, oneScan, read)
}

func matchSQL(p *Plan, more []string, n int) string {
	items := append([]string{"new.pgpour_row"}, more...)
	if hasLocations(p.table) {
		items = append(items, "old.ctid")
	}
	query := fmt.Sprintf("SELECT %s FROM %s AS old", strings.Join(items, ", "), p.table.SQL())
	if !p.canSearch(p.index) {
		return fmt.Sprintf("%s JOIN %s ON %s", query, numbered(p.Key, n), p.keysMatch())
	}
	return fmt.Sprintf("SELECT old.* FROM %s, LATERAL (%s WHERE %s OFFSET 0) AS old", numbered(p.Key, n), query, p.keysMatch())
}

// sampleKeys is how many keys show where in the table a batch's rows lie.
const sampleKeys = 128

// readBlocks is match for the rows that have their keys' very bytes, and lie among
// most of the others. It does nothing if that would be more work than it saves.
func (r prober) readBlocks(ctx context.Context, groups []group, more []string, each func(at int, values [][]byte)) error {
	sample := make([]group, sampleKeys)
	for i := range sample {
		sample[i] = groups[i*len(groups)/sampleKeys]
	}
	var blocks []int64
	err := r.match(ctx, sample, nil, func(_ int, values [][]byte) { blocks = append(blocks, int64(binary.BigEndian.Uint32(values[0]))) })
	if err != nil || len(blocks) == 0 {
		return err
	}
	// Updates have moved a few rows far away.
	slices.Sort(blocks)
	first, last := blocks[len(blocks)/10], blocks[len(blocks)*9/10]
	margin := (last-first)/4 + 1
	first, last = max(first-margin, 0), last+margin
	// Reading a block takes about as long as searching for a key.
	if last-first > int64(len(blocks)*len(groups)/sampleKeys) {
		return nil
	}

	r.took(BlockReadBack)
	sql, params := blocksSQL(r.plan, more, first, last), []session.Param(nil)
	const blockSize, rowHeader = 8192, 28
	if mostRows := int(last-first) * blockSize / (len(r.batch.Data)/len(r.batch.Rows) + rowHeader); mostRows > rangeRows*len(groups) {
		sql, params = sql+" AND "+soughtSQL(r.plan.Key, len(groups)), r.keyArrays(groups)
	}
	var key []byte
	_, err = r.tx.Binary(ctx, sql, params, func(values [][]byte) {
		if slices.ContainsFunc(values[:len(r.plan.Key)], func(v []byte) bool { return v == nil }) {
			return // NULL equals no key, but would look like an empty string
		}
		key = appendKey(key[:0], values[:len(r.plan.Key)])
		if at, ok := r.keys.find(groups, key, len(groups)); ok {
			each(at, values[len(r.plan.Key):])
		}
	})
	return err
}

func blocksSQL(p *Plan, more []string, first, last int64) string {
	return fmt.Sprintf("SELECT %s, old.ctid FROM %s AS old WHERE old.ctid >= '(%d,0)' AND old.ctid < '(%d,0)'%s",
		keyAnd(p, more), p.table.SQL(), first, last+1, p.andCovered())
}

// soughtSQL tests that old's key reads as one of n does.
func soughtSQL(key []*catalog.Column, n int) string {
	text := func(row string) string {
		return phrase.List(key, func(c *catalog.Column) string { return row + c.SQL() + `::text COLLATE "C"` })
	}
	// IS TRUE has the server hash the keys, and not search for each.
	return fmt.Sprintf("((%s) IN (SELECT %s FROM %s)) IS TRUE", text("old."), text("new."), numbered(key, n))
}
