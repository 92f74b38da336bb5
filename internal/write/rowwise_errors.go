package write

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// A refusal is the server's error for one row.
type refusal struct {
	At                    int // among the staged rows, from 1
	State                 string
	Message, Detail, Hint string
	Column, Constraint    string
}

// explainRefusal turns the server's error into one that names the input's
// line and column, and what to try.
func (m rowWise) explainRefusal(r refusal, row int) *report.Error {
	e := report.BadRowf("%s", r.Message)
	e.Column, e.Hint = r.Column, r.Hint
	e.Err = &pgconn.PgError{
		Severity: "ERROR", Code: r.State, Message: r.Message, Detail: r.Detail, ColumnName: r.Column, ConstraintName: r.Constraint,
	}
	if r.Detail != "" {
		e.Message += ": " + strings.TrimSuffix(r.Detail, ".")
	}
	columns := constraintColumns(m.plan.table, r.Constraint)
	e.Column = cmp.Or(e.Column, strings.ReplaceAll(names(columns), " ", ""))

	switch c := m.plan.table.Column(r.Column); {
	case r.State == session.NotNullViolation && c != nil:
		e.Message, e.Hint = m.explainNull(c, row)
	case r.State == session.UniqueViolation && len(m.plan.Key) == 0 && len(columns) > 0:
		e.Try("to merge with the stored row, add --key %s", e.Column)
	case r.State == session.UniqueViolation && m.plan.History != nil:
		e.Hint = cmp.Or(e.Hint, "another row has this value, maybe an earlier version; an index that is to allow those needs WHERE "+m.plan.History.To.Name+" IS NULL")
	case r.State == session.UniqueViolation && len(m.plan.Key) > 0:
		e.Hint = cmp.Or(e.Hint, "another stored row has this value; change one of them")
	case r.State == session.ForeignKeyViolation:
		e.Hint = cmp.Or(e.Hint, "load the parent row first")
	}
	return e
}

func (m rowWise) explainNull(c *catalog.Column, row int) (message, hint string) {
	at := m.plan.place(c)
	switch {
	case at < 0 || m.batch.Absent(row).Has(at):
		return "the input has no such field, and the column is NOT NULL with no default",
			fmt.Sprintf("fill it with --map %[1]s=FIELD or --const %[1]s=VALUE", c.Name)
	case c.Type.Category == 'S' && m.batch.Header(row).Tabular:
		return "the value is empty, and the column is NOT NULL",
			fmt.Sprintf("give it a value, or store an empty string with --keep-empty %s", c.Name)
	}
	return "the value is empty or null, and the column is NOT NULL", "give it a value"
}

// constraintColumns returns the columns of the named index or constraint.
func constraintColumns(t *catalog.Table, name string) []*catalog.Column {
	if i := slices.IndexFunc(t.Indexes, func(i catalog.Index) bool { return i.Name == name }); i >= 0 {
		if index := t.Indexes[i]; !index.Exclusion {
			return termColumns(t, slices.Concat(index.Keys, index.Terms))
		}
		return nil
	}
	var columns []*catalog.Column
	for _, number := range t.ConstraintColumns[name] {
		c := t.Numbered(number)
		if c != nil {
			columns = append(columns, c)
		}
	}
	return columns
}
