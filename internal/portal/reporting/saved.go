package reporting

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/portal/account"
	"github.com/pgpour/pgpour/internal/portal/locale"
)

// Saved says who saved a report from Explore, and with which filters. A member's is
// seen by her organisation alone, and a reviewer's by the reviewers.
type Saved struct {
	Author    string
	At        time.Time
	Selection Selection
}

// MaxSaved bounds the reports of an organisation, or of the reviewers, and MaxTitle the letters of each one's title.
const MaxSaved, MaxTitle = 30, 120

const savedPrefix = "saved-"

// Why a report is not saved.
var (
	ErrTitle      = errors.New("the title is empty or too long")
	ErrTitleTaken = errors.New("another report has that title")
	ErrFull       = errors.New("there are too many saved reports")
)

// Save saves a report of Explore's, and returns its name. Saving the same again returns the same name.
func (s *Set) Save(ctx context.Context, author account.Account, title string, r *Report, sel Selection) (name string, err error) {
	title = strings.Join(strings.FieldsFunc(strings.ToValidUTF8(title, ""), func(r rune) bool { return unicode.IsControl(r) || unicode.IsSpace(r) }), " ")
	if title == "" || utf8.RuneCountInString(title) > MaxTitle {
		return "", ErrTitle
	}
	definition, stored := r.Address(sel).Encode(), ""
	_, err = s.pool.Exec(ctx, `
		INSERT INTO pgpour_portal.saved_report (id, org, title, definition, author)
		SELECT $1, nullif($2, ''), $3, $4, $5 WHERE (SELECT count(*) FROM pgpour_portal.saved_report WHERE coalesce(org, '') = $2) < $6
		ON CONFLICT DO NOTHING`, savedPrefix+strings.ToLower(rand.Text()), scope(author), title, definition, author.Name, MaxSaved)
	if err != nil {
		return "", err
	}
	err = s.pool.QueryRow(ctx, `SELECT id, definition FROM pgpour_portal.saved_report WHERE coalesce(org, '') = $1 AND title = $2`, scope(author), title).
		Scan(&name, &stored)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return "", ErrFull
	case err == nil && stored != definition:
		return "", ErrTitleTaken
	}
	return name, err
}

// Delete deletes a saved report that the reader sees, if it is still there.
func (s *Set) Delete(ctx context.Context, reader account.Account, name string) error {
	if !strings.HasPrefix(name, savedPrefix) || !reader.SeesRows() {
		return ErrNotFound
	}
	_, err := s.pool.Exec(ctx, `DELETE FROM pgpour_portal.saved_report WHERE coalesce(org, '') = $1 AND id = $2`, scope(reader), name)
	return err
}

// saved returns the saved reports that a reader sees, by title. One has no Source if it
// names something that the configuration no longer offers her.
func (s *Set) saved(ctx context.Context, reader account.Account) ([]*Report, error) {
	if !reader.SeesRows() {
		return nil, nil
	}
	rows, _ := s.pool.Query(ctx, `
		SELECT id, title, definition, author, saved_at FROM pgpour_portal.saved_report WHERE coalesce(org, '') = $1 ORDER BY title`, scope(reader))
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (*Report, error) {
		var name, title, definition string
		saved := new(Saved)
		if err := row.Scan(&name, &title, &definition, &saved.Author, &saved.At); err != nil {
			return nil, err
		}
		query, _ := url.ParseQuery(definition) // Save encoded it
		r, sel, err := s.Explore(reader, query)
		if err != nil {
			r = new(Report)
		}
		r.Filters = nil // each would make its summary larger
		r.Name, r.Title, r.Description, r.Saved, saved.Selection = name, locale.Text{locale.English: title}, r.Title, saved, sel
		return r, nil
	})
}
