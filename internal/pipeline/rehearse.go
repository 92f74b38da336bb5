package pipeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/write"
)

// Rehearse is a dry run whose rows stay until the transaction ends, so that
// further dry runs can build on them. The session must be inside a transaction
// that the caller rolls back. The result's changes have no Before.
func Rehearse(ctx context.Context, sess *session.Session, inputs []source.Input, cfg Config) (Result, error) {
	cfg.DryRun = true
	return (&load{Config: cfg, sess: sess, capacity: 1, inputs: inputs, stays: true}).execute(ctx)
}

// rehearse runs the load in a transaction that it, or the caller, rolls back.
func (l *load) rehearse(ctx context.Context) error {
	transact := l.sess.Peek
	if l.stays {
		transact = l.sess.Transact
	}
	inner := l
	var loadErr error
	err := transact(ctx, func(tx *session.Tx) error {
		inner = l.within(tx)
		loadErr = inner.pour(ctx)
		if err := inner.readChanges(ctx, tx, func(c *Change) *write.Stored { return &c.After }); loadErr == nil {
			return err
		}
		return loadErr
	})
	l.result = inner.result
	if (err == nil || loadErr != nil) && !l.stays && l.table != nil && len(l.result.Changes) > 0 && len(l.result.Statements) == 0 {
		err = l.sess.Peek(ctx, func(tx *session.Tx) error {
			return inner.readChanges(ctx, tx, func(c *Change) *write.Stored { return &c.Before })
		})
	}
	if loadErr != nil {
		return loadErr
	}
	return err
}

// sample notes the first few rows that a dry run inserts and updates.
func (l *load) sample(ctx context.Context, o write.Outcome) error {
	for row, verdict := range o.Verdicts {
		if verdict != write.Inserted && verdict != write.Updated || l.sampled[verdict] == cmp.Or(l.Samples, 3) {
			continue
		}
		change := Change{File: o.Batch.Header(row).File, Line: o.Batch.Rows[row].Line, Action: Insert, key: o.Plan.KeyOf(o.Batch, row)}
		if verdict == write.Updated {
			change.Action = Update
		}
		if change.key == nil {
			err := l.sess.Peek(ctx, func(tx *session.Tx) (err error) {
				change.After, err = o.Plan.Show(ctx, tx, o.Batch, row)
				return err
			})
			if err != nil {
				return err
			}
		} else if slices.ContainsFunc(l.result.Changes, func(c Change) bool { return c.key.Equal(change.key) }) {
			continue
		}
		l.sampled[verdict]++
		l.result.Changes = append(l.result.Changes, change)
	}
	return nil
}

// readChanges reads each sampled key's row into one side of its change.
func (l *load) readChanges(ctx context.Context, tx *session.Tx, side func(*Change) *write.Stored) (err error) {
	for i := range l.result.Changes {
		if c := &l.result.Changes[i]; c.key != nil && err == nil {
			*side(c), err = l.target.Find(ctx, tx, c.key)
		}
	}
	return err
}

// explain sets the result's plan: for the first draft, or with no rows for all
// of the table's columns.
func (l *load) explain(first *shape.Draft) error {
	layout := new(record.Layout)
	for _, c := range l.table.Columns {
		if !c.Generated {
			layout.Columns = append(layout.Columns, c)
		}
	}
	if first != nil {
		layout = first.Layout
	}
	plan, err := l.target.Plan(layout)
	if err != nil {
		return err
	}
	p := &Plan{Connections: 1, OneTx: l.oneTx(), Steps: plan.Explain()}
	if p.Steps[write.Parallel].Used {
		p.Connections = l.target.Connections
	}
	for _, c := range layout.Columns {
		p.Columns = append(p.Columns, c.Name)
	}
	l.result.Plan = p
	return nil
}
