package write

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
)

// A lookup into the target itself may seek a code that an earlier row of its own batch
// brings. The batch predicts that the first such row will be inserted, and takes the id
// that it supplies, or that is drawn for it beforehand. Where it cannot, or the
// prediction fails, it is cut before the row that seeks.

// A thread follows the codes of one such lookup through a batch.
type thread struct {
	record.Lookup
	id *catalog.Column // which holds the result; nil if it cannot be predicted
	// seeks and brings number each row's codes from 1, and are 0 where it has none.
	seeks, brings []int32
	// exact is true when two codes have one number only if they are equal, and always then.
	exact   bool
	parents []int32 // by row: the predicted one, or noRow
	// byKey is true when the code is the load's key. Then absent may say, by number,
	// which codes the probe has shown the table to lack.
	byKey  bool
	absent []bool
}

const noRow = -1

// newThread numbers the codes of b's rows.
func newThread(s statements, b *record.Batch, l record.Lookup) *thread {
	p, reads := s.plan, l.Parents.Reads()
	code, id := reads[:len(reads)-1], p.table.Column(reads[len(reads)-1].Name)
	t := &thread{Lookup: l, seeks: make([]int32, len(b.Rows)), brings: make([]int32, len(b.Rows)), parents: slices.Repeat([]int32{noRow}, len(b.Rows))}
	var places []int
	for _, c := range code {
		now := p.table.Column(c.Name)
		at := p.place(now)
		if at < 0 || !c.Type.PlainCode() || now.Default != "" && s.absent.Has(at) || lookedUp(b, at) {
			return t.blind()
		}
		places = append(places, at)
	}
	loose := slices.ContainsFunc(code, func(c *catalog.Column) bool { return !c.Type.EqualAsBytes() || c.OwnCollation })
	t.exact = !loose && !p.table.UserTriggers && !p.table.Rules && !p.table.Restricted
	if s.canPredict(b, l, id) {
		t.id = id
	}

	numbers, values := make(map[string]int32, len(b.Rows)), make([][]byte, len(code))
	var key []byte
	number := func(values [][]byte) int32 {
		if slices.ContainsFunc(values, func(v []byte) bool { return v == nil }) {
			return 0
		}
		key = key[:0]
		for i, v := range values {
			if loose && code[i].Type.Category == 'S' {
				v = bytes.ToLower(v)
			}
			key = record.AppendField(key, v)
		}
		n := numbers[string(key)]
		if n == 0 {
			n = int32(len(numbers) + 1)
			numbers[string(key)] = n
		}
		return n
	}
	for row := range b.Rows {
		if !b.Good(row) {
			continue
		}
		for i, at := range places {
			values[i] = b.Tuple(row).Field(at).Value()
		}
		t.brings[row] = number(values)
		if l.Codes[row] != nil {
			l.Parents.Encode(l.Codes[row], values)
			t.seeks[row] = number(values)
			t.exact = t.exact && t.seeks[row] != 0
		}
	}
	t.byKey = t.exact && t.id != nil && p.uses(SetBased) && p.bytewiseKey() && slices.Equal(places, p.keyAt)
	return t
}

// blind takes any row for a parent of any other.
func (t *thread) blind() *thread {
	for row, code := range t.Codes {
		t.brings[row] = 1
		if code != nil {
			t.seeks[row] = 1
		}
	}
	return t
}

// byCode returns a slice that has v for each number of a code.
func byCode[T any](t *thread, v T) []T { return slices.Repeat([]T{v}, 2*len(t.seeks)+1) }

// predicts reports whether some row has a predicted parent.
func (t *thread) predicts() bool {
	return t != nil && slices.ContainsFunc(t.parents, func(parent int32) bool { return parent != noRow })
}

func lookedUp(b *record.Batch, at int) bool {
	return slices.ContainsFunc(b.Lookups, func(l record.Lookup) bool { return l.At == at })
}

// canPredict reports whether a new row's value for id can be known before it is written, and be given to l.
func (s statements) canPredict(b *record.Batch, l record.Lookup, id *catalog.Column) bool {
	p := s.plan
	if id == nil || l.Creates || !p.uses(EarlierParents) {
		return false
	}
	at, into := p.place(id), p.layout.Columns[l.At].Type
	if !into.Same(id.Type) && !(into.Integer() && id.Type.Integer()) && !(into.Textual() && into.Mod < 0 && id.Type.Textual()) {
		return false
	}
	if at >= 0 {
		return !s.absent.Has(at) && !lookedUp(b, at)
	}
	drawable := id.DrawsIDs && id.Type.Integer() && id.Sequence != nil && (id.Sequence.CanDraw || p.DryRun) ||
		!id.DrawsIDs && id.Type.OID == pgtype.UUIDOID && id.Default != ""
	return drawable && id.CanInsert && !p.table.VolatileDefaults && !p.table.ReadingFunctions && p.canSendKeys() &&
		!slices.ContainsFunc(p.keyAt, func(at int) bool { return lookedUp(b, at) })
}

// cutWhere notes where the batch must be cut so that no row, of which is says so, seeks a
// code that an earlier one of its part brings.
func (l *lookups) cutWhere(t *thread, is func(row int) bool) {
	latest, start := byCode(t, 0), 0 // the row after the last that brings each code
	for row, code := range t.seeks {
		if code != 0 && latest[code] > start && is(row) {
			l.cuts, start = append(l.cuts, row), row
		}
		latest[t.brings[row]] = row + 1
	}
}

// unsought reports whether the parent that row seeks is known to be missing without a search.
func (t *thread) unsought(row int) bool { return t != nil && t.absent != nil && t.absent[t.seeks[row]] }

// missing reports whether the table lacked the parent that row seeks by lookup i.
func (l *lookups) missing(b *record.Batch, i, row int) bool {
	return l.threads[i].unsought(row) || l.found[i][string(b.Lookups[i].Codes[row])].Missing
}

// predict gives parents to the rows of s whose codes the table lacks, and returns the ids
// that it has drawn, by row. Spare are ids that an earlier try drew.
func (l *lookups) predict(ctx context.Context, s *setBased, spare *[][]byte) (drawn drawnIDs, err error) {
	m, b, needed := s.merge, s.batch, len(*spare) > 0
	for i, t := range l.threads {
		if t == nil || t.id == nil {
			continue
		}
		var trial lookups
		trial.cutWhere(t, func(row int) bool { return l.missing(b, i, row) })
		needed = needed || len(trial.cuts) > 0
		if m.plan.place(t.id) < 0 {
			drawn.column = t.id
		}
	}
	if !needed || m.plan.OnMissing != InsertMissing {
		return drawnIDs{}, nil
	}
	isNew := func(int) bool { return true }
	if drawn.column != nil && len(m.plan.Key) > 0 {
		if err := l.probe(ctx, s); err != nil {
			return drawnIDs{}, err
		}
		isNew = l.keys.firstOfNew(len(b.Rows))
	}

	var inserts []int
	first := make([][]int32, len(l.threads)) // the row that brings each code
	for i, t := range l.threads {
		if t != nil {
			first[i] = byCode[int32](t, noRow)
		}
	}
	for row := range b.Rows {
		good := b.Good(row)
		for i, t := range l.threads {
			if t != nil && t.seeks[row] != 0 && first[i][t.seeks[row]] != noRow && l.missing(b, i, row) {
				t.parents[row] = first[i][t.seeks[row]]
				continue
			}
			found, _ := l.parent(b, i, row)
			good = good && found.Err == nil
		}
		if !good || !isNew(row) {
			continue
		}
		inserts = append(inserts, row)
		for i, t := range l.threads {
			if t == nil || t.id == nil || t.id != drawn.column && m.plan.place(t.id) < 0 {
				continue
			}
			if first[i][t.brings[row]] == noRow {
				first[i][t.brings[row]] = int32(row)
			}
		}
	}
	if drawn.column == nil {
		return drawn, nil
	}
	drawn.byRow = make([][]byte, len(b.Rows))
	if err := drawMore(ctx, m, drawn.column, spare, len(inserts)); err != nil {
		return drawnIDs{}, err
	}
	for i, row := range inserts {
		drawn.byRow[row] = (*spare)[i]
	}
	return drawn, nil
}

// drawnIDs are the values of a column's default that were drawn before their rows are inserted.
type drawnIDs struct {
	column *catalog.Column // nil for none
	byRow  [][]byte
}

func (d drawnIDs) extra() extra {
	t := d.column.Type
	return extra{"pgpour_predrawn", t.Bare, t.OID, t.ArrayOID, func(dst []byte, row int32) []byte { return record.AppendField(dst, d.byRow[row]) }}
}

// drawMore draws values for c until ids has n.
func drawMore(ctx context.Context, m *merge, c *catalog.Column, ids *[][]byte, n int) error {
	if len(*ids) >= n {
		return nil
	}
	sql := fmt.Sprintf("SELECT %s FROM (SELECT generate_series(1, %d)) AS row", c.Type.Cast("("+m.plan.defaultOf(c)+")"), n-len(*ids))
	if _, err := m.tx.Binary(ctx, sql, nil, func(values [][]byte) { *ids = append(*ids, bytes.Clone(values[0])) }); err != nil {
		return fmt.Errorf("draw ids: %w", err)
	}
	return nil
}

// predicted returns the id of the row that was predicted to be a row's parent, as the
// lookup's column takes it. It is nil if there is none, or the column cannot hold it.
func (t *thread) predicted(m *merge, row int) []byte {
	if t.parents[row] == noRow {
		return nil
	}
	id, into := m.value(t.parents[row], t.id), m.plan.layout.Columns[t.At].Type
	if id == nil || !into.Integer() || into.OID == t.id.Type.OID {
		return id
	}
	width := map[uint32]int{pgtype.Int2OID: 2, pgtype.Int4OID: 4, pgtype.Int8OID: 8}[into.OID]
	n, resized := integer(id), make([]byte, width)
	for i := range resized {
		resized[i] = byte(n >> (8 * (width - 1 - i)))
	}
	if integer(resized) != n {
		return nil
	}
	return resized
}

// checkThread notes where the batch must be cut, if a row's parent by lookup i is not
// the one that the rows inserted before it make it.
func (l *lookups) checkThread(a *attempt, i int) {
	t := l.threads[i]
	if t.id == nil { // it was cut beforehand, or else has no missing parent that an earlier row brings
		return
	}
	const several = noRow - 1
	wrong, inserted := make([]bool, len(t.seeks)), byCode[int32](t, noRow)
	for row, v := range a.verdicts[:a.reached()] {
		parent, code := t.parents[row], t.brings[row]
		wrong[row] = t.seeks[row] != 0 && inserted[t.seeks[row]] != parent || parent != noRow && t.predicted(a.merge, row) == nil
		if v == Inserted && inserted[code] == noRow {
			inserted[code] = int32(row)
		} else if v == Inserted {
			inserted[code] = several
		}
	}
	l.cutWhere(t, func(row int) bool { return wrong[row] })
}
