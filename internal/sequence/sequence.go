// Package sequence keeps a table's sequences ahead of the ids that a load
// supplies, while the application goes on drawing from them.
package sequence

import (
	"context"
	"fmt"
	"math/big"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

const (
	// A gap up to smallGap is closed by drawing, which takes no lock and about
	// a millisecond. A role that cannot lock the sequence draws up to mostDraws.
	smallGap  = 5_000
	mostDraws = 100_000_000

	// The application's calls of nextval queue behind our wait for the lock,
	// so the wait is short, and repeated.
	lockTimeout = 100 * time.Millisecond
	lockTries   = 30
	// worthWaiting is the gap above which drawing takes longer than a retry.
	worthWaiting = 1_000_000
)

// Advance makes sure that s never hands out id or anything before it. Call it
// before id is written. It never moves s back, and what it does stays even if
// an enclosing transaction is rolled back.
//
// It returns the ids that it has surely passed itself, so that nobody else has
// them. There may be none, but s is past their end all the same.
func Advance(ctx context.Context, sess *session.Session, s *catalog.Sequence, id int64) (passed Span, err error) {
	goal := min(max(id, s.Min), s.Max)
	for try := 0; ; try++ {
		// A larger gap is left to a lock.
		var most int64 = mostDraws
		switch {
		case !s.Owned || try == lockTries:
		case try == 0:
			most = smallGap
		default:
			most = worthWaiting
		}
		err := sess.TransactWith(ctx, session.Prelude{Queued: true}, func(tx *session.Tx) error {
			passed.extend(tx, s, try == 0)
			passed.draw(tx, s, goal, most)
			return nil
		})
		gap := drawsBetween(s, passed.Through, goal)
		if err == nil && gap > 0 {
			if !s.Owned || try == lockTries {
				return passed, report.Failuref("sequence %s is %s behind the input, and could not be locked to move it", s.SQL, phrase.Count(gap, "id", "ids")).
					Try("as role %s, while nothing draws from it: SELECT setval(%s, %d)", s.Owner, session.Literal(s.SQL), goal)
			}
			if err = jump(ctx, sess, s, goal, &passed); session.State(err) == session.LockNotAvailable {
				continue
			}
		}
		if Before(s, passed.Through, id) {
			passed.Through = id // it lies between two of the sequence's steps, or beyond its end
		}
		return passed, err
	}
}

// whileLocked runs fn while nobody else can draw from s. Reading and setting it
// must be one step, or ids drawn in between would be handed out twice. Giving a
// sequence to its own owner changes nothing but keeps nextval out, and the
// rollback releases that lock even inside a longer transaction.
func whileLocked(ctx context.Context, sess *session.Session, s *catalog.Sequence, fn func(*session.Tx) error) error {
	return sess.Peek(ctx, func(tx *session.Tx) error {
		err := tx.Script(ctx, fmt.Sprintf(`SET LOCAL lock_timeout = %d; ALTER SEQUENCE %s OWNER TO %s`,
			lockTimeout.Milliseconds(), s.SQL, s.Owner))
		if err != nil {
			return err
		}
		return fn(tx)
	})
}

// jump sets s to id unless it is there already.
func jump(ctx context.Context, sess *session.Session, s *catalog.Sequence, id int64, passed *Span) error {
	return whileLocked(ctx, sess, s, func(tx *session.Tx) error {
		passed.extend(tx, s, false)
		if err := tx.Flush(ctx); err != nil || drawsBetween(s, passed.Through, id) == 0 {
			return err
		}
		passed.Through = id
		_, err := tx.Exec(ctx, `SELECT setval($1::oid, $2::int8)`, s.OID, id)
		return err
	})
}

// drawsBetween returns how many calls of nextval would take s from last to id, or past it.
func drawsBetween(s *catalog.Sequence, last, id int64) int64 {
	gap := new(big.Int).Sub(big.NewInt(id), big.NewInt(last))
	gap.Quo(gap, big.NewInt(s.Increment))
	switch {
	case gap.Sign() <= 0:
		return 0
	case gap.IsInt64():
		return gap.Int64()
	}
	return mostDraws + 1
}

// extend queues the query that makes the span end where s stands.
func (passed *Span) extend(tx *session.Tx, s *catalog.Sequence, isNew bool) {
	// A sequence that has not been called since it was set has no last value
	// to show, and its place is only found by drawing from it.
	tx.Queue(`SELECT coalesce(last, nextval($1::oid)), last IS NULL FROM pg_sequence_last_value($1::oid) AS last`, s.OID).
		Rows(func(rows pgx.Rows) error {
			var last int64
			var drawn bool
			_, err := pgx.ForEachRow(rows, []any{&last, &drawn}, func() error {
				if drawn {
					*passed = Span{Outset(s), last}
				} else if isNew || last != passed.Through { // someone else has moved it
					*passed = Span{last, last}
				}
				return nil
			})
			return err
		}).To("read sequence " + s.SQL)
}

// draw queues the query that draws from s as far as goal, unless that takes more
// than most calls. It follows extend.
func (passed *Span) draw(tx *session.Tx, s *catalog.Sequence, goal, most int64) {
	tx.Queue(`
		SELECT last, count(id), coalesce(CASE WHEN $3::int8 > 0 THEN max(id) ELSE min(id) END, last)
		FROM pg_sequence_last_value($1::oid) AS last
		CROSS JOIN div($2::int8::numeric - last, $3::int8) AS gap
		LEFT JOIN LATERAL (
			SELECT nextval($1::oid) AS id FROM (SELECT generate_series(1, CASE WHEN gap BETWEEN 1 AND $4::int8 THEN gap::int8 END)) AS draw
		) AS drawn ON true
		WHERE last IS NOT NULL GROUP BY last`, s.OID, goal, s.Increment, most).Rows(func(rows pgx.Rows) error {
		var last, draws, through int64
		_, err := pgx.ForEachRow(rows, []any{&last, &draws, &through}, func() error {
			if last != passed.Through {
				passed.After = last
			}
			// The application may draw some of the gap meanwhile, which only
			// takes the sequence further.
			if through != last+draws*s.Increment {
				passed.After = through
			}
			passed.Through = through
			return nil
		})
		return err
	})
}

// Before reports whether s hands out a before b.
func Before(s *catalog.Sequence, a, b int64) bool { return a != b && a < b == (s.Increment > 0) }

// Far reports whether id is further from last than an application draws while
// one batch is written, or would take over half of what s has left.
func Far(s *catalog.Sequence, last, id int64) bool {
	const far = 100_000_000
	end := float64(s.Max)
	if s.Increment < 0 {
		end = float64(s.Min)
	}
	draws := (float64(id) - float64(last)) / float64(s.Increment)
	return draws > far || 2*draws > (end-float64(last))/float64(s.Increment)
}
