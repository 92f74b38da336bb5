package summary

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/session"
)

// A layout says what partial results hold: a text for each dimension (d0, d1…), a
// count of rows (n), and aggregates (a0, a1…). They come from the table, from a
// summary or from deltas, and add up to the answer in the same way.
type layout struct {
	source     *Source
	dimensions []*Dimension
	aggregates []aggregate
	id         string // of the summary, if it is one's
}

// An aggregate is a Count, Sum, Min or Max of a field.
type aggregate struct {
	function Function
	field    *dataset.Field
}

// aggregates returns those from which the measure follows.
func (m Measure) aggregates() []aggregate {
	switch {
	case m.Function == Ratio:
		return append(m.Of[0].aggregates(), m.Of[1].aggregates()...)
	case m.Field == nil:
		return nil
	case m.Function == Sum || m.Function == Avg: // only a count tells a sum of nothing from zero
		return []aggregate{{Sum, m.Field}, {Count, m.Field}}
	}
	return []aggregate{{m.Function, m.Field}}
}

func newLayout(s *Source, dimensions []*Dimension, measures []Measure) *layout {
	l := &layout{source: s}
	for _, d := range s.Dimensions {
		if slices.Contains(dimensions, d) {
			l.dimensions = append(l.dimensions, d)
		}
	}
	for _, m := range measures {
		l.aggregates = append(l.aggregates, m.aggregates()...)
	}
	slices.SortFunc(l.aggregates, func(a, b aggregate) int {
		return cmp.Or(cmp.Compare(a.field.Name, b.field.Name), cmp.Compare(a.function, b.function))
	})
	l.aggregates = slices.Compact(l.aggregates)
	return l
}

// summaryLayout returns that of the summary which answers q for any organisation and period.
func summaryLayout(q Query) *layout {
	s := q.Source
	l := newLayout(s, append(q.dimensions(), s.Org, s.Period), q.Measures)
	hash := sha256.New()
	fmt.Fprintln(hash, l.tableSQL(nil), s.zone, s.Table.OID, slices.Index(l.dimensions, s.Org), slices.Index(l.dimensions, s.Period), l.parentColumns())
	for _, d := range l.dimensions {
		fmt.Fprintln(hash, d.column.Number, d.column.Type.SQL, d.column.Type.Labels, d.collation)
	}
	for _, a := range l.aggregates {
		fmt.Fprintln(hash, a.field.Column.Number, a.field.Column.Type.SQL)
	}
	l.id = fmt.Sprintf("%.12x", hash.Sum(nil))
	return l
}

// covers reports whether l's partial results have all that other's do.
func (l *layout) covers(other *layout) bool {
	return l.source == other.source && containsAll(l.dimensions, other.dimensions) && containsAll(l.aggregates, other.aggregates)
}

func containsAll[T comparable](all, some []T) bool {
	return !slices.ContainsFunc(some, func(item T) bool { return !slices.Contains(all, item) })
}

// keys returns the dimensions that a summary's row has beside its organisation and period.
func (l *layout) keys() []*Dimension {
	return slices.DeleteFunc(slices.Clone(l.dimensions), func(d *Dimension) bool { return d == l.source.Org || d == l.source.Period })
}

func parentsOf(dimensions []*Dimension) (parents []*parent) {
	for _, d := range dimensions {
		if d.parent != nil && !slices.Contains(parents, d.parent) {
			parents = append(parents, d.parent)
		}
	}
	return parents
}

// cascade stands, among a parent's columns, for a deletion that a foreign key has passed on.
// Where the rows have periods, a write knows just which of them it has reached.
const cascade = "cascade"

// parentColumns returns those whose change can change the summary.
func (l *layout) parentColumns() []string {
	columns := []string{}
	for _, d := range l.dimensions {
		if d.parent != nil {
			columns = append(columns, qualified(d.parent.Table, d.column))
			for _, code := range d.parent.Codes {
				columns = append(columns, qualified(d.parent.Table, code))
			}
		}
	}
	if t := l.source.Table; l.source.Period == nil && (len(t.ForeignKeys) > 0 || t.Kind != catalog.Ordinary) {
		columns = append(columns, cascade)
	}
	return slices.Compact(slices.Sorted(slices.Values(columns)))
}

func (l *layout) column(d *Dimension) string { return fmt.Sprint("d", slices.Index(l.dimensions, d)) }

// valueSQL is what the aggregate reads of the table t. What is not a finite number counts as missing.
func (a aggregate) valueSQL() string {
	value, t := "t."+a.field.Column.SQL(), a.field.Column.Type
	switch {
	case t.OID == pgtype.Float4OID || t.OID == pgtype.Float8OID: // whose sums would depend on their order
		return fmt.Sprintf("CASE WHEN abs(%[1]s) < 'Infinity' THEN %[1]s::text::numeric END", value)
	case t.OID == pgtype.NumericOID && t.Mod < 0:
		return fmt.Sprintf("CASE WHEN %[1]s - %[1]s = 0 THEN %[1]s END", value)
	case t.OID == pgtype.NumericOID:
		return fmt.Sprintf("nullif(%s, 'NaN')", value)
	}
	return value
}

// A partial result also has, for each aggregate, the most extreme value that deltas took
// away (gone0, gone1…), and says whether a delta's parent is lost.
func (l *layout) selectSQL(dimension func(*Dimension) string, n, lost string, values func(int, aggregate) (kept, gone string)) string {
	items := []string{n + " AS n", lost + " AS lost"}
	for i, d := range l.dimensions {
		items = append(items, fmt.Sprintf("%s AS d%d", dimension(d), i))
	}
	for i, a := range l.aggregates {
		kept, gone := values(i, a)
		items = append(items, fmt.Sprintf("(%s)::numeric AS a%d", kept, i))
		if a.function == Min || a.function == Max {
			items = append(items, fmt.Sprintf("(%s)::numeric AS gone%d", gone, i))
		}
	}
	return "SELECT " + strings.Join(items, ", ")
}

func groupBySQL(values []string) string {
	return "GROUP BY " + cmp.Or(strings.Join(values, ", "), "()")
}

func (l *layout) groupBySQL() string {
	var values []string
	for _, d := range l.dimensions {
		values = append(values, d.valueSQL())
	}
	return groupBySQL(values)
}

func joinsSQL(dimensions []*Dimension) (sql string) {
	for _, p := range parentsOf(dimensions) {
		var links []string
		for _, link := range p.Links {
			links = append(links, fmt.Sprintf("%s.%s = t.%s", p.alias, link.Parents.SQL(), link.Own.SQL()))
		}
		sql += fmt.Sprintf(" LEFT JOIN %s AS %s ON %s", p.Table.SQL(), p.alias, strings.Join(links, " AND "))
	}
	return sql
}

// tableSQL selects partial results from the table's rows that meet some conditions.
func (l *layout) tableSQL(conditions []condition) string {
	s, joined, where := l.source, slices.Clone(l.dimensions), l.source.Has("t")
	for _, c := range conditions {
		where += " AND " + c.sql((*Dimension).comparedSQL)
		joined = append(joined, c.dimensions...)
	}
	return fmt.Sprintf(`%s FROM %s AS t%s WHERE %s %s HAVING count(*) > 0`,
		l.selectSQL((*Dimension).textSQL, "count(*)", "false", func(_ int, a aggregate) (string, string) {
			return fmt.Sprintf("%s(%s)", a.function, a.valueSQL()), "NULL"
		}), s.Table.SQL(), joinsSQL(joined), where, l.groupBySQL())
}

// storedSQL selects the summary's partial results.
func (l *layout) storedSQL() string {
	return l.selectSQL(l.storedColumn, "row_count", "false", func(i int, _ aggregate) (string, string) { return fmt.Sprintf("aggregates[%d]", i+1), "NULL" }) +
		" FROM pgpour_portal.summary_row WHERE summary = " + session.Literal(l.id)
}

func (l *layout) storedColumn(d *Dimension) string {
	switch d {
	case l.source.Org:
		return "org"
	case l.source.Period:
		return "period"
	}
	return fmt.Sprintf("keys[%d]", slices.Index(l.keys(), d)+1)
}

// deltaFields returns the fields that the layout needs of a delta. If those do not
// have all that it reads, or do not surely find the parents, deltas cannot be used.
func (l *layout) deltaFields() (fields dataset.Fields, usable bool) {
	s, columns := l.source, []*catalog.Column{}
	for _, a := range l.aggregates {
		columns = append(columns, a.field.Column)
	}
	for _, d := range l.dimensions {
		if d.parent == nil {
			columns = append(columns, d.column)
			continue
		}
		for _, link := range d.parent.Links {
			columns = append(columns, link.Own)
		}
	}
	for _, c := range columns {
		own := s.Fields.Of(c.Name)
		switch {
		case s.Org != nil && c == s.Org.column:
		case len(own) == 0, own[0].Lookup && (s.ParentOf(own[0]) == nil || !s.ParentOf(own[0]).FoundByCodes()):
			return nil, false
		case !slices.Contains(fields, own[0]):
			fields = append(fields, own[0])
		}
	}
	return fields, true
}

// deltasSQL selects partial results from the deltas whose ids are in the array ids. It
// first makes of them a table t that is like the dataset's.
func (l *layout) deltasSQL(ids string) string {
	s := l.source
	fields, _ := l.deltaFields()
	lists, names, items, lost, joins := []string{"signs"}, []string{"sign"}, []string{"v.sign AS pgpour_sign"}, "false", ""
	value := func(f *dataset.Field) string {
		i := slices.Index(s.Fields, f)
		lists = append(lists, fmt.Sprintf("field_values[%d * cardinality(signs) + 1 : %d * cardinality(signs)]", i, i+1))
		names = append(names, fmt.Sprint("f", i))
		return fmt.Sprint("v.f", i)
	}
	if s.Org != nil {
		items = append(items, s.Org.typedSQL("delta.org")+" AS "+s.Org.column.SQL())
	}
	for _, f := range fields {
		if !f.Lookup {
			text := value(f)
			if d := s.Dimension(f.Name); d != nil {
				items = append(items, d.typedSQL(text)+" AS "+f.Column.SQL())
			} else {
				items = append(items, f.Column.Type.FromText(text)+" AS "+f.Column.SQL())
			}
			continue
		}
		p, alias, matches, code := s.ParentOf(f), fmt.Sprint("coded", f.Column.Number), []string{}, ""
		for _, name := range slices.Sorted(maps.Keys(p.Codes)) {
			code = value(s.Field(name))
			matches = append(matches, fmt.Sprintf("%s.%s = %s", alias, p.Codes[name].SQL(), p.Codes[name].Type.FromText(code)))
		}
		if p.Owner != nil {
			matches = append(matches, fmt.Sprintf("%s.%s = %s", alias, p.Owner.SQL(), p.Owner.Type.FromText("delta.org")))
		}
		id := alias + "." + p.Links[0].Parents.SQL()
		joins += fmt.Sprintf(" LEFT JOIN %s AS %s ON %s", p.Table.SQL(), alias, strings.Join(matches, " AND "))
		items = append(items, id+" AS "+f.Column.SQL())
		lost += fmt.Sprintf(" OR %s IS NOT NULL AND %s IS NULL", code, id)
	}
	return fmt.Sprintf(`
		%s FROM (
			SELECT %s, %s AS pgpour_lost
			FROM pgpour_portal.summary_delta AS delta CROSS JOIN unnest(%s) AS v(%s)%s WHERE delta.id = ANY (%s)
		) AS t%s %s`,
		l.selectSQL((*Dimension).textSQL, "sum(t.pgpour_sign)", "bool_or(t.pgpour_lost)", signedSQL),
		strings.Join(items, ", "), lost, strings.Join(lists, ", "), strings.Join(names, ", "), joins, ids, joinsSQL(l.dimensions), l.groupBySQL())
}

func signedSQL(_ int, a aggregate) (kept, gone string) {
	switch a.function {
	case Count:
		return fmt.Sprintf("coalesce(sum(t.pgpour_sign) FILTER (WHERE %s IS NOT NULL), 0)", a.valueSQL()), ""
	case Sum:
		return fmt.Sprintf("sum(t.pgpour_sign * (%s)::numeric)", a.valueSQL()), ""
	}
	extreme := fmt.Sprintf("%s(%s) FILTER (WHERE t.pgpour_sign", a.function, a.valueSQL())
	return extreme + " > 0)", extreme + " < 0)"
}

// watchedSQL is a digest that changes when the table is emptied, rewritten or replaced,
// or a watched parent changes in a column that the summary reads.
func (l *layout) watchedSQL() string {
	parts := []string{fmt.Sprintf(`(SELECT sum(pg_relation_filenode(relid)::bigint) FROM %s)`, membersSQL(l.source.Table))}
	for _, p := range parentsOf(l.dimensions) {
		var columns []*catalog.Column
		for _, link := range p.Links {
			columns = append(columns, link.Parents)
		}
		for _, d := range l.dimensions {
			if d.parent == p {
				columns = append(columns, d.column)
			}
		}
		if p.watched() {
			parts = append(parts, fmt.Sprintf(`(SELECT sum(hashtextextended(ROW(%s)::text, 0)) FROM %s)`, phrase.List(columns, (*catalog.Column).SQL), p.Table.SQL()))
		}
	}
	return fmt.Sprintf("concat_ws(' ', %s)", strings.Join(parts, ", "))
}

// membersSQL lists a table and its partitions as relid.
func membersSQL(t *catalog.Table) string {
	return fmt.Sprintf(`(SELECT %[1]s::regclass UNION SELECT relid FROM pg_partition_tree(%[1]s)) AS member(relid)`, session.Literal(target(t)))
}
