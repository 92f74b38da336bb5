package ledger

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// A Poll identifies one list of an API, as it is read into one table.
type Poll struct {
	Target     uint32
	TargetName string
	Name       string // free of secrets
	List       [sha256.Size]byte
}

// Progress is what a poll's last finished run leaves for the next.
type Progress struct {
	Marks []byte
	Since string
	// Gap is true if a later run has started, and saved no progress. Save clears it.
	Gap bool
}

// Progress returns nil if no run has finished since the table was last empty.
func (p Poll) Progress(ctx context.Context, tx *session.Tx) (*Progress, error) {
	progress, err := pgx.CollectOneRow(tx.Query(ctx, `
		SELECT marks, since, gap FROM pgpour.poll AS p JOIN pgpour.run AS r ON r.id = p.run
		WHERE p.target = $1::oid AND list = $2::bytea AND NOT void`, p.Target, p.List[:]), pgx.RowToAddrOfStructByPos[Progress])
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read the poll's progress from the ledger: %w", err)
	}
	return progress, nil
}

// Start records a new run, in place of any that did not finish, and returns its id.
func (p Poll) Start(ctx context.Context, tx *session.Tx) (run int64, err error) {
	err = tx.QueryRow(ctx, `
		WITH replaced AS (
			UPDATE pgpour.run SET void = true
			WHERE target = $1::oid AND head = $4::int8 AND poll AND finished_at IS NULL AND NOT void),
		opened AS (UPDATE pgpour.poll SET gap = true WHERE target = $1::oid AND list = $5::bytea)
		INSERT INTO pgpour.run (target, target_name, inputs, settings, head, writer, poll)
		VALUES ($1::oid, $2::text, ARRAY[$3::text], 0, $4::int8, 0, true)
		RETURNING id`, p.Target, p.TargetName, p.Name, int64(binary.BigEndian.Uint64(p.List[:])), p.List[:]).Scan(&run)
	if err != nil {
		return 0, fmt.Errorf("start a run in the ledger: %w", err)
	}
	return run, nil
}

// End records a run's counts, and why it stopped short, or "" if it finished.
// The reason must not quote the API.
func (p Poll) End(ctx context.Context, tx *session.Tx, run int64, c report.Counts, stopped string) error {
	_, err := tx.Exec(ctx, `
		UPDATE pgpour.run
		SET (position, inserted, updated, unchanged, stale, skipped, rejected, deleted, stopped, updated_at, finished_at)
		  = ($2::int8, $3::int8, $4::int8, $5::int8, $6::int8, $7::int8, $8::int8, $9::int8, nullif($10::text, ''),
		     clock_timestamp(), CASE WHEN $10::text = '' THEN clock_timestamp() END)
		WHERE id = $1::int8`, run, c.Read, c.Inserted, c.Updated, c.Unchanged, c.Stale, c.Skipped, c.Rejected, c.Deleted, stopped)
	if err != nil {
		return fmt.Errorf("end the run in the ledger: %w", err)
	}
	return Prune(ctx, tx, p.Target)
}

// Ended reports whether a call of End for the run was committed.
func (Poll) Ended(ctx context.Context, tx *session.Tx, run int64) (ended bool, err error) {
	err = tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pgpour.run WHERE id = $1::int8 AND finished_at IS NOT NULL)`, run).Scan(&ended)
	return ended, err
}

// Save makes progress, which run has reached, the poll's. Nil Marks keeps the
// stored ones, which spares a run that found nothing new from writing them again.
func (p Poll) Save(ctx context.Context, tx *session.Tx, run int64, progress Progress) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO pgpour.poll AS p VALUES ($1::oid, $2::bytea, $3::int8, $4::bytea, $5::text, false)
		ON CONFLICT (target, list) DO UPDATE
		SET run = excluded.run, marks = coalesce(excluded.marks, p.marks), since = excluded.since, gap = false`,
		p.Target, p.List[:], run, progress.Marks, progress.Since)
	if err != nil {
		return fmt.Errorf("save the poll's progress in the ledger: %w", err)
	}
	return nil
}

// Reset forgets the poll's progress, so that its next run reads the whole list.
func (p Poll) Reset(ctx context.Context, tx *session.Tx) error {
	_, err := tx.Exec(ctx, `DELETE FROM pgpour.poll WHERE target = $1::oid AND list = $2::bytea`, p.Target, p.List[:])
	return err
}
