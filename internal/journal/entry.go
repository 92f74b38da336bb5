package journal

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// An Entry is a load's place, whatever its source. The zero value is the start
// of a load that records nothing.
type Entry struct {
	// From is what earlier runs have committed.
	From record.Checkpoint
	// OutdatedRejects is how many bytes at the end of the rejects file are of no more use.
	OutdatedRejects int64

	run *ledger.Run // nil without a ledger, in a dry run, and if it has finished before
}

// Recorded reports whether the ledger follows the load.
func (e Entry) Recorded() bool { return e.run != nil }

// RunID returns the id of the load's run, or 0 if it is not Recorded.
func (e Entry) RunID() int64 {
	if e.run == nil {
		return 0
	}
	return e.run.ID
}

// Started returns when the load's run began, or zero if it is not Recorded.
func (e Entry) Started() time.Time {
	if e.run == nil {
		return time.Time{}
	}
	return e.run.Started
}

// advance queues the run's move, which fails if another process has moved it since from.
func (e Entry) advance(tx *session.Tx, from int64, to record.Checkpoint) {
	if e.run != nil {
		e.run.Advance(tx, from, to)
	}
}

// Recover returns how far the load is committed after a lost connection. It is
// known to have come to at. A load that records nothing is taken no further,
// which is why it must be repeatable or one transaction.
func (e Entry) Recover(ctx context.Context, tx *session.Tx, at record.Checkpoint) (record.Checkpoint, error) {
	if e.run == nil {
		return at, nil
	}
	return e.run.Recover(ctx, tx, at.Position)
}

// Finish queues the record that all of the input is loaded, and of how many rows were deleted in each table.
func (e Entry) Finish(tx *session.Tx, at record.Checkpoint, deleted []int64) {
	if e.run == nil {
		return
	}
	var total int64
	for _, rows := range deleted {
		total += rows
	}
	e.run.Finish(tx, at.Position, total, e.run.Inputs)
	if total > 0 {
		e.run.FinishTables(tx, at, deleted)
	}
}

// Finished reports whether the transaction that called Finish was committed.
func (e Entry) Finished(ctx context.Context, tx *session.Tx) (bool, error) {
	if e.run == nil {
		return false, errors.New("without a ledger, only the table can tell which")
	}
	return e.run.FinishedHere(ctx, tx)
}

// Disown says that the table has lost some of the run's rows, or all of them, so that
// no rerun passes over them.
func (e Entry) Disown(ctx context.Context, sess *session.Session, all bool) error {
	if e.run == nil {
		return nil
	}
	return sess.RetryTransact(ctx, session.Prelude{}, func(tx *session.Tx) error { return e.run.Disown(ctx, tx, all) })
}

// tableChanged is why a run stopped whose rows may now convert to other values.
const tableChanged = "stopped by a change to the table"

// Stop records why the load stopped short, for pgpour status. That is a
// courtesy, so it gets little time and no error.
func (e Entry) Stop(ctx context.Context, sess *session.Session, at record.Checkpoint, cause error) {
	reason := ledger.Reason(cause)
	if errors.Is(cause, catalog.ErrChanged) {
		reason = tableChanged
	} else if bad, _ := errors.AsType[*report.Error](cause); ctx.Err() != nil && (bad == nil || bad.Line == 0) {
		reason = ledger.Interrupted // whatever else went wrong follows from it
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = sess.TransactWith(ctx, session.Bookkeeping, func(tx *session.Tx) error { return e.run.Stop(ctx, tx, at.Position, reason) })
}

// ErrAlreadyLoaded is wrapped by the refusal of a load that would store rows,
// or apply --on-update to them, a second time.
var ErrAlreadyLoaded = errors.New("already loaded")

func alreadyLoaded(l Load, format string, args ...any) *report.Error {
	return &report.Error{
		Message: fmt.Sprintf(format, args...) + "; with no --key, or an --on-update that reads old, loading a row again applies it twice",
		Hint:    "if that is what you want, add --reload" + phrase.When(l.SkipLoaded, " in place of --skip-loaded"),
		Err:     ErrAlreadyLoaded,
	}
}
