package journal

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/rejects"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

// Files is the journal of files, pipes, queries and Go values. A load resumes a
// run whose options that merge are the same, and whose committed rows are its own
// first rows once converted. That covers the options which show in the values.
type Files struct {
	None
	// Beside names the other inputs of a load that is split into a run for each.
	// However alike their rows are, this run neither resumes nor repeats theirs.
	// A file that was loaded under one of those names before BesideSince, by the
	// server's clock, is not of this load: it may have been renamed since.
	Beside      []string
	BesideSince time.Time

	load     Load
	inputs   selection
	identity ledger.Load
	entry    Entry
}

// Traits asks for the ledger.
func (*Files) Traits() Traits { return Traits{Ledger: true, Resumes: true, EndsWithRows: true} }

// Start reads as many rows as it takes to tell whether they were loaded before.
func (f *Files) Start(ctx context.Context, l Load, in Input) (Entry, error) {
	f.load, f.entry, f.identity = l, Entry{}, ledger.Load{}
	err := f.findStart(ctx, in)
	if err == nil && l.Rejects != "" {
		err = f.findOutdatedRejects(ctx)
	}
	return f.entry, err
}

func (f *Files) findStart(ctx context.Context, in Input) error {
	if !f.load.Ledger {
		return nil
	}
	first, err := in.Peek(ctx)
	if first == nil {
		return err
	}
	f.identify(first)
	if err := f.startIfFirst(ctx); err != nil || f.entry.Recorded() {
		return err
	}

	// Checking earlier runs takes long, so it is done without the lock. A run
	// that appears meanwhile is checked in its turn.
	var checked []*ledger.Run
	var prefix *ledger.Run
	for {
		if checked, err = f.startRun(ctx, checked, prefix); err != nil || len(checked) == 0 {
			return err
		}
		if prefix, err = f.findPrefix(ctx, in, checked); err != nil {
			return err
		}
		if prefix != nil && !prefix.Finished {
			return f.resume(ctx, prefix)
		}
		next, err := in.Peek(ctx)
		if err == nil {
			err = f.refuseRepeat(checked, prefix, next)
		}
		if err != nil {
			return err
		}
	}
}

// startIfFirst is the usual case in one round trip: no earlier run bears on this one.
func (f *Files) startIfFirst(ctx context.Context) error {
	l := f.load
	if l.DryRun || slices.ContainsFunc(l.Tables, spec.Options.DeletesAll) || len(f.inputs.loaded) > 0 {
		return nil
	}
	var run *ledger.Run
	err := l.Session.RetryTransact(ctx, f.identity.Lock(), func(tx *session.Tx) error {
		run = nil
		f.identity.StartIfFirst(tx, !l.Repeatable(), f.inputs.begun, &run)
		return nil
	})
	if err == nil {
		f.entry.run = run
	}
	return err
}

// findPrefix passes over a finished run of other files that are still there
// unchanged, since a longer file only starts like them.
func (f *Files) findPrefix(ctx context.Context, in Input, runs []*ledger.Run) (*ledger.Run, error) {
	for {
		prefix, err := findPrefix(ctx, in, f.identity, runs)
		if prefix == nil || !prefix.Finished || f.inputs.startsWith(prefix.Inputs) || !f.inputs.kept[0].Reopens() {
			return prefix, err
		}
		if next, err := in.Peek(ctx); next == nil || !f.inputs.stillThere(ctx, f.load, prefix.Inputs) {
			return prefix, err
		}
		runs = slices.DeleteFunc(slices.Clone(runs), func(r *ledger.Run) bool { return r == prefix })
	}
}

// findOutdatedRejects finds the rows of the rejects file that this load judges again,
// or all of them if that file has itself been loaded since.
func (f *Files) findOutdatedRejects(ctx context.Context) error {
	l, state := f.load, rejects.StateOf(f.load.Rejects)
	if state.Size == 0 || f.identity.Target == 0 {
		return nil
	}
	return l.Session.RetryPeek(ctx, func(tx *session.Tx) error {
		files, err := ledger.Files(ctx, tx, l.Target.OID, []int64{state.Size}, nil, nil)
		switch {
		case err != nil:
		case slices.ContainsFunc(files, func(file *ledger.File) bool { return isAt(ctx, file, l.Rejects) }):
			f.entry.OutdatedRejects = state.Size
		case f.entry.From.Position == 0 && !f.inputs.passedOver:
			f.entry.OutdatedRejects, err = f.identity.OwnRejects(ctx, tx, state.Size, state.Sum)
		}
		return err
	})
}

// identify describes the load for the ledger, by its first batch.
func (f *Files) identify(first *record.Batch) {
	l := f.load
	id := l.identify(ledger.OfFiles)
	id.Settings, id.Head, id.Reload, id.Beside = l.Fingerprint().Merge, first.Rows[0].Digest, l.Reload, f.Beside
	for _, in := range f.inputs.kept {
		head := f.inputs.heads[in.Name()]
		id.Inputs, id.HeadSizes, id.HeadSums = append(id.Inputs, in.Name()), append(id.HeadSizes, head.Size), append(id.HeadSums, head.Sum)
		if path := pathOf(in); path != "" {
			id.Paths = append(id.Paths, path)
		}
	}
	bad := make(map[int]*report.Error)
	for _, share := range first.Shares {
		share.NoteBad(bad)
	}
	for row := 0; row < len(first.Rows) && len(id.Samples) < ledger.Samples; row++ {
		if first.Good(row) && bad[row] == nil {
			id.Samples = append(id.Samples, int64(sample(first, row)))
		}
	}
	f.identity = id
}

// sample returns a hash of a row's values, or of those of all of a record's rows.
func sample(b *record.Batch, row int) (hash uint64) {
	for _, share := range b.Shares {
		for at := share.RowsBefore(row); at < share.RowsBefore(row+1); at++ {
			hash = xxh3.HashSeed(share.Tuple(at), hash)
		}
	}
	return hash ^ xxh3.Hash(b.Tuple(row))
}

// counts reports whether an earlier run may be resumed, or be a reason to refuse.
// Under --reload, only a run that the same command began and could not repeat
// without harm. A replacement must write every row, whatever became of them.
func (f *Files) counts(r *ledger.Run) bool {
	if f.load.Reload {
		return r.Reload && !r.Finished && !f.load.Repeatable()
	}
	if r.Finished && f.inputs.decided {
		return false
	}
	return !f.load.Tables.Replaces() || !f.load.Repeatable()
}

// startRun starts a new run, unless the ledger has one that counts and is not
// among those checked: then it returns all that count. The new run goes on from
// the end of grown, a finished run of the input's first part, if any.
func (f *Files) startRun(ctx context.Context, checked []*ledger.Run, grown *ledger.Run) (unchecked []*ledger.Run, err error) {
	l := f.load
	f.entry.From = record.Checkpoint{}
	if grown != nil {
		f.entry.From = after(grown.Checkpoint)
	}
	lock := f.identity.Lock()
	if l.DryRun {
		lock = session.Prelude{}
	}
	err = l.Session.RetryTransact(ctx, lock, func(tx *session.Tx) error {
		related, err := f.identity.Related(ctx, tx, !l.Repeatable(), f.inputs.begun)
		if err != nil || l.DryRun && l.Empty {
			return err // an empty table has no history, though a dry run has not erased it
		}
		unchecked = slices.DeleteFunc(slices.Clone(related), func(r *ledger.Run) bool { return !f.counts(r) })
		if slices.ContainsFunc(unchecked, func(r *ledger.Run) bool {
			return !slices.ContainsFunc(checked, func(c *ledger.Run) bool { return c.ID == r.ID })
		}) {
			return nil
		}
		unchecked = nil
		if err := f.inputs.refuseLoaded(l, f.entry.From); err != nil || l.DryRun {
			return err
		}
		return f.recordRun(ctx, tx, related, grown)
	})
	if err == nil && grown != nil && len(unchecked) == 0 {
		l.Warn(grownWarning(f.inputs.kept[0], grown.Inputs[0], grown.Position, grown.Updated))
	}
	return unchecked, err
}

// after returns the start of a run that goes on from the end of a finished one.
func after(end record.Checkpoint) record.Checkpoint {
	start := record.Checkpoint{
		Position: end.Position, Digest: end.Digest, Witness: end.Witness, InputsBegun: end.InputsBegun,
		Counts: report.Counts{Read: end.Position, Resumed: end.Position},
	}
	for _, table := range end.Tables {
		start.Tables = append(start.Tables, after(table))
	}
	return start
}

// recordRun adds the run to the ledger, in place of those that it supersedes.
func (f *Files) recordRun(ctx context.Context, tx *session.Tx, related []*ledger.Run, grown *ledger.Run) (err error) {
	l := f.load
	var replaced []int64
	for _, r := range related {
		if grown != nil && r.ID == grown.ID || (!r.Finished || l.Reload) && f.overlaps(r) || l.Reload && r.Head == f.identity.Head {
			replaced = append(replaced, r.ID)
		}
	}
	for i, o := range l.Tables {
		if o.DeletesAll() && o.DeleteWhere == "" && len(o.DeleteWithin) == 0 {
			ledger.Forget(tx, l.Targets[i], "true")
		}
	}
	if f.entry.run, err = f.identity.Start(ctx, tx, replaced); err != nil || grown == nil {
		return err
	}
	f.entry.advance(tx, 0, f.entry.From)
	return nil
}

func (f *Files) resume(ctx context.Context, run *ledger.Run) error {
	l := f.load
	f.entry.From = run.Checkpoint
	if !run.Reload {
		if err := f.inputs.refuseLoaded(l, run.Checkpoint); err != nil {
			return err
		}
	}
	if l.DryRun {
		return nil
	}
	f.entry.run = run
	return l.Session.RetryTransact(ctx, session.Bookkeeping, func(tx *session.Tx) error {
		run.SetInputs(tx, f.identity)
		return nil
	})
}

// overlaps reports whether run had begun one of this load's inputs. A pipe's
// name says nothing, so there it goes by the first row, unless that may convert otherwise now.
func (f *Files) overlaps(run *ledger.Run) bool {
	return slices.Contains(f.inputs.begun, run.ID) || slices.ContainsFunc(f.inputs.kept, func(in source.Input) bool {
		return slices.Contains(run.Inputs[:min(max(run.InputsBegun, 1), len(run.Inputs))], in.Name()) &&
			(in.Reopens() || !run.Finished && (run.Head == f.identity.Head || run.Stopped == tableChanged))
	})
}

// refuseRepeat refuses a new run that would apply rows twice. Done, unless nil,
// is a finished run of the input's first rows, and next the rows after those.
func (f *Files) refuseRepeat(runs []*ledger.Run, done *ledger.Run, next *record.Batch) error {
	l := f.load
	switch {
	case done != nil && next == nil:
		return alreadyLoaded(l, "this input was loaded into %s on %s", l.targetNames(), done.Updated.Format(time.DateTime))
	case done != nil && !l.SkipLoaded && !f.inputs.startsWith(done.Inputs):
		// It may be that input with more rows, or a new one that starts alike.
		return alreadyLoaded(l, "the first %s loaded from %s into %s on %s",
			phrase.Count(done.Position, "row of this input is the one that was", "rows of this input are those that were"), done.Inputs[0], l.targetNames(), done.Updated.Format(time.DateTime)).
			Try("--skip-loaded passes over them, and --reload loads them again")
	case done != nil || l.Repeatable() || l.Reload || next == nil:
		return nil
	}
	for _, run := range runs {
		// A rejects file starts like its input if that input's first row was bad.
		sameStart := !run.Finished && run.Head == f.identity.Head && !next.Header(0).Rejects
		if applied := run.Position - run.Counts.Rejected; applied > 0 && (f.overlaps(run) || sameStart) {
			return alreadyLoaded(l, "a load of %s on %s applied %s to %s, but those rows or the options have changed since, or the table no longer has them",
				run.Inputs[0], run.Updated.Format(time.DateTime), phrase.Count(applied, "row", "rows"), l.targetNames())
		}
	}
	return nil
}

// Advance moves the run's checkpoint.
func (f *Files) Advance(_ context.Context, tx *session.Tx, from int64, o write.Outcome) error {
	f.entry.advance(tx, from, o.Checkpoint)
	return nil
}

// pruneEvery is how many loads, on average, share the cost of pruning the ledger.
const pruneEvery = 20

// Finish records the files that are now loaded whole.
func (f *Files) Finish(ctx context.Context, at record.Checkpoint) (func(*session.Tx) error, error) {
	run := f.entry.run
	if run == nil || at.Position == at.Counts.Rejected {
		return nil, nil
	}
	files, err := f.inputs.describe(ctx)
	return func(tx *session.Tx) error {
		for i, o := range f.load.Tables {
			if o.Deletes() {
				ledger.OutdateFiles(tx, f.load.Targets[i])
			}
		}
		if f.load.Repeatable() {
			run.PruneRepeats(tx)
		}
		run.AddFiles(tx, files, f.load.Tables, f.inputs.grown)
		if rand.N(pruneEvery) == 0 {
			ledger.Prune(tx, run.Target, ledger.OfFiles)
		}
		return nil
	}, err
}
