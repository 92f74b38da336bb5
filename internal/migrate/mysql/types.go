package mysql

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
)

const (
	EnumType = "enum" // stands for a type of the column's own
	hugeType = "numeric(20)"
)

// plainTypes are those that a column's kind alone decides.
var plainTypes = map[string]string{
	"tinyint": "smallint", "year": "smallint", "smallint": "smallint", "mediumint": "integer", "int": "integer", "bigint": "bigint",
	"float": "real", "double": "double precision", "date": "date", "time": "interval", "uuid": "uuid", "inet4": "inet", "inet6": "inet", "set": "text[]",
}

// unsignedTypes overrule them for an unsigned column.
var unsignedTypes = map[string]string{"smallint": "integer", "int": "bigint", "bigint": hugeType}

// integerTypes rise in range.
var integerTypes = []string{"boolean", "smallint", "integer", "bigint", hugeType}

// hidesCentury reports whether the column shows only two digits of the years that it holds.
func (c *Column) hidesCentury() bool { return c.declared == "year(2)" }

// IsDate reports whether the column may hold a zero date.
func (c *Column) IsDate() bool {
	return c.kind == "date" || c.kind == "datetime" || c.kind == "timestamp"
}

// IsGeometry reports whether the column has a spatial type.
func (c *Column) IsGeometry() bool {
	kinds := []string{"geometry", "point", "linestring", "polygon", "geometrycollection", "geomcollection"}
	return slices.Contains(kinds, strings.TrimPrefix(c.kind, "multi"))
}

// widestType returns a type for every value that the column could have.
// Geometry is the name of PostGIS's type, or "".
func (c *Column) widestType(geometry string) string {
	seconds := "(" + c.scale + ")"
	if c.scale == "" || c.scale == "0" || c.scale == "6" {
		seconds = ""
	}
	switch kind := c.kind; {
	case c.json:
		return "jsonb"
	case unsignedTypes[kind] != "" && strings.Contains(c.declared, "unsigned"):
		return unsignedTypes[kind]
	case plainTypes[kind] != "":
		return plainTypes[kind]
	case kind == "decimal":
		return "numeric(" + c.length + "," + c.scale + ")"
	case kind == "bit" && c.length == "1":
		return "boolean"
	case kind == "bit":
		return "bit(" + c.length + ")"
	case c.isText() && c.length != "0":
		return "varchar(" + c.length + ")"
	case strings.HasSuffix(kind, "blob"), strings.HasSuffix(kind, "binary"), kind == "vector":
		return "bytea"
	case kind == "datetime":
		return "timestamp" + seconds
	case kind == "timestamp":
		return "timestamptz" + seconds
	case kind == "enum" && c.readLabels():
		return EnumType
	case c.IsGeometry():
		return cmp.Or(geometry, "bytea")
	}
	return "text"
}

// readLabels reports whether an enum type can have the column's labels. The
// catalog shows a character of four bytes as a question mark.
func (c *Column) readLabels() bool {
	for _, quoted := range quotedText.FindAllString(c.declared, -1) {
		if label := unquote(quoted); !slices.Contains(c.Labels, label) {
			c.Labels = append(c.Labels, label)
		}
	}
	return !slices.ContainsFunc(c.Labels, func(label string) bool {
		return len(label) > catalog.LongestName || strings.ContainsAny(label, "?\x00")
	})
}

// A CopiedColumn is one that a copy has already, by its names there.
type CopiedColumn struct {
	Table, Name, Type string
	EmptyLabel        bool // its type is an enum that has one
}

// typeTest returns a condition that a value may meet, and what follows for the column's type from whether
// one does; or "" if the values do not matter. The condition is "" too if the copy shows that one did.
func (c *Column) typeTest(quoted string, copied CopiedColumn) (condition string, settle func(met bool)) {
	narrow := func(to string) func(bool) {
		return func(met bool) {
			if !met {
				c.SQLType = to
			}
		}
	}
	initial, _ := c.literalDefault()
	switch {
	case strings.HasPrefix(c.declared, "tinyint(1)") && !c.AutoIncrements() && slices.Contains([]string{"", "0", "1"}, initial):
		return phrase.When(copied.Type == "" || copied.Type == "boolean", quoted+" NOT IN (0, 1)"), narrow("boolean")
	case c.SQLType == hugeType && c.indexed && len(initial) < len("9223372036854775807"):
		return phrase.When(copied.Type != "numeric", quoted+" > 9223372036854775807"), narrow("bigint")
	case c.SQLType == EnumType && !slices.Contains(c.Labels, ""):
		return phrase.When(!copied.EmptyLabel, quoted+" + 0 = 0"), func(met bool) {
			if met {
				c.Labels = slices.Insert(c.Labels, 0, "")
			}
		}
	}
	return "", nil
}

// ChooseTypes gives each column its type, asking the source once for each table
// whose values decide one. A type stays as wide as it was copied, though the values that needed it are gone.
func (s *Schema) ChooseTypes(ctx context.Context, geometry string, copied []CopiedColumn) error {
	byName := map[[2]string]CopiedColumn{}
	for _, c := range copied {
		byName[[2]string{c.Table, c.Name}] = c
	}
	for _, t := range s.Tables {
		var conditions []string
		var settlers []func(bool)
		for _, c := range t.Columns {
			c.SQLType = c.widestType(geometry)
			c.fitCounter(t)
			switch condition, settle := c.typeTest(s.snapshot.Quote(c.Name), byName[[2]string{t.Target, c.Target}]); {
			case condition != "":
				conditions, settlers = append(conditions, "max("+condition+")"), append(settlers, settle)
			case settle != nil:
				settle(true)
			}
		}
		if conditions == nil {
			continue
		}
		answers, err := s.snapshot.Texts(ctx, t.Name, "SELECT "+strings.Join(conditions, ", ")+" FROM "+s.snapshot.Quote(t.Name))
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
func (s *Schema) unifyKeys() (changed bool) {
	for _, t := range s.Tables {
		for _, k := range t.ForeignKeys {
			for i := 0; k.Resolved() && i < len(k.Columns); i++ {
				a, b := k.Columns[i], k.ParentColumns[i]
				rankA, rankB := slices.Index(integerTypes, a.SQLType), slices.Index(integerTypes, b.SQLType)
				switch {
				case a.SQLType == EnumType || b.SQLType == EnumType:
					a.SQLType, b.SQLType, changed = "text", "text", true
				case rankA >= 0 && rankB >= 0 && rankA != rankB:
					wider := integerTypes[max(rankA, rankB)]
					a.SQLType, b.SQLType, changed = wider, wider, true
				}
			}
		}
	}
	return changed
}

// Expression returns the source's SQL for the column's values, in the form that
// a column of sqlType reads.
func (c *Column) Expression(quoted, sqlType string) string {
	switch {
	case c.kind == "bit" && strings.HasPrefix(sqlType, "bit"):
		return "LPAD(BIN(" + quoted + " + 0), " + c.length + ", '0')"
	case c.hidesCentury():
		return "YEAR(" + quoted + ")"
	case c.kind == "set" && strings.HasSuffix(sqlType, "[]"):
		return "IF(" + quoted + " = '', '[]', CONCAT('[', REPLACE(JSON_QUOTE(CONVERT(" + quoted + ` USING utf8mb4)), ',', '","'), ']'))`
	case c.IsGeometry() && sqlType == "bytea":
		return "SUBSTRING(CAST(" + quoted + " AS BINARY), 5)" // after the SRID
	}
	return quoted
}
