package write

import (
	"context"
	"fmt"
	"hash/crc32"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// budget returns how many more rows may be rejected.
func (w *Writer) budget(at ledger.Checkpoint) int64 {
	if w.Rejects == nil {
		return 0
	}
	return max(w.MaxRejects-at.Counts.Rejected, 0)
}

// checkpointBatch moves the run past the rows that were applied, and sets the
// rejected ones aside. The file is written first: what a failed commit leaves
// there lies past the size in the ledger, and is overwritten.
func (w *Writer) checkpointBatch(ctx context.Context, a *attempt) error {
	b, budget := a.batch, w.budget(a.from)
	a.to, a.applied = a.from, len(b.Rows)
	var bad []*record.Record
	for row, v := range a.verdicts {
		if v == Rejected {
			if budget--; budget < 0 {
				a.applied, a.stop = row, a.problems[row]
				break
			}
			original := b.Original(row)
			original.Bad = a.problems[row]
			bad = append(bad, original)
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
	var rejects []byte
	if len(bad) > 0 {
		rejects = w.Rejects.Render(bad, a.from.RejectsSize)
	}
	a.to.RejectsSize += int64(len(rejects))
	a.to.RejectsSum = crc32.Update(a.to.RejectsSum, crc32.IEEETable, rejects)

	if a.farIDs {
		if err := a.passFarIDs(ctx, a.applied); err != nil {
			return err
		}
	}
	if w.Run != nil {
		if err := w.Run.Advance(ctx, a.tx, b.Start, a.to); err != nil {
			return err
		}
	}
	if len(rejects) > 0 {
		if err := w.Rejects.Store(rejects, a.from.RejectsSize); err != nil {
			return err
		}
	}
	if w.Committing == nil {
		return nil
	}
	return w.Committing(ctx, a.tx, a.outcome())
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
