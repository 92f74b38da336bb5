package journal

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/source/query"
	"github.com/pgpour/pgpour/internal/write"
)

// Since is the journal of a query that is read from a watermark on. Its rows are a list
// whose only progress is that watermark.
type Since struct {
	List
	changes *query.Changes
}

// NewSince returns the journal for an input that is query.Changes, and nil for any other.
func NewSince(inputs []source.Input) *Since {
	for _, in := range inputs {
		if changes, ok := in.(*query.Changes); ok {
			id := fmt.Sprintf("%x", sha256.Sum256([]byte(changes.Identity())))
			return &Since{List{Name: changes.Name(), ID: id, Reader: watermarkReader{changes}}, changes}
		}
	}
	return nil
}

// Select hands the input the watermark of the last finished run.
func (j *Since) Select(ctx context.Context, l Load, inputs []source.Input) ([]source.Input, error) {
	j.changes.From = ""
	if !l.Ledger || l.Target == nil || l.Empty {
		return inputs, nil
	}
	return inputs, l.Session.RetryPeek(ctx, func(tx *session.Tx) error {
		last, _, err := j.recall(ctx, tx, l)
		if last != nil {
			j.changes.From = last.Since
		}
		return err
	})
}

// Start starts a run, unless the watermark has ceased to hold since Select.
func (j *Since) Start(ctx context.Context, l Load, _ Input) (Entry, error) {
	err := j.start(ctx, l, func(_ *session.Tx, last *ledger.Progress) error {
		if last == nil && j.changes.From != "" {
			return report.Failuref("%s was emptied as the load began", l.targetNames()).Try("run it again, which reads all rows")
		}
		return nil
	})
	return j.entry, err
}

type watermarkReader struct{ changes *query.Changes }

func (watermarkReader) Recall(ledger.Progress)      {}
func (watermarkReader) Lost(write.Outcome) bool     { return false }
func (watermarkReader) Observe(write.Outcome) error { return nil }

func (r watermarkReader) Progress() *ledger.Progress {
	return &ledger.Progress{Since: r.changes.Watermark()}
}
