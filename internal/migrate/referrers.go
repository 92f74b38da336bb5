package migrate

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
)

// A referrer is a way in which rows refer to those of a stream's table.
type referrer struct {
	OID       uint32
	SQL       string // the table's quoted name
	Name      string // as in: public.posts (user_id)
	Condition string // over its row r and the stream's row t
}

// findReferrers returns the foreign keys to the table, and the plan's references that have none.
func (f *follower) findReferrers(ctx context.Context, tx *session.Tx) ([]referrer, error) {
	found, err := pgx.CollectRows(tx.Query(ctx, `
		SELECT conrelid, format('%s%I.%I', CASE WHEN relkind = 'r' THEN 'ONLY ' END, nspname, relname),
		       format('%s.%s (%s)', nspname, relname, string_agg(r.attname, ', ' ORDER BY n)),
		       string_agg(format('r.%I = t.%I', r.attname, t.attname), ' AND ')
		FROM pg_constraint AS k
		JOIN pg_class AS c ON c.oid = conrelid
		JOIN pg_namespace AS s ON s.oid = relnamespace
		CROSS JOIN unnest(conkey, confkey) WITH ORDINALITY AS pair (child, parent, n)
		JOIN pg_attribute AS r ON (r.attrelid, r.attnum) = (conrelid, child)
		JOIN pg_attribute AS t ON (t.attrelid, t.attnum) = (confrelid, parent)
		WHERE contype = 'f' AND conparentid = 0 AND confrelid IN ($1::oid, $2::oid)
		GROUP BY k.oid, c.oid, relkind, relname, conrelid, s.oid, nspname
		HAVING bool_and(has_schema_privilege(s.oid, 'USAGE') AND has_column_privilege(conrelid, child, 'SELECT'))
		ORDER BY 3`, f.table.OID, f.table.Tree), pgx.RowToStructByPos[referrer])
	for _, child := range f.run.streams {
		for _, r := range child.refs {
			c := child.columnOf(r.field)
			if c == nil || !c.CanSelect || !r.leadsTo(f.stream) || child.table.OID == f.table.OID && c.Name == f.idColumn.Name ||
				slices.ContainsFunc(child.table.ForeignKeys, func(k catalog.ForeignKey) bool { return slices.Contains(k.Columns, c.Number) }) {
				continue
			}
			cast := phrase.When(c.Type.Category != f.idColumn.Type.Category, "::text")
			terms := append(child.typeTerms(r, c, f.stream, f.run.streams), fmt.Sprintf("r.%s%s = t.%s%[2]s", c.SQL(), cast, f.idColumn.SQL()))
			found = append(found, referrer{OID: child.table.OID, SQL: child.table.SQL(), Name: fmt.Sprintf("%s (%s)", child.table, c.Name), Condition: strings.Join(terms, " AND ")})
		}
	}
	return append([]referrer{}, found...), err
}

func (r *reference) leadsTo(parent *stream) bool {
	for _, s := range r.to {
		if s == parent {
			return true
		}
	}
	return false
}

// typeTerms returns the conditions on which a polymorphic column of a row r holds an id of the parent's table.
// The type is the field that by names, or a constant that is named after the column or differs among its streams.
func (s *stream) typeTerms(ref reference, column *catalog.Column, parent *stream, all []*stream) (terms []string) {
	if ref.by != none && s.columnOf(ref.by) != nil {
		var types []string
		for value, to := range ref.to {
			if to.table.OID == parent.table.OID {
				types = append(types, value)
			}
		}
		return []string{fmt.Sprintf("r.%s::text IN (%s)", s.columnOf(ref.by).SQL(), phrase.List(types, session.Literal))}
	}
	for _, c := range s.table.Columns {
		from := s.sources[c]
		differs := func(other *stream) bool {
			return other.table.OID == s.table.OID && other.sources[other.table.Column(c.Name)] != from && slices.ContainsFunc(other.refs, func(r reference) bool {
				theirs := other.columnOf(r.field)
				return theirs != nil && theirs.Name == column.Name && (r.only == nil || r.only.table.OID != parent.table.OID)
			})
		}
		if from.Flag == shape.ConstFlag && (strings.HasPrefix(c.Name, strings.TrimSuffix(column.Name, "id")) || slices.ContainsFunc(all, differs)) {
			terms = append(terms, fmt.Sprintf("r.%s = %s", c.SQL(), c.Type.FromText(session.Literal(from.Value))))
		}
	}
	return terms
}

// spareReferred spares the open removals whose rows others refer to, but for those that go with them.
func (f *follower) spareReferred(ctx context.Context, tx *session.Tx, chunk []*removal) (err error) {
	if open, _, _ := openOnes(chunk); len(open) > 0 && f.referrers == nil {
		if f.referrers, err = f.findReferrers(ctx, tx); err != nil {
			f.referrers = nil
			return err
		}
	}
	ask := f.referrers
	for len(ask) > 0 {
		spared := false
		for _, r := range ask {
			open, items, _ := openOnes(chunk)
			if len(open) == 0 {
				continue
			}
			var referred []*removal
			_, err := tx.Binary(ctx, referredSQL(f.table, f.key.columns, r), f.key.params(items), func(values [][]byte) {
				referred = append(referred, open[binary.BigEndian.Uint64(values[0])-1])
			})
			for i := 0; err == nil && i < len(referred); i++ {
				spared, err = true, f.spare(ctx, tx, referred[i], "rows of "+r.Name+" refer to it")
			}
			if err != nil {
				return err
			}
		}
		// A row that stays keeps its own parents in the table.
		ask = slices.DeleteFunc(slices.Clone(ask), func(r referrer) bool { return !spared || r.OID != f.table.OID })
	}
	return nil
}

// referredSQL returns the places of the keys whose rows others refer to.
func referredSQL(table *catalog.Table, key []*catalog.Column, r referrer) string {
	wanted := wantedSQL(key)
	others := phrase.When(r.OID == table.OID, fmt.Sprintf(" AND NOT EXISTS (SELECT FROM %s WHERE %s)", wanted, isWanted("r", key)))
	return fmt.Sprintf(`
		SELECT wanted.n FROM %s, LATERAL (SELECT * FROM %s AS t WHERE %s LIMIT 1) AS t
		WHERE EXISTS (SELECT FROM %s AS r WHERE %s%s)`, wanted, table.SQL(), isWanted("t", key), r.SQL, r.Condition, others)
}
