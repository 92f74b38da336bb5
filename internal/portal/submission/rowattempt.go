package submission

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/portal/change"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/period"
	"github.com/pgpour/pgpour/internal/portal/rowstore"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/write"
)

// A rowAttempt is one try at a RowWrite. After any error its transaction must be rolled back.
//
// A version is compared twice: with the row as it is found, and then with what the
// engine has overwritten or deleted, which nobody can change before the commit.
type rowAttempt struct {
	RowWrite
	tx      *session.Tx
	outside *session.Session
	rows    *rowstore.Rows // as tx sees them
}

// A rowOutcome is what a load did with its one row.
type rowOutcome struct {
	verdict write.Verdict
	bad     *report.Error
	omitted bool          // by where
	met     change.Values // of the stored row with its key, if it was skipped

	changes *change.Set
	change.Change
}

func (a *rowAttempt) save(ctx context.Context) (rowstore.Row, error) {
	if a.Row == "" {
		return a.add(ctx)
	}
	return a.edit(ctx)
}

func (a *rowAttempt) add(ctx context.Context) (row rowstore.Row, err error) {
	if !a.Dataset.Adds() {
		return row, ErrNotAllowed
	}
	o, err := a.load(ctx, newRowInput(a.RowWrite, nil))
	switch {
	case err != nil:
		return row, err
	case o.verdict != write.Inserted && o.verdict != write.Updated: // which it is if it was soft-deleted
		return row, a.whySkipped(ctx, o.met)
	case a.rows.Readable():
		if row, err = ifFound(a.rows.Find(ctx, o.After)); err != nil {
			return row, err
		}
	}
	if row.ID == "" {
		row.Values = o.After
	}
	return row, a.deliver(ctx, o.changes)
}

// whySkipped tells a stored key from a trigger that has dropped a new row.
func (a *rowAttempt) whySkipped(ctx context.Context, met change.Values) error {
	if met == nil {
		return refusal(mistake(declined))
	}
	row, err := a.rows.Find(ctx, met)
	switch {
	case errors.Is(err, rowstore.ErrNotFound):
		return refusal(mistake(declined))
	case err != nil:
		return err
	}
	return &TakenError{&row}
}

func (a *rowAttempt) edit(ctx context.Context) (rowstore.Row, error) {
	row, err := a.current(ctx, a.Dataset.Edits())
	if err != nil {
		return row, err
	}
	in := newRowInput(a.RowWrite, row.Values)
	if len(in.changed)+len(in.mistakes) == 0 {
		return row, a.checkOpen(ctx)
	}
	o, err := a.load(ctx, in)
	switch {
	case err != nil:
		return row, err
	case o.verdict != write.Updated:
		return a.whyKept(ctx, o.verdict)
	case !o.Before.Equal(row.Values):
		return row, a.overtaken(ctx)
	}
	if combined := a.combined(in, o.Change); len(combined) > 0 && !a.Combine {
		return row, &CombinedError{combined, o.After}
	}
	for i, f := range a.Dataset.Fields {
		if f.Column != nil {
			row.Values[i] = o.After[i]
		}
	}
	row.Version = a.rows.VersionOf(row.ID, row.Values)
	return row, a.deliver(ctx, o.changes)
}

// current returns the write's row, if that has the write's version.
func (a *rowAttempt) current(ctx context.Context, allowed bool) (rowstore.Row, error) {
	row, err := a.rows.Get(ctx, a.Row)
	switch {
	case err != nil:
		return row, err
	case !allowed:
		return row, ErrNotAllowed
	case row.Version != a.Version:
		return row, &ChangedError{&row}
	}
	return row, nil
}

// overtaken is the error for a write that has met other values than it had just read.
// Another try finds them, unless the engine is led to a different row than the one with the id.
func (a *rowAttempt) overtaken(ctx context.Context) error {
	row, err := a.rows.Get(ctx, a.Row)
	if err == nil && row.Version == a.Version {
		return refusal(mistake(declined))
	}
	return ErrBusy
}

// whyKept explains an update that has written nothing.
func (a *rowAttempt) whyKept(ctx context.Context, verdict write.Verdict) (rowstore.Row, error) {
	row, err := a.current(ctx, true)
	switch {
	case err != nil:
		return row, err
	case verdict == write.Unchanged:
		return row, a.checkOpen(ctx)
	case verdict == write.Stale:
		newer := a.Dataset.Fields.Where(func(f *dataset.Field) bool {
			return f.Column != nil && a.Dataset.Names(a.Dataset.Options.Newer, f.Column.Name)
		})
		return row, refusal(mistake(staleRow, newer.Names()...))
	}
	return row, refusal(mistake(declined))
}

// combined returns the fields that an on_update has left with another value than was given,
// or has changed on account of a given one.
func (a *rowAttempt) combined(in *rowInput, c change.Change) dataset.Fields {
	d := a.Dataset
	fed := slices.ContainsFunc(in.changed, func(f *dataset.Field) bool { return d.EffectOf(f) == dataset.Combines })
	return d.Fields.Where(func(f *dataset.Field) bool {
		i := slices.Index(d.Fields, f)
		if slices.Contains(in.changed, f) {
			return d.SetOnUpdate(f) && !a.Values[f.Name].Is(f, c.After[i], a.Typed)
		}
		lost := c.After[i] == nil // as a sum is, with a value that is missing
		return d.SetOnUpdate(f) && !change.Same(c.Before[i], c.After[i]) && (fed || lost)
	})
}

// checkOpen gives a write that changes nothing the error that it would otherwise get in a locked period.
func (a *rowAttempt) checkOpen(ctx context.Context) error {
	d := a.Dataset
	if d.PeriodField == nil {
		return nil
	}
	where, err := a.rows.Condition(a.Row)
	if err != nil {
		return err
	}
	var name string
	if err := a.tx.QueryRow(ctx, fmt.Sprintf("SELECT coalesce(min(%s), '') FROM %s AS old WHERE %s", d.PeriodOf("old", a.Org), d.Table.SQL(), where)).Scan(&name); err != nil {
		return err
	}
	return a.hold(ctx, name)
}

func (a *rowAttempt) hold(ctx context.Context, name string) error {
	return period.Hold(ctx, a.tx, []*change.Touched{{Dataset: a.Dataset, Org: a.Dataset.Holder(a.Org), Period: name}})
}

func (a *rowAttempt) delete(ctx context.Context) (related int64, err error) {
	row, err := a.current(ctx, a.Dataset.Delete)
	if err != nil {
		return 0, err
	}
	if !row.Deletable {
		return 0, ErrNotAllowed
	}
	where, err := a.rows.Condition(row.ID)
	if err != nil {
		return 0, err
	}
	o, err := a.record(ctx, func(recorder *change.Recorder) (engine.Result, error) {
		job := engine.Job{Options: a.Dataset.OptionsFor(a.Org), Journal: journal.None{}, KeepDeleted: recorder.KeepDeleted()}
		return engine.Delete(ctx, a.tx.Session(), job, where)
	})
	const restrictViolation = "23001"
	switch fault := convert.ValueFault(err); {
	case errors.Is(err, write.ErrTooManyDeleted):
		return 0, refusal(mistake(referenced))
	case fault != nil && a.Dataset.Rule(fault.ConstraintName, locale.English) != "":
		return 0, refusal(Mistake{Problem: Problem{Code: brokenRule, Constraint: fault.ConstraintName}})
	case fault != nil && (fault.Code == session.ForeignKeyViolation || fault.Code == restrictViolation):
		return 0, refusal(mistake(referenced))
	case fault != nil && (fault.Code[:2] == "23" || fault.Code[:2] == "P0"): // a constraint's, or a trigger's own
		return 0, refusal(mistake(declined))
	case err != nil:
		return 0, err
	case o.changes.Counts[change.Delete] != 1 || !o.Before.Equal(row.Values):
		return 0, a.overtaken(ctx)
	}
	return o.changes.Related, a.deliver(ctx, o.changes)
}

// load has the engine write a row. It returns a *RefusedError if that rejects it.
func (a *rowAttempt) load(ctx context.Context, in *rowInput) (rowOutcome, error) {
	var seen rowOutcome
	o, err := a.record(ctx, func(recorder *change.Recorder) (engine.Result, error) {
		observer := journal.Observer(func(ctx context.Context, batch write.Outcome) error {
			seen.verdict, seen.bad, seen.omitted = batch.Verdicts[0], batch.Problems[0], in.isOmitted(batch.Batch)
			if seen.verdict != write.Skipped || seen.omitted || len(batch.Plan.Key) == 0 {
				return recorder.Add(ctx, batch)
			}
			return a.tx.Session().PeekWith(ctx, write.Reading, func(tx *session.Tx) error {
				return batch.Plan.ReadWritten(ctx, tx, batch.Batch, []int32{0}, write.Skipped, write.Actual, a.Dataset.Projection(a.Org),
					func(_ int, values [][]byte) { seen.met = change.ValuesOf(values) })
			})
		})
		return engine.Run(ctx, a.tx.Session(), engine.Job{Options: in.options, Inputs: []source.Input{in}, Journal: observer})
	})
	o.verdict, o.met = seen.verdict, seen.met
	if e, ok := errors.AsType[*report.Error](err); ok && isAmbiguity(e) {
		if !in.setAside(e.Column) {
			return o, refusal(in.mistakes...)
		}
		return a.load(ctx, in) // for its other mistakes
	}
	switch {
	case err != nil:
		return o, err
	case seen.omitted && len(in.mistakes) > 0:
		return o, refusal(in.mistakes...)
	case seen.omitted:
		return o, refusal(mistake(filtered, a.Dataset.Fields.Where(a.Dataset.Filters).Names()...))
	case o.verdict == write.Rejected:
		return o, in.refusal(seen.bad)
	}
	return o, a.checkParents(o.changes.Parents)
}

// checkParents keeps a slip, or a name that was typed to search by, from becoming a
// code of a reference list. A file's sender sees the new codes in the preview.
func (a *rowAttempt) checkParents(made []change.NewParents) error {
	var mistakes []Mistake
	for _, parents := range made {
		if a.Typed && !a.Combine && !slices.Contains(a.NewCodes, parents.Field) {
			mistakes = append(mistakes, mistake(NewCode, parents.Field))
		}
	}
	if mistakes == nil {
		return nil
	}
	return refusal(mistakes...)
}

// record runs a job under a recorder, and stores and returns what it changes.
func (a *rowAttempt) record(ctx context.Context, run func(*change.Recorder) (engine.Result, error)) (o rowOutcome, err error) {
	recorder, err := change.NewRecorder(a.Dataset, a.Org, a.tx.Session(), a.outside)
	if err != nil {
		return o, err
	}
	defer recorder.Close()
	result, err := run(recorder)
	if err != nil {
		return o, err
	}
	if o.changes, err = recorder.Finish(ctx, result); err != nil || o.changes.Total() == 0 {
		return o, err
	}
	if err := recorder.Store(ctx, a.tx); err != nil {
		return o, err
	}
	for o.Change, err = range o.changes.All(ctx, a.tx, change.Actions...) {
		break
	}
	return o, err
}

func (a *rowAttempt) deliver(ctx context.Context, changes *change.Set) error {
	return delivery{dataset: a.Dataset, org: a.Org, by: a.Sender, api: !a.Typed, changes: changes}.beforeCommit(ctx, a.tx)
}
