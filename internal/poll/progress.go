package poll

import (
	"time"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/write"
)

// These methods make a run its journal's ListReader.

func (r *run) Recall(last ledger.Progress) {
	r.bookmark.recall(last.Marks, last.Gap)
	r.since.recall(last.Since)
}

func (r *run) Lost(o write.Outcome) bool {
	lost := !r.bookmark.blank() && r.bookmark.lost(r.marks(o), o.Verdicts)
	r.bookmark.unsaved = r.bookmark.unsaved || lost
	return lost
}

func (r *run) Observe(o write.Outcome) error {
	marks := r.marks(o)
	r.bookmark.add(marks, o.Verdicts)
	r.cycles.add(marks)
	return r.since.observe(r.page, o, marks)
}

func (r *run) Progress() *ledger.Progress {
	if r.stopped == PageLimit {
		return nil
	}
	progress := &ledger.Progress{Since: r.since.save(r.started.Add(-r.pager.Behind), time.Since(r.started))}
	if r.opts.Until == Known || r.opts.SinceColumn == "" {
		progress.Marks = r.bookmark.save()
	}
	return progress
}
