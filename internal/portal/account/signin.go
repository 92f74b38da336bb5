package account

import (
	"context"
	"crypto/rand"
	"errors"
	"net/netip"
)

// ErrTooManyAttempts means that passwords are not checked for up to 15 minutes.
var ErrTooManyAttempts = errors.New("too many wrong passwords")

// A limit is on the wrong passwords of 15 minutes. Its subject is a hash, since
// people type their password for their name.
type limit struct {
	subject []byte
	max     int
}

func byName(name string) limit { return limit{digest("name " + name), 10} }

// byAddress allows for an office behind one address. In IPv6 that is a network,
// of which one machine can take any address.
func byAddress(address string) limit {
	if ip, err := netip.ParseAddr(address); err == nil && ip.Unmap().Is6() {
		address = netip.PrefixFrom(ip, 64).Masked().String()
	}
	return limit{digest("address " + address), 100}
}

// SignIn returns a new session's secret. A name that does not exist is treated
// just as one that does.
func (s *Store) SignIn(ctx context.Context, name, password, address string) (secret string, err error) {
	name = fold(name)
	limits := []limit{byAddress(address), byName(name)}
	// An attempt counts before it is checked, or many at once would all pass.
	for _, l := range limits {
		if err := s.count(ctx, l); err != nil {
			return "", err
		}
	}
	var stored string
	if validName(name) {
		err = s.pool.QueryRow(ctx, `SELECT coalesce(max(password_hash), '') FROM pgpour_portal.account WHERE name = $1`, name).Scan(&stored)
		if err != nil {
			return "", err
		}
	}
	current, err := verify(ctx, stored, password)
	if err != nil {
		return "", err
	}
	// It finds no row if the password was changed while it was being checked.
	accept := statement{args: []any{stored, current, limits[0].subject, limits[1].subject}, needsRow: true, sql: `
		WITH by_address AS (UPDATE pgpour_portal.attempt SET count = count - 1 WHERE subject = $4),
			by_name AS (DELETE FROM pgpour_portal.attempt WHERE subject = $5)
		UPDATE pgpour_portal.account SET password_hash = $3 WHERE name = $1 AND password_hash IN ($2, $3)`}
	secret = rand.Text()
	return secret, s.change(ctx, name, accept, issue(Session, secret))
}

func (s *Store) count(ctx context.Context, l limit) error {
	var count int
	err := s.pool.QueryRow(ctx, `
		INSERT INTO pgpour_portal.attempt AS a VALUES ($1, 1, now() + interval '15 minutes')
		ON CONFLICT (subject) DO UPDATE SET
			count = CASE WHEN a.ends_at < now() THEN 1 ELSE a.count + 1 END,
			ends_at = CASE WHEN a.ends_at < now() THEN excluded.ends_at ELSE a.ends_at END
		RETURNING count`, l.subject).Scan(&count)
	if err == nil && count > l.max {
		return ErrTooManyAttempts
	}
	return err
}
