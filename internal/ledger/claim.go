package ledger

import (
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

// Claims returns the bounds of a table's claims by head, once the queued query for
// them is answered. It suits a ledger of any version, whose columns it does not count on.
func Claims(tx *session.Tx, target uint32) map[uint64][]int64 {
	claims := make(map[uint64][]int64)
	tx.Queue(`
		SELECT head, to_jsonb(r) -> 'bounds' FROM pgpour.run AS r
		WHERE target = $1::oid AND void AND target_name = '' ORDER BY id`, target).Rows(func(rows pgx.Rows) error {
		var head int64
		var bounds []int64
		_, err := pgx.ForEachRow(rows, []any{&head, &bounds}, func() error {
			claims[uint64(head)], bounds = bounds, nil
			return nil
		})
		return err
	}).To("read the ledger")
	return claims
}

const dropClaimSQL = `DELETE FROM pgpour.run WHERE kind = 'claim' AND target = $1::oid AND head = $2::int8`

// Store queues the claim's addition or replacement.
func (c Claim) Store(tx *session.Tx) {
	tx.Queue(`
		WITH replaced AS (`+dropClaimSQL+`)
		INSERT INTO pgpour.run (kind, void, target, head, bounds, target_name, inputs, settings, writer)
		VALUES ('claim', true, $1::oid, $2::int8, $3::int8[], '', '{}', 0, 0)`, c.Target, int64(c.Head), c.Bounds).
		To("note a sequence's place in the ledger")
}

// Drop queues the claim's deletion.
func (c Claim) Drop(tx *session.Tx) { tx.Queue(dropClaimSQL, c.Target, int64(c.Head)) }
