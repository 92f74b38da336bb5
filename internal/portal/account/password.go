package account

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/matthewhartstonge/argon2"
	"golang.org/x/text/unicode/norm"
)

// minPassword is in characters.
const minPassword = 8

// ErrShortPassword is the error of CheckPassword.
var ErrShortPassword = errors.New("a password needs at least 8 characters")

// CheckPassword returns an error if password may not be chosen.
func CheckPassword(password string) error {
	if utf8.RuneCountInString(password) < minPassword {
		return ErrShortPassword
	}
	return nil
}

// cost is that of new hashes. It may rise: each hash names its own, in the PHC
// string format, and is made again when its owner next signs in.
var cost = argon2.Config{Mode: argon2.ModeArgon2id, Version: argon2.Version13, MemoryCost: 19 << 10, TimeCost: 2, Parallelism: 1, HashLength: 32}

// hashing bounds the memory and processors that a crowd at the door can take.
var hashing = make(chan struct{}, 2)

func hashPassword(ctx context.Context, c argon2.Config, password string, salt []byte) (string, error) {
	select {
	case hashing <- struct{}{}:
		defer func() { <-hashing }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	hash, err := c.Hash([]byte(norm.NFKC.String(password)), salt) // keyboards differ in how they compose an accent
	return string(hash.Encode()), err
}

// parseHash also reads the first format, SCHEME$SALT$HEX. For no hash it
// returns one that nothing matches, and that takes as long to check.
func parseHash(stored string) argon2.Raw {
	if rest, ok := strings.CutPrefix(stored, "argon2id-19m-2t$"); ok {
		salt, digits, _ := strings.Cut(rest, "$")
		key, _ := hex.DecodeString(digits) // a damaged one matches nothing
		first := argon2.Config{Mode: argon2.ModeArgon2id, Version: argon2.Version13, MemoryCost: 19 << 10, TimeCost: 2, Parallelism: 1, HashLength: 32}
		return argon2.Raw{Config: first, Salt: []byte(salt), Hash: key}
	}
	if hash, err := argon2.Decode([]byte(stored)); err == nil {
		return hash
	}
	return argon2.Raw{Config: cost}
}

// verify returns ErrUnknown, or the hash as it should be stored now. That keeps
// its salt, so that two sign-ins at once agree on it.
func verify(ctx context.Context, stored, password string) (string, error) {
	old := parseHash(stored)
	hash, err := hashPassword(ctx, old.Config, password, old.Salt)
	if err != nil || subtle.ConstantTimeCompare([]byte(hash), old.Encode()) != 1 {
		return "", cmp.Or(err, ErrUnknown)
	}
	if old.Config.MemoryCost < cost.MemoryCost || old.Config.TimeCost < cost.TimeCost {
		return hashPassword(ctx, cost, password, old.Salt)
	}
	return hash, nil
}

// SetPassword sets an account's password, and ends its sessions and links.
func (s *Store) SetPassword(ctx context.Context, name, password string) error {
	return s.setPassword(ctx, name, password)
}

func (s *Store) setPassword(ctx context.Context, name, password string, first ...statement) error {
	if err := CheckPassword(password); err != nil {
		return err
	}
	hash, err := hashPassword(ctx, cost, password, []byte(rand.Text()))
	if err != nil {
		return err
	}
	return s.change(ctx, name, append(first, storeHash(name, &hash))...)
}

func storeHash(name string, hash *string) statement {
	return statement{args: []any{hash, byName(fold(name)).subject}, sql: `
		WITH secrets AS (DELETE FROM pgpour_portal.secret WHERE account = $1 AND kind IN ('session', 'reset')),
			attempts AS (DELETE FROM pgpour_portal.attempt WHERE subject = $3)
		UPDATE pgpour_portal.account SET password_hash = $2 WHERE name = $1`}
}

// StartReset ends an account's password and sessions, and returns a secret with
// which its owner can choose a new password, once.
func (s *Store) StartReset(ctx context.Context, name string) (string, error) {
	secret := rand.Text()
	return secret, s.change(ctx, name, storeHash(name, nil), issue(Reset, secret))
}

// Spend sets the password of the account that has a session or a link, or returns
// ErrUnknown. That secret is then Spent, and the account's others but tokens end.
func (s *Store) Spend(ctx context.Context, kind Kind, secret, password string) error {
	a, err := s.Find(ctx, kind, secret)
	if err != nil {
		return err
	}
	return s.setPassword(ctx, a.Name, password, statement{args: []any{kind, digest(secret)}, needsRow: true, sql: `
		UPDATE pgpour_portal.secret SET kind = 'spent', expires_at = now() + interval '10 minutes' WHERE account = $1 AND kind = $2 AND hash = $3`})
}
