package migrate

import (
	"context"
	"fmt"
	"slices"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/migrate/idmap"
	"github.com/pgpour/pgpour/internal/pipeline"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/write"
)

// enterStreams finds each stream in the ledger, or gives it ids and a place there.
func (m *migration) enterStreams(ctx context.Context) error {
	now, err := m.sourceClock(ctx)
	if err != nil {
		return err
	}
	known, err := m.knownStreams(ctx)
	if err != nil {
		return err
	}
	earlier := m.recall(known)
	anew, err := m.startsAnew(ctx, earlier)
	if err != nil {
		return err
	}
	var fresh []*stream
	for _, s := range m.streams {
		if s.clock = now; !anew && earlier[s] != nil {
			s.entry, s.at, s.clock = earlier[s], earlier[s].Checkpoint, earlier[s].Clock
		}
		if err := m.measure(ctx, s); err != nil {
			return err
		}
		if err := m.checkEntry(s); err != nil && s.at.Position > 0 {
			return err
		} else if err != nil || s.entry == nil {
			s.entry, s.at, fresh = m.newEntry(s), ledger.Checkpoint{}, append(fresh, s)
		}
	}
	if err := m.reserve(ctx, fresh); err != nil || m.DryRun || len(fresh) == 0 {
		return err
	}
	return m.sess.Transact(ctx, func(tx *session.Tx) error { return m.record(ctx, tx, fresh, known, earlier) })
}

// measure finds how many rows a stream has, and the range of the ids to replace.
func (m *migration) measure(ctx context.Context, s *stream) (err error) {
	if m.copy != nil {
		s.extent.Rows = m.copy.Rows(s.Name)
		return nil
	}
	m.show(s.Name, "counting", 0, 0)
	m.setClock(ctx, s)
	idField := ""
	if s.renumbers() {
		idField = s.fields[s.idField]
	}
	s.extent, err = idmap.Measure(ctx, m.snapshot, s.Name, s.Select, idField)
	return err
}

// reserve gives ids to the streams' new entries.
func (m *migration) reserve(ctx context.Context, streams []*stream) error {
	var requests []idmap.Request
	for _, s := range streams {
		if s.renumbers() {
			requests = append(requests, idmap.Request{Entry: s.entry, Table: s.table, Column: s.idColumn, Extent: s.extent})
		}
	}
	return idmap.Reserve(ctx, m.sess, requests, m.DryRun, func(stream string) { m.show(stream, pipeline.Starting, 0, 0) })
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

// recall pairs the streams with their entries: by name or, if that was changed,
// by query. A stream that is new in both takes over one that stopped halfway in
// its table, whose rows it would otherwise add again.
func (m *migration) recall(known []*ledger.Stream) map[*stream]*ledger.Stream {
	entries, unclaimed := map[*stream]*ledger.Stream{}, slices.Clone(known)
	for _, same := range []func(*stream, *ledger.Stream) bool{
		func(s *stream, e *ledger.Stream) bool { return e.Name == s.Name },
		func(s *stream, e *ledger.Stream) bool { return e.Settings == s.fingerprint() },
		func(_ *stream, e *ledger.Stream) bool { return !m.Reload && !e.Finished && e.Position > 0 },
	} {
		for _, s := range m.streams {
			at := slices.IndexFunc(unclaimed, func(e *ledger.Stream) bool { return e.Target == s.table.OID && same(s, e) })
			if at >= 0 && entries[s] == nil {
				entries[s] = unclaimed[at]
				unclaimed = slices.Delete(unclaimed, at, at+1)
			}
		}
	}
	return entries
}

// startsAnew reports whether --reload sets the earlier entries aside. It does,
// unless they are of a --reload that stopped short and can be finished.
func (m *migration) startsAnew(ctx context.Context, earlier map[*stream]*ledger.Stream) (bool, error) {
	unfinished := slices.ContainsFunc(m.streams, func(s *stream) bool { return earlier[s] != nil && !earlier[s].Finished })
	reloaded := !slices.ContainsFunc(m.streams, func(s *stream) bool { return earlier[s] == nil || !earlier[s].Reload })
	if !unfinished || m.Reload && !reloaded {
		return m.Reload, nil
	}
	for _, s := range m.streams {
		switch gone, err := m.rowsAreGone(ctx, s, earlier[s]); {
		case err != nil, gone && m.Reload:
			return true, err
		case gone:
			return false, m.changed("target", earlier[s], "the table has none of them any more")
		}
	}
	return false, nil
}

// rowsAreGone reports whether all the rows that got an entry's ids were deleted.
func (m *migration) rowsAreGone(ctx context.Context, s *stream, entry *ledger.Stream) (gone bool, err error) {
	if entry == nil || entry.Slots == 0 || entry.Counts.Inserted == 0 || !s.renumbers() || s.table.RowSecurity {
		return false, nil
	}
	err = m.transact(ctx, func(tx *session.Tx) error {
		return tx.QueryRow(ctx, fmt.Sprintf(`
			SELECT NOT EXISTS (
				SELECT FROM unnest($1::int8[], $2::int8[]) AS reserved (first, count),
				LATERAL (SELECT FROM %s AS t WHERE t.%s BETWEEN SYMMETRIC reserved.first AND reserved.first + (reserved.count - 1) * $3::int8 LIMIT 1) AS found)`,
			s.table.SQL(), s.idColumn.SQL()), entry.FirstIDs, entry.IDCounts, s.idColumn.Sequence.Increment).Scan(&gone)
	})
	return gone, err
}

// checkEntry refuses an entry that the stream cannot go on from.
func (m *migration) checkEntry(s *stream) error {
	switch {
	case s.entry == nil:
	case s.entry.Head != s.treatment():
		return m.changed("plan", s.entry, "its fields, id, map, const, compute, lookup or ignore are not the same")
	case s.renumbers() && !s.extent.Fits(s.entry.Reservation):
		return m.changed("source", s.entry, "it now has ids beyond the range that was reserved")
	}
	return nil
}

func (m *migration) newEntry(s *stream) *ledger.Stream {
	load := ledger.Load{
		Target: s.table.OID, TargetName: s.table.String(), Settings: s.fingerprint(), Head: s.treatment(), Reload: m.Reload,
		Inputs: []string{fmt.Sprintf("%s (%s)", m.snapshot.Name, s.Name)},
	}
	return &ledger.Stream{Run: &ledger.Run{Load: load}, Source: m.snapshot.Database, Name: s.Name, Clock: s.clock}
}

// fingerprint tells the stream from the others that fill its table.
func (s *stream) fingerprint() uint64 { return ledger.Hash(s.Select, s.Load.Const) }

// treatment covers what decides where a row's values go. It leaves out what only
// decides whether a row is bad, such as match, so that adding that mends a plan.
func (s *stream) treatment() uint64 {
	return ledger.Hash(s.fields, s.idField, s.Load.Map, s.Load.Const, s.Load.Compute, s.Load.Lookup, s.Load.Ignore)
}

// record starts the fresh streams' runs, unless another process has started any
// since known was read.
func (m *migration) record(ctx context.Context, tx *session.Tx, fresh []*stream, known []*ledger.Stream, earlier map[*stream]*ledger.Stream) error {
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
	for _, s := range fresh {
		if err := s.entry.Start(ctx, tx, earlier[s]); err != nil {
			return err
		}
	}
	return nil
}
