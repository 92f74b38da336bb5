package write

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/pgpour/pgpour/internal/ledger"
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
	from     ledger.Checkpoint // where the run stands when its turn comes
	open     []*keyIndex       // the keys of the batches that are open before it
	lock     int64
	startAt  time.Time // unless its predecessor ends sooner

	begun chan struct{} // closed when the next attempt may begin
	done  chan struct{} // closed when the fields below are set

	err     error
	work    time.Duration
	waited  time.Duration // for the link and the commit
	to      ledger.Checkpoint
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
	a.spans = j.uses(RangeReadBack) && w.spanPause == 0
	a.screening = w.screenings > 0 && j.uses(Screen) && w.budget(w.checkpoint) > 0
	a.startAt = w.nextStart(open)
	for _, o := range open {
		a.previous, a.open = o.attempt, append(a.open, o.keys)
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
			a.waited = time.Since(written) + TripsPerBatch*a.tx.RoundTrip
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
	gap := w.latestWork / time.Duration(w.width()) * 9 / 10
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
		when(!a.conflicted, "_shared"), tableLockClass, int32(a.table.OID), a.lock)}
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

// budget returns how many more rows may be rejected.
func (w *Writer) budget(at ledger.Checkpoint) int64 {
	if w.Rejects == nil {
		return 0
	}
	return max(w.MaxRejects-at.Counts.Rejected, 0)
}

// applyFast writes the batch by the fast paths, and returns when it has the
// turn. Keys that an open batch also has must wait for that turn.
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
	var shared []group
	var err error
	if a.keys == nil {
		err = a.insertRows(ctx, slices.DeleteFunc(a.undecidedRows(), a.suspected))
	} else {
		var free []group
		free, shared = a.keys.split(a.open)
		free, shared = a.unsuspected(free), a.unsuspected(shared)
		a.assumeNew = a.assumeNew && len(free) > 0 && !a.dense(free) // a range costs next to nothing
		err = a.applyKeys(ctx, free, a.assumeNew)
	}
	if err != nil {
		return err
	}
	a.idsDrawn()
	if err := a.awaitTurn(ctx); err != nil {
		return err
	}
	if err := a.applyKeys(ctx, shared, false); err != nil {
		return err
	}
	return a.applyRest(ctx)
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

// checkpointBatch moves the run past the rows that were applied, and sets the
// rejected ones aside. The file is written first: what a failed commit leaves
// there lies past the size in the ledger, and is overwritten.
func (w *Writer) checkpointBatch(ctx context.Context, a *attempt) error {
	b, budget := a.batch, w.budget(a.from)
	a.to, a.applied = a.from, len(b.Rows)
	var bad []*record.Record
	for row, v := range a.verdicts {
		if v == Rejected {
			if budget--; budget < 0 {
				a.applied, a.stop = row, a.problems[row]
				break
			}
			original := b.Original(row)
			original.Bad = a.problems[row]
			bad = append(bad, original)
		}
		if !count(&a.to.Counts, v) {
			return fmt.Errorf("row %d of a batch was left without a verdict", row)
		}
		if v <= Stale {
			a.to.Witness = b.Start + int64(row) + 1
		}
	}
	if last := a.applied - 1; last >= 0 {
		a.to.Position, a.to.Digest, a.to.InputsBegun = b.Start+int64(a.applied), b.Rows[last].Digest, b.Header(last).Input+1
	}
	a.to.Counts.Read = a.to.Position
	var rejects []byte
	if len(bad) > 0 {
		rejects = w.Rejects.Render(bad, a.from.RejectsSize)
	}
	a.to.RejectsSize += int64(len(rejects))
	a.to.RejectsSum = crc32.Update(a.to.RejectsSum, crc32.IEEETable, rejects)

	if a.farIDs {
		if err := a.passFarIDs(ctx, a.applied); err != nil {
			return err
		}
	}
	if w.Run != nil {
		if err := w.Run.Advance(ctx, a.tx, b.Start, a.to); err != nil {
			return err
		}
	}
	if len(rejects) > 0 {
		if err := w.Rejects.Store(rejects, a.from.RejectsSize); err != nil {
			return err
		}
	}
	if w.Committing == nil {
		return nil
	}
	return w.Committing(ctx, a.tx, a.outcome())
}

func (a *attempt) outcome() Outcome {
	return Outcome{
		Plan: a.Plan, Batch: a.batch, Verdicts: a.verdicts[:a.applied], Problems: a.problems,
		InsertedKeys: a.insertedKeys, Checkpoint: a.to, Work: a.work, RoundTrip: a.tx.RoundTrip,
	}
}

// count adds one to the count of v. It reports whether v is a final verdict.
func count(c *report.Counts, v Verdict) bool {
	switch v {
	case Inserted:
		c.Inserted++
	case Updated:
		c.Updated++
	case Unchanged:
		c.Unchanged++
	case Stale:
		c.Stale++
	case Skipped:
		c.Skipped++
	case Rejected:
		c.Rejected++
	default:
		return false
	}
	return true
}
