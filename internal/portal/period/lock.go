package period

import (
	"context"
	"fmt"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/portal/change"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/session"
)

// A Lock is why a period's rows cannot be changed. The empty Lock is none.
type Lock string

// The locks.
const (
	IsSubmitted      = Lock(Submitted)
	IsApproved       = Lock(Approved)
	IsClosed    Lock = "closed" // or not listed
)

// A Breach is what a write does to a locked period.
type Breach struct {
	*change.Touched
	Lock Lock
}

// A LockedError means that a write must be rolled back.
type LockedError struct{ Breaches []Breach }

func (e *LockedError) Error() string {
	b := e.Breaches[0]
	return fmt.Sprintf("period %q of dataset %s is %s", b.Period, b.Dataset.Name, b.Lock)
}

// Message tells the writer of the first breach.
func (e *LockedError) Message(l locale.Language) string {
	b := e.Breaches[0]
	if b.Related { // its rows may be in a dataset, or of an organisation, that the writer cannot see
		return l.Say("lock.related")
	}
	return b.Lock.Message(b.Dataset, b.Period, l)
}

// Message says why a dataset's period cannot be changed, and what can be done.
func (k Lock) Message(d *dataset.Dataset, period string, l locale.Language) string {
	if _, listed := d.Periods.Named(period); !listed {
		return l.Say("lock.unlisted")
	}
	return l.Say("lock."+string(k), d.Title.In(l), period)
}

// A Querier is a transaction, or a pool.
type Querier = change.DB

// LockOn returns what keeps org from changing a dataset's rows in a period. It takes
// no lock, so it serves to warn people and not to let a write pass.
func LockOn(ctx context.Context, db Querier, d *dataset.Dataset, org, period string) (lock Lock, err error) {
	if !d.Periods.IsOpen(period) {
		return IsClosed, nil
	}
	for _, sibling := range d.Siblings() {
		var last Event
		err := db.QueryRow(ctx, `
			SELECT coalesce((SELECT deed FROM pgpour_portal.period_event WHERE period = $1::text AND dataset = $2::text AND org = $3::text ORDER BY id DESC LIMIT 1), '')`,
			period, sibling.Name, d.Holder(org)).Scan(&last.Deed)
		if err != nil || last.State(0).Locked() {
			return Lock(last.Deed), err
		}
	}
	return "", nil
}

// Hold keeps the periods that a write has touched in their states until tx ends, which must
// be READ COMMITTED. It returns a *LockedError if any of them is locked.
func Hold(ctx context.Context, tx *session.Tx, touched []*change.Touched) error {
	var breaches []Breach
	for _, t := range touched {
		// Asking again and again is not subject to the role's timeouts.
		for held := !t.Dataset.Periods.IsOpen(t.Period); !held; {
			if err := tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock_shared($1::bigint)`, lockKey(t.Dataset, t.Org, t.Period)).Scan(&held); err != nil {
				return err
			}
			if !held {
				time.Sleep(pause)
			}
		}
		lock, err := LockOn(ctx, tx, t.Dataset, t.Org, t.Period)
		if err != nil {
			return err
		}
		if lock != "" {
			breaches = append(breaches, Breach{t, lock})
		}
	}
	if breaches != nil {
		return &LockedError{breaches}
	}
	return nil
}

// pause is the time between two tries at a lock.
const pause = 20 * time.Millisecond

// lockKey goes by the table, which siblings share.
func lockKey(d *dataset.Dataset, org, period string) int64 {
	return int64(xxh3.HashString(fmt.Sprintf("pgpour period %d %q %q", d.Table.Tree, d.Holder(org), period)))
}
