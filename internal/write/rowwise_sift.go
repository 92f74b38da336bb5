package write

import (
	"context"
	"fmt"
	"strings"
)

// Stale and unchanged rows run none of the table's code, so the loop need not see them.
// That holds until the code changes a stored row by itself: the loop watches for that,
// and then ends the batch.

// mostWatchedMembers bounds the partitions whose counters the loop adds up for each row.
const mostWatchedMembers = 64

// sift gives their verdict to the rows that write nothing, up to each key's first write.
func (r prober) sift(ctx context.Context) error {
	if r.plan.uses(Spellings) {
		if err := r.keys.unite(ctx, r.merge); err != nil {
			return err
		}
	}
	stored := make([]storedRow, len(r.keys.groups))
	if err := r.probe(ctx, r.keys.groups, stored); err != nil {
		return err
	}
	c := classifier{merge: r.merge, keys: r.keys, untilWrite: true}
	left := len(r.undecidedRows())
	for i, g := range r.keys.groups {
		if stored[i].found {
			c.classify(r.keys.entries[g.start:g.end], stored[i])
		}
	}
	if len(r.undecidedRows()) < left {
		r.took(Sift)
	}
	return nil
}

// changesSQL returns how many of the table's rows the session has updated and deleted.
func changesSQL(p *Plan) string {
	terms := []string{"0"}
	for _, oid := range p.table.MemberOIDs() {
		terms = append(terms, fmt.Sprintf("pg_stat_get_xact_tuples_updated(%d) + pg_stat_get_xact_tuples_deleted(%[1]d)", oid))
	}
	return strings.Join(terms, " + ")
}
