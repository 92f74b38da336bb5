package write

import (
	"context"
	"errors"
	"fmt"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// recover decides what follows j's failed attempt. With neither result set, j
// is ready for another.
func (w *Writer) recover(ctx context.Context, j *job) (committed bool, err error) {
	a := j.attempt
	journal, inJournal := errors.AsType[journalError](a.err)
	switch err := a.err; {
	case ctx.Err() != nil:
		return false, ctx.Err()
	case session.Lost(err), session.Conflict(err):
		j.conflicted = j.conflicted || session.Conflict(err)
		if session.State(err) == session.TooManyConnections {
			w.Target.Connections = max(w.Target.Connections-1, 1)
		}
		if err := w.Session.Pause(ctx, &j.retries, err); err != nil {
			return false, err
		}
		if session.Lost(err) {
			return w.wasCommitted(ctx, a)
		}
	case inJournal:
		return false, journal.error
	case a.general:
		return false, fmt.Errorf("write to %s: %w", j.table, err)
	case errors.Is(err, errRedefined):
		w.Target.RowWiseOnly, w.latestPlan, j.general = true, nil, true
	case a.assumeNew && session.State(err) == session.UniqueViolation:
		w.newKeys, w.newKeysNeeded = 0, w.newKeysNeeded*4
	case !a.screening && j.uses(Screen) && w.budget(w.checkpoint) > 0 && worthScreening(err):
		w.screenings = lesson
	case errors.Is(err, errOrderShows):
		w.undone, w.screenPause, j.general = w.undone+1, min(2*w.undone, lesson), true
	default:
		j.general = true
	}
	return false, nil
}

// wasCommitted asks the journal whether an attempt that lost its connection
// had committed.
func (w *Writer) wasCommitted(ctx context.Context, a *attempt) (bool, error) {
	var at record.Checkpoint
	err := w.Session.Retry(ctx, func() error {
		return w.Session.Peek(ctx, func(tx *session.Tx) (err error) {
			if err := w.checkSurvived(ctx, tx); err != nil {
				return err
			}
			at, err = w.Journal.Recover(ctx, tx, w.checkpoint)
			return err
		})
	})
	if err != nil || at.Position <= w.checkpoint.Position {
		return false, err
	}
	a.to = at
	return true, nil
}

// checkSurvived fails if a crash may have emptied the table under the load.
func (w *Writer) checkSurvived(ctx context.Context, tx *session.Tx) error {
	if t := w.Target.table; t.Unlogged && w.checkpoint.Witness > 0 {
		if empty, err := IsEmpty(ctx, tx, t); err != nil {
			return err
		} else if empty || t.HasChildren {
			return report.Failuref("the connection was lost, and a crash empties unlogged table %s", t).Try("run the same command again")
		}
	}
	return nil
}
