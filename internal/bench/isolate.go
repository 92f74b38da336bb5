package bench

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

const sequenceName = "pgpour_bench_sequence"

var nextvalCall = regexp.MustCompile(`\bnextval\(('(?:[^']|'')+'::regclass)\)`)

// mayWriteSQL tests whether the text of an expression, %s, calls a function that
// may write: one for sequences, or a volatile one that a user wrote and not in C.
const mayWriteSQL = `EXISTS (
	SELECT FROM pg_proc
	WHERE (proname IN ('nextval', 'setval') OR provolatile = 'v' AND oid >= 16384 AND prolang <> 13)
	  AND replace(%s, '"', '') ~* (E'(^|\\W)' || regexp_replace(replace(proname, '"', ''), E'\\W', '.', 'g') || E'\\s*\\('))`

// refusePublishing refuses a database whose every new table is replicated. A
// subscriber that is sent rows of a table that it lacks stops for good.
func (s *scratch) refusePublishing(ctx context.Context) error {
	found, err := s.strings(ctx, "SELECT pubname FROM pg_publication WHERE puballtables")
	if err != nil || len(found) == 0 {
		return err
	}
	return report.Failuref("publication %s is FOR ALL TABLES, so it would send the copy's rows to its subscribers", found[0]).
		Try("restore the table into another database, and compare there")
}

// refuseWritingSQL refuses SQL in a load's options that could reach beyond the copy.
func (s *scratch) refuseWritingSQL(ctx context.Context, load engine.Job) error {
	expressions := slices.AppendSeq(slices.AppendSeq([]string{load.UpdateIf}, maps.Values(load.OnUpdate)), maps.Values(load.Compute))
	found, err := s.strings(ctx, "SELECT e FROM unnest($1::text[]) AS e WHERE "+fmt.Sprintf(mayWriteSQL, "e"), expressions)
	if err != nil || len(found) == 0 {
		return err
	}
	return report.Usagef("%q calls a function that may change real tables or sequences", found[0]).
		Try("leave it out of --compute, --on-update and --update-if for the comparison")
}

// isolate keeps the defaults and checks of t's clone from touching anything real.
func (s *scratch) isolate(ctx context.Context, t *catalog.Table, clone string) error {
	for _, c := range t.Columns {
		if c.Default == "" {
			continue
		}
		if err := s.isolateDefault(ctx, t, c, clone); err != nil {
			return fmt.Errorf("copy the default of %s.%s: %w", t, c.Name, err)
		}
	}
	checks, err := s.strings(ctx, `
		SELECT conname FROM pg_constraint
		WHERE conrelid = $1::regclass AND contype = 'c' AND `+fmt.Sprintf(mayWriteSQL, "pg_get_constraintdef(pg_constraint.oid)"), clone)
	for _, name := range checks {
		s.differs("the copy lacks check %s, which calls a function that may write", name)
		err = cmp.Or(err, s.exec(ctx, fmt.Sprintf("ALTER TABLE %s DROP CONSTRAINT %s", clone, session.Identifier(name))))
	}
	return err
}

func (s *scratch) isolateDefault(ctx context.Context, t *catalog.Table, c *catalog.Column, clone string) error {
	identity, err := s.strings(ctx, `
		SELECT pg_get_serial_sequence($1, attname) FROM pg_attribute
		WHERE attrelid = $1::regclass AND attname = $2 AND attidentity <> ''`, clone, c.Name)
	if err != nil {
		return err
	}
	if len(identity) > 0 { // the clone has a sequence of its own
		return s.follow(ctx, t, c, nextvalCall.FindStringSubmatch(c.Default)[1], identity[0])
	}

	value := nextvalCall.ReplaceAllStringFunc(c.Default, func(call string) string {
		real := nextvalCall.FindStringSubmatch(call)[1]
		own := s.reserve(sequenceName)
		err = cmp.Or(err, s.execEach(ctx, `
			SELECT format('CREATE SEQUENCE %s INCREMENT %s MINVALUE %s MAXVALUE %s START %s CACHE %s %s', $1::text,
				seqincrement, seqmin, seqmax, seqstart, seqcache, CASE WHEN seqcycle THEN 'CYCLE' END)
			FROM pg_sequence WHERE seqrelid = `+real, own), s.follow(ctx, t, c, real, own))
		return nextval(own)
	})
	if err != nil {
		return err
	}
	if writes, err := s.mayWrite(ctx, nextvalCall.ReplaceAllString(c.Default, "1::bigint")); err != nil {
		return err
	} else if writes {
		s.differs("the copy makes up the default of %s.%s, which calls a function that may write", t.Name, c.Name)
		if value, err = s.madeUp(ctx, t, c); err != nil {
			return err
		}
	}
	return s.exec(ctx, fmt.Sprintf("ALTER TABLE %s ALTER %s SET DEFAULT %s", clone, c.SQL(), value))
}

func nextval(sequence string) string { return "nextval(" + session.Literal(sequence) + "::regclass)" }

// follow has each run start sequence own where the real one stands, and past
// the ids that the column holds.
func (s *scratch) follow(ctx context.Context, t *catalog.Table, c *catalog.Column, real, own string) error {
	stored := "NULL"
	if c.Sequence != nil && c.Sequence.Increment > 0 {
		stored = fmt.Sprintf("(SELECT max(%s) FROM %s)", c.SQL(), t.SQL())
	}
	rewind, err := s.strings(ctx, fmt.Sprintf(`
		SELECT format('SELECT setval(%%L, %%s, %%L)', $1::text, least(greatest(coalesce(last, seqstart), seqmin), seqmax), last IS NOT NULL)
		FROM pg_sequence, greatest(%s, CASE WHEN has_sequence_privilege(seqrelid, 'SELECT, USAGE') THEN pg_sequence_last_value(seqrelid) END) AS last
		WHERE seqrelid = %s`, stored, real), own)
	if err != nil {
		return err
	}
	if slices.Equal(s.original, []string{t.Schema, t.Name}) { // a parent keeps the rows that it gains
		s.rewinds = append(s.rewinds, rewind...)
	}
	return s.exec(ctx, rewind...)
}

// mayWrite judges an expression by the functions that it names, and then by
// trying it where the server refuses to write.
func (s *scratch) mayWrite(ctx context.Context, expression string) (writes bool, err error) {
	const readOnlyTransaction = "25006"
	if err := s.conn.QueryRow(ctx, "SELECT "+fmt.Sprintf(mayWriteSQL, "$1::text"), expression).Scan(&writes); err != nil || writes {
		return writes, err
	}
	tried := s.exec(ctx, "SAVEPOINT trial", "SET LOCAL transaction_read_only = on", "SELECT "+expression)
	return session.State(tried) == readOnlyTransaction, s.exec(ctx, "ROLLBACK TO trial", "RELEASE trial")
}

// madeUp returns a default that gives distinct values, for the types that keys usually have.
func (s *scratch) madeUp(ctx context.Context, t *catalog.Table, c *catalog.Column) (string, error) {
	switch {
	case c.Type.OID == pgtype.UUIDOID:
		return "gen_random_uuid()", nil
	case c.Type.Category == 'D':
		return "now()", nil
	case c.Type.Category != 'N' && c.Type.Category != 'S':
		return "NULL", nil
	}
	own := s.reserve(sequenceName)
	if c.Type.Category == 'S' {
		return "'~' || " + nextval(own), s.exec(ctx, "CREATE SEQUENCE "+own)
	}
	return nextval(own), s.exec(ctx, "CREATE SEQUENCE "+own,
		fmt.Sprintf("SELECT setval(%s, greatest(max(%s)::numeric::bigint, 1)) FROM %s", session.Literal(own), c.SQL(), t.SQL()))
}
