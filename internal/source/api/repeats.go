package api

import (
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/report"
)

// history is what a run's earlier pages held.
type history struct {
	seenItems, seenPages Recent[int] // by the number of the page that first had them
	largest              int         // items on one page
	fresh                int         // pages that had a new item
	stale, repeats       int         // pages in a row that had none, and that came before as a whole
}

// dropRepeats gives page the items that no earlier page had, and refuses to follow
// a cycle. New items at the top of the list push the others down, so a page
// may come again whole, and as many pages as were read may bring nothing new.
func (p *Pager) dropRepeats(page *Page, items []jsontext.Value) error {
	if len(items) == 0 {
		return nil
	}
	var whole uint64
	for i, text := range items {
		sum := xxh3.Hash(text)
		if first, seen := p.seenItems.Get(sum); !seen || first == page.Number {
			page.items = append(page.items, item{text, int64(i + 1)})
			p.seenItems.Put(sum, page.Number)
		}
		whole = xxh3.HashSeed(text, whole)
	}
	p.Repeated += int64(len(items) - page.Rows())
	p.largest = max(p.largest, len(items))
	p.repeats++
	if _, seen := p.seenPages.Get(whole); !seen {
		p.repeats = 0
		p.seenPages.Put(whole, page.Number)
	}
	p.stale++
	if page.Rows() > 0 {
		p.fresh, p.stale = p.fresh+1, 0
	}

	switch {
	case p.repeats > 0 && len(items) < p.largest && p.counts() && p.opts.MorePath == "":
		p.Warnings.Add(report.Warning{Code: "repeated_page", File: page.name,
			Message: "the API repeats its last, short page in place of an empty one, which was taken as the end; --more-path would settle it"})
		return io.EOF
	case p.repeats > 1, p.stale > p.fresh+2:
		return Repeating()
	}
	return nil
}

// Repeating returns the error for an API that serves the same items for ever.
func Repeating() *report.Error {
	return report.Failuref("the page repeats an earlier one, so the list may go on unread").
		Try("check the name of the parameter that pages; if the API repeats its last page, say where it ends with --more-path")
}
