package migrate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/session"
)

// flaw returns the kind of an index that cannot be carried over, or "".
func (i *sourceIndex) flaw() string {
	switch {
	case i.kind == "FULLTEXT":
		return "full-text index"
	case i.kind != "BTREE" && i.kind != "HASH" && (i.kind != "SPATIAL" || i.parts[0].column == nil || i.parts[0].column.sqlType == "bytea"):
		return strings.ToLower(i.kind) + " index"
	case slices.ContainsFunc(i.parts, func(p indexPart) bool { return p.column == nil }):
		return "index on an expression"
	}
	return ""
}

// longestIndexed is the most characters that are sure to fit in an index's row.
const longestIndexed = 600

// programLimitExceeded is the SQLSTATE of a value that is too long for an index.
const programLimitExceeded = "54000"

// value returns what a part of an index holds. A prefix is kept where it decides
// uniqueness, or the whole value may be too long.
func (p indexPart) value(index *sourceIndex) string {
	sql := session.Identifier(p.column.target)
	if !p.isCut(index) {
		return sql
	}
	if p.column.json {
		sql += "::text"
	}
	return fmt.Sprintf("substr(%s, 1, %d)", sql, atoi(p.prefix))
}

func (p indexPart) sql(index *sourceIndex) string {
	if p.descending && !index.isConstraint() {
		return p.value(index) + " DESC"
	}
	return p.value(index)
}

func (p indexPart) hashed(index *sourceIndex) string {
	if c := p.column; c.isText() || c.sqlType == "text" || c.sqlType == "bytea" {
		return "md5(" + p.value(index) + ")"
	}
	return p.value(index)
}

func (p indexPart) isCut(index *sourceIndex) bool {
	return p.prefix != "" && index.name != "PRIMARY" && index.kind != "SPATIAL" && (index.unique || atoi(p.column.length) > longestIndexed)
}

// isConstraint reports whether the index is a primary or unique key in the copy.
func (i *sourceIndex) isConstraint() bool {
	return i.unique && i.flaw() == "" && !slices.ContainsFunc(i.parts, func(p indexPart) bool { return p.isCut(i) })
}

func (c *schemaCopy) indexSteps(t *sourceTable, taken names) (steps []*step) {
	table := c.sql(t.target)
	for _, index := range t.indexes {
		if index.flaw() != "" {
			continue
		}
		wanted := t.target + "_" + strings.TrimPrefix(snakeCase(index.name), t.target+"_")
		if index.name == "PRIMARY" {
			wanted = t.target + "_pkey"
		}
		name, parts := session.Identifier(taken.claim(wanted)), phrase.List(index.parts, func(p indexPart) string { return p.sql(index) })
		constraint := func(kind string) string {
			return fmt.Sprintf("ALTER TABLE %s ADD CONSTRAINT %s %s (%s)", table, name, kind, parts)
		}
		s := &step{table: t, name: "index " + index.name, sql: fmt.Sprintf("CREATE INDEX %s ON %s (%s)", name, table, parts)}
		s.refusal, s.code = programLimitExceeded, "index_too_long"
		s.warning = fmt.Sprintf("index %s of %s is left out, because some values are too long for it", index.name, t.name)
		if index.unique {
			s.fallback = fmt.Sprintf("CREATE UNIQUE INDEX %s ON %s (%s)", name, table, phrase.List(index.parts, func(p indexPart) string { return p.hashed(index) }))
			s.warning = fmt.Sprintf("unique index %s of %s holds hashes, because some values are too long for it", index.name, t.name)
		}
		switch {
		case index.name == "PRIMARY":
			s.sql, s.refusal, s.fallback = constraint("PRIMARY KEY"), session.NotNullViolation, constraint("UNIQUE")
			s.code, s.warning = "no_primary_key", fmt.Sprintf("the primary key of %s is a unique key, because it has zero dates", t.target)
		case index.isConstraint():
			s.sql = constraint("UNIQUE")
		case index.unique:
			s.sql = fmt.Sprintf("CREATE UNIQUE INDEX %s ON %s (%s)", name, table, parts)
		case index.kind == "SPATIAL":
			s.sql = fmt.Sprintf("CREATE INDEX %s ON %s USING gist (%s)", name, table, parts)
		}
		steps = append(steps, s)
	}
	return append(steps, &step{table: t, name: "statistics", sql: "ANALYZE " + table})
}
