package ledger

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/session"
)

// A Claim is the bounds of an unfinished load's sequence.Claim. It is kept apart from
// the load's runs, since it holds whether a rerun resumes or starts over.
type Claim struct {
	Target uint32
	Head   uint64 // the digest of the load's first row
	Bounds []int64
}

// Claims returns the bounds of a table's claims, by head.
func Claims(ctx context.Context, tx *session.Tx, target uint32) (map[uint64][]int64, error) {
	claims := make(map[uint64][]int64)
	var head int64
	var bounds []int64
	_, err := pgx.ForEachRow(tx.Query(ctx, `SELECT head, bounds FROM pgpour.run WHERE target = $1::oid AND kind = 'claim' ORDER BY id`, target), []any{&head, &bounds}, func() error {
		claims[uint64(head)], bounds = bounds, nil
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read the ledger: %w", err)
	}
	return claims, nil
}

const dropClaimSQL = `DELETE FROM pgpour.run WHERE kind = 'claim' AND target = $1::oid AND head = $2::int8`

// Store adds or replaces the claim.
func (c Claim) Store(ctx context.Context, tx *session.Tx) error {
	_, err := tx.Exec(ctx, `
		WITH replaced AS (`+dropClaimSQL+`)
		INSERT INTO pgpour.run (kind, void, target, head, bounds, target_name, inputs, settings, writer)
		VALUES ('claim', true, $1::oid, $2::int8, $3::int8[], '', '{}', 0, 0)`, c.Target, int64(c.Head), c.Bounds)
	if err != nil {
		return fmt.Errorf("note a sequence's place in the ledger: %w", err)
	}
	return nil
}

// Drop deletes the claim.
func (c Claim) Drop(ctx context.Context, tx *session.Tx) error {
	_, err := tx.Exec(ctx, dropClaimSQL, c.Target, int64(c.Head))
	return err
}
