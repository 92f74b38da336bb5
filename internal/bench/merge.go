package bench

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/spec"
)

// A merge writes the SQL by which the other methods do what a load's options
// say. Each statement reads a relation that has a field for each of columns,
// then has if the rows are sparse, and then n, the row's place, if they are folded.
//
// It shares no SQL with package write: these are the statements that people write
// by hand, and agreeing with them would mean little if they were pgpour's own.
type merge struct {
	table    *catalog.Table
	opts     spec.Options
	columns  []*catalog.Column
	optional []*catalog.Column // those of the columns that some rows lack
	folds    bool              // keys repeat, and a statement keeps one row of each

	key, updated []*catalog.Column
	newer        *catalog.Column
	onUpdate     map[*catalog.Column]string
	varying      []*catalog.Column // those to which the user's SQL gives other values in each run
}

func newMerge(table *catalog.Table, k *capture, load engine.Job) (*merge, error) {
	opts := load.Options
	m := &merge{table: table, opts: opts, onUpdate: map[*catalog.Column]string{}}
	var firstErr error
	find := func(names ...string) (columns []*catalog.Column) {
		for _, name := range names {
			c, err := shape.FindColumn(table, name)
			firstErr = cmp.Or(firstErr, err)
			if !slices.Contains(columns, c) {
				columns = append(columns, c)
			}
		}
		return columns
	}
	for _, c := range k.columns {
		m.columns = append(m.columns, table.Numbered(c.Number))
		if k.supplied[c.Number] < k.rows {
			m.optional = append(m.optional, table.Numbered(c.Number))
		}
	}
	m.key = find(opts.Key...)
	isKey := func(key []*catalog.Column) bool {
		return len(key) == len(m.key) && !slices.ContainsFunc(key, func(c *catalog.Column) bool { return !slices.Contains(m.key, c) })
	}
	if firstErr == nil && len(m.key) > 0 && !slices.ContainsFunc(table.UniqueKeys(), isKey) {
		return nil, report.Usagef("bench compares ways to merge on plain columns, and the key's index is partial or has an expression").Try("time the load itself with --dry-run")
	}
	if opts.Newer != "" {
		m.newer = find(opts.Newer)[0]
	}
	for name, sql := range opts.OnUpdate {
		m.onUpdate[find(name)[0]] = sql
	}
	for _, byColumn := range []map[string]string{opts.OnUpdate, load.Compute} {
		for name, sql := range byColumn {
			if clockOrChance.MatchString(sql) {
				m.varying = append(m.varying, find(name)...)
			}
		}
	}
	chosen := find(opts.UpdateColumns...)
	for _, c := range table.Columns {
		wanted := len(chosen) == 0 || slices.Contains(chosen, c) || c == m.newer
		if m.onUpdate[c] != "" || wanted && opts.OnConflict != spec.Skip && slices.Contains(m.columns, c) && !slices.Contains(m.key, c) && !c.AlwaysIdentity {
			m.updated = append(m.updated, c)
		}
	}
	return m, firstErr
}

func (m *merge) sparse() bool  { return len(m.optional) > 0 }
func (m *merge) userSQL() bool { return len(m.onUpdate) > 0 || m.opts.UpdateIf != "" }

// lastRowDecides reports whether one of a key's rows has the effect of them all.
func (m *merge) lastRowDecides() bool {
	return !m.sparse() && !m.userSQL() && len(m.opts.UpdateColumns) == 0
}

// upserts reports whether INSERT … ON CONFLICT can do the job. It cannot tell
// an absent value, use a deferrable key, or update from a row that lacks a required column.
func (m *merge) upserts() bool {
	return m.opts.Inserts() && !m.sparse() && !m.userSQL() &&
		!slices.ContainsFunc(m.table.Indexes, func(i catalog.Index) bool { return i.Deferrable }) &&
		!slices.ContainsFunc(m.table.Columns, func(c *catalog.Column) bool {
			return c.Required() && !slices.Contains(m.columns, c)
		})
}

// fields lists the names of a row's values, and types their types.
func (m *merge) fields() string {
	return phrase.List(m.columns, field) + phrase.When(m.sparse(), ", has")
}

func (m *merge) types() []string {
	var types []string
	for _, c := range m.columns {
		types = append(types, c.Wire().Bare)
	}
	if m.sparse() {
		types = append(types, "bytea")
	}
	return types
}

// typed returns c's field as a value of c's type.
func typed(c *catalog.Column) string { return field(c) + phrase.When(!c.Type.Binary, "::"+c.Type.Bare) }

// keyField returns a key column's field, to be compared as the table does it.
func (m *merge) keyField(c *catalog.Column) string {
	for _, index := range m.table.Indexes {
		for _, k := range index.Keys {
			if k.Column == c.Number && k.Collation != "" && !k.Bytewise {
				return typed(c) + " COLLATE " + k.Collation
			}
		}
	}
	return typed(c)
}

// incoming returns the query for the rows of from, under the columns' own names.
func (m *merge) incoming(from string, fold bool) string {
	items := phrase.List(m.columns, func(c *catalog.Column) string { return typed(c) + " AS " + c.SQL() }) + phrase.When(m.sparse(), ", has AS pgpour_has")
	for _, c := range m.table.Columns {
		if !slices.Contains(m.columns, c) && (m.userSQL() || c == m.newer) {
			items += fmt.Sprintf(", NULL::%s AS %s", c.Type.Bare, c.SQL())
		}
	}
	if !fold {
		return fmt.Sprintf("SELECT %s FROM %s AS r", items, from)
	}
	key, order := phrase.List(m.key, func(c *catalog.Column) string { return "r." + m.keyField(c) }), "r.n"+phrase.When(m.opts.OnConflict != spec.Skip, " DESC")
	if slices.Contains(m.columns, m.newer) {
		order = "r." + typed(m.newer) + " DESC NULLS LAST, " + order
	}
	return fmt.Sprintf("SELECT DISTINCT ON (%[1]s) %[2]s FROM %[3]s AS r ORDER BY %[1]s, %[4]s", key, items, from, order)
}

// statement returns the one statement that applies the rows of a query from incoming.
func (m *merge) statement(rows string) string {
	from := "(" + rows + ")"
	switch {
	case len(m.key) == 0:
		return m.insert(from)
	case m.upserts() && len(m.updated) == 0:
		return fmt.Sprintf("%s ON CONFLICT (%s) DO NOTHING", m.insert(from), phrase.List(m.key, (*catalog.Column).SQL))
	case m.upserts():
		return fmt.Sprintf("%s ON CONFLICT (%s) DO UPDATE SET %s WHERE %s",
			m.insert(from), phrase.List(m.key, (*catalog.Column).SQL), m.assignments("excluded"), m.guard("excluded"))
	case !m.opts.Inserts():
		return m.update(from)
	}
	return fmt.Sprintf("WITH pgpour_rows AS %s, pgpour_known AS (%s) %s WHERE NOT EXISTS (SELECT FROM %s AS old WHERE %s)",
		from, m.update("pgpour_rows"), m.insert("pgpour_rows"), m.table.SQL(), m.keysMatch())
}

func (m *merge) insert(from string) string {
	values := phrase.List(m.columns, func(c *catalog.Column) string {
		return m.unlessAbsent(c, "new."+c.SQL(), "("+cmp.Or(c.Default, "NULL")+")::"+c.Type.Bare)
	})
	return fmt.Sprintf("INSERT INTO %s AS old (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM %s AS new",
		m.table.SQL(), phrase.List(m.columns, (*catalog.Column).SQL), values, from)
}

func (m *merge) update(from string) string {
	if len(m.updated) == 0 {
		return "SELECT FROM " + from + " AS new"
	}
	return fmt.Sprintf("UPDATE %s AS old SET %s FROM %s AS new WHERE %s AND %s", m.table.SQL(), m.assignments("new"), from, m.keysMatch(), m.guard("new"))
}

func (m *merge) keysMatch() string {
	return fmt.Sprintf("(%s) = (%s)", qualified("old", m.key), qualified("new", m.key))
}

func qualified(row string, columns []*catalog.Column) string {
	return phrase.List(columns, func(c *catalog.Column) string { return row + "." + c.SQL() })
}

func (m *merge) unlessAbsent(c *catalog.Column, value, fallback string) string {
	if !slices.Contains(m.optional, c) {
		return value
	}
	return fmt.Sprintf("CASE get_bit(new.pgpour_has, %d) WHEN 1 THEN %s ELSE %s END", c.Number, value, fallback)
}

// updatedValue returns what an update by the incoming row makes of c.
func (m *merge) updatedValue(row string, c *catalog.Column) string {
	sql, stored := m.onUpdate[c], "old."+c.SQL()
	switch {
	case sql == "":
		return m.unlessAbsent(c, row+"."+c.SQL(), stored)
	case regexp.MustCompile(`(?i)\bnew\s*\.\s*"?` + regexp.QuoteMeta(c.Name) + `($|[^\pL\pN_$])`).MatchString(sql):
		return m.unlessAbsent(c, "("+sql+"\n)", stored)
	}
	return "(" + sql + "\n)"
}

func (m *merge) assignments(row string) string {
	return phrase.List(m.updated, func(c *catalog.Column) string { return c.SQL() + " = " + m.updatedValue(row, c) })
}

// guard is the condition for an update. It leaves unchanged rows alone, and
// compares their stored bytes, since some types have no equality.
func (m *merge) guard(row string) string {
	condition := fmt.Sprintf("ROW(%s)::record *<> ROW(%s)::record",
		phrase.List(m.updated, func(c *catalog.Column) string { return "old." + c.SQL() + "::" + c.Type.Bare }),
		phrase.List(m.updated, func(c *catalog.Column) string { return "(" + m.updatedValue(row, c) + ")::" + c.Type.Bare }))
	if m.newer != nil {
		condition = fmt.Sprintf("(old.%[1]s IS NULL OR %[2]s.%[1]s >= old.%[1]s) AND %[3]s", m.newer.SQL(), row, condition)
	}
	return phrase.When(m.opts.UpdateIf != "", "("+m.opts.UpdateIf+"\n) AND ") + condition
}

var (
	constant      = regexp.MustCompile(`^(|true|false|[\d.]+|'([^']|'')*'(::[^|(]+(\([\d,]+\))?)?)$`)
	clockOrChance = regexp.MustCompile(`(?i)\b(current_(date|time)|localtime|(now|(clock|statement|transaction)_timestamp|\w*(random|uuid)\w*)\s*\()`)
)

// comparable reports whether every right method leaves the same values in c,
// which is not so where they are drawn ids or the time.
func (m *merge) comparable(c *catalog.Column) bool {
	always := slices.Contains(m.columns, c) && !slices.Contains(m.optional, c)
	return !c.Generated && !slices.Contains(m.varying, c) && (always || constant.MatchString(c.Default))
}

func (m *merge) digestSQL() string {
	compared := slices.DeleteFunc(slices.Clone(m.table.Columns), func(c *catalog.Column) bool { return !m.comparable(c) })
	return fmt.Sprintf("SELECT concat(count(*), ' ', sum(hashtextextended(ROW(%s)::text, 0))) FROM %s", phrase.List(compared, (*catalog.Column).SQL), m.table.SQL())
}
