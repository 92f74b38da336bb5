package write

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// A merge is one batch in one transaction: what both strategies work on, and
// where they leave their results. It neither begins nor ends the transaction.
type merge struct {
	plan  *Plan
	sql   statements
	batch *record.Batch
	tx    *session.Tx

	deadline deadline
	// locations holds, by row, where the latest probe saw its key, until an update moves it.
	locations []location
	keyMap    *keyMap  // nil unless the plan uses one
	trustsMap bool     // a key that keyMap lacks is taken for a new one
	unmapped  []uint64 // the hashes of those keys
	scanning  time.Duration

	kin map[string][]kinship // in a load of several tables

	verdicts     []Verdict
	problems     map[int]*report.Error
	insertedKeys [][]string
	located      Located
	taken        [pathCount]bool
	found        findings
	own          activity // what the latest statement did to the table, its code apart
	looped       int      // how many rows the row-wise strategy has applied
}

func newMerge(sql statements, b *record.Batch) *merge {
	m := &merge{plan: sql.plan, sql: sql, batch: b, verdicts: make([]Verdict, len(b.Rows)), problems: maps.Clone(b.Bad)}
	for row := range m.problems {
		m.verdicts[row] = Rejected
	}
	for row := range b.Rows {
		if b.Rows[row].Skipped {
			m.verdicts[row] = Skipped
		}
	}
	return m
}

func (m *merge) reject(row int, e *report.Error) {
	if m.problems == nil {
		m.problems = make(map[int]*report.Error)
	}
	m.verdicts[row], m.problems[row] = Rejected, e.At(m.batch.Header(row).File, m.batch.Rows[row].Line)
}

// endAt leaves the rows from the given one on, which starts a record, for another transaction.
func (m *merge) endAt(end int) {
	if end < len(m.verdicts) {
		m.batch, m.verdicts = m.batch.Part(0, end), m.verdicts[:end]
		maps.DeleteFunc(m.problems, func(row int, _ *report.Error) bool { return row >= end })
	}
}

func (m *merge) took(path Path) { m.taken[path] = true }

func (m *merge) undecidedRows() []int32 { return m.rowsThatAre(undecided) }

func (m *merge) rowsThatAre(verdict Verdict) []int32 {
	rows := make([]int32, 0, len(m.verdicts))
	for row, v := range m.verdicts {
		if v == verdict {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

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
	if m.sql.predrawn.column != nil {
		extras = append(extras, m.sql.predrawn.extra())
	}
	if m.sql.absent == nil {
		return extras
	}
	none := make(record.ColumnSet, len(m.sql.absent))
	return append(extras, extra{"pgpour_absent", "bytea", pgtype.ByteaOID, pgtype.ByteaArrayOID, func(dst []byte, row int32) []byte {
		absent := m.batch.Absent(int(row))
		if absent != nil {
			return record.AppendField(dst, absent)
		}
		return record.AppendField(dst, none)
	}})
}

// send makes rows available to one statement, as the subquery new and its
// parameters. They travel as one array for each column, which needs no table.
// There are no arrays of arrays, so a layout with an array is staged.
func (m *merge) send(ctx context.Context, rows []int32, more ...extra) (from string, params []session.Param, err error) {
	extras := append(m.extras(), more...)
	if m.plan.anyColumn(func(c *catalog.Column) bool { return c.Wire().ArrayOID == 0 }) {
		stage, err := m.createStage(ctx, extras)
		if err == nil {
			err = m.copyToStage(ctx, m.tx, stage, rows, extras)
		}
		return m.sql.incoming(stageColumn, phrase.List(extras, func(e extra) string { return e.name }), " FROM "+stage), nil, err
	}

	places := make([]int, len(m.plan.layout.Columns))
	for i := range places {
		places[i] = i
	}
	params = arrays(m.batch, rows, places)
	var items []string
	for _, e := range extras {
		data := session.ArrayHeader(nil, e.oid, len(rows))
		for _, row := range rows {
			data = e.appendField(data, row)
		}
		params = append(params, session.Param{OID: e.arrayOID, Data: data})
		items = append(items, unnest(len(params)-1)+" AS "+e.name)
	}
	return m.sql.incoming(unnest, strings.Join(items, ", "), ""), params, nil
}

// unnest, in a select list, reads parameter i in step with the others there.
// In a FROM clause it would first copy the whole array to a temporary store.
func unnest(i int) string { return fmt.Sprintf("unnest($%d)", i+1) }

// arrays returns, for each of some distinct places in the layout, the array of the rows' values.
func arrays(b *record.Batch, rows []int32, places []int) []session.Param {
	slots := slices.Repeat([]int{-1}, len(b.Layout.Columns)) // each place's array
	for i, at := range places {
		slots[at] = i
	}
	sizes := make([]int, len(places))
	for _, row := range rows {
		for at, field := range b.Tuple(int(row)).All() {
			if slots[at] >= 0 {
				sizes[slots[at]] += len(field)
			}
		}
	}
	params, ends := make([]session.Param, len(places)), make([]int, len(places))
	for i, at := range places {
		wire := b.Layout.Columns[at].Wire()
		header := session.ArrayHeader(nil, wire.OID, len(rows))
		params[i] = session.Param{OID: wire.ArrayOID, Data: append(header, make([]byte, sizes[i])...)}
		ends[i] = len(header)
	}
	for _, row := range rows {
		for at, field := range b.Tuple(int(row)).All() {
			i := slots[at]
			if i >= 0 {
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
	for i, c := range m.plan.layout.Columns {
		columns = append(columns, c.Wire().Cast("NULL")+" AS "+stageColumn(i))
	}
	definition := strings.Join(append(columns, phrase.List(extras, func(e extra) string { return "NULL::" + e.sqlType + " AS " + e.name })), ", ")
	name := fmt.Sprintf("pg_temp.pgpour_stage_%x", xxh3.HashString(definition))
	err := m.tx.Script(ctx, fmt.Sprintf(`CREATE TEMP TABLE IF NOT EXISTS %[1]s ON COMMIT DROP AS SELECT %s WITH NO DATA; TRUNCATE %[1]s`, name, definition))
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

// A tupleReader feeds COPY with some rows of a batch, each with extra fields
// at its end.
type tupleReader struct {
	batch  *record.Batch
	rows   []int32
	extras []extra

	rest    []byte // of the row that is being read
	scratch []byte
}

func (r *tupleReader) Read(p []byte) (n int, err error) {
	for n < len(p) {
		if len(r.rest) == 0 {
			if len(r.rows) == 0 {
				return n, io.EOF
			}
			r.rest, r.rows = r.tuple(r.rows[0]), r.rows[1:]
		}
		copied := copy(p[n:], r.rest)
		n, r.rest = n+copied, r.rest[copied:]
	}
	return n, nil
}

func (r *tupleReader) tuple(row int32) []byte {
	tuple := r.batch.Tuple(int(row))
	if len(r.extras) == 0 {
		return tuple
	}
	fields := binary.BigEndian.Uint16(tuple) + uint16(len(r.extras))
	r.scratch = append(binary.BigEndian.AppendUint16(r.scratch[:0], fields), tuple[2:]...)
	for _, e := range r.extras {
		r.scratch = e.appendField(r.scratch, row)
	}
	return r.scratch
}

// integer decodes a signed big-endian integer of 2, 4 or 8 bytes.
func integer(b []byte) int64 {
	switch len(b) {
	case 2:
		return int64(int16(binary.BigEndian.Uint16(b)))
	case 4:
		return int64(int32(binary.BigEndian.Uint32(b)))
	}
	return int64(binary.BigEndian.Uint64(b))
}
