package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/write"
)

// ErrAlreadyLoaded is wrapped by the refusal of a load that would store rows,
// or apply --on-update to them, a second time.
var ErrAlreadyLoaded = errors.New("already loaded")

// findStart decides whether the load resumes, starts afresh or is refused. It
// returns the first draft to write, or nil if there is none.
func (l *load) findStart(ctx context.Context) (*shape.Draft, error) {
	beginning := l.stream.Mark()
	defer func() { l.stream.Release(beginning) }()
	if err := l.startShaping(ctx); err != nil {
		return nil, err
	}
	first, err := l.next(ctx, l.limit(0))
	if err != nil || first == nil || !l.hasLedger || l.Explain {
		return first, err
	}
	if _, err := l.target.Plan(first.Layout); err != nil {
		return nil, err // a missing right leaves no run behind
	}
	l.identity = ledger.Load{Target: l.table.OID, TargetName: l.table.String(), Settings: l.settings(), Head: first.Rows[0].Digest}
	for _, in := range l.inputs {
		l.identity.Inputs = append(l.identity.Inputs, in.Name())
	}

	// Checking earlier runs takes long, so it is done without the lock. A run
	// that appears meanwhile is checked in its turn.
	var checked []*ledger.Run
	var continued *ledger.Run
	for {
		unchecked, err := l.startRun(ctx, checked, continued)
		if err != nil || len(unchecked) == 0 {
			return first, err
		}
		checked = unchecked
		if continued, err = l.findPrefix(ctx, &beginning, checked); err != nil {
			return nil, err
		}
		if first, err = l.next(ctx, l.limit(0)); err != nil && continued == nil {
			return nil, err
		}
		switch {
		case continued == nil:
			err = l.refuseOverlap(checked)
		case !continued.Finished:
			l.resume(continued)
			return first, cmp.Or(err, l.refuseLoadedFiles())
		case first == nil && err == nil:
			err = alreadyLoaded("this input was loaded into %s on %s", l.table, continued.Updated.Format(time.DateTime))
		}
		if err != nil {
			return nil, err
		}
	}
}

func (l *load) startShaping(ctx context.Context) (err error) {
	if l.deletesMissing() {
		if l.keys != nil {
			_ = l.keys.Close() // a temporary file
		}
		if l.keys, err = write.NewInputKeys(); err != nil {
			return err
		}
	}
	err = l.sess.Retry(ctx, func() (err error) {
		l.shaper, err = shape.New(ctx, l.sess, l.table, l.stream, l.shapeOptions())
		return err
	})
	if err == nil && l.shaper.ReadsTarget() {
		l.target.Connections = 1 // each batch's lookups must see the batch before it
	}
	return err
}

// startRun starts a new run, unless the ledger has related ones that are not
// among those checked: then it returns all the related ones. The new run goes
// on from the end of grown, a finished run of the input's first part, if any.
func (l *load) startRun(ctx context.Context, checked []*ledger.Run, grown *ledger.Run) (related []*ledger.Run, err error) {
	l.from = ledger.Checkpoint{}
	if grown != nil {
		l.from = ledger.Checkpoint{Position: grown.Position, Digest: grown.Digest, Witness: grown.Witness, InputsBegun: grown.InputsBegun}
	}
	l.result.Read, l.result.Resumed = l.from.Position, l.from.Position
	afresh := l.Reload || l.replacesAll()
	start := func(tx *session.Tx) (err error) {
		if related = nil; !l.DryRun {
			err = l.identity.Lock(ctx, tx)
		}
		if err == nil && !(l.DryRun && l.empty) {
			related, err = l.identity.Related(ctx, tx, !l.repeatable())
		}
		isNew := func(r *ledger.Run) bool {
			return !slices.ContainsFunc(checked, func(c *ledger.Run) bool { return c.ID == r.ID })
		}
		if err != nil || !afresh && slices.ContainsFunc(related, isNew) {
			return err
		}
		var replaced []int64
		for _, r := range related {
			if grown != nil && r.ID == grown.ID || !r.Finished && l.overlaps(r) {
				replaced = append(replaced, r.ID)
			}
		}
		related = nil
		if err := l.refuseLoadedFiles(); err != nil || l.DryRun {
			return err
		}
		if l.replacesAll() && l.Deletion.Where == "" {
			if err := ledger.Forget(ctx, tx, l.table.OID, "true"); err != nil {
				return err
			}
		}
		if l.run, err = l.identity.Start(ctx, tx, replaced); err != nil || grown == nil {
			return err
		}
		return l.run.Advance(ctx, tx, 0, l.from)
	}
	err = l.sess.Retry(ctx, func() error { return l.sess.Transact(ctx, start) })
	return related, err
}

func (l *load) resume(run *ledger.Run) {
	l.from = run.Checkpoint
	l.result.Read, l.result.Resumed, l.result.RejectedEarlier = run.Position, run.Position, run.Counts.Rejected
	if !l.DryRun {
		l.run = run
	}
}

// overlaps reports whether run had begun one of this load's inputs. A pipe's
// name says nothing, so there it goes by the first row.
func (l *load) overlaps(run *ledger.Run) bool {
	return slices.ContainsFunc(l.inputs, func(in source.Input) bool {
		return slices.Contains(run.Inputs[:min(max(run.InputsBegun, 1), len(run.Inputs))], in.Name()) &&
			(in.Reopens() || !run.Finished && run.Head == l.identity.Head)
	})
}

// refuseOverlap refuses to start over where that would apply rows twice.
func (l *load) refuseOverlap(runs []*ledger.Run) error {
	for _, run := range runs {
		if c := run.Counts; !l.repeatable() && l.overlaps(run) && c.Inserted+c.Updated > 0 {
			return alreadyLoaded("a load of %s on %s put %d rows into %s, but those rows, the options or the table have changed since",
				run.Inputs[0], run.Updated.Format(time.DateTime), c.Inserted+c.Updated, l.table)
		}
	}
	return nil
}

func alreadyLoaded(format string, args ...any) *report.Error {
	return &report.Error{
		Message: fmt.Sprintf(format, args...) + "; with no --key, or with --on-update, loading a row again applies it twice",
		Hint:    "if that is what you want, add --reload",
		Err:     ErrAlreadyLoaded,
	}
}
