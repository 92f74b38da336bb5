package bench

import (
	"context"
	"fmt"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/session"
)

// reset gives the copy its starting rows and sequences.
func (s *scratch) reset(ctx context.Context) error {
	seed := phrase.When(s.storedRows > 0, s.name(seedTable))
	err := s.refill(ctx, s.table, s.columns, seed)
	if err == nil && seed != "" { // statistics that call a table empty would mislead the planner
		err = s.exec(ctx, "VACUUM ANALYZE "+s.table)
	}
	if err == nil { // a commit that writes and waits, so that the timed ones do not flush this WAL
		mark := fmt.Sprintf("COMMENT ON SCHEMA %s IS %s", s.schema, session.Literal(schemaMark))
		err = s.exec(ctx, append([]string{"SET LOCAL synchronous_commit = local", mark}, s.rewinds...)...)
	}
	if err != nil {
		return fmt.Errorf("fill the copy: %w", err)
	}
	return nil
}

// refill replaces a copy's rows by those of from, or by none if that is "".
// Indexes and constraints are added after them, which is faster than keeping
// them up, and lets in the old rows that break a NOT VALID check.
func (s *scratch) refill(ctx context.Context, table, columns, from string) error {
	var drop, build string
	err := s.conn.QueryRow(ctx, `
		SELECT coalesce(string_agg(drop, ';' ORDER BY foreign_key DESC), ''), coalesce(string_agg(build, ';' ORDER BY foreign_key, oid), '')
		FROM (
			SELECT conindid, contype = 'f', format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
			       format('ALTER TABLE %s ADD CONSTRAINT %I %s %s', conrelid::regclass, conname, pg_get_constraintdef(oid),
			              CASE WHEN contype = 'c' AND convalidated THEN 'NOT VALID' END)
			FROM pg_constraint WHERE conrelid = to_regclass($1) AND contype IN ('p', 'u', 'x', 'f', 'c') AND conparentid = 0
			UNION ALL
			SELECT indexrelid, false, format('DROP INDEX %s', indexrelid::regclass),
			       replace(pg_get_indexdef(indexrelid), ' ON ONLY ' || $2, ' ON ' || $2)
			FROM pg_index WHERE indrelid = to_regclass($1)
			  AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid AND contype <> 'f')
		) AS part (oid, foreign_key, drop, build)`, table, s.schema).Scan(&drop, &build)
	if err != nil {
		return err
	}
	insert := fmt.Sprintf("INSERT INTO %[1]s (%[2]s) OVERRIDING SYSTEM VALUE SELECT %[2]s FROM %[3]s", table, columns, from)
	return s.exec(ctx, drop, "TRUNCATE "+table, phrase.When(from != "", insert), build)
}
