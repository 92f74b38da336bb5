package api

import (
	"context"
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pgpour/pgpour/internal/report"
)

// checkOrigin refuses to start at page 1, whose items are given, if the user has
// named no first page and page 0 holds other items. An API that counts from 1
// answers page 0 with an error, no items, page 1, or its short last page.
func (p *Pager) checkOrigin(ctx context.Context, first []jsontext.Value) error {
	param := p.opts.PageParam
	if named, _ := p.base.number(param, -1); param == "" || named != -1 || p.countsFromOne.Load() { // Check has read it
		return nil
	}
	zero, _ := p.base.with(param, jsontext.Value("0")) // as has Check
	got, err := p.fetch(ctx, zero, min(p.opts.Retries, 1))
	if err != nil {
		p.noteOrigin(errors.Is(err, errNoSuchPage))
		return ctx.Err()
	}
	has, err := p.contents(got)
	if err != nil {
		return nil //nolint:nilerr // a reply that is no list has no items
	}
	items := has.entries
	known := make(map[string]bool)
	for _, item := range first {
		known[string(identity(item))] = true
	}
	if len(items) < max(len(first), 1) || slices.ContainsFunc(items, func(item jsontext.Value) bool { return known[string(identity(item))] }) {
		p.noteOrigin(len(first) > 0)
		return nil
	}
	return report.Usagef("page 0 has items that page 1 lacks, so the API may count its pages from 0").
		Try("name the first page in the URL or the body, as %[1]s=0 or %[1]s=1", param)
}

// noteOrigin spares the API's other lists the question, if this one has answered it.
func (p *Pager) noteOrigin(answered bool) {
	if answered {
		p.countsFromOne.Store(true)
	}
}
