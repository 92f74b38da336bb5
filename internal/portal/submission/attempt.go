package submission

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/storage"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
)

// maxAttempts stops a file that kills every worker which takes it.
const maxAttempts = 8

// An attempt is one try at checking or loading a submission.
type attempt struct {
	sub      *Submission
	dataset  *dataset.Dataset // nil if it is no longer open to the organisation
	limits   Limits
	files    storage.Store
	log      *slog.Logger
	progress progressFunc
}

// run checks every row, and leaves the rows in tx if the submission is thereby done.
func (a *attempt) run(ctx context.Context, tx *session.Tx) (Result, error) {
	if a.dataset == nil || a.sub.Attempts > maxAttempts {
		a.log.Error("gave up on an upload", "attempts", a.sub.Attempts, "dataset_known", a.dataset != nil)
		return Result{Problems: []Problem{{Code: internalError}}}, nil
	}
	if again, err := a.isRepeat(ctx, tx); again || err != nil {
		return Result{Problems: []Problem{{Code: sentBefore}}}, err
	}
	files, err := source.Expand(ctx, []string{a.files.Location(a.sub.file())})
	if err != nil {
		return Result{}, fmt.Errorf("open upload %s: %w", a.sub.ID, err)
	}
	return a.load(ctx, tx, &input{Input: files[0], sub: a.sub, dataset: a.dataset, limits: a.limits})
}

func (a *attempt) load(ctx context.Context, tx *session.Tx, in *input) (Result, error) {
	l := &load{input: in, rejects: &rejectsWriter{input: in}}
	defer l.rejects.discard()
	switch err := l.run(ctx, tx, a.progress); {
	case err != nil:
		return Result{}, err
	case l.failure != nil:
		return in.explain(l.failure, a.log), nil
	case !l.result.Complete:
		return l.result, nil
	case l.repeated != nil && in.repeated == nil:
		// Keys are known once converted, which is too late to hold their rows back.
		l.rejects.discard()
		in.repeated = l.repeated
		return a.load(ctx, tx, in)
	}
	for _, sample := range l.samples {
		before, errBefore := a.show(ctx, tx, sample.Before)
		after, errAfter := a.show(ctx, tx, sample.After)
		if err := errors.Join(errBefore, errAfter); err != nil {
			return Result{}, err
		}
		l.result.Changes = append(l.result.Changes, Change{Row: sample.Line, Before: before, After: after})
	}
	err := l.rejects.store(ctx, a.files, &l.result)
	return l.result, err
}

// isRepeat reports whether the submission would apply a file's rows a second
// time, as when a sender on a bad link has not seen that the first one arrived.
func (a *attempt) isRepeat(ctx context.Context, tx *session.Tx) (again bool, err error) {
	if a.dataset.RefusesRepeats() {
		err = tx.QueryRow(ctx, `
			SELECT EXISTS (SELECT FROM pgpour_portal.upload WHERE org = $1::text AND dataset = $2::text AND digest = $3::text
				AND state = 'done' AND coalesce(answers->'settings'->>'sheet', '') = $4::text)`,
			a.sub.Org, a.sub.Dataset, a.sub.Digest, a.sub.Answers.sheet()).Scan(&again)
	}
	return again, err
}

// show turns a row of the table, which has every column, into fields.
func (a *attempt) show(ctx context.Context, tx *session.Tx, row map[string]*string) (map[string]string, error) {
	if row == nil {
		return nil, nil
	}
	values := map[string]string{}
	for _, f := range a.dataset.Fields {
		value, err := a.dataset.Show(ctx, tx, a.sub.Org, f, row)
		if err != nil {
			return nil, err
		}
		values[f.Name] = shorten(value)
	}
	return values, nil
}
