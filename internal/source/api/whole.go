package api

import (
	"cmp"
	"context"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pgpour/pgpour/internal/report"
)

// A Purpose says what a run does with the list, and so what evidence it needs.
type Purpose struct {
	// Deletes is true if the rows that the list lacks are deleted.
	Deletes bool
	// Merges is true if an item may be handed out again with other values. If not,
	// a later pass hands out nothing, and can only confirm the first.
	Merges bool
	// Incremental is true if the next run finds an item that has changed meanwhile.
	Incremental bool
	// Unfamiliar is true if no earlier run has read the list. That costs a request,
	// to see whether its pages count from 0.
	Unfamiliar bool
}

const totalHint = "if that number counts something else, or is an estimate, add --total-path none"

// Settle decides, once Next has returned io.EOF, whether the list was read whole.
// It returns an error if not, or true if it has started another pass to find out.
//
// Future, unless nil, is a value of Options.SinceParam that no item has reached.
func (p *Pager) Settle(ctx context.Context, future jsontext.Value) (again bool, err error) {
	if p.endless {
		return false, p.giveUp()
	}
	stated, reached, unit := p.shortfall()
	if p.filtered && (stated.at != "" || p.mayHide()) && p.ignoresFilter(ctx, future) {
		p.totals.other, stated = true, count{}
	}
	// Items that move make each pass short of a few, though not of the same ones.
	p.greatest = max(p.greatest, p.totals.first.n)
	short := stated.at != "" && !(p.totals.counts() && p.skipped+p.ids.n >= p.greatest)
	doubt := p.mayHide()
	if p.Deletes {
		doubt = p.replies > 1 && !p.confirmed()
	}
	p.ReportMoves()

	switch {
	case ctx.Err() != nil:
		return false, ctx.Err()
	case (short || doubt) && p.number < p.mostPasses() && (p.Merges || p.Deletes && !short):
		p.restart()
		return true, nil
	case short:
		return false, report.Failuref("the list ended after %d %s, though the API states %d at %s", reached, unit, stated.n, p.known().hide(stated.at)).
			At(p.opts.Name(), 0).Try("if the API serves only so many, ask for the list in parts; %s", totalHint)
	case !doubt || !p.Deletes || p.number == 1:
		return false, nil
	case !p.Merges:
		return false, report.Failuref("the list moved while it was read, so nothing was loaded or deleted").At(p.opts.Name(), 0).
			Try("run the command again; --passes 1 takes a single reading for the whole list")
	case p.opts.Passes == 0 && p.numbered && p.repeated > 0 && p.entries <= p.before.entries:
		return false, report.Failuref("the list moved in each of %d passes: items came twice though it did not grow, so others may be hidden, and nothing was deleted", p.number).
			At(p.opts.Name(), 0).Try("ask the API to sort by a unique field; --passes %d deletes what all those passes lack", p.number)
	}
	p.warnMoved(fmt.Sprintf("no two of %d passes had the same items, and a row is deleted only if all of them lacked it", p.number))
	return false, nil
}

// mostPasses leaves a deletion room for one pass that moves and two that agree.
func (p *Pager) mostPasses() int {
	switch {
	case !p.Merges:
		return min(cmp.Or(p.opts.Passes, 2), 2)
	case p.Deletes:
		return cmp.Or(p.opts.Passes, 3)
	}
	return cmp.Or(p.opts.Passes, 2)
}

// confirmed reports whether this pass and the one before it had the same entries.
// An entry is hidden when it takes the place of one that was read, which is then
// either gone from the next pass, or comes twice.
func (p *Pager) confirmed() bool {
	return p.number > 1 && p.identities == p.before.identities && !(p.numbered && p.repeated > 0)
}

// mayHide reports whether the list moved in a way that may have hidden an entry.
// New entries at the top hide none, but only a total tells them from moved ones.
func (p *Pager) mayHide() bool {
	if t := &p.totals; t.counts() {
		return p.moved() && (t.fell || p.skipped+p.entries-p.repeated < t.first.n)
	}
	return p.moved() && !p.Incremental
}

// ignoresFilter reports whether the API states as much for a time that has not come.
func (p *Pager) ignoresFilter(ctx context.Context, future jsontext.Value) bool {
	if future == nil {
		return false
	}
	probe, _ := p.first.with(p.opts.SinceParam, future) // Check has tried it
	got, err := p.fetch(ctx, probe, min(p.opts.Retries, 1))
	if err != nil {
		return false
	}
	says := p.claims(got)
	if p.totals.counts() {
		return says.total.n >= p.totals.least.n
	}
	return says.pages.n >= max(p.totalPages.n, 2)
}

// giveUp deals with a pass that found no end. The API either follows the list as
// it grows, or has a long way to its next item, and nothing tells which.
func (p *Pager) giveUp() error {
	cause := fmt.Sprintf("%d pages in a row had no record and led on to another", p.barren)
	hint := fmt.Sprintf("if the API always leads on, --empty-pages 1 ends the list at the first such page; if not, --empty-pages %d goes further", 10*p.barren)
	if p.Deletes {
		return report.Failuref("%s, so the list's end is not known and nothing was deleted", cause).At(p.opts.Name(), 0).Try("%s", hint)
	}
	p.Warnings.Add(report.Warning{Code: "no_end", File: p.opts.Name(), Message: cause + ", so the run stopped there, and the next starts where this one did; " + hint})
	return nil
}

// Endless reports whether the pass stopped with no evidence that the list ends there.
func (p *Pager) Endless() bool { return p.endless }

// ReportMoves adds a warning if the list plainly moved during this pass.
func (p *Pager) ReportMoves() {
	switch t := &p.totals; {
	case !p.moved():
	case t.counts() && t.changed:
		p.warnMoved(fmt.Sprintf("its total changed from %d", t.first.n))
	default:
		p.warnMoved("an item came on two pages")
	}
}

func (p *Pager) warnMoved(how string) {
	p.Warnings.Add(report.Warning{Code: "list_moved", File: p.opts.Name(), Message: "the list moved while it was read: " + how})
}
