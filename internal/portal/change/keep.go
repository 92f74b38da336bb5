package change

import (
	"bufio"
	"context"
	"fmt"
	"slices"

	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source/temp"
)

// latest is the part that has each action's rows as Change.Latest does.
var latest = map[Action]part{Insert: inserted, Update: updated, Delete: deleted}

// Scan calls visit with the Latest values of each change that has an action, and its
// number among those. It copies nothing, so the values are valid during the call.
func (s *Set) Scan(ctx context.Context, db DB, action Action, visit func(number int64, values [][]byte) error) error {
	r := &blockReader{db: db, set: s.ID, part: latest[action]}
	for number := range s.Counts[action] {
		if _, err := r.advance(ctx); err != nil {
			return err
		}
		if err := visit(number, r.values[:len(s.Fields)]); err != nil {
			return err
		}
	}
	return nil
}

// At returns the change with a number of Scan's, from the set with an id and so many fields.
func At(ctx context.Context, db DB, id string, fields int, action Action, number int64) (Change, error) {
	s := Set{ID: id, Fields: make([]Field, fields), Counts: map[Action]int64{action: number + 1}}
	for c, err := range s.Read(ctx, db, action, number) {
		return c, err
	}
	return Change{}, ErrGone
}

// OnlyStored returns the id of a stored set that has nothing but what the table holds or
// held. That is the set's own, unless it has fields that only an expression reads: the
// table may be meant never to see those, so it stores a copy without them.
func (s *Set) OnlyStored(ctx context.Context, tx *session.Tx) (id string, err error) {
	if !slices.ContainsFunc(s.Fields, func(f Field) bool { return !f.Stored }) {
		return s.ID, nil
	}
	file, err := temp.New()
	if err != nil {
		return "", fmt.Errorf("keep the changes: %w", err)
	}
	defer file.Close()
	copied := &spool{set: s.ID + "-stored", file: file, buffer: bufio.NewWriter(file)}
	for p, action := range map[part]Action{inserted: Insert, overwritten: Update, updated: Update, deleted: Delete} {
		from, to := blockReader{db: tx, set: s.ID, part: p}, blockWriter{spool: copied, part: p}
		for range s.Counts[action] {
			row, err := from.advance(ctx)
			if err != nil {
				return "", err
			}
			for i, f := range s.Fields {
				if !f.Stored {
					from.values[i] = nil
				}
			}
			to.add(row, from.values)
		}
		to.flush()
	}
	return copied.set, copied.store(ctx, tx)
}
