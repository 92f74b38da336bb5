package write

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
)

// An extra is a column that travels with incoming rows, beside the layout's.
type extra struct {
	name, sqlType string
	oid, arrayOID uint32
	// appendField appends the field of a batch's row.
	appendField func(dst []byte, row int32) []byte
}

// extras returns the columns that say which row each one is, and what it lacks.
func (m *merge) extras() []extra {
	extras := []extra{{"pgpour_row", "integer", pgtype.Int4OID, pgtype.Int4ArrayOID, func(dst []byte, row int32) []byte {
		return binary.BigEndian.AppendUint32(append(dst, 0, 0, 0, 4), uint32(row))
	}}}
	if m.absent == nil {
		return extras
	}
	none := make([]byte, len(m.absent))
	return append(extras, extra{"pgpour_absent", "bytea", pgtype.ByteaOID, pgtype.ByteaArrayOID, func(dst []byte, row int32) []byte {
		if absent := m.batch.Absent(int(row)); absent != nil {
			return record.AppendField(dst, absent)
		}
		return record.AppendField(dst, none)
	}})
}

// ship makes rows available to one statement, as the subquery new and its
// parameters. They travel as one array for each column, which needs no table.
// There are no arrays of arrays, so a layout with an array is staged.
func (m *merge) ship(ctx context.Context, rows []int32, extras []extra) (from string, params []session.Param, err error) {
	if m.anyColumn(func(c *catalog.Column) bool { return c.Wire().ArrayOID == 0 }) {
		stage, err := m.createStage(ctx, extras)
		if err == nil {
			err = m.copyToStage(ctx, m.tx, stage, rows, extras)
		}
		return m.incoming(stageColumn, phrase.List(extras, func(e extra) string { return e.name }), " FROM "+stage), nil, err
	}

	places := make([]int, len(m.layout.Columns))
	for i := range places {
		places[i] = i
	}
	params = m.arrays(m.batch, rows, places)
	var items []string
	for _, e := range extras {
		data := session.ArrayHeader(nil, e.oid, len(rows))
		for _, row := range rows {
			data = e.appendField(data, row)
		}
		params = append(params, session.Param{OID: e.arrayOID, Data: data})
		items = append(items, unnest(len(params)-1)+" AS "+e.name)
	}
	return m.incoming(unnest, strings.Join(items, ", "), ""), params, nil
}

// unnest, in a select list, reads parameter i in step with the others there.
// In a FROM clause it would first copy the whole array to a temporary store.
func unnest(i int) string { return fmt.Sprintf("unnest($%d)", i+1) }

// arrays returns, for each of some distinct places in the layout, the array of the rows' values.
func (p *Plan) arrays(b *record.Batch, rows []int32, places []int) []session.Param {
	slots := slices.Repeat([]int{-1}, len(p.layout.Columns)) // each place's array
	for i, at := range places {
		slots[at] = i
	}
	sizes := make([]int, len(places))
	for _, row := range rows {
		for at, field := range b.Tuple(int(row)).All() {
			if i := slots[at]; i >= 0 {
				sizes[i] += len(field)
			}
		}
	}
	params, ends := make([]session.Param, len(places)), make([]int, len(places))
	for i, at := range places {
		wire := p.layout.Columns[at].Wire()
		header := session.ArrayHeader(nil, wire.OID, len(rows))
		params[i] = session.Param{OID: wire.ArrayOID, Data: append(header, make([]byte, sizes[i])...)}
		ends[i] = len(header)
	}
	for _, row := range rows {
		for at, field := range b.Tuple(int(row)).All() {
			if i := slots[at]; i >= 0 {
				ends[i] += copy(params[i].Data[ends[i]:], field)
			}
		}
	}
	return params
}

func stageColumn(i int) string { return fmt.Sprintf("pgpour_%d", i) }

// createStage makes an empty temporary table for incoming rows, and returns
// its name. A long transaction uses the same one again, because each table
// that it creates holds locks until it ends.
func (m *merge) createStage(ctx context.Context, extras []extra) (string, error) {
	var columns []string
	for i, c := range m.layout.Columns {
		columns = append(columns, stageColumn(i)+" "+c.Wire().Bare)
	}
	definition := strings.Join(append(columns, phrase.List(extras, func(e extra) string { return e.name + " " + e.sqlType })), ", ")
	name := fmt.Sprintf("pg_temp.pgpour_stage_%x", xxh3.HashString(definition))
	err := m.tx.Script(ctx, fmt.Sprintf(`CREATE TABLE IF NOT EXISTS %[1]s (%s) ON COMMIT DROP; TRUNCATE %[1]s`, name, definition))
	if err != nil {
		return "", fmt.Errorf("create staging table: %w", err)
	}
	return name, nil
}

func (m *merge) copyToStage(ctx context.Context, tx *session.Tx, stage string, rows []int32, extras []extra) error {
	if _, err := tx.Copy(ctx, stage, &tupleReader{batch: m.batch, rows: rows, extras: extras}); err != nil {
		return fmt.Errorf("fill staging table: %w", err)
	}
	return nil
}
