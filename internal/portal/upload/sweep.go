package upload

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// Sweep deletes the files of uploads that are older than keep, and all that was
// noted of their contents. Their counts stay. Several processes may sweep at once.
func (s *Store) Sweep(ctx context.Context, keep time.Duration) error {
	rows, _ := s.pool.Query(ctx, `
		UPDATE pgpour_portal.upload SET expired = true, answers = '{}',
			findings = findings - ARRAY['problems', 'question', 'changes', 'left_out'],
			state = CASE state WHEN 'ready' THEN 'cancelled' ELSE state END
		WHERE NOT expired AND received_at < now() - $1::interval AND state NOT IN ('queued', 'checking', 'loading')
		RETURNING `+columns, keep) // CollectRows has the error
	expired, err := pgx.CollectRows(rows, pgx.RowToAddrOfStructByPos[Upload])
	if err != nil {
		return err
	}
	// A crash can leave files that no upload knows of.
	names, err := s.files.Before(ctx, time.Now().Add(-keep-24*time.Hour))
	for _, u := range expired {
		names = append(names, u.file(), u.rejectsFile())
	}
	for _, name := range names {
		if storedName().MatchString(name) {
			err = errors.Join(err, s.files.Delete(ctx, name))
		}
	}
	return err
}
