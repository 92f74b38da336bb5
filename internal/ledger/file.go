package ledger

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/session"
)

// A File is an input that was loaded whole, known by its bytes.
type File struct {
	Size     int64 // -1 where its place does not tell
	Sum      []byte
	Settings int64 // the Load's, as a signed number
	Name     string
	Rows     int64
	Loaded   time.Time // set by the server
}

// Files returns, latest first, the files that were loaded into a table and have
// one of the sizes or names.
func Files(ctx context.Context, tx *session.Tx, target uint32, sizes []int64, names []string) ([]File, error) {
	files, err := pgx.CollectRows(tx.Query(ctx, `
		SELECT size, sum, settings, name, rows, loaded_at FROM pgpour.file
		WHERE target = $1::oid AND (size IN (SELECT unnest($2::int8[])) OR name IN (SELECT unnest($3::text[])))
		ORDER BY loaded_at DESC`,
		target, sizes, names), pgx.RowToStructByPos[File])
	if err != nil {
		return nil, fmt.Errorf("read the loaded files from the ledger: %w", err)
	}
	return files, nil
}

// AddFiles records that the run loaded these files whole.
func (r *Run) AddFiles(ctx context.Context, tx *session.Tx, files []File) error {
	if len(files) == 0 {
		return nil
	}
	var sizes, rows []int64
	var sums [][]byte
	var names []string
	for _, f := range files {
		sizes, sums, names = append(sizes, f.Size), append(sums, f.Sum), append(names, f.Name)
		rows = append(rows, f.Rows)
	}
	_, err := tx.Exec(ctx, `
		INSERT INTO pgpour.file (target, settings, size, sum, name, rows)
		SELECT $1::oid, $2::int8, * FROM unnest($3::int8[], $4::bytea[], $5::text[], $6::int8[])
		ON CONFLICT DO NOTHING`, r.Target, int64(r.Settings), sizes, sums, names, rows)
	if err != nil {
		return fmt.Errorf("record the loaded files in the ledger: %w", err)
	}
	return nil
}
