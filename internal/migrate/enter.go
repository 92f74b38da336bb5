package migrate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/migrate/idmap"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/spec"
)

// recall finds each stream in the ledger, and the key by which its rows are tracked.
func (m *migration) recall(ctx context.Context) error {
	var journals []*journal.Stream
	for _, s := range m.streams {
		s.close()
		s.reader, s.exceptions = &reader{stream: s, sess: m.sess, source: m.source}, idmap.Exceptions{}
		s.journal = &journal.Stream{Name: s.Name, Query: s.Select, Fields: s.fields, IDField: s.idField, Target: s.table, Options: s.options, Reader: s.reader}
		if s.renumbers() {
			s.journal.Renumbered = s.idColumn
		}
		journals = append(journals, s.journal)
	}
	server, err := m.source.Server(ctx)
	if err == nil {
		m.now, err = m.source.clock(ctx)
	}
	if err == nil {
		err = m.journal.Recall(ctx, journals, m.now)
	}
	for i := 0; err == nil && i < len(m.streams); i++ {
		m.bindKey(m.streams[i])
		journals[i].Tracking = m.streams[i].tracking(server)
	}
	return err
}

func (m *migration) bindKey(s *stream) {
	keys := s.table.UniqueKeys()
	if m.copy != nil { // which are built last
		keys = [][]*catalog.Column{nil}
		for _, name := range m.copy.Key(s.Name) {
			keys[0] = append(keys[0], s.table.Column(name))
		}
	}
	entry := s.journal.Entry
	if entry == nil || entry.Position == 0 {
		s.key, s.keyLack = s.chooseKey(keys, nil)
		return
	}
	s.key, s.keyLack = s.chooseKey(keys, entry.Key)
	switch {
	case entry.Server == nil:
		s.key, s.keyLack = nil, "an earlier release migrated it, and kept no inventory of its rows"
	case s.key != nil && !entry.Tracked():
		s.key, s.keyLack = nil, "it had no key when it was migrated"
	case s.key != nil && !slices.Equal(s.key.names(), entry.Key):
		s.key, s.keyLack = nil, "its key has changed"
	}
}

// enterStreams gives each stream a place in the ledger, and ids unless it has a follower.
func (m *migration) enterStreams(ctx context.Context) error {
	if err := m.recall(ctx); err != nil {
		return err
	}
	if err := m.chooseFollowers(ctx); err != nil {
		return err
	}
	var requests []idmap.Request
	for _, s := range m.streams {
		if err := m.admit(ctx, s); err != nil {
			return err
		}
		entry := s.journal.Entry
		s.result = &Table{Stream: s.Name, Result: engine.NewResult(s.options), Matches: len(s.match) > 0}
		if s.result.Table = s.table.String(); s.follower != nil {
			continue
		}
		s.result.Counts, s.result.RejectedEarlier = entry.Counts.Since(entry.Counts), entry.Counts.Rejected
		if s.journal.Fresh() && s.renumbers() {
			entry.Reservation = s.extent.Slots()
			requests = append(requests, idmap.Request{Entry: entry, Table: s.table, Column: s.idColumn, IDs: entry.Slots})
		}
	}
	if err := m.reserve(ctx, requests); err != nil {
		return err
	}
	return m.journal.Record(ctx)
}

func (m *migration) reserve(ctx context.Context, requests []idmap.Request) error {
	return idmap.Reserve(ctx, m.sess, requests, m.DryRun, func(stream string) { m.source.show(stream, spec.Starting, 0, 0) })
}

func (m *migration) admit(ctx context.Context, s *stream) (err error) {
	switch {
	case s.follower != nil:
		if m.applies() {
			s.journal.Clock = m.now
		}
		if err := cmp.Or(m.checkServer(s), s.journal.CheckTracking()); err != nil {
			return err
		}
		return s.journal.Admit(func(ledger.Reservation) bool { return true })
	case m.copy != nil:
		s.extent.Rows = m.copy.Rows(s.Name)
	default:
		if s.extent, err = m.source.measure(ctx, s); err != nil {
			return err
		}
	}
	return s.journal.Admit(s.extent.Fits)
}

func (m *migration) checkServer(s *stream) error {
	if m.SourceMoved {
		return nil
	}
	return s.journal.CheckServer()
}

// applies reports whether this run carries the source's changes over.
func (m *migration) applies() bool { return m.CatchUp || m.moved }

// chooseFollowers decides which streams go by their inventories. The others are loaded in
// the source's order, which is faster, and resume only if their committed rows are the same.
func (m *migration) chooseFollowers(ctx context.Context) (err error) {
	begun := func(s *stream) bool { return s.journal.Entry != nil && s.journal.Entry.Position > 0 }
	if m.unfinished, err = m.isUnfinished(ctx); err != nil {
		return err
	}
	if m.CatchUp && m.copy == nil && !slices.ContainsFunc(m.streams, func(s *stream) bool { return s.journal.Entry != nil }) {
		return m.nothingMigrated("catch up with")
	}
	caughtUp := slices.ContainsFunc(m.streams, func(s *stream) bool { return begun(s) && s.journal.Entry.Pass > 0 })
	// A copy that was emptied has its foreign keys, which rows in the source's order need not pass.
	refills := m.copy != nil && slices.ContainsFunc(m.streams, func(s *stream) bool { return len(s.table.ForeignKeys) > 0 }) && !slices.ContainsFunc(m.streams, begun)
	m.moved = m.moved || m.unfinished && caughtUp || refills
	for _, s := range slices.Backward(m.streams) {
		needed := slices.ContainsFunc(m.streams, func(child *stream) bool { return child.follower != nil && child.refersTo(s) })
		precedes := m.copy == nil && slices.ContainsFunc(m.streams, func(child *stream) bool { return child.follower != nil && child.hasParent(s.table) })
		switch {
		case s.key == nil && (m.CatchUp || needed):
			return m.cannot("caught up", s)
		case s.key != nil && (m.CatchUp || needed || precedes || refills || begun(s) && (m.moved || caughtUp)):
			s.follower = &follower{stream: s}
		}
	}
	return nil
}

// isUnfinished reports whether an earlier run stopped short of the migration's end. A
// stream that was entered only after the others had finished is no sign of that.
func (m *migration) isUnfinished(ctx context.Context) (bool, error) {
	var written time.Time
	for _, s := range m.streams {
		if e := s.journal.Entry; e != nil && e.Position > 0 && e.Updated.After(written) {
			written = e.Updated
		}
	}
	if slices.ContainsFunc(m.streams, func(s *stream) bool {
		e := s.journal.Entry
		return e != nil && !e.Finished && !e.Started.After(written)
	}) {
		return true, nil
	}
	if m.copy == nil {
		return false, nil
	}
	built, err := m.copy.Built(ctx, m.tableOIDs())
	return !built, err
}

func (m *migration) tableOIDs() map[string]uint32 {
	oids := map[string]uint32{}
	for _, s := range m.streams {
		oids[s.Name] = s.table.OID
	}
	return oids
}

// cannot refuses a stream whose rows are not tracked.
func (m *migration) cannot(be string, s *stream) error {
	e := &report.Error{Message: fmt.Sprintf("stream %s cannot be %s: %s", s.Name, be, s.keyLack), Err: journal.ErrChanged}
	switch {
	case m.copy != nil && m.Undo:
		return e.Try("drop the copied tables instead")
	case m.copy != nil:
		return e.Try("leave it out with --exclude %s; at the cut-over, drop its copy and run the command without --catch-up", s.Name)
	case m.Undo:
		return e.Try("delete its rows yourself, and leave it out of the plan; the ranges of ids are in pgpour.stream")
	}
	return e.Try("a stream needs an id, a key or the columns of a unique key from its first row on: leave it out of the plan until the cut-over%s",
		phrase.When(s.journal.Entry != nil && s.journal.Entry.Position > 0, ", and delete the rows that it has written"))
}

func (m *migration) nothingMigrated(to string) error {
	return report.Failuref("the target has no migration from %s to %s", m.source.Name, to).
		Try("check the source, the target and the plan%s", phrase.When(m.CatchUp, "; the first run goes without --catch-up"))
}
