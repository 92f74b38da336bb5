// Package session runs a load's transactions: each on a connection of its own,
// or all as savepoints of one enclosing transaction.
//
// Nothing that it sends outlives a transaction on the server, named prepared
// statements included, so a load works through a transaction pooler.
package session

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// cleanupTimeout bounds a rollback, which must still run after Ctrl-C.
const cleanupTimeout = 3 * time.Second

// A Session is where a load's statements run. Only a session on a pool is safe
// for concurrent use.
type Session struct {
	pool    *pgxpool.Pool
	conn    *pgx.Conn
	nested  bool // conn is inside a transaction
	callers bool // that transaction is not ours
	dry     bool // it will be rolled back

	limits *atomic.Pointer[Limits] // shared with the sessions made from it
	watch  func(string)            // or nil
}

// OnPool returns a session whose transactions each take a connection of pool.
func OnPool(pool *pgxpool.Pool) *Session {
	return &Session{pool: pool, limits: new(atomic.Pointer[Limits])}
}

// OnConn returns a session on one connection. If that is in a transaction, the
// session's transactions are savepoints of it.
func OnConn(conn *pgx.Conn) *Session {
	inside := conn.PgConn().TxStatus() != 'I'
	return &Session{conn: conn, nested: inside, callers: inside, limits: new(atomic.Pointer[Limits])}
}

// Capacity returns how many transactions the session can have open at once.
func (s *Session) Capacity() int {
	if s.pool == nil {
		return 1
	}
	return int(s.pool.Config().MaxConns)
}

// Warm opens connections in the background until the pool has n, so that later
// transactions need not wait for them. Wait ends that.
func (s *Session) Warm(ctx context.Context, n int) (wait func()) {
	ctx, cancel := context.WithCancel(ctx)
	var opening sync.WaitGroup
	lacking := 0
	if s.pool != nil {
		lacking = min(n, s.Capacity()) - int(s.pool.Stat().TotalConns())
	}
	for range lacking {
		opening.Go(func() {
			if conn, err := s.pool.Acquire(ctx); err == nil { // or else a transaction will meet the error
				conn.Release()
			}
		})
	}
	return func() { cancel(); opening.Wait() }
}

// Nested reports whether the session's transactions are savepoints, so that
// none of them is durable and a lost connection loses them all.
func (s *Session) Nested() bool { return s.nested }

// Callers reports whether the session is inside a transaction of the caller's.
func (s *Session) Callers() bool { return s.callers }

// Transact runs fn in a transaction, and commits it unless fn fails. A
// transaction of our own is READ COMMITTED and checks constraints immediately.
func (s *Session) Transact(ctx context.Context, fn func(*Tx) error) error {
	return s.TransactWith(ctx, Prelude{}, fn)
}

// TransactWith is Transact with a prelude.
func (s *Session) TransactWith(ctx context.Context, prelude Prelude, fn func(*Tx) error) error {
	for tries := s.Capacity(); ; tries-- {
		err := s.transact(ctx, prelude, fn)
		if _, stale := err.(staleError); !stale || s.pool == nil || tries == 0 { //nolint:errorlint // a wrapped one is of a transaction inside fn
			return err
		}
	}
}

func (s *Session) transact(ctx context.Context, prelude Prelude, fn func(*Tx) error) error {
	conn := s.conn
	if s.pool != nil {
		pooled, err := s.pool.Acquire(ctx)
		if err != nil {
			return err
		}
		defer pooled.Release()
		conn = pooled.Conn()
	}
	tx := &Tx{session: s, conn: conn, dry: s.dry}

	var afterwards string
	if misreads(conn.PgConn(), prelude.Script) {
		prelude.Script, afterwards = "", prelude.Script
	}
	started := time.Now()
	commit, err := tx.begin(ctx, prelude)
	tx.RoundTrip = time.Since(started)
	if State(err) == idleSessionTimeout {
		err = staleError{err}
	}
	if err == nil && afterwards != "" {
		err = tx.Script(ctx, afterwards)
	}
	if err == nil {
		err = fn(tx)
	}
	if err == nil {
		err = ctx.Err()
	}

	// Once begun, the end is not interrupted at once, so that its outcome is
	// known even after Ctrl-C.
	end, cancel := graceful(ctx)
	defer cancel()
	if err == nil {
		if err = tx.Script(end, tx.deferred+commit); err == nil || tx.deferred == "" {
			return err
		}
	}
	err = explainCancel(err, s.Limits(), time.Since(started))
	switch {
	case commit == "": // nothing began
	case s.nested:
		_ = tx.Script(end, "ROLLBACK TO pgpour; RELEASE pgpour") // else the enclosing transaction fails too
	case tx.Script(end, "ROLLBACK") != nil:
		_ = conn.Close(end) // which rolls back just as well
	}
	return explainReadOnly(end, conn.PgConn(), err)
}

// graceful returns a context that ends cleanupTimeout after ctx does.
func graceful(ctx context.Context) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(cleanupTimeout, cancel) })
	return later, func() { stop(); cancel() }
}

// Peek runs fn in a transaction that is always rolled back, which undoes its
// settings and releases its locks also inside an enclosing transaction.
func (s *Session) Peek(ctx context.Context, fn func(*Tx) error) error {
	return s.PeekWith(ctx, Prelude{}, fn)
}

// PeekWith is Peek with a prelude.
func (s *Session) PeekWith(ctx context.Context, prelude Prelude, fn func(*Tx) error) error {
	undo := errors.New("undo")
	err := s.TransactWith(ctx, prelude, func(tx *Tx) error {
		if err := fn(tx); err != nil {
			return err
		}
		return undo
	})
	if errors.Is(err, undo) {
		return nil
	}
	return err
}

// DryRun calls fn with a session whose work is rolled back when fn returns. So
// loads within one dry run see each other's rows.
func (s *Session) DryRun(ctx context.Context, fn func(*Session) error) error {
	return s.PeekWith(ctx, Prelude{Lasting: true}, func(tx *Tx) error {
		tx.dry = true
		return fn(tx.Session())
	})
}

// InDryRun reports whether the session is one that DryRun made.
func (s *Session) InDryRun() bool { return s.dry }
