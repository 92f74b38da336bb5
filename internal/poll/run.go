package poll

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/pipeline"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/source/api"
	"github.com/pgpour/pgpour/internal/write"
)

// A new table's types are inferred from pages up to the first of these limits.
const (
	samplePages = 20
	sampleRows  = 10_000
	sampleBytes = 16 << 20
)

// A run is one pass through the list.
type run struct {
	*Poller
	started time.Time
	dryRun  bool
	cramped bool // it has one connection, so it is one transaction, which takes the lock
	pages   *pipeline.Pages
	pager   *api.Pager
	page    *api.Page   // being written
	queue   []*api.Page // fetched for the sample, and not yet written

	entry    ledger.Poll
	id       int64 // in the ledger; 0 if it is not there
	bookmark bookmark
	since    sinceTracker
	cycles   cycleDetector

	stopped  Stop
	warnings report.Warnings
}

// remembers reports whether a run depends on those before it.
func (r *run) remembers() bool {
	return r.opts.Until == Known || r.opts.SinceColumn != "" || len(r.opts.Load.Key) == 0
}

func (r *run) load(ctx context.Context, sess *session.Session, cfg pipeline.Config) (_ pipeline.Result, err error) {
	r.dryRun, cfg.Committing, cfg.Committed = cfg.DryRun, r.committing, r.committed
	if cfg.Rejects != "" {
		if cfg.SetAside, err = openRejects(cfg.Rejects); err != nil {
			return pipeline.NewResult(cfg), err
		}
	}
	return pipeline.RunPages(ctx, sess, cfg, func(pages *pipeline.Pages) error {
		r.pages = pages
		var err error
		if r.cramped {
			err = pages.Session().Transact(ctx, func(tx *session.Tx) error { return r.lock(ctx, tx) })
		}
		if err == nil {
			err = r.prepare(ctx)
		}
		if err == nil {
			err = r.writePages(ctx)
		}
		return r.record(ctx, pages.Finish(ctx, err))
	}, func(tx *session.Tx) (bool, error) { return r.ended(ctx, tx) })
}

// prepare readies the table, the ledger and the pager. Where the table stays as
// it is, a mistake in the options costs no request.
func (r *run) prepare(ctx context.Context) error {
	exists := r.pages.Table() != nil
	if exists && !r.opts.Load.Evolve {
		if err := r.pages.Prepare(ctx); err != nil {
			return err
		}
	}
	if exists {
		if err := r.recall(ctx); err != nil {
			return err
		}
	}
	since := r.since.parameter()
	r.pager = r.client.Start(since)
	r.pager.Unfamiliar = since == nil && r.bookmark.blank()
	if exists && !r.opts.Load.Evolve {
		return nil
	}

	sample := r.sample(ctx, exists)
	if len(sample) == 0 {
		return nil // the pager tells why
	}
	if err := r.pages.Prepare(ctx, sample...); err != nil || exists {
		return err
	}
	if !r.pager.Ended() && !r.opts.Load.Evolve {
		r.warnings.Add(report.Warning{Code: "sampled_types",
			Message: "the table was made to fit the list's first pages; if later items have other fields or larger numbers, add --evolve"})
	}
	err := r.recall(ctx)
	if e, ok := errors.AsType[*report.Error](err); ok {
		e.Kind = report.Failure // wrong usage promises that nothing was written, and the table now exists
	}
	return err
}

// sample fetches the pages that the table is to fit: one, if it exists already.
func (r *run) sample(ctx context.Context, exists bool) (sample []source.Input) {
	for rows, size := 0, int64(0); len(sample) < samplePages && rows < sampleRows && size < sampleBytes; {
		page, err := r.pager.Next(ctx)
		if err != nil {
			break // it comes again after the sample is written
		}
		sample, r.queue = append(sample, page), append(r.queue, page)
		if rows, size = rows+page.Rows(), size+page.Size(); exists {
			break
		}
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

// writePages writes pages until the list ends or the rest of it is known. When
// the run is sure to need the next page, that is fetched while this one is written.
func (r *run) writePages(ctx context.Context) error {
	fetching, stopFetching := context.WithCancel(ctx)
	defer stopFetching()
	page, err := r.next(fetching)
	for err == nil {
		r.page = page
		fetched := make(chan struct{})
		fetch := func() {
			defer close(fetched)
			page, err = r.next(fetching)
		}
		ahead := r.opts.Until != Known || r.bookmark.blank()
		if ahead {
			go fetch()
		}
		writeErr := cmp.Or(r.pages.Write(ctx, r.page), r.cycles.endPage(r.page.Name()))
		known := r.bookmark.endPage() && r.opts.Until == Known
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
	switch {
	case errors.Is(err, api.ErrPageLimit):
		r.stopped = PageLimit
	case !errors.Is(err, io.EOF):
		return err
	case r.pages.Table() == nil:
		r.warnings.Add(report.Warning{Code: "not_created", Message: "the list is empty, so there is nothing to make the table from yet"})
	case r.since.blind() && len(r.bookmark.top) > 0:
		r.warnings.Add(report.Warning{Code: "no_since", Message: "every run reads the whole list: no item's field for --since-column " +
			r.opts.SinceColumn + " holds a number, or a past date or time in ISO 8601"})
	case r.opts.Until == Known && r.opts.SinceColumn == "" && r.bookmark.missed():
		r.warnings.Add(report.Warning{Code: "no_known_item", Message: "the list ended before any item that the last run saw; " +
			"if the API serves only its newest items, some may have passed between the runs, so poll more often"})
	}
	return nil
}

func (r *run) committed(o write.Outcome) error {
	marks := r.marks(o)
	r.bookmark.add(marks, o.Verdicts)
	r.cycles.add(marks)
	return r.since.observe(r.page, o, marks)
}
