// Package database holds the migrations of the portal's tables. They share the
// queue's schema and its version numbers, so a new one takes the next number
// that neither package has used.
package database

import (
	"context"
	"embed"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgpour/pgpour/internal/queue"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Schema holds the queue's tables and the portal's.
var Schema = queue.SchemaWith(migrations)

// Setup creates or upgrades the queue's tables and the portal's. It needs two of
// the pool's connections.
func Setup(ctx context.Context, pool *pgxpool.Pool) error { return queue.Setup(ctx, pool, Schema) }
