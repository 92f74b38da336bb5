package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

// A sampler notes the first few rows that a dry run inserts and updates.
type sampler struct {
	taken [write.Updated + 1]int // by verdict
}

func (s *sampler) take(ctx context.Context, d *destination, o write.Outcome) error {
	for row, verdict := range o.Verdicts {
		if verdict != write.Inserted && verdict != write.Updated || s.taken[verdict] == cmp.Or(d.load.job.Samples, 3) {
			continue
		}
		change := Change{File: o.Batch.Header(row).File, Line: o.Batch.Rows[row].Line, Action: spec.Insert, target: d.table.target, key: o.Plan.KeyOf(o.Batch, row)}
		if verdict == write.Updated {
			change.Action = spec.Update
		}
		if change.key == nil {
			err := d.load.sess.PeekWith(ctx, session.Portable, func(tx *session.Tx) (err error) {
				change.After, err = o.Plan.Show(ctx, tx, o.Batch, row)
				return err
			})
			if err != nil {
				return err
			}
		} else if slices.ContainsFunc(d.result.Changes, func(c Change) bool { return c.key.Equal(change.key) }) {
			continue
		}
		s.taken[verdict]++
		d.result.Changes = append(d.result.Changes, change)
	}
	return nil
}

// ReadBefore gives the changes their Before, once the dry run is rolled back. Run
// does so itself, unless its session was a dry run's already.
func (r *Result) ReadBefore(ctx context.Context, sess *session.Session) error {
	for i := range r.Tables {
		if err := r.Tables[i].ReadBefore(ctx, sess); err != nil {
			return err
		}
	}
	if len(r.Statements) > 0 {
		return nil // the table had other columns, or was not there
	}
	return r.readChanges(ctx, sess, func(c *Change) *write.Stored { return &c.Before })
}

// readChanges reads each sampled key's row into one side of its change.
func (r *Result) readChanges(ctx context.Context, sess *session.Session, side func(*Change) *write.Stored) error {
	if !slices.ContainsFunc(r.Changes, func(c Change) bool { return c.key != nil }) {
		return nil
	}
	return sess.PeekWith(ctx, session.Portable, func(tx *session.Tx) (err error) {
		for i := range r.Changes {
			if c := &r.Changes[i]; c.key != nil && err == nil {
				*side(c), err = c.target.Find(ctx, tx, c.key)
			}
		}
		return err
	})
}
