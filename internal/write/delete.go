package write

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// A Deletion says which stored rows the input replaces.
type Deletion struct {
	Where string // SQL over the table's columns; "" for all rows
	// Most is how many rows may go. Nil allows half of those in scope.
	Most *int64
}

func (d Deletion) scope() string {
	if d.Where == "" {
		return "true"
	}
	return "(" + d.Where + "\n)"
}

// Allow returns an error if losing so many of the rows in scope looks like a
// mistake, such as an input that was cut short.
func (d Deletion) Allow(lost, inScope int64) error {
	switch {
	case d.Most != nil && lost > *d.Most:
		return report.Failuref("the input lacks %d stored rows, more than --max-delete %d; nothing was deleted", lost, *d.Most).
			Try("check that the input is complete, and raise --max-delete")
	case d.Most == nil && lost*2 > inScope:
		return report.Failuref("the input lacks %d of %d stored rows, which is over half; nothing was deleted", lost, inScope).
			Try("if the input is complete, add --max-delete %d", lost)
	}
	return nil
}

// CheckDeletion returns an error if d could not be carried out.
func (t *Target) CheckDeletion(ctx context.Context, tx *session.Tx, d Deletion) error {
	if !t.table.CanDelete {
		return t.denied("delete from "+t.table.String(), "DELETE ON "+t.table.SQL())
	}
	if len(t.Key) == 0 && t.table.Referenced {
		return report.Usagef("--replace without --key would delete every row of %s, and a foreign key points at it", t.table).
			Try("add --key, so that the rows which stay keep their children")
	}
	if d.Where == "" {
		return nil
	}
	return tx.Prepare(ctx, fmt.Sprintf("DELETE FROM %s AS old WHERE %s", t.table.SQL(), d.scope()))
}

// DeleteAll empties the table as far as the role can see it. TRUNCATE would
// ignore row security, and show readers with older snapshots an empty table.
func (t *Target) DeleteAll(ctx context.Context, tx *session.Tx, d Deletion) (int64, error) {
	// Two replacements side by side would leave the rows of both.
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1::int, $2::int)`, tableLockClass+1, int32(t.table.OID)); err != nil {
		return 0, err
	}
	return tx.Exec(ctx, fmt.Sprintf("DELETE FROM %s AS old WHERE %s", t.table.SQL(), d.scope()))
}

// InputKeys collects the keys of a whole input in a temporary file. They
// cannot wait on the server, where nothing of ours outlives a transaction.
type InputKeys struct {
	file   *os.File
	buffer *bufio.Writer
	size   int64
}

// NewInputKeys returns an empty collection, which the caller must close.
func NewInputKeys() (*InputKeys, error) {
	file, err := os.CreateTemp("", "pgpour-keys-")
	if err != nil {
		return nil, fmt.Errorf("keep the input's keys: %w", err)
	}
	_ = os.Remove(file.Name()) // where an open file can go, not even a kill leaves it behind
	return &InputKeys{file: file, buffer: bufio.NewWriterSize(file, 1<<16)}, nil
}

// Add adds the keys of a batch's first n rows.
func (k *InputKeys) Add(p *Plan, b *record.Batch, n int) error {
	for row := range n {
		if b.Bad[row] != nil {
			continue
		}
		tuple := binary.BigEndian.AppendUint16(k.buffer.AvailableBuffer(), uint16(len(p.keyAt)))
		for _, at := range p.keyAt {
			tuple = append(tuple, b.Tuple(row).Field(at)...)
		}
		if _, err := k.buffer.Write(tuple); err != nil {
			return fmt.Errorf("keep the input's keys: %w", err)
		}
		k.size += int64(len(tuple))
	}
	return nil
}

// Close frees the file.
func (k *InputKeys) Close() error {
	err := k.file.Close()
	if removeErr := os.Remove(k.file.Name()); !errors.Is(removeErr, os.ErrNotExist) {
		return errors.Join(err, removeErr)
	}
	return err
}

// DeleteMissing deletes the rows in scope whose keys the input lacks.
func (t *Target) DeleteMissing(ctx context.Context, tx *session.Tx, keys *InputKeys, d Deletion) (int64, error) {
	if err := keys.buffer.Flush(); err != nil {
		return 0, fmt.Errorf("keep the input's keys: %w", err)
	}
	const stage = "pg_temp.pgpour_keys"
	err := tx.Script(ctx, fmt.Sprintf("CREATE TABLE %s (%s)", stage,
		list(t.Key, func(c *catalog.Column) string { return c.SQL() + " " + c.Wire().Bare })))
	if err != nil {
		return 0, err
	}
	if _, err := tx.Copy(ctx, stage, io.NewSectionReader(keys.file, 0, keys.size)); err != nil {
		return 0, err
	}
	if err := tx.Script(ctx, "ANALYZE "+stage); err != nil {
		return 0, err
	}

	// Count first, so that a refusal locks no row and fires no trigger.
	var missing, inScope int64
	lacked := t.lackedSQL(stage)
	err = tx.QueryRow(ctx, fmt.Sprintf(`
		SELECT (SELECT count(*) FROM %[1]s AS old WHERE %[2]s AND %[3]s), (SELECT count(*) FROM %[1]s AS old WHERE %[2]s)`,
		t.table.SQL(), d.scope(), lacked)).Scan(&missing, &inScope)
	if err == nil {
		err = d.Allow(missing, inScope)
	}
	var deleted int64
	if err == nil && missing > 0 {
		deleted, err = tx.Exec(ctx, fmt.Sprintf("DELETE FROM %s AS old WHERE %s AND %s", t.table.SQL(), d.scope(), lacked))
	}
	if err != nil {
		return 0, err
	}
	return deleted, tx.Script(ctx, "DROP TABLE "+stage)
}

// lackedSQL tests that the stage has no row with old's key.
func (t *Target) lackedSQL(stage string) string {
	from := fmt.Sprintf("(SELECT %s FROM %s) AS new", list(t.Key, func(c *catalog.Column) string {
		return c.SQL() + when(!c.Type.Binary, "::"+c.Type.Bare+" AS "+c.SQL())
	}), stage)
	if !t.index.NullsNotDistinct {
		return fmt.Sprintf("NOT EXISTS (SELECT FROM %s WHERE %s)", from, t.keysMatch())
	}
	// A condition with OR cannot be hashed, so it is kept for keys with a NULL.
	strict, index := *t, *t.index
	strict.index, index.NullsNotDistinct = &index, false
	hasNull := func(alias string) string {
		return "num_nulls(" + list(t.Key, func(c *catalog.Column) string { return alias + "." + c.SQL() }) + ") > 0"
	}
	return fmt.Sprintf("%s AND NOT (%s AND EXISTS (SELECT FROM %s WHERE %s AND %s))",
		strict.lackedSQL(stage), hasNull("old"), from, hasNull("new"), t.keysMatch())
}
