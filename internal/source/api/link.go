package api

import (
	"regexp"
	"slices"
	"strings"
)

// Commas end a link and semicolons a parameter, but not inside quotes.
var (
	link      = regexp.MustCompile(`<([^>]*)>((?:[^,"]|"(?:[^"\\]|\\.)*"?)*)`)
	linkParam = regexp.MustCompile(`(?:[^;"]|"(?:[^"\\]|\\.)*"?)+`)
)

// nextLink returns the target of the Link header's rel="next", or "".
func nextLink(headers []string) string {
	for _, found := range link.FindAllStringSubmatch(strings.Join(headers, ","), -1) {
		for _, param := range linkParam.FindAllString(strings.ToLower(found[2]), -1) {
			name, value, _ := strings.Cut(param, "=")
			if strings.TrimSpace(name) == "rel" && slices.Contains(strings.Fields(strings.ReplaceAll(value, `"`, " ")), "next") {
				return strings.TrimSpace(found[1])
			}
		}
	}
	return ""
}
