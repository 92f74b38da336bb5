package trail

import (
	"context"
	"errors"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/portal/change"
	"github.com/pgpour/pgpour/internal/portal/dataset"
)

// A Step is one thing that happened to a row. Its values are in the dataset's fields as
// they are now. Of one whose Way is Elsewhere, nothing but the Change is known.
type Step struct {
	change.Change
	Author
	At   time.Time
	File string // the name of its upload
}

// Of yields the steps that led to a stored row of org's, the latest first. It puts one in
// wherever the row was not found as the portal had left it, and ends after an error.
func Of(ctx context.Context, db change.DB, d *dataset.Dataset, org string, row change.Values) iter.Seq2[Step, error] {
	return func(yield func(Step, error) bool) {
		w := &walker{namer: namerOf(d, org), db: db, dataset: d, org: org, row: row, named: row}
		if err := w.walk(ctx, func(s Step) bool { return yield(s, nil) }); err != nil {
			yield(Step{}, err)
		}
	}
}

// Last returns the last thing that the portal did to a row of org's, which need no longer be stored, or nil.
func Last(ctx context.Context, db change.DB, d *dataset.Dataset, org string, row change.Values) (*Step, error) {
	w := &walker{namer: namerOf(d, org), db: db, dataset: d, org: org, row: row, named: row}
	hash := w.hashOf(row)
	found, err := w.lastWrite(ctx, hash, math.MaxInt64)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return nil, err
	}
	places := placesOf(found.marks, hash)
	if len(places) == 0 {
		return nil, nil
	}
	step, err := w.stepAt(ctx, found, places[0])
	return &step, err
}

// A walker goes back through one row's past.
type walker struct {
	namer
	db      change.DB
	dataset *dataset.Dataset
	org     string

	row   change.Values // as it was at this point; nil if there was none
	named change.Values // what it was known by
}

// A write is one that may have changed the row.
type write struct {
	id    int64
	set   string
	slots []string
	marks []byte
	Step
}

func (w *walker) walk(ctx context.Context, visit func(Step) bool) error {
	for before := int64(math.MaxInt64); ; {
		hash := w.hashOf(w.named)
		found, err := w.lastWrite(ctx, hash, before)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		for _, place := range placesOf(found.marks, hash) {
			step, err := w.stepAt(ctx, found, place)
			if err != nil {
				return err
			}
			for _, s := range w.undo(step) {
				if !visit(s) {
					return nil
				}
			}
		}
		before = found.id
	}
}

func (w *walker) lastWrite(ctx context.Context, hash uint64, before int64) (found write, err error) {
	err = w.db.QueryRow(ctx, `
		SELECT t.id, t.change_set, t.slots, t.org, t.account, t.way, t.upload, t.saved_at, coalesce(u.file_name, ''),
			(SELECT string_agg(marks, '') FROM pgpour_portal.trail_mark WHERE bucket = $1::bigint AND trail = t.id)
		FROM pgpour_portal.trail AS t LEFT JOIN pgpour_portal.upload AS u ON u.id = t.upload
		WHERE (t.org = $4::text OR $5::bool) AND t.id = (
			SELECT trail FROM pgpour_portal.trail_mark
			WHERE bucket = $1::bigint AND trail < $2::bigint AND position($3::bytea IN marks) > 0 ORDER BY trail DESC LIMIT 1)`,
		w.firstBucket+int64(hash%buckets), before, hashBytes(hash), w.org, w.dataset.Shared).
		Scan(&found.id, &found.set, &found.slots, &found.Org, &found.Account, &found.Way, &found.Upload, &found.At, &found.File, &found.marks)
	return found, err
}

// stepAt returns the change that one of a write's marks points to.
func (w *walker) stepAt(ctx context.Context, found write, place uint32) (Step, error) {
	c, err := change.At(ctx, w.db, found.set, len(found.slots), actions[place>>numberBits], int64(place%(1<<numberBits)))
	found.Change = w.inFields(c, found.slots)
	return found.Step, err
}

// inFields puts a change in the dataset's fields. One that the write knew nothing of stays as it is.
func (w *walker) inFields(c change.Change, slots []string) change.Change {
	convert := func(values change.Values) change.Values {
		if values == nil {
			return nil
		}
		converted := make(change.Values, len(w.slots))
		copy(converted, w.row)
		for i, slot := range w.slots {
			if at := slices.Index(slots, slot); at >= 0 && slot != "" {
				converted[i] = values[at]
			}
		}
		return converted
	}
	return change.Change{Action: c.Action, Row: c.Row, Before: convert(c.Before), After: convert(c.After)}
}

// undo takes the row back to before a step, and returns what there is to show of that.
func (w *walker) undo(s Step) (steps []Step) {
	if !w.keyed {
		return w.undoByValues(s)
	}
	if gap := (change.Change{Action: change.Update, Before: s.After, After: w.row}); !gap.Before.Equal(gap.After) {
		switch {
		case gap.Before == nil:
			gap.Action = change.Insert
		case gap.After == nil:
			gap.Action = change.Delete
		}
		steps = append(steps, Step{Change: gap, Author: Author{Way: Elsewhere}})
	}
	if w.row = s.Before; s.Before.Equal(s.After) { // it changed other columns
		return steps
	}
	return append(steps, s)
}

// undoByValues is undo for a row that cannot be told from others with the same values.
func (w *walker) undoByValues(s Step) []Step {
	for i, f := range w.dataset.Fields {
		if value := s.Latest()[i]; f.Column != nil && unrecorded(w.dataset, f) && value != nil && !change.Same(value, w.named[i]) &&
			!slices.Contains(w.dataset.Table.SetByTriggers, f.Column) {
			return nil
		}
	}
	switch {
	case s.Before.Equal(s.After):
		return nil
	case s.Action == change.Update:
		w.row, w.named = s.Before, s.Before
	}
	return []Step{s}
}
