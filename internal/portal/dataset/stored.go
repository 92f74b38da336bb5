package dataset

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/write"
)

// Key returns the columns that tell one row from another, if any do.
func (d *Dataset) Key() []*catalog.Column { return d.key }

// Projection shows a row of org's as a file would have it: a text for each field,
// and a parent by its code. That is NULL for a parent that org lacks.
func (d *Dataset) Projection(org string) (p write.Projection) {
	p.Items = phrase.List(d.Fields, func(f *Field) string {
		if f.Column == nil {
			return "NULL::text"
		}
		p.Columns = append(p.Columns, f.Column.Name)
		value, l := "shown."+f.Column.SQL(), d.lookups[f.Column]
		if l == nil {
			return value + "::text"
		}
		alias := fmt.Sprint("parent", len(p.Columns))
		code := alias + "." + l.keys[slices.Index(l.fields, f.Name)].SQL() + "::text"
		match := fmt.Sprintf("%s.%s = %s", alias, l.id.SQL(), value)
		if l.owner != nil {
			match += fmt.Sprintf(" AND %s.%s = %s", alias, l.owner.SQL(), session.Literal(org))
		}
		if !l.findsOne() {
			return fmt.Sprintf("(SELECT min(%s) FROM %s AS %s WHERE %s)", code, l.parent.SQL(), alias, match)
		}
		p.Joins += fmt.Sprintf(" LEFT JOIN %s AS %s ON %s", l.parent.SQL(), alias, match)
		return code
	})
	return p
}

// findsOne reports whether no two of an organisation's parents have the same id.
func (l *lookup) findsOne() bool {
	return !l.parent.HasChildren && slices.ContainsFunc(l.parent.UniqueKeys(), func(key []*catalog.Column) bool {
		return !slices.ContainsFunc(key, func(c *catalog.Column) bool { return c != l.id && c != l.owner })
	})
}

// WithOverwritten adds an item to a projection: a hash of the columns that a load
// fills although they are no field's, and that so are not shown.
func (d *Dataset) WithOverwritten(p write.Projection) write.Projection {
	o := d.Options
	var values []string
	p.Columns = slices.Clone(p.Columns)
	for _, c := range d.Table.Columns {
		_, constant := o.Const[c.Name]
		filled := constant || o.OnUpdate[c.Name] != "" || !slices.Contains(d.guarded, c.Name)
		if filled && len(d.Fields.Of(c.Name)) == 0 {
			p.Columns, values = append(p.Columns, c.Name), append(values, "shown."+c.SQL())
		}
	}
	hash := "''::text"
	if len(values) > 0 {
		hash = fmt.Sprintf("hashtextextended(ROW(%s)::text, 0)::text", strings.Join(values, ", "))
	}
	p.Items += ", " + hash
	return p
}

// WritesParents reports whether a load may write the rows that its lookups find.
func (d *Dataset) WritesParents() bool {
	for _, l := range d.lookups {
		if d.Options.CreateParents || l.parent.OID == d.Table.OID {
			return true
		}
	}
	return false
}

// RowCounts are how many rows a dataset has.
type RowCounts struct {
	Total   int64
	byOwner map[string]int64
	folded  bool // owners compare without case
}

// Of returns the count for an organisation.
func (c *RowCounts) Of(org string) int64 {
	if c.folded {
		org = strings.ToLower(org)
	}
	return c.byOwner[org]
}

// CountRows counts the dataset's rows in the table now, whoever wrote them. It returns nil if the role may not read them.
func (d *Dataset) CountRows(ctx context.Context, sess *session.Session) (*RowCounts, error) {
	counts, owner := &RowCounts{byOwner: map[string]int64{}}, "''::text"
	if d.owner != nil {
		owner, counts.folded = d.owner.SQL(), d.owner.Type.Name == "citext"
	}
	err := sess.PeekWith(ctx, session.Indivisible, func(tx *session.Tx) error {
		rows := tx.Query(ctx, fmt.Sprintf(`SELECT coalesce(name::text, ''), n FROM (SELECT %s AS name, count(*) AS n FROM %s AS old WHERE %s GROUP BY 1) AS counts`,
			owner, d.Table.SQL(), d.Has("old")))
		defer rows.Close()
		for rows.Next() {
			var name string
			var n int64
			if err := rows.Scan(&name, &n); err != nil {
				return err
			}
			if counts.folded {
				name = strings.ToLower(name)
			}
			counts.byOwner[name], counts.Total = n, counts.Total+n
		}
		return rows.Err()
	})
	if session.State(err) == session.InsufficientPrivilege {
		return nil, nil
	}
	return counts, err
}
