package write

import (
	"cmp"
	"time"
)

// lesson is for how many batches a writer expects a setback to recur.
const lesson = 8

// experience is what committed batches suggest about the next ones. It chooses
// among the paths that a plan allows, so it never shows in the result.
type experience struct {
	// The probe is left out once newKeysNeeded batches in a row brought only
	// new keys. Each wrong guess costs a batch, and raises the bar.
	newKeys, newKeysNeeded int
	// wary is true while the server keeps refusing rows that screening cannot
	// find, so that a fast path would only be undone.
	wary bool
	// screenings is how many more batches are screened, unless one has a bad row.
	screenings int
	// undone counts the screened batches in a row whose order showed. The more
	// there were, the longer screenPause keeps batches with bad rows wary.
	undone, screenPause int
	// spanPause is how many more batches try no span, after one that was sparse.
	spanPause int
	// saturated is true unless the latest batch spent much of its time on its commit or
	// foreign keys. One batch more than there are cores would contend for the indexes.
	saturated bool
	// latestWork is how long the server took over the latest batch.
	latestWork time.Duration
	// shortestTrip is the least that it took to begin a transaction, or 0.
	shortestTrip time.Duration
	// fewUpdates is true when the latest batch dropped nearly all rows of known keys.
	fewUpdates bool
}

// newExperience expects new keys from the start if the table is empty.
func newExperience(empty bool) experience {
	e := experience{newKeysNeeded: 2, saturated: true}
	if empty {
		e.newKeys = e.newKeysNeeded
	}
	return e
}

// learn takes note of a committed attempt, which inserted so many rows.
func (e *experience) learn(a *attempt, inserted int64) {
	e.fewUpdates = a.paths[ClientDrops] && 16*int64(a.shipped) < int64(a.applied)-inserted
	e.wary, e.latestWork = a.unforeseen || a.refused && e.screenPause > 0, a.work
	e.screenings, e.screenPause, e.spanPause = max(e.screenings-1, 0), max(e.screenPause-1, 0), max(e.spanPause-1, 0)
	e.shortestTrip = min(cmp.Or(e.shortestTrip, a.tx.RoundTrip), a.tx.RoundTrip)
	checksEachRow := inserted > 0 && len(a.table.ForeignKeys) > 0 && !a.paths[BatchForeignKeys]
	e.saturated = a.work > 2*a.commit && !checksEachRow
	if a.refused {
		e.screenings = lesson
	}
	if a.paths[Screen] {
		e.undone = 0
	}
	if a.sparse {
		e.spanPause = 4 * lesson
	}
	if e.newKeys++; a.general || a.foundKeys {
		e.newKeys = 0
	}
}
