package session

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Exec runs one statement and returns the number of rows that it affected.
// Arguments travel as text, so the statement must show their types. Strings
// among them are escaped where the database could not hold them, so the values
// of a user's rows go by Binary or Copy.
func (tx *Tx) Exec(ctx context.Context, sql string, args ...any) (int64, error) {
	rows := tx.Query(ctx, sql, args...)
	rows.Close()
	return rows.CommandTag().RowsAffected(), rows.Err()
}

// Query is Exec for a statement that returns rows. An error shows when they are
// read. They travel in binary, on which settings such as DateStyle have no
// bearing, so a type that pgx does not know must be cast to one that it does.
func (tx *Tx) Query(ctx context.Context, sql string, args ...any) pgx.Rows {
	result, pipeline, err := tx.await(ctx, &Statement{sql: sql, args: args})
	if err != nil {
		return failedRows(err)
	}
	rows := tx.rowsOf(result)
	rows.pipeline = pipeline
	return rows
}

func (tx *Tx) rowsOf(result *pgconn.ResultReader) *rows {
	return &rows{Rows: pgx.RowsFromResultReader(tx.conn.TypeMap(), result), types: tx.conn.TypeMap()}
}

// QueryRow is Exec for a statement that returns one row.
func (tx *Tx) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return firstRow{tx.Query(ctx, sql, args...)}
}
