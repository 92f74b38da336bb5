package poll

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/source/api"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

// A new table's types are inferred from pages up to the first of these limits.
const (
	samplePages = 20
	sampleRows  = 10_000
	sampleBytes = 16 << 20
)

// A run brings the table up to date with the list once.
type run struct {
	*Poller
	started time.Time
	cramped bool // it has one connection, so it is one transaction, which takes the lock
	load    *engine.Load
	pager   *api.Pager
	page    *api.Page   // being written
	queue   []*api.Page // fetched for the sample, and not yet written

	bookmark bookmark
	since    sinceTracker
	cycles   cycleDetector

	stopped  Stop
	warnings report.Warnings
}

// remembers reports whether a run depends on those before it.
func (r *run) remembers() bool {
	return r.opts.Until == Known || r.opts.SinceColumn != "" || r.opts.Each().Keyless()
}

// feed hands the engine the list's pages.
func (r *run) feed(ctx context.Context, load *engine.Load) error {
	r.load = load
	if r.cramped {
		if err := load.Session().Transact(ctx, func(tx *session.Tx) error { return r.lock(ctx, tx) }); err != nil {
			return err
		}
	}
	// Where the table is there, a mistake in the options costs no request.
	exists := load.Table() != nil
	if exists {
		if err := r.since.find(load, &r.opts); err != nil {
			return err
		}
		if err := load.Open(ctx); err != nil {
			return err
		}
	}
	since, tables := r.since.parameter(), r.opts.Each()
	r.pager = r.client.Start(since, api.Purpose{
		Deletes: tables.Deletes(), Merges: !tables.Keyless() && tables.Repeatable(),
		Incremental: r.opts.Until == Known || r.opts.SinceColumn != "", Unfamiliar: since == nil && r.bookmark.blank(),
	})
	if !exists {
		if err := r.create(ctx); err != nil {
			return err
		}
	}
	if err := r.writePasses(ctx); err != nil || !r.opts.Load.Strict {
		return err
	}
	return shape.Refusal(r.pager.Warnings)
}

// create makes the table to fit the list's first pages.
func (r *run) create(ctx context.Context) error {
	sample := r.sample(ctx)
	if len(sample) == 0 {
		return nil // the pager tells why
	}
	if err := r.load.Open(ctx, sample...); err != nil {
		return err
	}
	err := r.since.find(r.load, &r.opts)
	if err == nil && !r.pager.Ended() && !slices.ContainsFunc(r.opts.Each(), func(t spec.Options) bool { return t.Evolve }) {
		r.warnings.Add(report.Warning{Code: "sampled_types",
			Message: "the table was made to fit the list's first pages; if later items have other fields or larger numbers, add --evolve"})
	}
	return err
}

// sample fetches the pages that the table is to fit.
func (r *run) sample(ctx context.Context) (sample []source.Input) {
	for rows, size := 0, int64(0); len(sample) < samplePages && rows < sampleRows && size < sampleBytes; {
		page, err := r.pager.Next(ctx)
		if err != nil {
			break // it comes again after the sample is written
		}
		sample, r.queue = append(sample, page), append(r.queue, page)
		rows, size = rows+page.Rows(), size+page.Size()
	}
	return sample
}

func (r *run) next(ctx context.Context) (page *api.Page, err error) {
	if len(r.queue) == 0 {
		return r.pager.Next(ctx)
	}
	page, r.queue[0], r.queue = r.queue[0], nil, r.queue[1:]
	return page, nil
}

// writePasses reads the list until the pager has the evidence that it is whole, or
// the run has a reason to stop short.
func (r *run) writePasses(ctx context.Context) error {
	for again := true; again; {
		r.cycles = cycleDetector{}
		err := r.writePages(ctx)
		if errors.Is(err, api.ErrPageLimit) {
			r.stopped, err = PageLimit, nil
		}
		if !errors.Is(err, io.EOF) {
			r.pager.ReportMoves()
			return err
		}
		again, err = r.pager.Settle(ctx, r.since.future())
		if err != nil {
			return err
		}
	}
	r.warnAtEnd()
	return nil
}

// writePages writes pages until the rest of the list is known, or else returns what
// ended the pass. When the run is sure to need the next page, that is fetched while
// this one is written.
func (r *run) writePages(ctx context.Context) error {
	if r.opts.distinct() {
		return r.writeWhole(ctx)
	}
	fetching, stopFetching := context.WithCancel(ctx)
	defer stopFetching()
	stopsEarly := r.opts.Until == Known && !r.pager.Rereading()
	page, err := r.next(fetching)
	for err == nil {
		r.page = page
		fetched := make(chan struct{})
		fetch := func() {
			defer close(fetched)
			page, err = r.next(fetching)
		}
		ahead := !stopsEarly || r.bookmark.blank()
		if ahead {
			go fetch()
		}
		writeErr := cmp.Or(r.load.Write(ctx, r.page), r.cycles.endPage(r.page.Name()))
		known := r.bookmark.endPage() && stopsEarly
		if writeErr != nil {
			stopFetching()
		}
		if ahead {
			<-fetched
		}
		switch {
		case writeErr != nil:
			return writeErr
		case known && !r.page.Last:
			r.stopped = Known
			return nil
		case !ahead:
			fetch()
		}
	}
	return err
}

func (r *run) warnAtEnd() {
	switch {
	case r.load.Table() == nil:
		r.warnings.Add(report.Warning{Code: "not_created", Message: "the list is empty, so there is nothing to make the table from yet"})
	case r.since.blind() && len(r.bookmark.top) > 0:
		r.warnings.Add(report.Warning{Code: "no_since", Message: "every run reads the whole list: no item's field for --since-column " +
			r.opts.SinceColumn + " holds a number, or a past date or time in ISO 8601"})
	case r.opts.Until == Known && r.opts.SinceColumn == "" && r.bookmark.missed():
		r.warnings.Add(report.Warning{Code: "no_known_item", Message: "the list ended before any item that the last run saw; " +
			"if the API serves only its newest items, some may have passed between the runs, so poll more often"})
	}
}

// These methods make a run its journal's ListReader.

func (r *run) Recall(last ledger.Progress) {
	r.bookmark.recall(last.Marks, last.Gap)
	r.since.recall(last.Since)
}

func (r *run) Lost(o write.Outcome) bool {
	lost := !r.bookmark.blank() && r.bookmark.lost(r.items(o))
	r.bookmark.unsaved = r.bookmark.unsaved || lost
	return lost
}

func (r *run) Observe(o write.Outcome) error {
	marks, verdicts := r.items(o)
	r.bookmark.add(marks, verdicts)
	r.cycles.add(marks)
	for _, rows := range o.Of(r.since.place) {
		if o.Tables != nil {
			marks = r.marks(rows)
		}
		if err := r.since.observe(r.page, rows, marks); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) Progress() *ledger.Progress {
	// With no key, the progress only keeps the next run from storing the items again.
	if r.stopped == PageLimit || r.pager.Endless() && !r.opts.Each().Keyless() {
		return nil
	}
	progress := &ledger.Progress{Since: r.since.save(r.started.Add(-r.pager.Behind), time.Since(r.started))}
	if r.opts.Until == Known || r.opts.SinceColumn == "" {
		progress.Marks = r.bookmark.save()
	}
	return progress
}
