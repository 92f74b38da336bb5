package write

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
)

// A batch is planned by its rows' keys, unique values and parents as the input gives
// them. Where a trigger may set such a column it is guarded: the statement that writes
// the rows also shows that the trigger left it as was planned.

const errMoved = obstacle("a trigger leaves rows out, or a key, a unique value or a parent changes")

// triggerSets reports whether a trigger may give c another value than the statement does.
func (t *Target) triggerSets(c *catalog.Column) bool {
	return t.table.SetsAnyColumn || slices.Contains(t.table.SetByTriggers, c)
}

// triggerAlters reports whether a written row may be stored with other values than the input's.
func (p *Plan) triggerAlters() bool {
	return p.anyColumn(p.triggerSets) || p.Newer != nil && p.triggerSets(p.Newer)
}

// ownParents returns the columns of each foreign key from the table to itself.
func (t *Target) ownParents() (keys [][]*catalog.Column) {
	for _, k := range t.table.ForeignKeys {
		if k.SelfRef {
			keys = append(keys, slices.DeleteFunc(slices.Clone(t.table.Columns), func(c *catalog.Column) bool { return !slices.Contains(k.Columns, c.Number) }))
		}
	}
	return keys
}

func (t *Target) namesOwnParent(c *catalog.Column) bool {
	return slices.Contains(slices.Concat(t.ownParents()...), c)
}

func (t *Target) guarded(matters func(*catalog.Column) bool) []*catalog.Column {
	return slices.DeleteFunc(slices.Clone(t.table.Columns), func(c *catalog.Column) bool { return !t.triggerSets(c) || !matters(c) })
}

// guardedOnInsert returns the columns that must be stored as they are sent. A new
// unique value needs no guard: in any order, it is refused if another row has it.
func (p *Plan) guardedOnInsert() []*catalog.Column {
	return p.guarded(func(c *catalog.Column) bool {
		return slices.Contains(p.Key, c) || p.namesOwnParent(c) || p.refersTo(c) && p.place(c) >= 0
	})
}

// guardedUnique returns the columns that an update must leave as they are, the key apart.
func (p *Plan) guardedUnique() []*catalog.Column {
	return p.guarded(func(c *catalog.Column) bool {
		at := slices.Index(p.Key, c)
		return len(p.Key) > 0 && p.orderMatters(c) && (at < 0 || !p.bytewise(at) && !p.onlyRespelled(c))
	})
}

func (p *Plan) guards() bool { return len(p.guardedOnInsert())+len(p.guardedUnique()) > 0 }

// guardedInsertSQL returns insert, the INSERT of the rows of from, as a statement that
// yields what that would return, or no row if a guarded column is not as it was sent.
func guardedInsertSQL(p *Plan, insert, from string) string {
	columns := p.guardedOnInsert()
	if len(columns) == 0 {
		return insert
	}
	sent := phrase.List(columns, func(c *catalog.Column) string {
		if p.place(c) < 0 {
			return c.Type.Cast("NULL")
		}
		return "new." + c.SQL()
	})
	var names []string
	for i := range columns {
		names = append(names, fmt.Sprint("c", i))
	}
	return fmt.Sprintf(`
		WITH pgpour_done (key, %s) AS (%s%s, %s)
		SELECT key FROM pgpour_done WHERE NOT EXISTS (
			SELECT row_number() OVER (), %[1]s FROM pgpour_done
			EXCEPT SELECT row_number() OVER (), * FROM (SELECT %[5]s FROM %s) AS sent)`,
		strings.Join(names, ", "), insert, phrase.When(!p.ReportKeys, " RETURNING NULL::json"), phrase.List(columns, stored), sent, from)
}

// An updateGuard is what a set-based UPDATE returns of each row: NULL if a guarded column
// has moved, and otherwise how often the server searches the table for the row's parents.
type updateGuard struct {
	value string // "" if there is no need
	was   string // the select list of what it reads of the row as it was, or ""
}

// sql returns the guard for an UPDATE that finds the stored row by match.
func (g updateGuard) sql(t *catalog.Table, match string) string {
	if g.was == "" {
		return g.value
	}
	return fmt.Sprintf("(SELECT %s FROM (SELECT %s FROM %s AS old WHERE %s) AS was)", g.value, g.was, t.SQL(), match)
}

func guardUpdate(s statements) updateGuard {
	p := s.plan
	was := func(c *catalog.Column) string { return "was." + c.SQL() }
	now := func(c *catalog.Column) string { return "old." + c.SQL() }
	read := p.guardedUnique()
	var kept, searches []string
	if slices.ContainsFunc(p.Key, p.triggerSets) {
		kept = append(kept, p.keysMatch())
	}
	if len(read) > 0 {
		kept = append(kept, fmt.Sprintf("ROW(%s)::record *= ROW(%s)::record", phrase.List(read, now), phrase.List(read, was)))
	}
	for _, c := range p.guarded(p.namesOwnParent) {
		planned := was(c)
		if p.place(c) >= 0 && p.updates(c) {
			planned = s.unlessAbsent(p.place(c), "new."+c.SQL(), planned)
		}
		kept, read = append(kept, now(c)+" IS NOT DISTINCT FROM "+planned), append(read, c)
	}
	for _, key := range p.ownParents() {
		if p.uses(Observe) {
			// The server checks a reference that has changed, and any in a row that this transaction wrote.
			searches = append(searches, fmt.Sprintf(`(ROW(%[1]s) IS NOT NULL AND (ROW(%[1]s) IS DISTINCT FROM ROW(%s) OR
				CASE WHEN age(was.xmin) <= 0 THEN txid_status(txid_current() - age(was.xmin)) = 'in progress' ELSE false END))::int`,
				phrase.List(key, now), phrase.List(key, was)))
			read = append(read, key...)
		}
	}
	if len(kept)+len(searches) == 0 {
		return updateGuard{}
	}
	read = slices.DeleteFunc(slices.Clone(p.table.Columns), func(c *catalog.Column) bool { return !slices.Contains(read, c) })
	return updateGuard{
		value: fmt.Sprintf("CASE WHEN %s THEN %s END", strings.Join(append(kept, "true"), " AND "), strings.Join(append(searches, "0"), " + ")),
		was:   phrase.List(read, now) + phrase.When(len(searches) > 0, ", old.xmin"),
	}
}

// parentSearches returns how often the server searches the table for the parents of new rows.
func (m *merge) parentSearches(rows []int32) (n int64) {
	for _, key := range m.plan.ownParents() {
		for _, row := range rows {
			if !slices.ContainsFunc(key, func(c *catalog.Column) bool { return m.value(row, c) == nil }) {
				n++
			}
		}
	}
	return n
}
