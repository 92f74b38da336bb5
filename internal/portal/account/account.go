// Package account keeps the portal's users, and checks their passwords, sessions
// and tokens. It stores no secret, only hashes.
package account

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// An Account is one person or program, who acts for one organisation.
type Account struct {
	Name       string `json:"name"`
	Org        string `json:"org"`
	Supervisor bool   `json:"supervisor"` // sees who has delivered what
	Reviewer   bool   `json:"reviewer"`   // sees that and every organisation's rows, approves them, and changes none
}

// Delivers reports whether the account is a plain member, of whose organisation data is expected.
func (a Account) Delivers() bool { return !a.Supervisor && !a.Reviewer }

// SeesRows is false for a supervisor, who sees only states and counts: no stored row, and no figure drawn from any.
func (a Account) SeesRows() bool { return !a.Supervisor || a.Reviewer }

// A Store holds the accounts. Its methods take a name in any letter case.
type Store struct{ pool session.Pool }

// NewStore returns the store in a database that database.Setup has prepared.
func NewStore(pool *pgxpool.Pool) *Store { return &Store{session.Pool{Pool: pool}} }

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func validName(name string) bool {
	return name != "" && len(name) <= 200 && utf8.ValidString(name) && name == strings.TrimSpace(name) &&
		!strings.ContainsFunc(name, unicode.IsControl)
}

// Check returns a usage error if the account's names cannot be stored.
func (a Account) Check() error {
	if a.Org == "" {
		return report.Usagef("no organisation is named").Try("add --org ORG")
	}
	if !validName(a.Name) || !validName(a.Org) {
		return report.Usagef("a name or organisation is 1 to 200 bytes of text, with no space around it")
	}
	return nil
}

// Add adds an account with no password, and its organisation if that is new.
func (s *Store) Add(ctx context.Context, a Account) error {
	if err := a.Check(); err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		var org string
		err := tx.QueryRow(ctx, `
			INSERT INTO pgpour_portal.organisation AS o (name) VALUES ($1)
			ON CONFLICT (lower(name)) DO UPDATE SET job_id = o.job_id RETURNING name`, a.Org).Scan(&org)
		if err != nil {
			return err
		}
		if org != a.Org {
			return report.Usagef("organisation %q differs from %q only in case", a.Org, org).Try("--org %q", org)
		}
		_, err = tx.Exec(ctx, `INSERT INTO pgpour_portal.account (name, org, supervisor, reviewer) VALUES ($1, $2, $3, $4)`,
			fold(a.Name), a.Org, a.Supervisor, a.Reviewer)
		if session.State(err) == session.UniqueViolation {
			return report.Failuref("there is already a user %q", a.Name).Try("pgpour user reset gives it a new password")
		}
		return err
	})
}

// Remove removes an account, with its sessions and tokens.
func (s *Store) Remove(ctx context.Context, name string) error {
	return s.change(ctx, name, statement{sql: `DELETE FROM pgpour_portal.account WHERE name = $1`})
}

// A statement changes an account, whose name is its $1.
type statement struct {
	sql      string
	args     []any // from $2
	needsRow bool  // finding none is ErrUnknown
}

// change runs the statements in one transaction, with the account locked.
func (s *Store) change(ctx context.Context, name string, statements ...statement) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, `SELECT FROM pgpour_portal.account WHERE name = $1 FOR UPDATE`, fold(name))
		if err != nil || tag.RowsAffected() == 0 {
			return cmp.Or[error](err, report.Failuref("there is no user %q", name).Try("pgpour user list"))
		}
		for _, st := range statements {
			tag, err := tx.Exec(ctx, st.sql, append([]any{fold(name)}, st.args...)...)
			if err != nil || st.needsRow && tag.RowsAffected() == 0 {
				return cmp.Or(err, ErrUnknown)
			}
		}
		return nil
	})
}

// Listed is an account, and how it can be used.
type Listed struct {
	Account
	HasPassword bool `json:"has_password"`
	Tokens      int  `json:"tokens"`
}

// List returns all accounts, by organisation and name.
func (s *Store) List(ctx context.Context) ([]Listed, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT name, org, supervisor, reviewer, password_hash IS NOT NULL,
			(SELECT count(*) FROM pgpour_portal.secret WHERE account = name AND kind = 'token')
		FROM pgpour_portal.account ORDER BY org, name`) // CollectRows has the error
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Listed])
}

// Organisations returns those that have members, and those that have only supervisors and reviewers.
func (s *Store) Organisations(ctx context.Context) (senders, supervising []string, err error) {
	all, err := s.List(ctx)
	for _, a := range all {
		if a.Delivers() {
			senders = append(senders, a.Org)
		}
	}
	for _, a := range all {
		if !slices.Contains(senders, a.Org) {
			supervising = append(supervising, a.Org)
		}
	}
	return slices.Compact(senders), slices.Compact(supervising), err
}

// Sweep deletes the secrets and sign-in attempts that no longer count.
func (s *Store) Sweep(ctx context.Context) error {
	_, err := s.pool.Exec(ctx, `
		WITH secrets AS (DELETE FROM pgpour_portal.secret WHERE expires_at < now())
		DELETE FROM pgpour_portal.attempt WHERE ends_at < now()`)
	return err
}
