package pipeline

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/schema"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/write"
)

// A load is the state of one run of the pipeline.
type load struct {
	Config
	sess     *session.Session
	capacity int // how many connections the load could have
	inputs   []source.Input
	meter    *meter
	pace     *pace
	warmed   func() // waits for the connections that were opened ahead, if any
	result   Result

	feeder *feeder // in place of inputs
	stays  bool    // a dry run leaves the rollback to the caller

	table     *catalog.Table // nil until it exists
	empty     bool           // it had no rows
	hasLedger bool

	stream  *source.Stream
	shaper  *shape.Shaper
	target  *write.Target
	keys    *write.InputKeys // of all rows so far, when missing ones are to be deleted
	rebuild write.Rebuild
	sampled [write.Updated + 1]int // changes in the result, by verdict

	identity   ledger.Load
	run        *ledger.Run       // nil without a ledger
	from       record.Checkpoint // what earlier runs committed
	loaded     []int             // inputs that were loaded whole before, with these settings
	passedOver bool              // --skip-loaded left some rows out
}

// Run loads the inputs. The result is meaningful after an error too.
func Run(ctx context.Context, sess *session.Session, inputs []source.Input, cfg Config) (Result, error) {
	return (&load{Config: cfg, sess: sess, capacity: sess.Capacity(), inputs: inputs}).execute(ctx)
}

func (l *load) execute(ctx context.Context) (Result, error) {
	l.result = NewResult(l.Config)
	if err := l.Check(); err != nil {
		return l.result, err
	}
	started := time.Now()
	l.meter = startMeter(l.Progress)
	defer l.meter.stop()

	err := l.survey(ctx)
	if l.warmed != nil {
		defer l.warmed()
	}
	switch {
	case err != nil:
	case l.DryRun || l.Explain:
		err = l.rehearse(ctx)
	case l.oneTx():
		err = l.pourWhole(ctx)
	default:
		err = l.pour(ctx)
	}
	if err != nil && ctx.Err() != nil && !errors.Is(err, session.ErrInDoubt) {
		err = ctx.Err() // whatever else went wrong follows from it
	}
	l.result.Took(time.Since(started))
	return l.result, err
}

// oneTx reports whether the load must be all or nothing. Without a ledger, a
// part of a load that cannot be repeated could never be completed.
func (l *load) oneTx() bool {
	return l.Atomic || l.Replace || l.LockTable || l.DryRun || l.sess.Callers() || l.wantsLedger() && !l.hasLedger && !l.repeatable()
}

// survey reads the table's definition and readies the ledger.
func (l *load) survey(ctx context.Context) error {
	l.pace = new(pace)
	if err := l.setRejectsApart(); err != nil {
		return err
	}
	state := schema.Missing
	err := l.sess.TransactWith(ctx, session.Bookkeeping, func(tx *session.Tx) (err error) {
		l.pace.roundTrip = tx.RoundTrip
		if l.wantsConnections() {
			l.warmed = l.sess.Warm(ctx, Connections(l.Connections))
		}
		if err = l.describe(ctx, tx); errors.Is(err, catalog.ErrNoTable) {
			if !l.Create {
				return report.Failuref("table %s does not exist", l.Table).Try("check the name, or add --create to make it from the input")
			}
		} else if err != nil {
			return err
		}
		if !l.wantsLedger() {
			return nil
		}
		if state, err = ledger.Schema.Inspect(ctx, tx); err != nil || state != schema.Ready {
			return err
		}
		return l.forgetIfEmpty(ctx, tx)
	})
	if err != nil || !l.wantsLedger() {
		return err
	}
	if state == schema.Missing && !l.DryRun && !l.Explain {
		err = l.sess.Retry(ctx, func() (err error) {
			if state, err = ledger.Schema.Migrate(ctx, l.sess); err != nil || state != schema.Ready || !l.empty {
				return err
			}
			return l.sess.TransactWith(ctx, session.Bookkeeping, func(tx *session.Tx) error { return l.forgetIfEmpty(ctx, tx) })
		})
	}
	l.hasLedger = state == schema.Ready || l.Explain && state == schema.Missing
	if err != nil || state != schema.Forbidden {
		return err
	}
	return l.doWithoutLedger(ctx)
}

// wantsConnections reports whether the load will have several batches, and may
// write them side by side. Other front ends manage their own pools.
func (l *load) wantsConnections() bool {
	var size int64
	for _, in := range l.inputs {
		size += in.Size()
	}
	return size > mostBytes/4 && l.wantsLedger() && !l.Atomic && !l.Replace && !l.LockTable && !l.DryRun && !l.Explain
}

// forgetIfEmpty erases the history of a table that has been emptied.
func (l *load) forgetIfEmpty(ctx context.Context, tx *session.Tx) error {
	if !l.empty || l.DryRun || l.Explain {
		return nil
	}
	return ledger.Forget(ctx, tx, l.table.OID, write.EmptySQL(l.table))
}

// wantsLedger reports whether it falls to us to know what is loaded, and not to
// a front end or to whoever owns the transaction.
func (l *load) wantsLedger() bool { return !l.OwnLedger && !l.sess.Callers() }

func (l *load) describe(ctx context.Context, tx *session.Tx) (err error) {
	table, err := catalog.Load(ctx, tx, l.Table)
	if err != nil {
		return err
	}
	l.table, l.result.Table = table, table.String()
	l.empty, err = write.IsEmpty(ctx, tx, table)
	return err
}

func (l *load) doWithoutLedger(ctx context.Context) error {
	return l.sess.Peek(ctx, func(tx *session.Tx) error {
		refusal := ledger.Schema.Refusal(ctx, tx)
		if l.SkipLoaded {
			refusal.Message += ", where --skip-loaded finds what is loaded"
			return refusal
		}
		l.warn("no_ledger", "%s, so this load cannot resume and a repeat of it goes unnoticed; to allow it: %s", refusal.Message, refusal.Hint)
		return nil
	})
}

func (l *load) warn(code, format string, args ...any) {
	l.result.Warn(report.Warning{Code: code, Message: fmt.Sprintf(format, args...)})
}

// within returns a copy of l that works inside tx.
func (l *load) within(tx *session.Tx) *load {
	inner := *l
	inner.sess = tx.Session()
	inner.result.Warnings = append([]report.Warning{}, l.result.Warnings...)
	return &inner
}

// pourWhole runs the load in one transaction, and again after a lost
// connection if the input can be read again.
func (l *load) pourWhole(ctx context.Context) error {
	again := l.Inserted == nil && l.feeder == nil
	for _, in := range l.inputs {
		again = again && in.Reopens()
	}
	for retries := session.Retries(0); ; {
		inner := l
		err := l.sess.TransactSurely(ctx, func(tx *session.Tx) error {
			inner = l.within(tx)
			return inner.pour(ctx)
		}, func(tx *session.Tx) (bool, error) { return inner.finished(ctx, tx) })
		if err != nil && again {
			if err = l.sess.Pause(ctx, &retries, err); err == nil {
				continue
			}
		}
		l.result = inner.result
		if err != nil {
			l.result.Counts, l.result.Statements = report.Counts{}, nil
		}
		return err
	}
}
