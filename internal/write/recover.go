package write

import (
	"context"
	"errors"
	"fmt"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// recover decides what follows the failure of q's attempt. It returns the position up
// to which attempts did commit. If q's did not, q or its parts are ready for another.
func (w *Writer) recover(ctx context.Context, q *queued, failure error) (reached int64, err error) {
	a, state := q.attempt, session.State(failure)
	journal, inJournal := errors.AsType[journalError](failure)
	switch {
	case ctx.Err() != nil:
		return 0, ctx.Err()
	case session.Held(failure):
		return 0, w.yield(ctx, q, failure)
	case session.TimedOut(failure) != "" && !session.Lost(failure):
		return 0, w.shrink(q, failure)
	case state == session.DeadlockDetected && w.Session.Nested():
		return 0, lostDeadlock(q, failure)
	case session.Conflict(failure):
		w.tuning.metHeldLock()
		return 0, w.Session.Pause(ctx, &q.retries, failure)
	case session.Lost(failure):
		if state == session.TooManyConnections {
			w.Target.Connections = max(w.Target.Connections-1, 1)
		}
		if err := w.Session.Pause(ctx, &q.retries, failure); err != nil {
			return 0, err
		}
		reached, err = w.reached(ctx)
		if err == nil && reached == w.checkpoint.Position && session.TimedOut(failure) != "" {
			err = w.shrink(q, failure)
		}
		return reached, err
	case inJournal:
		return 0, journal.error
	case errors.Is(failure, ledger.ErrFenced):
		return 0, failure
	case (a.tx == nil || !a.tx.Prepared()) && catalog.Changed(failure):
		return 0, w.replan(ctx, q, failure)
	case errors.Is(failure, errSpareParents), errors.Is(failure, errStaleLookup):
		return 0, w.lookUpAgain(q, failure)
	case a.hints.rowWise:
		return 0, fmt.Errorf("write to %s: %w", q.plan.table, failure)
	}
	w.fallBack(q, failure)
	return 0, nil
}

// fallBack sets q, the oldest batch, up for another try after a set-based one has failed.
func (w *Writer) fallBack(q *queued, failure error) {
	a := q.attempt
	slow, isSlow := errors.AsType[tooSlowError](failure)
	inTheWay, isObstacle := errors.AsType[obstacle](failure)
	switch {
	case errors.Is(failure, errNeedsTrial):
		q.trial = true
	case isSlow:
		parts := w.split(q, 0, slow.parts)
		for _, part := range parts {
			part.isPart = false // they may go side by side
		}
	case a.taken[NoProbe] && session.State(failure) == session.UniqueViolation:
		w.tuning.metKnownKey()
	case !a.hints.screen && w.mayScreen(q) && worthScreening(failure):
		w.tuning.metBadRow()
	case !q.plan.canSearch(q.plan.index) && len(q.batch.Rows) > splitParts:
		w.split(q, 0, splitParts) // the loop would scan the table for each row
	case isObstacle:
		w.tuning.metObstacle(inTheWay)
	case errors.Is(failure, errOutOfOrder):
		w.tuning.wroteOutOfOrder()
		q.rowWise = true
	default:
		q.rowWise = true
	}
}

// lostDeadlock explains a deadlock over a lock of an earlier batch, which only the
// end of the enclosing transaction releases.
func lostDeadlock(q *queued, failure error) error {
	e := &report.Error{Message: "the load is one transaction, and gave way to a session that holds this row and waits for an earlier one", Err: failure}
	return e.At(q.batch.Header(0).File, q.batch.Rows[0].Line).Try("run the same command again; --lock-table keeps other sessions out meanwhile")
}

// reached asks the journal how far the attempts had committed when one lost its connection.
func (w *Writer) reached(ctx context.Context) (position int64, err error) {
	var at record.Checkpoint
	err = w.Session.Retry(ctx, func() error {
		return w.Session.Transact(ctx, func(tx *session.Tx) (err error) {
			if err := w.checkSurvived(ctx, tx); err != nil {
				return err
			}
			at, err = w.Journal.Recover(ctx, tx, w.checkpoint)
			return err
		})
	})
	return at.Position, err
}

// checkSurvived fails if a crash may have emptied the table under the load.
func (w *Writer) checkSurvived(ctx context.Context, tx *session.Tx) error {
	t := w.Target.table
	if !t.Unlogged || w.checkpoint.Witness == 0 {
		return nil
	}
	empty, err := IsEmpty(ctx, tx, t)
	if err == nil && (empty || t.HasChildren) {
		return report.Failuref("the connection was lost, and a crash empties unlogged table %s", t).Try("run the same command again")
	}
	return err
}
