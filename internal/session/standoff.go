package session

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// A Standoff is the tries of one piece of work at a lock that another session holds.
type Standoff struct {
	waiters  []int32   // the sessions that were last seen waiting for us
	newcomer time.Time // when one of them was first seen
}

// Outwait pauses after a try that met a held lock and was rolled back, and returns
// how long the next one may wait. There is no last try.
//
// Inside a longer transaction we keep the locks of earlier work, and the holder may
// be waiting for one of those. Only the server can tell, and it aborts whoever asks
// first. So while anyone who waits for us has yet to ask, we do not wait. Once all
// have, we wait long enough to ask ourselves, and a deadlock is ours to lose.
func (s *Session) Outwait(ctx context.Context, o *Standoff) (time.Duration, error) {
	limits := s.Limits()
	var waiters []int32
	if s.nested {
		err := s.Peek(ctx, func(tx *Tx) (err error) {
			waiters, err = pgx.CollectRows(tx.Query(ctx, `
				SELECT pid FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))`), pgx.RowTo[int32])
			return err
		})
		if err != nil {
			return 0, err
		}
	}
	if slices.ContainsFunc(waiters, func(pid int32) bool { return !slices.Contains(o.waiters, pid) }) {
		o.newcomer = time.Now()
	}
	o.waiters = waiters

	switch {
	case len(waiters) == 0:
		return limits.capped(limits.Work()), sleep(ctx, limits.horizon()/50)
	case time.Since(o.newcomer) < limits.Deadlock:
		return NoWait, sleep(ctx, limits.horizon()+limits.Brief())
	}
	return limits.Deadlock + limits.horizon()/10, nil
}

// Yielding runs fn, which locks many rows and cannot be divided, in a savepoint
// with no statement_timeout. Whenever it meets a held lock it lets go of its own,
// and is run again. What names the work for a person.
func (tx *Tx) Yielding(ctx context.Context, what string, fn func(*Tx) error) error {
	sess, limits := tx.Session(), tx.Limits()
	defer sess.Waiting(nil, "")
	var standoff Standoff
	for wait := NoWait; ; {
		started := time.Now()
		err := sess.TransactWith(ctx, Prelude{Settings: slices.Concat(limits.Patience(wait), Indivisible.Settings)}, fn)
		if !Held(err) {
			return err
		}
		sess.Waiting(err, what)
		// The rows are left free for longer than they were locked.
		took := time.Since(started)
		if err := sleep(ctx, max(took, limits.Work())); err != nil {
			return err
		}
		work := took - wait
		if wait, err = sess.Outwait(ctx, &standoff); err != nil {
			return err
		}
		switch {
		case wait > limits.Work(): // it is looking for a deadlock
		case work < limits.Work()/2:
			wait = min(wait, limits.Brief())
		default:
			wait = NoWait
		}
	}
}

// Watched returns the same session, which also tells watch what it is waiting for,
// and "" when that is over.
func (s *Session) Watched(watch func(string)) *Session {
	watched := *s
	watched.watch = func(what string) {
		if s.watch != nil {
			s.watch(what)
		}
		watch(what)
	}
	return &watched
}

// Waiting tells the watcher that some work failed with held, and will be tried
// again. With nil it says that the wait is over.
func (s *Session) Waiting(held error, what string) {
	if s.watch == nil {
		return
	}
	if held == nil {
		s.watch("")
		return
	}
	text := "a lock that another session holds"
	if what != "" {
		text += ", to " + what
	}
	// Such as: while updating tuple (3,7) in relation "orders". Other lines may quote a value.
	if e, ok := errors.AsType[*pgconn.PgError](held); ok && strings.HasPrefix(e.Where, "while ") {
		line, _, _ := strings.Cut(e.Where, "\n")
		if _, relation, ok := strings.Cut(line, " in relation "); ok {
			text = strings.Replace(text, "holds", "holds in "+relation, 1)
		}
	}
	s.watch(text)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
