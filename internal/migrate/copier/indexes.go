package copier

import (
	"fmt"
	"strings"

	"github.com/pgpour/pgpour/internal/migrate/mysql"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/session"
)

// programLimitExceeded is the SQLSTATE of a value that is too long for an index.
const programLimitExceeded = "54000"

func indexStep(index *mysql.Index) string { return "index " + index.Name }

func (c *Copy) indexSteps(t *mysql.Table, taken mysql.Names) (steps []*step) {
	table := c.sql(t.Target)
	for _, index := range t.Indexes {
		if index.Unsupported() != "" {
			continue
		}
		wanted := t.Target + "_" + strings.TrimPrefix(mysql.SnakeCase(index.Name), t.Target+"_")
		if index.Name == "PRIMARY" {
			wanted = t.Target + "_pkey"
		}
		name, parts := session.Identifier(taken.Claim(wanted)), phrase.List(index.Parts, func(p mysql.IndexPart) string { return p.SQL(index) })
		constraint := func(kind string) string {
			return fmt.Sprintf("ALTER TABLE %s ADD CONSTRAINT %s %s (%s)", table, name, kind, parts)
		}
		s := &step{table: t, name: indexStep(index), sql: fmt.Sprintf("CREATE INDEX %s ON %s (%s)", name, table, parts)}
		s.refusal, s.code = programLimitExceeded, "index_too_long"
		s.warning = fmt.Sprintf("index %s of %s is left out, because some values are too long for it", index.Name, t.Name)
		if index.Unique {
			s.fallback = fmt.Sprintf("CREATE UNIQUE INDEX %s ON %s (%s)", name, table, phrase.List(index.Parts, func(p mysql.IndexPart) string { return p.Hashed(index) }))
			s.warning = fmt.Sprintf("unique index %s of %s holds hashes, because some values are too long for it", index.Name, t.Name)
		}
		switch {
		case index.Name == "PRIMARY":
			s.sql, s.refusal, s.fallback = constraint("PRIMARY KEY"), session.NotNullViolation, constraint("UNIQUE")
			s.code, s.warning = "no_primary_key", fmt.Sprintf("the primary key of %s is a unique key, because it has zero dates", t.Target)
		case index.IsConstraint():
			s.sql = constraint("UNIQUE")
		case index.Unique:
			s.sql = fmt.Sprintf("CREATE UNIQUE INDEX %s ON %s (%s)", name, table, parts)
		case index.Kind == "SPATIAL":
			s.sql = fmt.Sprintf("CREATE INDEX %s ON %s USING gist (%s)", name, table, parts)
		}
		steps = append(steps, s)
	}
	return append(steps, &step{table: t, name: "statistics", sql: "ANALYZE " + table})
}
