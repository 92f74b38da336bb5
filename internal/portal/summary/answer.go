package summary

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/portal/period"
	"github.com/pgpour/pgpour/internal/session"
)

// arguments are those of one statement. Every value that a user chooses is one.
type arguments []any

func (a *arguments) add(value any, sqlType string) string {
	*a = append(*a, value)
	return fmt.Sprintf("$%d::%s", len(*a), sqlType)
}

// A condition is one on some dimensions, wherever their values are.
type condition struct {
	dimensions []*Dimension
	sql        func(value func(*Dimension) string) string
}

func (f Filter) condition(args *arguments) condition {
	var values []string
	for _, value := range f.Values {
		if value != nil {
			values = append(values, f.Dimension.typedSQL(args.add(*value, "text")))
		}
	}
	return condition{[]*Dimension{f.Dimension}, func(value func(*Dimension) string) string {
		tests := []string{"false"}
		if values != nil {
			tests[0] = fmt.Sprintf("%s %s ANY (ARRAY[%s])", value(f.Dimension), f.Dimension.equals, strings.Join(values, ", "))
		}
		if slices.Contains(f.Values, nil) {
			tests = append(tests, value(f.Dimension)+" IS NULL")
		}
		return "(" + strings.Join(tests, " OR ") + ")"
	}}
}

// approved is the condition that a row's organisation and period are approved. The source must have a Period.
func (s *Source) approved(args *arguments) condition {
	dimensions, columns := []*Dimension{s.Period}, s.Period.typedSQL("period")+" AS pgpour_0"
	if s.Org != nil {
		dimensions, columns = append(dimensions, s.Org), columns+", "+s.Org.typedSQL("org")+" AS pgpour_1"
	}
	states := fmt.Sprintf(`SELECT %s FROM (SELECT * FROM %s AS latest WHERE dataset = %s AND deed = '%s' OFFSET 0) AS approved`,
		columns, period.LatestSQL, args.add(s.Name, "text"), period.Approve)
	return condition{dimensions, func(value func(*Dimension) string) string {
		var tests []string
		for i, d := range dimensions {
			tests = append(tests, fmt.Sprintf("%s %s state.pgpour_%d", value(d), d.equals, i))
		}
		return fmt.Sprintf("EXISTS (SELECT FROM (%s) AS state WHERE %s)", states, strings.Join(tests, " AND "))
	}}
}

func (q Query) conditions(args *arguments) (all []condition) {
	for _, f := range q.filters() {
		all = append(all, f.condition(args))
	}
	if q.Approved {
		all = append(all, q.Source.approved(args))
	}
	return all
}

// fromTable returns the query's partial results, as the table gives them.
func (q Query) fromTable(args *arguments) (*layout, string) {
	l := newLayout(q.Source, q.By, q.Measures)
	return l, l.tableSQL(q.conditions(args))
}

// fromSummary returns the query's partial results, as a summary and some deltas give them.
func (q Query) fromSummary(l *layout, deltas []int64, args *arguments) string {
	sql, where := l.storedSQL(), "true"
	if len(deltas) > 0 {
		sql += " UNION ALL " + l.deltasSQL(args.add(deltas, "bigint[]"))
	}
	for _, c := range q.conditions(args) {
		where += " AND " + c.sql(func(d *Dimension) string { return d.typedSQL(l.column(d)) })
	}
	return fmt.Sprintf("SELECT * FROM (%s) AS unfiltered WHERE lost OR %s", sql, where)
}

// answerSQL adds up partial results. Each row says whether deltas leave the answer in doubt,
// as they do if they took away what may have been a group's least or greatest value.
func (q Query) answerSQL(l *layout, partials string) string {
	var values, names []string
	items, doubt := []string{"sum(n) AS n"}, "bool_or(lost) OR sum(n) < 0"
	for i, d := range q.By {
		values, names = append(values, d.typedSQL(l.column(d))), append(names, fmt.Sprint("b", i))
		items = append(items, values[i]+" AS "+names[i])
	}
	for i, a := range l.aggregates {
		items = append(items, fmt.Sprintf("%s AS a%d", l.totalSQL(a), i))
		if beyond, ok := map[Function]string{Min: "<=", Max: ">="}[a.function]; ok && slices.ContainsFunc(q.Measures, func(m Measure) bool { return slices.Contains(m.aggregates(), a) }) {
			doubt += fmt.Sprintf(" OR %[1]s(gone%[2]d) %[3]s %[1]s(a%[2]d)", a.function, i, beyond)
		}
	}
	list, level, sets := strings.Join(names, ", "), "1", "()"
	if len(names) > 0 {
		level, sets = "grouping("+list+")", "GROUPING SETS (("+list+"), ()"+phrase.When(len(names) == 2, ", (b0), (b1)")+")"
	}
	// Equal values can be spelled in several ways, as in citext. Every group gets the same one.
	spelling := func(name string) string {
		if len(names) == 1 {
			return name + "::text"
		}
		return fmt.Sprintf(`min(%[1]s::text COLLATE "C") OVER (PARTITION BY %[1]s)`, name)
	}
	return fmt.Sprintf(`
		SELECT %[1]s, coalesce(bool_or(doubt), false), ARRAY[%[2]s]::text[], ARRAY[%[3]s]::text[]
		FROM (
			SELECT %[4]s, %[5]s AS doubt FROM (%[6]s) AS partial %[7]s HAVING sum(n) <> 0 OR bool_or(lost) LIMIT %[8]d
		) AS grouped
		GROUP BY %[9]s ORDER BY 1%[10]s`,
		level, phrase.List(names, spelling),
		phrase.List(q.Measures, func(m Measure) string { return "coalesce(trim_scale(" + l.measureSQL(m) + ")::text, '')" }),
		strings.Join(items, ", "), doubt, partials, groupBySQL(values), q.Limit+1, sets, phrase.When(list != "", ", "+list))
}

func (l *layout) totalSQL(a aggregate) string {
	function := a.function
	if function == Count {
		function = Sum
	}
	return fmt.Sprintf("%s(a%d)", function, slices.Index(l.aggregates, a))
}

func (l *layout) measureSQL(m Measure) string {
	switch {
	case m.Function == Ratio:
		return fmt.Sprintf("(%s / nullif(%s, 0))", l.measureSQL(m.Of[0]), l.measureSQL(m.Of[1]))
	case m.Field == nil:
		return "sum(n)"
	case m.Function == Sum:
		return fmt.Sprintf("CASE WHEN %s > 0 THEN %s END", l.totalSQL(aggregate{Count, m.Field}), l.totalSQL(aggregate{Sum, m.Field}))
	case m.Function == Avg:
		return fmt.Sprintf("(%s / nullif(%s, 0))", l.totalSQL(aggregate{Sum, m.Field}), l.totalSQL(aggregate{Count, m.Field}))
	}
	return l.totalSQL(aggregate{m.Function, m.Field})
}

// answer runs answerSQL, and returns errStale if the answer is in doubt.
func (q Query) answer(ctx context.Context, tx *session.Tx, l *layout, partials string, args arguments) (*Result, error) {
	rows := tx.Query(ctx, q.answerSQL(l, partials), args...)
	defer rows.Close()
	result := new(Result)
	for rows.Next() {
		var level int // has a bit for each dimension that the row is a total over
		var doubt bool
		var row Row
		if err := rows.Scan(&level, &doubt, &row.By, &row.Figures); err != nil {
			return nil, err
		}
		switch {
		case doubt:
			return nil, errStale
		case level == 0:
			result.Rows = append(result.Rows, row)
		case len(q.By) == 2 && level < 3:
			result.Subtotals[level-1] = append(result.Subtotals[level-1], Row{row.By[level-1 : level], row.Figures})
		default:
			result.Total = Row{Figures: row.Figures}
		}
	}
	if len(result.Rows) > q.Limit {
		return nil, ErrTooMany
	}
	return result, rows.Err()
}
