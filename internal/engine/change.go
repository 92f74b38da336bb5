package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

// When a table changes under a load, the load does the least that makes it right:
//
//	the rows would convert as before   it goes on under a new plan
//	they would not                     it reads the input again, from where it is committed
//	committed rows are gone            it starts over
//
// It stops where it cannot read the input again, or starting over would apply rows twice.

// mostRestarts bounds how often a load reads its input again, and starts over.
const mostRestarts = 3

const runAgain = "run the same command again"

// A lossError says that the table which has the name lacks rows that the load had committed.
type lossError struct {
	what  string
	whole bool // it has none of them
}

func (e *lossError) Error() string { return e.what + " during the load" }
func (e *lossError) Unwrap() error { return catalog.ErrChanged }

// follow reads the table again after its guard has failed, and aims at it as it is now.
func (d *destination) follow(ctx context.Context, failure error) (*write.Target, error) {
	l := d.load
	was, now := d.table, d.table
	alone := len(l.tables) == 1 // or else the others may still have their rows
	var emptied []catalog.Member
	held := slices.DeleteFunc(slices.Clone(was.Members), func(m catalog.Member) bool { return !d.written[m.OID] })
	err := l.sess.RetryPeek(ctx, func(tx *session.Tx) (err error) {
		if now.Table, err = catalog.Load(ctx, tx, d.job.Table); err != nil || now.OID != was.OID {
			return err
		}
		emptied, err = now.Emptied(ctx, tx, held)
		return err
	})
	switch {
	case errors.Is(err, catalog.ErrNoTable):
		return nil, &lossError{fmt.Sprintf("table %s was dropped or renamed", was.Table), alone}
	case err != nil:
		return nil, err
	case now.OID != was.OID:
		return nil, &lossError{fmt.Sprintf("table %s was replaced by another", was.Table), alone}
	case len(emptied) > 0:
		loss := &lossError{fmt.Sprintf("%s was truncated, detached or dropped", emptied[0].Name), alone && len(emptied) == len(held)}
		if emptied[0].OID == was.OID {
			loss.what = fmt.Sprintf("table %s was truncated", was.Table)
		}
		if err := l.entry.Disown(ctx, l.sess, loss.whole); err != nil {
			return nil, err
		}
		return nil, loss
	case now.SameAs(was.Table):
		return nil, failure // some other table is missing
	}
	now.mayReplicate = nil
	if err := now.aim(ctx, l.sess, d.job); err != nil {
		return nil, &report.Error{Message: fmt.Sprintf("%s was changed during the load: %s", was.Table, err), Err: catalog.ErrChanged}
	}
	now.target.Connections, now.target.LooksUpItself, d.table = was.target.Connections, was.target.LooksUpItself, now
	for _, c := range was.target.Key {
		if _, err := now.target.Successor(c); err != nil {
			return nil, err
		}
	}
	return now.target, nil
}

// guarded calls try, whose transaction begins with the table's guard, until that holds.
func (l *Load) guarded(ctx context.Context, try func() error) error {
	for replans := 0; ; replans++ {
		err := try()
		if !catalog.Changed(err) || replans == write.MostReplans {
			return err
		}
		changed := false
		for _, d := range l.tables {
			if _, failure := d.follow(ctx, err); failure == nil {
				changed = true
			} else if !errors.Is(failure, err) {
				return failure
			}
		}
		if !changed {
			return err
		}
	}
}

// pourAll pours, and converts the rest of the input anew whenever a column changes.
func (l *Load) pourAll(ctx context.Context) error {
	for restarts := 0; ; restarts++ {
		shaped, _ := l.Tables()
		err := l.pour(ctx)
		change, ok := errors.AsType[*write.ColumnChange](err)
		if now, _ := l.Tables(); !ok || !slices.EqualFunc(shaped, now, keptNames) || !l.job.rereads() || restarts == mostRestarts {
			return err
		}
		l.result.Warn(report.Warning{Code: "table_changed", Message: change.Error() + ", and the rest of the rows were converted to fit it"})
		l.retireWriter()
		if err := l.reread(ctx, l.checkpoint().Position); err != nil {
			return err
		}
	}
}

// keptNames reports whether a table starts with the columns that it had. With other
// names, or in another order, the fields would fill other columns.
func keptNames(was, now *catalog.Table) bool {
	return len(now.Columns) >= len(was.Columns) &&
		slices.EqualFunc(was.Columns, now.Columns[:len(was.Columns)], func(a, b *catalog.Column) bool { return a.Name == b.Name })
}

// rereads reports whether the job's inputs can be read from their start again.
func (r *runner) rereads() bool {
	return r.Feed == nil && !slices.ContainsFunc(r.Inputs, func(in source.Input) bool { return !in.Reopens() })
}

// reread reads the inputs again as far as a position, for the table as it is now.
func (l *Load) reread(ctx context.Context, position int64) error {
	r := &l.reader
	for _, d := range l.tables {
		d.shaper = nil // its warnings come again
	}
	r.open(ctx, l.inputs)
	r.mark()
	defer r.unmark()
	if err := r.Rewind(ctx); err != nil {
		return err
	}
	_, reached, err := r.SkipTo(ctx, position, nil)
	if err == nil && !reached {
		return report.Failuref("the input became shorter while it was being read")
	}
	if err == nil {
		_, err = r.Peek(ctx)
	}
	l.job.meter.enter(spec.Loading)
	return err
}

// startsOver reports whether a try that failed with err is to be followed by another.
func (r *runner) startsOver(err error) bool {
	loss, ok := errors.AsType[*lossError](err)
	if !ok || !loss.whole && !r.all().Repeatable() || !r.rereads() || r.Inserted != nil || r.OnReject != nil || r.restarts == mostRestarts {
		return false
	}
	r.restarts++
	r.warnings = append(r.warnings, report.Warning{Code: "table_changed", Message: loss.Error() + ", which started over"})
	for _, t := range r.tables {
		t.found, t.ids = table{}, ids{}
	}
	return true
}

// explainChange says how to go on after a change that stopped the load.
func (r *runner) explainChange(err error) error {
	loss, lost := errors.AsType[*lossError](err)
	_, altered := errors.AsType[*write.ColumnChange](err)
	if !lost && !altered {
		return err
	}
	e := &report.Error{Message: err.Error(), Err: err, Hint: runAgain}
	if !r.all().Repeatable() && !r.oneTx() && r.result.Read > 0 && (altered || !loss.whole) {
		e.Hint = "a rerun that cannot tell which rows the table has is refused; delete them, and add --reload"
	}
	return e
}
