package write

import (
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/report"
)

// With SoftDelete a missing row is marked: that column gets the time, or true. A marked row
// that the input has is cleared and counts as updated, also where the options keep its values.

func (t *Target) checkSoftDelete() error {
	c := t.SoftDelete
	switch {
	case c.Generated || !isTime(c) && !t.marksWithFlag():
		return report.Usagef("--soft-delete sets a time or a boolean, and column %q is %s", c.Name, describe(c))
	case t.namesElsewhere(c) || c == t.Newer:
		return report.Usagef("only --soft-delete may set column %q, and another flag names it", c.Name)
	case t.marksWithFlag() && c.Default != "" && c.Default != "false":
		return report.Usagef("--soft-delete takes true for deleted, and column %q has the default %s", c.Name, c.Default).
			Try("name a column such as deleted or deleted_at")
	case t.marksWithFlag() && c.Required():
		return report.Usagef("--soft-delete leaves column %q of a new row to its default, and it has none", c.Name).
			Try("ALTER TABLE %s ALTER %s SET DEFAULT false", t.table.SQL(), c.SQL())
	case !t.marksWithFlag() && (c.NotNull || c.Default != ""):
		return report.Usagef("--soft-delete takes NULL for a row that is not deleted, and column %q is NOT NULL or has a default", c.Name).
			Try("name a column such as deleted or deleted_at")
	}
	return nil
}

func isTime(c *catalog.Column) bool {
	return slices.Contains([]uint32{pgtype.TimestamptzOID, pgtype.TimestampOID, pgtype.DateOID}, c.Type.OID)
}

func describe(c *catalog.Column) string {
	if c.Generated {
		return "generated"
	}
	return c.Declared
}

// namesElsewhere reports whether an option has c come from the input, or sets it.
func (t *Target) namesElsewhere(c *catalog.Column) bool {
	return slices.Contains(slices.Concat(t.Key, t.UpdateColumns, t.Within), c) ||
		slices.ContainsFunc(t.OnUpdate, func(a Assignment) bool { return a.Column == c })
}

func (t *Target) marksWithFlag() bool { return t.SoftDelete.Type.OID == pgtype.BoolOID }

// markedSQL tests that old is marked. It is never NULL.
func (t *Target) markedSQL() string { return t.markedIn("old") }

func (t *Target) markedIn(alias string) string {
	if t.marksWithFlag() {
		return fmt.Sprintf("(%s.%s IS TRUE)", alias, t.SoftDelete.SQL())
	}
	return fmt.Sprintf("(%s.%s IS NOT NULL)", alias, t.SoftDelete.SQL())
}

// markSQL is the assignment that marks a row.
func (t *Target) markSQL() string {
	if t.marksWithFlag() {
		return t.SoftDelete.SQL() + " = true"
	}
	return t.SoftDelete.SQL() + " = statement_timestamp()"
}

// clearedSQL is what old has for the column once it is not marked.
func (t *Target) clearedSQL() string {
	if t.marksWithFlag() {
		return fmt.Sprintf("CASE WHEN %s THEN false ELSE %s END", t.markedSQL(), stored(t.SoftDelete))
	}
	return t.SoftDelete.Type.Cast("NULL")
}

// uncoveredMarkedRows are those that only their mark keeps out of the key's index, as
// under UNIQUE (code) WHERE deleted_at IS NULL. Of several, the last to be marked comes back.
func (t *Target) uncoveredMarkedRows() formerRows {
	if !slices.Contains(t.coveredBy(), t.SoftDelete) {
		return formerRows{}
	}
	ifCleared := t.table.Substitute(t.index.Predicate, func(c *catalog.Column) string {
		if c == t.SoftDelete {
			return t.clearedSQL()
		}
		return "old." + c.SQL()
	})
	return formerRows{is: fmt.Sprintf("%s AND (%s)", t.markedSQL(), ifCleared), matters: "true", latest: "old." + t.SoftDelete.SQL() + " DESC, old.ctid DESC"}
}

// unlessHeldBack returns value, or what is stored for c where an update only clears the mark.
func (s statements) unlessHeldBack(c *catalog.Column, value string) string {
	if s.plan.SoftDelete == nil || s.plan.Newer == nil && s.plan.UpdateIf == "" {
		return value
	}
	return fmt.Sprintf("CASE WHEN NOT %s THEN %s WHEN CASE%s END IS NULL THEN %[2]s ELSE %[4]s END", s.plan.markedSQL(), value, s.heldBack(), stored(c))
}
