package submission

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/portal/change"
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
	By *Author // nil if none of the dataset's submissions made it
}

// An Author is the submission that made a change.
type Author struct {
	ID, Org, ConfirmedBy string
	At                   time.Time
}

// explainOvertaken compares the changes that were confirmed with those that the load
// found, which are nil if its rows to fix rule it out.
func (a *attempt) explainOvertaken(ctx context.Context, tx *session.Tx, found *change.Set) (*Overtaken, error) {
	const most = 20
	previewed := a.sub.Result.Changes
	if previewed == nil || found == nil {
		return &Overtaken{Rejects: found == nil}, nil
	}
	drifts, err := change.Compare(ctx, tx, previewed, found, most)
	if err != nil {
		return nil, err
	}
	o := &Overtaken{More: drifts.More, Rejects: drifts.Rejects}
	for _, d := range drifts.Rows {
		o.Rows = append(o.Rows, Overtaking{Change: d.Change})
	}
	if err := a.findAuthors(ctx, tx, found, drifts.Rows, o.Rows); err != nil {
		return nil, err
	}
	for i, row := range o.Rows {
		o.Rows[i].Change = Shorten(row.Change)
	}
	return o, nil
}

// findAuthors gives each row the last submission that changed it, if that left it
// as it is. Where rows have owners, it looks only at the organisation's own.
func (a *attempt) findAuthors(ctx context.Context, tx *session.Tx, own *change.Set, drifts []change.Drift, rows []Overtaking) error {
	type delivered struct {
		Author
		Changes change.Set
	}
	// One that was saved before this one came may have been committed after.
	others, err := pgx.CollectRows(tx.Query(ctx, `
		SELECT id, org, confirmed_by, changed_at, findings->'change_set' FROM pgpour_portal.upload
		WHERE (org = $1::text OR $2::bool) AND dataset = $3::text AND state = 'done' AND findings ? 'change_set'
			AND changed_at > $4::timestamptz - interval '1 minute'
		ORDER BY changed_at DESC`, a.sub.Org, a.dataset.Shared, a.sub.Dataset, a.sub.ReceivedAt), pgx.RowToStructByPos[delivered])
	if err != nil {
		return err
	}
	traced := make([]bool, len(drifts))
	for _, other := range others {
		if !slices.Contains(traced, false) {
			break
		}
		changes, err := change.Trace(ctx, tx, own, &other.Changes, drifts)
		if err != nil {
			return err
		}
		for i, c := range changes {
			if !traced[i] && own.Explains(c, drifts[i]) {
				c.Row = drifts[i].Row
				rows[i] = Overtaking{c, &other.Author}
			}
			traced[i] = true
		}
	}
	return nil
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
