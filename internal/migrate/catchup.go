package migrate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/migrate/idmap"
	"github.com/pgpour/pgpour/internal/migrate/inventory"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/sequence"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
)

// A catchUp applies to the followers' tables what the source has done since their inventories.
//
// It goes in rounds: deletions with children first, then changes and new rows with parents first. What
// fails may have waited for another row, so it is tried again while a round achieves anything. Only
// what is left then is bad. Each transaction records its rows' items, so a rerun finds the rest.
type catchUp struct {
	*migration
	sess      *session.Session // the migration's, or a transaction of it
	followers []*follower      // parents first
	claims    []*claims

	records  bool // it writes to the ledger
	releases bool // rows that cannot be deleted are left to the application
	// discard is given the queues that are of no more use.
	discard func(queue)
}

func (m *migration) newCatchUp() *catchUp {
	c := &catchUp{migration: m, sess: m.sess, discard: queue.close}
	for _, s := range m.streams {
		if f := s.follower; f != nil {
			f.run, f.entry, f.itemizer, f.digester = c, s.journal.Entry, newItemizer(s), newDigester(s)
			c.share(f)
			c.followers = append(c.followers, f)
		}
	}
	return c
}

// share gives a follower the claims of the others on its table.
func (c *catchUp) share(f *follower) {
	at := slices.IndexFunc(c.followers, func(other *follower) bool {
		return other.table.OID == f.table.OID && slices.Equal(other.key.names(), f.key.names())
	})
	if at >= 0 {
		f.claims = c.followers[at].claims
	} else {
		f.claims = &claims{needed: inventory.New()}
		c.claims = append(c.claims, f.claims)
	}
	if len(f.match) > 0 && f.claims.unsettled == nil {
		f.claims.unsettled = inventory.New()
	}
}

func (c *catchUp) close() {
	for _, shared := range c.claims {
		shared.needed.Close()
		shared.unsettled.Close()
	}
}

// indexErr returns the first failure of an index, whose answers are then wrong.
func (c *catchUp) indexErr() (err error) {
	for _, f := range c.followers {
		err = cmp.Or(err, f.index.Err(), f.overwritten.Err(), f.claims.needed.Err(), f.claims.unsettled.Err())
	}
	return err
}

// rest frees the memory of the indexes.
func (c *catchUp) rest() {
	for _, f := range c.followers {
		for _, x := range []*inventory.Index{f.index, f.overwritten, f.claims.needed, f.claims.unsettled} {
			x.Rest()
		}
	}
}

// catchUp brings the streams that have followers up to date or, in a plain rerun, makes sure that they are.
func (m *migration) catchUp(ctx context.Context) error {
	c := m.newCatchUp()
	defer c.close()
	if len(c.followers) == 0 {
		return nil
	}
	if m.applies() && !m.DryRun {
		if err := c.begin(ctx); err != nil {
			return err
		}
	}
	scans, err := c.scan(ctx)
	if err != nil {
		return err
	}
	if !m.applies() {
		return c.wantNoChange(scans)
	}
	if err := c.prepare(ctx, scans); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{c.rounds, c.untangle, c.release, c.setAside, c.end} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// begin fences any other process.
func (c *catchUp) begin(ctx context.Context) error {
	var entries []*ledger.Stream
	for _, f := range c.followers {
		f.journal.Update()
		entries = append(entries, f.entry)
	}
	c.records = true
	return c.sess.RetryTransact(ctx, session.Prelude{Lasting: true}, func(tx *session.Tx) error {
		return ledger.BeginPass(ctx, tx, c.source.Database, entries)
	})
}

func (c *catchUp) scan(ctx context.Context) (scans []*scan, err error) {
	for _, f := range c.followers {
		s := &scan{follower: f}
		if err := f.load(ctx); err != nil {
			return nil, err
		}
		f.extent.Rows = f.index.Len()
		if err := s.read(ctx, !c.Verify); err != nil {
			return nil, err
		}
		s.findDoomed()
		scans = append(scans, s)
		c.rest()
	}
	for _, f := range c.followers {
		if err := f.journal.CheckOptions(ctx); err != nil {
			return nil, err
		}
	}
	return scans, c.indexErr()
}

func (c *catchUp) wantNoChange(scans []*scan) error {
	var changes []string
	for _, s := range scans {
		if s.delta != (delta{}) {
			changes = append(changes, s.Name+" has "+s.delta.String())
		}
		s.countEarlier(s.left() + s.keyless.rows)
	}
	if changes == nil {
		return nil
	}
	return &report.Error{Message: "the source has changed since the latest catch-up: " + strings.Join(changes, "; "), Hint: journal.CatchUp, Err: journal.ErrChanged}
}

func (f *follower) countEarlier(rows int64) {
	f.result.Read, f.result.Resumed, f.result.RejectedEarlier = f.result.Read+rows, f.result.Resumed+rows, f.result.RejectedEarlier+rows
}

// prepare checks the number of deletions, and sees to the ids and the indexes that the rounds need.
func (c *catchUp) prepare(ctx context.Context, scans []*scan) error {
	if err := c.checkDeletions(scans); err != nil {
		return err
	}
	var requests []idmap.Request
	for _, s := range scans {
		if s.supply != nil && s.supply.Short(s.slotless) > 0 {
			requests = append(requests, idmap.Request{Entry: s.entry, Table: s.table, Column: s.idColumn, IDs: s.supply.Short(s.slotless)})
		}
		if c.copy != nil && s.doomed+s.pending[changedRow].rows > 0 {
			if err := c.copy.BuildRowKey(ctx, s.Name); err != nil {
				return err
			}
		}
		if slices.ContainsFunc(scans, func(other *scan) bool { return other.claims == s.claims && other.doomed > 0 }) {
			s.claimAll()
			c.rest()
		}
	}
	if err := c.reserve(ctx, requests); err != nil || len(requests) == 0 {
		return err
	}
	for _, s := range scans {
		if s.supply != nil {
			s.supply.Short(s.slotless)
		}
	}
	if !c.records {
		return nil
	}
	return c.sess.RetryTransact(ctx, session.Prelude{}, func(tx *session.Tx) error {
		for _, r := range requests {
			r.Entry.SaveIDs(tx)
		}
		return nil
	})
}

// claimAll notes the rows of others that stand for the stream's own.
func (f *follower) claimAll() {
	if !f.borrows {
		return
	}
	for e := range f.index.All() {
		if e.Seen {
			f.claim(&e.Item)
		}
	}
}

func (c *catchUp) checkDeletions(scans []*scan) error {
	var total int64
	for _, s := range scans {
		total += s.deletions
	}
	if c.maxDelete != nil && total > *c.maxDelete {
		return report.Failuref("the source has deleted %s, more than --max-delete %d; nothing was changed", phrase.Count(total, "migrated row", "migrated rows"), *c.maxDelete).
			Try("if that is right, give --max-delete %d", total)
	}
	for _, s := range scans {
		if c.maxDelete == nil && s.deletions*2 > s.owned {
			return report.Failuref("the source has deleted %d of the %s of stream %s, which is more than half; nothing was changed",
				s.deletions, phrase.Count(s.owned, "migrated row", "migrated rows"), s.Name).Try("if that is right, add --max-delete %d", total)
		}
	}
	return nil
}

func (c *catchUp) left() (rows int64) {
	for _, f := range c.followers {
		rows += f.left()
	}
	return rows
}

// rounds goes on until nothing is left, or a round achieves nothing.
func (c *catchUp) rounds(ctx context.Context) error {
	for before := int64(-1); c.left() > 0 && c.left() != before; {
		before = c.left()
		for _, f := range slices.Backward(c.followers) {
			if err := f.remove(ctx); err != nil {
				return err
			}
			c.rest()
		}
		for _, f := range c.followers {
			for kind := range changeKinds {
				if err := f.apply(ctx, kind); err != nil {
					return err
				}
			}
			c.rest()
		}
	}
	return nil
}

// release leaves to the application the rows that it holds on to, if its version is preferred.
func (c *catchUp) release(ctx context.Context) error {
	if c.releases = c.Prefer == PreferTarget; !c.releases {
		return nil
	}
	return c.rounds(ctx)
}

// end records that the streams have caught up.
func (c *catchUp) end(ctx context.Context) error {
	if err := c.indexErr(); err != nil || !c.records {
		return err
	}
	for _, f := range c.followers {
		if err := cmp.Or(f.compact(ctx), c.passCounter(ctx, f)); err != nil {
			return err
		}
		c.rest()
	}
	return c.sess.RetryTransact(ctx, session.Prelude{}, func(tx *session.Tx) error {
		for _, f := range c.followers {
			f.entry.EndPass(tx)
			if f.journal.Fresh() { // as an empty table's is each time
				ledger.Prune(tx, f.table.OID, ledger.OfStream)
			}
		}
		return nil
	})
}

// passCounter moves a copy's sequence past the source's counter, which deleted rows have moved too.
func (c *catchUp) passCounter(ctx context.Context, f *follower) error {
	if c.copy == nil {
		return nil
	}
	name, last := c.copy.Counter(f.Name)
	at := slices.IndexFunc(f.table.Columns, func(column *catalog.Column) bool { return column.Name == name && column.Sequence != nil })
	if at < 0 || last == 0 {
		return nil
	}
	f.run.source.show(f.Name, spec.Finishing, 0, 0)
	err := c.sess.Retry(ctx, func() error {
		_, err := sequence.Advance(ctx, c.sess, f.table.Columns[at].Sequence, last)
		return err
	})
	if err != nil {
		return fmt.Errorf("move the sequence of %s: %w", f.table, err)
	}
	return nil
}
