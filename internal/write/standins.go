package write

import (
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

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
