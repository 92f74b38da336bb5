package write

import (
	"context"
	"slices"
)

// probedKeys says which of a batch's keys the table had before its lookups were settled.
type probedKeys struct {
	*keyIndex
	stored []bool // by group
}

// probe fills in l.keys for the rows of s, unless this try has done so.
func (l *lookups) probe(ctx context.Context, s *setBased) error {
	if l.keys != nil {
		return nil
	}
	keys := indexKeys(s.plan, s.batch, (&queued{plan: s.plan, batch: s.batch}).rejectNullKeys())
	if !s.plan.bytewiseKey() {
		if err := keys.unite(ctx, s.merge); err != nil {
			return err
		}
	}
	l.keys = &probedKeys{keys, make([]bool, len(keys.groups))}
	return prober{s.merge, keys, s.hints.sortedRange}.readBack(ctx, keys.groups, nil, func(at int, _ [][]byte) { l.keys.stored[at] = true })
}

// allNew reports whether the keys were probed, and none was stored.
func (k *probedKeys) allNew() bool { return k != nil && !slices.Contains(k.stored, true) }

// absentCodes returns, by number, the codes of t that are new keys. Its code must be the key.
func (k *probedKeys) absentCodes(t *thread) []bool {
	absent := byCode(t, false)
	for at, g := range k.groups {
		absent[t.brings[k.firstRow(g)]] = !k.stored[at]
	}
	absent[0] = false // no code
	return absent
}

// firstOfNew returns a function that is true for the first row that it is given of each
// key which the table lacks.
func (k *probedKeys) firstOfNew(rows int) func(row int) bool {
	groupOf, known := make([]int, rows), slices.Clone(k.stored)
	for at, g := range k.groups {
		for _, e := range k.entries[g.start:g.end] {
			groupOf[e.row] = at
		}
	}
	return func(row int) bool {
		was := known[groupOf[row]]
		known[groupOf[row]] = true
		return !was
	}
}
