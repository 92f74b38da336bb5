package submission

import (
	"context"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/portal/change"
	"github.com/pgpour/pgpour/internal/portal/trail"
	"github.com/pgpour/pgpour/internal/session"
)

// Overtaken says why a confirmation wrote nothing: it would have done something
// other than its preview showed.
type Overtaken struct {
	// Rows are the first that were changed since that preview. More says that there are others.
	Rows []Overtaking `json:",omitempty"`
	More bool         `json:",omitempty"`
	// Rejects is true when the rows to fix are no longer the same.
	Rejects bool `json:",omitempty"`
}

// An Overtaking is someone else's change to a row, with the row's number in our file.
type Overtaking struct {
	change.Change
	By *Author // nil if the trail does not tell
}

// An Author is the write through the portal that made a change.
type Author struct {
	trail.Author
	At time.Time
}

// explainOvertaken compares the changes that were confirmed with those that the load
// found, which are nil if its rows to fix rule it out.
func (a *attempt) explainOvertaken(ctx context.Context, tx *session.Tx, found Result) (*Overtaken, error) {
	const most = 20
	previewed := a.sub.Result.Changes
	if previewed == nil || found.Changes == nil {
		return &Overtaken{Rejects: found.Changes == nil}, nil
	}
	drifts, err := change.Compare(ctx, tx, previewed, found.Changes, most)
	if err != nil {
		return nil, err
	}
	o := &Overtaken{More: drifts.More, Rejects: drifts.Rejects}
	// Where a load passes over rows that differ from the stored ones, the file does not tell what those hold.
	passesOver := a.sub.Result.Counts.Stale+a.sub.Result.Counts.Skipped+found.Counts.Stale+found.Counts.Skipped > 0
	for _, d := range drifts.Rows {
		row, err := a.attribute(ctx, tx, found.Changes, d)
		switch {
		case err != nil:
			return nil, err
		case row.By == nil && passesOver && (d.GuessedBefore || d.GuessedAfter):
			o.More = true
		default:
			row.Change = Shorten(row.Change)
			o.Rows = append(o.Rows, row)
		}
	}
	return o, nil
}

// attribute names the last write to a drift's row, if that left it as it is and came after the submission.
func (a *attempt) attribute(ctx context.Context, tx *session.Tx, own *change.Set, d change.Drift) (Overtaking, error) {
	const leeway = time.Minute // one that was saved before this one came may have been committed after
	last, err := trail.Last(ctx, tx, a.dataset, a.sub.Org, d.Latest())
	if err != nil || last == nil || last.At.Before(a.sub.ReceivedAt.Add(-leeway)) || !own.Explains(last.Change, d) {
		return Overtaking{Change: d.Change}, err
	}
	last.Row = d.Row
	return Overtaking{last.Change, &Author{last.Author, last.At}}, nil
}

// Shorten returns a change with its long values cut, for a page.
func Shorten(c change.Change) change.Change {
	c.Before, c.After = slices.Clone(c.Before), slices.Clone(c.After)
	for i := range c.Latest() {
		// What differs must still do so when it is cut.
		differ := c.Before != nil && c.After != nil && !change.Same(c.Before[i], c.After[i])
		for _, values := range []change.Values{c.Before, c.After} {
			if values != nil && values[i] != nil {
				values[i] = new(shorten(*values[i]))
			}
		}
		if differ && change.Same(c.Before[i], c.After[i]) {
			*c.After[i] += "…"
		}
	}
	return c
}
