package write

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source/temp"
)

// A tupleFile collects some columns of a whole input in a temporary file. They
// cannot wait on the server, where nothing of ours outlives a transaction.
type tupleFile struct {
	file   *temp.File
	buffer *bufio.Writer
	size   int64
}

func newTupleFile() (*tupleFile, error) {
	file, err := temp.New()
	if err != nil {
		return nil, fmt.Errorf("keep the input's keys: %w", err)
	}
	return &tupleFile{file: file, buffer: bufio.NewWriterSize(file, 1<<16)}, nil
}

// pick returns the tuple of some of a row's fields. It is valid until the next call of add or pick.
func (f *tupleFile) pick(row record.Tuple, places []int) record.Tuple {
	tuple := binary.BigEndian.AppendUint16(f.buffer.AvailableBuffer(), uint16(len(places)))
	for _, at := range places {
		tuple = append(tuple, row.Field(at)...)
	}
	return tuple
}

func (f *tupleFile) add(tuple record.Tuple) error {
	if _, err := f.buffer.Write(tuple); err != nil {
		return fmt.Errorf("keep the input's keys: %w", err)
	}
	f.size += int64(len(tuple))
	return nil
}

// stage copies the tuples from a byte on to a new temporary table.
func (f *tupleFile) stage(ctx context.Context, tx *session.Tx, name string, columns []*catalog.Column, from int64) error {
	if err := f.buffer.Flush(); err != nil {
		return fmt.Errorf("keep the input's keys: %w", err)
	}
	err := tx.Script(ctx, fmt.Sprintf("CREATE TABLE %s AS SELECT %s WITH NO DATA", name,
		phrase.List(columns, func(c *catalog.Column) string { return c.Wire().Cast("NULL") + " AS " + c.SQL() })))
	if err != nil {
		return err
	}
	if _, err := tx.Copy(ctx, name, io.NewSectionReader(f.file, from, f.size-from)); err != nil {
		return err
	}
	return tx.Script(ctx, "ANALYZE "+name)
}

// staged returns the subquery new for a table that stage has made.
func staged(columns []*catalog.Column, stage string) string {
	return fmt.Sprintf("(SELECT %s FROM %s) AS new", phrase.List(columns, func(c *catalog.Column) string {
		return c.Type.FromWire(c.SQL()) + phrase.When(!c.Type.Binary, " AS "+c.SQL())
	}), stage)
}
