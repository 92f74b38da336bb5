package shape

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/sequence"
	"github.com/pgpour/pgpour/internal/session"
)

// asParentError rewords the advice for a missing table, which is meant for the target.
func asParentError(err error) error {
	if fault, ok := errors.AsType[*report.Error](err); ok && strings.Contains(fault.Hint, "--create") {
		return fault.Try("check the parent's name, and give its schema if it is not on the search path")
	}
	return err
}

// checkCreate checks that a parent can be made from its code alone.
func (l *lookup) checkCreate() error {
	for _, c := range l.parent.Columns {
		switch isKey := slices.Contains(l.keys, c); {
		case isKey && !c.CanInsert:
			return l.needs("INSERT", c)
		case isKey && (c.Generated || c.DrawsIDs):
			return report.Usagef("--create-parents cannot choose column %q of %s, which the server fills", c.Name, l.parent).
				Try("load the parents first")
		case !isKey && c.Required() && !l.parent.UserTriggers:
			return report.Usagef("--create-parents has no value for column %q of %s, which is NOT NULL and has no default", c.Name, l.parent).
				Try("load the parents first, or give the column a default")
		}
	}
	return nil
}

// createSQL inserts the missing parents in input order. Defaults overrules the
// defaults of some columns.
func (l *lookup) createSQL(defaults map[string]string) string {
	from, parts, match := l.clauses()
	var columns, values, named []string
	for i, key := range l.keys {
		columns, values = append(columns, key.SQL()), append(values, fmt.Sprintf("c%d", i))
		named = append(named, fmt.Sprintf("%s AS c%d", parts[i], i))
	}
	for _, column := range sortedKeys(defaults) {
		columns, values = append(columns, column), append(values, defaults[column])
	}
	onConflict := "ON CONFLICT DO NOTHING" // with an application that is adding the same parent
	if l.parent.Rules || slices.ContainsFunc(l.parent.Indexes, func(x catalog.Index) bool { return x.Deferrable }) {
		onConflict = ""
	}
	return fmt.Sprintf(`
		INSERT INTO %[1]s (%[2]s) OVERRIDING SYSTEM VALUE
		SELECT %[3]s FROM (
			SELECT %[4]s FROM %[5]s
			WHERE NOT EXISTS (SELECT FROM %[1]s AS p WHERE %[6]s)
			GROUP BY %[7]s ORDER BY min(u.n)
		) AS missing %[8]s`,
		l.parent.SQL(), strings.Join(columns, ", "), strings.Join(values, ", "), strings.Join(named, ", "),
		from, match, strings.Join(parts, ", "), onConflict)
}

// createParents inserts a parent for each code, and fails the searches whose
// parent the server refuses.
func (s *Shaper) createParents(ctx context.Context, l *lookup, missing []search) error {
	var created int64
	err := s.parser.Session.Transact(ctx, func(tx *session.Tx) error {
		// Loads take turns, so that none draws an id for a parent that another is
		// adding, or adds it twice where no index forbids that.
		const lockClass = 0x70677061
		if err := tx.Script(ctx, fmt.Sprintf("SELECT pg_advisory_xact_lock(%d, %d)", lockClass, int32(l.parent.OID))); err != nil {
			return err
		}
		defaults, err := s.standIns(ctx, tx, l.parent)
		if err == nil {
			created, err = tx.Binary(ctx, l.createSQL(defaults), l.params(missing), nil)
		}
		return err
	})
	cause := convert.ValueFault(err)
	switch {
	case err == nil:
		l.created += created
		return nil
	case cause == nil:
		return err
	case len(missing) == 1:
		missing[0].Err = report.BadRowf("%s refuses a new row with %s: %s", l.parent, l.describe(missing[0].code), cause.Message).
			Try("correct it, or add the parent yourself")
		return nil
	}
	half := len(missing) / 2
	if err := s.createParents(ctx, l, missing[:half]); err != nil {
		return err
	}
	return s.createParents(ctx, l, missing[half:])
}

// standIns returns, in a dry run, defaults that leave the table's sequences alone.
func (s *Shaper) standIns(ctx context.Context, tx *session.Tx, table *catalog.Table) (map[string]string, error) {
	defaults := map[string]string{}
	for _, c := range table.Columns {
		if s.opts.DryRun && c.DrawsIDs {
			var err error
			defaults[c.SQL()], err = sequence.StandIn(ctx, tx, table, c)
			if err != nil {
				return nil, err
			}
		}
	}
	return defaults, nil
}
