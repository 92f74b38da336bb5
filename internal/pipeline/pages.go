package pipeline

import (
	"context"
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/write"
)

// A Page is an input that can be read again, and knows how many rows it has.
// Its headers' Input must differ from that of the page before it.
type Page interface {
	source.Input
	Rows() int
}

// Pages is a load whose front end hands it one page at a time, and may decide
// on the next by what became of the last. The table is read once, and the
// shaper and the writer last from page to page. It records no run.
type Pages struct {
	l *load
	w *write.Writer // nil until Prepare
}

// RunPages calls feed, which calls Prepare, then Write for each page, and
// always Finish. If the load is one transaction and its commit is left in doubt,
// finished must tell whether it took effect. Inside a transaction, a dry run
// leaves the rollback to the caller, as Rehearse does.
func RunPages(ctx context.Context, sess *session.Session, cfg Config,
	feed func(*Pages) error, finished func(*session.Tx) (bool, error)) (Result, error) {
	// Nothing could tell which rows a failed run has applied already.
	cfg.Atomic = cfg.Atomic || !cfg.repeatable()
	l := &load{Config: cfg, sess: sess, capacity: 1, feeder: &feeder{feed, finished}, stays: sess.Nested()}
	return l.execute(ctx)
}

// A feeder holds the functions that RunPages was given.
type feeder struct {
	feed     func(*Pages) error
	finished func(*session.Tx) (bool, error)
}

func (f *feeder) pour(ctx context.Context, l *load) error {
	l.stream = source.NewStream(ctx, nil, source.Options{})
	defer l.close()
	return f.feed(&Pages{l: l})
}

// Session returns the session that the pages are written in.
func (p *Pages) Session() *session.Session { return p.l.sess }

// Table returns the target, or nil until Prepare has created it.
func (p *Pages) Table() *catalog.Table { return p.l.table }

// Empty reports whether the table had no rows.
func (p *Pages) Empty() bool { return p.l.empty }

// HasLedger reports whether the ledger is there for the front end to use.
func (p *Pages) HasLedger() bool { return p.l.hasLedger }

// Settings returns a lasting hash of the options that decide what a row does.
func (p *Pages) Settings() uint64 { return p.l.settings() }

// Counts returns what became of the rows. It is valid after Finish.
func (p *Pages) Counts() report.Counts { return p.l.result.Counts }

// Prepare checks the options against the table, which it first creates or
// evolves, if they say so, to fit the sample. That must then have rows.
func (p *Pages) Prepare(ctx context.Context, sample ...source.Input) error {
	p.refill(ctx, sample...)
	if err := p.l.prepareTable(ctx); err != nil {
		return err
	}
	if err := p.l.startShaping(ctx); err != nil {
		return err
	}
	p.w = p.l.newWriter(ctx, nil)
	p.l.meter.enter(Loading)
	return nil
}

// refill gives the stream other inputs. The shaper holds on to the stream, and
// is never asked for more rows than a page has, so it never sees one end.
func (p *Pages) refill(ctx context.Context, inputs ...source.Input) {
	_ = p.l.stream.Close() // it was only read
	*p.l.stream = *source.NewStream(ctx, inputs, source.Options{})
}

// Write returns when the page, which has rows, is committed.
func (p *Pages) Write(ctx context.Context, page Page) error {
	l := p.l
	p.refill(ctx, page)
	if err := p.evolve(ctx); err != nil {
		return err
	}
	if p.w.Checkpoint().Position == 0 {
		if err := l.clearTable(ctx); err != nil {
			return err
		}
	}
	for left := page.Rows(); left > 0; {
		limit := l.limit(3)
		limit.Rows = min(limit.Rows, left)
		draft, err := l.next(ctx, limit)
		if err != nil {
			return err
		}
		left, draft.Start = left-len(draft.Rows), p.w.Checkpoint().Position
		drafts := make(chan write.Draft, 1)
		drafts <- timedDraft{draft, &l.result.Phases.Lookup}
		close(drafts)
		if err := p.w.Write(ctx, drafts); err != nil {
			return err
		}
	}
	return nil
}

// evolve alters the table to fit the stream. If it has to, the stages start
// anew from where the writer stands.
func (p *Pages) evolve(ctx context.Context) (err error) {
	l := p.l
	if !l.Evolve {
		return nil
	}
	table, statements, empty := l.table, l.result.Statements, l.empty
	if err := l.define(ctx); err != nil || l.table == table {
		return err
	}
	l.meter.enter(Loading)
	l.result.Statements, l.empty = slices.Concat(statements, l.result.Statements), empty
	if err := l.prepareTable(ctx); err != nil {
		return err
	}
	l.result.Warn(l.shaper.Warnings()...)
	if l.shaper, err = shape.New(ctx, l.sess, l.table, l.stream, l.shapeOptions()); err != nil {
		return err
	}
	cfg, busy := p.w.Config, p.w.Busy
	cfg.Target, cfg.From, cfg.Empty = l.target, p.w.Checkpoint(), false
	p.w = write.NewWriter(cfg)
	p.w.Busy = busy
	return nil
}

// Finish ends a load whose pages ended with err. Only if that is nil does it
// delete the rows that they lacked.
func (p *Pages) Finish(ctx context.Context, err error) error {
	if p.w != nil {
		return p.l.finish(ctx, p.w, nil, err)
	}
	if err == nil && (p.l.DeleteMissing || p.l.Replace) {
		return report.Failuref("the list is empty, so nothing was deleted")
	}
	return err
}
