package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/schema"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/write"
)

// inspect reads the tables' definitions and readies the ledger. Meanwhile it opens
// the connections that the load will need; wait ends that.
func (r *runner) inspect(ctx context.Context) (wait func(), err error) {
	wait = func() {}
	var look *schema.Inspection
	var first time.Duration
	var second time.Time
	// This takes two round trips: one for the definition, and one for all that needs it.
	err = r.sess.RetryPeek(ctx, func(tx *session.Tx) (err error) {
		tx.OnOpen(func() {
			// A nearby server's first answer says more about its load than about the link.
			if tx.RoundTrip >= write.Distant {
				r.pace.roundTrip = tx.RoundTrip
			}
			if r.wantsConnections() {
				wait()
				wait = r.sess.Warm(ctx, r.connections())
			}
		})
		look = new(schema.Inspection)
		if r.wantsLedger() {
			look = ledger.Schema.Look(tx)
		}
		if err := r.orderTables(ctx, tx); err != nil {
			return err
		}
		for _, t := range r.tables {
			if err := t.queueDescribe(ctx, tx); err != nil {
				return err
			}
		}
		look.ReadVersion(tx)
		for _, t := range r.tables {
			t.queueExtras(tx, look.Readable())
		}
		first, second = tx.RoundTrip, time.Now()
		return nil
	})
	if err != nil {
		return wait, err
	}
	r.pace.roundTrip = min(first, time.Since(second))
	for _, t := range r.tables {
		if t.found.empty {
			t.ids.earlier = nil // they are about to be forgotten
		}
	}
	if r.wantsLedger() {
		err = r.readyLedger(ctx, look.State())
	}
	return wait, err
}

// queueDescribe finds the table, unless it is yet to be created.
func (j *tableJob) queueDescribe(ctx context.Context, tx *session.Tx) error {
	switch err := j.found.queueDescribe(ctx, tx, j.Table); {
	case j.Evolve && !j.namesFields():
		return j.blame(errNoFields())
	case err == nil && len(j.run.tables) == 1:
		j.run.result.Table = j.found.String()
	case !errors.Is(err, catalog.ErrNoTable):
		return j.blame(err)
	case j.Create && !j.namesFields():
		return j.blame(errNoFields())
	case !j.Create:
		return j.blame(report.Failuref("table %s does not exist", j.Table).Try("check the name, or add --create to make it from the input"))
	}
	return nil
}

// queueExtras queues what planning would otherwise ask in round trips of its own.
func (j *tableJob) queueExtras(tx *session.Tx, inLedger bool) {
	j.ids = ids{}
	if j.found.Table == nil {
		return
	}
	if j.found.asksToReplicate(j.run.sess) {
		j.found.mayReplicate = write.MayReplicate(tx)
	}
	opts, err := j.found.mergeOptions(j.Options)
	if err != nil {
		return // planning tells
	}
	if column := j.run.claimedColumn(opts.Key); column != nil {
		j.ids = queueClaim(tx, j.found.Table, column, inLedger)
	}
}

// wantsConnections reports whether the load will have several batches, and may
// write them side by side.
func (r *runner) wantsConnections() bool {
	var size int64
	for _, in := range r.Inputs {
		size += in.Size()
	}
	return size > mostBytes/4 && !r.Atomic && !r.all().Replaces() && !r.LockTable && !r.pretends() && len(r.tables) == 1
}

// pretends reports whether the job must leave no trace.
func (r *runner) pretends() bool { return r.DryRun || r.explains }

// forgetIfEmpty erases the history of each table that has been emptied.
func (r *runner) forgetIfEmpty(ctx context.Context) error {
	empty := slices.DeleteFunc(slices.Clone(r.tables), func(t *tableJob) bool { return !t.found.empty })
	if len(empty) == 0 || r.pretends() {
		return nil
	}
	return r.sess.RetryTransact(ctx, session.Bookkeeping, func(tx *session.Tx) error {
		for _, t := range empty {
			ledger.Forget(tx, t.found.Table, write.EmptySQL(t.found.Table))
		}
		return nil
	})
}

// readyLedger creates or upgrades the ledger. A dry run needs none, but must
// read one that is there. A role that may not have one loads without.
func (r *runner) readyLedger(ctx context.Context, state schema.State) error {
	if state == schema.Outdated && r.DryRun && r.all().Repeatable() && !r.SkipLoaded {
		return nil // its upgrade would lock other loads out until the dry run ends
	}
	hasHistory := state != schema.Missing
	if state == schema.Outdated && !r.explains || state == schema.Missing && !r.pretends() {
		ready := ledger.Schema.Migrate
		if state == schema.Missing {
			ready = ledger.Schema.Create
		}
		err := r.sess.Retry(ctx, func() (err error) {
			state, err = ready(ctx, r.sess)
			return err
		})
		if err != nil {
			return err
		}
	}
	r.ledger = state == schema.Ready || r.explains && state != schema.Forbidden
	if state == schema.Ready && hasHistory {
		return r.forgetIfEmpty(ctx)
	}
	if r.ledger || state == schema.Missing {
		return nil
	}
	return r.sess.Peek(ctx, func(tx *session.Tx) error {
		refusal := ledger.Schema.Refusal(ctx, tx)
		switch {
		case r.SkipLoaded:
			refusal.Message += ", where --skip-loaded finds what is loaded"
			return refusal
		case state == schema.Outdated && !r.all().Repeatable():
			return refusal // it may know that these rows are loaded
		}
		r.warnings = append(r.warnings, report.Warning{Code: "no_ledger",
			Message: fmt.Sprintf("%s, so this load cannot resume and a repeat of it goes unnoticed; to allow it: %s", refusal.Message, refusal.Hint)})
		return nil
	})
}
