package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
)

// ErrInDoubt is wrapped by the error of a transaction that may have committed.
var ErrInDoubt = errors.New("the connection was lost during COMMIT, so the transaction took effect either whole or not at all")

// TransactSurely is Transact for work that must not be done twice, and may be long. If the
// connection is lost during COMMIT, it waits for that transaction to end and
// has committed look for its effect. So any error but ErrInDoubt means that
// nothing was committed.
func (s *Session) TransactSurely(ctx context.Context, fn func(*Tx) error, committed func(*Tx) (bool, error)) error {
	if s.nested {
		return s.Transact(ctx, fn)
	}
	lock := Locking(fmt.Sprint(rand.Int64()))
	lock.Lasting = true
	committing := false
	err := s.TransactWith(ctx, lock, func(tx *Tx) error {
		err := cmp.Or(fn(tx), ctx.Err())
		committing = err == nil
		return err
	})
	if !committing || err == nil || State(err) != "" && !Lost(err) {
		return err
	}

	var found bool
	askErr := s.Retry(ctx, func() error {
		return s.TransactWith(ctx, lock, func(tx *Tx) (err error) {
			found, err = committed(tx)
			return err
		})
	})
	switch {
	case askErr != nil:
		return fmt.Errorf("%w: %v", ErrInDoubt, askErr) //nolint:errorlint // it must not look like a lost connection, which is retried
	case found:
		return nil
	}
	return err
}
