package pipeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/write"
)

// findPrefix returns the run that has committed the most of this input, or
// nil, and leaves the stream just after those rows.
func (l *load) findPrefix(ctx context.Context, beginning **source.Mark, related []*ledger.Run) (*ledger.Run, error) {
	candidates := slices.DeleteFunc(slices.Clone(related), func(r *ledger.Run) bool {
		// A run with no rows yet is only known by its inputs' names.
		return r.Settings != l.identity.Settings || r.Head != l.identity.Head ||
			r.Position == 0 && !slices.Equal(r.Inputs, l.identity.Inputs)
	})
	// Of two at one position the later, which comes first in related, wins.
	slices.SortFunc(candidates, func(a, b *ledger.Run) int {
		return cmp.Or(cmp.Compare(a.Position, b.Position), cmp.Compare(a.ID, b.ID))
	})
	l.meter.enter(Resuming)
	for {
		if err := l.stream.Rewind(*beginning); err != nil {
			return nil, err
		}
		*beginning = l.stream.Mark()
		if err := l.startShaping(ctx); err != nil || len(candidates) == 0 {
			return nil, err
		}
		best, err := l.matchPrefixes(ctx, candidates)
		if err != nil || best == candidates[len(candidates)-1] {
			return best, err
		}
		// The stream has gone past the match, if there is one.
		candidates = slices.DeleteFunc(candidates, func(r *ledger.Run) bool { return r != best })
	}
}

// matchPrefixes reads as far as the last of runs, which are in order of
// position. It returns the last one whose rows are this input's and are still
// in the table.
func (l *load) matchPrefixes(ctx context.Context, runs []*ledger.Run) (best *ledger.Run, err error) {
	var position int64
	var digest uint64
	witnesses := make(map[int64]write.Key)
	for _, run := range runs {
		for position < run.Position {
			limit := l.limit(3)
			limit.Rows = int(min(int64(limit.Rows), run.Position-position))
			draft, err := l.next(ctx, limit)
			if err != nil || draft == nil {
				return best, err
			}
			position, digest = position+int64(len(draft.Rows)), draft.Rows[len(draft.Rows)-1].Digest
			if err := l.noteKeys(ctx, draft, runs, witnesses); err != nil {
				return nil, err
			}
			l.meter.count(position)
		}
		if digest != run.Digest {
			continue
		}
		kept, err := l.tableKeeps(ctx, run, witnesses[run.Witness])
		if err != nil {
			return nil, err
		}
		if kept {
			best = run
		}
	}
	return best, nil
}

// noteKeys takes from a draft that will not be written the keys that are
// needed all the same: the runs' witnesses, and all of them for a deletion.
func (l *load) noteKeys(ctx context.Context, draft *shape.Draft, runs []*ledger.Run, witnesses map[int64]write.Key) error {
	b := draft.Batch
	defer func() { b.Release() }()
	within := func(r *ledger.Run) bool { return b.Start < r.Witness && r.Witness <= b.Start+int64(len(b.Rows)) }
	if len(l.target.Key) == 0 || l.keys == nil && !slices.ContainsFunc(runs, within) {
		return nil
	}
	var completed *record.Batch
	err := l.sess.Retry(ctx, func() (err error) {
		completed, err = draft.Complete(ctx)
		return err
	})
	if err != nil {
		return err
	}
	b = completed
	plan, err := l.target.Plan(b.Layout)
	if err != nil {
		return err
	}
	for _, r := range runs {
		if row := int(r.Witness - b.Start - 1); within(r) && b.Bad[row] == nil {
			witnesses[r.Witness] = plan.KeyOf(b, row)
		}
	}
	if l.keys == nil {
		return nil
	}
	return l.keys.Add(plan, b, len(b.Rows))
}

// tableKeeps reports whether the table still has the last key that run left
// there. Without a key, a table that is not empty must do.
func (l *load) tableKeeps(ctx context.Context, run *ledger.Run, witness write.Key) (kept bool, err error) {
	if len(l.target.Key) == 0 || run.Witness == 0 || witness == nil {
		return len(l.target.Key) == 0 || run.Witness == 0, nil
	}
	err = l.sess.Retry(ctx, func() error {
		return l.sess.Peek(ctx, func(tx *session.Tx) error {
			row, err := l.target.Find(ctx, tx, witness)
			kept = row != nil
			return err
		})
	})
	return kept, err
}
