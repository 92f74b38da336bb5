package rowstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
)

// A Query chooses some rows, and their order. The zero one has all, by their key.
type Query struct {
	// Period is the name of the one whose rows to keep, if the dataset has periods.
	Period string
	// Search has words, each of which must be in one of the Searched fields.
	Search  string
	Filters []Filter
	// Decimal is the mark of the filters' numbers, where a value leaves that open.
	Decimal string

	// Sort is the field to sort by, or nil. Rows that lack it come last in both directions.
	Sort       *dataset.Field
	Descending bool
}

// A Filter keeps the rows whose field passes a test.
type Filter struct {
	Field *dataset.Field
	Test  Test
	Value string
}

// A Test compares a field with a filter's value.
type Test string

// The tests.
const (
	Is    Test = "is"
	Has   Test = "has" // each of its words, as in a search
	From  Test = "from"
	To    Test = "to"    // inclusive, of the whole day if it is a date
	Empty Test = "empty" // if the value is true, and otherwise filled
)

// Tests lists them.
var Tests = []Test{Is, Has, From, To, Empty}

// A FilterError says that a filter's value is none that its field could have.
type FilterError struct{ Filter }

func (e *FilterError) Error() string { return fmt.Sprintf("no %s can be %q", e.Field.Name, e.Value) }

// selection puts a query into SQL.
func (r *Rows) selection(ctx context.Context, tx *session.Tx, q Query) (s selection, err error) {
	s.order, s.join = r.orderOf(q)
	if r.owner != nil && r.leadsAnIndex(r.owner) { // a 25th of the rows can look cheaper to find among all
		tx.Set(session.Setting{Name: "enable_seqscan", Value: "off"}, session.Setting{Name: "work_mem", Value: "16MB"})
	}
	conditions, searched := []string{"true"}, r.Searched()
	if q.Period != "" && r.dataset.PeriodField != nil {
		conditions[0] = r.dataset.InPeriod("old", r.org, q.Period)
	}
	for _, f := range q.Filters {
		condition, err := r.filter(ctx, tx, f, q.Decimal)
		if _, unfit := errors.AsType[*report.Error](err); unfit || strings.HasPrefix(session.State(err), "22") {
			return s, &FilterError{f}
		} else if err != nil {
			return s, err
		}
		conditions = append(conditions, condition)
		if f.Test == Is {
			// A word of the one value that it has would be found in every row.
			searched = searched.Where(func(other *dataset.Field) bool { return other != f.Field })
		}
	}
	s.where = strings.Join(conditions, " AND ")
	if words := dataset.Words(q.Search); words != nil {
		s.arms, err = r.search(ctx, tx, searched, words)
	}
	return s, err
}

func (r *Rows) filter(ctx context.Context, tx *session.Tx, f Filter, decimal string) (string, error) {
	c := f.Field.Column
	switch {
	case f.Test == Empty && f.Value == "true":
		return "coalesce(" + column(c) + "::text, '') = ''", nil
	case f.Test == Empty && f.Value == "false":
		return column(c) + "::text <> ''", nil
	case f.Test == Empty:
		return "", report.BadRowf("neither true nor false")
	case f.Test == Has && dataset.Words(f.Value) == nil:
		return "true", nil
	case f.Test == Has:
		arms, err := r.search(ctx, tx, dataset.Fields{f.Field}, dataset.Words(f.Value))
		return anyOf(arms), err
	}
	operator, value, err := r.bound(ctx, tx, f, decimal)
	switch {
	case err != nil:
		return "", err
	case f.Field.Lookup:
		condition, _, err := r.amongParents(ctx, tx, f.Field, "pgpour_code "+operator+" "+session.Literal(value))
		return condition, err
	}
	return r.comparable(f.Field).is(operator, value), nil
}

func anyOf(arms []arm) string {
	var conditions []string
	for _, a := range arms {
		conditions = append(conditions, a.where)
	}
	return either(conditions)
}

// bound returns how a filter compares, and with what.
func (r *Rows) bound(ctx context.Context, tx *session.Tx, f Filter, decimal string) (operator, value string, err error) {
	operator, value = map[Test]string{Is: "=", From: ">=", To: "<="}[f.Test], f.Value
	if day, err := time.Parse(time.DateOnly, value); err == nil && f.Test == To && f.Field.Kind() == "datetime" {
		operator, value = "<", day.AddDate(0, 0, 1).Format(time.DateOnly)
	}
	unbounded := *f.Field.Type
	unbounded.Mod = -1 // 1.005 is not to be rounded, nor a long text refused
	read := func(decimal string) (*string, bool, error) {
		return dataset.Spell(ctx, tx, &unbounded, shape.RulesFor(r.dataset.Table, f.Field.Column, shape.Options{Decimal: decimal}), value)
	}
	spelled, _, err := read("")
	if _, open := errors.AsType[*report.Error](err); open {
		spelled, _, err = read(decimal)
	}
	if err == nil && spelled == nil {
		err = report.BadRowf("no value")
	}
	if err != nil {
		return "", "", err
	}
	return operator, *spelled, nil
}

// comparable returns a field's column, or its text if its type may have no order.
func (r *Rows) comparable(f *dataset.Field) term {
	const firstUserOID = 16384
	t := r.termOf(f.Column)
	if !f.Key && (f.Kind() == "other" && f.Type.Category != 'T' || f.Kind() == "text" && f.Type.OID >= firstUserOID) {
		t.sql, t.less = t.sql+"::text", ""
	}
	return t
}

// orderOf returns a query's order, and the join that this needs.
func (r *Rows) orderOf(q Query) (o order, join string) {
	o = slices.Clone(r.identity)
	switch f := q.Sort; {
	case f == nil:
	case f.Lookup:
		parents, code := r.dataset.Parents(f, r.org), term{sql: "pgpour_code", nullable: true}
		if !r.dataset.HasOneParent(f) {
			parents = "SELECT DISTINCT ON (pgpour_id) * FROM (" + parents + ") AS parent ORDER BY pgpour_id, pgpour_code"
		}
		if f.Type.Category == 'S' {
			code.sql += "::text"
		}
		o, join = append(order{code}, o...), fmt.Sprintf(" LEFT JOIN (%s) AS parent ON pgpour_id = %s", parents, column(f.Column))
	case r.comparable(f) != o[0]:
		t := r.comparable(f)
		if !f.Key && (f.Kind() == "text" || strings.HasSuffix(t.sql, "::text")) {
			t.sql = "left(" + t.sql + ", 200)" // a page's address has the value that it starts after
		}
		t.sorted = !r.walks(f.Column, q)
		o = append(order{t}, o...)
	}
	if len(o) == len(r.identity) && r.owner != nil && !slices.Contains(r.uniqueKey(), r.owner) && r.leadsAnIndex(r.owner) {
		o = o.sorted() // as a serial id is, over all organisations
	}
	for i := range o {
		o[i].descending = q.Descending
	}
	return o, join
}
