package queue

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Configure fits a pool for this package, River and the portal, whose statements
// run outside a session: whatever the database's settings, and through a
// transaction pooler.
func Configure(config *pgxpool.Config) {
	config.ConnConfig.RuntimeParams["client_encoding"] = "UTF8"
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // binary results, and no named statement
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		if pooled, err := isPooled(ctx, conn); err != nil || pooled {
			return err // a pooler would pass the setting on to its other clients
		}
		_, err := conn.Exec(ctx, `SET default_transaction_isolation = 'read committed'`)
		return err
	}
}

// isPooled reports whether conn leads to a pooler, which makes up a process id.
func isPooled(ctx context.Context, conn *pgx.Conn) (bool, error) {
	var pid uint32
	err := conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeExec).Scan(&pid)
	return pid != conn.PgConn().PID(), err
}
