package mysql

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
)

var (
	hump    = regexp.MustCompile(`(\p{Ll}\d*)(\p{Lu})`)           // lineNo
	acronym = regexp.MustCompile(`([\p{Lu}\d])(\p{Lu}\p{Ll}{2})`) // HTTPCode, but not userIDs
	gap     = regexp.MustCompile(`[^\pL\pN\pM_]+`)
)

// SnakeCase returns an identifier in lower case, with underscores between its
// words. One that is so already stays as it is. Unlike the names that a load
// makes of headings, it keeps accents and every underscore, since queries that
// were written for the source rely on them.
func SnakeCase(name string) string {
	words := hump.ReplaceAllString(acronym.ReplaceAllString(name, "${1}_$2"), "${1}_$2")
	return cmp.Or(strings.ToLower(strings.ReplaceAll(strings.TrimSpace(gap.ReplaceAllString(words, " ")), " ", "_")), name)
}

// Names are those that are taken in one namespace.
type Names map[string]bool

// NewNames returns a namespace in which these are taken.
func NewNames(taken []string) Names {
	names := Names{}
	for _, name := range taken {
		names[name] = true
	}
	return names
}

// Claim takes wanted, shortened and numbered if need be.
func (taken Names) Claim(wanted string) string {
	for n, suffix := 2, ""; ; n, suffix = n+1, fmt.Sprint("_", n) {
		name := strings.ToValidUTF8(wanted[:min(len(wanted), catalog.LongestName-len(suffix))], "") + suffix
		if !taken[name] {
			taken[name] = true
			return name
		}
	}
}
