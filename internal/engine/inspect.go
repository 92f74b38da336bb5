package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/schema"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/write"
)

// inspect reads the table's definition and readies the ledger. Meanwhile it opens
// the connections that the load will need; wait ends that.
func (r *runner) inspect(ctx context.Context) (wait func(), err error) {
	wait = func() {}
	var look *schema.Inspection
	var claimed ids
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
		look, claimed = new(schema.Inspection), ids{}
		if r.wantsLedger() {
			look = ledger.Schema.Look(tx)
		}
		switch err = r.found.queueDescribe(ctx, tx, r.Table); {
		case err == nil:
			r.result.Table = r.found.String()
		case !errors.Is(err, catalog.ErrNoTable):
			return err
		case !r.Create:
			return report.Failuref("table %s does not exist", r.Table).Try("check the name, or add --create to make it from the input")
		}
		look.ReadVersion(tx)
		if r.found.Table != nil {
			claimed = r.queueExtras(tx, look.Readable())
		}
		first, second = tx.RoundTrip, time.Now()
		return nil
	})
	if err != nil {
		return wait, err
	}
	r.pace.roundTrip, r.ids = min(first, time.Since(second)), claimed
	if r.found.empty {
		r.ids.earlier = nil // they are about to be forgotten
	}
	if r.wantsLedger() {
		err = r.readyLedger(ctx, look.State())
	}
	return wait, err
}

// queueExtras queues what planning would otherwise ask in round trips of its own.
func (r *runner) queueExtras(tx *session.Tx, inLedger bool) (claimed ids) {
	if r.found.asksToReplicate(r.sess) {
		r.found.mayReplicate = write.MayReplicate(tx)
	}
	opts, err := r.found.mergeOptions(r.Options)
	if err != nil {
		return claimed // planning tells
	}
	if column := r.claimedColumn(opts.Key); column != nil {
		claimed = queueClaim(tx, r.found.Table, column, inLedger)
	}
	return claimed
}

// wantsConnections reports whether the load will have several batches, and may
// write them side by side.
func (r *runner) wantsConnections() bool {
	var size int64
	for _, in := range r.Inputs {
		size += in.Size()
	}
	return size > mostBytes/4 && !r.Atomic && !r.Replace && !r.LockTable && !r.pretends()
}

// pretends reports whether the job must leave no trace.
func (r *runner) pretends() bool { return r.DryRun || r.explains }

// forgetIfEmpty erases the history of a table that has been emptied.
func (r *runner) forgetIfEmpty(ctx context.Context) error {
	if !r.found.empty || r.pretends() {
		return nil
	}
	return r.sess.RetryTransact(ctx, session.Bookkeeping, func(tx *session.Tx) error {
		ledger.Forget(tx, r.found.OID, write.EmptySQL(r.found.Table))
		return nil
	})
}

// readyLedger creates or upgrades the ledger. A dry run needs none, but must
// read one that is there. A role that may not have one loads without.
func (r *runner) readyLedger(ctx context.Context, state schema.State) error {
	if state == schema.Outdated && r.DryRun && r.Repeatable() && !r.SkipLoaded {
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
		case state == schema.Outdated && !r.Repeatable():
			return refusal // it may know that these rows are loaded
		}
		r.warnings = append(r.warnings, report.Warning{Code: "no_ledger",
			Message: fmt.Sprintf("%s, so this load cannot resume and a repeat of it goes unnoticed; to allow it: %s", refusal.Message, refusal.Hint)})
		return nil
	})
}
