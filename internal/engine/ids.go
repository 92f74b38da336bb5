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
func (d *destination) claim(ctx context.Context) error {
	job, column := d.job, d.job.run.claimedColumn(d.table.target.Key)
	if column == nil || job.ids.Claim != nil {
		return nil
	}
	var claimed ids
	err := d.load.sess.RetryPeek(ctx, func(tx *session.Tx) error {
		claimed = queueClaim(tx, d.table.Table, column, job.run.ledger)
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
func (d *destination) recallClaim() {
	l, ids := d.load, &d.job.ids
	ids.Keep = func(ctx context.Context) error {
		ids.needed = true
		if l.sess.Nested() {
			return nil // it matters only once the transaction is rolled back
		}
		return d.job.keepClaim(ctx)
	}
	if ids.Claim == nil || ids.entry != nil {
		return
	}
	ids.entry = &ledger.Claim{Target: d.table.OID}
	if l.job.Feed == nil {
		ids.entry.Head = l.reader.head
	}
	if ids.entry.Bounds = ids.earlier[ids.entry.Head]; ids.entry.Bounds != nil && !l.job.Reload {
		ids.Claim.Restore(ids.entry.Bounds)
	}
}

// keepClaim brings the ledger's copy of the claim up to date.
func (j *tableJob) keepClaim(ctx context.Context) error {
	if !j.ids.needed || !j.run.ledger || slices.Equal(j.ids.entry.Bounds, j.ids.Claim.Bounds()) {
		return nil
	}
	entry := *j.ids.entry
	entry.Bounds = j.ids.Claim.Bounds()
	err := j.run.sess.RetryTransact(ctx, session.Bookkeeping, func(tx *session.Tx) error {
		entry.Store(tx)
		return nil
	})
	if err == nil {
		*j.ids.entry = entry
	}
	return err
}

// leaveClaim is keepClaim for a load that has failed, and may have been interrupted.
func (r *runner) leaveClaim(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	for _, t := range r.tables {
		_ = t.keepClaim(ctx) // the load's own error matters more
	}
}

// dropClaim is a part of the transaction that finishes the load.
func (j *tableJob) dropClaim(tx *session.Tx) {
	if j.ids.entry != nil && j.ids.entry.Bounds != nil {
		j.ids.entry.Drop(tx)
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
	reaches := make([][]*write.Reach, len(l.tables))
	err := l.each(func(d *destination) (err error) {
		if rows := d.rowsOf(first); rows != nil && !r.next.PendsIDs() {
			reaches[d.place], err = d.reaches(ctx, rows)
		}
		return err
	})
	if err != nil || !slices.ContainsFunc(slices.Concat(reaches...), (*write.Reach).Ahead) {
		return err
	}
	for {
		draft, _ := r.read(ctx, job.limit(fullSize)) // an error comes again, after the rows before it
		if draft == nil || draft.PendsIDs() {
			break
		}
		for _, d := range l.tables {
			for _, reach := range reaches[d.place] {
				if rows := d.rowsOf(draft.Batch); rows != nil {
					reach.Add(rows)
				}
			}
		}
		draft.Release()
	}
	if err := l.each(func(d *destination) error { return d.pass(ctx, reaches[d.place]) }); err != nil {
		return err
	}
	return l.reread(ctx, position)
}

// reaches returns how far the ids of some rows go.
func (d *destination) reaches(ctx context.Context, rows *record.Batch) (reaches []*write.Reach, err error) {
	plan, err := d.table.target.Plan(rows.Layout)
	if err != nil {
		return nil, err
	}
	err = d.load.sess.Retry(ctx, func() (err error) {
		reaches, err = d.job.ids.Reaches(ctx, d.load.sess, plan, rows)
		return err
	})
	return reaches, err
}

// pass moves the table's sequences as far as the reaches.
func (d *destination) pass(ctx context.Context, reaches []*write.Reach) error {
	sess, ids := d.load.sess, &d.job.ids
	err := sess.Retry(ctx, func() error { return ids.Pass(ctx, sess, d.table.Table, reaches) })
	if err != nil || ids.Claim == nil || len(reaches) == 0 {
		return err
	}
	return ids.Keep(ctx)
}
