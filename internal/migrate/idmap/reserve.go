package idmap

import (
	"context"
	"fmt"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/sequence"
	"github.com/pgpour/pgpour/internal/session"
)

// A Request asks for further ids for a stream.
type Request struct {
	Entry  *ledger.Stream // to whose ranges they are added
	Table  *catalog.Table
	Column *catalog.Column // which has a sequence
	IDs    int64
}

// A demand is the ids that streams need of one sequence.
type demand struct {
	total      int64
	last, room int64 // as sequence.Room gives them
}

// Reserve gives ids to the requests' entries, and takes none unless all fit. It
// calls drawing before it draws a stream's. A dry run gets ids without drawing any.
func Reserve(ctx context.Context, sess *session.Session, requests []Request, dryRun bool, drawing func(stream string)) error {
	demands := map[uint32]*demand{}
	for _, r := range requests {
		d := new(demand)
		err := sess.RetryPeek(ctx, func(tx *session.Tx) (err error) {
			d.last, d.room, err = sequence.Room(ctx, tx, r.Table, r.Column)
			return err
		})
		if err != nil {
			return err
		}
		if other := demands[r.Column.Sequence.OID]; other != nil {
			d.total = other.total
			if other.room < d.room {
				d = other
			}
		}
		demands[r.Column.Sequence.OID] = d
		d.total += r.IDs
		if d.total > d.room {
			return report.Failuref("stream %s would overflow column %q of %s, of type %s: %s needed after %d, and there is room for %d",
				r.Entry.Name, r.Column.Name, r.Table, r.Column.Declared, phrase.Count(d.total, "new id is", "new ids are"), d.last, d.room).
				Try("widen the column, the columns that refer to it and sequence %s to bigint", r.Column.Sequence.SQL)
		}
	}
	for _, r := range requests {
		entry, seq := r.Entry, r.Column.Sequence
		switch d := demands[seq.OID]; {
		case r.IDs == 0:
		case dryRun:
			entry.FirstIDs = append(entry.FirstIDs, d.last+(min(d.room, dryRunReach)-d.total+1)*seq.Increment)
			entry.IDCounts = append(entry.IDCounts, r.IDs)
			d.total -= r.IDs
		default:
			drawing(entry.Name)
			if err := sess.Retry(ctx, func() error { return draw(ctx, sess, seq, d.last, r.IDs, entry) }); err != nil {
				return fmt.Errorf("reserve ids for stream %s: %w", entry.Name, err)
			}
		}
	}
	return nil
}

// dryRunReach is how far past its sequence a dry run's ids end, where the type
// allows: clear of the application's, and of sequence.StandIn's.
const dryRunReach = 100_000_000_000

// draw adds n ids to an entry, which all follow last.
func draw(ctx context.Context, sess *session.Session, seq *catalog.Sequence, last, n int64, entry *ledger.Stream) error {
	// Rows may have been given ids by hand, beyond the sequence.
	if last != seq.Start-seq.Increment {
		if _, err := sequence.Advance(ctx, sess, seq, last); err != nil {
			return err
		}
	}
	ranges, err := sequence.Reserve(ctx, sess, seq, n)
	if err != nil {
		return err
	}
	for _, r := range ranges {
		entry.FirstIDs, entry.IDCounts = append(entry.FirstIDs, r.First), append(entry.IDCounts, r.Count)
	}
	return nil
}
