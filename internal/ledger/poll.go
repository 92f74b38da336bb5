package ledger

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/session"
)

// A Poll identifies one list of an API, as it is read into one table.
type Poll struct {
	Target uint32
	List   [sha256.Size]byte
}

// Progress is what a poll's last finished run leaves for the next.
type Progress struct {
	Marks []byte
	Since string
	// Gap is true if a later run has started, and saved no progress.
	Gap bool
	// Settings are the run's, as a signed number, or 0 if they are not known.
	Settings int64
}

// Progress returns nil if no run has finished since the table was last empty.
func (p Poll) Progress(ctx context.Context, tx *session.Tx) (*Progress, error) {
	progress, err := pgx.CollectOneRow(tx.Query(ctx, `
		SELECT marks, since, gap, settings FROM pgpour.poll AS p JOIN pgpour.run AS r ON r.id = p.run
		WHERE p.target = $1::oid AND list = $2::bytea AND NOT void`, p.Target, p.List[:]), pgx.RowToAddrOfStructByPos[Progress])
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read the poll's progress from the ledger: %w", err)
	}
	return progress, nil
}

// Start records a new run of l, in place of any of the poll's that did not finish.
func (p Poll) Start(ctx context.Context, tx *session.Tx, l Load) (*Run, error) {
	l.Head = binary.BigEndian.Uint64(p.List[:])
	_, err := tx.Exec(ctx, `
		WITH opened AS (UPDATE pgpour.poll SET gap = true WHERE target = $1::oid AND list = $2::bytea)
		UPDATE pgpour.run SET void = true
		WHERE target = $1::oid AND kind = 'list' AND head = $3::int8 AND finished_at IS NULL AND NOT void`, p.Target, p.List[:], int64(l.Head))
	if err != nil {
		return nil, fmt.Errorf("start a run in the ledger: %w", err)
	}
	return l.Start(ctx, tx, nil)
}

// Save makes progress, which run has reached, the poll's. Nil Marks keeps the
// stored ones, which spares a run that found nothing new from writing them again.
// The tables that hold rows of the earlier runs count as filled by this one.
func (p Poll) Save(ctx context.Context, tx *session.Tx, run int64, progress Progress) error {
	_, err := tx.Exec(ctx, `
		WITH inherited AS (
			UPDATE pgpour.run AS r SET filled = ARRAY(SELECT DISTINCT unnest(r.filled || earlier.filled))
			FROM pgpour.poll AS p JOIN pgpour.run AS earlier ON earlier.id = p.run
			WHERE r.id = $3::int8 AND p.target = $1::oid AND p.list = $2::bytea AND earlier.filled IS NOT NULL)
		INSERT INTO pgpour.poll AS p VALUES ($1::oid, $2::bytea, $3::int8, $4::bytea, $5::text, $6::bool)
		ON CONFLICT (target, list) DO UPDATE
		SET run = excluded.run, marks = coalesce(excluded.marks, p.marks), since = excluded.since, gap = excluded.gap`,
		p.Target, p.List[:], run, progress.Marks, progress.Since, progress.Gap)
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
