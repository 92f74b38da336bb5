package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

const (
	schemaPrefix = "pgpour_bench_"
	// schemaMark tells a scratch schema from a user's that has a like name.
	schemaMark     = "Scratch space of pgpour bench, whose next run removes it."
	removalTimeout = 30 * time.Second
)

// ErrCopyLeft is wrapped by the error of a run that could not remove its scratch schema.
var ErrCopyLeft = errors.New("the copy of the table may still be there")

// A scratch is a schema that holds the copy of a table and of all that a load
// into it touches. Its connection holds an advisory lock on the schema's name,
// by which other runs know that it is in use.
type scratch struct {
	conn   *pgx.Conn
	config *pgx.ConnConfig
	note   func(format string, args ...any)
	schema string
	begun  bool // the schema may exist

	original   pgx.Identifier
	table      string // the copy's quoted name
	columns    string // those that the seed has
	storedRows int64
	copies     map[uint32]string // of tables, by the original's OID
	names      map[string]bool   // that are taken in the schema
	rewinds    []string          // statements that put the copies' sequences back

	differences []string // how the copy is unlike the table, as clauses for its user
}

func openScratch(ctx context.Context, config *pgx.ConnConfig, note func(string, ...any)) (_ *scratch, err error) {
	s := &scratch{
		config: config, note: note, schema: schemaPrefix + strings.ToLower(rand.Text()[:12]),
		copies: map[uint32]string{}, names: map[string]bool{},
	}
	s.conn, err = s.connect(ctx, map[string]string{"synchronous_commit": "off"}) // its work is not timed, and need not last
	return s, err
}

// connect opens a connection outside the pool. Its settings are sent on opening,
// since a pooler would pass the effect of a SET on to its other clients.
func (s *scratch) connect(ctx context.Context, settings map[string]string) (*pgx.Conn, error) {
	const protocolViolation = "08P01" // PgBouncer's answer to such settings
	config := s.config.Copy()
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	config.RuntimeParams["client_encoding"] = "UTF8"
	maps.Copy(config.RuntimeParams, settings)
	conn, err := pgx.ConnectConfig(ctx, config)
	if session.State(err) == protocolViolation {
		return nil, report.Failuref("the comparison needs connections of its own, which a pooler does not give: %s", session.Describe(err)).
			Try("name the server itself in --db")
	}
	return conn, err
}

// create removes what killed runs have left, and makes the schema.
func (s *scratch) create(ctx context.Context) error {
	if err := s.refusePublishing(ctx); err != nil {
		return err
	}
	left, err := s.strings(ctx, `
		SELECT nspname FROM pg_namespace
		WHERE CASE WHEN starts_with(nspname, $1) AND obj_description(oid, 'pg_namespace') = $2 AND pg_has_role(nspowner, 'USAGE')
		           THEN pg_try_advisory_lock(hashtextextended(nspname::text, 0)) END`, schemaPrefix, schemaMark)
	if err != nil {
		return err
	}
	for _, schema := range left {
		if err := s.exec(ctx, dropSchemaSQL(schema)); err != nil {
			return fmt.Errorf("remove schema %s, which an earlier run left: %w", schema, err)
		}
		s.note("removed schema %s, which an earlier run had left", schema)
	}
	err = s.exec(ctx, fmt.Sprintf(`
		SELECT pg_advisory_lock(hashtextextended('%[1]s', 0));
		CREATE SCHEMA %[1]s;
		COMMENT ON SCHEMA %[1]s IS %[2]s`, s.schema, session.Literal(schemaMark)))
	s.begun = session.State(err) == ""
	if session.State(err) == session.InsufficientPrivilege {
		c := s.conn.Config()
		return report.Failuref("role %s may not create a schema, which is where the table is copied to", c.User).
			Try("GRANT CREATE ON DATABASE %s TO %s", session.Identifier(c.Database), session.Identifier(c.User))
	}
	return err
}

// remove drops the schema, also after ctx has ended. It takes a new connection,
// since the end of ctx breaks one that is busy.
func (s *scratch) remove(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), removalTimeout)
	defer cancel()
	_ = s.conn.Close(ctx) // either way the server ends the session
	if !s.begun {
		return nil
	}
	conn, err := s.connect(ctx, nil)
	if err == nil {
		defer conn.Close(ctx)
		// The lock comes once the old session has ended, and with it any CREATE SCHEMA under way.
		_, err = conn.Exec(ctx, fmt.Sprintf("SELECT pg_advisory_lock(hashtextextended('%s', 0)); %s", s.schema, dropSchemaSQL(s.schema)))
	}
	if err != nil {
		e := &report.Error{Message: fmt.Sprintf("%v: %s", ErrCopyLeft, session.Describe(err)), Err: ErrCopyLeft}
		return e.Try("the next pgpour bench removes it, as does DROP SCHEMA %s CASCADE", s.schema)
	}
	return nil
}

func dropSchemaSQL(schema string) string {
	return "DROP SCHEMA IF EXISTS " + session.Identifier(schema) + " CASCADE"
}

// name returns the quoted name of something in the schema.
func (s *scratch) name(name string) string { return pgx.Identifier{s.schema, name}.Sanitize() }

// reserve returns a name in the schema that is free, and like the one wanted.
func (s *scratch) reserve(wanted string) string {
	name := wanted
	for n := 2; s.names[name]; n++ {
		name = fmt.Sprintf("%d_%s", n, wanted)
	}
	s.names[name] = true
	return s.name(name)
}

func (s *scratch) realName() string { return strings.Join(s.original, ".") }

func (s *scratch) differs(format string, args ...any) {
	s.differences = append(s.differences, fmt.Sprintf(format, args...))
}

// inRealTerms makes an error about the copy speak of the table that the user
// named, and own up where the real one might have taken the row.
func (s *scratch) inRealTerms(err error) error {
	e, ok := errors.AsType[*report.Error](err)
	if !ok || len(s.original) < 2 {
		return err
	}
	e.Message, e.Hint = strings.ReplaceAll(e.Message, s.schema, s.original[0]), strings.ReplaceAll(e.Hint, s.schema, s.original[0])
	if e.Kind == report.BadRow && len(s.differences) > 0 {
		e.Message += " (" + strings.Join(s.differences, "; ") + ")"
	}
	return err
}

func (s *scratch) describe(ctx context.Context, name string) (table *catalog.Table, err error) {
	err = session.OnConn(s.conn).Peek(ctx, func(tx *session.Tx) error {
		table, err = catalog.Load(ctx, tx, name)
		return err
	})
	return table, err
}

// exec runs statements in one round trip, and so in one transaction.
func (s *scratch) exec(ctx context.Context, statements ...string) error {
	return s.conn.PgConn().Exec(ctx, strings.Join(statements, ";\n")).Close()
}

// strings returns the one column of a query.
func (s *scratch) strings(ctx context.Context, sql string, args ...any) ([]string, error) {
	rows, _ := s.conn.Query(ctx, sql, args...) // CollectRows has the error
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

// execEach runs the statements that a query returns.
func (s *scratch) execEach(ctx context.Context, sql string, args ...any) error {
	statements, err := s.strings(ctx, sql, args...)
	if err != nil {
		return err
	}
	return s.exec(ctx, statements...)
}
