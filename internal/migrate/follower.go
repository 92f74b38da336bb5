package migrate

import (
	"context"
	"strconv"
	"time"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/migrate/idmap"
	"github.com/pgpour/pgpour/internal/migrate/inventory"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// A follower brings one stream's table up to date with the source, by its inventory.
type follower struct {
	*stream
	run      *catchUp
	entry    *ledger.Stream
	itemizer *itemizer
	digester *digester

	index     *inventory.Index
	items     int64         // in the ledger, with those that later ones replace
	owned     int64         // rows that it had inserted when the pass began
	borrows   bool          // some of its rows are in the table as others' rows
	scanned   int64         // rows that the source has
	supply    *idmap.Supply // nil unless it renumbers
	claims    *claims       // shared by the streams of one table and key
	referrers []referrer    // found once they are needed
	position  int64         // of the latest block of items
	chunkRows int

	backlog
	// overwritten, unless nil, keeps the entries that an open transaction has replaced.
	overwritten *inventory.Index
	// chunked has the new rows of the chunk that is being put together.
	chunked map[ledger.ItemKey]bool
}

// A backlog is what a follower has yet to do.
type backlog struct {
	// pending has the source's rows, each with the reason why it failed when it was last tried.
	pending [changeKinds]queue
	// doomed counts the entries whose rows the source no longer has, and blocked has the latest reasons why they are still there.
	doomed  int64
	blocked queue
	// keyless has the rows that are bad because the inventory cannot tell them from others.
	keyless queue
}

// A changeKind says how a row is to be written.
type changeKind int

// In this order, a row makes way for the one that takes over its unique values.
const (
	changedRow   changeKind = iota
	newRow                  // which may match a stored one
	unmatchedRow            // a new row with a NULL to match on
	changeKinds
)

func (b *backlog) queues() []queue { return append([]queue{b.keyless, b.blocked}, b.pending[:]...) }

func (b *backlog) left() int64 {
	return b.doomed + b.pending[changedRow].rows + b.pending[newRow].rows + b.pending[unmatchedRow].rows
}

// claims says which of a table's rows must stay, and which must not be matched yet. Their keys are items' Targets.
type claims struct {
	// needed has the rows that stand for other source rows too.
	needed *inventory.Index
	// unsettled has, as Awaited, those that are yet to be changed or deleted. It is nil if no stream matches.
	unsettled *inventory.Index
}

func mark(x *inventory.Index, target int64, state ledger.State) {
	if x != nil {
		x.Put(&ledger.Item{Key: ledger.ItemKey{Number: target}, State: state}, false)
	}
}

func marked(x *inventory.Index, target int64) bool {
	return x != nil && x.Get(ledger.ItemKey{Number: target}).State == ledger.Awaited
}

// load reads the stream's inventory from the ledger.
func (f *follower) load(ctx context.Context) error {
	f.run.source.show(f.Name, "reading the inventory", 0, 0)
	return f.run.sess.Retry(ctx, func() error {
		f.index.Close()
		f.index, f.items, f.owned = inventory.New(), 0, 0
		if f.renumbers() {
			f.supply = idmap.NewSupply(f.entry, f.idColumn.Sequence)
		}
		if f.entry.ID == 0 { // a dry run has made it up
			return nil
		}
		return f.run.sess.PeekWith(ctx, session.Indivisible, func(tx *session.Tx) error { return f.entry.EachItem(ctx, tx, f.loadItem) })
	})
}

func (f *follower) loadItem(it *ledger.Item) {
	f.items++
	f.borrows = f.borrows || it.State.Borrows()
	if f.supply != nil && it.State != ledger.Matched && it.Target != 0 {
		f.supply.Used(it.Target)
	}
	// A row stays the migration's, though a later one had its key.
	if repeat := it.State == ledger.Merged || it.State == ledger.Skipped || it.State == ledger.Rejected; repeat && f.index.Get(it.Key).State == ledger.Inserted {
		if it.State != ledger.Merged {
			return
		}
		it.State = ledger.Inserted
	}
	if f.index.Put(it, false) == ledger.Inserted {
		f.owned--
	}
	if it.State == ledger.Inserted {
		f.owned++
	}
}

// put changes the index.
func (f *follower) put(it *ledger.Item, seen bool) {
	if f.overwritten != nil && f.overwritten.Get(it.Key).State == ledger.Unknown {
		was := f.index.Get(it.Key)
		f.overwritten.Put(&was.Item, was.Seen)
	}
	f.index.Put(it, seen)
}

// find returns the entry of the row that a reference leads to.
func (f *follower) find(id []byte) inventory.Entry {
	key := idKey(id)
	if key.Hash != 0 && f.entry.Origin != nil { // such ids are compared as numbers
		if n, err := strconv.ParseInt(string(id), 10, 64); err == nil {
			key = ledger.ItemKey{Number: n}
		}
	}
	return f.index.Get(key)
}

// A result is what a transaction has done to some of a stream's rows.
type result struct {
	items []ledger.Item
	report.Counts
}

// commit runs work in a transaction that also records its result in the ledger.
// Work is run again, with no lock held in between, whenever it meets another session's lock.
func (f *follower) commit(ctx context.Context, work func(*session.Tx) (result, error)) (done result, err error) {
	if err := f.run.indexErr(); err != nil {
		return done, err
	}
	f.position++
	sess := f.run.sess
	err = sess.Retry(ctx, func() error {
		return sess.TransactSurely(ctx, func(tx *session.Tx) error {
			err := tx.Yielding(ctx, "rows of "+f.table.String(), func(tx *session.Tx) (err error) {
				done, err = work(tx)
				return err
			})
			switch {
			case err != nil || !f.run.records:
			case len(done.items) == 0: // which may be the work of a later pass
				f.entry.Hold(tx)
			default:
				f.entry.Count(tx, done.Counts)
				f.entry.AddItems(tx, f.position, done.items)
			}
			return err
		}, func(tx *session.Tx) (bool, error) { return f.entry.HasItems(ctx, tx, f.position) })
	})
	f.items += int64(len(done.items))
	return done, err
}

// note records items that go with no change to the table.
func (f *follower) note(ctx context.Context, r result) error {
	if len(r.items) == 0 || !f.run.records {
		return nil
	}
	_, err := f.commit(ctx, func(*session.Tx) (result, error) { return r, nil })
	return err
}

const (
	firstChunkRows, mostChunkRows = 2000, 20_000
	mostChunkBytes                = 8 << 20
)

// chunkLimit returns how many rows the next transaction takes.
func (f *follower) chunkLimit() int {
	if f.chunkRows == 0 {
		f.chunkRows = firstChunkRows
	}
	if most := f.options.BatchRows; most > 0 {
		return min(f.chunkRows, most)
	}
	return f.chunkRows
}

// pace sizes the next chunk to hold its locks for as long as a batch may.
func (f *follower) pace(rows int, started time.Time) {
	if rows >= f.chunkRows {
		fits := float64(rows) * float64(f.run.sess.Limits().Work()) / float64(time.Since(started))
		f.chunkRows = min(max(int(fits), 100), mostChunkRows)
	}
}

// compact writes the inventory anew, once most of its items replace others.
func (f *follower) compact(ctx context.Context) error {
	if f.items < 2*f.index.Len()+100 {
		return nil
	}
	return f.run.sess.RetryTransact(ctx, session.Prelude{Lasting: true}, func(tx *session.Tx) error {
		f.position++
		f.entry.DropItemsBefore(tx, f.position)
		var items []ledger.Item
		flush := func() error {
			f.position++
			f.entry.AddItems(tx, f.position, items)
			items = items[:0]
			return tx.Flush(ctx)
		}
		for e := range f.index.All() {
			if items = append(items, e.Item); len(items) < mostChunkRows {
				continue
			}
			if err := flush(); err != nil {
				return err
			}
		}
		if err := f.index.Err(); err != nil {
			return err
		}
		return flush()
	})
}

func (f *follower) close() {
	f.index.Close()
	for _, q := range f.queues() {
		q.close()
	}
}
