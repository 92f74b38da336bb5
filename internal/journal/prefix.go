package journal

import (
	"cmp"
	"context"
	"slices"

	"github.com/pgpour/pgpour/internal/ledger"
)

// findPrefix returns the run that has committed the most of this input, or
// nil, and leaves the input just after those rows.
func findPrefix(ctx context.Context, in Input, load ledger.Load, related []*ledger.Run) (*ledger.Run, error) {
	candidates := slices.DeleteFunc(slices.Clone(related), func(r *ledger.Run) bool {
		// A run with no rows yet is only known by its inputs' names.
		return r.Settings != load.Settings || r.Head != load.Head || r.Position == 0 && !slices.Equal(r.Inputs, load.Inputs)
	})
	// Of two at one position, the later wins.
	slices.SortFunc(candidates, func(a, b *ledger.Run) int {
		return cmp.Or(cmp.Compare(a.Position, b.Position), cmp.Compare(a.ID, b.ID))
	})
	for {
		if err := in.Rewind(ctx); err != nil || len(candidates) == 0 {
			return nil, err
		}
		best, err := matchPrefixes(ctx, in, candidates)
		if err != nil || best == candidates[len(candidates)-1] {
			return best, err
		}
		// The input has gone past the match, if there is one.
		candidates = slices.DeleteFunc(candidates, func(r *ledger.Run) bool { return r != best })
	}
}

// matchPrefixes reads as far as the last of runs, which are in order of
// position. It returns the last one whose rows are this input's and are still
// in the table.
func matchPrefixes(ctx context.Context, in Input, runs []*ledger.Run) (best *ledger.Run, err error) {
	for _, run := range runs {
		digest, reached, err := in.SkipTo(ctx, run.Position, runs)
		if !reached {
			return best, err
		}
		if digest != run.Digest {
			continue
		}
		// What has become of a finished load's rows is their owner's business.
		holds := run.Finished || run.Position == 0
		if !holds {
			if holds, err = in.Holds(ctx, run); err != nil {
				return nil, err
			}
		}
		if holds {
			best = run
		}
	}
	return best, nil
}
