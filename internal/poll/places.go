package poll

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/write"
)

// places carries the progress of a family's lists from and to the ledger, many at a time.
type places struct {
	opts    *Options
	journal *journal.Lists
	unsaved []ledger.ListProgress
}

// recall gives each list its id, and its place if it has one.
func (p *places) recall(ctx context.Context, children []*child) error {
	if !p.opts.remembers() || len(children) == 0 {
		return nil
	}
	ids := make([]ledger.ListID, len(children))
	for i, c := range children {
		c.id = p.identify(c)
		ids[i] = c.id
	}
	saved, err := p.journal.Places(ctx, ids)
	for _, c := range children {
		if last, known := saved[c.id]; known {
			c.last = &last
			c.recall(last)
		}
	}
	return err
}

// identify returns what the ledger knows a list by. Other values of its parent give its items other
// fields, so it is then read to its end, unless that would apply them a second time.
func (p *places) identify(c *child) ledger.ListID {
	if p.opts.writesWhole() {
		return c.client.Sum()
	}
	return sha256.Sum256(fmt.Appendf(nil, "%x %v", c.client.Sum(), c.parent.Values))
}

// keep notes the place of a list that has ended, if the ledger has another.
func (p *places) keep(c *child) {
	if !p.opts.remembers() {
		return
	}
	var progress *ledger.Progress
	if c.err == nil {
		progress = c.progress()
	}
	switch {
	case progress == nil && c.last != nil && !c.bookmark.unsaved:
		p.unsaved = append(p.unsaved, ledger.ListProgress{ID: c.id, Progress: ledger.Progress{Since: c.last.Since, Gap: true}})
	case progress == nil:
	case c.last == nil || c.last.Gap || progress.Since != c.last.Since || len(progress.Marks) > 0 || c.bookmark.unsaved:
		p.unsaved = append(p.unsaved, ledger.ListProgress{ID: c.id, Progress: *progress})
	}
}

func (p *places) save(ctx context.Context) error {
	if len(p.unsaved) == 0 {
		return nil
	}
	err := p.journal.Save(ctx, p.unsaved)
	p.unsaved = nil
	return err
}

// Lost makes a family, with its run's Observe, its journal's ListsReader.
func (f *family) Lost(o write.Outcome) (ids []ledger.ListID) {
	for _, l := range f.losers(o) {
		ids = append(ids, f.open[l].id)
	}
	return ids
}
