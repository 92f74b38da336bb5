package submission

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// Sweep deletes the files of submissions that are older than keep, and all that was
// noted of their contents. Their counts stay. Several processes may sweep at once.
func (st *Store) Sweep(ctx context.Context, keep time.Duration) error {
	rows, _ := st.pool.Query(ctx, `
		UPDATE pgpour_portal.upload SET expired = true, answers = answers - 'columns',
			findings = findings - ARRAY['problems', 'question', 'changes', 'left_out'],
			state = CASE state WHEN 'ready' THEN 'cancelled' ELSE state END
		WHERE NOT expired AND received_at < now() - $1::interval AND NOT `+isBusy+`
		RETURNING `+columns, keep) // CollectRows has the error
	expired, err := pgx.CollectRows(rows, pgx.RowToAddrOfStructByPos[Submission])
	if err != nil {
		return err
	}
	names, err := st.orphans(ctx, time.Now().Add(-keep-24*time.Hour))
	for _, s := range expired {
		names = append(names, s.file(), s.rejectsFile(false), s.rejectsFile(true))
	}
	for _, name := range names {
		err = errors.Join(err, st.files.Delete(ctx, name))
	}
	return err
}

// orphans returns the files from before t that no submission needs, as a crash can leave them.
func (st *Store) orphans(ctx context.Context, t time.Time) ([]string, error) {
	old, err := st.files.Before(ctx, t)
	old = slices.DeleteFunc(old, func(name string) bool { return !storedName().MatchString(name) })
	if err != nil || len(old) == 0 {
		return nil, err
	}
	rows, _ := st.pool.Query(ctx, `
		SELECT name FROM unnest($1::text[]) AS name
		WHERE NOT EXISTS (SELECT FROM pgpour_portal.upload WHERE id = substring(name FROM '^upload-(\w{26})') AND NOT expired)`,
		old) // CollectRows has the error
	return pgx.CollectRows(rows, pgx.RowTo[string])
}
