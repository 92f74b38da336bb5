package mysql

import (
	"math"
	"slices"
	"strings"
)

// AutoIncrements reports whether the column counts the table's rows.
func (c *Column) AutoIncrements() bool { return strings.Contains(c.Extra, "auto_increment") }

// fitCounter widens a column whose table has counted beyond what it holds.
func (c *Column) fitCounter(t *Table) {
	if !c.AutoIncrements() {
		return
	}
	if c.SQLType == "smallint" && t.LastID() > math.MaxInt16 {
		c.SQLType = "integer"
	}
	if c.SQLType == "integer" && t.LastID() > math.MaxInt32 {
		c.SQLType = "bigint"
	}
}

// LastID returns where the table's counter stands, or 0 if no sequence can stand there.
func (t *Table) LastID() int64 {
	if t.CountsBeyondSequences() {
		return 0
	}
	return max(t.NextID-1, 0)
}

// CountsBeyondSequences reports whether the table's counter is past the end of any sequence.
func (t *Table) CountsBeyondSequences() bool { return t.NextID == math.MaxInt64 }

// TakesSequence reports whether the column's copy can draw its ids from a sequence.
func (c *Column) TakesSequence(t *Table) bool {
	return slices.Contains(integerTypes, c.SQLType) && (c.SQLType != hugeType || !t.CountsBeyondSequences())
}

// TakesIdentity reports whether that sequence can be an identity's.
func (c *Column) TakesIdentity() bool { return c.SQLType != hugeType && !c.Nullable }

// CountsByGroup reports whether the column starts from 1 for each value of the
// columns before it in its key, as MyISAM and Aria allow.
func (c *Column) CountsByGroup(t *Table) bool {
	return c.AutoIncrements() && !slices.ContainsFunc(t.Indexes, func(index *Index) bool { return index.Parts[0].Column == c })
}
