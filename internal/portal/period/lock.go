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

// A Cause is why a period's rows cannot be changed.
type Cause string

// The causes.
const (
	IsSubmitted       = Cause(Submitted)
	IsApproved        = Cause(Approved)
	IsClosed    Cause = "closed" // or not listed
)

// A Lock keeps the rows of a period as they are.
type Lock struct {
	Cause Cause
	// Dataset is the one whose state it follows from, which may be a sibling of the one that was asked about.
	Dataset *dataset.Dataset
	Period  string
}

// A Breach is what a write does to a locked period.
type Breach struct {
	*change.Touched
	Lock *Lock
}

// A LockedError means that a write must be rolled back.
type LockedError struct{ Breaches []Breach }

func (e *LockedError) Error() string {
	b := e.Breaches[0]
	return fmt.Sprintf("period %q of dataset %s is %s", b.Period, b.Dataset.Name, b.Lock.Cause)
}

// Message tells the writer of the first breach.
func (e *LockedError) Message(l locale.Language) string {
	b := e.Breaches[0]
	if b.Related { // its rows may be in a dataset, or of an organisation, that the writer cannot see
		return l.Say("lock.related")
	}
	return b.Lock.Message(l)
}

// Message says why the period cannot be changed, and what can be done.
func (k *Lock) Message(l locale.Language) string {
	if _, listed := k.Dataset.Periods.Named(k.Period); !listed {
		return l.Say("lock.unlisted")
	}
	return l.Say("lock."+string(k.Cause), k.Dataset.Title.In(l), k.Period)
}

// lockOn returns what keeps org from changing a dataset's rows in a period just now, or nil.
func lockOn(ctx context.Context, tx *session.Tx, d *dataset.Dataset, org, period string) (*Lock, error) {
	if !d.Periods.IsOpen(period) {
		return &Lock{IsClosed, d, period}, nil
	}
	for _, sibling := range d.Siblings() {
		var last Event
		err := tx.QueryRow(ctx, `
			SELECT coalesce((SELECT deed FROM pgpour_portal.period_event WHERE period = $1::text AND dataset = $2::text AND org = $3::text ORDER BY id DESC LIMIT 1), '')`,
			period, sibling.Name, d.Holder(org)).Scan(&last.Deed)
		switch {
		case err != nil:
			return nil, err
		case !last.State(0).Locked():
		case sibling.OpenTo(org):
			return &Lock{Cause(last.Deed), sibling, period}, nil
		default: // its title is not for org to learn
			return &Lock{Cause(last.Deed), d, period}, nil
		}
	}
	return nil, nil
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
		lock, err := lockOn(ctx, tx, t.Dataset, t.Org, t.Period)
		if err != nil {
			return err
		}
		if lock != nil {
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
	return int64(xxh3.HashString(fmt.Sprintf("pgpour period %d %q %q", d.Tree(), d.Holder(org), period)))
}
