package poll

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/source/api"
)

// A list is one run's reading of one of the API's lists.
type list struct {
	run     *run
	started time.Time
	pager   *api.Pager
	queue   []*api.Page // fetched for the sample, and not yet written
	// write returns once a page's rows are committed and observed.
	write func(context.Context, *api.Page) error

	bookmark bookmark
	since    sinceTracker
	cycles   cycleDetector
	rejected *report.Error // the first of its items that was

	stopped  Stop
	warnings report.Warnings
}

func (r *run) newList() *list {
	return &list{run: r, started: r.started, since: sinceTracker{sinceColumn: &r.since}, stopped: End}
}

// recall takes up the place where the last finished run left the list.
func (l *list) recall(last ledger.Progress) {
	l.bookmark.recall(last.Marks, last.Gap)
	l.since.recall(last.Since)
}

// start goes to the top of the client's list.
func (l *list) start(client *api.Client) {
	opts := &l.run.opts
	since, tables := l.since.parameter(), opts.Each()
	l.pager = client.Start(since, api.Purpose{
		Deletes: tables.Deletes(), Merges: !tables.Keyless() && tables.Repeatable(),
		Incremental: opts.incremental(), Unfamiliar: since == nil && l.bookmark.blank(),
	})
}

// sample fetches the pages that the table is to fit.
func (l *list) sample(ctx context.Context) (sample []source.Input) {
	for rows, size := 0, int64(0); len(sample) < samplePages && rows < sampleRows && size < sampleBytes; {
		page, err := l.pager.Next(ctx)
		if err != nil {
			break // it comes again after the sample is written
		}
		sample, l.queue = append(sample, page), append(l.queue, page)
		rows, size = rows+page.Rows(), size+page.Size()
	}
	return sample
}

func (l *list) next(ctx context.Context) (page *api.Page, err error) {
	if len(l.queue) == 0 {
		return l.pager.Next(ctx)
	}
	page, l.queue[0], l.queue = l.queue[0], nil, l.queue[1:]
	return page, nil
}

// writePasses reads the list until the pager has the evidence that it is whole, or
// there is a reason to stop short.
func (l *list) writePasses(ctx context.Context) error {
	for again := true; again; {
		l.cycles = cycleDetector{}
		err := l.writePages(ctx)
		if errors.Is(err, api.ErrPageLimit) {
			l.stopped, err = PageLimit, nil
		}
		if !errors.Is(err, io.EOF) {
			l.pager.ReportMoves()
			return cmp.Or(err, l.refuseWarnings())
		}
		again, err = l.pager.Settle(ctx, l.since.future())
		if err != nil {
			return err
		}
	}
	l.warnAtEnd()
	return l.refuseWarnings()
}

func (l *list) refuseWarnings() error {
	if !l.run.opts.Load.Strict {
		return nil
	}
	return shape.Refusal(l.pager.Warnings)
}

// writePages writes pages until the rest of the list is known, or else returns what
// ended the pass. When a run's only list is sure to need its next page, that is fetched while
// this one is written.
func (l *list) writePages(ctx context.Context) error {
	opts := &l.run.opts
	if opts.distinct() {
		return l.writeWhole(ctx)
	}
	fetching, stopFetching := context.WithCancel(ctx)
	defer stopFetching()
	stopsEarly := opts.Until == Known && !l.pager.Rereading()
	next, err := l.next(fetching)
	for err == nil {
		page, fetched := next, make(chan struct{})
		fetch := func() {
			defer close(fetched)
			next, err = l.next(fetching)
		}
		ahead := opts.ForEach == "" && (!stopsEarly || l.bookmark.blank())
		if ahead {
			go fetch()
		}
		writeErr, known := l.write(ctx, page), false
		if writeErr == nil {
			writeErr, known = l.cycles.endPage(page.Name()), l.bookmark.endPage() && stopsEarly
		}
		if writeErr != nil {
			stopFetching()
		}
		if ahead {
			<-fetched
		}
		switch {
		case writeErr != nil:
			return writeErr
		case known && !page.Last:
			l.stopped = Known
			return nil
		case !ahead:
			fetch()
		}
	}
	return err
}

func (l *list) warnAtEnd() {
	switch opts := &l.run.opts; {
	case len(l.bookmark.top) == 0:
	case l.since.blind():
		l.warnings.Add(report.Warning{Code: "no_since", Message: "every run reads the whole list: no item's field for --since-column " +
			opts.Load.SinceColumn + " holds a number, or a past date or time in ISO 8601"})
	case opts.Until == Known && opts.Load.SinceColumn == "" && l.bookmark.missed():
		l.warnings.Add(report.Warning{Code: "no_known_item", Message: "the list ended before any item that the last run saw; " +
			"if the API serves only its newest items, some may have passed between the runs, so poll more often"})
	}
}

// progress returns what the next run is to recall, or nil if this one has left a gap.
func (l *list) progress() *ledger.Progress {
	opts := &l.run.opts
	// With no key, the progress only keeps the next run from storing the items again.
	if l.stopped == PageLimit || l.pager.Endless() && !opts.Each().Keyless() {
		return nil
	}
	progress := &ledger.Progress{Since: l.since.save(l.started.Add(-l.pager.Behind), time.Since(l.started))}
	if opts.Until == Known || opts.Load.SinceColumn == "" {
		progress.Marks = l.bookmark.save()
	}
	return progress
}
