package session

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// rows give text back as it was before it was escaped.
type rows struct {
	pgx.Rows
	types    *pgtype.Map
	err      error            // of the request, as opposed to its rows
	pipeline *pgconn.Pipeline // which ends with the rows, or nil
}

func failedRows(err error) pgx.Rows { return &rows{Rows: pgx.RowsFromResultReader(nil, nil), err: err} }

func (r *rows) Next() bool {
	if r.err == nil && r.Rows.Next() {
		return true
	}
	r.Close()
	return false
}

func (r *rows) Close() {
	r.Rows.Close()
	if r.pipeline != nil {
		r.err, r.pipeline = r.pipeline.Close(), nil
	}
}

func (r *rows) Err() error { return cmp.Or(r.Rows.Err(), r.err) }

func (r *rows) Scan(dest ...any) error {
	fields, values := r.FieldDescriptions(), r.RawValues()
	for i, field := range fields {
		if _, known := r.types.TypeForOID(field.DataTypeOID); !known && field.Format == pgx.BinaryFormatCode && i < len(dest) && dest[i] != nil {
			return fmt.Errorf("result %s has type %d, which must be cast", field.Name, field.DataTypeOID)
		}
	}
	if !slices.ContainsFunc(values, func(v []byte) bool { return bytes.IndexByte(v, mark) >= 0 }) {
		return r.Rows.Scan(dest...)
	}

	values = slices.Clone(values)
	for i, field := range fields {
		if oid := field.DataTypeOID; values[i] != nil && (oid == pgtype.TextOID || oid == pgtype.JSONOID || oid == pgtype.JSONBOID) {
			values[i] = []byte(Unescape(string(values[i])))
		}
	}
	if err := pgx.ScanRow(r.types, fields, values, dest...); err != nil {
		return err
	}
	for i, field := range fields {
		if list, ok := dest[i].(*[]string); ok && field.DataTypeOID == pgtype.TextArrayOID {
			*list = mapTexts(*list, Unescape)
		}
	}
	return nil
}

type firstRow struct{ rows pgx.Rows }

func (r firstRow) Scan(dest ...any) error {
	_, err := pgx.CollectOneRow(r.rows, func(row pgx.CollectableRow) (struct{}, error) { return struct{}{}, row.Scan(dest...) })
	return err
}
