package session

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// Limits are the server's timeouts, as they are set for the role. Zero is none.
type Limits struct {
	Deadlock, Lock, Statement, Transaction time.Duration
}

// NoWait is the shortest lock_timeout. Unlike NOWAIT, it covers every lock
// that a statement or its triggers take.
const NoWait = time.Millisecond

// horizon is the time within which a transaction that locks rows should end.
//
// A session that waits for us looks for a deadlock once, after deadlock_timeout,
// and loses its transaction if it finds one. It finds one only if we are waiting
// too. So a transaction that never waits beyond that age defeats nobody.
func (l Limits) horizon() time.Duration {
	const shortest, longest = 100 * time.Millisecond, time.Second
	return min(max(l.Deadlock, shortest), longest, cmp.Or(l.Statement, longest), cmp.Or(l.Transaction/2, longest))
}

// Work returns how long a batch should take.
func (l Limits) Work() time.Duration { return l.horizon() / 2 }

// Late returns the age of its locks at which a batch should end if it can, and
// must stop waiting for others.
func (l Limits) Late() time.Duration { return l.horizon() * 3 / 4 }

// Brief returns how long a batch that is not late may wait for a lock.
func (l Limits) Brief() time.Duration { return l.capped(l.horizon() / 10) }

func (l Limits) capped(wait time.Duration) time.Duration {
	return max(min(wait, cmp.Or(l.Lock, wait)), NoWait)
}

// Patience returns the settings under which a statement waits so long for a lock.
func (l Limits) Patience(wait time.Duration) []Setting {
	settings := []Setting{{"lock_timeout", milliseconds(wait)}}
	if l.Statement > 0 && wait > l.Work() {
		settings = append(settings, Setting{"statement_timeout", milliseconds(l.Statement + wait)})
	}
	return settings
}

func milliseconds(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }

// Limits returns those that the session's latest transaction found.
func (s *Session) Limits() Limits {
	return *cmp.Or(s.limits.Load(), &Limits{Deadlock: time.Second})
}

// Limits returns those of the transaction's session.
func (tx *Tx) Limits() Limits { return tx.session.Limits() }

// queueLimits has the session's limits read.
func (tx *Tx) queueLimits() {
	var deadlock, lock, statement, transaction string
	tx.Queue(`SELECT current_setting('deadlock_timeout'), current_setting('lock_timeout'), current_setting('statement_timeout'),
		coalesce(current_setting('transaction_timeout', true), '')`).Scan(&deadlock, &lock, &statement, &transaction)
	tx.then(func() {
		tx.session.limits.Store(&Limits{parseDuration(deadlock), parseDuration(lock), parseDuration(statement), parseDuration(transaction)})
	})
}

func hasTransactionTimeout(conn *pgconn.PgConn) bool {
	version := conn.ParameterStatus("server_version") // such as 17.2 or 18beta1
	return version >= "17"
}

// parseDuration reads a time as SHOW gives it: a whole number and its unit.
func parseDuration(text string) time.Duration {
	unit := strings.TrimLeft(text, "0123456789")
	n, _ := strconv.Atoi(strings.TrimSuffix(text, unit)) // anything else is no limit
	return time.Duration(n) * units[unit]
}

var units = map[string]time.Duration{"ms": time.Millisecond, "s": time.Second, "min": time.Minute, "h": time.Hour, "d": 24 * time.Hour}
