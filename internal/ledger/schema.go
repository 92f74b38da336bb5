// Package ledger keeps, in schema pgpour of the target database, how far each
// load has come and which files are loaded. It stores digests, counts and
// names of inputs, and never a loaded value.
package ledger

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// Migration N is the Nth file by name. A released one is never edited.
//
//go:embed migrations/*.sql
var migrations embed.FS

// schemaLock is the advisory lock under which the schema changes: "pgpour".
const schemaLock = 0x7067706f7572

// A State says whether the current role can use the ledger.
type State int

const (
	// Missing means that the database has no ledger, or an outdated one.
	Missing State = iota
	// Forbidden means that it has one which the role may not use.
	Forbidden
	// Ready means that the ledger is there, current and usable.
	Ready
)

// Inspect returns the ledger's state, and changes nothing.
func Inspect(ctx context.Context, tx *session.Tx) (State, error) {
	scripts, err := migrationScripts()
	if err != nil {
		return Missing, err
	}
	state, _, err := inspect(ctx, tx, len(scripts))
	return state, err
}

func inspect(ctx context.Context, tx *session.Tx, latest int) (state State, version int, err error) {
	var exists, allowed bool
	err = tx.QueryRow(ctx, `
		SELECT count(*) > 0, coalesce(bool_and(
			has_schema_privilege(relnamespace, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')
			AND (relname = 'version' OR has_table_privilege(c.oid, 'INSERT')
				AND has_table_privilege(c.oid, 'UPDATE') AND has_table_privilege(c.oid, 'DELETE'))), false)
		FROM pg_class AS c
		WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = 'pgpour')
		  AND relname IN ('version', 'run', 'file')`).Scan(&exists, &allowed)
	switch {
	case err != nil:
		return Missing, 0, fmt.Errorf("look for the ledger: %w", err)
	case !exists:
		return Missing, 0, nil
	case !allowed:
		return Forbidden, 0, nil
	}
	if err := tx.QueryRow(ctx, `SELECT max(version) FROM pgpour.version`).Scan(&version); err != nil {
		return Missing, 0, fmt.Errorf("read the ledger's version: %w", err)
	}
	switch {
	case version > latest:
		return Missing, version, report.Failuref("schema pgpour has version %d, and this pgpour knows only %d", version, latest).
			Try("upgrade pgpour")
	case version < latest:
		return Missing, version, nil
	}
	return Ready, version, nil
}

// Migrate creates the ledger or brings it up to date. It returns Forbidden if
// the role may not.
func Migrate(ctx context.Context, sess *session.Session) (State, error) {
	scripts, err := migrationScripts()
	if err != nil {
		return Missing, err
	}
	return migrate(ctx, sess, scripts)
}

func migrate(ctx context.Context, sess *session.Session, scripts []string) (state State, err error) {
	lock := session.Prelude{Script: fmt.Sprintf("SELECT pg_advisory_xact_lock(%d)", schemaLock)}
	err = sess.TransactWith(ctx, lock, func(tx *session.Tx) error {
		var version int
		if state, version, err = inspect(ctx, tx, len(scripts)); err != nil || state != Missing {
			return err
		}
		if version == 0 {
			// An administrator may have made the schema for a role that cannot.
			err = tx.Script(ctx, `
				DO $$ BEGIN IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'pgpour') THEN CREATE SCHEMA pgpour; END IF; END $$;
				CREATE TABLE pgpour.version (version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())`)
		}
		for ; err == nil && version < len(scripts); version++ {
			err = tx.Script(ctx, fmt.Sprintf("%s\nINSERT INTO pgpour.version VALUES (%d)", scripts[version], version+1))
		}
		state = Ready
		return err
	})
	if session.State(err) == session.InsufficientPrivilege {
		return Forbidden, nil
	}
	if err != nil {
		return Missing, fmt.Errorf("set up schema pgpour: %w", err)
	}
	return state, nil
}

func migrationScripts() ([]string, error) {
	names, err := fs.Glob(migrations, "migrations/*.sql")
	scripts := make([]string, len(names))
	for i, name := range names {
		script, readErr := migrations.ReadFile(name)
		scripts[i], err = string(script), errors.Join(err, readErr)
	}
	return scripts, err
}

// Refusal returns the error for a role that may not use the ledger, with the
// statements that would let it as the hint.
func Refusal(ctx context.Context, tx *session.Tx, exists bool) *report.Error {
	var role string
	if err := tx.QueryRow(ctx, "SELECT current_user::text").Scan(&role); err != nil {
		return report.Failuref("the role may not use schema pgpour: %v", err)
	}
	e := report.Failuref("role %s may not use schema pgpour", role)
	if role = session.Identifier(role); !exists {
		return e.Try("CREATE SCHEMA IF NOT EXISTS pgpour; GRANT USAGE, CREATE ON SCHEMA pgpour TO %s", role)
	}
	return e.Try("GRANT USAGE ON SCHEMA pgpour TO %[1]s; GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA pgpour TO %[1]s", role)
}
