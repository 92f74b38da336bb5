package write

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
)

// A batch's lookups are settled for all rows at once, at the start of its
// transaction. Afterwards it shows whether that came to the same as settling each
// row's in its turn. If not, the batch is rolled back.
var (
	errSpareParents = errors.New("parents were made for rows that were not written")
	errStaleLookup  = errors.New("a row may have changed the parent that a later one sought")
)

// mostLookupTries bounds the tries at a batch whose rows others keep changing.
const mostLookupTries = 5

// lookups is what the tries at one batch have found out about its parents. Each
// slice has a map by code for each of the batch's lookups.
type lookups struct {
	found []map[string]record.Parent // by the latest try
	// spared are parents that an earlier try made in vain. Their rows keep the values,
	// which refer to nothing but are never stored.
	spared []map[string]record.Parent
	tries  int

	// These are of the latest try too.
	threads []*thread   // nil for a lookup in another table
	keys    *probedKeys // nil unless they were needed
	cuts    []int       // the rows that must begin batches of their own
}

// lookUp gives s, which is yet to write, q's rows with their lookups settled. It uses
// the spare ids before it draws any.
func (q *queued) lookUp(ctx context.Context, s *setBased, spareIDs *[][]byte) error {
	b, l := q.batch, &q.lookups
	if len(b.Lookups) == 0 {
		return nil
	}
	l.found, l.threads, l.keys, l.cuts = make([]map[string]record.Parent, len(b.Lookups)), make([]*thread, len(b.Lookups)), nil, nil
	for i := range b.Lookups {
		if err := q.findParents(ctx, s, i); err != nil {
			return err
		}
	}
	drawn, err := l.predict(ctx, s, spareIDs)
	if err != nil {
		return err
	}
	s.sql.predrawn = drawn
	filled := &queued{plan: q.plan, rowWise: q.rowWise, batch: b.Filled(func(i, row int) (record.Parent, bool) {
		if t := l.threads[i]; t != nil {
			if id := t.predicted(s.merge, row); id != nil {
				return record.Parent{Value: id}, true
			}
		}
		return l.parent(b, i, row)
	})}
	filled.indexKeys()
	m := newMerge(s.sql, filled.batch)
	m.tx, m.deadline, m.taken, m.found = s.tx, s.deadline, s.taken, s.found
	m.taken[EarlierParents] = slices.ContainsFunc(l.threads, (*thread).predicts)
	*s.merge, s.keys = *m, filled.keys
	s.probedNew = l.keys.allNew() && !slices.ContainsFunc(b.Lookups, func(l record.Lookup) bool { return l.Creates })
	return nil
}

// parent returns what the table had for the code that row seeks by lookup i.
func (l *lookups) parent(b *record.Batch, i, row int) (_ record.Parent, sought bool) {
	lookup := &b.Lookups[i]
	if l.threads[i].unsought(row) {
		return lookup.Parents.Missing(lookup.Codes[row]), true
	}
	parent, sought := l.found[i][string(lookup.Codes[row])]
	return parent, sought
}

// findParents finds, or makes, those of lookup i that are not rows of the batch.
func (q *queued) findParents(ctx context.Context, s *setBased, i int) (err error) {
	tx, b, l, lookup := s.tx, q.batch, &q.lookups, q.batch.Lookups[i]
	if i == len(l.spared) {
		l.spared = append(l.spared, make(map[string]record.Parent))
	}
	self := len(lookup.Parents.Reads()) > 0
	if self {
		l.threads[i] = newThread(q.sql, b, lookup)
	}
	if self && l.threads[i].byKey && s.hints.likelyNew {
		if err := l.probe(ctx, s); err != nil {
			return err
		}
		l.threads[i].absent = l.keys.absentCodes(l.threads[i])
	}
	wanted := func(row int) bool { return !l.threads[i].unsought(row) }
	if l.found[i], err = l.find(ctx, tx, b, i, wanted, !self); err != nil {
		return err
	}
	if self && l.threads[i].id == nil {
		l.cutWhere(l.threads[i], func(row int) bool {
			_, spared := l.spared[i][string(lookup.Codes[row])]
			return spared || l.missing(b, i, row)
		})
	}
	if len(l.cuts) > 0 {
		return errStaleLookup
	}
	if self && lookup.Creates {
		if l.found[i], err = l.find(ctx, tx, b, i, wanted, true); err != nil {
			return err
		}
	}
	for _, code := range lookup.Codes {
		if parent, spared := l.spared[i][string(code)]; spared {
			l.found[i][string(code)] = parent
		}
	}
	return nil
}

// find searches for the parents of b's good rows that are wanted, by its lookup i.
func (l *lookups) find(ctx context.Context, tx *session.Tx, b *record.Batch, i int, wanted func(row int) bool, create bool) (map[string]record.Parent, error) {
	found := make(map[string]record.Parent)
	var codes [][]byte
	for row, code := range b.Lookups[i].Codes {
		if code == nil || b.Bad[row] != nil || !wanted(row) {
			continue
		}
		_, seen := found[string(code)]
		_, spared := l.spared[i][string(code)]
		if !seen && !spared {
			found[string(code)], codes = record.Parent{}, append(codes, code)
		}
	}
	parents, err := b.Lookups[i].Parents.Find(ctx, tx, codes, create)
	for n, parent := range parents {
		found[string(codes[n])] = parent
	}
	return found, err
}

// checkLookups fails unless a's rows have the parents that they would have had one
// by one, and no others were made.
func (q *queued) checkLookups(ctx context.Context, a *attempt) error {
	for i := range q.batch.Lookups {
		if err := q.checkStillFound(ctx, a, i); err != nil {
			return err
		}
	}
	for row, id := range a.sql.predrawn.byRow {
		if id == nil && row < a.applied && a.verdicts[row] == Inserted && len(q.batch.Rows) > 1 {
			return errStaleLookup // its id was drawn after those of later rows
		}
	}
	settled := true
	for i, lookup := range q.batch.Lookups {
		settled = (!lookup.Creates || q.spareParents(a, i)) && settled
	}
	if !settled {
		return errSpareParents
	}
	return nil
}

// spareParents notes which parents the next try of lookup i must not make, and
// reports whether this one made just the right ones.
func (q *queued) spareParents(a *attempt, i int) (settled bool) {
	found, spared := q.lookups.found[i], q.lookups.spared[i]
	settled = true
	needed := make(map[string]bool)
	for row, code := range q.batch.Lookups[i].Codes[:a.reached()] {
		_, isSpared := spared[string(code)]
		switch v := a.verdicts[row]; {
		case code == nil || q.batch.Bad[row] != nil:
		case v == Rejected && found[string(code)].Created:
			q.batch.SetBad(row, a.problems[row]) // without its parent it would be refused for that
		case v == Inserted || v == Updated || v == Rejected && isSpared:
			needed[string(code)] = true
		}
	}
	for code, parent := range found {
		_, isSpared := spared[code]
		switch {
		case isSpared && needed[code]:
			delete(spared, code)
			settled = false
		case parent.Created && !needed[code]:
			spared[code], settled = record.Parent{Value: parent.Value}, false
		}
	}
	return settled
}

// A MadeParent is one that a batch created, for a column of the first written row that has it.
type MadeParent struct {
	Column *catalog.Column
	Row    int
}

// madeParents returns those of an attempt that checkLookups has passed.
func (q *queued) madeParents(a *attempt) (made []MadeParent) {
	for i, lookup := range q.batch.Lookups {
		seen := make(map[string]bool) // by value, since two codes may spell one parent
		for row := 0; lookup.Creates && row < a.applied; row++ {
			parent := q.lookups.found[i][string(lookup.Codes[row])]
			if v := a.verdicts[row]; parent.Created && (v == Inserted || v == Updated) && !seen[string(parent.Value)] {
				seen[string(parent.Value)], made = true, append(made, MadeParent{q.batch.Layout.Columns[lookup.At], row})
			}
		}
	}
	return made
}

// reached returns how many rows have been judged: those applied, and the one that stops the load.
func (a *attempt) reached() int { return min(a.applied+1, len(a.verdicts)) }

// checkStillFound fails if a row may have changed what a later one finds by lookup i,
// in a way that was not predicted.
func (q *queued) checkStillFound(ctx context.Context, a *attempt, i int) error {
	p, l, t := q.plan, &q.lookups, q.lookups.threads[i]
	if t == nil {
		return nil
	}
	l.checkThread(a, i)
	if len(l.cuts) > 0 {
		return errStaleLookup
	}
	reads := t.Parents.Reads()
	updatesShow := slices.ContainsFunc(reads, func(read *catalog.Column) bool {
		return p.table.UserTriggers || p.table.Rules || read.Generated ||
			slices.ContainsFunc(p.updatedColumns(), func(c *catalog.Column) bool { return c.Name == read.Name })
	})
	insertsShow := !t.exact || t.id == nil
	first := slices.IndexFunc(a.verdicts[:a.applied], func(v Verdict) bool { return v == Updated && updatesShow || v == Inserted && insertsShow })
	if first < 0 || first+1 == a.reached() {
		return nil
	}
	if back, err := a.mayChangeBack(ctx, reads); err != nil || back {
		return cmp.Or(err, errStaleLookup)
	}
	now, err := l.find(ctx, a.tx, q.batch, i, func(row int) bool { return row > first }, false)
	if err != nil {
		return err
	}
	lastInsert := make(map[int32]int)
	for row, v := range a.verdicts[:a.applied] {
		if v == Inserted {
			lastInsert[t.brings[row]] = row
		}
	}
	for row := first + 1; row < a.reached(); row++ {
		parent, sought := now[string(t.Codes[row])]
		had := record.Parent{Value: t.predicted(a.merge, row)}
		if had.Value == nil {
			had, _ = l.parent(q.batch, i, row)
		}
		same := bytes.Equal(parent.Value, had.Value) && (parent.Err == nil) == (had.Err == nil)
		comesLater := had.Missing && parent.Err == nil && t.seeks[row] != 0 && lastInsert[t.seeks[row]] >= row
		if sought && !same && !comesLater {
			return errStaleLookup
		}
	}
	return nil
}

// mayChangeBack reports whether a row is written twice, so that in between it may
// have had other values for the columns than before and after.
func (a *attempt) mayChangeBack(ctx context.Context, columns []*catalog.Column) (bool, error) {
	updated := a.rowsThatAre(Updated)
	if len(updated) == 0 {
		return false, nil
	}
	keys := indexKeys(a.plan, a.batch, append(updated, a.rowsThatAre(Inserted)...))
	if !a.plan.bytewiseKey() && a.plan.canSendKeys() {
		if err := keys.unite(ctx, a.merge); err != nil {
			return false, err
		}
	}
	isRead := func(c *catalog.Column) bool {
		return slices.ContainsFunc(columns, func(read *catalog.Column) bool { return read.Name == c.Name })
	}
	computed := slices.ContainsFunc(a.plan.OnUpdate, func(set Assignment) bool { return isRead(set.Column) })
	read := slices.DeleteFunc(slices.Clone(a.plan.layout.Columns), func(c *catalog.Column) bool { return !isRead(c) })
	for _, g := range keys.groups {
		for _, e := range keys.entries[g.start+1 : g.end] {
			differs := func(c *catalog.Column) bool { return !bytes.Equal(a.value(e.row, c), a.value(keys.firstRow(g), c)) }
			if computed || slices.ContainsFunc(read, differs) {
				return true, nil
			}
		}
	}
	return false, nil
}

// keepParents says that the latest try at q is committed.
func (q *queued) keepParents() {
	for _, lookup := range q.batch.Lookups {
		lookup.Parents.Keep()
	}
}

// useIDs takes from the spare ids those that the latest try at q has stored.
func (t *tableWriter) useIDs(q *queued) {
	drawn := q.attempt.sql.predrawn
	if drawn.column == nil {
		t.spareIDs = nil // later ones may have been drawn
		return
	}
	for _, id := range drawn.byRow[:q.attempt.applied] {
		if id != nil {
			t.spareIDs = t.spareIDs[1:]
		}
	}
}

// lookUpAgain returns q, or its parts, for another try after checkLookups failed.
func (q *queued) lookUpAgain(failure error) ([]*queued, error) {
	q.lookups.tries++
	whole := len(q.attempt.verdicts) == len(q.batch.Rows) // or else its time ran out
	switch {
	case errors.Is(failure, errSpareParents) && whole && q.lookups.tries < mostLookupTries:
		return []*queued{q}, nil
	case len(q.lookups.cuts) > 0:
		return q.cut(append([]int{0}, q.lookups.cuts...)), nil
	case divisible(q.batch):
		return q.split(0, 2), nil
	case len(q.batch.Rows) > 1 && q.plan.LooksUpItself: // such a load is one transaction
		return q.cut([]int{0, len(q.batch.Rows) / 2}), nil
	}
	return nil, fmt.Errorf("write to %s: %w", q.plan.table, failure)
}
