package bench

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/write"
)

const inputTable = "pgpour_bench_input"

// A capture keeps a load's good rows in a table, where the server can give them
// one layout and write them as text.
type capture struct {
	scratch  *scratch
	rows     int64
	columns  []*catalog.Column // that any row has
	supplied map[int16]int64   // how many rows have each, by its number
	buffer   []byte
}

// field is what the tables and lists of incoming rows call a column.
func field(c *catalog.Column) string { return fmt.Sprint("c", c.Number) }

// add stores a batch's rows, each with its place in the input and a bitmap, by
// column number, of the values that it has.
func (k *capture) add(ctx context.Context, o write.Outcome) error {
	layout := o.Batch.Layout.Columns
	if err := k.widen(ctx, layout); err != nil {
		return err
	}
	k.buffer = k.buffer[:0]
	has := make([]byte, bitmapSize(layout))
	for row, verdict := range o.Verdicts {
		if verdict == write.Rejected {
			continue
		}
		clear(has)
		for i, c := range layout {
			if !o.Batch.Absent(row).Has(i) {
				has[c.Number/8] |= 1 << (c.Number % 8)
				k.supplied[c.Number]++
			}
		}
		k.rows++
		k.buffer = binary.BigEndian.AppendUint16(k.buffer, uint16(len(layout)+2))
		k.buffer = append(k.buffer, o.Batch.Tuple(row)[2:]...)
		k.buffer = binary.BigEndian.AppendUint64(append(k.buffer, 0, 0, 0, 8), uint64(k.rows))
		k.buffer = record.AppendField(k.buffer, has)
	}
	target := fmt.Sprintf("%s (%s%sn, has)", k.scratch.name(inputTable), phrase.List(layout, field), phrase.When(len(layout) > 0, ", "))
	return session.OnConn(k.scratch.conn).Transact(ctx, func(tx *session.Tx) error {
		_, err := tx.Copy(ctx, target, bytes.NewReader(k.buffer))
		return err
	})
}

func bitmapSize(columns []*catalog.Column) (size int) {
	for _, c := range columns {
		size = max(size, int(c.Number)/8+1)
	}
	return size
}

// widen makes room for the columns that no earlier batch had.
func (k *capture) widen(ctx context.Context, layout []*catalog.Column) error {
	table := k.scratch.name(inputTable)
	var statements []string
	if k.supplied == nil {
		k.supplied = map[int16]int64{}
		statements = append(statements, "CREATE UNLOGGED TABLE "+table+" (n bigint, has bytea)")
	}
	for _, c := range layout {
		if !slices.Contains(k.columns, c) {
			k.columns = append(k.columns, c)
			statements = append(statements, fmt.Sprintf("ALTER TABLE %s ADD %s %s", table, field(c), c.Wire().Bare))
		}
	}
	return k.scratch.exec(ctx, statements...)
}
