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
		w.lead().tuning.metHeldLock()
		return 0, w.Session.Pause(ctx, &q.retries, failure)
	case session.Lost(failure):
		if state == session.TooManyConnections {
			w.lead().Target.Connections = max(w.lead().Target.Connections-1, 1)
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
	case q.shares != nil:
		return 0, w.recoverJoint(q, failure)
	}
	next, err := w.lead().retry(q, failure, w.budget(w.checkpoint))
	if err == nil {
		w.replace(next)
	}
	return 0, err
}

// rowsFault reports whether an attempt failed for what it wrote, and not for a lock, a timeout or its connection.
func rowsFault(ctx context.Context, failure error) bool {
	return ctx.Err() == nil && !session.Held(failure) && session.TimedOut(failure) == "" && !session.Conflict(failure) && !session.Lost(failure)
}

// retry returns q, set up for another try after its rows have failed one, or else its parts.
func (t *tableWriter) retry(q *queued, failure error, budget int64) ([]*queued, error) {
	a := q.attempt
	slow, isSlow := errors.AsType[tooSlowError](failure)
	inTheWay, isObstacle := errors.AsType[obstacle](failure)
	switch {
	case errors.Is(failure, errSpareParents), errors.Is(failure, errStaleLookup):
		return q.lookUpAgain(failure)
	case errors.Is(failure, errWithinRecord):
		return q.upToRecord()
	case a.hints.rowWise:
		return nil, fmt.Errorf("write to %s: %w", q.plan.table, failure)
	case errors.Is(failure, errNeedsTrial), isSlow && !divisible(q.batch):
		q.trial = true
	case isSlow:
		parts := q.split(0, slow.parts)
		for _, part := range parts {
			part.isPart = false // they may go side by side
		}
		return parts, nil
	case a.taken[NoProbe] && session.State(failure) == session.UniqueViolation:
		t.tuning.metKnownKey()
	case len(a.unmapped) > 0 && session.State(failure) == session.UniqueViolation:
		t.tuning.mapIsBehind = true
	case !a.hints.screen && q.mayScreen(budget) && worthScreening(failure):
		t.tuning.metBadRow()
	case !q.plan.canSearch(q.plan.index) && len(q.batch.Rows) > splitParts && divisible(q.batch):
		return q.split(0, splitParts), nil // the loop would scan the table for each row
	case isObstacle:
		t.tuning.metObstacle(inTheWay)
	case errors.Is(failure, errOutOfOrder):
		t.tuning.wroteOutOfOrder()
		q.rowWise = true
	default:
		q.rowWise = true
	}
	return []*queued{q}, nil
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
			for i, t := range w.tables {
				if err := checkSurvived(ctx, tx, t.Target.table, w.checkpoint.Table(i)); err != nil {
					return err
				}
			}
			at, err = w.Journal.Recover(ctx, tx, w.checkpoint)
			return err
		})
	})
	return at.Position, err
}

// checkSurvived fails if a crash may have emptied the table under the load.
func checkSurvived(ctx context.Context, tx *session.Tx, t *catalog.Table, at record.Checkpoint) error {
	if !t.Unlogged || at.Witness == 0 {
		return nil
	}
	empty, err := IsEmpty(ctx, tx, t)
	if err == nil && (empty || t.HasChildren) {
		return report.Failuref("the connection was lost, and a crash empties unlogged table %s", t).Try("run the same command again")
	}
	return err
}
