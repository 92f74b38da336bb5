package migrate

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/migrate/idmap"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/transform"
)

// moveRows writes all the rows that are left. An unfinished migration whose source has moved on is caught up.
func (m *migration) moveRows(ctx context.Context) (err error) {
	for _, step := range []func(context.Context) error{m.enterStreams, m.catchUp, m.loadStreams} {
		if err = step(ctx); err != nil {
			break
		}
	}
	followable := func(s *stream) bool { return s.key != nil && s.journal.Entry != nil && s.journal.Entry.Position > 0 }
	if errors.Is(err, journal.ErrMoved) && m.unfinished && !m.applies() && slices.ContainsFunc(m.streams, followable) {
		return m.moveRowsAgain(ctx)
	}
	return err
}

// moveRowsAgain starts over as a catch-up. What this run has written so far does not count as resumed.
func (m *migration) moveRowsAgain(ctx context.Context) error {
	written := map[*stream]report.Counts{}
	for _, s := range m.streams {
		if s.result != nil {
			written[s] = s.result.Counts
		}
	}
	m.moved = true
	err := m.moveRows(ctx)
	for s, c := range written {
		if c.Read, c.Resumed = c.Read-c.Resumed, 0; s.result.Resumed >= c.Read {
			s.result.Counts.Add(c)
			s.result.Read, s.result.Resumed, s.result.RejectedEarlier = s.result.Read-c.Read, s.result.Resumed-c.Read, s.result.RejectedEarlier-c.Rejected
		}
	}
	return err
}

// loadStreams loads the streams that have no followers.
func (m *migration) loadStreams(ctx context.Context) error {
	for _, s := range m.streams {
		if s.mark = idmap.Mark(s.journal.Entry); s.follower != nil {
			continue
		}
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
	f := s.feed
	if err = f.translate(rec); f.slot == none {
		f.item.State = ledger.Unknown
	}
	s.journal.Read(f.slot, f.digest, &f.item)
	return true, err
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
