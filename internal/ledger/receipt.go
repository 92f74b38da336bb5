package ledger

import (
	"bytes"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/session"
)

// A Receipt says that one version of a file is done with, and is kept until the file has left its folder.
type Receipt struct {
	Path     string // absolute
	Modified int64  // in nanoseconds since 1970
	Sum      []byte
	Loaded   bool // or else it has failed
}

// Equal reports whether two receipts say the same.
func (r Receipt) Equal(other Receipt) bool {
	return r.Path == other.Path && r.Modified == other.Modified && bytes.Equal(r.Sum, other.Sum) && r.Loaded == other.Loaded
}

// Receipts are those of the loads into the tables that have these names.
type Receipts string

// All returns them, in the order of their paths.
func (rs Receipts) All(ctx context.Context, tx *session.Tx) ([]Receipt, error) {
	all, err := pgx.CollectRows(tx.Query(ctx, `
		SELECT path, modified, sum, loaded FROM pgpour.receipt WHERE tables = $1::int8 ORDER BY path`, int64(Hash(rs))), pgx.RowToStructByPos[Receipt])
	if err != nil {
		return nil, fmt.Errorf("read the ledger: %w", err)
	}
	return all, nil
}

// Add queues the addition of a receipt. If its path has one, that fails in a strict
// addition, so that of two loads of a file only one commits; otherwise that one stays.
func (rs Receipts) Add(tx *session.Tx, r Receipt, strict bool) {
	sql := `INSERT INTO pgpour.receipt VALUES ($1::int8, $2::int8, $3::text, $4::int8, $5::bytea, $6::bool)`
	if !strict {
		sql += ` ON CONFLICT DO NOTHING`
	}
	tx.Queue(sql, int64(Hash(rs, []byte(r.Path))), int64(Hash(rs)), r.Path, r.Modified, r.Sum, r.Loaded).To("note in the ledger that a file is done with")
}

// Drop queues the deletion of a receipt.
func (rs Receipts) Drop(tx *session.Tx, r Receipt) {
	tx.Queue(`DELETE FROM pgpour.receipt WHERE id = $1::int8 AND modified = $2::int8 AND sum = $3::bytea`, int64(Hash(rs, []byte(r.Path))), r.Modified, r.Sum).
		To("note in the ledger that a file is moved")
}

// ForgetFiles queues the deletion of what the ledger knows of a table's files at these paths.
func ForgetFiles(tx *session.Tx, target uint32, settings uint64, paths []string) {
	tx.Queue(`DELETE FROM pgpour.file WHERE target = $1::oid AND settings = $2::int8 AND path = ANY ($3::text[])`, target, int64(settings), paths)
}
