package form

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/submission"
	"github.com/pgpour/pgpour/internal/session"
)

// MostDrafts is how many one person may have.
const MostDrafts = 200

// ErrTooMany means that a draft was not kept, because its author has MostDrafts.
var ErrTooMany = errors.New("too many drafts")

// A Store holds the drafts, and saves them. It finds one only together with its organisation.
type Store struct {
	pool  session.Pool
	saver *submission.Saver
}

// NewStore returns the store in a database that database.Setup has prepared.
func NewStore(pool *pgxpool.Pool, saver *submission.Saver) *Store {
	return &Store{session.Pool{Pool: pool}, saver}
}

// unsaved is true of a draft unless just its values were saved, as when it arrives after its own save.
const unsaved = `NOT EXISTS (SELECT FROM pgpour_portal.receipt AS r WHERE (r.org, r.dataset, r.token, r.digest) = (draft.org, draft.dataset, draft.id, draft.digest))`

// Branch makes a draft one of its own, with its page's name for an ID, if it would replace values that
// its page never showed: those that its author has typed in another tab, or on another device. It does
// so for all that the page sends afterwards, but not for a save that is sent again.
func (st *Store) Branch(ctx context.Context, d *Draft) error {
	var branches bool
	err := st.pool.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM pgpour_portal.receipt WHERE org = $1 AND dataset = $2 AND token = $5)
			OR NOT EXISTS (SELECT FROM pgpour_portal.receipt WHERE org = $1 AND dataset = $2 AND token = $4 AND digest = $7)
			AND EXISTS (SELECT FROM pgpour_portal.draft WHERE org = $1 AND dataset = $2 AND author = $3 AND id IN ($4, $5)
				AND (id = $5 OR page <> $5 AND digest NOT IN ($6, $7) AND `+unsaved+`))`,
		d.Org, d.Dataset.Name, d.Author, d.ID, d.Page, d.Seen, d.write().Digest()).Scan(&branches)
	if branches {
		d.ID = d.Page
	}
	return err
}

// Keep stores a draft in place of its author's last one of that id.
func (st *Store) Keep(ctx context.Context, d *Draft) error {
	content, err := json.Marshal(d)
	if err != nil {
		return err
	}
	tag, err := st.pool.Exec(ctx, `
		INSERT INTO pgpour_portal.draft (org, id, author, dataset, period, row_id, digest, content, page)
		SELECT $1, $2, $3, $4, $5, $6, $7, $8, $10 WHERE (SELECT count(*) FROM pgpour_portal.draft WHERE org = $1 AND id <> $2 AND author = $3) < $9
		ON CONFLICT (org, id, author) DO UPDATE SET (dataset, period, row_id, digest, content, page, changed_at) = ($4, $5, $6, $7, $8, $10, now())`,
		d.Org, d.ID, d.Author, d.Dataset.Name, d.Period, d.Row, d.write().Digest(), content, MostDrafts, d.Page)
	if err == nil && tag.RowsAffected() == 0 {
		return ErrTooMany
	}
	return err
}

// Discard deletes a draft, if it is stored.
func (st *Store) Discard(ctx context.Context, d *Draft) error {
	_, err := st.pool.Exec(ctx, `DELETE FROM pgpour_portal.draft WHERE org = $1 AND id = $2 AND author = $3`, d.Org, d.ID, d.Author)
	return err
}

// TakeOver makes a colleague's draft of the same id d's author's, unless she has one herself.
func (st *Store) TakeOver(ctx context.Context, d *Draft, colleague string) error {
	_, err := st.pool.Exec(ctx, `
		UPDATE pgpour_portal.draft SET author = $3 WHERE org = $1 AND id = $2 AND author = $4 AND dataset = $5
			AND NOT EXISTS (SELECT FROM pgpour_portal.draft WHERE org = $1 AND id = $2 AND author = $3)`,
		d.Org, d.ID, d.Author, colleague, d.Dataset.Name)
	return err
}

// Drafts returns those that an organisation's members have for a dataset, the latest first.
func (st *Store) Drafts(ctx context.Context, d *dataset.Dataset, org string) ([]*Draft, error) {
	return st.find(ctx, d, org, `$3 = ''`, "")
}

// WithID returns the drafts of one form: one for each person who has typed into it.
func (st *Store) WithID(ctx context.Context, d *dataset.Dataset, org, id string) ([]*Draft, error) {
	return st.find(ctx, d, org, `id = $3`, id)
}

// Rivals returns the drafts that are of the same stored row as d, or of the one row of its period.
func (st *Store) Rivals(ctx context.Context, d *Draft) ([]*Draft, error) {
	switch {
	case d.Dataset.HasOneRow():
		return st.find(ctx, d.Dataset, d.Org, `period = $3`, d.Period)
	case d.Row != "":
		return st.find(ctx, d.Dataset, d.Org, `row_id = $3`, d.Row)
	}
	return nil, nil
}

func (st *Store) find(ctx context.Context, d *dataset.Dataset, org, condition, value string) ([]*Draft, error) {
	rows, _ := st.pool.Query(ctx, `
		SELECT id, author, changed_at, digest, content FROM pgpour_portal.draft
		WHERE org = $1 AND dataset = $2 AND `+condition+` AND `+unsaved+` ORDER BY changed_at DESC`, org, d.Name, value) // CollectRows has the error
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (*Draft, error) {
		draft := &Draft{Org: org, Dataset: d}
		var content []byte
		if err := row.Scan(&draft.ID, &draft.Author, &draft.ChangedAt, &draft.Seen, &content); err != nil {
			return nil, err
		}
		return draft, json.Unmarshal(content, draft)
	})
}

// Sweep deletes the drafts that are saved, or that nobody has touched for two years, and then month-old receipts.
func (st *Store) Sweep(ctx context.Context) error {
	if _, err := st.pool.Exec(ctx, `DELETE FROM pgpour_portal.draft WHERE changed_at < now() - interval '2 years' OR NOT `+unsaved); err != nil {
		return err
	}
	_, err := st.pool.Exec(ctx, `
		DELETE FROM pgpour_portal.receipt AS r WHERE saved_at < now() - interval '30 days'
			AND NOT EXISTS (SELECT FROM pgpour_portal.draft WHERE (org, id) = (r.org, r.token))`)
	return err
}
