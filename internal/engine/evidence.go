package engine

import (
	"context"
	"maps"
	"math/bits"
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/write"
)

// evidence is what a load keeps of the rows that it would pass over, to ask the
// table whether an unfinished run's rows are still there.
//
// A repeatable load can always start over, so it wants all of them, untouched. Any
// other can only stop, and rows that were since changed by their owner are no reason
// for that. It wants to find a sample of them.
type evidence struct {
	keys      *write.InputKeys
	sightings map[int64]write.Sighting // by the position after each
	unread    int64                    // rows that were skipped before they had values
}

// sampleBits makes the sample 64 to 128 rows, evenly spaced.
const sampleBits = 7

func sampled(run *ledger.Run, position int64) bool {
	written := run.Position - run.Counts.Resumed
	stride := int64(1) << max(bits.Len64(uint64(written))-sampleBits, 0)
	return position > run.Counts.Resumed && position <= run.Position && (position == run.Witness || (position-run.Counts.Resumed-1)%stride == 0)
}

// note takes what it needs from a batch, which the runs may have committed.
func (e *evidence) note(d *destination, b *record.Batch, runs []*ledger.Run) error {
	plan, err := d.table.target.Plan(b.Layout)
	if err != nil {
		return err
	}
	if d.load.job.all().Repeatable() {
		if e.keys == nil {
			if e.keys, err = write.NewInputKeys(); err != nil {
				return err
			}
		}
		return e.keys.Add(plan, b, len(b.Rows))
	}
	sources := shape.Sources(d.table.Table, b.Header(0).Fields, d.job.Options)
	varies := func(c *catalog.Column) bool { return sources[c].Varies(c) }
	var unfinished []*ledger.Run
	for _, run := range runs {
		if !run.Finished {
			unfinished = append(unfinished, run.Of(d.place))
		}
	}
	for row := range b.Rows {
		position := b.Start + int64(row) + 1
		if b.Rows[row].Skipped {
			e.unread++
		}
		if b.Good(row) && slices.ContainsFunc(unfinished, func(run *ledger.Run) bool { return sampled(run, position) }) {
			e.sightings[position] = plan.Sight(b, row, varies)
		}
	}
	return nil
}

// holds reports whether the table has the rows of a run that ends where the noted rows do.
func (e *evidence) holds(ctx context.Context, tx *session.Tx, d *destination, run *ledger.Run) (bool, error) {
	target := d.table.target
	if run.Position == 0 {
		return true, nil
	}
	if d.load.job.all().Repeatable() {
		return target.Untouched(ctx, tx, e.keys, run.LeftOut, run.LastXID())
	}
	positions := slices.DeleteFunc(slices.Sorted(maps.Keys(e.sightings)), func(position int64) bool { return !sampled(run, position) })
	if len(positions) == 0 {
		return true, nil
	}
	var sightings []write.Sighting
	for _, position := range positions {
		sightings = append(sightings, e.sightings[position])
	}
	seen, err := target.Seen(ctx, tx, sightings)
	found := len(slices.DeleteFunc(slices.Clone(seen), func(seen bool) bool { return !seen }))
	excused := max(run.Counts.Rejected+run.Counts.Skipped-e.unread, 0)
	for i := 0; err == nil && i < len(positions); i++ {
		if seen[i] {
			continue
		}
		if excused == 0 || positions[i] == run.Witness {
			return target.MayHide(ctx, tx, run.FirstXID(), run.LastXID(), found*2 > len(seen))
		}
		excused--
	}
	return err == nil, err
}

func (e *evidence) close() {
	if e.keys != nil {
		_ = e.keys.Close() // a temporary file
	}
	*e = evidence{sightings: make(map[int64]write.Sighting)}
}
