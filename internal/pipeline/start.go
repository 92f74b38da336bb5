package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/rejects"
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
	l.identify(first.Batch)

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
			err = l.refuseOverlap(checked, first)
		case !continued.Finished:
			if l.resume(continued); !continued.Reload {
				err = cmp.Or(err, l.refuseLoadedFiles())
			}
			return first, err
		case first == nil && err == nil:
			err = alreadyLoaded("this input was loaded into %s on %s", l.table, continued.Updated.Format(time.DateTime))
		case err == nil && !l.SkipLoaded && !l.rereads(continued):
			// It may be that input with more rows, or a new one that starts alike.
			err = alreadyLoaded("the first %d rows of this input are those that were loaded from %s into %s on %s",
				continued.Position, continued.Inputs[0], l.table, continued.Updated.Format(time.DateTime)).
				Try("--skip-loaded passes over them, and --reload loads them again")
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

// identify describes the load for the ledger, by its first batch.
func (l *load) identify(first *record.Batch) {
	const samples = 8
	id := ledger.Load{Target: l.table.OID, TargetName: l.table.String(), Settings: l.settings(), Head: first.Rows[0].Digest, Reload: l.Reload, Beside: l.Beside}
	for _, in := range l.inputs {
		id.Inputs = append(id.Inputs, in.Name())
	}
	for row := 0; row < len(first.Rows) && len(id.Samples) < samples; row++ {
		if first.Bad[row] == nil {
			id.Samples = append(id.Samples, int64(xxh3.Hash(first.Tuple(row))))
		}
	}
	l.identity = id
}

// heeds reports whether an earlier run may be resumed, or be a reason to refuse.
// Under --reload, only a run that the same command began and could not repeat
// without harm. A replacement must write every row, whatever became of them.
func (l *load) heeds(r *ledger.Run) bool {
	if l.Reload {
		return r.Reload && !r.Finished && !l.repeatable()
	}
	return !l.Replace || !l.repeatable()
}

// startRun starts a new run, unless the ledger has one to heed that is not among
// those checked: then it returns all that are to be heeded. The new run goes on
// from the end of grown, a finished run of the input's first part, if any.
func (l *load) startRun(ctx context.Context, checked []*ledger.Run, grown *ledger.Run) (heeded []*ledger.Run, err error) {
	if l.from, err = l.firstCheckpoint(grown); err != nil {
		return nil, err
	}
	l.result.Read, l.result.Resumed = l.from.Position, l.from.Position
	lock := l.identity.Lock()
	if l.DryRun {
		lock = session.Prelude{}
	}
	start := func(tx *session.Tx) error {
		related, err := l.identity.Related(ctx, tx, !l.repeatable())
		if err != nil || l.DryRun && l.empty {
			return err // an empty table has no history, though a dry run has not erased it
		}
		heeded = slices.DeleteFunc(slices.Clone(related), func(r *ledger.Run) bool { return !l.heeds(r) })
		if slices.ContainsFunc(heeded, func(r *ledger.Run) bool {
			return !slices.ContainsFunc(checked, func(c *ledger.Run) bool { return c.ID == r.ID })
		}) {
			return nil
		}
		heeded = nil
		if err := l.refuseLoadedFiles(); err != nil || l.DryRun {
			return err
		}
		return l.recordRun(ctx, tx, related, grown)
	}
	err = l.sess.Retry(ctx, func() error { return l.sess.TransactWith(ctx, lock, start) })
	return heeded, err
}

// firstCheckpoint returns where a new run starts. Rows that were rejected from
// the part of the input that it does not read stay in the rejects file.
func (l *load) firstCheckpoint(grown *ledger.Run) (from record.Checkpoint, err error) {
	if grown != nil {
		from = record.Checkpoint{Position: grown.Position, Digest: grown.Digest, Witness: grown.Witness, InputsBegun: grown.InputsBegun}
	}
	if l.Rejects != "" && (grown != nil || l.passedOver) {
		from.RejectsSize, from.RejectsSum, err = rejects.Measure(l.Rejects)
	}
	return from, err
}

// recordRun adds the run to the ledger, in place of those that it supersedes.
func (l *load) recordRun(ctx context.Context, tx *session.Tx, related []*ledger.Run, grown *ledger.Run) (err error) {
	var replaced []int64
	for _, r := range related {
		if grown != nil && r.ID == grown.ID || (!r.Finished || l.Reload) && l.overlaps(r) || l.Reload && r.Head == l.identity.Head {
			replaced = append(replaced, r.ID)
		}
	}
	if l.replacesAll() && l.Deletion.Where == "" {
		if err := ledger.Forget(ctx, tx, l.table.OID, "true"); err != nil {
			return err
		}
	}
	if l.run, err = l.identity.Start(ctx, tx, replaced); err != nil || l.from == (record.Checkpoint{}) {
		return err
	}
	return l.run.Advance(ctx, tx, 0, l.from)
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

// rereads reports whether this load's inputs start with the files that run read.
func (l *load) rereads(run *ledger.Run) bool {
	return len(run.Inputs) <= len(l.inputs) && slices.EqualFunc(run.Inputs, l.inputs[:len(run.Inputs)],
		func(name string, in source.Input) bool { return in.Reopens() && in.Name() == name })
}

// refuseOverlap refuses to start over where that would apply rows twice.
func (l *load) refuseOverlap(runs []*ledger.Run, first *shape.Draft) error {
	if l.repeatable() || l.Reload || first == nil {
		return nil
	}
	for _, run := range runs {
		// A rejects file starts like its input if that input's first row was bad.
		sameStart := !run.Finished && run.Head == l.identity.Head && !first.Header(0).Rejects
		if applied := run.Position - run.Counts.Rejected; applied > 0 && (l.overlaps(run) || sameStart) {
			return alreadyLoaded("a load of %s on %s applied %d rows to %s, but those rows, the options or the table have changed since",
				run.Inputs[0], run.Updated.Format(time.DateTime), applied, l.table)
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
