package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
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
	conn    *pgx.Conn
	connect func(context.Context) (*pgx.Conn, error)
	note    func(format string, args ...any)
	schema  string

	original   pgx.Identifier
	table      string // the copy's quoted name
	columns    string // those that the seed has
	storedRows int64
	copies     map[uint32]string // of tables, by the original's OID
	names      map[string]bool   // that are taken in the schema
	rewinds    []string          // statements that put the copies' sequences back
}

func openScratch(ctx context.Context, connect func(context.Context) (*pgx.Conn, error), note func(string, ...any)) (*scratch, error) {
	conn, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	return &scratch{
		conn: conn, connect: connect, note: note, schema: schemaPrefix + strings.ToLower(rand.Text()[:12]),
		copies: map[uint32]string{}, names: map[string]bool{},
	}, nil
}

// create removes what killed runs have left, and makes the schema.
func (s *scratch) create(ctx context.Context) error {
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
		SET synchronous_commit = off; -- this connection's work is not timed, and need not last
		CREATE SCHEMA %[1]s;
		COMMENT ON SCHEMA %[1]s IS %[2]s`, s.schema, session.Literal(schemaMark)))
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
	conn, err := s.connect(ctx)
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

// reset gives the copy its starting rows. Indexes and foreign keys are built
// after them, which is faster than keeping them up.
func (s *scratch) reset(ctx context.Context) error {
	var drop, build string
	err := s.conn.QueryRow(ctx, `
		SELECT coalesce(string_agg(drop, ';' ORDER BY foreign_key DESC), ''), coalesce(string_agg(build, ';' ORDER BY foreign_key, oid), '')
		FROM (
			SELECT conindid, contype = 'f', format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
			       format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid))
			FROM pg_constraint WHERE conrelid = to_regclass($1) AND contype IN ('p', 'u', 'x', 'f') AND conparentid = 0
			UNION ALL
			SELECT indexrelid, false, format('DROP INDEX %s', indexrelid::regclass),
			       replace(pg_get_indexdef(indexrelid), ' ON ONLY ' || $2, ' ON ' || $2)
			FROM pg_index WHERE indrelid = to_regclass($1)
			  AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid AND contype <> 'f')
		) AS part (oid, foreign_key, drop, build)`, s.table, s.schema).Scan(&drop, &build)
	if err != nil {
		return err
	}
	statements := []string{drop, "TRUNCATE " + s.table}
	if s.storedRows > 0 {
		statements = append(statements, fmt.Sprintf("INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE TABLE %s", s.table, s.columns, s.name(seedTable)))
	}
	err = s.exec(ctx, append(append(statements, build), s.rewinds...)...)
	if err == nil && s.storedRows > 0 { // statistics that call a table empty would mislead the planner
		err = s.exec(ctx, "VACUUM ANALYZE "+s.table)
	}
	if err == nil { // a commit that waits, so that the timed ones do not flush this WAL
		err = s.exec(ctx, "SET LOCAL synchronous_commit = local", fmt.Sprintf("COMMENT ON SCHEMA %s IS %s", s.schema, session.Literal(schemaMark)))
	}
	if err != nil {
		return fmt.Errorf("fill the copy: %w", err)
	}
	return nil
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

// inRealTerms makes an error about the copy speak of the table that the user named.
func (s *scratch) inRealTerms(err error) error {
	if e, ok := errors.AsType[*report.Error](err); ok && len(s.original) > 1 {
		e.Message, e.Hint = strings.ReplaceAll(e.Message, s.schema, s.original[0]), strings.ReplaceAll(e.Hint, s.schema, s.original[0])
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
