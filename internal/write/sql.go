package write

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
)

// statements writes the SQL that both strategies share. In it, old is the stored
// row, and new the incoming one with its pgpour_row and pgpour_absent.
type statements struct {
	plan *Plan
	// absent holds the layout's columns that some of the rows lack.
	absent record.ColumnSet
	// drawn, unless nil, is the column whose ids come with the rows.
	drawn *catalog.Column
	// predrawn are those that were drawn for the whole batch, so that its lookups could find them.
	predrawn drawnIDs
	// since, unless "", is the SQL of the time before which an inserted version may not begin.
	since string
	// corrects is true where an update with History is of versions that lasted no time.
	corrects bool
}

// incoming returns the subquery new. Value gives the SQL of the layout's
// column i in its wire type; extra is the rest of the select list and from
// what follows it.
func (s statements) incoming(value func(i int) string, extra, from string) string {
	var items []string
	for i, c := range s.plan.layout.Columns {
		items = append(items, c.Type.FromWire(value(i))+" AS "+c.SQL())
	}
	// Users' SQL, and the version, may name a column that no record has had yet.
	for _, c := range s.plan.table.Columns {
		if s.plan.place(c) < 0 && (len(s.plan.OnUpdate) > 0 || s.plan.UpdateIf != "" || c == s.plan.Newer) {
			items = append(items, c.Type.Cast("NULL")+" AS "+c.SQL())
		}
	}
	return "(SELECT " + strings.Join(append(items, extra), ", ") + from + ") AS new"
}

// equals compares two values as a column of an index does.
func equals(k catalog.IndexKey, a, b string) string { return collated(k, a) + " " + k.Equals + " " + b }

func collated(k catalog.IndexKey, value string) string {
	return value + phrase.When(k.Collation != "", " COLLATE "+k.Collation)
}

// numbered returns the subquery new for n rows, from an array for each column. Its
// pgpour_row counts them from 0.
func numbered(columns []*catalog.Column, n int) string {
	return fmt.Sprintf("(SELECT generate_series(0, %d) AS pgpour_row, %s) AS new", n-1, unnested(columns))
}

// stored returns c's value in old, as the type that new has.
func stored(c *catalog.Column) string {
	if c.Domain {
		return c.Type.Cast("old." + c.SQL())
	}
	return "old." + c.SQL()
}

// unlessAbsent returns value, or fallback for a row that lacks the layout's
// column i.
func (s statements) unlessAbsent(i int, value, fallback string) string {
	if !s.absent.Has(i) {
		return value
	}
	return fmt.Sprintf("CASE WHEN get_bit(new.pgpour_absent, %d) = 1 THEN %s ELSE %s END", i, fallback, value)
}

// updatedValue returns what an update makes of c.
func (s statements) updatedValue(c *catalog.Column) string {
	if c == s.plan.SoftDelete {
		return s.plan.clearedSQL()
	}
	return s.unlessHeldBack(c, s.assignedValue(c))
}

// assignedValue returns what the input and OnUpdate make of c.
func (s statements) assignedValue(c *catalog.Column) string {
	at := s.plan.place(c)
	i := slices.IndexFunc(s.plan.OnUpdate, func(a Assignment) bool { return a.Column == c })
	if i < 0 {
		return s.unlessAbsent(at, "new."+c.SQL(), stored(c))
	}
	// The line break ends a comment in the user's SQL.
	value := "(" + s.plan.OnUpdate[i].SQL + "\n)"
	switch {
	case !readsIncoming(s.plan.OnUpdate[i].SQL, c):
		return value
	case at < 0:
		return stored(c)
	}
	// A record without views leaves views=old.views+new.views alone.
	return s.unlessAbsent(at, value, stored(c))
}

func readsIncoming(sql string, c *catalog.Column) bool {
	name := regexp.QuoteMeta(c.Name)
	return regexp.MustCompile(`(?i)\bnew\s*\.\s*("` + name + `"|` + name + `($|[^\pL\pN_$]))`).MatchString(sql)
}

var subquery = regexp.MustCompile(`(?i)\b(select|table)\b`)

func userSQLReads(t *Target) bool {
	return subquery.MatchString(t.UpdateIf) ||
		slices.ContainsFunc(t.OnUpdate, func(a Assignment) bool { return subquery.MatchString(a.SQL) })
}

// keeps tests that an update leaves the stored bytes of these columns as they
// are. IS DISTINCT FROM would fail on json, and call 1.0 and 1.00 the same.
func (s statements) keeps(columns []*catalog.Column) string {
	if len(columns) == 0 {
		return "true"
	}
	after := phrase.List(columns, func(c *catalog.Column) string {
		// The value is rounded as storing it would round it, but never cut.
		t := c.Type
		if t.Category == 'S' || t.Category == 'V' || t.Category == 'A' || !t.Named() {
			return t.Cast("(" + s.updatedValue(c) + ")")
		}
		return "(" + s.updatedValue(c) + ")::" + c.Type.SQL
	})
	return fmt.Sprintf("ROW(%s)::record *= ROW(%s)::record", phrase.List(columns, stored), after)
}

// plainlyDiffers tests that an update changes an integer or a time, or is "". Most
// updates do, and it spares them keeps, which copies and unpacks both rows.
func (s statements) plainlyDiffers() string {
	var terms []string
	for _, c := range s.plan.columnsAt(s.plan.assigned) {
		if c.Type.OrderedAsInteger() {
			terms = append(terms, stored(c)+" <> new."+c.SQL())
		}
	}
	return strings.Join(terms, " OR ")
}

// verdict returns the Verdict for a known key. An update that would change one
// of the fixed columns is unwritable.
func (s statements) verdict(fixed []*catalog.Column) string {
	p, fixed := s.plan, append(s.unsettable(), fixed...)
	if p.SkipKnown && p.SoftDelete == nil {
		return fmt.Sprint(Skipped)
	}
	var b strings.Builder
	b.WriteString("CASE")
	if p.SoftDelete != nil {
		fmt.Fprintf(&b, " WHEN %s THEN CASE WHEN %s THEN %d ELSE %d END", p.markedSQL(), s.keeps(fixed), Updated, unwritable)
	}
	b.WriteString(s.heldBack())
	if overtaken := p.overtakenSQL(); overtaken != "" {
		fmt.Fprintf(&b, " WHEN %s AND NOT %s THEN %d", overtaken, s.keeps(p.updatedColumns()), Stale)
	}
	if len(fixed) > 0 {
		fmt.Fprintf(&b, " WHEN NOT %s THEN %d", s.keeps(fixed), unwritable)
	}
	if differs := s.plainlyDiffers(); differs != "" {
		fmt.Fprintf(&b, " WHEN %s THEN %d", differs, Updated)
	}
	fmt.Fprintf(&b, " WHEN %s THEN %d ELSE %d END", s.keeps(s.plan.updatedColumns()), Unchanged, Updated)
	return b.String()
}

// heldBack returns the branches of a CASE that give a row which is not to update its verdict.
func (s statements) heldBack() (branches string) {
	if s.plan.SkipKnown {
		return fmt.Sprintf(" WHEN true THEN %d", Skipped)
	}
	if s.plan.UpdateIf != "" {
		branches += fmt.Sprintf(" WHEN (%s\n) IS NOT TRUE THEN %d", s.plan.UpdateIf, Skipped)
	}
	if s.plan.Newer != nil {
		branches += fmt.Sprintf(" WHEN %s THEN %d", s.plan.olderSQL(), Stale)
	}
	return branches
}

// olderSQL tests that new is older than old.
func (t *Target) olderSQL() string {
	return fmt.Sprintf("old.%[1]s IS NOT NULL AND (new.%[1]s >= old.%[1]s) IS NOT TRUE", t.Newer.SQL())
}

// unsettable returns the supplied columns that are GENERATED ALWAYS AS IDENTITY.
func (s statements) unsettable() []*catalog.Column {
	return slices.DeleteFunc(s.plan.columnsAt(s.plan.compared), func(c *catalog.Column) bool { return !c.AlwaysIdentity })
}

// update returns the UPDATE of the rows of from that meet condition, or ""
// when there is no column to set.
func (s statements) update(from, condition string) string {
	if len(s.plan.updatedColumns()) == 0 {
		return ""
	}
	if s.corrects {
		condition += " AND NOT " + s.plan.lastedSQL()
	}
	return s.updateWith(from, condition)
}

// updateWith is update with further assignments.
func (s statements) updateWith(from, condition string, assignments ...string) string {
	for _, c := range s.plan.updatedColumns() {
		assignments = append(assignments, c.SQL()+" = "+s.updatedValue(c))
	}
	return fmt.Sprintf("UPDATE %s AS old SET %s FROM %s WHERE %s", s.plan.table.SQL(), strings.Join(assignments, ", "), from, condition)
}

// insert returns the INSERT of the rows of from.
func (s statements) insert(from string) string {
	var columns, values []string
	for _, c := range s.plan.table.Columns {
		_, standsIn := s.plan.StandIns[c]
		value := "new." + c.SQL()
		switch at := s.plan.place(c); {
		case s.plan.History != nil && c == s.plan.History.From:
			value = s.openingSQL()
		case c == s.drawn:
			value = "new." + drawnID
		case c == s.predrawn.column:
			value = fmt.Sprintf("coalesce(new.pgpour_predrawn, %s)", c.Type.Cast("("+s.plan.defaultOf(c)+")"))
		case at < 0 && !standsIn:
			continue
		case at < 0:
			value = s.plan.defaultOf(c)
		case c.Default != "":
			value = s.unlessAbsent(at, value, c.Type.Cast("("+s.plan.defaultOf(c)+")"))
		}
		columns, values = append(columns, c.SQL()), append(values, value)
	}
	sql := fmt.Sprintf("INSERT INTO %s AS old%s SELECT %s FROM %s", cmp.Or(s.plan.StandInView, s.plan.table.SQL()),
		phrase.When(len(columns) > 0, " ("+strings.Join(columns, ", ")+") OVERRIDING SYSTEM VALUE"), strings.Join(values, ", "), from)
	return sql + s.returningKey()
}

// returningKey returns the clause that reports the key of an inserted row, or "".
func (s statements) returningKey() string {
	if !s.plan.ReportKeys {
		return ""
	}
	return fmt.Sprintf(" RETURNING to_json(ARRAY[%s])", phrase.List(s.plan.reportedKey(), func(c *catalog.Column) string { return "old." + c.SQL() + "::text" }))
}

// setBasedPlans are the settings under which set-based statements are planned.
var setBasedPlans = []session.Setting{
	{Name: "enable_hashjoin", Value: "off"}, {Name: "enable_mergejoin", Value: "off"},
	{Name: "enable_bitmapscan", Value: "off"}, // it would read all of a sorted range before the limit applies
	// A custom plan copies each array several times over.
	{Name: "plan_cache_mode", Value: "force_generic_plan"},
}

// usualPlansSQL is a condition that is true, and undoes setBasedPlans. A statement tests it once
// it is planned, and before it runs the table's code, whose queries they could make far slower.
var usualPlansSQL = fmt.Sprintf("(SELECT concat(%s) IS NOT NULL)",
	phrase.List(setBasedPlans, func(s session.Setting) string { return fmt.Sprintf("set_config('%s', NULL, true)", s.Name) }))

// settings returns what a batch's transaction sets.
func settings(p *Plan, rowWise bool) []session.Setting {
	// Statistics lag behind a load, and one scan of the table for each batch,
	// or each row, would make it quadratic.
	settings := []session.Setting{{Name: "enable_seqscan", Value: "off"}}
	if !rowWise {
		settings = append(settings, setBasedPlans...)
		settings = append(settings, session.Setting{Name: "work_mem", Value: "16MB"}) // enough to hash a batch's row numbers
	}
	if p.uses(Observe) { // a worker's scans are not counted as the transaction's
		settings = append(settings, session.Setting{Name: "max_parallel_workers", Value: "0"})
	}
	if p.uses(LZ4) {
		settings = append(settings, session.Setting{Name: "default_toast_compression", Value: "lz4"})
	}
	return settings
}
