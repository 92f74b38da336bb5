package write

import "github.com/pgpour/pgpour/internal/record"

// Rejected yields the rejected rows as the input would have each alone, by their places in the
// batch, each with its reason in Bad.
func (o Outcome) Rejected(yield func(int, *record.Record) bool) {
	for row := 0; len(o.Problems) > 0 && row < len(o.Verdicts); row++ {
		if o.Verdicts[row] != Rejected {
			continue
		}
		rec := o.Batch.Source(row)
		rec.Bad = o.Batch.Placed(row, o.Problems[row])
		if !yield(row, rec) {
			return
		}
	}
}
