package catalog

import (
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/report"
)

const namePart = `("(?:[^"]|"")+"|[^".]+)`

var qualifiedName = regexp.MustCompile(`^(?:` + namePart + `\.)?` + namePart + `$`)

// A Name is a table's name as its user typed it: [SCHEMA.]TABLE, where either
// part may be in double quotes.
type Name struct {
	Exact  pgx.Identifier // as typed
	Folded pgx.Identifier // with unquoted parts in lower case, as SQL reads them
}

// ParseName splits a table's name into its parts.
func ParseName(name string) (Name, error) {
	parts := qualifiedName.FindStringSubmatch(name)
	if parts == nil || strings.ContainsRune(name, 0) {
		return Name{}, report.Usagef("%q is not a table's name", name).
			Try(`write TABLE or SCHEMA.TABLE, with double quotes around a part that has a dot`)
	}
	var n Name
	for _, part := range parts[1:] {
		if part == "" {
			continue
		}
		folded := strings.Map(foldASCII, part)
		if part[0] == '"' {
			part = strings.ReplaceAll(part[1:len(part)-1], `""`, `"`)
			folded = part
		}
		n.Exact, n.Folded = append(n.Exact, part), append(n.Folded, folded)
	}
	return n, nil
}

func foldASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}

// LongestName is the most bytes that PostgreSQL keeps of a name or an enum's label.
const LongestName = 63

// SystemColumns returns the names that no column can be given.
func SystemColumns() []string { return []string{"ctid", "tableoid", "xmin", "xmax", "cmin", "cmax"} }
