package account

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"
)

// shortestPassword is in characters.
const shortestPassword = 8

// ErrShortPassword is the error of CheckPassword.
var ErrShortPassword = errors.New("a password needs at least 8 characters")

// CheckPassword returns an error if password may not be chosen.
func CheckPassword(password string) error {
	if utf8.RuneCountInString(password) < shortestPassword {
		return ErrShortPassword
	}
	return nil
}

// hashing bounds the memory and processors that a crowd at the door can take.
var hashing = make(chan struct{}, 2)

// hashPassword returns SCHEME$SALT$HASH, by Argon2id with 19 MiB and two passes.
func hashPassword(ctx context.Context, password, salt string) (string, error) {
	select {
	case hashing <- struct{}{}:
		defer func() { <-hashing }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	// Keyboards differ in how they compose an accent.
	key := argon2.IDKey([]byte(norm.NFKC.String(password)), []byte(salt), 2, 19<<10, 1, 32)
	return fmt.Sprintf("argon2id-19m-2t$%s$%x", salt, key), nil
}

// matches takes as long when nothing is stored.
func matches(ctx context.Context, stored, password string) (bool, error) {
	_, rest, _ := strings.Cut(stored, "$")
	salt, _, _ := strings.Cut(rest, "$")
	hash, err := hashPassword(ctx, password, salt)
	return err == nil && subtle.ConstantTimeCompare([]byte(hash), []byte(stored)) == 1, err
}

// SetPassword sets an account's password, and ends its sessions and links.
func (s *Store) SetPassword(ctx context.Context, name, password string) error {
	return s.setPassword(ctx, name, password, func(pgx.Tx) error { return nil })
}

func (s *Store) setPassword(ctx context.Context, name, password string, first func(pgx.Tx) error) error {
	if err := CheckPassword(password); err != nil {
		return err
	}
	hash, err := hashPassword(ctx, password, rand.Text())
	if err != nil {
		return err
	}
	return s.change(ctx, name, func(tx pgx.Tx, name string) error {
		if err := first(tx); err != nil {
			return err
		}
		return storeHash(ctx, tx, name, &hash)
	})
}

func storeHash(ctx context.Context, tx pgx.Tx, name string, hash *string) error {
	_, err := tx.Exec(ctx, `
		WITH secrets AS (DELETE FROM pgpour_portal.secret WHERE account = $1 AND kind <> 'token'),
			attempts AS (DELETE FROM pgpour_portal.attempt WHERE subject = $3)
		UPDATE pgpour_portal.account SET password_hash = $2 WHERE name = $1`, name, hash, byName(name).subject)
	return err
}

// StartReset ends an account's password and sessions, and returns a secret with
// which its owner can choose a new password, once.
func (s *Store) StartReset(ctx context.Context, name string) (secret string, err error) {
	err = s.change(ctx, name, func(tx pgx.Tx, name string) (err error) {
		if err = storeHash(ctx, tx, name, nil); err == nil {
			secret, err = issue(ctx, tx, Reset, name)
		}
		return err
	})
	return secret, err
}

// FinishReset spends the secret from StartReset on a new password.
func (s *Store) FinishReset(ctx context.Context, secret, password string) error {
	a, err := s.Find(ctx, Reset, secret)
	if err != nil {
		return err
	}
	return s.setPassword(ctx, a.Name, password, func(tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, `DELETE FROM pgpour_portal.secret WHERE hash = $1`, digest(secret))
		if err == nil && tag.RowsAffected() == 0 {
			return ErrUnknown
		}
		return err
	})
}
