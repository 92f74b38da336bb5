package write

import (
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/record"
)

// A row that stands in for the one which --distinct keeps is inserted if its key is not stored,
// so that its record's other rows have their parent. It never updates.

const standsIn = "pgpour_stands_in"

// skipStandIns skips the stand-ins among a key's rows, once the table has that key, and
// returns the others. Held is as in classify.
func (c *classifier) skipStandIns(entries []keyEntry, stored *storedRow, held *int32) []keyEntry {
	stands := func(e keyEntry) bool { return c.batch.Rows[e.row].StandsIn }
	if !slices.ContainsFunc(entries, stands) {
		return entries
	}
	if stored.found && stands(entries[0]) { // it is the one that the probe has compared
		if stored.same {
			*held = entries[0].row
		}
		stored.same, stored.differs = false, false
	}
	c.others = c.others[:0]
	for _, e := range entries {
		if stands(e) {
			c.verdicts[e.row] = Skipped
		} else {
			c.others = append(c.others, e)
		}
	}
	return c.others
}

// mostStored bounds the keys that a table's writer remembers.
const mostStored = 200_000

// noteStored remembers the keys of a committed attempt's stand-ins that were not new, and so are likely to recur.
func (t *tableWriter) noteStored(a *attempt) {
	if t.stored == nil || len(t.stored) > mostStored {
		t.stored = make(map[uint64]struct{})
	}
	for row, v := range a.verdicts[:a.applied] {
		if r := a.batch.Rows[row]; r.StandsIn && !r.Skipped && v == Skipped && a.plan.OnMissing == InsertMissing && !a.plan.table.UnknownTriggers {
			t.stored[a.plan.hashKey(a.batch, row)] = struct{}{}
		}
	}
}

// skipStored skips the stand-ins whose keys the table is known to have, which spares their probe.
func (t *tableWriter) skipStored(b *record.Batch) error {
	if len(t.stored) == 0 || len(b.Lookups) > 0 {
		return nil
	}
	p, err := t.Target.Plan(b.Layout)
	for row := 0; err == nil && row < len(b.Rows); row++ {
		if b.Rows[row].StandsIn && b.Good(row) {
			_, b.Rows[row].Skipped = t.stored[p.hashKey(b, row)]
		}
	}
	return err
}

// hashKey returns the hash of a row's key.
func (p *Plan) hashKey(b *record.Batch, row int) (hash uint64) {
	for _, at := range p.keyAt {
		hash = xxh3.HashSeed(b.Tuple(row).Field(at), hash)
	}
	return hash
}

// markStandIns returns the column by which the loop tells them, if the batch has any.
func (m rowWise) markStandIns() []extra {
	if !slices.ContainsFunc(m.batch.Rows, func(row record.Row) bool { return row.StandsIn }) {
		return nil
	}
	return []extra{{standsIn, "boolean", pgtype.BoolOID, pgtype.BoolArrayOID, func(dst []byte, row int32) []byte {
		if m.batch.Rows[row].StandsIn {
			return append(dst, 0, 0, 0, 1, 1)
		}
		return append(dst, 0, 0, 0, 1, 0)
	}}}
}

// loopVerdict is the verdict for a known key in the loop, whose rows have those extras.
func (s statements) loopVerdict(extras []extra) string {
	if slices.ContainsFunc(extras, func(e extra) bool { return e.name == standsIn }) {
		return fmt.Sprintf("CASE WHEN new.%s THEN %d ELSE %s END", standsIn, Skipped, s.verdict(nil))
	}
	return s.verdict(nil)
}
