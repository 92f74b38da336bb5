package write

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// A key finds a row as its index does: by the index's terms, which are columns or
// expressions, and among the rows that its predicate covers. Other stored rows are neither
// matched nor deleted. A row that would be written where its key cannot find it again is bad.

// chooseIndex gives the target the index that its key stands for.
func (t *Target) chooseIndex() error {
	fitting := t.indexesOnKey()
	if t.History != nil {
		var err error
		if fitting, err = t.historyIndexes(fitting); err != nil {
			return err
		}
	}
	if len(fitting) == 0 {
		return report.Failuref("%s has no unique index on exactly (%s), so the key cannot identify a row%s", t.table, names(t.Key), otherKeys(t.table)).
			Try("%s", t.createIndexSQL(""))
	}
	if plain := slices.IndexFunc(fitting, func(i catalog.Index) bool { return !i.Computed }); plain >= 0 {
		fitting = fitting[plain : plain+1]
	}
	t.index = &fitting[0]
	for _, other := range fitting[1:] {
		if other.Predicate != t.index.Predicate || !sameTerms(other.Keys, t.index.Keys) {
			return report.Failuref("key (%s) could mean index %s or %s of %s, which find different rows", names(t.Key), t.index.Name, other.Name, t.table).
				Try("merge on another key, or drop one of them")
		}
	}
	t.Key = termColumns(t.table, t.index.Keys)
	return nil
}

// indexesOnKey returns the unique indexes whose terms read just the key's columns, each with its terms as Keys.
func (t *Target) indexesOnKey() (fitting []catalog.Index) {
	for _, index := range t.table.Indexes {
		if index.Keys == nil {
			index.Keys = index.Terms
		}
		if index.Valid && !index.Exclusion && !index.WholeRow && sameColumns(termColumns(t.table, index.Keys), t.Key) {
			fitting = append(fitting, index)
		}
	}
	return fitting
}

func (t *Target) createIndexSQL(predicate string) string {
	return fmt.Sprintf("CREATE UNIQUE INDEX%s ON %s (%s)%s", phrase.When(t.table.Kind == catalog.Ordinary, " CONCURRENTLY"), t.table.SQL(),
		phrase.List(t.Key, (*catalog.Column).SQL), phrase.When(predicate != "", " WHERE "+predicate))
}

func sameColumns(a, b []*catalog.Column) bool { return len(a) == len(b) && among(a, b) }

// among reports whether all of some columns are in a list.
func among(some, list []*catalog.Column) bool {
	return !slices.ContainsFunc(some, func(c *catalog.Column) bool { return !slices.Contains(list, c) })
}

func sameTerms(a, b []catalog.IndexKey) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(k catalog.IndexKey) bool { return !slices.Contains(b, k) })
}

// termColumns returns the columns that some terms of an index read, each once.
func termColumns(table *catalog.Table, terms []catalog.IndexKey) (columns []*catalog.Column) {
	for _, k := range terms {
		read := table.Reads(k.Expression)
		if k.Expression == "" {
			read = append(read, table.Numbered(k.Column))
		}
		columns = append(columns, slices.DeleteFunc(read, func(c *catalog.Column) bool { return slices.Contains(columns, c) })...)
	}
	return columns
}

func otherKeys(table *catalog.Table) string {
	var keys []string
	for _, index := range table.Indexes {
		columns := termColumns(table, slices.Concat(index.Keys, index.Terms))
		if len(columns) > 0 && index.Valid && !index.Exclusion {
			keys = append(keys, "("+names(columns)+")")
		}
	}
	return phrase.When(len(keys) > 0, "; it is unique on "+strings.Join(keys, " and on "))
}

// computesKey reports whether one of the key's terms is an expression.
func (t *Target) computesKey() bool {
	return t.index != nil && slices.ContainsFunc(t.index.Keys, func(k catalog.IndexKey) bool { return k.Expression != "" })
}

// bytewiseKey reports whether two keys are equal exactly when their bytes are.
func (t *Target) bytewiseKey() bool {
	for i := range t.Key {
		if !t.bytewise(i) {
			return false
		}
	}
	return true
}

// bytewise is bytewiseKey for the key's column i.
func (t *Target) bytewise(i int) bool { return t.bytewiseColumns[i] }

// bytewiseTerm is bytewiseKey for one term of the key's index.
func (t *Target) bytewiseTerm(k catalog.IndexKey) bool {
	return k.Expression == "" && t.comparesBytes(t.table.Numbered(k.Column))
}

func (t *Target) comparesBytes(c *catalog.Column) bool {
	return c.Type.EqualAsBytes() && !slices.ContainsFunc(t.index.Keys, func(k catalog.IndexKey) bool {
		return k.Column == c.Number && !k.Bytewise || slices.Contains(t.table.Reads(k.Expression), c)
	})
}

// takesNull reports whether a key may have NULL for c, one of its columns. It may where
// only an expression reads it, as coalesce(variant, 0) does, beside another column.
func (t *Target) takesNull(c *catalog.Column) bool {
	return t.index.NullsNotDistinct || len(t.Key) > 1 && !t.Parts(c)
}

// isKey reports whether values for the key's columns have no NULL that a key may not have.
func (t *Target) isKey(values [][]byte) bool {
	for i, value := range values {
		if value == nil && !t.takesNull(t.Key[i]) {
			return false
		}
	}
	return true
}

// lacksIdentity returns the error for a row that has no key, or no time for its version; or nil.
func (p *Plan) lacksIdentity(row record.Tuple) *report.Error {
	for i, at := range p.keyAt {
		if row.Field(at).Value() == nil && !p.takesNull(p.Key[i]) {
			e := report.BadRowf("the value is empty or missing, and the column is part of the key").Try("give the row a key")
			e.Column = p.Key[i].Name
			return e
		}
	}
	if p.History != nil && p.Newer != nil && (p.newerAt < 0 || row.Field(p.newerAt).Value() == nil) {
		e := report.BadRowf("the value is empty or missing, and it is the time of the row's version").Try("give the row a time")
		e.Column = p.Newer.Name
		return e
	}
	return nil
}

// ofOld returns an expression of the table's over the stored row.
func (t *Target) ofOld(sql string) string {
	return t.table.Substitute(sql, func(c *catalog.Column) string { return "old." + c.SQL() })
}

// storedTerm and incomingTerm return a term of the key's index, for old and for new.
func (t *Target) storedTerm(k catalog.IndexKey) string {
	if k.Expression == "" {
		return stored(t.table.Numbered(k.Column))
	}
	return "(" + t.ofOld(k.Expression) + ")"
}

func (t *Target) incomingTerm(k catalog.IndexKey) string {
	if k.Expression == "" {
		return "new." + t.table.Numbered(k.Column).SQL()
	}
	// A function such as lower goes by its argument's collation.
	return "(" + collated(k, "("+t.table.Substitute(k.Expression, func(c *catalog.Column) string {
		return "(new." + c.SQL() + phrase.When(c.Collation != "", " COLLATE "+c.Collation) + ")"
	})+")") + ")"
}

// termsMatch compares the keys of old and new as the key's index does, whether or not it covers old.
func (t *Target) termsMatch() string {
	terms := make([]string, len(t.index.Keys))
	for i, k := range t.index.Keys {
		terms[i] = equals(k, t.storedTerm(k), t.incomingTerm(k))
		if t.index.NullsNotDistinct {
			terms[i] = fmt.Sprintf("(%s OR %s IS NULL AND %s IS NULL)", terms[i], t.storedTerm(k), t.incomingTerm(k))
		}
	}
	return strings.Join(terms, " AND ")
}

// keysMatch tests that old is the row which new's key finds.
func (t *Target) keysMatch() string { return t.termsMatch() + t.andCovered() }

// andCovered returns the further condition that the key's index covers old, or "" if it covers all rows.
func (t *Target) andCovered() string {
	if t.index == nil || t.index.Predicate == "" {
		return ""
	}
	return " AND (" + t.ofOld(t.index.Predicate) + ")"
}

// Live returns the condition that a row of the table, which SQL calls alias, is one that
// loads merge with: its key finds it, and it is not soft-deleted.
func (t *Target) Live(alias string) string {
	terms := []string{"true"}
	if t.index != nil && t.index.Predicate != "" {
		terms[0] = "(" + t.table.Substitute(t.index.Predicate, func(c *catalog.Column) string { return alias + "." + c.SQL() }) + ")"
	}
	if t.SoftDelete != nil {
		terms = append(terms, "NOT "+t.markedIn(alias))
	}
	return strings.Join(terms, " AND ")
}

// Parts reports whether rows that differ in c never share a key. They may if only an expression reads it.
func (t *Target) Parts(c *catalog.Column) bool {
	return t.index != nil && slices.ContainsFunc(t.index.Keys, func(k catalog.IndexKey) bool { return k.Column == c.Number })
}

// coveredBy returns the columns that decide whether the key's index covers a row.
func (t *Target) coveredBy() []*catalog.Column {
	if t.index == nil {
		return nil
	}
	return t.table.Reads(t.index.Predicate)
}

// mayLoseRows reports whether a row could be written where its key does not find it. That
// is allowed of a load which never inserts, since no rerun could then store the row twice.
func (t *Target) mayLoseRows() bool {
	return t.History != nil || t.OnMissing == InsertMissing && (t.computesKey() || t.andCovered() != "")
}

// lostSQL returns what the row-wise strategy raises for such a row.
func (t *Target) lostSQL() (message, hint string) {
	switch {
	case t.andCovered() == "":
		return fmt.Sprintf("the key is NULL in index %s, or a trigger changes it, so it cannot identify this row", t.index.Name), "give the row a key"
	case t.History != nil:
		return "the key would have no current version after this row", "look at the table's triggers, and at the condition of index " + t.index.Name
	}
	return fmt.Sprintf("the key identifies only rows where %s, and this would not be one", t.index.Predicate),
		"leave such rows out with --where, or merge on a key that all rows have; with --on-missing skip a stored row may become one"
}

// errLost sends a batch to the row-wise strategy, which rejects the rows that were lost.
var errLost = fmt.Errorf("%w: a key does not find its row", errFallBack)

// checkCovered fails unless the key's index covers the rows that were just inserted.
func checkCovered(ctx context.Context, m *merge, rows []int32) error {
	p := m.plan
	read := slices.DeleteFunc(p.coveredBy(), func(c *catalog.Column) bool { return p.History != nil && c == p.History.To && c.Default == "" })
	if len(read) == 0 || len(rows) == 0 {
		return nil
	}
	if !slices.ContainsFunc(read, func(c *catalog.Column) bool {
		return p.place(c) >= 0 || c.Generated || p.triggerSets(c) || strings.Contains(c.Default, "(")
	}) {
		rows = rows[:1] // all have the same values there
	}
	sql := fmt.Sprintf("SELECT count(*) FROM %s WHERE EXISTS (SELECT FROM %s AS old WHERE %s%s)",
		numbered(p.Key, len(rows)), p.table.SQL(), p.keysMatch(), phrase.When(p.canSearch(p.index), " OFFSET 0"))
	var found int64
	err := m.search(ctx, !p.canSearch(p.index), sql, arrays(m.batch, rows, p.keyAt), func(values [][]byte) { found = integer(values[0]) })
	if found < int64(len(rows)) {
		return cmp.Or(err, errLost)
	}
	return err
}
