package submission

import (
	"context"

	"github.com/pgpour/pgpour/internal/portal/change"
	"github.com/pgpour/pgpour/internal/portal/period"
	"github.com/pgpour/pgpour/internal/session"
)

// limitLosses returns errUndo if a file lacks over half of one period's rows, and no max_delete allows
// that. The engine's own limit goes by all periods, so past ones would make up for a file that is cut short.
func (l *load) limitLosses(ctx context.Context, sess *session.Session) error {
	d, r := l.input.dataset, &l.result
	if d.PeriodField == nil || d.Options.MaxDelete != nil || r.Counts.Deleted == 0 {
		return nil
	}
	return sess.PeekWith(ctx, session.Indivisible, func(tx *session.Tx) error {
		for _, t := range r.Changes.Touched {
			switch halved, err := l.halves(ctx, tx, t); {
			case err != nil:
				return err
			case !halved:
				continue
			}
			if err := period.Hold(ctx, tx, r.Changes.Touched); err != nil { // a lock is the better reason
				return err
			}
			r.Problems, r.Complete, r.Changes, r.Counts.Deleted = []Problem{{Code: deletesTooMany}}, false, nil, 0
			return errUndo
		}
		return nil
	})
}

// halves reports whether the load has left a period with under half of the rows that it had.
func (l *load) halves(ctx context.Context, tx *session.Tx, t *change.Touched) (bool, error) {
	d, lost, added := l.input.dataset, t.Lost, t.Left.Count()-t.Found.Count()
	if len(d.Key()) == 0 { // all were deleted, and the file's rows stand for them
		lost, added = lost-added, 0
	}
	if t.Related || lost <= 0 {
		return false, nil
	}
	rows, err := d.CountDeletable(ctx, tx, l.input.sub.Org, t.Period, lost+max(added, 0))
	return rows-added < lost, err
}
