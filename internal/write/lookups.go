package write

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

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
}

// lookUp gives s, which is yet to write, q's rows with their lookups settled.
func (q *queued) lookUp(ctx context.Context, s *setBased) error {
	b, l := q.batch, &q.lookups
	if len(b.Lookups) == 0 {
		return nil
	}
	l.found = nil
	for i, lookup := range b.Lookups {
		if i == len(l.spared) {
			l.spared = append(l.spared, make(map[string]record.Parent))
		}
		found, err := l.find(ctx, s.tx, b, i, 0, true)
		if err != nil {
			return err
		}
		for _, code := range lookup.Codes {
			if parent, spared := l.spared[i][string(code)]; spared {
				found[string(code)] = parent
			}
		}
		l.found = append(l.found, found)
	}
	filled := &queued{plan: q.plan, batch: b.Filled(l.found), rowWise: q.rowWise}
	filled.indexKeys()
	m := newMerge(q.sql, filled.batch)
	m.tx, m.deadline, m.taken, m.found = s.tx, s.deadline, s.taken, s.found
	*s.merge, s.keys = *m, filled.keys
	return nil
}

// find searches for the parents of b's good rows from the given one on, by its lookup i.
func (l *lookups) find(ctx context.Context, tx *session.Tx, b *record.Batch, i, from int, create bool) (map[string]record.Parent, error) {
	found := make(map[string]record.Parent)
	var codes [][]byte
	for row, code := range b.Lookups[i].Codes {
		_, seen := found[string(code)]
		_, spared := l.spared[i][string(code)]
		if row >= from && code != nil && b.Bad[row] == nil && !seen && !spared {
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
	settled := true
	for i := range q.batch.Lookups {
		settled = q.spareParents(a, i) && settled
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

// reached returns how many rows have been judged: those applied, and the one that stops the load.
func (a *attempt) reached() int { return min(a.applied+1, len(a.verdicts)) }

// checkStillFound fails if an update may have changed what a later row finds by
// lookup i. The shaper has seen to it that no row seeks a code that an earlier one brings.
func (q *queued) checkStillFound(ctx context.Context, a *attempt, i int) error {
	p, reads := q.plan, q.batch.Lookups[i].Parents.Reads()
	first := slices.Index(a.verdicts[:a.applied], Updated)
	mayChange := func(read *catalog.Column) bool {
		return p.table.UserTriggers || p.table.Rules || read.Generated ||
			slices.ContainsFunc(p.updatedColumns(), func(c *catalog.Column) bool { return c.Name == read.Name })
	}
	if first < 0 || !slices.ContainsFunc(reads, mayChange) {
		return nil
	}
	if a.mayChangeBack(reads) {
		return errStaleLookup
	}
	now, err := q.lookups.find(ctx, a.tx, q.batch, i, first+1, false)
	if err != nil {
		return err
	}
	for code, parent := range now {
		before := q.lookups.found[i][code]
		if !bytes.Equal(parent.Value, before.Value) || (parent.Err == nil) != (before.Err == nil) {
			return errStaleLookup
		}
	}
	return nil
}

// mayChangeBack reports whether a stored row is updated twice, so that in between
// it may have had other values for the columns than before and after.
func (a *attempt) mayChangeBack(columns []*catalog.Column) bool {
	isRead := func(c *catalog.Column) bool {
		return slices.ContainsFunc(columns, func(read *catalog.Column) bool { return read.Name == c.Name })
	}
	computed := slices.ContainsFunc(a.plan.OnUpdate, func(set Assignment) bool { return isRead(set.Column) })
	given := make(map[uint64]uint64) // hashes of those values, by key
	for row, v := range a.verdicts[:a.applied] {
		if v != Updated {
			continue
		}
		var key, values uint64
		for at, field := range a.batch.Tuple(row).All() {
			if slices.Contains(a.plan.keyAt, at) {
				key = xxh3.HashSeed(field, key)
			}
			if isRead(a.plan.layout.Columns[at]) {
				values = xxh3.HashSeed(field, values)
			}
		}
		if earlier, again := given[key]; again && (computed || earlier != values) {
			return true
		}
		given[key] = values
	}
	return false
}

// keepParents says that the latest try at q is committed.
func (q *queued) keepParents() {
	for _, lookup := range q.batch.Lookups {
		lookup.Parents.Keep()
	}
}

// lookUpAgain sets q, the oldest batch, up for another try after checkLookups failed.
func (w *Writer) lookUpAgain(q *queued, failure error) error {
	q.lookups.tries++
	whole := len(q.attempt.verdicts) == len(q.batch.Rows) // or else its time ran out
	switch {
	case errors.Is(failure, errSpareParents) && whole && q.lookups.tries < mostLookupTries:
	case len(q.batch.Rows) > 1:
		w.split(q, 0, 2)
	default:
		return fmt.Errorf("write to %s: %w", q.plan.table, failure)
	}
	return nil
}
