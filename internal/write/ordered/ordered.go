// Package ordered runs transactions side by side, and commits them in the order
// in which they began. When one fails, all later ones roll back, so that what is
// committed is always a prefix, whichever tables they write.
package ordered

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/pgpour/pgpour/internal/session"
)

var errPredecessor = errors.New("an earlier transaction was not committed")

// If our link drops unnoticed, the server must let go of our locks soon, or a
// retry would wait for them.
var keepalives = append([]session.Setting{{Name: "idle_in_transaction_session_timeout", Value: "1min"}}, session.Keepalives...)

// A Queue holds the transactions that have begun and are not yet popped. It is
// for one goroutine, which must pop them all. The zero Queue is empty.
type Queue struct {
	// Gap is how long after one transaction the next begins, unless that ends sooner.
	Gap time.Duration
	// Close lets a transaction follow closely on one that Leads.
	Close bool
	turns []*Turn
}

// A Turn is a transaction's place in its queue.
type Turn struct {
	// Admit lets the next transaction begin, once the server has this one. Call
	// it as soon as the work that must come first, such as drawing ids, is done. It may be called again.
	Admit func()
	// Leads is for the body to set, if the next one's work in its turn can be undone
	// when this commit fails. The body must then have written all of its rows.
	Leads bool

	previous       *Turn
	startAt        time.Time
	admitted, done chan struct{}
	err            error

	tx         *session.Tx
	mark       mark
	committing chan struct{} // closed only if it leads
}

// Begin runs body in a new transaction, in the background, and commits that in
// its turn. Only a session on a pool may have more than one open. The prelude
// must set a lock_timeout: the server cannot see that a later transaction, whose
// row this one may need, is waiting for its turn.
//
// The transaction takes a connection only once it is admitted, so that a pooler
// cannot give the last one to a transaction that must wait.
func (q *Queue) Begin(ctx context.Context, sess *session.Session, prelude session.Prelude, body func(*session.Tx, *Turn) error) {
	t := &Turn{startAt: time.Now(), admitted: make(chan struct{}), done: make(chan struct{}), committing: make(chan struct{})}
	admit := sync.OnceFunc(func() { close(t.admitted) })
	if q.Len() > 0 {
		t.previous = q.turns[q.Len()-1]
		t.startAt = t.startAt.Add(max(t.previous.startAt.Add(q.Gap).Sub(t.startAt), 0))
	}
	if !sess.Nested() {
		prelude.Settings = slices.Concat(prelude.Settings, keepalives)
	}
	q.turns = append(q.turns, t)
	closely := q.Close
	go func() {
		defer admit()
		defer close(t.done)
		if t.previous != nil {
			<-t.previous.admitted
			select {
			case <-time.After(time.Until(t.startAt)):
			case <-t.previous.done:
			}
			if t.previous.failed() { // so it does no work, and draws no id, in vain
				t.err, t.previous = errPredecessor, nil
				return
			}
		}
		t.err = sess.TransactWith(ctx, prelude, func(tx *session.Tx) error {
			t.tx, t.Admit = tx, func() { tx.OnOpen(admit) }
			if closely {
				t.mark.queue(tx)
			}
			if err := body(tx, t); err != nil {
				return err
			}
			err := t.Wait()
			if err == nil && t.Leads && t.mark.xid != "" {
				close(t.committing)
			}
			return err
		})
		t.previous, t.tx = nil, nil // or the chain would grow for ever
	}()
}

func (t *Turn) failed() bool {
	select {
	case <-t.done:
		return t.err != nil
	default:
		return false
	}
}

// Wait returns once all earlier transactions are committed, and fails if one of
// them is not. What the body does from then on, it does in order. The wait is in the
// client, where it is no part of a deadlock that another session could lose. Following
// closely, it returns sooner, and only the statements that come after it are in order.
func (t *Turn) Wait() error {
	if t.previous == nil {
		return nil
	}
	select {
	case <-t.previous.done:
		if t.previous.err != nil {
			return errPredecessor
		}
	case <-t.previous.committing:
		t.previous.mark.queueWait(t.tx)
	}
	t.previous = nil
	return nil
}

// Len returns how many transactions are left to pop.
func (q *Queue) Len() int { return len(q.turns) }

// Ready returns a channel that is closed once the oldest transaction has ended.
func (q *Queue) Ready() <-chan struct{} { return q.turns[0].done }

// Pop waits for the oldest transaction, and returns its error. After an error the
// queue is empty, and all later transactions are rolled back. If the error is a
// lost connection, that transaction may have committed all the same, and with it those
// that followed closely.
func (q *Queue) Pop() error {
	oldest := q.turns[0]
	<-oldest.done
	q.turns = q.turns[1:]
	for oldest.err != nil && q.Len() > 0 {
		<-q.Ready()
		q.turns = q.turns[1:]
	}
	return oldest.err
}
