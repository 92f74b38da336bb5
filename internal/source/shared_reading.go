package source

import (
	"cmp"
	"context"
	"slices"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/spool"
)

const (
	// pageBytes is about the size of a page, which a processor's cache should hold.
	pageBytes = 128 << 10
	// keptPages is how far streams may be apart and share a reading. A Filter reads some megabytes ahead.
	keptPages = 64
)

// A reading goes through an input once, and has its latest pages.
type reading struct {
	input   transformed
	reader  record.Reader
	cursors int
	ended   bool

	pages   []*page
	dropped int // how many came before those

	copy   *spool.File // or nil
	copied []copiedPage
}

// A copiedPage says where a page is in the temporary file.
type copiedPage struct {
	at      spool.Offset
	records int
	end     error
}

func (r *reading) count() int { return r.dropped + len(r.pages) }

// page returns the nth page, which must not have been dropped unless the reading has a copy.
func (r *reading) page(ctx context.Context, n int) *page {
	for r.count() <= n {
		if r.ended {
			return &page{end: cmp.Or(ctx.Err(), errShorter(r.input))}
		}
		r.extend(ctx)
	}
	if n >= r.dropped {
		return r.pages[n-r.dropped]
	}
	stored, p := r.copied[n], newPage()
	r.copy.Seek(stored.at)
	for len(p.entries) < stored.records && p.end == nil {
		p.add(r.copy.Next())
	}
	p.end = cmp.Or(p.end, stored.end)
	return p
}

// extend reads one more page.
func (r *reading) extend(ctx context.Context) {
	p := newPage()
	if p.end = ctx.Err(); r.reader == nil && p.end == nil {
		r.reader, p.end = r.input.Open(ctx, r.input.opts, r.input.index)
	}
	var at spool.Offset
	if r.copy != nil {
		at = r.copy.End()
	}
	for !p.full() && p.end == nil {
		rec, err := r.reader.Next()
		if err == nil && r.copy != nil {
			err = r.copy.Add(rec)
		}
		p.add(rec, err)
	}
	if r.copy != nil {
		r.copied = append(r.copied, copiedPage{at, len(p.entries), p.end})
	}
	if r.ended = p.end != nil; r.ended {
		r.close()
	}
	r.pages = append(r.pages, p)
	r.keep(keptPages)
}

// keep drops all but the latest pages. Of large ones, which have a long record, it keeps fewer.
func (r *reading) keep(pages int) {
	drop := len(r.pages)
	for room := pages * pageBytes; drop > 0 && room > 0; drop-- {
		room -= max(len(r.pages[drop-1].contents), pageBytes)
	}
	r.pages, r.dropped = slices.Delete(r.pages, 0, drop), r.dropped+drop
}

func (r *reading) close() {
	if r.reader != nil {
		_ = r.reader.Close() // only read from, so nothing can be lost
	}
	r.reader = nil
}

// A page is a copy of some consecutive records. Once it is filled it never changes,
// and it has the same records in each reading.
type page struct {
	entries  []entry
	contents []byte
	end      error // what follows the records, if not another page
}

// An entry is a record but for its content.
type entry struct {
	header     *record.Header
	line       int64
	end        int // of its content
	headerOnly bool
	notes      *notes // or nil
}

// notes are the parts that most records lack.
type notes struct {
	bad, flaw *report.Error
	warnings  []report.Warning
}

func newPage() *page { return &page{contents: make([]byte, 0, pageBytes+pageBytes/16)} }

func (p *page) full() bool {
	const mostEntries = 2048
	return len(p.contents) >= pageBytes || len(p.entries) == mostEntries
}

// add takes in what a reader's Next has returned.
func (p *page) add(rec *record.Record, err error) {
	if p.end = err; err != nil {
		return
	}
	p.contents = rec.AppendContent(p.contents)
	e := entry{header: rec.Header, line: rec.Line, end: len(p.contents), headerOnly: rec.HeaderOnly}
	if rec.Bad != nil || rec.Flaw != nil || len(rec.Warnings) > 0 {
		e.notes = &notes{rec.Bad, rec.Flaw, slices.Clone(rec.Warnings)}
	}
	p.entries = append(p.entries, e)
}

// restore makes rec the page's record i.
func (p *page) restore(i int, rec *record.Record) {
	e, start := &p.entries[i], 0
	if i > 0 {
		start = p.entries[i-1].end
	}
	*rec = record.Record{Header: e.header, Line: e.line, HeaderOnly: e.headerOnly, Values: rec.Values}
	if e.notes != nil {
		rec.Bad, rec.Flaw, rec.Warnings = e.notes.bad, e.notes.flaw, e.notes.warnings
	}
	rec.SetContent(p.contents[start:e.end])
}
