package journal

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/rejects"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/write"
)

// A List is the journal of an API's list. Its items shift, so no run resumes
// another. A run that leaves no gap saves what it saw, which tells the next where
// it may stop; one that fails or is killed saves nothing.
type List struct {
	None
	// Name is what people call the list, and ID tells it from the table's others.
	// Neither holds a secret.
	Name, ID string
	Reader   ListReader

	poll  ledger.Poll
	entry Entry
}

// A ListReader decides how much of a list a run reads.
type ListReader interface {
	// Recall is given what the last finished run saw, if that still holds.
	Recall(ledger.Progress)
	// Lost reports whether a batch shows that the table has lost a row which an
	// earlier run stored.
	Lost(write.Outcome) bool
	// Observe is shown each committed batch.
	Observe(write.Outcome) error
	// Progress returns what the next run is to recall, or nil if this one left a gap.
	Progress() *ledger.Progress
}

// Why a list with no key is read only once, and what to do about it.
const (
	RepeatsItems     = "with no --key, each run would store the same items again"
	RepeatsItemsHint = "name the columns that identify an item with --key; or use --replace, or --reload to add every run's items"
)

// Traits asks for the ledger. A later run may stop before it meets the items
// that this one rejected, so the rejects file is only added to.
func (*List) Traits() Traits { return Traits{Ledger: true, Rejects: rejects.Log} }

// Start has the reader recall the last finished run. Under other options that
// run says nothing of which items are stored as they should be.
func (j *List) Start(ctx context.Context, l Load, _ Input) (Entry, error) {
	var last *ledger.Progress
	err := j.start(ctx, l, func(_ *session.Tx, found *ledger.Progress) error {
		if last = found; last != nil && l.Tables.Appends() {
			return &report.Error{Message: "this list was read into " + l.targetNames() + " before, and " + RepeatsItems, Hint: RepeatsItemsHint, Err: ErrAlreadyLoaded}
		}
		return nil
	})
	if err == nil && last != nil {
		j.Reader.Recall(*last)
	}
	return j.entry, err
}

// start starts a run, and in the same transaction calls started with the progress that still holds, or nil.
func (j *List) start(ctx context.Context, l Load, started func(*session.Tx, *ledger.Progress) error) error {
	if !l.Ledger {
		return nil
	}
	load := l.identify(ledger.OfList)
	load.Inputs, load.Settings = []string{j.Name}, l.Fingerprint().Values
	err := l.Session.RetryTransact(ctx, session.Bookkeeping, func(tx *session.Tx) error {
		last, outdated, err := j.recall(ctx, tx, l)
		if err != nil {
			return err
		}
		if l.DryRun {
			return started(tx, last)
		}
		if outdated {
			if err := j.poll.Reset(ctx, tx); err != nil {
				return err
			}
		}
		if j.entry.run, err = j.poll.Start(ctx, tx, load); err != nil {
			return err
		}
		if err := started(tx, last); err != nil {
			return err
		}
		ledger.Prune(tx, load.Target, ledger.OfList)
		return nil
	})
	if err != nil {
		j.entry = Entry{}
	}
	return err
}

// recall returns the progress that still holds, or nil, and whether there is some that other options have outdated.
func (j *List) recall(ctx context.Context, tx *session.Tx, l Load) (last *ledger.Progress, outdated bool, err error) {
	options := l.Fingerprint()
	j.poll = ledger.Poll{Target: l.Target.OID, List: sha256.Sum256(fmt.Appendf(nil, "%s %x %s", j.ID, options.Merge, l.SinceColumn))}
	if l.Reload || l.DryRun && l.Empty { // an empty table has no history, though a dry run has not erased it
		return nil, false, nil
	}
	last, err = j.poll.Progress(ctx, tx)
	// Reading an item again under --on-update would apply it again.
	if last != nil && last.Settings != 0 && uint64(last.Settings) != options.Values && l.Repeatable() {
		return nil, true, nil
	}
	return last, false, err
}

// Advance counts a batch. If the table has lost one row it may have lost others,
// so unless this run finishes, the next trusts nothing.
func (j *List) Advance(ctx context.Context, tx *session.Tx, from int64, o write.Outcome) error {
	if j.entry.run == nil {
		return nil
	}
	j.entry.run.AdvanceUnfenced(tx, from, o.Checkpoint)
	if !j.Reader.Lost(o) {
		return nil
	}
	return j.poll.Reset(ctx, tx)
}

// Committed shows the reader a batch.
func (j *List) Committed(_ context.Context, o write.Outcome) error { return j.Reader.Observe(o) }

// Finish saves the reader's progress.
func (j *List) Finish(ctx context.Context, _ record.Checkpoint) (func(*session.Tx) error, error) {
	if j.entry.run == nil {
		return nil, nil
	}
	progress := j.Reader.Progress()
	if progress == nil {
		return nil, nil
	}
	return func(tx *session.Tx) error { return j.poll.Save(ctx, tx, j.entry.run.ID, *progress) }, nil
}
