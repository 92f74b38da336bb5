// Package schema creates and upgrades the schemas that pgpour keeps in a
// database. Each records its version in a table of its own.
package schema

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// changeLock is the advisory lock under which a schema changes: "pgpour".
const changeLock = 0x7067706f7572

// A Schema is a schema's name, which needs no quotes, and how it is built.
type Schema struct {
	Name string
	// Migrations holds migrations/001_NAME.sql and so on, one for each
	// version. A released one is never edited.
	Migrations fs.FS
	// Latest is for Create: statements, parted by empty lines, that make what all of those do.
	Latest string
	// Asked is set by pgpour init. Without it a schema that is published never changes,
	// since a subscriber halts at a table or column that it lacks.
	Asked bool
}

// A State says whether the current role can use a schema.
type State int

const (
	// Missing means that the database lacks the schema.
	Missing State = iota
	// Outdated means that an earlier release made it, and it is not upgraded yet.
	Outdated
	// Forbidden means that the role may not use it.
	Forbidden
	// Ready means that it is there, current and usable.
	Ready
)

func (s Schema) scripts() []string {
	names, _ := fs.Glob(s.Migrations, "migrations/*.sql") // the pattern is valid
	return names
}

// Inspect returns the schema's state, and changes nothing.
func (s Schema) Inspect(ctx context.Context, tx *session.Tx) (State, error) {
	state, _, err := s.inspect(ctx, tx)
	return state, err
}

func (s Schema) inspect(ctx context.Context, tx *session.Tx) (state State, version int, err error) {
	found := s.Look(tx)
	if err = tx.Flush(ctx); err == nil {
		found.ReadVersion(tx)
		err = tx.Flush(ctx)
	}
	if err != nil {
		return Missing, found.version, err
	}
	return found.State(), found.version, nil
}

// An Inspection is Inspect in two queued steps, Look and ReadVersion, each of which
// must have been sent before the next.
type Inspection struct {
	schema          Schema
	exists, allowed bool
	version         int
}

// Look queues the first step of an inspection.
func (s Schema) Look(tx *session.Tx) *Inspection {
	found := &Inspection{schema: s}
	tx.Queue(`
		SELECT count(*) FILTER (WHERE relname = 'version') > 0, coalesce(bool_and(
			has_schema_privilege(relnamespace, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')
			AND (relname = 'version' OR has_table_privilege(c.oid, 'INSERT')
				AND has_table_privilege(c.oid, 'UPDATE') AND has_table_privilege(c.oid, 'DELETE'))), false)
		FROM pg_class AS c
		WHERE relkind = 'r' AND oid = ANY (ARRAY(
			SELECT objid FROM pg_depend
			WHERE refclassid = 'pg_namespace'::regclass AND classid = 'pg_class'::regclass
			  AND refobjid = (SELECT oid FROM pg_namespace WHERE nspname = $1::name)))`, s.Name).
		Scan(&found.exists, &found.allowed).To("look for schema " + s.Name)
	return found
}

// Readable reports whether Look has found the schema, in some version, and the role may use it.
func (i *Inspection) Readable() bool { return i.exists && i.allowed }

// ReadVersion queues the second step, which fails for a schema of a later release.
func (i *Inspection) ReadVersion(tx *session.Tx) {
	if !i.Readable() {
		return
	}
	s := i.schema
	tx.Queue(fmt.Sprintf(`SELECT max(version) FROM %s.version`, s.Name)).Rows(func(rows pgx.Rows) (err error) {
		i.version, err = pgx.CollectOneRow(rows, pgx.RowTo[int])
		if latest := len(s.scripts()); i.version > latest {
			return report.Failuref("schema %s has version %d, and this pgpour knows only %d", s.Name, i.version, latest).Try("upgrade pgpour")
		}
		return err
	}).To("read the version of schema " + s.Name)
}

// State returns what both steps have found.
func (i *Inspection) State() State {
	switch {
	case !i.exists:
		return Missing
	case !i.allowed:
		return Forbidden
	case i.version < len(i.schema.scripts()):
		return Outdated
	}
	return Ready
}

// Migrate creates the schema or brings it up to date, in one transaction. If the
// role may not, or it was not Asked to, it returns Outdated for a schema that is, and otherwise Forbidden.
func (s Schema) Migrate(ctx context.Context, sess *session.Session) (state State, err error) {
	var version int
	err = sess.TransactWith(ctx, locked(), func(tx *session.Tx) error {
		if state, version, err = s.inspect(ctx, tx); err != nil || state == Forbidden || state == Ready {
			return err
		}
		if err := s.CheckUnpublished(ctx, tx); err != nil {
			return err
		}
		script, err := s.script(version)
		if state = Ready; err != nil {
			return err
		}
		return tx.Script(ctx, script)
	})
	switch refused := session.State(err) == session.InsufficientPrivilege || errors.Is(err, errPublished); {
	case refused && version > 0:
		return Outdated, nil
	case refused:
		return Forbidden, nil
	case err != nil:
		return Missing, fmt.Errorf("set up schema %s: %w", s.Name, err)
	}
	return state, nil
}

// Create is Migrate for a schema that was Missing a moment ago. If nothing is in the
// way, it takes one round trip.
func (s Schema) Create(ctx context.Context, sess *session.Session) (State, error) {
	err := sess.TransactWith(ctx, locked(), func(tx *session.Tx) error {
		tx.Queue(`SELECT ` + session.RaiseSQL(errPublished.Error()) + ` FROM pg_publication WHERE puballtables`)
		tx.Queue(`CREATE SCHEMA ` + s.Name)
		tx.Queue(s.versionsSQL())
		for statement := range strings.SplitSeq(s.Latest, ";\n\n") {
			tx.Queue(statement)
		}
		tx.Queue(fmt.Sprintf(`INSERT INTO %s.version SELECT generate_series(1, %d)`, s.Name, len(s.scripts())))
		return nil
	})
	if err != nil {
		return s.Migrate(ctx, sess)
	}
	return Ready, nil
}

func locked() session.Prelude {
	lock := session.Locking(fmt.Sprint(changeLock))
	lock.Queued = true
	return lock
}

// versionsSQL creates the table of versions. It has no key, since a subscriber gets
// each row twice: from its own upgrade and the publisher's.
func (s Schema) versionsSQL() string {
	return fmt.Sprintf("CREATE TABLE %s.version (version integer NOT NULL, applied_at timestamptz NOT NULL DEFAULT now())", s.Name)
}

// Pending returns the SQL that Migrate would run, which is "" for a schema that is Ready.
func (s Schema) Pending(ctx context.Context, tx *session.Tx) (string, error) {
	switch state, version, err := s.inspect(ctx, tx); {
	case err != nil || state == Ready:
		return "", err
	case state == Forbidden:
		return "", s.Refusal(ctx, tx)
	default:
		return s.script(version)
	}
}

// script returns the migrations that follow version from.
func (s Schema) script(from int) (string, error) {
	var all strings.Builder
	if from == 0 {
		// An administrator may have made the schema for a role that cannot, and
		// for which even IF NOT EXISTS would fail.
		fmt.Fprintf(&all, `DO $$ BEGIN IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = '%[1]s') THEN CREATE SCHEMA %[1]s; END IF; END $$;
%s;
`, s.Name, s.versionsSQL())
	} else {
		fmt.Fprintf(&all, "ALTER TABLE %s.version DROP CONSTRAINT IF EXISTS version_pkey;\n", s.Name)
	}
	for i, name := range s.scripts()[from:] {
		script, err := fs.ReadFile(s.Migrations, name)
		if want := fmt.Sprintf("migrations/%03d_", from+i+1); !strings.HasPrefix(name, want) {
			err = fmt.Errorf("its name should start with %s", want)
		}
		if err != nil {
			return "", fmt.Errorf("%s: %w", name, err)
		}
		fmt.Fprintf(&all, "\n%s\nINSERT INTO %s.version VALUES (%d);\n", script, s.Name, from+i+1)
	}
	if from > 0 {
		return s.keepingUsers(all.String()), nil
	}
	return all.String(), nil
}

// Refusal returns the error for a schema that Migrate could not make Ready, with
// what would cure that as the hint.
func (s Schema) Refusal(ctx context.Context, tx *session.Tx) *report.Error {
	state, _ := s.Inspect(ctx, tx) // an error shows again below
	if e, published := errors.AsType[*report.Error](s.CheckUnpublished(ctx, tx)); published && state != Forbidden {
		return e
	}
	var role string
	var exists bool
	err := tx.QueryRow(ctx, `
		SELECT current_user::text, EXISTS (SELECT FROM pg_tables WHERE schemaname = $1::name AND tablename = 'version')`,
		s.Name).Scan(&role, &exists)
	if err != nil {
		return report.Failuref("the role may not use schema %s: %v", s.Name, err)
	}
	if state == Outdated {
		return report.Failuref("schema %s is of an earlier pgpour, and role %s may not upgrade it", s.Name, role).Try("run pgpour init as the schema's owner")
	}
	e, grantee := report.Failuref("role %s may not use schema %s", role, s.Name), session.Identifier(role)
	if !exists {
		return e.Try("CREATE SCHEMA IF NOT EXISTS %[1]s; GRANT USAGE, CREATE ON SCHEMA %[1]s TO %s", s.Name, grantee)
	}
	return e.Try("GRANT USAGE ON SCHEMA %[1]s TO %s; GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA %[1]s TO %[2]s", s.Name, grantee)
}

// Require makes the schema ready, for work that cannot do without it.
func (s Schema) Require(ctx context.Context, sess *session.Session) error {
	state, err := s.Migrate(ctx, sess)
	if err != nil || state == Ready {
		return err
	}
	return sess.Peek(ctx, func(tx *session.Tx) error { return s.Refusal(ctx, tx) })
}
