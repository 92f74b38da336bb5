package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
)

// seedTable holds the rows that each run starts from.
const seedTable = "pgpour_bench_seed"

// fill creates the schema, copies into it the load's table and parents as of
// one moment, and returns the load as it applies to the copies.
func (s *scratch) fill(ctx context.Context, load engine.Job) (engine.Job, error) {
	if err := s.create(ctx); err != nil {
		return load, err
	}
	err := pgx.BeginTxFunc(ctx, s.conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead}, func(pgx.Tx) error {
		if err := s.refuseWritingSQL(ctx, load); err != nil {
			return err
		}
		table, err := s.describe(ctx, load.Table)
		switch {
		case errors.Is(err, catalog.ErrNoTable) && load.Create:
			err = s.nameNewTable(ctx, load.Table)
		case errors.Is(err, catalog.ErrNoTable):
			return report.Failuref("table %s does not exist", load.Table).Try("check the name, or add --create to time a table made from the input")
		case err == nil:
			load.RowByRow = s.leaveOut(table) || load.RowByRow
			err = s.copyTarget(ctx, table, len(load.Key) > 0)
		}
		if err != nil {
			return err
		}
		load.Table = s.table
		if load.Lookup, err = s.copyLookups(ctx, load.Lookup); err != nil || table == nil {
			return err
		}
		return s.copyForeignKeys(ctx, table)
	})
	if session.State(err) == session.InsufficientPrivilege {
		return load, report.Failuref("cannot copy the table: %s", session.Describe(err)).Try("GRANT SELECT on the table and on its parents")
	}
	return load, err
}

func (s *scratch) nameNewTable(ctx context.Context, typed string) error {
	name, err := catalog.ParseName(typed)
	if err != nil {
		return err
	}
	s.original, s.table = name.Folded, s.reserve(name.Folded[len(name.Folded)-1])
	if len(s.original) > 1 {
		return nil
	}
	schema, err := s.strings(ctx, "SELECT coalesce(current_schema(), 'public')")
	s.original = append(schema, s.original...)
	return err
}

func (s *scratch) copyTarget(ctx context.Context, t *catalog.Table, merges bool) (err error) {
	if t.Kind == catalog.View || t.Kind == catalog.Foreign {
		return report.Failuref("%s is a view or a foreign table, of which no copy would load alike", t).Try("name the table that holds the rows")
	}
	s.original, s.columns = pgx.Identifier{t.Schema, t.Name}, storedColumns(t)
	if s.table, err = s.clone(ctx, t); err != nil {
		return err
	}
	if !merges && !slices.ContainsFunc(t.ForeignKeys, func(k catalog.ForeignKey) bool { return k.SelfRef }) {
		return nil
	}
	tag, err := s.conn.Exec(ctx, fmt.Sprintf("CREATE UNLOGGED TABLE %s AS SELECT %s FROM %s", s.name(seedTable), s.columns, ownRows(t)))
	s.storedRows = tag.RowsAffected()
	return err
}

// leaveOut notes what the copy will lack, and reports whether any of that would
// keep pgpour off its fast paths, which the copy must then not flatter it with.
func (s *scratch) leaveOut(t *catalog.Table) (rowByRow bool) {
	slowing := phrase.When(t.Rules, ", rules") +
		phrase.When(t.HasChildren && t.Kind == catalog.Ordinary, ", child tables") + phrase.When(t.ChildConstraints, ", partitions' own constraints")
	if lacking := phrase.When(t.UserTriggers, ", triggers") + slowing + phrase.When(t.RowSecurity, ", row security"); lacking != "" {
		s.differs("the copy lacks the table's %s", lacking[len(", "):])
	}
	rowByRow = slowing != "" || t.StatementTriggers || t.Opaque[t.Tree] != ""
	if rowByRow {
		s.note("pgpour goes row by row here, as it would on the real table")
	}
	return rowByRow
}

// clone makes an empty table like t, with its indexes, checks and partitions,
// that shares no sequence with it.
func (s *scratch) clone(ctx context.Context, t *catalog.Table) (string, error) {
	name := s.reserve(t.Name)
	s.copies[t.OID] = name
	// Autovacuum would start in the middle of some runs and not of others.
	err := s.execEach(ctx, `
		WITH member AS (
			SELECT $1::oid AS oid, 0::oid AS parent, 0 AS level
			UNION ALL SELECT relid, parentrelid, level FROM pg_partition_tree($1::oid) WHERE level > 0
		), named AS (
			SELECT *, CASE level WHEN 0 THEN $2 ELSE format('%s.pgpour_bench_part_%s', $3::text, oid) END AS name FROM member
		)
		SELECT format('CREATE %s TABLE %s %s %s',
			CASE WHEN relpersistence = 'u' AND relkind = 'r' THEN 'UNLOGGED' END, named.name,
			CASE named.level WHEN 0 THEN format('(LIKE %s INCLUDING ALL)', c.oid::regclass)
				ELSE format('PARTITION OF %s %s', above.name, pg_get_expr(relpartbound, c.oid)) END,
			CASE relkind WHEN 'p' THEN 'PARTITION BY ' || pg_get_partkeydef(c.oid)
				ELSE format('WITH (%s)', array_to_string('autovacuum_enabled=off'::text || ARRAY(
					SELECT o FROM unnest(reloptions) AS o WHERE relkind = 'r' AND o NOT LIKE 'autovacuum%'), ', ')) END)
		FROM named JOIN pg_class AS c USING (oid) LEFT JOIN named AS above ON above.oid = named.parent
		ORDER BY named.level`, t.OID, name, s.schema)
	if err != nil {
		return "", fmt.Errorf("copy the definition of %s: %w", t, err)
	}
	return name, s.isolate(ctx, t, name)
}

// copyLookups copies the parents of --lookup whole, since --create-parents
// writes to them, and returns the lookups with the copies' names.
func (s *scratch) copyLookups(ctx context.Context, lookups map[string]string) (map[string]string, error) {
	redirected := map[string]string{}
	for _, column := range slices.Sorted(maps.Keys(lookups)) {
		lookup, _ := shape.ParseLookup(column, lookups[column]) // Check has read it
		parent, err := s.describe(ctx, lookup.Parent)
		if err != nil {
			return nil, err
		}
		if s.copies[parent.OID] == "" {
			name, err := s.clone(ctx, parent)
			if err != nil {
				return nil, err
			}
			if err := cmp.Or(s.refill(ctx, name, storedColumns(parent), ownRows(parent)), s.exec(ctx, "ANALYZE "+name)); err != nil {
				return nil, fmt.Errorf("copy %s: %w", parent, err)
			}
		}
		lookup.Parent = s.copies[parent.OID]
		redirected[column] = lookup.String()
	}
	return redirected, nil
}

// copyForeignKeys points the copy at copies of its parents' keys. A foreign key
// to a real parent would lock it, and keep its rows from being deleted.
func (s *scratch) copyForeignKeys(ctx context.Context, t *catalog.Table) error {
	for _, key := range t.ForeignKeys {
		definitions, err := s.strings(ctx, `
			SELECT replace(pg_get_constraintdef(oid), format(' REFERENCES %s(', confrelid::regclass), E' REFERENCES \n(')
			FROM pg_constraint AS k WHERE conrelid = $1::oid AND conname = $2
			  AND NOT EXISTS (SELECT FROM pg_constraint WHERE oid = k.conparentid AND conrelid = k.conrelid)`, t.OID, key.Name)
		if err != nil {
			return err
		}
		for _, definition := range definitions { // none for a key to one partition of the parent
			before, after, found := strings.Cut(definition, " REFERENCES \n")
			if !found {
				return report.Failuref("cannot copy foreign key %s: %s", key.Name, definition)
			}
			parent, err := s.copyParentKey(ctx, key)
			if err == nil {
				err = s.exec(ctx, fmt.Sprintf("ALTER TABLE %s ADD CONSTRAINT %s %s REFERENCES %s%s", s.table, session.Identifier(key.Name), before, parent, after))
			}
			if err != nil {
				return fmt.Errorf("copy foreign key %s: %w", key.Name, err)
			}
		}
	}
	return nil
}

func (s *scratch) copyParentKey(ctx context.Context, key catalog.ForeignKey) (string, error) {
	if name := s.copies[key.ParentOID]; name != "" {
		return name, nil
	}
	parent, err := s.describe(ctx, key.Parent)
	if err != nil {
		return "", err
	}
	name, columns := s.reserve(parent.Name), phrase.List(key.ParentColumns, session.Identifier)
	return name, s.exec(ctx, fmt.Sprintf(`
		CREATE TABLE %[1]s AS SELECT %[2]s FROM %[3]s;
		ALTER TABLE %[1]s ADD UNIQUE (%[2]s);
		ANALYZE %[1]s`, name, columns, ownRows(parent)))
}

// storedColumns lists the columns of t that can be written.
func storedColumns(t *catalog.Table) string {
	return phrase.List(slices.DeleteFunc(slices.Clone(t.Columns), func(c *catalog.Column) bool { return c.Generated }), (*catalog.Column).SQL)
}

// ownRows names the rows that t's constraints hold for, which leaves out those of tables that inherit from it.
func ownRows(t *catalog.Table) string {
	return phrase.When(t.Kind == catalog.Ordinary, "ONLY ") + t.SQL()
}
