package migrate

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/migrate/idmap"
	"github.com/pgpour/pgpour/internal/pipeline"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// pour loads all the rows that are left, and finishes the migration.
func (m *migration) pour(ctx context.Context) error {
	for m.current < len(m.streams) {
		s, started := m.streams[m.current], time.Now()
		p, err := m.nextPass(ctx, s)
		if s.spent += time.Since(started); errors.Is(err, io.EOF) {
			m.current++
			err = m.closeRun(ctx, s)
		} else if err == nil && m.DryRun {
			return m.rehearse(ctx, p)
		} else if err == nil {
			err = m.load(ctx, p)
		}
		if err != nil {
			return m.stop(ctx, s, err)
		}
	}
	return m.finish(ctx)
}

// nextPass returns the stream's next pass that has rows, or io.EOF.
func (m *migration) nextPass(ctx context.Context, s *stream) (*pass, error) {
	if s.feed == nil {
		if err := m.catchUp(ctx, s); err != nil {
			return nil, err
		}
	} else if err := s.feed.nextPass(); err != nil {
		return nil, err
	}
	first, slot, err := s.feed.nextOfAll()
	switch {
	case err != nil:
		return nil, err
	case s.entry.Finished:
		return nil, m.changed("source", s.entry, "it has more rows now")
	}
	return newPass(m, s, first, slot), nil
}

// catchUp opens the stream's feed, and reads it as far as it is committed.
func (m *migration) catchUp(ctx context.Context, s *stream) error {
	if err := m.openFeed(ctx, s); err != nil {
		return err
	}
	if s.exceptions = (idmap.Exceptions{}); s.at.Position == 0 {
		return nil
	}
	for f := s.feed; f.position < s.at.Position; {
		if _, _, err := f.nextOfAll(); errors.Is(err, io.EOF) {
			return m.changed("source", s.entry, "it has fewer rows now")
		} else if err != nil {
			return err
		}
		m.showEvery(s, pipeline.Resuming, f.position)
	}
	if s.feed.digest != s.at.Digest {
		return m.changed("source", s.entry, "those rows now have other values, other parents or another order")
	}
	return m.transact(ctx, func(tx *session.Tx) error {
		s.exceptions = idmap.Exceptions{} // the transaction may be repeated
		return s.entry.EachException(ctx, tx, s.exceptions.Add)
	})
}

// showEvery shows, now and then, how many of a stream's rows have been read.
func (m *migration) showEvery(s *stream, phase pipeline.Phase, rows int64) {
	if rows%(1<<16) == 0 {
		m.show(s.Name, phase, rows, s.extent.Rows)
	}
}

// load runs one pass through the pipeline.
func (m *migration) load(ctx context.Context, p *pass) error {
	err := p.run(ctx, nil)
	if !errors.Is(err, ledger.ErrFenced) {
		return err
	}
	// The pipeline tries a batch again when it loses the answer to a commit. If
	// that commit took effect, the checkpoint is ahead of us, by our own hand.
	var known []*ledger.Stream
	readErr := m.transact(ctx, func(tx *session.Tx) (err error) {
		known, err = ledger.Streams(ctx, tx, m.snapshot.Database)
		return err
	})
	at := slices.IndexFunc(known, p.entry.MovedHere)
	if at < 0 || known[at].Position <= p.at.Position {
		return cmp.Or(readErr, err)
	}
	p.at = known[at].Checkpoint
	m.aside.size, m.aside.sum = p.at.RejectsSize, p.at.RejectsSum
	p.closeFeed()
	return nil
}

// rehearse does a pass and then the rest of a dry run. The pipeline undoes a
// dry run's rows before it returns, and later rows need them, so the rest is
// done inside: when the pipeline has written the pass and closes its input.
func (m *migration) rehearse(ctx context.Context, p *pass) error {
	var rest error
	var later time.Duration
	err := p.run(ctx, func() {
		if p.ended && p.at.Position == p.feed.position {
			started := time.Now()
			rest = m.pour(ctx)
			later = time.Since(started)
		}
	})
	p.spent -= later
	return cmp.Or(err, rest)
}

// run has the pipeline load the pass. It calls written, unless nil, once no
// more of it will be written.
func (p *pass) run(ctx context.Context, written func()) error {
	m, config, started := p.migration, p.configFor(p.feed.matching()), time.Now()
	config.Committing, config.Committed = p.committing, p.committed
	m.show(p.Name, pipeline.Loading, p.at.Position, p.extent.Rows)
	if m.aside.file != nil {
		config.SetAside = p
	}
	if m.MaxRejects != nil {
		config.MaxRejects = new(*m.MaxRejects)
		for _, s := range m.streams {
			*config.MaxRejects = max(*config.MaxRejects-s.at.Counts.Rejected, 0)
		}
	}
	in := &input{header: p.feed.header, next: p.next, closed: func() {
		p.exceptions.TakeFrom(&p.found)
		if written != nil {
			written()
		}
	}}
	res, err := pipeline.Run(ctx, m.sess, in.alone(), config)
	p.summary.Absorb(res.Summary)
	p.spent += time.Since(started)
	if e, ok := errors.AsType[*report.Error](err); ok && session.State(e) == session.UniqueViolation && e.Column != "" && p.ID != "" && len(p.Match) == 0 {
		e.Try("to keep the stored row, give the stream match: [%s]; --rejects FILE sets bad rows aside", e.Column) // migrate has no --key
	}
	return err
}

func (m *migration) closeRun(ctx context.Context, s *stream) error {
	if m.DryRun || s.entry.Finished {
		return nil
	}
	return m.transact(ctx, func(tx *session.Tx) error { return s.entry.Finish(ctx, tx, s.at.Position, 0, s.entry.Inputs) })
}

// stop tells the ledger why a stream stopped, for pgpour status. That is a
// courtesy, so it gets little time and no error.
func (m *migration) stop(ctx context.Context, s *stream, cause error) error {
	reason := "failed"
	if ctx.Err() != nil {
		reason = "interrupted"
	}
	if e, ok := errors.AsType[*report.Error](cause); ok && e.Kind == report.Usage {
		e.Kind = report.Failure // wrong usage promises that nothing was written
	}
	if !m.DryRun && !errors.Is(cause, ledger.ErrFenced) && s.at.Position > 0 {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = m.sess.Transact(ctx, func(tx *session.Tx) error { return s.entry.Stop(ctx, tx, s.at.Position, reason) })
	}
	return cause
}
