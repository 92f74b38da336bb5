package migrate

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// longestName is the most bytes that PostgreSQL keeps of a name or a label.
const longestName = 63

var (
	hump    = regexp.MustCompile(`(\p{Ll}\d*)(\p{Lu})`)           // lineNo
	acronym = regexp.MustCompile(`([\p{Lu}\d])(\p{Lu}\p{Ll}{2})`) // HTTPCode, but not userIDs
	gap     = regexp.MustCompile(`[^\pL\pN\pM_]+`)
)

// snakeCase returns an identifier in lower case, with underscores between its
// words. One that is so already stays as it is.
func snakeCase(name string) string {
	words := hump.ReplaceAllString(acronym.ReplaceAllString(name, "${1}_$2"), "${1}_$2")
	return cmp.Or(strings.ToLower(strings.ReplaceAll(strings.TrimSpace(gap.ReplaceAllString(words, " ")), " ", "_")), name)
}

// names are those that are taken in one namespace.
type names map[string]bool

// claim takes wanted, shortened and numbered if need be.
func (taken names) claim(wanted string) string {
	for n, suffix := 2, ""; ; n, suffix = n+1, fmt.Sprint("_", n) {
		name := strings.ToValidUTF8(wanted[:min(len(wanted), longestName-len(suffix))], "") + suffix
		if !taken[name] {
			taken[name] = true
			return name
		}
	}
}
