package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pgpour/pgpour/internal/report"
)

// ErrPageLimit ends a run that has read Options.MaxPages pages of a longer list.
var ErrPageLimit = errors.New("the page limit is reached")

// A Pager is one run's reading of the list, in one pass or more.
type Pager struct {
	// Pages counts the replies so far, and Busy is how long they took.
	Pages    int
	Busy     time.Duration
	Warnings report.Warnings
	// Repeated counts the items that the first pass left out because an earlier page had them.
	Repeated int64
	// Behind is how far the API's clock is behind ours, if it is.
	Behind time.Duration

	*Client
	Purpose
	base        request // without the parameter that pages
	first, next request
	filtered    bool  // the requests have a value for SinceParam
	counter     int64 // the next page's number or offset
	err         error // what follows the last page that was handed out

	seenRecords Recent[int] // by the number of the page that first had them
	ids         distinctIDs
	greatest    int64 // of the totals with which the passes began
	hadPlace    bool  // an entry has had a place for records
	noPlace     error // what to say if none ever has

	pass
	before struct { // of the pass before
		entries    int64
		identities uint64
	}
}

// Start returns a pager at the top of the list. Since, unless nil, is the JSON
// value of Options.SinceParam.
func (c *Client) Start(since jsontext.Value, purpose Purpose) *Pager {
	p := &Pager{Client: c, Purpose: purpose, base: request{c.home, c.opts.Body}}
	if since != nil {
		p.base, _ = p.base.with(c.opts.SinceParam, since) // Check has tried it
	}
	p.filtered = p.base.value(c.opts.SinceParam) != ""
	p.restart()
	return p
}

// restart begins a pass.
func (p *Pager) restart() {
	p.before.entries, p.before.identities = p.entries, p.identities
	p.pass, p.next, p.err = pass{number: p.number + 1, numbered: p.counts()}, p.base, nil
	if p.counts() {
		p.counter, _ = p.base.number(p.opts.PageParam+p.opts.OffsetParam, int64(min(len(p.opts.PageParam), 1))) // Check has read it
		p.err = p.count(0)
	}
	switch {
	case p.opts.OffsetParam != "":
		p.skipped = p.counter
	case p.opts.PageParam != "":
		p.midway = p.counter > 1
	default:
		p.midway = p.base.position() > 1 || !slices.Contains([]string{"", "null", "0", "*"}, p.base.value(p.opts.CursorParam))
	}
	p.first = p.next
	p.isNew(p.next)
}

// Next returns the next page that has new items, or io.EOF at the end of a pass.
func (p *Pager) Next(ctx context.Context) (*Page, error) {
	defer func(start time.Time) { p.Busy += time.Since(start) }(time.Now())
	for p.err == nil {
		page := &Page{Number: p.Pages + 1, name: fmt.Sprintf("%s (page %d)", p.opts.Name(), p.replies+1)}
		p.err = p.read(ctx, page)
		if p.Ended() && !p.hadPlace && !p.filtered {
			p.err = cmp.Or(p.noPlace, p.err)
		}
		if e, ok := errors.AsType[*report.Error](p.err); ok {
			e.At(page.name, 0)
		}
		page.Last = p.Ended()
		if page.Rows() > 0 {
			return page, nil
		}
	}
	return nil, p.err
}

// read fills page, and finds the one after it. An error may leave page with items.
func (p *Pager) read(ctx context.Context, page *Page) error {
	got, err := p.fetch(ctx, p.next, p.opts.Retries)
	if e, ok := errors.AsType[*report.Error](err); ok && errors.Is(e, errNoSuchPage) && p.replies > 0 && p.counts() && p.paths.more == nil {
		e.Try("if the list ended with the page before, say how the API marks its last page, as in --more-path '$.next', or page by its links")
	}
	if err != nil {
		return err
	}
	p.Pages, p.replies = p.Pages+1, p.replies+1
	if date, err := http.ParseTime(got.header.Get("Date")); err == nil {
		p.Behind = max(p.Behind, time.Since(date))
	}
	has, err := p.contents(got)
	if err != nil {
		return err
	}
	says := p.claims(got)
	if err := p.checkPlace(got, has, says); err != nil {
		return err
	}
	if p.Pages == 1 && p.Unfamiliar {
		if err := p.checkOrigin(ctx, has.entries); err != nil {
			return err
		}
	}
	page.size = len(got.body)
	p.dropRepeats(page, has)
	if err := p.checkCycle(page, has, says); err != nil {
		return err
	}
	p.note(has, says)

	err = p.advance(got, has, says)
	e, _ := errors.AsType[*report.Error](err)
	switch usage := e != nil && e.Kind == report.Usage; {
	case p.replies == p.opts.MaxPages && (err == nil || usage):
		return ErrPageLimit
	case usage && p.Pages == 1:
		page.items = nil // wrong usage writes nothing
	case usage:
		e.Kind = report.Failure
	}
	return err
}

// checkPlace refuses a reply with no place for records, unless the API has only
// omitted an empty list: within each entry, beside a token, or with the token.
func (p *Pager) checkPlace(got *reply, has contents, says claims) error {
	lead, _ := p.lead(got)
	switch {
	case !has.omitted:
		p.hadPlace = p.hadPlace || len(has.entries) > 0
		return nil
	case len(has.entries) > 0 && (p.hadPlace || p.barren < mostEmptyPages):
		p.noPlace = p.noRecords(got)
		return nil
	case len(p.paths.records) == 0 || findArray(got.body, "$", 0) != "":
	case truthy(lead), says.ended != "" && p.paths.more == nil, p.opts.CursorPath+p.opts.NextPath != "" && isBare(got.body):
		return nil
	}
	return p.noRecords(got)
}

func (p *Pager) counts() bool { return p.opts.PageParam+p.opts.OffsetParam != "" }

// Ended reports whether the pager has come to the end of a pass.
func (p *Pager) Ended() bool { return errors.Is(p.err, io.EOF) }

// Rereading reports whether a pass has ended before this one.
func (p *Pager) Rereading() bool { return p.number > 1 }
