package migrate

import (
	"context"
	"fmt"

	"github.com/pgpour/pgpour/internal/pipeline"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/sequence"
	"github.com/pgpour/pgpour/internal/session"
)

// A demand is the ids that streams need of one sequence.
type demand struct {
	total      int64
	last, room int64 // as sequence.Room gives them
}

// reserve gives ids to the streams' new entries. It takes none unless all fit.
func (m *migration) reserve(ctx context.Context, streams []*stream) error {
	demands := map[uint32]*demand{}
	for _, s := range streams {
		if !s.renumbers() {
			continue
		}
		s.entry.Reservation = s.census.slots()
		d := new(demand)
		err := m.transact(ctx, func(tx *session.Tx) (err error) {
			d.last, d.room, err = sequence.Room(ctx, tx, s.table, s.idColumn)
			return err
		})
		if err != nil {
			return err
		}
		if other := demands[s.idColumn.Sequence.OID]; other != nil {
			d.total = other.total
			if other.room < d.room {
				d = other
			}
		}
		demands[s.idColumn.Sequence.OID] = d
		if d.total += s.entry.Slots; d.total > d.room {
			return report.Failuref("stream %s would overflow column %q of %s, of type %s: %d new ids are needed after %d, and there is room for %d",
				s.Name, s.idColumn.Name, s.table, s.idColumn.Declared, d.total, d.last, d.room).
				Try("widen the column, the columns that refer to it and sequence %s to bigint", s.idColumn.Sequence.SQL)
		}
	}
	for _, s := range streams {
		if entry := s.entry; entry.Slots > 0 {
			ranges, err := m.takeIDs(ctx, s, entry.Slots, demands[s.idColumn.Sequence.OID])
			if err != nil {
				return fmt.Errorf("reserve ids for stream %s: %w", s.Name, err)
			}
			for _, r := range ranges {
				entry.FirstIDs, entry.IDCounts = append(entry.FirstIDs, r.First), append(entry.IDCounts, r.Count)
			}
		}
	}
	return nil
}

// dryRunReach is how far past its sequence a dry run's ids end, where the type
// allows: clear of the application's, and of sequence.StandIn's.
const dryRunReach = 100_000_000_000

func (m *migration) takeIDs(ctx context.Context, s *stream, n int64, d *demand) (ranges []sequence.Range, err error) {
	seq := s.idColumn.Sequence
	if m.DryRun {
		first := d.last + (min(d.room, dryRunReach)-d.total+1)*seq.Increment
		d.total -= n
		return []sequence.Range{{First: first, Count: n}}, nil
	}
	m.show(s.Name, pipeline.Starting, 0, 0)
	err = m.sess.Retry(ctx, func() (err error) {
		// Rows may have been given ids by hand, beyond the sequence.
		if d.last != seq.Start-seq.Increment {
			err = sequence.Advance(ctx, m.sess, seq, d.last)
		}
		if err == nil {
			ranges, err = sequence.Reserve(ctx, m.sess, seq, n)
		}
		return err
	})
	return ranges, err
}
