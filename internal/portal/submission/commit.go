package submission

import (
	"context"

	"github.com/pgpour/pgpour/internal/portal/change"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/period"
	"github.com/pgpour/pgpour/internal/portal/summary"
	"github.com/pgpour/pgpour/internal/portal/trail"
	"github.com/pgpour/pgpour/internal/session"
)

// A delivery is a write through the portal, by a file, a form or the API, whose transaction has yet to commit.
type delivery struct {
	dataset *dataset.Dataset
	org, by string
	upload  string // the submission's id, or "" if it came by no file
	api     bool   // it came by no file, but from a program and not from a form
	// changes come from a change.Recorder, which has stored them in the transaction.
	changes *change.Set
}

// beforeCommit is the one step that every write passes, in its transaction and after its last
// row. After an error, such as a *period.LockedError, the write must be rolled back. Until
// the commit it keeps others from submitting, so little should come after it.
func (w delivery) beforeCommit(ctx context.Context, tx *session.Tx) error {
	if err := summary.Note(ctx, tx, w.dataset, w.org, w.changes); err != nil {
		return err
	}
	if err := trail.Record(ctx, tx, w.dataset, w.author(), w.changes); err != nil { // which may delete the stored changes
		return err
	}
	return period.Hold(ctx, tx, w.changes.Touched)
}

func (w delivery) author() trail.Author {
	by := trail.Author{Org: w.org, Account: w.by, Way: trail.Form, Upload: w.upload}
	if w.upload != "" {
		by.Way = trail.File
	} else if w.api {
		by.Way = trail.API
	}
	return by
}
