package migrate

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/source/query"
)

const (
	enumType = "enum" // stands for a type of the column's own
	hugeType = "numeric(20)"
)

// integerTypes rise in range.
var integerTypes = []string{"boolean", "smallint", "integer", "bigint", hugeType}

func (c *sourceColumn) unsigned() bool { return strings.Contains(c.declared, "unsigned") }
func (c *sourceColumn) counts() bool   { return strings.Contains(c.extra, "auto_increment") }

func (c *sourceColumn) isDate() bool {
	return c.kind == "date" || c.kind == "datetime" || c.kind == "timestamp"
}

func (c *sourceColumn) isGeometry() bool {
	kinds := []string{"geometry", "point", "linestring", "polygon", "geometrycollection", "geomcollection"}
	return slices.Contains(kinds, strings.TrimPrefix(c.kind, "multi"))
}

// widestType returns a type for every value that the column could have.
// Geometry is the name of PostGIS's type, or "".
func (c *sourceColumn) widestType(geometry string) string {
	integer := func(signed, unsigned string) string {
		if c.unsigned() {
			return unsigned
		}
		return signed
	}
	seconds := "(" + c.scale + ")"
	if c.scale == "" || c.scale == "0" || c.scale == "6" {
		seconds = ""
	}
	switch kind := c.kind; {
	case c.json:
		return "jsonb"
	case kind == "tinyint", kind == "year":
		return "smallint"
	case kind == "smallint":
		return integer("smallint", "integer")
	case kind == "mediumint":
		return "integer"
	case kind == "int":
		return integer("integer", "bigint")
	case kind == "bigint":
		return integer("bigint", hugeType)
	case kind == "decimal":
		return "numeric(" + c.length + "," + c.scale + ")"
	case kind == "float":
		return "real"
	case kind == "double":
		return "double precision"
	case kind == "bit" && c.length == "1":
		return "boolean"
	case kind == "bit":
		return "bit(" + c.length + ")"
	case (kind == "char" || kind == "varchar") && c.length != "0":
		return "varchar(" + c.length + ")"
	case strings.HasSuffix(kind, "blob"), strings.HasSuffix(kind, "binary"), kind == "vector":
		return "bytea"
	case kind == "date", kind == "uuid":
		return kind
	case kind == "datetime":
		return "timestamp" + seconds
	case kind == "timestamp":
		return "timestamptz" + seconds
	case kind == "time":
		return "interval"
	case kind == "inet4", kind == "inet6":
		return "inet"
	case kind == "set":
		return "text[]"
	case kind == "enum" && c.readLabels():
		return enumType
	case c.isGeometry():
		return cmp.Or(geometry, "bytea")
	}
	return "text"
}

// readLabels reports whether an enum type can have the column's labels. The
// catalog shows a character of four bytes as a question mark.
func (c *sourceColumn) readLabels() bool {
	for _, quoted := range quotedText.FindAllString(c.declared, -1) {
		if label := unquote(quoted); !slices.Contains(c.labels, label) {
			c.labels = append(c.labels, label)
		}
	}
	return !slices.ContainsFunc(c.labels, func(label string) bool { return len(label) > longestName || strings.ContainsAny(label, "?\x00") })
}

// question returns a condition that a value may meet, and what follows for the
// column's type from whether one does; or "" if the values do not matter.
func (c *sourceColumn) question(quoted string, mariaDB bool) (condition string, settle func(met bool)) {
	narrow := func(to string) func(bool) {
		return func(met bool) {
			if !met {
				c.sqlType = to
			}
		}
	}
	initial, _ := c.literalDefault(mariaDB)
	switch {
	case strings.HasPrefix(c.declared, "tinyint(1)") && !c.counts() && slices.Contains([]string{"", "0", "1"}, initial):
		return quoted + " NOT IN (0, 1)", narrow("boolean")
	case c.sqlType == hugeType && c.indexed && len(initial) < len("9223372036854775807"):
		return quoted + " > 9223372036854775807", narrow("bigint")
	case c.sqlType == enumType && !slices.Contains(c.labels, ""):
		return quoted + " + 0 = 0", func(met bool) {
			if met {
				c.labels = slices.Insert(c.labels, 0, "")
			}
		}
	}
	return "", nil
}

// chooseTypes gives each column its type, asking the source once for each table
// whose values decide one.
func (s *sourceSchema) chooseTypes(ctx context.Context, snapshot *query.Snapshot, geometry string) error {
	for _, t := range s.tables {
		var questions []string
		var settlers []func(bool)
		for _, c := range t.columns {
			c.sqlType = c.widestType(geometry)
			if condition, settle := c.question(snapshot.Quote(c.name), s.mariaDB); settle != nil {
				questions, settlers = append(questions, "max("+condition+")"), append(settlers, settle)
			}
		}
		if questions == nil {
			continue
		}
		answers, err := snapshot.Texts(ctx, t.name, "SELECT "+strings.Join(questions, ", ")+" FROM "+snapshot.Quote(t.name))
		if err != nil {
			return err
		}
		for i, settle := range settlers {
			settle(answers[0][i] == "1")
		}
	}
	for s.unifyKeys() {
	}
	return nil
}

// unifyKeys moves the two ends of each foreign key to the same type. It reports
// whether it changed any.
func (s *sourceSchema) unifyKeys() (changed bool) {
	for _, t := range s.tables {
		for _, k := range t.foreignKeys {
			for i := 0; k.resolved() && i < len(k.columns); i++ {
				a, b := k.columns[i], k.parentColumns[i]
				rankA, rankB := slices.Index(integerTypes, a.sqlType), slices.Index(integerTypes, b.sqlType)
				switch {
				case a.sqlType == enumType || b.sqlType == enumType:
					a.sqlType, b.sqlType, changed = "text", "text", true
				case rankA >= 0 && rankB >= 0 && rankA != rankB:
					wider := integerTypes[max(rankA, rankB)]
					a.sqlType, b.sqlType, changed = wider, wider, true
				}
			}
		}
	}
	return changed
}

// expression returns the source's SQL for the column's values, in the form that
// a column of sqlType reads.
func (c *sourceColumn) expression(quoted, sqlType string) string {
	switch {
	case c.kind == "bit" && strings.HasPrefix(sqlType, "bit"):
		return "LPAD(BIN(" + quoted + " + 0), " + c.length + ", '0')"
	case c.kind == "set" && strings.HasSuffix(sqlType, "[]"):
		return "IF(" + quoted + " = '', '[]', CONCAT('[', REPLACE(JSON_QUOTE(CONVERT(" + quoted + ` USING utf8mb4)), ',', '","'), ']'))`
	case c.isGeometry() && sqlType == "bytea":
		return "SUBSTRING(CAST(" + quoted + " AS BINARY), 5)" // after the SRID
	}
	return quoted
}
