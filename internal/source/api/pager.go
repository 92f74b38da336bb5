package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/theory/jsonpath/spec"
	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/report"
)

// ErrPageLimit ends a run that has read Options.MaxPages pages of a longer list.
var ErrPageLimit = errors.New("the page limit is reached")

// mostEmptyPages bounds the empty pages in a row that say more will follow.
const mostEmptyPages = 100

// A Pager is one pass through the list.
type Pager struct {
	// Pages counts the replies so far, and Busy is how long they took.
	Pages    int
	Busy     time.Duration
	Warnings report.Warnings
	// Repeated counts the items left out because an earlier page had them.
	Repeated int64
	// Behind is how far the API's clock is behind ours, if it is.
	Behind time.Duration
	// Unfamiliar, set before the first Next, says that no earlier run has read
	// the list. That costs a request, to see whether its pages count from 0.
	Unfamiliar bool

	*Client
	base    request // without the parameter that pages
	next    request
	counter int64 // the next page's number or offset
	err     error // what follows the last page that was handed out

	asked   Recent[bool] // hashes of requests
	empties int          // pages in a row
	history
}

// Start returns a pager at the top of the list. Since, unless nil, is the JSON
// value of Options.SinceParam.
func (c *Client) Start(since jsontext.Value) *Pager {
	p := &Pager{Client: c, base: request{c.home, c.opts.Body}}
	if since != nil {
		p.base, p.err = p.base.with(c.opts.SinceParam, since)
	}
	p.next = p.base
	if param := cmp.Or(c.opts.PageParam, c.opts.OffsetParam); param != "" && p.err == nil {
		p.counter, _ = p.base.number(param, int64(min(len(c.opts.PageParam), 1))) // Check has read it
		p.err = p.count(0)
	}
	p.isNew(p.next)
	return p
}

// Next returns the next page that has new items, or io.EOF at the end of the list.
func (p *Pager) Next(ctx context.Context) (*Page, error) {
	defer func(start time.Time) { p.Busy += time.Since(start) }(time.Now())
	for p.err == nil {
		page := &Page{Number: p.Pages + 1, name: fmt.Sprintf("%s (page %d)", p.opts.Name(), p.Pages+1)}
		p.err = p.read(ctx, page)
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
	if e, ok := errors.AsType[*report.Error](err); ok && errors.Is(e, errNoSuchPage) && p.Pages > 0 && p.counts() && p.opts.MorePath == "" {
		e.Try("if the list ended with the page before, say how the API marks its last page, as in --more-path '$.next', or page by its links")
	}
	if err != nil {
		return err
	}
	p.Pages++
	if date, err := http.ParseTime(got.header.Get("Date")); err == nil {
		p.Behind = max(p.Behind, time.Since(date))
	}
	items, err := p.items(got)
	if err == nil && p.Pages == 1 && p.Unfamiliar {
		err = p.checkOrigin(ctx, items)
	}
	if err != nil {
		return err
	}
	page.size, page.count = len(got.body), len(items)
	if err := p.dropRepeats(page, items); err != nil {
		return err
	}
	err = p.advance(got, page)
	e, _ := errors.AsType[*report.Error](err)
	switch usage := e != nil && e.Kind == report.Usage; {
	case p.Pages == p.opts.MaxPages && (err == nil || usage):
		return ErrPageLimit
	case usage && p.Pages == 1:
		page.items = nil // wrong usage writes nothing
	case usage:
		e.Kind = report.Failure
	}
	return err
}

func (p *Pager) counts() bool { return p.opts.PageParam+p.opts.OffsetParam != "" }

// advance sets the next request, or returns io.EOF.
func (p *Pager) advance(got *reply, page *Page) error {
	hasMore := false
	if p.opts.MorePath != "" && got.body != nil {
		more := p.paths.more.last(got.body)
		if more == nil && page.count > 0 {
			return report.Usagef("the reply has nothing at --more-path %s", p.opts.MorePath).Try("check the path")
		}
		hasMore = truthy(more)
		if !hasMore {
			return io.EOF
		}
	}
	p.empties++
	if page.count > 0 {
		p.empties = 0
	}
	switch {
	case p.empties > 0 && !hasMore:
		return io.EOF
	case p.empties > mostEmptyPages, p.empties > 0 && p.opts.OffsetParam != "":
		return report.Failuref("the pages have become empty, though %s says that more follow", p.opts.MorePath).
			Try("if the list does end here, leave out --more-path")
	case p.opts.PageParam != "":
		return p.count(1)
	case p.opts.OffsetParam != "":
		return p.count(int64(page.count))
	}
	return p.follow(got, page, hasMore)
}

func (p *Pager) count(step int64) (err error) {
	p.counter += step
	p.next, err = p.base.with(cmp.Or(p.opts.PageParam, p.opts.OffsetParam), strconv.AppendInt(nil, p.counter, 10))
	return err
}

// follow sets the next request from a cursor, a next URL or the Link header.
func (p *Pager) follow(got *reply, page *Page, hasMore bool) (err error) {
	var value jsontext.Value
	target := nextLink(got.header.Values("Link"))
	if at := append(p.paths.cursor, p.paths.next...); len(at) > 0 { // at most one is set
		value, target = at.last(got.body), ""
		if truthy(value) {
			target = text(value)
		}
	}
	switch {
	case target == "":
		return p.end(got, page, hasMore, value != nil)
	case p.opts.CursorParam != "":
		p.next, err = p.base.with(p.opts.CursorParam, value)
	case value != nil && value.Kind() != '"':
		err = report.Usagef("--next-path %s does not hold a URL", p.opts.NextPath).Try("for a number or a token, use --cursor-param and --cursor-path")
	default:
		p.next, err = p.linked(got, target)
	}
	if err == nil && !p.isNew(p.next) {
		return report.Failuref("the cursor or link to the next page is one that was followed before, so the list would never end").
			Try("check the flags that page; if the API repeats its last cursor, say where it ends with --more-path")
	}
	return err
}

func (p *Pager) linked(got *reply, target string) (request, error) {
	u, err := got.url.Parse(target)
	if err != nil || parseURL(u.String()) == nil {
		return request{}, report.Failuref("the link to the next page is not an http or https URL")
	}
	if p.home.Scheme == "https" && u.Host == p.home.Host {
		u.Scheme = "https" // an API behind a proxy often does not know
	}
	return request{parseURL(u.String()), p.base.body}, nil
}

func (p *Pager) isNew(r request) bool {
	sum := xxh3.HashString(r.url.String() + "\n" + r.body)
	asked, _ := p.asked.Get(sum)
	p.asked.Put(sum, true)
	return !asked
}

// end deals with a page that leads to no other. Explicit is true if the path to
// the next one is there and empty.
func (p *Pager) end(got *reply, page *Page, hasMore, explicit bool) error {
	sign, at := p.opts.MorePath, cmp.Or(p.opts.CursorPath, p.opts.NextPath)
	if !hasMore {
		if explicit || p.opts.Records == "$" {
			return io.EOF
		}
		sign = p.known().hide(signOfMore(got.body, page))
	}
	switch {
	case sign != "" && at != "":
		return report.Usagef("the reply says at %s that there is more, but has nothing at %s", sign, at).Try("check --cursor-path or --next-path")
	case sign != "":
		return report.Usagef("the reply says at %s that there is more, but has no Link header that leads there", sign).
			Try("say how to page, with --page-param, --offset-param, --cursor-param and --cursor-path, or --next-path; --max-pages 1 reads only this page")
	case page.Number == 1 && slices.Contains(p.paths.cursor, spec.Selector(spec.Index(-1))):
		return report.Usagef("the page's last item has nothing at --cursor-path %s", at).Try("check the path")
	case at != "" && page.Number == 1:
		p.Warnings.Add(report.Warning{Code: "one_page", File: page.name, Message: "the first page has nothing at " + at + ", so it was taken as the only one"})
	}
	return io.EOF
}

// Ended reports whether the pager has come to the end of the list.
func (p *Pager) Ended() bool { return errors.Is(p.err, io.EOF) }
