package ledger

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// A Tracking is what a catch-up must know of a stream, beside its inventory.
type Tracking struct {
	// Server tells the source's server from others. It is nil for a stream that a
	// release with no catch-up began.
	Server *string
	// Key names the columns by which its rows are found. Without one it has no inventory.
	Key []string
	// Links is a hash of its references, and Types one of the types that its query returns.
	Links, Types int64
	// Pass counts the catch-ups that have begun. Only the latest may write.
	Pass int64
}

// Same reports whether two trackings agree, but for their passes.
func (t Tracking) Same(other Tracking) bool {
	return t.Server != nil && other.Server != nil && *t.Server == *other.Server && slices.Equal(t.Key, other.Key) && t.Links == other.Links && t.Types == other.Types
}

// Tracked reports whether the stream has an item for each of its rows.
func (t Tracking) Tracked() bool { return len(t.Key) > 0 }

// BeginPass fences any other process that works on the streams, once its open transactions
// have ended. It takes note of their present names, queries and clocks, and of the source's server.
func BeginPass(ctx context.Context, tx *session.Tx, source string, streams []*Stream) error {
	err := LockMigration(ctx, tx, source)
	for i := 0; err == nil && i < len(streams); i++ {
		s := streams[i]
		s.SaveIdentity(tx)
		err = tx.QueryRow(ctx, `
			WITH begun AS (
				UPDATE pgpour.stream SET pass = pass + 1, server = $2::text, clock = $3::int8 WHERE run = $1::int8
				RETURNING pass, first_ids, id_counts)
			TABLE begun UNION ALL SELECT -1, NULL, NULL ORDER BY 1 DESC LIMIT 1`, s.ID, s.Server, s.Clock).Scan(&s.Pass, &s.FirstIDs, &s.IDCounts)
		if err == nil && s.Pass < 0 {
			return fenced()
		}
	}
	return err
}

// SaveIdentity queues the record of the name and the query by which the stream is found again.
func (s *Stream) SaveIdentity(tx *session.Tx) {
	tx.Queue(`UPDATE pgpour.run SET settings = $2::int8 WHERE id = $1::int8`, s.ID, int64(s.Settings)) // a batch locks that first too
	tx.Queue(`UPDATE pgpour.stream SET name = $2::text WHERE run = $1::int8`, s.ID, s.Name)
}

// Hold queues a check that no later pass has begun, which then waits for the transaction.
func (s *Stream) Hold(tx *session.Tx) { s.hold(tx, "pass = pass") }

// hold queues a change to the stream's row, which fails if a later pass has begun.
func (s *Stream) hold(tx *session.Tx, assignments string, args ...any) {
	queueFenced(tx, "update the stream in the ledger",
		`UPDATE pgpour.stream SET `+assignments+` FROM pgpour.run WHERE id = run AND NOT void AND run = $1::int8 AND pass = $2::int8`,
		append([]any{s.ID, s.Pass}, args...)...)
}

// AddItems queues additions to the inventory. The position must be above those that the pass has given so far.
func (s *Stream) AddItems(tx *session.Tx, position int64, items []Item) {
	s.Hold(tx)
	tx.QueueBinary(fmt.Sprintf(`INSERT INTO pgpour.stream_block VALUES (%d, %d, %d, $1)`, s.ID, s.Pass, position),
		[]session.Param{{OID: pgtype.ByteaOID, Data: encodeItems(items)}}, nil, func(int64) error { return nil }).
		To("add to the stream's inventory")
}

// HasItems reports whether the pass's AddItems at a position was committed.
func (s *Stream) HasItems(ctx context.Context, tx *session.Tx, position int64) (has bool, err error) {
	err = tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pgpour.stream_block WHERE (run, pass, position) = ($1::int8, $2::int8, $3::int8))`,
		s.ID, s.Pass, position).Scan(&has)
	return has, err
}

// EachItem calls see with all that was added to the inventory, in order. An item is valid during the call.
func (s *Stream) EachItem(ctx context.Context, tx *session.Tx, see func(*Item)) error {
	var damage error
	_, err := tx.Binary(ctx, fmt.Sprintf(`SELECT items FROM pgpour.stream_block WHERE run = %d ORDER BY pass, position`, s.ID), nil,
		func(values [][]byte) { damage = cmp.Or(damage, decodeItems(values[0], see)) })
	return cmp.Or(err, damage)
}

// DropItemsBefore queues the deletion of what was added before the pass came to a position.
func (s *Stream) DropItemsBefore(tx *session.Tx, position int64) {
	s.Hold(tx)
	tx.Queue(`DELETE FROM pgpour.stream_block WHERE run = $1::int8 AND (pass, position) < ($2::int8, $3::int8)`, s.ID, s.Pass, position)
}

// Count queues the addition of what a catch-up has done to the counts of the stream's run.
func (s *Stream) Count(tx *session.Tx, c report.Counts) {
	tx.Queue(`
		UPDATE pgpour.run
		SET inserted = inserted + $2::int8, updated = updated + $3::int8, unchanged = unchanged + $4::int8, stale = stale + $5::int8,
		    skipped = skipped + $6::int8, rejected = rejected + $7::int8, deleted = deleted + $8::int8,
		    position = position + $2::int8 + $3::int8 + $4::int8 + $5::int8 + $6::int8 + $7::int8, updated_at = clock_timestamp()
		WHERE id = $1::int8`, s.ID, c.Inserted, c.Updated, c.Unchanged, c.Stale, c.Skipped, c.Rejected, c.Deleted)
}

// EndPass queues the record that the stream has caught up.
func (s *Stream) EndPass(tx *session.Tx) {
	tx.Queue(`UPDATE pgpour.run SET finished_at = clock_timestamp(), updated_at = clock_timestamp(), stopped = NULL WHERE id = $1::int8`, s.ID)
	s.Hold(tx)
}

// Retrack queues the record of the stream's server, links and types, unless it has no tracking.
func (s *Stream) Retrack(tx *session.Tx, now Tracking) {
	if s.Server != nil {
		s.hold(tx, "server = $3::text, links = $4::int8, types = $5::int8", now.Server, now.Links, now.Types)
	}
}

// SaveIDs queues the record of the stream's ranges of ids, which have grown.
func (s *Stream) SaveIDs(tx *session.Tx) {
	s.hold(tx, "first_ids = $3::int8[], id_counts = $4::int8[]", s.FirstIDs, s.IDCounts)
}

// Drop queues the deletion of all that the ledger knows of the stream.
func (s *Stream) Drop(tx *session.Tx) {
	tx.Queue(`DELETE FROM pgpour.run WHERE id = $1::int8`, s.ID)
	tx.Queue(`DELETE FROM pgpour.stream_row WHERE run = $1::int8`, s.ID)
}

// CopiedTables returns the names of the tables in a schema that migrations from source have created.
func CopiedTables(ctx context.Context, tx *session.Tx, source, schema string) ([]string, error) {
	return pgx.CollectRows(tx.Query(ctx, `
		SELECT DISTINCT relname::text FROM pgpour.copy_step JOIN pg_class AS c ON c.oid = target JOIN pg_namespace AS n ON n.oid = relnamespace
		WHERE source = $1::text AND nspname = $2::name ORDER BY 1`, source, schema), pgx.RowTo[string])
}
