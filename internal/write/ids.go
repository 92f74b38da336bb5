package write

import (
	"context"
	"fmt"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/sequence"
	"github.com/pgpour/pgpour/internal/session"
)

// sequences holds, for each column, an id that its sequence is known to be past.
type sequences map[*catalog.Column]int64

// passNearIDs moves each sequence past the ids that the rows supply, before any
// of them is written, so that the application never draws one.
//
// It leaves out ids so far ahead that the application cannot reach them
// meanwhile. One of those may be a slip of the finger in a row that is about to
// be rejected, and must not use up the sequence.
func (s sequences) passNearIDs(ctx context.Context, sess *session.Session, q *queued, rows []int32) error {
	for at, c := range q.plan.layout.Columns {
		if !q.plan.suppliesIDs(c) || q.plan.DryRun {
			continue
		}
		passed, known := s[c]
		id, found := furthestID(q.batch, rows, at, nil)
		if !found || known && !sequence.Before(c.Sequence, passed, id) {
			continue
		}
		last, err := sequence.Last(ctx, sess, c.Sequence)
		if err != nil {
			return err
		}
		id, found = furthestID(q.batch, rows, at, func(id int64) bool {
			far := sequence.Far(c.Sequence, last, id)
			q.farIDs = q.farIDs || far
			return far
		})
		if found && sequence.Before(c.Sequence, last, id) {
			if err := advanceSequence(ctx, sess, q.plan.table, c, id); err != nil {
				return err
			}
			last = id
		}
		s[c] = last
	}
	return nil
}

// passFarIDs moves each sequence past the ids of the rows that were written.
func passFarIDs(ctx context.Context, m *merge, applied int) error {
	var written []int32
	for row, v := range m.verdicts[:applied] {
		if v <= Stale {
			written = append(written, int32(row))
		}
	}
	for at, c := range m.plan.layout.Columns {
		if !m.plan.suppliesIDs(c) {
			continue
		}
		if id, found := furthestID(m.batch, written, at, nil); found {
			if err := advanceSequence(ctx, m.tx.Session(), m.plan.table, c, id); err != nil {
				return err
			}
		}
	}
	return nil
}

func advanceSequence(ctx context.Context, sess *session.Session, t *catalog.Table, c *catalog.Column, id int64) error {
	if err := sequence.Advance(ctx, sess, c.Sequence, id); err != nil {
		return fmt.Errorf("move the sequence of %s.%s: %w", t, c.Name, err)
	}
	return nil
}

// furthestID returns the id, at a place in the rows, that the column's sequence
// would reach last. It passes over those for which except, unless nil, is true.
func furthestID(b *record.Batch, rows []int32, at int, except func(int64) bool) (furthest int64, found bool) {
	s := b.Layout.Columns[at].Sequence
	for _, row := range rows {
		value := b.Tuple(int(row)).Field(at).Value()
		if value == nil {
			continue
		}
		id := integer(value)
		if (!found || sequence.Before(s, furthest, id)) && (except == nil || !except(id)) {
			furthest, found = id, true
		}
	}
	return furthest, found
}
