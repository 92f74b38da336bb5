package write

import (
	"context"
	"fmt"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// budget returns how many more rows may be rejected.
func (w *Writer) budget(at record.Checkpoint) int64 {
	return max(w.MaxRejects-at.Counts.Rejected, 0)
}

// A journalError is no fault of the batch's rows, so no other path can cure it.
type journalError struct{ error }

func (e journalError) Unwrap() error { return e.error }

// checkpointBatch moves the journal past the rows that were applied.
func (w *Writer) checkpointBatch(ctx context.Context, a *attempt) (err error) {
	b, budget := a.batch, w.budget(a.from)
	a.to, a.applied = a.from, len(b.Rows)
	for row, v := range a.verdicts {
		if v == Rejected {
			if budget--; budget < 0 {
				a.applied, a.stop = row, a.problems[row]
				break
			}
		}
		if !count(&a.to.Counts, v) {
			return fmt.Errorf("row %d of a batch was left without a verdict", row)
		}
		if v <= Stale {
			a.to.Witness = b.Start + int64(row) + 1
		}
	}
	if last := a.applied - 1; last >= 0 {
		a.to.Position, a.to.Digest, a.to.InputsBegun = b.Start+int64(a.applied), b.Rows[last].Digest, b.Header(last).Input+1
	}
	a.to.Counts.Read = a.to.Position
	if a.farIDs {
		if err := a.passFarIDs(ctx, a.applied); err != nil {
			return err
		}
	}
	if a.to, err = w.Journal.Advance(ctx, a.tx, a.from, a.outcome()); err != nil {
		return journalError{err}
	}
	return nil
}

func (a *attempt) outcome() Outcome {
	return Outcome{
		Plan: a.Plan, Batch: a.batch, Verdicts: a.verdicts[:a.applied], Problems: a.problems,
		InsertedKeys: a.insertedKeys, Checkpoint: a.to, Work: a.work, RoundTrip: a.tx.RoundTrip,
	}
}

// count adds one to the count of v. It reports whether v is a final verdict.
func count(c *report.Counts, v Verdict) bool {
	switch v {
	case Inserted:
		c.Inserted++
	case Updated:
		c.Updated++
	case Unchanged:
		c.Unchanged++
	case Stale:
		c.Stale++
	case Skipped:
		c.Skipped++
	case Rejected:
		c.Rejected++
	default:
		return false
	}
	return true
}
