package migrate

import (
	"context"
	"errors"
	"io"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/migrate/idmap"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/transform"
)

// enterStreams finds each stream in the ledger, or gives it ids and a place there.
func (m *migration) enterStreams(ctx context.Context) error {
	var journals []*journal.Stream
	for _, s := range m.streams {
		s.reader = &reader{stream: s, sess: m.sess, source: m.source}
		s.journal = &journal.Stream{Name: s.Name, Query: s.Select, Fields: s.fields, IDField: s.idField, Target: s.table, Options: s.options, Reader: s.reader}
		if s.renumbers() {
			s.journal.Renumbered = s.idColumn
		}
		journals = append(journals, s.journal)
	}
	now, err := m.source.clock(ctx)
	if err == nil {
		err = m.journal.Recall(ctx, journals, now)
	}
	if err != nil {
		return err
	}
	var requests []idmap.Request
	for _, s := range m.streams {
		if m.copy != nil {
			s.extent.Rows = m.copy.Rows(s.Name)
		} else if s.extent, err = m.source.measure(ctx, s); err != nil {
			return err
		}
		if err := s.journal.Admit(s.extent.Fits); err != nil {
			return err
		}
		s.result = &Table{Stream: s.Name, Result: engine.NewResult(s.options), Matches: len(s.match) > 0}
		earlier := s.journal.Entry.Counts
		s.result.Table, s.result.Counts, s.result.RejectedEarlier = s.table.String(), earlier.Since(earlier), earlier.Rejected
		if s.journal.Fresh() && s.renumbers() {
			requests = append(requests, idmap.Request{Entry: s.journal.Entry, Table: s.table, Column: s.idColumn, Extent: s.extent})
		}
	}
	if err := idmap.Reserve(ctx, m.sess, requests, m.DryRun, func(stream string) { m.source.show(stream, spec.Starting, 0, 0) }); err != nil {
		return err
	}
	return m.journal.Record(ctx)
}

// loadStreams loads all the rows that are left.
func (m *migration) loadStreams(ctx context.Context) error {
	for _, s := range m.streams {
		job := engine.Job{
			Options: s.optionsFor(true), Journal: s.journal, Samples: 1, RejectedBeside: m.rejectedBeside(s),
			Feed:      func(l *engine.Load) error { return s.loadPasses(ctx, l) },
			Transform: func() transform.Func { return transform.Rows(s.translate) },
		}
		res, err := engine.Run(ctx, m.sess, job)
		if res.Read >= s.result.Read { // or it failed before it found its place
			s.result.Result = res
		}
		if err != nil {
			return s.explain(err)
		}
	}
	return nil
}

// rejectedBeside counts the rejected rows of the other streams.
func (m *migration) rejectedBeside(s *stream) (n int64) {
	for _, other := range m.streams {
		if other != s {
			n += other.result.Rejected + other.result.RejectedEarlier
		}
	}
	return n
}

// loadPasses writes the feed's passes, each with the exceptions of those before it
// if it needs them.
func (s *stream) loadPasses(ctx context.Context, l *engine.Load) error {
	if err := l.Open(ctx); err != nil {
		return err
	}
	s.reader.Committed(s.feed.position, nil)
	next := s.feed.nextOfAll
	if s.awaitsParents() {
		next = s.feed.next
	}
	for matching := true; ; {
		if s.feed.matching() != matching {
			matching = !matching
			options := s.optionsFor(matching)
			l.Merge(options.Key, options.OnConflict)
		}
		if err := l.Write(ctx, &input{header: s.feed.header, next: next}); err != nil {
			return err
		}
		s.exceptions.TakeFrom(&s.reader.found)
		if err := s.feed.nextPass(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// translate notes the feed's latest row in the journal, and gives it its new ids.
func (s *stream) translate(rec *record.Record) (keep bool, err error) {
	s.journal.Read(s.feed.slot, s.feed.digest)
	return true, s.feed.translate(rec)
}

// explain puts a load's error in a migration's terms.
func (s *stream) explain(err error) error {
	e, ok := errors.AsType[*report.Error](err)
	switch {
	case !ok:
	case e.Kind == report.Usage:
		e.Kind = report.Failure // wrong usage promises that nothing was written
	case session.State(e) == session.UniqueViolation && e.Column != "" && s.ID != "" && len(s.Match) == 0:
		e.Try("to keep the stored row, give the stream match: [%s]; --rejects FILE sets bad rows aside", e.Column) // migrate has no --key
	}
	return err
}
