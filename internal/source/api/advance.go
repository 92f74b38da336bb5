package api

import (
	"cmp"
	"io"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/theory/jsonpath/spec"
	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/report"
)

// Unless Options.EmptyPages says otherwise, these bound the pages in a row that
// lead on with no entry, and with entries that hold no record.
const (
	mostEmptyPages  = 100
	mostBarrenPages = 10_000
)

const moreHint = "if the list does end here, add --more-path none"

// advance sets the next request, or returns io.EOF.
func (p *Pager) advance(got *reply, has contents, says claims) error {
	empty := len(has.entries) == 0
	switch {
	case p.paths.more != nil && !empty && p.paths.more.last(got.body) == nil:
		return report.Usagef("the reply has nothing at --more-path %s", p.opts.MorePath).Try("check the path")
	case p.paths.total != nil && !empty && p.replies == 1 && says.total.at == "":
		return report.Usagef("the reply has no whole number at --total-path %s", p.opts.TotalPath).Try("check the path")
	case says.ended != "" && (empty || p.paths.more != nil):
		return io.EOF
	case says.more != "" && empty && (p.opts.OffsetParam != "" || p.empties >= max(p.opts.EmptyPages, mostEmptyPages)):
		return report.Failuref("the pages have become empty, though %s says that more follow", p.known().hide(says.more)).
			Try("if the API serves only so many items, ask for the list in parts; %s", moreHint)
	}
	if err := p.step(got, has, says); err != nil {
		return err
	}
	if empty && says.more == "" && p.opts.EmptyPages > 0 && p.empties >= p.opts.EmptyPages {
		return io.EOF
	}
	if p.opts.EmptyPages == 0 && p.empties >= mostEmptyPages || p.barren >= max(p.opts.EmptyPages, mostBarrenPages) {
		p.endless = true
		return io.EOF
	}
	return nil
}

// step sets the next request by the list's way of paging, or returns io.EOF.
func (p *Pager) step(got *reply, has contents, says claims) error {
	// Some APIs point to the next page by adding 1, whatever is there.
	reached := p.totals.counts() && p.entries >= p.totals.latest.n
	switch {
	case !p.counts():
		return p.follow(got, has, says)
	case p.opts.OffsetParam != "" && len(has.entries) > 0:
		return p.count(int64(len(has.entries)))
	case p.opts.PageParam != "" && (len(has.entries) > 0 || says.more != "" || says.next != "" && !reached):
		return p.count(1)
	}
	return io.EOF
}

func (p *Pager) count(step int64) (err error) {
	p.counter += step
	p.next, err = p.base.with(cmp.Or(p.opts.PageParam, p.opts.OffsetParam), strconv.AppendInt(nil, p.counter, 10))
	return err
}

// lead returns a reply's cursor, next URL or Link header, or nil. Explicit is true
// if the path to it is there, even with nothing at its end.
func (p *Pager) lead(got *reply) (lead jsontext.Value, explicit bool) {
	if at := slices.Concat(p.paths.cursor, p.paths.next); len(at) > 0 { // at most one is set
		lead = at.last(got.body)
		return lead, lead != nil
	}
	lead, _ = jsontext.AppendQuote(nil, nextLink(got.header.Values("Link"))) // what is not UTF-8 is replaced
	return lead, false
}

// follow sets the next request from the reply's lead.
func (p *Pager) follow(got *reply, has contents, says claims) (err error) {
	lead, explicit := p.lead(got)
	asked := p.next
	switch {
	case !truthy(lead):
		return p.end(has, says, explicit)
	case p.opts.CursorParam != "":
		p.next, err = p.base.with(p.opts.CursorParam, lead)
	case lead.Kind() != '"':
		err = report.Usagef("--next-path %s does not hold a URL", p.opts.NextPath).Try("for a number or a token, use --cursor-param and --cursor-path")
	default:
		p.next, err = p.linked(got, text(lead))
	}
	switch {
	case err != nil:
		return err
	case p.isNew(p.next):
		p.numbered = p.numbered || p.next.position() > 0
		return nil
	case len(has.entries) == 0 && says.more == "" && p.next.sum() == asked.sum():
		return io.EOF // so an API that follows a growing list says that there is nothing yet
	}
	return report.Failuref("the cursor or link to the next page is one that was followed before, so the list would never end").
		Try("check the flags that page; if the API repeats its last cursor, say where it ends with --more-path")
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

func (r request) sum() uint64 { return xxh3.HashString(r.url.String() + "\n" + r.body) }

func (p *Pager) isNew(r request) bool {
	asked, _ := p.asked.Get(r.sum())
	p.asked.Put(r.sum(), true)
	return !asked
}

// end deals with a page that leads to no other.
func (p *Pager) end(has contents, says claims, explicit bool) error {
	sign, hint, at := says.more, "; "+moreHint, cmp.Or(p.opts.CursorPath, p.opts.NextPath)
	// These are signs that a flag is wrong or missing.
	if stated, _, _ := p.shortfall(); sign == "" && !explicit && p.opts.MorePath == "" && len(has.entries) > 0 {
		sign = says.next
		if sign == "" && p.replies == 1 && !p.filtered {
			sign, hint = stated.at, "; "+totalHint
		}
	}
	sign = p.known().hide(sign)
	first := p.Pages == 1 && len(has.entries) > 0
	switch {
	case sign != "" && at != "":
		return report.Usagef("the reply says at %s that there is more, but has nothing at %s", sign, at).Try("check --cursor-path or --next-path%s", hint)
	case sign != "":
		return report.Usagef("the reply says at %s that there is more, but has no Link header that leads there", sign).
			Try("say how to page, with --page-param, --offset-param, --cursor-param and --cursor-path, or --next-path; --max-pages 1 reads only this page%s", hint)
	case explicit || !first:
	case slices.Contains(p.paths.cursor, spec.Selector(spec.Index(-1))):
		return report.Usagef("the page's last item has nothing at --cursor-path %s", at).Try("check the path")
	case at != "" && says.token != "":
		p.Warnings.Add(report.Warning{Code: "one_page", File: p.opts.Name(),
			Message: "the first page has nothing at " + at + ", so it was taken as the only one, though it has " + p.known().hide(says.token)})
	}
	return io.EOF
}
