package write

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// The server stops at the first constraint that a row breaks, and never sees a row
// with a value that could not be converted. So that such a row can be mended in one go,
// the other constraints are put to its good values afterwards. That rejects no row.

// A constraint is one that some columns of an incoming row settle alone.
type constraint struct {
	name, state string
	columns     []*catalog.Column
	broken      string // an SQL condition over the row new; "" for NOT NULL, which needs no server
}

// A rejectedRow is one of a batch's, with nil for each field that is not known.
type rejectedRow struct {
	index  int
	fields []record.Field
}

// FindOtherMistakes adds to each of the Problems what else is wrong with its row. It
// must run in the batch's transaction, and costs nothing if no row was rejected.
func (o Outcome) FindOtherMistakes(ctx context.Context, tx *session.Tx) error {
	rows := o.rejectedRows()
	if len(rows) == 0 {
		return nil
	}
	err := tx.Session().Peek(ctx, func(tx *session.Tx) error {
		constraints, err := constraintsOf(ctx, tx, o.Plan)
		if err != nil {
			return err
		}
		return findBreaches(ctx, tx, o.Plan, constraints, rows, func(row int, c constraint) { o.Problems[row] = c.addTo(o.Problems[row], o.Plan) })
	})
	if session.State(err) != "" && !session.Lost(err) && ctx.Err() == nil {
		return nil // a condition that cannot be evaluated shows no mistake
	}
	return err
}

func (o Outcome) rejectedRows() (rows []rejectedRow) {
	for row := 0; len(o.Problems) > 0 && row < len(o.Verdicts); row++ {
		if o.Verdicts[row] != Rejected {
			continue
		}
		fields, partial := o.Batch.Remains[row]
		if tuple := o.Batch.Tuple(row); !partial && len(tuple) > 0 {
			fields = tuple.Fields(nil)
		}
		for at := range fields {
			if o.Batch.Absent(row).Has(at) {
				fields[at] = nil
			}
		}
		if fields != nil {
			rows = append(rows, rejectedRow{row, fields})
		}
	}
	return rows
}

// rewrittenSQL asks whether one of the tables $1 has a trigger that runs before a row is written.
const rewrittenSQL = `
	SELECT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = ANY ($1::bigint[]::oid[]) AND tgtype & 3 = 3 AND tgtype & 20 <> 0 AND tgenabled <> 'D')`

// domainChecksSQL lists the checks of the domains of table $1's columns, and of the domains beneath those.
const domainChecksSQL = `
	WITH RECURSIVE typed AS (
		SELECT attnum, atttypid AS type FROM pg_attribute WHERE attrelid = $1::bigint::oid AND attnum > 0
		UNION ALL SELECT attnum, typbasetype FROM typed JOIN pg_type ON oid = type AND typtype = 'd'
	)
	SELECT attnum, conname::text, pg_get_expr(conbin, 0) FROM typed JOIN pg_constraint ON contypid = type AND contype = 'c'
	ORDER BY attnum, conname`

// constraintsOf returns those that read only values which are stored as the input has them.
func constraintsOf(ctx context.Context, tx *session.Tx, p *Plan) (all []constraint, err error) {
	t := p.table
	rewritten := t.Rules || t.Kind == catalog.View
	if t.UserTriggers && t.SetByTriggers == nil && !rewritten {
		tables := []int64{int64(t.OID)}
		for _, oid := range t.MemberOIDs() {
			tables = append(tables, int64(oid))
		}
		err = tx.QueryRow(ctx, rewrittenSQL, tables).Scan(&rewritten)
	}
	if rewritten || err != nil {
		return nil, err
	}
	numbered := func(numbers []int16) (columns []*catalog.Column) {
		for _, number := range numbers {
			columns = append(columns, t.Numbered(number))
		}
		return columns
	}
	for _, c := range p.layout.Columns {
		if c.NotNull || slices.Contains(p.Key, c) && !p.takesNull(c) {
			all = append(all, constraint{state: session.NotNullViolation, columns: []*catalog.Column{c}})
		}
	}
	for _, check := range p.checks {
		all = append(all, constraint{check.Name, session.CheckViolation, numbered(check.Columns), "(" + check.SQL + ") IS FALSE"})
	}
	for _, k := range screenedKeys(p) {
		if k.Simple && !k.SelfRef { // or its parent may yet come
			all = append(all, constraint{k.Name, session.ForeignKeyViolation, numbered(k.Columns), orphanSQL(p, k)})
		}
	}
	if p.anyColumn(func(c *catalog.Column) bool { return c.Domain }) {
		var number int16
		var name, check string
		_, err = pgx.ForEachRow(tx.Query(ctx, domainChecksSQL, int64(t.OID)), []any{&number, &name, &check}, func() error {
			if c := t.Numbered(number); canScreen(p, []int16{number}) {
				all = append(all, constraint{name, session.CheckViolation, []*catalog.Column{c},
					fmt.Sprintf("(SELECT (%s) IS FALSE FROM (SELECT new.%s AS value) AS checked)", check, c.SQL())})
			}
			return nil
		})
	}
	return slices.DeleteFunc(all, func(c constraint) bool { return slices.ContainsFunc(c.columns, p.mayStoreOther) }), err
}

// mayStoreOther reports whether an update may give c another value than the input's.
func (p *Plan) mayStoreOther(c *catalog.Column) bool {
	return len(p.Key) > 0 && !p.SkipKnown && !p.updates(c) && !slices.Contains(p.Key, c)
}

// findBreaches calls found with each constraint that the known fields of a row break.
func findBreaches(ctx context.Context, tx *session.Tx, p *Plan, constraints []constraint, rows []rejectedRow, found func(row int, c constraint)) error {
	var asked []constraint
	var columns []*catalog.Column
	for _, c := range constraints {
		if c.broken != "" {
			asked, columns = append(asked, c), append(columns, c.columns...)
			continue
		}
		for _, row := range rows {
			if field := row.fields[p.place(c.columns[0])]; field != nil && field.Value() == nil {
				found(row.index, c)
			}
		}
	}
	if asked == nil {
		return nil
	}
	slices.SortFunc(columns, func(a, b *catalog.Column) int { return cmp.Compare(a.Number, b.Number) })
	columns = slices.Compact(columns)
	var params []session.Param
	for _, column := range columns {
		data, at := session.ArrayHeader(nil, column.Wire().OID, len(rows)), p.place(column)
		for _, row := range rows {
			if row.fields[at] == nil {
				data = append(data, record.NullField...)
			}
			data = append(data, row.fields[at]...)
		}
		params = append(params, session.Param{OID: column.Wire().ArrayOID, Data: data})
	}
	_, err := tx.Binary(ctx, breachesSQL(asked, columns, len(rows)), params, func(values [][]byte) {
		row, c := rows[integer(values[0])], asked[integer(values[1])-1]
		if !slices.ContainsFunc(c.columns, func(column *catalog.Column) bool { return row.fields[p.place(column)] == nil }) {
			found(row.index, c)
		}
	})
	return err
}

// breachesSQL returns the query for the place of a row, from 0, and of a constraint that it
// breaks, from 1. Its parameters are the columns' arrays of n values.
func breachesSQL(constraints []constraint, columns []*catalog.Column, n int) string {
	return fmt.Sprintf(`
		SELECT pgpour_row, pgpour_constraint
		FROM (SELECT generate_series(0, %d) AS pgpour_row, %s) AS new,
			unnest(ARRAY[%s]) WITH ORDINALITY AS pgpour_tried(pgpour_broken, pgpour_constraint)
		WHERE pgpour_broken ORDER BY 1, 2`,
		n-1, unnested(columns), phrase.List(constraints, func(c constraint) string { return c.broken }))
}

// addTo returns a row's error with the breach among its mistakes, unless it is there.
func (c constraint) addTo(bad *report.Error, p *Plan) *report.Error {
	column := strings.ReplaceAll(names(c.columns), " ", "")
	if c.broken == "" {
		column = c.columns[0].Name
	}
	refused, _ := errors.AsType[*pgconn.PgError](bad)
	switch {
	case refused == nil && c.broken == "" && bad.Column == column: // an empty key
		return bad
	case refused != nil && refused.Code == c.state && refused.ConstraintName == c.name && cmp.Or(bad.Column, column) == column:
		placed := *bad
		placed.Column = column // which the server does not name for a domain
		return &placed
	}
	message := cmp.Or(phrase.When(c.name != "", fmt.Sprintf("the value violates constraint %q of %s", c.name, p.table)), "the value is empty or null, and the column needs one")
	return bad.And(&report.Error{Kind: report.BadRow, Message: message, Column: column,
		Err: &pgconn.PgError{Severity: "ERROR", Code: c.state, Message: message, ConstraintName: c.name}})
}
