package form

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/period"
	"github.com/pgpour/pgpour/internal/portal/rowstore"
	"github.com/pgpour/pgpour/internal/portal/submission"
)

// Save submits a draft, and reports whether it is saved. If it is not, it is kept with its
// Setback, perhaps under a new ID. Combine accepts what an on_update makes of its values.
func (st *Store) Save(ctx context.Context, d *Draft, combine bool) (saved bool, err error) {
	w := d.write()
	w.Combine = combine
	_, err = st.saver.Save(ctx, w)
	if e, ok := errors.AsType[*submission.ChangedError](err); ok && !combine && d.Differences(e.Row, dataset.Replaces) == nil {
		w.Version = e.Row.Version // there is nothing to ask
		d.Rebase(e.Row, nil)
		_, err = st.saver.Save(ctx, w)
	}
	if err == nil {
		return true, st.Discard(ctx, d)
	}
	former := *d
	unexplained := d.explain(err)
	if err := st.Keep(ctx, d); err != nil || d.ID == former.ID {
		return false, errors.Join(unexplained, err)
	}
	return false, st.Discard(ctx, &former)
}

// explain notes why a save failed, or returns the error if that is nothing for the form to show.
func (d *Draft) explain(err error) error {
	var (
		refused  *submission.RefusedError
		taken    *submission.TakenError
		combined *submission.CombinedError
		resaved  *submission.ResavedError
		changed  *submission.ChangedError
		locked   *period.LockedError
	)
	switch {
	case errors.As(err, &refused):
		d.Setback.Mistakes = refused.Mistakes
	case errors.As(err, &taken):
		d.Setback.Taken = taken.Row.ID
	case errors.As(err, &combined):
		d.Setback.Combined = combined.After
	case errors.As(err, &resaved):
		d.ID, d.Setback.Notice, d.Setback.Earlier = rand.Text(), "form.resaved", resaved.Row
	case errors.As(err, &locked):
		d.Setback.Notice = "form.locked"
	case errors.Is(err, submission.ErrBusy):
		d.Setback.Notice = "form.busy"
	case errors.Is(err, submission.ErrNotAllowed):
		d.Setback.Notice = "error.not_allowed"
	case errors.As(err, &changed), errors.Is(err, rowstore.ErrNotFound): // the form reads the row again, and shows that
	default:
		return err
	}
	return nil
}
