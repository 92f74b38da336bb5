package migrate

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/pipeline"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/sequence"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source/query"
	"github.com/pgpour/pgpour/internal/write"
)

// A census is what a stream's query will return.
type census struct {
	rows        int64 // for a copy, an estimate
	integers    bool  // its ids are, from least to most
	least, most int64
}

func (m *migration) takeCensus(ctx context.Context, s *stream) error {
	if m.copy != nil {
		s.census.rows = m.copy.byName[s.Name].rows
		return nil
	}
	m.show(s.Name, "counting", 0, 0)
	from, bounds := " FROM "+query.Subquery(s.Select), "0, 0"
	if s.renumbers() {
		id := m.snapshot.Quote(s.fields[s.idField])
		sample, err := m.snapshot.Query(ctx, s.Name, "SELECT "+id+from+" WHERE "+id+" IS NOT NULL LIMIT 1")
		if err != nil {
			return err
		}
		if first, err := sample.Next(); err == nil && first.Values[0].Kind == record.Number {
			s.census.integers, bounds = true, "min("+id+"), max("+id+")"
		}
	}
	answer, err := m.snapshot.Texts(ctx, s.Name, "SELECT count(*), "+bounds+from)
	if err != nil {
		return err
	}
	for i, n := range []*int64{&s.census.rows, &s.census.least, &s.census.most} {
		if *n, err = strconv.ParseInt(answer[0][i], 10, 64); err != nil {
			s.census.integers = false
		}
	}
	return nil
}

// slots returns a reservation that has no ids yet. Ids that are close together
// keep their distances, so that translating one is an addition.
func (c census) slots() ledger.Reservation {
	if distance := uint64(c.most - c.least); c.integers && distance < 2*uint64(c.rows) {
		return ledger.Reservation{Origin: &c.least, Slots: int64(distance) + 1}
	}
	return ledger.Reservation{Slots: c.rows}
}

// fits reports whether each row has a slot in r.
func (c census) fits(r ledger.Reservation) bool {
	if r.Origin == nil || c.rows == 0 {
		return c.rows <= r.Slots
	}
	return c.integers && c.least >= *r.Origin && uint64(c.most-*r.Origin) < uint64(r.Slots)
}

// enterStreams finds each stream in the ledger, or gives it ids and a place there.
func (m *migration) enterStreams(ctx context.Context) error {
	for _, s := range m.streams {
		if err := m.takeCensus(ctx, s); err != nil {
			return err
		}
	}
	known, err := m.knownStreams(ctx)
	if err != nil {
		return err
	}
	var fresh []*stream
	for _, s := range m.streams {
		s.entry = m.entryOf(s, known)
		if s.entry != nil {
			s.at = s.entry.Checkpoint
		}
		switch fits := s.entry != nil && (!s.renumbers() || s.census.fits(s.entry.Reservation)); {
		case m.Reload, !fits && s.at.Position == 0:
			fresh = append(fresh, s)
		case !fits:
			return m.changed(s, "it now has ids beyond the range that was reserved")
		}
	}
	replaced := map[*stream][]int64{}
	for _, s := range fresh {
		if s.entry != nil {
			replaced[s] = []int64{s.entry.ID}
		}
		s.entry, s.at = nil, ledger.Checkpoint{}
	}
	entries, err := m.reserve(ctx, fresh)
	if err == nil && !m.DryRun && len(fresh) > 0 {
		err = m.sess.Transact(ctx, func(tx *session.Tx) error { return m.record(ctx, tx, entries, known, replaced) })
	}
	if err != nil {
		return err
	}
	for s, entry := range entries {
		s.entry = entry
	}
	return nil
}

// knownStreams returns the ledger's streams from this source. A table that has
// been emptied has none.
func (m *migration) knownStreams(ctx context.Context) (known []*ledger.Stream, err error) {
	if !m.hasLedger {
		return nil, nil
	}
	err = m.transact(ctx, func(tx *session.Tx) (err error) {
		for _, s := range m.streams {
			if err := ledger.Forget(ctx, tx, s.table.OID, write.EmptySQL(s.table)); err != nil {
				return err
			}
		}
		known, err = ledger.Streams(ctx, tx, m.snapshot.Database)
		return err
	})
	return known, err
}

// entryOf finds a stream by its name or, if that was changed, by its query.
func (m *migration) entryOf(s *stream, known []*ledger.Stream) (found *ledger.Stream) {
	for _, entry := range known {
		switch {
		case entry.Target != s.table.OID:
		case entry.Name == s.Name:
			return entry
		case entry.Settings == s.fingerprint() && !slices.ContainsFunc(m.streams, func(other *stream) bool { return other.Name == entry.Name }):
			found = entry
		}
	}
	return found
}

func (s *stream) fingerprint() uint64 {
	constants, _ := json.Marshal(s.Load.Const) // of strings, with the keys in order
	return xxh3.HashString(s.Select + string(constants))
}

// record starts the entries' runs, unless another process has started any
// since known was read.
func (m *migration) record(ctx context.Context, tx *session.Tx, entries map[*stream]*ledger.Stream, known []*ledger.Stream, replaced map[*stream][]int64) error {
	if err := ledger.LockMigration(ctx, tx, m.snapshot.Database); err != nil {
		return err
	}
	now, err := ledger.Streams(ctx, tx, m.snapshot.Database)
	if err != nil {
		return err
	}
	if len(now) > 0 && (len(known) == 0 || now[len(now)-1].ID > known[len(known)-1].ID) {
		return &report.Error{Message: "another process is running this migration, so this one stopped", Hint: "let it finish", Err: ledger.ErrFenced}
	}
	for _, s := range m.streams {
		if entry := entries[s]; entry != nil {
			load := ledger.Load{
				Target: s.table.OID, TargetName: s.table.String(), Settings: s.fingerprint(),
				Inputs: []string{fmt.Sprintf("%s (%s)", m.snapshot.Name, s.Name)},
			}
			if err := entry.Start(ctx, tx, load, replaced[s]); err != nil {
				return err
			}
		}
	}
	return nil
}

// A demand is the ids that streams need of one sequence.
type demand struct {
	total      int64
	last, room int64 // as sequence.Room gives them
}

// reserve returns new entries for the streams. It takes no id unless all fit.
func (m *migration) reserve(ctx context.Context, streams []*stream) (map[*stream]*ledger.Stream, error) {
	entries, demands := map[*stream]*ledger.Stream{}, map[uint32]*demand{}
	for _, s := range streams {
		entries[s] = &ledger.Stream{Run: new(ledger.Run), Source: m.snapshot.Database, Name: s.Name}
		if !s.renumbers() {
			continue
		}
		entries[s].Reservation = s.census.slots()
		d := new(demand)
		err := m.transact(ctx, func(tx *session.Tx) (err error) {
			d.last, d.room, err = sequence.Room(ctx, tx, s.table, s.idColumn)
			return err
		})
		if err != nil {
			return nil, err
		}
		if other := demands[s.idColumn.Sequence.OID]; other != nil {
			d.total = other.total
			if other.room < d.room {
				d = other
			}
		}
		demands[s.idColumn.Sequence.OID] = d
		if d.total += entries[s].Slots; d.total > d.room {
			return nil, report.Failuref("stream %s would overflow column %q of %s, of type %s: %d new ids are needed after %d, and there is room for %d",
				s.Name, s.idColumn.Name, s.table, s.idColumn.Declared, d.total, d.last, d.room).
				Try("widen the column, the columns that refer to it and sequence %s to bigint", s.idColumn.Sequence.SQL)
		}
	}
	for _, s := range streams {
		if entry := entries[s]; entry.Slots > 0 {
			ranges, err := m.takeIDs(ctx, s, entry.Slots, demands[s.idColumn.Sequence.OID])
			if err != nil {
				return nil, fmt.Errorf("reserve ids for stream %s: %w", s.Name, err)
			}
			for _, r := range ranges {
				entry.FirstIDs, entry.IDCounts = append(entry.FirstIDs, r.First), append(entry.IDCounts, r.Count)
			}
		}
	}
	return entries, nil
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
