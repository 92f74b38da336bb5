package migrate

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
)

// fetch finds the stored rows that have the keys of some of a batch's rows. It
// calls each with a batch's row and, in binary, the selected expressions over t.
func fetch(ctx context.Context, tx *session.Tx, table *catalog.Table, key []*catalog.Column, b *record.Batch, rows []int,
	selected string, each func(row int, values [][]byte)) error {
	params := make([]session.Param, len(key))
	for i, c := range key {
		params[i] = arrayOf(b, rows, place(b.Layout, c))
	}
	_, err := tx.Binary(ctx, fetchSQL(table, key, selected, ""), params, func(values [][]byte) {
		each(rows[binary.BigEndian.Uint64(values[0])-1], values[1:])
	})
	return err
}

// fetchSQL probes the index for each key. A join would read the whole table for
// each batch. Locking is "", or a clause such as FOR UPDATE.
func fetchSQL(table *catalog.Table, key []*catalog.Column, selected, locking string) string {
	return fmt.Sprintf(`
		SELECT wanted.n, found.* FROM %s, LATERAL (SELECT %s FROM %s AS t WHERE %s LIMIT 1%s) AS found`,
		wantedSQL(key), selected, table.SQL(), isWanted("t", key), locking)
}

// wantedSQL is the table of the keys in the parameters, which are numbered by n.
func wantedSQL(key []*catalog.Column) string {
	var params, names []string
	for i := range key {
		params, names = append(params, fmt.Sprint("$", i+1)), append(names, fmt.Sprint("k", i+1))
	}
	return fmt.Sprintf("unnest(%s) WITH ORDINALITY AS wanted (%s, n)", strings.Join(params, ", "), strings.Join(names, ", "))
}

// isWanted is the condition that a row has the wanted key.
func isWanted(row string, key []*catalog.Column) string {
	var terms []string
	for i, c := range key {
		terms = append(terms, fmt.Sprintf("%s.%s = %s", row, c.SQL(), c.Type.FromText(fmt.Sprint("wanted.k", i+1))))
	}
	return strings.Join(terms, " AND ")
}

// place returns the position of a column in a layout, or none.
func place(l *record.Layout, c *catalog.Column) int {
	return slices.IndexFunc(l.Columns, func(other *catalog.Column) bool { return other.Number == c.Number })
}

// arrayOf returns one column of some of a batch's rows.
func arrayOf(b *record.Batch, rows []int, column int) session.Param {
	wire := b.Layout.Columns[column].Wire()
	data := session.ArrayHeader(nil, wire.OID, len(rows))
	for _, row := range rows {
		data = append(data, b.Tuple(row).Field(column)...)
	}
	return session.Param{OID: wire.ArrayOID, Data: data}
}
