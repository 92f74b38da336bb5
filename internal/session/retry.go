package session

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"
)

// The pauses before retries add up to about 20 seconds: enough for a server to
// restart, and short enough for a person to wait.
const (
	mostRetries  = 10
	firstPause   = 50 * time.Millisecond
	longestPause = 5 * time.Second
)

// Retries counts the retries of one piece of work.
type Retries int

// Pause waits before another try after err. It returns an error instead when
// err is not one that trying again can cure, or when the tries are used up.
func (s *Session) Pause(ctx context.Context, retries *Retries, err error) error {
	if ctx.Err() != nil || !s.Transient(err) {
		return err
	}
	pause := min(firstPause<<*retries, longestPause)
	switch {
	case Held(err) && !s.nested: // we hold nothing meanwhile, so the wait need not end
		s.Waiting(err, "")
		pause = s.Limits().Work()
	case *retries == mostRetries:
		return fmt.Errorf("gave up after %d retries: %w", mostRetries, err)
	default:
		*retries++
	}
	return sleep(ctx, pause-rand.N(pause/4))
}

// Transient reports whether a transaction that failed with err may succeed in
// this session if it is tried again.
func (s *Session) Transient(err error) bool {
	if s.callers {
		return false // the caller's snapshot and locks are the caller's to give up
	}
	if Lost(err) {
		return s.pool != nil
	}
	return Conflict(err) || Held(err) || TimedOut(err) != ""
}

// Retry calls fn until it succeeds or Pause gives up. Repeating fn must be
// safe even if a COMMIT that reported an error took effect.
func (s *Session) Retry(ctx context.Context, fn func() error) error {
	for retries, waited := Retries(0), false; ; waited = true {
		err := fn()
		if waited && !Held(err) {
			s.Waiting(nil, "")
		}
		if err == nil {
			return nil
		}
		if err = s.Pause(ctx, &retries, err); err != nil {
			return err
		}
	}
}

// RetryTransact is TransactWith with Retry, for a transaction that is safe to repeat.
// Its prelude is Queued.
func (s *Session) RetryTransact(ctx context.Context, prelude Prelude, fn func(*Tx) error) error {
	prelude.Queued = true
	return s.Retry(ctx, func() error { return s.TransactWith(ctx, prelude, fn) })
}

// RetryPeek is Peek with Retry. Its prelude is Queued.
func (s *Session) RetryPeek(ctx context.Context, fn func(*Tx) error) error {
	return s.Retry(ctx, func() error { return s.PeekWith(ctx, Prelude{Queued: true}, fn) })
}
