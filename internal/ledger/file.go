package ledger

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
)

// A File is an input that was loaded whole, known by its bytes.
type File struct {
	ID         int64
	Size       int64 // -1 where its place does not tell
	Sum        []byte
	Head       []byte // the hash of its start, or nil if it is short or not local
	Name, Path string
	Rows       int64
	// These are the parts of the options' fingerprint, as signed numbers. Nil is not known.
	Merge             int64
	Selection, Values *int64
	Mapping           *int64 // the Hash of the option Map
	// Grown is true once a longer version is loaded, and Outdated once another load
	// has had its name or has deleted rows.
	Grown, Outdated bool
	Loaded          time.Time
}

// Files returns, latest first, the files that were loaded into a table and have one
// of the sizes or names, or may start with one of the heads.
func Files(ctx context.Context, tx *session.Tx, target uint32, sizes []int64, names []string, heads [][]byte) ([]*File, error) {
	files, err := pgx.CollectRows(tx.Query(ctx, `
		SELECT id, size, sum, head, name, path, rows, settings, selection, conversion, mapping, grown, outdated, loaded_at FROM pgpour.file
		WHERE target = $1::oid AND (size IN (SELECT unnest($2::int8[])) OR name IN (SELECT unnest($3::text[]))
			OR cardinality($4::bytea[]) > 0 AND NOT grown AND (head IS NULL OR head IN (SELECT unnest($4::bytea[]))))
		ORDER BY loaded_at DESC, id DESC`,
		target, sizes, names, heads), pgx.RowToAddrOfStructByPos[File])
	if err != nil {
		return nil, fmt.Errorf("read the loaded files from the ledger: %w", err)
	}
	return files, nil
}

// AddFiles queues the record that the run loaded these files whole under such options, and
// that some are longer versions of the files with the ids grown.
func (r *Run) AddFiles(tx *session.Tx, files []File, o spec.Tables, grown []int64) {
	if len(files) == 0 {
		return
	}
	options := o.Fingerprint()
	var sizes, rows []int64
	var sums, heads [][]byte
	var names, paths []string
	for _, f := range files {
		sizes, sums, heads, names = append(sizes, f.Size), append(sums, f.Sum), append(heads, f.Head), append(names, f.Name)
		paths, rows = append(paths, f.Path), append(rows, f.Rows)
	}
	tx.Queue(`
		WITH new AS (
			SELECT * FROM unnest($5::int8[], $6::bytea[], $7::bytea[], $8::text[], $9::text[], $10::int8[]) AS f (size, sum, head, name, path, rows)),
		again AS (
			DELETE FROM pgpour.file AS f USING new
			WHERE (target, settings, selection, f.name, f.sum) = ($1::oid, $2::int8, $3::int8, new.name, new.sum)),
		shorter AS (UPDATE pgpour.file SET grown = true WHERE target = $1::oid AND id = ANY ($11::int8[]))
		INSERT INTO pgpour.file (target, settings, selection, conversion, mapping, size, sum, head, name, path, rows, filled)
		SELECT $1::oid, $2::int8, $3::int8, $4::int8, $12::int8, *, (SELECT filled FROM pgpour.run WHERE id = $13::int8) FROM new`,
		r.Target, int64(options.Merge), int64(options.Selection), int64(options.Values), sizes, sums, heads, names, paths, rows, grown, MappingOf(o), r.ID).
		To("record the loaded files in the ledger")
}

// OutdateFiles queues the record that the table may no longer be as its files left it.
func OutdateFiles(tx *session.Tx, table *catalog.Table) {
	tx.Queue(`UPDATE pgpour.file SET outdated = true WHERE (target = $1::oid OR $2::text = ANY (filled)) AND NOT outdated`, table.OID, table.String())
}

// A Head is the start of a file that an unfinished run has stored rows of.
type Head struct {
	Run, Size int64
	Sum       []byte
}

// Heads queues the query that stores in heads those of a table's runs, by rising size.
func Heads(tx *session.Tx, target uint32, heads *[]Head) {
	tx.Queue(`
		SELECT id, size, sum FROM pgpour.run, unnest(head_sizes[:inputs_begun], head_sums[:inputs_begun]) AS head (size, sum)
		WHERE target = $1::oid AND finished_at IS NULL AND NOT void AND size > 0 ORDER BY size`, target).Rows(func(rows pgx.Rows) (err error) {
		*heads, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Head])
		return err
	})
}

// SetInputs queues the record of the inputs of a run that is resumed, which may have more now.
func (r *Run) SetInputs(tx *session.Tx, l Load) {
	r.Inputs = l.Inputs
	tx.Queue(`
		WITH named AS (UPDATE pgpour.file SET outdated = true WHERE target = $2::oid AND (name = ANY ($3::text[]) OR path = ANY ($6::text[])) AND NOT outdated)
		UPDATE pgpour.run SET inputs = $3::text[], head_sizes = $4::int8[], head_sums = $5::bytea[]
		WHERE id = (SELECT id FROM pgpour.run WHERE id = $1::int8 FOR UPDATE SKIP LOCKED)`, r.ID, l.Target, l.Inputs, l.HeadSizes, l.HeadSums, l.Paths)
}

// MappingOf returns the Mapping of a file that is loaded with these options.
func MappingOf(tables spec.Tables) int64 {
	return int64(Hash(phrase.List(tables, func(o spec.Options) string { return fmt.Sprint(o.Map) })))
}

// OwnRejects returns how many bytes at the end of a rejects file of this size and CRC-32
// were set aside from l's input, as it was before some of them were mended. It is known
// by its name and its first good rows, so another day's input of that name is not it.
func (l Load) OwnRejects(ctx context.Context, tx *session.Tx, size int64, sum uint32) (own int64, err error) {
	err = tx.QueryRow(ctx, `
		SELECT coalesce(min(rejects_size - rejects_start), 0) FROM pgpour.run
		WHERE target = $1::oid AND inputs = $2::text[] AND rejects_size = $3::int8 AND rejects_sum = $4::int8
		  AND rejects_start BETWEEN 0 AND rejects_size - 1 AND position = inserted + updated + unchanged + stale + skipped + rejected
		  AND coalesce(samples[:greatest($7::int - rejected, 1)::int] <@ $5::int8[], head = $6::int8)`,
		l.Target, l.Inputs, size, int64(sum), l.Samples, int64(l.Head), Samples).Scan(&own)
	return own, err
}
