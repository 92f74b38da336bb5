// Package session runs a load's transactions: each on a connection of its own,
// or all as savepoints of one enclosing transaction.
//
// Nothing that it sends outlives a transaction on the server, named prepared
// statements included, so a load works through a transaction pooler.
package session

import (
	"cmp"
	"context"
	"slices"
	"strings"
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
	outer   *Tx  // the transaction that conn is inside, if it is ours
	nested  bool // conn is inside a transaction
	callers bool // that transaction is not ours
	dry     bool // it will be rolled back

	line  *line // of conn
	aside bool  // it waits until the line is free
	depth int   // how many of the line's transactions the session is inside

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
	return &Session{conn: conn, nested: inside, callers: inside, line: newLine(), limits: new(atomic.Pointer[Limits])}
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
	return s.transact(ctx, prelude, fn, (*Tx).commit)
}

// transact runs fn between a transaction's start and end. It passes over a connection
// that the server had closed, unless fn may have acted on that error.
func (s *Session) transact(ctx context.Context, prelude Prelude, fn func(*Tx) error, end func(*Tx, context.Context) error) error {
	for tries := s.Capacity(); ; tries-- {
		called := false
		err := s.try(ctx, prelude, func(tx *Tx) error { called = true; return fn(tx) }, end)
		if called || State(err) != idleSessionTimeout || s.pool == nil || tries == 0 {
			return err
		}
	}
}

func (s *Session) try(ctx context.Context, prelude Prelude, fn func(*Tx) error, end func(*Tx, context.Context) error) (err error) {
	conn, line := s.conn, s.line
	if s.aside {
		defer line.take(s.depth)()
	}
	if line == nil || s.aside {
		line = newLine()
	}
	depth := line.enter()
	defer line.leave()
	if s.pool != nil {
		pooled, err := s.pool.Acquire(ctx)
		if err != nil {
			return err
		}
		defer pooled.Release()
		conn = pooled.Conn()
	} else if s.outer != nil {
		if err := s.outer.Flush(ctx); err != nil {
			return err
		}
	}
	tx := &Tx{session: s, conn: conn, dry: s.dry, line: line, depth: depth}

	started := time.Now()
	tx.begin(prelude)
	if !prelude.Queued {
		err = tx.Flush(ctx)
	}
	if err == nil {
		err = fn(tx)
	}
	if !tx.Prepared() || err == nil {
		err = cmp.Or(tx.failed, err, ctx.Err())
	}

	// Once begun, the end is not interrupted at once, so that its outcome is
	// known even after Ctrl-C.
	cleanup, cancel := graceful(ctx)
	defer cancel()
	if err == nil {
		if err = end(tx, cleanup); err == nil {
			return nil
		}
	}
	err = explainCancel(err, s.Limits(), time.Since(started))
	tx.abort(cleanup)
	return explainReadOnly(cleanup, conn.PgConn(), err)
}

// commit sends what is queued, and commits.
func (tx *Tx) commit(ctx context.Context) error {
	if tx.session.nested && !tx.Prepared() || slices.ContainsFunc(tx.queue, func(s *Statement) bool { return s.vetoes }) {
		if err := tx.Flush(ctx); err != nil {
			return err
		}
	}
	tx.queueCommit()
	return tx.Flush(ctx)
}

// undo sends what is queued, and rolls back.
func (tx *Tx) undo(ctx context.Context) error {
	if len(tx.queue) == 0 {
		tx.abort(ctx)
		return nil
	}
	tx.queueEnd(tx.rollback()...)
	return tx.Flush(ctx)
}

// abort rolls back whatever the server has, and drops what is queued.
func (tx *Tx) abort(ctx context.Context) {
	conn := tx.conn.PgConn()
	if tx.session.nested && tx.stage == unsent || tx.ended || conn.TxStatus() == 'I' {
		return
	}
	if conn.Exec(ctx, strings.Join(tx.rollback(), ";")).Close() != nil && !tx.session.nested {
		_ = conn.Close(ctx) // which rolls back just as well; a savepoint's failure is the enclosing transaction's too
	}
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
	return s.transact(ctx, prelude, fn, (*Tx).undo)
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
