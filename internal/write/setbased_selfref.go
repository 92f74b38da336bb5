package write

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
)

// The server checks a foreign key at the end of a statement, when it would accept a
// parent that comes later in the input. So where a table refers to itself, a row is
// written set-based only if its parent is stored, or is inserted no later than the
// row. The others are held back: for the batch's turn, which may bring their
// parents, and then for the row-wise strategy.

// A selfReference is a foreign key from the target to itself, which the load may fill.
type selfReference struct {
	name     string
	from, to []*catalog.Column // in the order of index
	index    *catalog.Index    // on to; without one, neither is known
}

func selfReferences(p *Plan) (references []selfReference) {
	filled := func(c *catalog.Column) bool { return p.place(c) >= 0 || p.serverFills(c) }
	for _, k := range p.table.ForeignKeys {
		if !k.SelfRef || !p.anyOf(k.Columns, filled) {
			continue
		}
		r := selfReference{name: k.Name}
		if k.ParentOID == p.table.OID {
			r.index = uniqueIndexOn(p.table, slices.DeleteFunc(slices.Clone(p.table.Columns), func(c *catalog.Column) bool {
				return !slices.Contains(k.ParentColumns, c.Name)
			}))
		}
		if r.index != nil {
			r.to = indexColumns(p.table, r.index)
			for _, c := range r.to {
				r.from = append(r.from, p.table.Numbered(k.Columns[slices.Index(k.ParentColumns, c.Name)]))
			}
		}
		references = append(references, r)
	}
	return references
}

// serverFills reports whether c may get a value that is not the input's.
func (p *Plan) serverFills(c *catalog.Column) bool {
	return p.place(c) < 0 && (c.Default != "" || c.Generated) || slices.Contains(p.table.SetByTriggers, c) ||
		slices.ContainsFunc(p.OnUpdate, func(a Assignment) bool { return a.Column == c })
}

// refersTo reports whether a foreign key of the table itself may point at c.
func (p *Plan) refersTo(c *catalog.Column) bool {
	return slices.ContainsFunc(p.table.ForeignKeys, func(k catalog.ForeignKey) bool { return k.SelfRef && slices.Contains(k.ParentColumns, c.Name) })
}

// declineSelfReferences returns why a batch cannot tell which rows its own refer to, or "".
func declineSelfReferences(p *Plan) string {
	for _, r := range p.selfReferences {
		kept := func(c *catalog.Column) bool { return !p.updates(c) && !slices.Contains(p.Key, c) }
		why := cmp.Or(
			phrase.When(p.table.Kind != catalog.Ordinary || r.index == nil, "involves partitions"),
			phrase.When(slices.ContainsFunc(r.from, func(c *catalog.Column) bool { return p.place(c) < 0 || p.serverFills(c) }) ||
				slices.ContainsFunc(r.from, p.updates) && slices.ContainsFunc(r.from, kept), "has a column that does not come from the input"),
			phrase.When(!slices.EqualFunc(r.from, r.to, alike), "differs from its parent in type"),
			phrase.When(slices.ContainsFunc(r.to, func(c *catalog.Column) bool { return !c.CanSelect || c.Wire().ArrayOID == 0 }) ||
				r.index != nil && !p.canSearch(r.index), "has parents that the role cannot search for"))
		if why != "" {
			return fmt.Sprintf("the table refers to itself by foreign key %s, which %s", r.name, why)
		}
	}
	return ""
}

// alike reports whether two columns' values are equal where appendReference gives the same bytes.
func alike(a, b *catalog.Column) bool {
	return a.Type.OID == b.Type.OID || a.Type.Integer() && b.Type.Integer() || a.Type.Textual() && b.Type.Textual()
}

// declineOutOfOrder returns why rows must not be written after later ones of their
// batch, or "": a parent among those might go unnoticed.
func declineOutOfOrder(p *Plan) string {
	return phrase.When(slices.ContainsFunc(p.selfReferences, func(r selfReference) bool {
		for i, to := range r.to {
			from := r.from[i].Type
			if p.place(to) < 0 || !to.Type.EqualAsBytes() || !r.index.Keys[i].Bytewise || !from.Same(to.Type) && !from.Integer() && !from.Textual() {
				return true
			}
		}
		return false
	}), "the table refers to itself by values that only the server knows or can compare")
}

// hidesReferences reports whether some row lacks a column of a self-reference, so
// that a default or the stored row has a say in it.
func (s statements) hidesReferences() bool {
	return slices.ContainsFunc(s.plan.selfReferences, func(r selfReference) bool {
		outsideKey := slices.DeleteFunc(slices.Clone(r.from), func(c *catalog.Column) bool { return slices.Contains(s.plan.Key, c) })
		return s.lacks(func(c *catalog.Column) bool {
			return c.Default != "" && (slices.Contains(r.from, c) || slices.Contains(r.to, c)) || len(outsideKey) > 1 && slices.Contains(outsideKey, c)
		})
	})
}

// appendReference appends a row's values for the columns, and reports whether it
// has them all. Integers of any width give the same bytes.
func (m *merge) appendReference(dst []byte, row int32, columns []*catalog.Column) ([]byte, bool) {
	for _, c := range columns {
		switch value := m.value(row, c); {
		case value == nil:
			return dst, false
		case c.Type.Integer():
			dst = binary.BigEndian.AppendUint64(dst, uint64(integer(value)))
		default:
			dst = append(binary.AppendUvarint(dst, uint64(len(value))), value...)
		}
	}
	return dst, true
}

// value returns what a row brings for c, or nil.
func (m *merge) value(row int32, c *catalog.Column) []byte {
	at := m.plan.place(c)
	switch {
	case c == m.sql.predrawn.column:
		return m.sql.predrawn.byRow[row]
	case at < 0:
		return nil
	}
	return m.batch.Tuple(int(row)).Field(at).Value()
}

// A link is a row and its parent in the same batch.
type link struct{ child, parent int32 }

// trace finds the parents of rows among inserts. It also returns the rows whose parents
// must be elsewhere.
func (m *merge) trace(r selfReference, rows, inserts []int32) (links []link, others []int32) {
	if len(rows) == 0 {
		return nil, nil
	}
	var value []byte
	var whole bool
	parents := make(map[string]int32, len(inserts))
	for _, row := range inserts {
		value, whole = m.appendReference(value[:0], row, r.to)
		if whole {
			parents[string(value)] = row // a second one breaks the unique index
		}
	}
	for _, row := range rows {
		value, whole = m.appendReference(value[:0], row, r.from)
		if parent, ok := parents[string(value)]; ok && whole {
			links = append(links, link{row, parent})
		} else if whole {
			others = append(others, row)
		}
	}
	return links, others
}

// orphansSQL returns the query for the places, from 0, of those among n rows whose
// parents are not stored.
func orphansSQL(t *catalog.Table, r selfReference, n int) string {
	terms := make([]string, len(r.to))
	for i, k := range r.index.Keys {
		terms[i] = equals(k, stored(r.to[i]), "new."+r.from[i].SQL())
	}
	return fmt.Sprintf("SELECT pgpour_row FROM %s WHERE NOT EXISTS (SELECT FROM %s AS old WHERE %s OFFSET 0)",
		numbered(r.from, n), t.SQL(), strings.Join(terms, " AND "))
}

// orphans returns those of rows whose parents are not stored.
func (m *merge) orphans(ctx context.Context, r selfReference, rows []int32) (orphans []int32, err error) {
	if len(rows) == 0 {
		return nil, nil
	}
	_, err = m.tx.Binary(ctx, orphansSQL(m.plan.table, r, len(rows)), arrays(m.batch, rows, m.plan.places(r.from)), func(values [][]byte) {
		orphans = append(orphans, rows[integer(values[0])])
	})
	if err != nil {
		return nil, fmt.Errorf("look for parent rows: %w", err)
	}
	return orphans, nil
}

// holdBack returns the rows that cannot be written yet, or nil for none: orphans, both
// ends of a reference to a later row, and the rows that depend on any of those. Updates
// lists the other rows that will be written, or would be if they were not folded.
func (s *setBased) holdBack(ctx context.Context, groups []group, inserts, updates []int32) (suspects, error) {
	s.took(SelfReferences)
	var unready []int32
	var links []link
	for _, r := range s.plan.selfReferences {
		rows := inserts
		if slices.ContainsFunc(r.from, s.plan.updates) {
			rows = slices.Concat(inserts, updates)
		}
		found, others := s.trace(r, rows, slices.Concat(inserts, s.rowsThatAre(Inserted)))
		if s.plan.updatesLockKeys() && declineOutOfOrder(s.plan) == "" {
			unready = append(unready, s.mayAwaitParents(r, slices.Clone(inserts))...)
		}
		// Where the batch knows all of its own parents, any other orphan just fails the write.
		if s.plan.uses(Screen) && !s.hints.screen {
			others = s.mayAwaitParents(r, others)
		}
		orphans, err := s.orphans(ctx, r, others)
		if err != nil {
			return nil, err
		}
		links, unready = append(links, found...), append(unready, orphans...)
	}
	for _, l := range links {
		if l.parent > l.child && s.verdicts[l.parent] == Inserted {
			return nil, errOutOfOrder
		} else if l.parent > l.child {
			unready = append(unready, l.parent)
		}
	}
	switch {
	case len(unready) == 0:
		return nil, nil
	case declineOutOfOrder(s.plan) != "":
		return nil, errFallBack
	case s.early && s.sql.insertOrderVisible():
		unready = append(unready, inserts...) // new rows must be inserted together
	}
	return s.withDependents(unready, groups, links), nil
}

// updatesLockKeys reports whether an update may keep the row from becoming a parent until
// the commit. Before a trigger, the server locks so for any unique column that is set.
func (p *Plan) updatesLockKeys() bool {
	return (p.table.SetsAnyColumn || len(p.table.SetByTriggers) > 0) && slices.ContainsFunc(p.updatedColumns(), p.orderMatters)
}

// A parentSet has hashes of the values by which rows can refer to those of a batch.
type parentSet []uint64

// parentsAmong returns those of some good rows, or nil if no other batch will ask.
func parentsAmong(p *Plan, b *record.Batch, rows []int32) parentSet {
	if !p.uses(SelfReferences) || !p.uses(Parallel) {
		return nil
	}
	var value []byte
	set, m := make(parentSet, 0, len(rows)), &merge{plan: p, batch: b}
	for _, r := range p.selfReferences {
		for _, row := range rows {
			value, _ = m.appendReference(value[:0], row, r.to)
			set = append(set, xxh3.Hash(value))
		}
	}
	return set
}

// mayAwaitParents returns those of rows whose parents an open batch may be inserting.
func (s *setBased) mayAwaitParents(r selfReference, rows []int32) []int32 {
	if !s.early {
		return nil
	}
	var value []byte
	hash := func(row int32) uint64 {
		value, _ = s.appendReference(value[:0], row, r.from)
		return xxh3.Hash(value)
	}
	open := make(map[uint64]bool, len(rows))
	for _, row := range rows {
		open[hash(row)] = false
	}
	for _, parents := range s.openParents {
		for _, parent := range parents {
			if _, sought := open[parent]; sought {
				open[parent] = true
			}
		}
	}
	return slices.DeleteFunc(rows, func(row int32) bool { return !open[hash(row)] })
}

// withDependents marks rows, the other rows of their keys, their children, and so on.
func (s *setBased) withDependents(rows []int32, groups []group, links []link) suspects {
	groupOf, children := make([]group, len(s.verdicts)), make(map[int32][]int32)
	for _, g := range groups {
		groupOf[s.keys.firstRow(g)] = g
		for _, e := range s.keys.entries[g.start+1 : g.end] {
			groupOf[e.row] = group{g.start, g.start + 1} // and the first leads to the rest
		}
	}
	for _, l := range links {
		children[l.parent] = append(children[l.parent], l.child)
	}
	marked := make(suspects, len(s.verdicts))
	for next := 0; next < len(rows); next++ {
		row := rows[next]
		if marked[row] {
			continue
		}
		marked[row], rows = true, append(rows, children[row]...)
		for at := groupOf[row].start; at < groupOf[row].end; at++ {
			rows = append(rows, s.keys.entries[at].row)
		}
	}
	return marked
}

// leaveOut takes the held rows out of what is to be written, and their verdicts from them.
func (c *classifier) leaveOut(held suspects) {
	for row, is := range held {
		if is {
			c.verdicts[row] = undecided
		}
	}
	c.inserts, c.overwritten = slices.DeleteFunc(c.inserts, held.has), slices.DeleteFunc(c.overwritten, held.has)
	for i, rows := range c.rounds {
		c.rounds[i] = slices.DeleteFunc(rows, held.has)
	}
	c.rounds = slices.DeleteFunc(c.rounds, func(rows []int32) bool { return len(rows) == 0 })
}

// refersAhead reports whether one of rows refers to a later one that is already inserted.
func (m *merge) refersAhead(rows []int32) bool {
	return slices.ContainsFunc(m.plan.selfReferences, func(r selfReference) bool {
		links, _ := m.trace(r, rows, m.rowsThatAre(Inserted))
		return slices.ContainsFunc(links, func(l link) bool { return l.parent > l.child })
	})
}
