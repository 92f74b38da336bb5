package poll

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/api"
	"github.com/pgpour/pgpour/internal/write"
)

// A mark stands for one version of one item: hashes of its key, and of the
// values that an update would take from it. The zero mark is a rejected row's.
type mark struct{ Key, Version uint64 }

// marks returns a mark for each committed row of a batch, or none without a key.
func (r *run) marks(o write.Outcome) []mark {
	plan, columns := o.Plan, o.Batch.Layout.Columns
	if len(plan.Key) == 0 {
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
		if verdict == write.Rejected {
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

// A circle notices an API that ignores the paging and serves the same items
// with other values each time, which the pager cannot tell from new ones.
type circle struct {
	keys, previous []uint64
	repeats        int
}

func (c *circle) add(marks []mark) {
	for _, m := range marks {
		c.keys = append(c.keys, m.Key)
	}
}

func (c *circle) endPage(name string) error {
	slices.Sort(c.keys)
	// Where a key repeats within a page, it does not identify an item.
	size := len(c.keys)
	if c.repeats++; !slices.Equal(c.keys, c.previous) || size < 2 || len(slices.Compact(slices.Clone(c.keys))) < size {
		c.repeats = 0
	}
	if c.keys, c.previous = c.previous[:0], c.keys; c.repeats > 2 {
		return api.ErrRepeating().At(name, 0)
	}
	return nil
}
