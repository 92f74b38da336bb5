package api

import (
	"slices"
	"strings"
)

// nextLink returns the target of the Link header's rel="next", or "".
func nextLink(headers []string) string {
	rest := strings.Join(headers, ",")
	for {
		_, link, _ := strings.Cut(rest, "<")
		target, after, found := strings.Cut(link, ">")
		if !found {
			return ""
		}
		var params []string
		params, rest = linkParams(after)
		for _, param := range params {
			name, value, _ := strings.Cut(strings.ToLower(param), "=")
			if strings.TrimSpace(name) == "rel" && slices.Contains(strings.Fields(strings.ReplaceAll(value, `"`, " ")), "next") {
				return strings.TrimSpace(target)
			}
		}
	}
}

// linkParams splits what follows a link's target, as far as the next link.
func linkParams(s string) (params []string, rest string) {
	start, quoted := 0, false
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\' && quoted:
			i++
		case c == '"':
			quoted = !quoted
		case c == ';' && !quoted:
			params, start = append(params, s[start:i]), i+1
		case c == ',' && !quoted:
			return append(params, s[start:i]), s[i:]
		}
	}
	return append(params, s[start:]), ""
}
