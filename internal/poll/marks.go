package poll

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/api"
	"github.com/pgpour/pgpour/internal/write"
)

// A mark stands for one version of one item: hashes of its key, and of the
// values that an update would take from it. The zero mark is that of a row without values.
type mark struct{ Key, Version uint64 }

// marks returns a mark for each committed row of a batch, or none without a key.
func (r *run) marks(o write.Outcome) []mark {
	plan, columns := o.Plan, o.Batch.Layout.Columns
	if len(plan.Key) == 0 || r.opts.distinct() { // the key then identifies no item
		return nil
	}
	// By name, since a later run may have other columns, in another order.
	keySeeds, versionSeeds := make([]uint64, len(columns)), make([]uint64, len(columns))
	for i, c := range columns {
		switch {
		case slices.Contains(plan.Key, c):
			keySeeds[i] = xxh3.HashString(c.Name)
		case plan.SkipKnown:
		case c == plan.Newer,
			plan.UpdateIf == "" && len(plan.OnUpdate) == 0 && (len(plan.UpdateColumns) == 0 || slices.Contains(plan.UpdateColumns, c)):
			versionSeeds[i] = xxh3.HashString(c.Name)
		}
	}
	marks := make([]mark, len(o.Verdicts))
	var fields []record.Field
	for row, verdict := range o.Verdicts {
		if verdict == write.Rejected || !o.Batch.Good(row) {
			continue
		}
		fields = o.Batch.Tuple(row).Fields(fields)
		for i, field := range fields {
			if value := field.Value(); keySeeds[i] != 0 {
				marks[row].Key += xxh3.HashSeed(field, keySeeds[i])
			} else if versionSeeds[i] != 0 && value != nil {
				marks[row].Version += xxh3.HashSeed(value, versionSeeds[i])
			}
		}
	}
	return marks
}

// A cycleDetector notices an API that ignores the paging and serves the same items with
// other values each time, which the pager cannot tell from new ones. New items
// can push down as many pages as were read, so only more than those are a cycle.
type cycleDetector struct {
	seen         api.Recent[int] // keys, by the page that last had them
	fresh, stale int             // pages that had a new key, and pages since the last

	// These speak of the current page.
	page       int
	rows, news bool
}

func (c *cycleDetector) add(marks []mark) {
	for _, m := range marks {
		if m == (mark{}) {
			continue
		}
		// Where a key repeats within a page, it does not identify an item.
		page, seen := c.seen.Get(m.Key)
		c.rows, c.news = true, c.news || !seen || page == c.page
		c.seen.Put(m.Key, c.page)
	}
}

func (c *cycleDetector) endPage(name string) error {
	if c.news {
		c.fresh, c.stale = c.fresh+1, 0
	} else if c.rows {
		c.stale++
	}
	c.page, c.rows, c.news = c.page+1, false, false
	if c.stale > c.fresh+1 {
		return api.Repeating().At(name, 0)
	}
	return nil
}
