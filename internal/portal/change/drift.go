package change

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"
)

// A Drift is what happened to a stored row between two loads of one file, as far
// as their changes tell.
type Drift struct {
	Change
	// A side is guessed when one load did not write the row, so that it is only the file's.
	GuessedBefore, GuessedAfter bool
}

// Drifts are the first of the rows for which two sets differ.
type Drifts struct {
	Rows []Drift
	More bool
	// Rejects is true when their rows to fix differ.
	Rejects bool
}

// buckets is how many sums two sets are compared by. Only the changes in a few that
// differ are then held in memory.
const buckets = 1 << 14

// Compare returns up to most of the rows that were changed between two loads of one file.
func Compare(ctx context.Context, db DB, earlier, later *Set, most int) (d Drifts, err error) {
	if !slices.Equal(earlier.Fields, later.Fields) {
		return d, nil
	}
	sets, sums := [2]*Set{earlier, later}, make([]uint64, buckets)
	err = eachOf(ctx, db, sets, func(side int, place string, c Change) {
		sums[xxh3.HashString(place)%buckets] += uint64(1-2*side) * c.hash(place)
	})
	if err != nil {
		return d, err
	}
	chosen, byPlace := map[uint64]bool{}, map[string]*pair{}
	var pairs []*pair
	err = eachOf(ctx, db, sets, func(side int, place string, c Change) {
		bucket := xxh3.HashString(place) % buckets
		if sums[bucket] == 0 {
			return
		}
		if !chosen[bucket] && len(chosen) == most {
			d.More = true
			return
		}
		chosen[bucket] = true
		if later.Expanded && c.After != nil && later.keyed() { // one of the file's rows is several of the table's
			place += later.identity(c.After)
		}
		if byPlace[place] == nil {
			byPlace[place] = new(pair)
			pairs = append(pairs, byPlace[place])
		}
		byPlace[place].add(side, place, c)
	})
	toFix := map[int64]bool{} // the file's rows for which that has changed
	for _, p := range pairs {
		if p.sum != 0 && (p.changes[0].Action == reject || p.changes[1].Action == reject) {
			d.Rejects, toFix[p.row()] = true, true
		}
	}
	for _, p := range pairs {
		switch {
		case p.sum == 0, toFix[p.row()]:
		case len(d.Rows) == most:
			d.More = true
		default:
			d.Rows = append(d.Rows, p.drift())
		}
	}
	slices.SortStableFunc(d.Rows, func(a, b Drift) int { return cmp.Compare(a.Row, b.Row) })
	return d, err
}

// eachOf visits the changes of both sets, each with its place: its row in the
// file, or for a deleted row its identity.
func eachOf(ctx context.Context, db DB, sets [2]*Set, visit func(side int, place string, c Change)) error {
	for side, s := range sets {
		for c, err := range s.All(ctx, db, Update, Insert, Delete, reject) {
			if err != nil {
				return err
			}
			place := "row " + strconv.FormatInt(c.Row, 10)
			if c.Action == Delete {
				place = "key " + s.identity(c.Before)
			}
			visit(side, place, c)
		}
	}
	return nil
}

// hash covers what a change found in the table.
func (c Change) hash(place string) uint64 {
	found := []byte(place + string(c.Action) + c.unseen)
	for _, value := range c.Before {
		found = appendText(found, value)
	}
	return xxh3.Hash(found)
}

// A pair is what the earlier and the later load do in one place. With no key,
// several equal rows may be deleted there.
type pair struct {
	changes [2]Change
	counts  [2]int
	sum     uint64 // 0 if they do the same
}

func (p *pair) add(side int, place string, c Change) {
	p.changes[side] = c
	p.counts[side]++
	p.sum += uint64(1-2*side) * c.hash(place)
}

func (p *pair) row() int64 { return max(p.changes[0].Row, p.changes[1].Row) }

func (p *pair) drift() Drift {
	earlier, later := p.changes[0], p.changes[1]
	d := Drift{Change: Change{Row: p.row(), Before: earlier.Before, After: later.Before}}
	switch {
	case d.Row == 0 && p.counts[0] > p.counts[1]:
		d.After = nil
	case d.Row == 0 && p.counts[0] < p.counts[1]:
		d.Before = nil
	case p.counts[0] == 0: // the stored row was as in the file
		d.Before, d.GuessedBefore = later.After, true
	case p.counts[1] == 0:
		d.After, d.GuessedAfter = earlier.After, true
	}
	switch {
	case d.Before == nil:
		d.Action = Insert
	case d.After == nil:
		d.Action = Delete
	default:
		d.Action = Update
	}
	return d
}

// Explains reports whether a change left the row as the drift has it.
func (s *Set) Explains(c Change, d Drift) bool {
	same := func(a, b Values) bool {
		for i, f := range s.Fields {
			if f.Stored && !Same(a[i], b[i]) {
				return false
			}
		}
		return true
	}
	switch {
	case c.Action == Delete || d.Action == Delete:
		return c.Action == d.Action
	case d.GuessedAfter:
		return d.Before == nil || !same(c.After, d.Before)
	}
	return same(c.After, d.After)
}
