package account

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"

	"github.com/jackc/pgx/v5"
)

// A Kind says what a secret is good for.
type Kind string

// The kinds of secret.
const (
	Session Kind = "session" // a browser's, for 12 hours
	Token   Kind = "token"   // a program's, until it is revoked
	Reset   Kind = "reset"   // choosing a password, for three days
	// Spent is a session or link that has just set a password. It opens nothing.
	Spent Kind = "spent"
)

// ErrUnknown means that a name, password or secret is wrong or has expired.
var ErrUnknown = errors.New("unknown or wrong credentials")

// digest needs no salt or stretching: a secret has 128 random bits.
func digest(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// issue stores a secret.
func issue(kind Kind, secret string) statement {
	return statement{args: []any{kind, digest(secret)}, sql: `
		INSERT INTO pgpour_portal.secret (account, kind, hash, expires_at) VALUES ($1, $2, $3, CASE $2
			WHEN 'session' THEN now() + interval '12 hours' WHEN 'reset' THEN now() + interval '3 days' ELSE 'infinity' END)`}
}

// Find returns the account that a secret belongs to, or ErrUnknown.
func (s *Store) Find(ctx context.Context, kind Kind, secret string) (a Account, err error) {
	err = s.pool.QueryRow(ctx, `
		SELECT name, org, supervisor, reviewer FROM pgpour_portal.secret JOIN pgpour_portal.account AS a ON name = secret.account
		WHERE hash = $1 AND kind = $2 AND expires_at > now()`, digest(secret), kind).Scan(&a.Name, &a.Org, &a.Supervisor, &a.Reviewer)
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrUnknown
	}
	return a, err
}

// SignOut ends a session.
func (s *Store) SignOut(ctx context.Context, secret string) error {
	_, err := s.pool.Exec(ctx, `DELETE FROM pgpour_portal.secret WHERE hash = $1 AND kind = 'session'`, digest(secret))
	return err
}

// NewToken returns a new token for an account.
func (s *Store) NewToken(ctx context.Context, name string) (string, error) {
	token := "pgpour_" + rand.Text() // for tools that look for leaked secrets
	return token, s.change(ctx, name, issue(Token, token))
}

// RevokeTokens ends all of an account's tokens.
func (s *Store) RevokeTokens(ctx context.Context, name string) error {
	return s.change(ctx, name, statement{sql: `DELETE FROM pgpour_portal.secret WHERE account = $1 AND kind = 'token'`})
}
