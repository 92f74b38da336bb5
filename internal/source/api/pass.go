package api

import (
	"maps"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/zeebo/xxh3"
)

// A pass is one reading of the list from its top, and the evidence that it leaves.
type pass struct {
	number  int // from 1
	replies int
	pages   int   // replies up to the last that had entries
	skipped int64 // entries above the first offset
	midway  bool  // it began at a later page or a cursor, so no total is of what it reads
	// numbered is true if pages are asked for by their position, so that an entry
	// which leaves one pulls another up into it.
	numbered bool
	endless  bool // it was given up among empty pages that led on

	entries, records int64  // with those that came again
	repeated         int64  // entries that an earlier page had
	identities       uint64 // the sum of the entries' hashes

	totals totals
	// totalPages is the least number of pages that a reply stated.
	totalPages count

	asked           Recent[bool] // hashes of requests
	empties, barren int          // pages in a row with no entry, and with no record
	history
}

// totals follows the total that a pass's replies state.
type totals struct {
	first, latest, least count
	changed, fell        bool
	// other is true if the number is shown not to count the list's entries.
	other bool
	// amounts are the sums of the entries' fields that may be money.
	amounts map[string]float64
}

// note adds a reply to the evidence.
func (p *Pager) note(has contents, says claims) {
	p.entries, p.records = p.entries+int64(len(has.entries)), p.records+int64(len(has.records))
	p.empties, p.barren = p.empties+1, p.barren+1
	if len(has.entries) > 0 {
		p.pages, p.empties = p.replies, 0
	}
	if len(has.records) > 0 {
		p.barren = 0
	}
	if says.pages.at != "" && (p.totalPages.at == "" || p.empties == 0 && says.pages.n < p.totalPages.n) {
		p.totalPages = says.pages
	}
	// Past the end, a total that was counted along with the page's entries is 0.
	if says.total.at != "" && !p.midway && (says.total.n > 0 || p.empties == 0) {
		p.totals.note(says.total)
		if p.opts.TotalPath == "" && p.empties == 0 {
			p.totals.doubt(has.entries, p.entries, p.replies)
		}
	}
	if !p.Deletes && !p.totals.counts() {
		return
	}
	for _, entry := range has.entries {
		if p.Deletes {
			p.identities += xxh3.Hash(identity(entry))
		}
		p.ids.add(id(entry))
	}
}

func (t *totals) note(total count) {
	if t.first.at == "" {
		t.first, t.latest, t.least = total, total, total
	}
	t.changed, t.fell = t.changed || total.n != t.latest.n, t.fell || total.n < t.latest.n
	t.latest, t.least.n = total, min(t.least.n, total.n)
}

// doubt looks for signs that the total is of one page, of pages, of what remains,
// or of money. Read is how many entries have come, with these.
func (t *totals) doubt(entries []jsontext.Value, read int64, replies int) {
	t.other = t.other || t.latest.n < read
	if t.other || !strings.HasSuffix(strings.ToLower(t.latest.at), ".total") {
		return
	}
	if t.amounts == nil {
		t.amounts = make(map[string]float64)
		for name := range members(entries[0]) {
			if amountName.MatchString(letters(name)) {
				t.amounts[name] = 0
			}
		}
	}
	if len(t.amounts) == 0 {
		return
	}
	for _, entry := range entries {
		for name, value := range members(entry) {
			if sum, isAmount := t.amounts[name]; isAmount {
				amount, _ := strconv.ParseFloat(text(value), 64) // anything else adds nothing
				t.amounts[name] = sum + amount
			}
		}
	}
	maps.DeleteFunc(t.amounts, func(_ string, sum float64) bool { return sum > float64(t.latest.n)+1 }) // so that few pages are parsed
	t.other = replies == 1 && t.isSum() && t.latest.n > read
}

// isSum reports whether the total is the sum of an amount over the entries so far.
func (t *totals) isSum() bool {
	for _, sum := range t.amounts {
		if total := float64(t.latest.n); total-0.5 < sum && sum < total+0.5 {
			return true
		}
	}
	return false
}

// counts reports whether there is a total, and it seems to count the list's entries.
func (t *totals) counts() bool { return t.first.at != "" && !t.other }

// shortfall returns the stated count that the pass has not reached, if any, with
// how far it has come and in what.
func (p *pass) shortfall() (stated count, reached int64, unit string) {
	switch t := &p.totals; {
	case t.counts():
		if reached := p.skipped + p.entries; reached < t.least.n && p.records != t.least.n && !t.isSum() {
			return t.least, reached, "items"
		}
	case !p.midway && p.skipped == 0 && int64(max(p.pages, p.replies-1, 1)) < p.totalPages.n:
		return p.totalPages, int64(p.pages), "pages"
	}
	return count{}, 0, ""
}

// moved reports whether the list plainly changed under numbered pages.
func (p *pass) moved() bool {
	return p.numbered && (p.repeated > 0 || p.totals.counts() && p.totals.changed)
}

// distinctIDs counts the different ids of a run, as far as memory allows.
type distinctIDs struct {
	seen Recent[struct{}]
	n    int64
}

func (d *distinctIDs) add(id jsontext.Value) {
	if id == nil || d.n == leastRecent {
		return
	}
	sum := xxh3.Hash(id)
	if _, seen := d.seen.Get(sum); !seen {
		d.seen.Put(sum, struct{}{})
		d.n++
	}
}
