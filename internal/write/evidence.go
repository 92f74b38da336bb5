package write

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
)

// This file asks whether the table still has what an earlier run wrote.

// keyHash is added up over rows, so that it does not depend on their order.
func keyHash(key [][]byte) (hash uint64) {
	for _, value := range key {
		hash = xxh3.HashSeed(value, hash)
	}
	return hash
}

// LeftOut returns the sum of the hashes of the keys whose rows the server skipped
// or rejected, and which the table therefore need not have.
func (o Outcome) LeftOut() (sum uint64) {
	for row, v := range o.Verdicts {
		if v > Stale && len(o.Plan.Key) > 0 && o.Batch.Good(row) {
			sum += keyHash(o.Plan.KeyOf(o.Batch, row))
		}
	}
	return sum
}

// Untouched reports whether the table has each of the keys, or lacks just those that
// leftOut sums up, and whether none of their rows was written after a transaction,
// whose id is given as SQL. The caller rolls tx back.
func (t *Target) Untouched(ctx context.Context, tx *session.Tx, keys *InputKeys, leftOut uint64, xid string) (bool, error) {
	if !t.table.CanSelect {
		return false, nil // a right to some columns does not cover xmin
	}
	stage, err := keys.stage(ctx, tx, t)
	if err != nil {
		return false, err
	}
	var absent, sum uint64
	written := false
	_, err = tx.Binary(ctx, touchedSQL(t, stage, xid), nil, func(values [][]byte) {
		written = written || values[0][0] == 1
		if t.isKey(values[1:]) {
			absent, sum = absent+1, sum+keyHash(values[1:])
		}
	})
	if t.computesKey() && strings.HasPrefix(session.State(err), "22") {
		return false, nil // the index's expression refuses the key of a rejected row
	}
	return !written && (absent == 0 || sum == leftOut), err
}

// touchedSQL yields the staged keys that the table lacks or has written since xid,
// each after whether it has them.
func touchedSQL(t *Target, stage, xid string) string {
	return fmt.Sprintf(`
		SELECT old.xmin IS NOT NULL, %s FROM %s LEFT JOIN %s AS old ON %s
		WHERE old.xmin IS NULL OR age(old.xmin) < age(%s)`,
		phrase.List(t.Key, func(c *catalog.Column) string { return c.Wire().Cast("new." + c.SQL()) }),
		staged(t.Key, stage), t.table.SQL(), t.keysMatch(), xid)
}

// A Sighting is the short values of one row, by which it can be found again.
type Sighting map[*catalog.Column][]byte

// Sight returns a row's key, or else its values for a unique index, or else those of its
// values that are stored as they are.
func (p *Plan) Sight(b *record.Batch, row int, varies func(*catalog.Column) bool) Sighting {
	const longest = 2000
	s := Sighting{}
	for at, field := range b.Tuple(row).All() {
		c := p.layout.Columns[at]
		unsought := slices.ContainsFunc(b.Lookups, func(l record.Lookup) bool { return l.At == at && l.Codes[row] != nil })
		telling := slices.Contains(p.Key, c) || len(p.Key) == 0 && len(field) <= longest && !b.Absent(row).Has(at) && !unsought
		if telling && c.CanSelect && c.Wire().ArrayOID != 0 && !varies(c) {
			s[c] = slices.Clone(field.Value())
		}
	}
	for i := range p.table.Indexes {
		index := &p.table.Indexes[i]
		unique := indexColumns(p.table, index)
		if len(p.Key) == 0 && len(unique) > 0 && !index.Partial && !slices.ContainsFunc(unique, func(c *catalog.Column) bool { return s[c] == nil }) {
			maps.DeleteFunc(s, func(c *catalog.Column, _ []byte) bool { return !slices.Contains(unique, c) })
			break
		}
	}
	return s
}

// Seen reports for each sighting whether the table has such a row. Where they have
// nothing to go by, it is taken to have them.
func (t *Target) Seen(ctx context.Context, tx *session.Tx, sightings []Sighting) ([]bool, error) {
	var columns []*catalog.Column
	var params []session.Param
	var equal, stored, sighted []string
	for _, c := range t.table.Columns {
		if slices.ContainsFunc(sightings, func(s Sighting) bool { _, has := s[c]; return !has }) {
			continue
		}
		array := session.ArrayHeader(nil, c.Wire().OID, len(sightings))
		for _, s := range sightings {
			array = record.AppendField(array, s[c])
		}
		columns, params = append(columns, c), append(params, session.Param{OID: c.Wire().ArrayOID, Data: array})
		if c.Type.EqualAsBytes() && c.Type.Category != 'E' && !slices.ContainsFunc(sightings, func(s Sighting) bool { return s[c] == nil }) {
			equal = append(equal, c.Type.Cast("old."+c.SQL())+" = new."+c.SQL())
		} else {
			stored, sighted = append(stored, "old."+c.SQL()), append(sighted, "new."+c.SQL()+phrase.When(c.Type.Named(), "::"+c.Type.SQL))
		}
	}
	seen := make([]bool, len(sightings))
	if len(columns) < max(len(t.Key), 1) {
		return slices.Repeat([]bool{true}, len(sightings)), nil
	}
	match := strings.Join(append(equal, fmt.Sprintf("ROW(%s)::text = ROW(%s)::text", strings.Join(stored, ", "), strings.Join(sighted, ", "))), " AND ")
	if len(t.Key) > 0 {
		match = t.keysMatch()
	}
	_, err := tx.Binary(ctx, fmt.Sprintf(`
		SELECT pgpour_row FROM (SELECT generate_series(0, %d) AS pgpour_row, %s) AS new
		WHERE EXISTS (SELECT FROM %s AS old WHERE %s)`, len(sightings)-1, unnested(columns), t.table.SQL(), match),
		params, func(values [][]byte) { seen[integer(values[0])] = true })
	return seen, err
}

// MayHide reports whether rows that were written between two transactions, whose ids
// are given as SQL, may be stored although they cannot be seen by their values. If only
// a few of them are missing, a later writer may have changed those.
func (t *Target) MayHide(ctx context.Context, tx *session.Tx, firstXID, lastXID string, few bool) (hides bool, err error) {
	table := t.table
	if table.Rules || table.Restricted || table.Kind == catalog.View || table.Kind == catalog.Foreign || table.UserTriggers && !table.CanSelect {
		return true, nil
	}
	written := func(when string) string {
		return fmt.Sprintf("EXISTS (SELECT FROM %s WHERE age(xmin) %s)", table.SQL(), when)
	}
	signs := []string{"false"}
	if table.UserTriggers {
		signs = append(signs, firstXID+" IS NULL", written(fmt.Sprintf("BETWEEN age(%s) AND age(%s)", lastXID, firstXID)))
	}
	if few && table.CanSelect {
		signs = append(signs, written(fmt.Sprintf("< age(%s)", lastXID)))
	}
	err = tx.QueryRow(ctx, "SELECT "+strings.Join(signs, " OR ")).Scan(&hides)
	return hides, err
}
