package mysql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/session"
)

// Unsupported returns the kind of an index that cannot be carried over, or "".
func (i *Index) Unsupported() string {
	switch {
	case i.Kind == "FULLTEXT":
		return "full-text index"
	case i.Kind != "BTREE" && i.Kind != "HASH" && (i.Kind != "SPATIAL" || i.Parts[0].Column == nil || i.Parts[0].Column.SQLType == "bytea"):
		return strings.ToLower(i.Kind) + " index"
	case slices.ContainsFunc(i.Parts, func(p IndexPart) bool { return p.Column == nil }):
		return "index on an expression"
	}
	return ""
}

// longestIndexed is the most characters that are sure to fit in an index's row.
const longestIndexed = 600

// value returns what a part of an index holds. A prefix is kept where it decides
// uniqueness, or the whole value may be too long.
func (p IndexPart) value(index *Index) string {
	sql := session.Identifier(p.Column.Target)
	if !p.isCut(index) {
		return sql
	}
	if p.Column.json {
		sql += "::text"
	}
	return fmt.Sprintf("substr(%s, 1, %d)", sql, atoi(p.prefix))
}

// SQL returns the part as it stands in the definition of its index.
func (p IndexPart) SQL(index *Index) string {
	if p.descending && !index.IsConstraint() {
		return p.value(index) + " DESC"
	}
	return p.value(index)
}

// Hashed returns the part for an index in which its values would be too long.
func (p IndexPart) Hashed(index *Index) string {
	if c := p.Column; c.isText() || c.SQLType == "text" || c.SQLType == "bytea" {
		return "md5(" + p.value(index) + ")"
	}
	return p.value(index)
}

func (p IndexPart) isCut(index *Index) bool {
	return p.prefix != "" && index.Name != "PRIMARY" && index.Kind != "SPATIAL" && (index.Unique || atoi(p.Column.length) > longestIndexed)
}

// IsConstraint reports whether the index is a primary or unique key in the copy.
func (i *Index) IsConstraint() bool {
	return i.Unique && i.Unsupported() == "" && !slices.ContainsFunc(i.Parts, func(p IndexPart) bool { return p.isCut(i) })
}

// Carried reports whether the copy can have the key, which needs a unique parent.
func (k *ForeignKey) Carried() bool {
	return k.Resolved() && slices.ContainsFunc(k.Parent.Indexes, func(index *Index) bool {
		return index.IsConstraint() && len(index.Parts) == len(k.Columns) &&
			!slices.ContainsFunc(index.Parts, func(p IndexPart) bool { return !slices.Contains(k.ParentColumns, p.Column) })
	})
}

// RowKey returns the primary key, or else a unique key that allows no NULL, or nil.
func (t *Table) RowKey() (key *Index) {
	for _, index := range t.Indexes {
		usable := index.IsConstraint() && !slices.ContainsFunc(index.Parts, func(p IndexPart) bool { return p.Column.Nullable })
		if usable && (key == nil || index.Name == "PRIMARY") {
			key = index
		}
	}
	return key
}
