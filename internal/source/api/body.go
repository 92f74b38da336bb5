package api

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pgpour/pgpour/internal/report"
)

// items returns a reply's records. A reply that has no place for them is an
// error, and never passes for the end of the list.
func (c *Client) items(got *reply) (items []jsontext.Value, err error) {
	if got.body == nil {
		return nil, nil
	}
	values, found := c.paths.records.all(got.body)
	for _, v := range values {
		switch kind := v.Kind(); {
		case kind == '[':
			for _, m := range members(v) {
				items = append(items, m.value)
			}
		case kind == '{' && (c.opts.Records == "$" || c.paths.records.wild()):
			items = append(items, v)
		case kind != 'n' || len(c.paths.records) == 0:
			found = false
		}
	}
	switch {
	case !found:
		e := report.Failuref("the reply has no array of records at %s%s", max(c.opts.Records, "$"), c.complaint(got)).Try("check --records")
		if at := search(got.body, "$", func(_ string, v jsontext.Value) bool { return v.Kind() == '[' }); at != "" {
			e.Try("if the records are in %s, use --records '%[1]s'", c.known().hide(at))
		}
		return nil, e
	case len(items) == 0 && slices.ContainsFunc(members(got.body), isError):
		return nil, report.Failuref("the reply has an error in place of records%s", c.complaint(got))
	}
	return items, nil
}

func isError(m member) bool { return (m.name == "error" || m.name == "errors") && truthy(m.value) }

// search returns the path of the first member that is wanted, in v or in the
// objects under it, or "". Wanted gets names in lower case, with letters only.
func search(v jsontext.Value, at string, wanted func(name string, v jsontext.Value) bool) string {
	const deepest = 5
	if v.Kind() != '{' || strings.Count(at, ".")+strings.Count(at, "[") > deepest {
		return ""
	}
	for _, m := range members(v) {
		letters := strings.Join(strings.FieldsFunc(m.name, func(r rune) bool { return !unicode.IsLetter(r) }), "")
		here := at + "." + m.name
		if letters == "" || letters != strings.ReplaceAll(m.name, "_", "") {
			here = fmt.Sprintf("%s[%q]", at, m.name)
		}
		if wanted(strings.ToLower(letters), m.value) {
			return here
		}
		if below := search(m.value, here, wanted); below != "" {
			return below
		}
	}
	return ""
}

// signOfMore returns the path of what plainly says that page is not the last.
func signOfMore(body jsontext.Value, page *Page) string {
	return search(body, "$", func(name string, v jsontext.Value) bool {
		n, _ := strconv.Atoi(text(v))
		switch name {
		case "hasmore", "hasnext", "hasnextpage", "more", "next", "nexturl", "nextlink", "odatanextlink",
			"nextpage", "nextpageurl", "nextpagetoken", "nexttoken", "nextcursor", "nextoffset":
			return truthy(v)
		case "totalpages", "lastpage":
			return page.Number == 1 && n > 1
		case "total", "totalcount", "totalresults", "totalitems":
			return page.Number == 1 && n > page.count
		}
		return false
	})
}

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
