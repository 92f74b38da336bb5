package session

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// A Pool runs the statements of a service that keeps tables of its own. As in a
// Tx, strings are escaped where the database could not hold them, and
// transactions are READ COMMITTED.
type Pool struct{ *pgxpool.Pool }

// Exec is pgxpool's.
func (p Pool) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	return drain(p.Query(ctx, sql, args...))
}

// Query is pgxpool's.
func (p Pool) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	if len(doubtfulRunes(args)) > 0 {
		err := p.AcquireFunc(ctx, func(conn *pgxpool.Conn) (err error) {
			args, err = escapeArgs(ctx, conn.Conn().PgConn(), args)
			return err
		})
		if err != nil {
			return failedRows(err), err
		}
	}
	return unescaping(p.Pool.Query(ctx, sql, args...))
}

// QueryRow is pgxpool's.
func (p Pool) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	rows, _ := p.Query(ctx, sql, args...) // Scan has the error
	return firstRow{rows}
}

// Begin is pgxpool's.
func (p Pool) Begin(ctx context.Context) (pgx.Tx, error) {
	tx, err := p.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.ReadCommitted})
	return poolTx{tx}, err
}

type poolTx struct{ pgx.Tx }

func (tx poolTx) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	return drain(tx.Query(ctx, sql, args...))
}

func (tx poolTx) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	args, err := escapeArgs(ctx, tx.Conn().PgConn(), args)
	if err != nil {
		return failedRows(err), err
	}
	return unescaping(tx.Tx.Query(ctx, sql, args...))
}

func (tx poolTx) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	rows, _ := tx.Query(ctx, sql, args...) // Scan has the error
	return firstRow{rows}
}

func unescaping(result pgx.Rows, err error) (pgx.Rows, error) {
	if err != nil {
		return result, err
	}
	return &rows{Rows: result, types: result.Conn().TypeMap()}, nil
}

func drain(rows pgx.Rows, _ error) (pgconn.CommandTag, error) {
	rows.Close()
	return rows.CommandTag(), rows.Err()
}
