package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A staged is a merge into the table item by way of a staging table, as a
// person who knows the data would write it for psql. Statements joined by \;
// share a round trip.
type staged struct {
	input        string
	key, columns string // separated by commas; the columns are all of the input's
	setting      string // one more SET LOCAL
	repeats      bool   // a key may repeat, and its last row counts
	sparse       bool   // an empty field keeps the stored value
	respells     bool   // a key that is spelled otherwise than the stored one replaces it
	end          string // by default COMMIT
}

// rivals returns the statements that could be the fastest.
func (s staged) rivals() []rival {
	return []rival{{"MERGE", s.run(s.mergeSQL())}, {"ON CONFLICT", s.run(s.upsertSQL())}}
}

func (s staged) run(statement string) baseline {
	return func(b *bench, url string) ([]command, error) {
		var numbering string
		if s.repeats {
			numbering = `\; ALTER TABLE stage ADD n bigint GENERATED ALWAYS AS IDENTITY (CACHE 1000)`
		}
		path := filepath.Join(b.scriptDir(), "staged.sql")
		return []command{b.psql(url, s.input, "-f", path)}, os.WriteFile(path, fmt.Appendf(nil, `
			BEGIN\;
			SET LOCAL work_mem = '256MB'\;
			SET LOCAL temp_buffers = '1GB'\;
			SET LOCAL jit = off\; %s
			CREATE TEMP TABLE stage AS SELECT %s FROM item LIMIT 0 %s;
			\copy stage (%[2]s) FROM pstdin CSV HEADER
			%[4]s\;
			%[5]s;`, s.setting, s.columns, numbering, statement, cmp.Or(s.end, "COMMIT")), 0o644)
	}
}

func (s staged) mergeSQL() string {
	return fmt.Sprintf(`
		ANALYZE stage (%[1]s)\;
		MERGE INTO item AS t USING %[2]s AS s ON (%[3]s) = (%[4]s)
		WHEN MATCHED AND %[5]s THEN UPDATE SET (%[7]s) = ROW(%[6]s)
		WHEN NOT MATCHED THEN INSERT (%[8]s) VALUES (s.*)`,
		s.key, s.source(), each(s.key, "t.@"), each(s.key, "s.@"),
		s.differs("s"), s.incoming("s"), s.updated(), s.columns)
}

func (s staged) upsertSQL() string {
	return fmt.Sprintf(`
		INSERT INTO item AS t (%[1]s) SELECT * FROM %[2]s AS s
		ON CONFLICT (%[3]s) DO UPDATE SET (%[4]s) = ROW(%[5]s) WHERE %[6]s`,
		s.columns, s.source(), s.key, s.updated(), s.incoming("excluded"), s.differs("excluded"))
}

func (s staged) differs(row string) string {
	sql := fmt.Sprintf("ROW(%s) IS DISTINCT FROM ROW(%s)", each(s.updated(), "t.@"), s.incoming(row))
	if s.respells {
		return fmt.Sprintf("(%s OR t.%s::text <> %s.%[2]s::text)", sql, s.key, row)
	}
	return sql
}

func (s staged) source() string {
	if s.repeats {
		return fmt.Sprintf("(SELECT DISTINCT ON (%[1]s) %[2]s FROM stage ORDER BY %[1]s, n DESC)", s.key, s.columns)
	}
	return "stage"
}

func (s staged) incoming(row string) string {
	if s.sparse {
		return each(s.updated(), "coalesce("+row+".@, t.@)")
	}
	return each(s.updated(), row+".@")
}

// updated returns the columns that an update sets.
func (s staged) updated() string {
	if s.respells {
		return s.columns
	}
	inKey := func(c string) bool { return slices.Contains(strings.Split(s.key, ","), c) }
	return strings.Join(slices.DeleteFunc(strings.Split(s.columns, ","), inKey), ",")
}

// each writes a pattern once for each of some columns, whose name replaces @.
func each(columns, pattern string) string {
	var list []string
	for c := range strings.SplitSeq(columns, ",") {
		list = append(list, strings.ReplaceAll(pattern, "@", c))
	}
	return strings.Join(list, ", ")
}
