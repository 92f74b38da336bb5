package write

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

var errPredecessor = errors.New("an earlier batch was not committed")

// tableLockClass, with a table's OID, names the advisory lock that the batches
// of all loads into that table share: "pour".
const tableLockClass = 0x706f7572

// TripsPerBatch is about how many round trips a batch's work takes.
const TripsPerBatch = 5

// An attempt is one transaction that tries to commit one batch.
//
// Batches are written side by side and commit in input order. An attempt
// begins only once its predecessor has a connection, so that a pooler cannot
// give the last one to a batch that must wait. It waits for its turn on the
// predecessor's advisory lock, where the server can see a deadlock.
type attempt struct {
	*merge
	general, conflicted, farIDs, assumeNew, screening bool

	previous *attempt          // nil when it has the turn from the start
	from     record.Checkpoint // where the run stands when its turn comes
	open     []*keyIndex       // the keys of the batches that are open before it
	// mayInherit is true when one of those batches may reject a key's first rows,
	// and so leave its insert to this one.
	mayInherit bool
	lock       int64
	startAt    time.Time // unless its predecessor ends sooner

	begun chan struct{} // closed when the next attempt may begin
	done  chan struct{} // closed when the fields below are set

	err     error
	work    time.Duration
	commit  time.Duration // how long COMMIT took
	to      record.Checkpoint
	applied int           // rows of the batch that it covers
	stop    *report.Error // the bad row that ends the load, after those
}

// start begins an attempt at j, behind those that are open.
func (w *Writer) start(ctx context.Context, j *job, open []*job) {
	a := &attempt{
		merge: newMerge(j), general: j.general, conflicted: j.conflicted, farIDs: j.farIDs, from: w.checkpoint, lock: rand.Int64(),
		assumeNew: w.newKeys >= w.newKeysNeeded && j.uses(NoProbe) && j.copies(),
		begun:     make(chan struct{}), done: make(chan struct{}),
	}
	a.locate = j.byCtid() && !j.SkipKnown && !w.fewUpdates
	// A span's limit does not count the rows that row security hides.
	a.spans = j.uses(RangeReadBack) && w.spanPause == 0 && !j.table.Restricted
	a.screening = w.screenings > 0 && j.uses(Screen) && w.budget(w.checkpoint) > 0
	a.roundTrip, a.startAt = w.shortestTrip, w.nextStart(open)
	for _, o := range open {
		a.previous, a.open = o.attempt, append(a.open, o.keys)
		a.mayInherit = a.mayInherit || o.attempt.screening
	}
	a.idsDrawn = sync.OnceFunc(func() { close(a.begun) })
	j.attempt = a
	go func() {
		defer close(a.done)
		defer a.idsDrawn()
		if a.previous != nil {
			<-a.previous.begun
			select {
			case <-time.After(time.Until(a.startAt)):
			case <-a.previous.done:
			}
		}
		var written time.Time
		a.err = w.Session.TransactWith(ctx, w.prelude(a), func(tx *session.Tx) error {
			defer func() { written = time.Now() }()
			a.tx = tx
			return w.write(ctx, a)
		})
		if a.err == nil {
			a.commit = time.Since(written)
		}
		a.previous, a.open = nil, nil // or the chain would keep every batch alive
	}()
}

// nextStart spreads the starts of batches evenly. Batches that start together do
// the same thing at the same time, and contend for the end of each index; apart,
// one inserts while another probes or checks its foreign keys.
func (w *Writer) nextStart(open []*job) time.Time {
	now := time.Now()
	if len(open) == 0 {
		return now
	}
	// Work that took over a second was mostly a wait for someone's lock.
	gap := min(w.latestWork, time.Second) / time.Duration(w.width()) * 9 / 10
	return now.Add(max(open[len(open)-1].attempt.startAt.Add(gap).Sub(now), 0))
}

func (w *Writer) prelude(a *attempt) session.Prelude {
	settings := a.settings(a.general)
	if w.Session.Nested() {
		return session.Prelude{Settings: settings}
	}
	// If our link drops unnoticed, the server must let go of our locks soon,
	// or the retry would wait for them.
	settings = append(settings, []session.Setting{
		{Name: "idle_in_transaction_session_timeout", Value: "1min"},
		{Name: "tcp_keepalives_idle", Value: "20"}, {Name: "tcp_keepalives_interval", Value: "10"}, {Name: "tcp_keepalives_count", Value: "4"},
	}...)
	// After a deadlock the batch keeps other loads out of the table, so that
	// two of them cannot defeat each other again and again.
	return session.Prelude{Settings: settings, Script: fmt.Sprintf(
		"SELECT pg_advisory_xact_lock%s(%d, %d), pg_advisory_xact_lock(%d)",
		phrase.When(!a.conflicted, "_shared"), tableLockClass, int32(a.table.OID), a.lock)}
}

// write is the body of a batch's transaction.
func (w *Writer) write(ctx context.Context, a *attempt) error {
	if a.uses(LZ4) {
		a.took(LZ4)
	}
	started := time.Now()
	var err error
	if a.general {
		err = a.applyGeneral(ctx, w.budget(a.from))
	} else {
		err = a.applyFast(ctx)
	}
	if err != nil {
		return err
	}
	a.work += time.Since(started)
	if !a.general && int64(len(a.problems)) > w.budget(a.from) {
		return errSurprise // the load ends within this batch
	}
	return w.checkpointBatch(ctx, a)
}

// applyFast writes the batch by the fast paths, and returns when it has the turn.
func (a *attempt) applyFast(ctx context.Context) error {
	a.took(SetBased)
	if len(a.drawn) == 0 {
		a.idsDrawn()
	}
	if a.screening {
		if err := a.screen(ctx); err != nil {
			return err
		}
	}
	if err := a.applyInTurn(ctx); err != nil {
		return err
	}
	return a.applyRest(ctx)
}

// applyInTurn writes the rows that are not suspect, and returns when it has the
// turn. Keys that an open batch also has must wait for that turn.
func (a *attempt) applyInTurn(ctx context.Context) (err error) {
	var free, shared []group
	if a.keys != nil {
		free, shared = a.keys.split(a.open)
	}
	switch {
	case a.keys == nil:
		err = a.insertRows(ctx, slices.DeleteFunc(a.undecidedRows(), a.suspected))
		a.idsDrawn()
	case len(shared) > 0 && a.mayInherit && a.insertOrderShows():
		shared = a.keys.groups // its new rows must be inserted together
	default:
		free = a.unsuspected(free)
		a.assumeNew = a.assumeNew && len(free) > 0 && !a.dense(free) // a range costs next to nothing
		err = a.applyKeys(ctx, free, a.assumeNew)
		a.idsDrawn()
	}
	if err != nil {
		return err
	}
	if err := a.awaitTurn(ctx); err != nil {
		return err
	}
	defer a.idsDrawn()
	return a.applyKeys(ctx, a.unsuspected(shared), false)
}

func (a *attempt) awaitTurn(ctx context.Context) error {
	previous := a.previous
	if previous == nil {
		return nil
	}
	a.took(Parallel)
	defer func(since time.Time) { a.work -= time.Since(since) }(time.Now())
	select {
	case <-previous.done:
	default:
		if err := a.tx.Script(ctx, fmt.Sprintf("SELECT pg_advisory_xact_lock_shared(%d)", previous.lock)); err != nil {
			return err
		}
		<-previous.done // an error releases the lock too
	}
	if previous.err != nil {
		return errPredecessor
	}
	a.from = previous.to
	return nil
}
