package engine

import (
	"context"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/session"
)

// clock returns where the table's targets find the load's start, which is known only after they are made.
func (t *table) clock() *time.Time {
	if t.start == nil {
		t.start = new(time.Time)
	}
	return t.start
}

// startClock tells the tables that keep history when the load began, by the server's clock.
// A resumed load began with its run, so that all of its versions have one time.
func (l *Load) startClock(ctx context.Context) error {
	if !slices.ContainsFunc(l.tables, func(d *destination) bool { return len(d.job.History) > 0 }) {
		return nil
	}
	start := l.entry.Started()
	// The runs of one transaction all have its time.
	if start.IsZero() || l.sess.Nested() && l.entry.From.Position == 0 {
		err := l.sess.RetryPeek(ctx, func(tx *session.Tx) error { return tx.QueryRow(ctx, "SELECT clock_timestamp()").Scan(&start) })
		if err != nil {
			return err
		}
	}
	for _, d := range l.tables {
		*d.table.clock() = start
	}
	return nil
}
