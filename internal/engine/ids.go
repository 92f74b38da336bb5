package engine

import (
	"context"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/sequence"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/write"
)

// ids keeps a load's claim in the ledger until the load is finished, so that a rerun
// too knows which rows the application has added since.
type ids struct {
	write.IDs
	earlier map[uint64][]int64 // the claims of the table's unfinished loads, by head
	entry   *ledger.Claim      // nil until the load's first row is known
	needed  bool               // the input has ids that are new since the load began
}

// claim notes where the key's sequence stands, before the input is read, unless inspect has.
func (l *Load) claim(ctx context.Context) error {
	job, column := l.job, l.job.claimedColumn(l.table.target.Key)
	if column == nil || job.ids.Claim != nil {
		return nil
	}
	var claimed ids
	err := l.sess.RetryPeek(ctx, func(tx *session.Tx) error {
		claimed = queueClaim(tx, l.table.Table, column, job.ledger)
		return nil
	})
	if err == nil {
		job.ids.Claim, job.ids.earlier = claimed.Claim, claimed.earlier
	}
	return err
}

// claimedColumn returns the column of a key whose ids the job must claim, or nil.
func (r *runner) claimedColumn(key []*catalog.Column) *catalog.Column {
	at := slices.IndexFunc(key, func(c *catalog.Column) bool { return c.Sequence != nil && c.Sequence.CanRead && c.CanSelect })
	if at < 0 || r.pretends() {
		return nil
	}
	return key[at]
}

// queueClaim returns ids that are filled in once the queued queries are answered.
func queueClaim(tx *session.Tx, t *catalog.Table, column *catalog.Column, inLedger bool) (claimed ids) {
	claimed.Claim = sequence.NewClaim(tx, t, column)
	if inLedger {
		claimed.earlier = ledger.Claims(tx, t.OID)
	}
	return claimed
}

// recallClaim takes up the claim of an unfinished load that had the same first row.
// Whatever the options, those of a Feed count as one, since its first row varies.
func (l *Load) recallClaim() {
	ids := &l.job.ids
	ids.Keep = func(ctx context.Context) error {
		ids.needed = true
		if l.sess.Nested() {
			return nil // it matters only once the transaction is rolled back
		}
		return l.job.keepClaim(ctx)
	}
	if ids.Claim == nil || ids.entry != nil {
		return
	}
	ids.entry = &ledger.Claim{Target: l.table.OID}
	if l.job.Feed == nil {
		ids.entry.Head = l.reader.head
	}
	if ids.entry.Bounds = ids.earlier[ids.entry.Head]; ids.entry.Bounds != nil && !l.job.Reload {
		ids.Claim.Restore(ids.entry.Bounds)
	}
}

// keepClaim brings the ledger's copy of the claim up to date.
func (r *runner) keepClaim(ctx context.Context) error {
	if !r.ids.needed || !r.ledger || slices.Equal(r.ids.entry.Bounds, r.ids.Claim.Bounds()) {
		return nil
	}
	entry := *r.ids.entry
	entry.Bounds = r.ids.Claim.Bounds()
	err := r.sess.RetryTransact(ctx, session.Bookkeeping, func(tx *session.Tx) error {
		entry.Store(tx)
		return nil
	})
	if err == nil {
		*r.ids.entry = entry
	}
	return err
}

// leaveClaim is keepClaim for a load that has failed, and may have been interrupted.
func (r *runner) leaveClaim(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = r.keepClaim(ctx) // the load's own error matters more
}

// dropClaim is a part of the transaction that finishes the load.
func (r *runner) dropClaim(tx *session.Tx) {
	if r.ids.entry != nil && r.ids.entry.Bounds != nil {
		r.ids.entry.Drop(tx)
	}
}

// passAllIDs reads files whose first rows bring new ids to their end, and moves the
// sequences past all of those. Batch by batch, the application would soon draw one
// that a later row has.
func (l *Load) passAllIDs(ctx context.Context, first *record.Batch) error {
	job, r, position := l.job, &l.reader, first.Start
	limit := job.limit(r.drafts)
	onlyBatch := len(first.Rows) < limit.Rows && r.stream.Size() < int64(limit.Bytes)
	if !job.rereads() || onlyBatch || slices.ContainsFunc(l.inputs, func(in source.Input) bool { return source.Path(in) == "" }) {
		return nil
	}
	plan, err := l.table.target.Plan(first.Layout)
	if err != nil || r.next.PendsIDs() {
		return err
	}
	var reaches []*write.Reach
	err = l.sess.Retry(ctx, func() (err error) {
		reaches, err = job.ids.Reaches(ctx, l.sess, plan, first)
		return err
	})
	if err != nil || !slices.ContainsFunc(reaches, (*write.Reach).Ahead) {
		return err
	}
	for {
		draft, _ := r.read(ctx, job.limit(fullSize)) // an error comes again, after the rows before it
		if draft == nil || draft.PendsIDs() {
			break
		}
		for _, reach := range reaches {
			reach.Add(draft.Batch)
		}
		draft.Release()
	}
	if err := l.sess.Retry(ctx, func() error { return job.ids.Pass(ctx, l.sess, l.table.Table, reaches) }); err != nil {
		return err
	}
	if job.ids.Claim != nil {
		if err := job.ids.Keep(ctx); err != nil {
			return err
		}
	}
	return l.reread(ctx, position)
}
