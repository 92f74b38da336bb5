// Package period keeps where each organisation stands with each dataset and period,
// and the locks that follow from that.
//
// A write holds a shared advisory lock on each period that it has touched, from the
// moment at which it reads their states until it commits. A change of state takes that
// lock alone. So writers do not wait for each other, and neither overlooks the other.
package period

import (
	"time"
)

// A State is where an organisation stands with one dataset and period.
type State string

// The states. Empty and Started differ only in whether the table has rows.
const (
	Empty     State = "empty"
	Started   State = "started"
	Submitted State = "submitted"
	Returned  State = "returned"
	Approved  State = "approved"
)

// Locked reports whether the state keeps rows as they are.
func (s State) Locked() bool { return s == Submitted || s == Approved }

// A Deed is a change of state.
type Deed string

// The deeds.
const (
	Submit   Deed = "submitted"
	Withdraw Deed = "withdrawn"
	Approve  Deed = "approved"
	Return   Deed = "returned"
)

// An Event is a deed that was done. The zero Event stands for none.
type Event struct {
	ID      int64     `json:"-"`
	Deed    Deed      `json:"deed"`
	By      string    `json:"by"`
	At      time.Time `json:"at"`
	Comment string    `json:"comment,omitempty"`
	Rows    int64     `json:"rows"` // that the table had then
}

// State returns the one that the event leaves, when the table has so many rows.
func (e Event) State(rows int64) State {
	switch {
	case e.Deed != "" && e.Deed != Withdraw:
		return State(e.Deed)
	case rows > 0:
		return Started
	}
	return Empty
}

// LatestSQL is a subquery with the last event of each dataset, org and period, as those
// three and id, deed, done_by, done_at, comment and rows_had. The org of a shared dataset is empty.
const LatestSQL = `(SELECT DISTINCT ON (period, dataset, org) * FROM pgpour_portal.period_event ORDER BY period DESC, dataset DESC, org DESC, id DESC)`
