package write

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
)

// A storedRow is what a probe learns about a key.
type storedRow struct {
	version version
	found   bool
	same    bool // the key's first incoming row would change nothing
	differs bool // it would change something
	marked  bool // it is soft-deleted
}

// A version is a value of the --newer column.
type version struct {
	value   int64
	present bool
}

func versionOf(value []byte) version {
	if value == nil {
		return version{}
	}
	return version{integer(value), true}
}

func (v version) olderThan(stored version) bool {
	return stored.present && (!v.present || v.value < stored.value)
}

// A prober finds out what the table holds for a batch's keys.
type prober struct {
	*merge
	keys        *keyIndex
	sortedRange bool // see hints
}

// probe fills in found, which has a place for each of the groups. Where there is a
// version it decides nearly every row, so the other columns are read only for
// rows that have the stored version.
func (r prober) probe(ctx context.Context, groups []group, found []storedRow) error {
	drops := r.plan.uses(ClientDrops) && !r.plan.SkipKnown
	compares := r.plan.comparesInClient()
	compared, same := r.comparison(groups)
	var more []string
	switch {
	case drops && r.plan.Newer != nil:
		more = []string{stored(r.plan.Newer)}
	case compares:
		more = compared
	}
	if r.plan.SoftDelete != nil {
		more = append(slices.Clip(more), r.plan.markedSQL())
	}
	var arrived gauge
	err := r.readBack(ctx, groups, more, func(at int, values [][]byte) {
		arrived.add(values)
		s := &found[at]
		s.found = true
		if r.plan.SoftDelete != nil && values[len(more)-1][0] == 1 {
			s.marked = true
		} else if drops && r.plan.Newer != nil {
			s.version = versionOf(values[0])
		} else if compares {
			s.same = same(groups[at], values)
			s.differs = !s.same
		}
	})
	if arrived.thin() {
		r.plan.thinLink.Store(true)
	}
	if err != nil || !compares || r.plan.Newer == nil {
		return err
	}

	var tied []group
	var places []int
	for at, g := range groups {
		s, version := found[at], r.keys.version(r.keys.firstRow(g))
		if s.found && !s.marked && (s.version == version || r.plan.timesFrom() && !version.olderThan(s.version)) {
			tied, places = append(tied, g), append(places, at)
		}
	}
	return r.readBack(ctx, tied, compared, func(at int, values [][]byte) {
		found[places[at]].same = same(tied[at], values)
	})
}

// sameAsStored compares a group's first row with the stored values of the
// compared columns.
func (r prober) sameAsStored(g group, stored [][]byte) bool {
	row := int(r.keys.firstRow(g))
	absent, next := r.batch.Absent(row), 0
	for at, field := range r.batch.Tuple(row).All() {
		if next == len(r.plan.compared) || at != r.plan.compared[next] {
			continue
		}
		value := field.Value()
		if ((value == nil) != (stored[next] == nil) || !bytes.Equal(value, stored[next])) && !absent.Has(at) {
			return false
		}
		next++
	}
	return true
}

// A search is a way to find a batch's stored rows.
type search int

const (
	byKey         search = iota // with an array for each column of the key
	byDenseRange                // with the first and last key
	bySortedRange               // with an array for the key's first column, from its least to its greatest value
)

// locates reports whether the search also yields each row's location. The rows of a
// range are neighbours in the index, so that an update finds them again at little cost.
func (how search) locates(p *Plan) bool { return how == byKey && hasLocations(p.table) }

// rangeRows is how many rows a sorted range may hold for each key that is sought. Past
// that, finding each key is less work.
const rangeRows = 2

// leastForRange is the number of keys below which a second query would cost more
// than a sorted range saves.
const leastForRange = 500

// probeSQL returns the query for the stored ones among n keys, with more of
// their columns.
func probeSQL(p *Plan, more []string, how search, n int) string {
	items := keyAnd(p, more) + phrase.When(how.locates(p), ", old.ctid")
	query := fmt.Sprintf("SELECT %s FROM %s AS old WHERE ", items, p.table.SQL())
	switch {
	case how == byDenseRange:
		return query + stored(p.Key[0]) + " BETWEEN $1 AND $2" + p.andCovered()
	case how == bySortedRange:
		// Only the server knows how the values sort.
		collate := phrase.When(p.index.Keys[0].Collation != "", " COLLATE "+p.index.Keys[0].Collation)
		end := fmt.Sprintf("SELECT k FROM (SELECT unnest($1) AS k) AS sought ORDER BY k%s", collate)
		return query + fmt.Sprintf("%s%s BETWEEN (%s LIMIT 1) AND (%[3]s DESC LIMIT 1)%s LIMIT %d", stored(p.Key[0]), collate, end, p.andCovered(), rangeRows*n)
	case len(p.Key) == 1 && p.table.Kind != catalog.Partitioned && p.Key[0].Type.Named() && !p.index.Exclusion:
		// The subquery spares the planner an estimate for every element. Of a
		// partitioned table, this would search every partition for every key.
		return query + equals(p.index.Keys[0], stored(p.Key[0]), fmt.Sprintf("ANY ((SELECT $1)::%s[])", p.Key[0].Type.Bare)) + p.andCovered()
	}
	// OFFSET keeps the planner from scanning a table that it believes empty.
	return fmt.Sprintf("SELECT old.* FROM (SELECT %s) AS new, LATERAL (%s OFFSET 0) AS old", unnested(p.Key), query+p.keysMatch())
}

// keyAnd returns the select list of a stored row's key, and more items.
func keyAnd(p *Plan, more []string) string {
	return strings.Join(append([]string{phrase.List(p.Key, stored)}, more...), ", ")
}

// unnested returns the select list that reads each column from an array.
func unnested(columns []*catalog.Column) string {
	at := -1
	return phrase.List(columns, func(c *catalog.Column) string {
		at++
		return c.Type.FromWire(unnest(at)) + " AS " + c.SQL()
	})
}

// dense reports whether the keys fill so much of their range that reading all
// of it is less work than finding each.
func dense(p *Plan, keys *keyIndex, groups []group) bool {
	if !p.uses(RangeReadBack) || len(p.Key) > 1 || !p.Key[0].Type.Integer() {
		return false
	}
	// Negative numbers sort after the others as bytes.
	low, high := integer(keys.groupKey(groups[0])), integer(keys.groupKey(groups[len(groups)-1]))
	return low >= 0 && high >= low && (high-low)/2 < int64(len(groups))
}

// clustered reports whether the keys are likely to be neighbours in the table:
// they are most of the batch, and the input has them in or near their order.
func (r prober) clustered(groups []group) bool {
	if !r.sortedRange || r.found.sparseRange || len(groups) < max(leastForRange, len(r.keys.groups)/2) {
		return false
	}
	// If the order starts again within the batch, all of the table may lie between its
	// least and its greatest key. Bytes tell those only of strings and integers.
	span := int(r.keys.firstRow(groups[len(groups)-1]) - r.keys.firstRow(groups[0]))
	if t := r.plan.Key[0].Type; (t.Category == 'S' || t.Integer()) && max(span, -span) < len(groups)/2 {
		return false
	}
	near := 0
	for i, g := range groups[1:] {
		step := int(r.keys.firstRow(g) - r.keys.firstRow(groups[i]))
		if max(step, -step) <= len(groups)/50 {
			near++
		}
	}
	return near > len(groups)/2
}

// readBack calls each with the place of every group whose key is stored, and
// the stored values of more columns.
func (r prober) readBack(ctx context.Context, groups []group, more []string, each func(at int, values [][]byte)) error {
	if len(groups) == 0 {
		return nil
	}
	if !r.plan.bytewiseKey() || !r.plan.canSearch(r.plan.index) {
		return r.readBackSpelled(ctx, groups, more, r.trustsMap, each)
	}
	var key []byte
	next := 0
	read := func(how search, params []session.Param) (int64, error) {
		n, err := r.tx.Binary(ctx, probeSQL(r.plan, more, how, len(groups)), params, func(values [][]byte) {
			if how == bySortedRange && slices.ContainsFunc(values[:len(r.plan.Key)], func(v []byte) bool { return v == nil }) {
				return // NULL equals no key, but would look like an empty string
			}
			key = appendKey(key[:0], values[:len(r.plan.Key)])
			if at, ok := r.keys.find(groups, key, next); ok {
				next = at + 1
				each(at, values[len(r.plan.Key):])
				if how.locates(r.plan) {
					r.locate(groups[at], location(values[len(values)-1]))
				}
			}
		})
		if err != nil {
			return 0, fmt.Errorf("read the stored rows: %w", err)
		}
		return n, nil
	}

	if dense(r.plan, r.keys, groups) {
		r.took(RangeReadBack)
		bound := func(g group) session.Param {
			return session.Param{OID: r.plan.Key[0].Type.OID, Data: r.keys.groupKey(g)}
		}
		_, err := read(byDenseRange, []session.Param{bound(groups[0]), bound(groups[len(groups)-1])})
		return err
	}
	keys := r.keyArrays(groups)
	if r.clustered(groups) {
		n, err := read(bySortedRange, keys[:1])
		r.found.sparseRange = n == int64(rangeRows*len(groups))
		if !r.found.sparseRange {
			r.took(RangeReadBack)
			return err
		}
	}
	_, err := read(byKey, keys)
	return err
}

// locate notes where a group's stored row is.
func (r prober) locate(g group, l location) {
	if r.locations == nil {
		r.locations = make([]location, len(r.batch.Rows))
	}
	for _, e := range r.keys.entries[g.start:g.end] {
		r.locations[e.row] = l
	}
}

// keyArrays returns the groups' keys, as an array for each column.
func (r prober) keyArrays(groups []group) []session.Param {
	params, values := make([]session.Param, len(r.plan.Key)), make([][]byte, len(r.plan.Key))
	for i, c := range r.plan.Key {
		params[i] = session.Param{OID: c.Wire().ArrayOID, Data: session.ArrayHeader(nil, c.Wire().OID, len(groups))}
	}
	for _, g := range groups {
		splitKey(r.keys.groupKey(g), values)
		for i, value := range values {
			params[i].Data = record.AppendField(params[i].Data, value)
		}
	}
	return params
}
