// Package queue runs jobs on River, in the database that they load. It adds
// what River lacks, the takeover of a dead worker's jobs, and has the job behind
// pgpour load --queue.
package queue

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/pgpour/pgpour/internal/schema"
	"github.com/pgpour/pgpour/internal/session"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Schema holds River's tables, this package's and the portal's. It is apart
// from the ledger, so that a role which only loads needs no right to accounts.
var Schema = schema.Schema{Name: "pgpour_portal", Migrations: migrations}

// SchemaWith returns the schema with the migrations of the other packages that keep
// tables in it. It has one version, so all that use a database must name the same others.
func SchemaWith(others ...fs.FS) schema.Schema {
	return schema.Schema{Name: Schema.Name, Migrations: append(union{migrations}, others...)}
}

// Setup creates or upgrades a schema that SchemaWith returned, and River's tables in
// it. It needs two of the pool's connections.
func Setup(ctx context.Context, pool *pgxpool.Pool, whole schema.Schema) error {
	sess := session.OnPool(pool)
	if err := whole.Require(ctx, sess); err != nil {
		return err
	}
	// River's migrations commit one by one, and do not keep two starts apart.
	lock := session.Locking(`hashtextextended('pgpour river', 0)`)
	return sess.TransactWith(ctx, lock, func(tx *session.Tx) error {
		scripts, err := PendingRiver(ctx, pool)
		if err == nil && len(scripts) > 0 {
			err = whole.CheckUnpublished(ctx, tx)
		}
		for _, script := range scripts {
			if err == nil {
				err = sess.Transact(ctx, func(tx *session.Tx) error { return tx.Script(ctx, script) })
			}
		}
		return err
	})
}

// PendingRiver returns the SQL that brings River's tables up to date, a transaction each.
func PendingRiver(ctx context.Context, pool *pgxpool.Pool) (scripts []string, err error) {
	migrator, err := rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Schema: Schema.Name, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil, err
	}
	pending, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, &rivermigrate.MigrateOpts{DryRun: true})
	if err != nil {
		return nil, fmt.Errorf("set up the job queue: %w", err)
	}
	// Version 5 replaces River's table of versions, and a row in the earlier one
	// would halt a subscriber. So those up to it are applied and recorded together.
	var changes, versions string
	for _, m := range pending.Versions {
		changes += m.SQL + "\n"
		versions += fmt.Sprintf("INSERT INTO %s.river_migration (line, version) VALUES ('main', %d);\n", Schema.Name, m.Version)
		if m.Version >= 5 {
			scripts, changes, versions = append(scripts, changes+versions), "", ""
		}
	}
	return scripts, nil
}

// A union has the files of all its members.
type union []fs.FS

func (u union) Open(name string) (fs.File, error) {
	for _, member := range u {
		if file, err := member.Open(name); err == nil {
			return file, nil
		}
	}
	return nil, fs.ErrNotExist
}

// Glob is what fs.Glob calls.
func (u union) Glob(pattern string) ([]string, error) {
	var all []string
	for _, member := range u {
		names, err := fs.Glob(member, pattern)
		if err != nil {
			return nil, err
		}
		all = append(all, names...)
	}
	slices.Sort(all)
	return all, nil
}

// JSON returns plain data as text that jsonb accepts. That is no NUL and, unless
// the database is in Unicode, no escape for a character beyond ASCII.
func JSON[T any](value T) string {
	text, _ := json.Marshal(value) // of strings and numbers
	return strings.NewReplacer(`\\`, `\\`, `\u0000`, "\ufffd", `\ufffd`, "\ufffd", `\u2028`, "\u2028", `\u2029`, "\u2029").Replace(string(text))
}
