package api

import (
	"io"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/report"
)

// history is what a pass's earlier pages held.
type history struct {
	seenEntries, seenPages Recent[int] // by the number of the page that first had them
	largest                int         // entries on one page
	fresh                  int         // pages that had a new entry
	stale, repeats         int         // pages in a row that had none, and that came before as a whole
}

// dropRepeats gives page the records that no earlier page of the run had.
func (p *Pager) dropRepeats(page *Page, has contents) {
	if p.number > 1 && !p.Merges {
		return
	}
	for i, text := range has.records {
		sum := xxh3.Hash(text)
		if first, seen := p.seenRecords.Get(sum); !seen || first == page.Number {
			page.items = append(page.items, item{text, int64(i + 1)})
			p.seenRecords.Put(sum, page.Number)
		}
	}
	if p.number == 1 {
		p.Repeated += int64(len(has.records) - page.Rows())
	}
}

// checkCycle refuses to follow a cycle, and returns io.EOF for an API that marks its
// end by repeating a page. New entries at the top of the list push the others down,
// so a page may come again whole, and as many as were read may bring nothing new.
func (p *Pager) checkCycle(page *Page, has contents, says claims) error {
	if len(has.entries) == 0 {
		return nil
	}
	var whole uint64
	var repeated int
	for _, entry := range has.entries {
		sum := xxh3.Hash(entry)
		if first, seen := p.seenEntries.Get(sum); seen && first != page.Number {
			repeated++
		} else {
			p.seenEntries.Put(sum, page.Number)
		}
		whole = xxh3.HashSeed(entry, whole)
	}
	p.largest = max(p.largest, len(has.entries))
	p.repeats++
	if _, seen := p.seenPages.Get(whole); !seen {
		p.repeats = 0
		p.seenPages.Put(whole, page.Number)
	}
	p.stale++
	if repeated < len(has.entries) {
		p.fresh, p.stale = p.fresh+1, 0
	}

	switch mayEnd := p.repeats > 0 && p.counts() && says.more == ""; {
	case mayEnd && len(has.records) == 0 && p.largest == 1:
		return io.EOF // the one entry only wraps the records
	case mayEnd && len(has.entries) < p.largest:
		p.Warnings.Add(report.Warning{Code: "repeated_page", File: page.name,
			Message: "the API repeats its last, short page in place of an empty one, which was taken as the end; --more-path would settle it"})
		return io.EOF
	case p.repeats > 1, p.stale > p.fresh+2:
		return Repeating()
	}
	p.repeated += int64(repeated)
	return nil
}

// Repeating returns the error for an API that serves the same items for ever.
func Repeating() *report.Error {
	return report.Failuref("the page repeats an earlier one, so the list may go on unread").
		Try("check the name of the parameter that pages; if the API repeats its last page, say where it ends with --more-path")
}
