package poll

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/source/api"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

// A new table's types are inferred from a list's pages up to the first of these limits.
const (
	samplePages = 20
	sampleRows  = 10_000
	sampleBytes = 16 << 20
)

// A run brings the table up to date with the API once.
type run struct {
	*Poller
	started time.Time
	load    *engine.Load
	since   sinceColumn

	only    *list      // nil with --for-each
	writing []listPage // by their places among the load's inputs

	result   Result // but for the load's
	warnings report.Warnings
}

// A listPage is a page, and the list that it is of.
type listPage struct {
	*api.Page
	list *list
}

// open starts the load if its table is there, so that a mistake in the options costs no request.
func (r *run) open(ctx context.Context, load *engine.Load) error {
	r.load = load
	if load.Table() == nil {
		return nil
	}
	if err := r.since.find(load); err != nil {
		return err
	}
	return load.Open(ctx)
}

// create makes the table to fit a sample, which may be all that there is.
func (r *run) create(ctx context.Context, sample []source.Input, all bool) error {
	if err := r.load.Open(ctx, sample...); err != nil {
		return err
	}
	err := r.since.find(r.load)
	if err == nil && !all && !slices.ContainsFunc(r.opts.Each(), func(t spec.Options) bool { return t.Evolve }) {
		r.warnings.Add(report.Warning{Code: "sampled_types",
			Message: "the table was made to fit the list's first pages; if later items have other fields or larger numbers, add --evolve"})
	}
	return err
}

func (r *run) warnIfUncreated() {
	if r.load.Table() == nil {
		r.warnings.Add(report.Warning{Code: "not_created", Message: "the list is empty, so there is nothing to make the table from yet"})
	}
}

// count adds what a list has cost, and what it warns of, to the run's.
func (r *run) count(l *list) {
	if l.pager == nil {
		return
	}
	r.result.Pages += l.pager.Pages
	r.result.Repeated += l.pager.Repeated
	for _, w := range slices.Concat(l.warnings, l.pager.Warnings) {
		r.warnings.Add(w)
	}
}

// feed hands the engine the only list's pages.
func (r *run) feed(ctx context.Context, load *engine.Load) error {
	if err := r.open(ctx, load); err != nil {
		return err
	}
	l := r.only
	l.start(r.client)
	l.write = func(ctx context.Context, page *api.Page) error {
		r.writing = []listPage{{page, l}}
		return load.Write(ctx, page)
	}
	defer func() {
		r.count(l)
		r.result.Stopped, r.result.FetchSeconds = l.stopped, l.pager.Busy.Seconds()
	}()
	if load.Table() == nil {
		if sample := l.sample(ctx); len(sample) > 0 { // or else the pager tells why
			if err := r.create(ctx, sample, l.pager.Ended()); err != nil {
				return err
			}
		}
	}
	err := l.writePasses(ctx)
	if err == nil {
		r.warnIfUncreated()
	}
	return err
}

// A span is some consecutive rows of a batch.
type span struct{ from, to int }

// pages yields the pages that a batch's first n rows are of, each with its rows.
func (r *run) pages(b *record.Batch, n int) iter.Seq2[listPage, span] {
	return func(yield func(listPage, span) bool) {
		for rows := (span{}); rows.to < n; {
			page, input := r.pageOf(b, rows.to), b.Header(rows.to).Input
			for rows.from = rows.to; rows.to < n && b.Header(rows.to).Input == input; {
				rows.to++
			}
			if !yield(page, rows) {
				return
			}
		}
	}
}

func (r *run) pageOf(b *record.Batch, row int) listPage {
	if r.only != nil {
		return r.writing[0]
	}
	return r.writing[b.Header(row).Input]
}

// losers returns the lists of which a batch shows that the table has lost a row.
func (r *run) losers(o write.Outcome) (lists []*list) {
	if !slices.ContainsFunc(r.writing, func(p listPage) bool { return !p.list.bookmark.blank() }) {
		return nil
	}
	marks, verdicts := r.items(o)
	for page, rows := range r.pages(o.Batch, len(marks)) {
		if b := &page.list.bookmark; b.lost(marks[rows.from:rows.to], verdicts[rows.from:rows.to]) {
			b.unsaved, lists = true, append(lists, page.list)
		}
	}
	return lists
}

// These methods make a run its journal's ListReader.

func (r *run) Recall(last ledger.Progress) { r.only.recall(last) }

func (r *run) Lost(o write.Outcome) bool { return len(r.losers(o)) > 0 }

func (r *run) Observe(o write.Outcome) error {
	marks, verdicts := r.items(o)
	for page, rows := range r.pages(o.Batch, len(marks)) {
		page.list.bookmark.add(marks[rows.from:rows.to], verdicts[rows.from:rows.to])
		page.list.cycles.add(marks[rows.from:rows.to])
	}
	for row, rec := range o.Rejected {
		if l := r.pageOf(o.Batch, row).list; l.rejected == nil {
			l.rejected = rec.Bad
		}
	}
	for _, part := range o.Of(r.since.place) {
		if o.Tables != nil {
			marks = r.marks(part)
		}
		for page, rows := range r.pages(part.Batch, len(marks)) {
			if err := page.list.since.observe(page.Page, part, marks, rows); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) Progress() *ledger.Progress { return r.only.progress() }
