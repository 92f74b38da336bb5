package write

import (
	"context"
	"fmt"
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
)

// A search is a way to find a batch's stored rows.
type search int

const (
	byKey   search = iota // with an array for each column of the key
	byRange               // with the first and last key
	bySpan                // with an array for the key's first column, from its least to its greatest value
)

// spanRows is how many rows a span may hold for each key that is sought. Past
// that, finding each key is less work.
const spanRows = 2

// leastForSpan is the number of keys below which a second query would cost more
// than a span saves.
const leastForSpan = 500

// probeSQL returns the query for the stored ones among n keys, with more of
// their columns.
func (p *Plan) probeSQL(more []*catalog.Column, how search, n int, locate bool) string {
	items := phrase.List(slices.Concat(p.Key, more), stored) + phrase.When(locate, ", old.ctid")
	query := fmt.Sprintf("SELECT %s FROM %s AS old WHERE ", items, p.table.SQL())
	switch {
	case how == byRange:
		return query + stored(p.Key[0]) + " BETWEEN $1 AND $2"
	case how == bySpan:
		// Only the server knows how the values sort.
		collate := phrase.When(p.index.Keys[0].Collation != "", " COLLATE "+p.index.Keys[0].Collation)
		end := fmt.Sprintf("SELECT k FROM (SELECT unnest($1) AS k) AS sought ORDER BY k%s", collate)
		return query + fmt.Sprintf("%s%s BETWEEN (%s LIMIT 1) AND (%[3]s DESC LIMIT 1) LIMIT %d", stored(p.Key[0]), collate, end, spanRows*n)
	case len(p.Key) == 1 && p.table.Kind != catalog.Partitioned:
		// The subquery spares the planner an estimate for every element. Of a
		// partitioned table, this would search every partition for every key.
		return query + p.keyEquals(0, fmt.Sprintf("ANY ((SELECT $1)::%s[])", p.Key[0].Type.Bare))
	}
	// OFFSET keeps the planner from scanning a table that it believes empty.
	return fmt.Sprintf("SELECT old.* FROM %s, LATERAL (%s OFFSET 0) AS old", p.incomingKeys(), query+p.keysMatch())
}

// incomingKeys returns the subquery new over an array for each key column.
func (t *Target) incomingKeys() string { return "(SELECT " + unnested(t.Key) + ") AS new" }

// unnested returns the select list that reads each column from an array.
func unnested(columns []*catalog.Column) string {
	at := -1
	return phrase.List(columns, func(c *catalog.Column) string {
		at++
		return unnest(at) + phrase.When(!c.Type.Binary, "::"+c.Type.Bare) + " AS " + c.SQL()
	})
}

// dense reports whether the keys fill so much of their range that reading all
// of it is less work than finding each.
func (m *merge) dense(groups []group) bool {
	if !m.uses(RangeReadBack) || len(m.Key) > 1 || !m.Key[0].Type.Integer() {
		return false
	}
	// Negative numbers sort after the others as bytes.
	low, high := integer(m.keys.groupKey(groups[0])), integer(m.keys.groupKey(groups[len(groups)-1]))
	return low >= 0 && high >= low && (high-low)/2 < int64(len(groups))
}

// clustered reports whether the keys are likely to be neighbours in the table:
// they are most of the batch, and the input has them in or near their order.
func (m *merge) clustered(groups []group) bool {
	if !m.spans || m.sparse || len(groups) < max(leastForSpan, len(m.keys.groups)/2) {
		return false
	}
	near := 0
	for i, g := range groups[1:] {
		if step := int(m.keys.firstRow(g) - m.keys.firstRow(groups[i])); max(step, -step) <= len(groups)/50 {
			near++
		}
	}
	return near > len(groups)/2
}

// readBack calls each with the place of every group whose key is stored, and
// the stored values of more columns, followed by the ctid if that is wanted.
func (m *merge) readBack(ctx context.Context, groups []group, more []*catalog.Column, each func(at int, values [][]byte)) error {
	if len(groups) == 0 {
		return nil
	}
	var key []byte
	next := 0
	read := func(how search, params []session.Param) (int64, error) {
		n, err := m.tx.Binary(ctx, m.probeSQL(more, how, len(groups), m.locate), params, func(values [][]byte) {
			if how == bySpan && slices.ContainsFunc(values[:len(m.Key)], func(v []byte) bool { return v == nil }) {
				return // NULL equals no key, but would look like an empty string
			}
			key = appendKey(key[:0], values[:len(m.Key)])
			if at, ok := m.keys.find(groups, key, next); ok {
				next = at + 1
				each(at, values[len(m.Key):])
			}
		})
		if err != nil {
			return 0, fmt.Errorf("read the stored rows: %w", err)
		}
		return n, nil
	}

	if m.dense(groups) {
		m.took(RangeReadBack)
		bound := func(g group) session.Param { return session.Param{OID: m.Key[0].Type.OID, Data: m.keys.groupKey(g)} }
		_, err := read(byRange, []session.Param{bound(groups[0]), bound(groups[len(groups)-1])})
		return err
	}
	keys := m.keyArrays(groups)
	if m.clustered(groups) {
		n, err := read(bySpan, keys[:1])
		if m.sparse = n == int64(spanRows*len(groups)); !m.sparse {
			m.took(RangeReadBack)
			return err
		}
	}
	_, err := read(byKey, keys)
	return err
}

// keyArrays returns the groups' keys, as an array for each column.
func (m *merge) keyArrays(groups []group) []session.Param {
	params, values := make([]session.Param, len(m.Key)), make([][]byte, len(m.Key))
	for i, c := range m.Key {
		params[i] = session.Param{OID: c.Wire().ArrayOID, Data: session.ArrayHeader(nil, c.Wire().OID, len(groups))}
	}
	for _, g := range groups {
		splitKey(m.keys.groupKey(g), values)
		for i, value := range values {
			params[i].Data = record.AppendField(params[i].Data, value)
		}
	}
	return params
}
