package write

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
)

// A Projection says how to show rows of the target. Its SQL calls a row shown.
type Projection struct {
	Columns []string // the names of those that it reads
	Items   string   // a select list of texts
	Joins   string   // that keep each row once; may be ""
}

// A Version is one of those that a written row has.
type Version uint8

// The versions.
const (
	// Overwritten is the row as the reading transaction finds it, or NULLs. To
	// another transaction than the writer's, that is the row before the write.
	Overwritten Version = iota
	// Foreseen is what the write makes of it if nothing else has a say: see Foresees.
	Foreseen
	// Actual is the row as the reading transaction finds it, or else as it came.
	Actual
)

// Foresees reports whether the Foreseen version of b's rows is sure to be the
// Actual one. It is not where a trigger, a default or the user's SQL fills a column.
// Rows that are Revived are never foreseen.
func (p *Plan) Foresees(b *record.Batch, shown Projection) bool {
	return !p.table.UnknownTriggers && len(p.Unforeseen(b, Inserted, shown))+len(p.Unforeseen(b, Updated, shown)) == 0
}

// Unforeseen returns the shown columns that the server may fill as it writes those of b's rows that get a verdict.
func (p *Plan) Unforeseen(b *record.Batch, verdict Verdict, shown Projection) []*catalog.Column {
	absent := absentAnywhere(b)
	return slices.DeleteFunc(p.named(shown.Columns), func(c *catalog.Column) bool {
		at := p.place(c)
		byDefault := verdict == Inserted && c.Default != "" && (at < 0 || absent.Has(at))
		bySQL := verdict == Updated && slices.ContainsFunc(p.OnUpdate, func(a Assignment) bool { return a.Column == c })
		byTable := c.Generated || p.table.Rules || p.table.SetsAnyColumn || slices.Contains(p.table.SetByTriggers, c)
		byMode := p.keeps(c) || verdict == Updated && p.History != nil && p.renews(c)
		return !byDefault && !bySQL && !byTable && !byMode
	})
}

func (t *Target) named(names []string) []*catalog.Column {
	return slices.DeleteFunc(slices.Clone(t.table.Columns), func(c *catalog.Column) bool { return !slices.Contains(names, c.Name) })
}

// ReadWritten calls each with one version of those of b's rows that got a verdict,
// in order. The values are valid during the call. Tx must begin with Reading.
func (p *Plan) ReadWritten(ctx context.Context, tx *session.Tx, b *record.Batch, rows []int32, verdict Verdict, v Version, shown Projection,
	each func(row int, values [][]byte)) error {
	return p.queryRows(ctx, tx, b, rows, func(s statements, from string) string { return writtenSQL(s, from, verdict, v, shown, false) }, each)
}

// Located says where a batch's stored rows were seen before it updated them. It may be empty, or out of date.
type Located struct{ byRow []location }

// ReadOverwritten is ReadWritten for the Overwritten version of updated rows. It searches
// the key's index only for those that are not where they were seen.
func (p *Plan) ReadOverwritten(ctx context.Context, tx *session.Tx, b *record.Batch, rows []int32, seen Located, shown Projection,
	each func(row int, values [][]byte)) error {
	if seen.byRow == nil || !hasLocations(p.table) || p.table.Restricted {
		return p.ReadWritten(ctx, tx, b, rows, Updated, Overwritten, shown, each)
	}
	query := func(s statements, from string) string { return writtenSQL(s, from, Updated, Overwritten, shown, true) }
	return p.queryRows(ctx, tx, b, rows, query, each, locationColumn(seen.byRow))
}

// Revived returns those of b's updated rows that were soft-deleted. Tx must not be the writer's, and must begin with Reading.
func (p *Plan) Revived(ctx context.Context, tx *session.Tx, b *record.Batch, updated []int32) (revived []int32, err error) {
	err = p.queryRows(ctx, tx, b, updated, func(_ statements, from string) string {
		return fmt.Sprintf("SELECT new.pgpour_row FROM %s WHERE NOT EXISTS (SELECT FROM %s AS old WHERE %s AND %s OFFSET 0) ORDER BY 1",
			from, p.table.SQL(), p.termsMatch(), p.Live("old"))
	}, func(row int, _ [][]byte) { revived = append(revived, int32(row)) })
	return revived, err
}

// FoldsKeys reports whether an expression or a collation may make one key of several spellings.
func (p *Plan) FoldsKeys() bool {
	return p.index != nil && slices.ContainsFunc(p.index.Keys, func(k catalog.IndexKey) bool { return k.Expression != "" || foldsText(k) })
}

func foldsText(k catalog.IndexKey) bool { return !k.Bytewise && k.Collation != "" && k.Hash != "" }

// ReadKeys calls each with a text that the spellings of a row's key have in common. It is valid
// during the call. A row whose key equals no other, for its NULL, is passed over.
func (p *Plan) ReadKeys(ctx context.Context, tx *session.Tx, b *record.Batch, rows []int32, each func(row int, key []byte)) error {
	terms := phrase.List(p.index.Keys, func(k catalog.IndexKey) string {
		if foldsText(k) {
			return fmt.Sprintf("%s(%s, 0)", k.Hash, collated(k, p.incomingTerm(k)))
		}
		return p.incomingTerm(k)
	})
	return p.queryRows(ctx, tx, b, rows, func(_ statements, from string) string {
		return fmt.Sprintf("SELECT new.pgpour_row, ROW(%s)::text FROM %s%s", terms, from, phrase.When(!p.index.NullsNotDistinct, " WHERE num_nulls("+terms+") = 0"))
	}, func(row int, values [][]byte) { each(row, values[0]) })
}

// queryRows runs a query over some of b's rows, whose first item is the row's number.
func (p *Plan) queryRows(ctx context.Context, tx *session.Tx, b *record.Batch, rows []int32, query func(s statements, from string) string,
	each func(row int, values [][]byte), more ...extra) error {
	m := newMerge(statements{plan: p, absent: absentAnywhere(b)}, b)
	m.tx = tx
	from, params, err := m.send(ctx, rows, more...)
	if err != nil {
		return err
	}
	_, err = tx.Binary(ctx, query(m.sql, from), params, func(values [][]byte) { each(int(integer(values[0])), values[1:]) })
	return err
}

// Reading is the prelude of ReadWritten. Statistics lag behind a load, so it rules
// out scanning the table for each row.
var Reading = session.Prelude{Settings: append([]session.Setting{{Name: "enable_seqscan", Value: "off"}, {Name: "work_mem", Value: "16MB"}}, session.Portable.Settings...)}

func writtenSQL(s statements, from string, verdict Verdict, v Version, shown Projection, located bool) string {
	p, reads := s.plan, false
	found := []string{"true AS pgpour_found"}
	old := func(c *catalog.Column) string {
		if !c.CanSelect || len(p.Key) == 0 {
			return c.Type.Cast("NULL")
		}
		reads, found = true, append(found, "old."+c.SQL())
		return stored(c)
	}
	items := phrase.List(p.named(shown.Columns), func(c *catalog.Column) string {
		value, at := c.Type.Cast("NULL"), p.place(c)
		if at >= 0 {
			value = "new." + c.SQL()
		}
		switch {
		case v == Overwritten:
			value = old(c)
		case v == Actual && c.CanSelect && len(p.Key) > 0:
			value = fmt.Sprintf("CASE WHEN old.pgpour_found THEN %s ELSE %s END", old(c), value)
		case verdict != Updated || slices.Contains(p.Key, c) && len(p.UpdateColumns) == 0:
		case at < 0 || !p.updates(c):
			value = old(c)
		case s.absent.Has(at):
			value = s.unlessAbsent(at, value, old(c))
		}
		return value + " AS " + c.SQL()
	})
	if reads {
		read := fmt.Sprintf("SELECT %s FROM %s AS old WHERE", strings.Join(found, ", "), p.table.SQL())
		search := fmt.Sprintf("%s %s OFFSET 0", read, p.keysMatch())
		if located { // the key is checked in a form that no index can serve
			search = fmt.Sprintf("(%s old.ctid = new.pgpour_ctid AND (%s) IS TRUE) UNION ALL (%s) LIMIT 1", read, p.keysMatch(), search)
		}
		from += fmt.Sprintf(" LEFT JOIN LATERAL (%s) AS old ON true", search)
	}
	return fmt.Sprintf("SELECT shown.pgpour_row, %s FROM (SELECT new.pgpour_row%s FROM %s) AS shown %s ORDER BY 1",
		shown.Items, phrase.When(items != "", ", "+items), from, shown.Joins)
}

// deletedTable holds the rows that a load with KeepDeleted has deleted.
const deletedTable = "pg_temp.pgpour_deleted"

// delete deletes the rows that meet a condition on old, and returns their number.
func (t *Target) delete(ctx context.Context, tx *session.Tx, condition string) (int64, error) {
	remove := t.removeSQL(condition)
	if t.KeepDeleted == nil {
		return tx.Exec(ctx, remove)
	}
	const keep = "CREATE TEMP TABLE " + deletedTable + " ON COMMIT DROP AS "
	items := phrase.List(t.named(t.KeepDeleted), func(c *catalog.Column) string {
		if !c.CanSelect {
			return c.Type.Cast("NULL") + " AS " + c.SQL()
		}
		return stored(c) + " AS " + c.SQL()
	})
	if !t.table.Rules {
		return tx.Exec(ctx, fmt.Sprintf("%s WITH gone AS (%s RETURNING %s) TABLE gone", keep, remove, items))
	}
	// A rule may leave a DELETE with nothing to return.
	if _, err := tx.Exec(ctx, fmt.Sprintf("%s SELECT %s FROM %s AS old WHERE %s", keep, items, t.table.SQL(), condition)); err != nil {
		return 0, err
	}
	return tx.Exec(ctx, remove)
}

// ReadDeleted calls each with the rows that a load with KeepDeleted has deleted in
// tx, sorted by the given columns, and forgets them. The values are valid during the call.
func ReadDeleted(ctx context.Context, tx *session.Tx, shown Projection, order []*catalog.Column, each func(values [][]byte)) error {
	by := phrase.List(order, func(c *catalog.Column) string { return "shown." + c.SQL() })
	_, err := tx.Binary(ctx, fmt.Sprintf("SELECT %s FROM %s AS shown %s%s", shown.Items, deletedTable, shown.Joins, phrase.When(by != "", " ORDER BY "+by)), nil, each)
	if err != nil {
		return err
	}
	return tx.Script(ctx, "DROP TABLE "+deletedTable)
}
