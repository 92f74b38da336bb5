package pipeline

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/write"
)

// Rehearse is a dry run whose rows stay until the transaction ends, so that
// further dry runs can build on them. The session must be inside a transaction
// that the caller rolls back. The result's changes have no Before.
func Rehearse(ctx context.Context, sess *session.Session, inputs []source.Input, cfg Config) (Result, error) {
	cfg.DryRun = true
	return frame(ctx, sess, inputs, cfg, func(l *load) error { return l.pour(ctx) }, nil)
}

// frame surveys the table and calls pour, once, in the transaction that the
// options ask for. Finished tells whether that committed, if a lost connection
// leaves it in doubt.
func frame(ctx context.Context, sess *session.Session, inputs []source.Input, cfg Config,
	pour func(*load) error, finished func(*session.Tx) (bool, error)) (Result, error) {
	l := &load{Config: cfg, sess: sess, capacity: 1, inputs: inputs, result: NewResult(cfg), meter: startMeter(cfg.Progress)}
	defer l.meter.stop()
	started := time.Now()

	inner := l
	whole := func(tx *session.Tx) error {
		inner = l.within(tx)
		if err := pour(inner); err != nil {
			return err
		}
		return inner.readChanges(ctx, tx, func(c *Change) *write.Stored { return &c.After })
	}
	err := cfg.Check()
	if err == nil {
		err = l.survey(ctx)
	}
	switch {
	case err != nil:
	case !l.oneTx():
		err = pour(l)
	case l.DryRun && !sess.Nested():
		if err = sess.Peek(ctx, whole); err == nil && len(inner.result.Statements) == 0 {
			err = sess.Peek(ctx, func(tx *session.Tx) error {
				return inner.readChanges(ctx, tx, func(c *Change) *write.Stored { return &c.Before })
			})
		}
	default:
		if err = sess.TransactSurely(ctx, whole, finished); err != nil && !l.DryRun {
			inner.result.Counts, inner.result.Statements = report.Counts{}, nil
		}
	}
	if err != nil && !errors.Is(err, session.ErrInDoubt) {
		err = cmp.Or(ctx.Err(), err)
	}
	inner.result.Took(time.Since(started))
	return inner.result, err
}
