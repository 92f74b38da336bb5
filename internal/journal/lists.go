package journal

import (
	"context"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/write"
)

// Lists is the journal of a poll that reads many lists in one run. Each has a place of its own,
// which is saved soon after it is read, so a run that fails or is killed leaves the others theirs.
type Lists struct {
	List   // whose Reader is not used
	Reader ListsReader

	session *session.Session
	recalls bool // the ledger has places that still hold
}

// A ListsReader is as a ListReader, but asks for its lists' places and saves them.
type ListsReader interface {
	// Lost returns the lists of which a batch shows that the table has lost a row.
	Lost(write.Outcome) []ledger.ListID
	// Observe is shown each committed batch.
	Observe(write.Outcome) error
}

// Start hands the places that still hold to a new run.
func (j *Lists) Start(ctx context.Context, l Load, _ Input) (Entry, error) {
	j.session = l.Session
	err := j.start(ctx, l, func(tx *session.Tx, last *ledger.Progress) error {
		if j.recalls = last != nil; l.DryRun {
			return nil
		}
		return j.poll.TakeOver(ctx, tx, j.entry.run.ID, last)
	})
	return j.entry, err
}

// Places returns the places of those lists that have one.
func (j *Lists) Places(ctx context.Context, lists []ledger.ListID) (places map[ledger.ListID]ledger.Progress, err error) {
	if !j.recalls {
		return nil, nil
	}
	err = j.session.RetryPeek(ctx, func(tx *session.Tx) error {
		places, err = j.poll.Places(ctx, tx, lists)
		return err
	})
	return places, err
}

// Save records the places of lists whose rows are committed.
func (j *Lists) Save(ctx context.Context, places []ledger.ListProgress) error {
	if j.entry.run == nil {
		return nil
	}
	return j.session.RetryTransact(ctx, session.Bookkeeping, func(tx *session.Tx) error {
		j.poll.SavePlaces(tx, places)
		return nil
	})
}

// Advance counts a batch, and forgets the places of the lists that have lost a row.
func (j *Lists) Advance(_ context.Context, tx *session.Tx, from int64, o write.Outcome) error {
	if j.entry.run == nil {
		return nil
	}
	j.entry.run.AdvanceUnfenced(tx, from, o.Checkpoint)
	if lost := j.Reader.Lost(o); len(lost) > 0 {
		j.poll.ForgetPlaces(tx, lost)
	}
	return nil
}

// Committed shows the reader a batch.
func (j *Lists) Committed(_ context.Context, o write.Outcome) error { return j.Reader.Observe(o) }

// Finish records that each list which has a gap says so itself.
func (j *Lists) Finish(ctx context.Context, _ record.Checkpoint) (func(*session.Tx) error, error) {
	if j.entry.run == nil {
		return nil, nil
	}
	return func(tx *session.Tx) error { return j.poll.Save(ctx, tx, j.entry.run.ID, ledger.Progress{}) }, nil
}
