package api

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/theory/jsonpath/spec"

	"github.com/pgpour/pgpour/internal/report"
)

// items returns a reply's records. A reply that has no place for them is an
// error, and never passes for the end of the list.
func (c *Client) items(got *reply) (items []jsontext.Value, err error) {
	if got.body == nil {
		return nil, nil
	}
	// An item costs memory of its own, however short its text is.
	most, count, misshapen := max(c.opts.MaxBytes/32, 1<<20), int64(0), false
	add := func(item jsontext.Value) {
		count++
		if count <= most {
			items = append(items, item)
		}
	}
	found := c.paths.records.walk(got.body, func(v jsontext.Value) {
		switch kind := v.Kind(); {
		case kind == '[':
			for _, item := range members(v) {
				add(item)
			}
		case kind == '{' && (c.opts.Records == "$" || c.paths.records.wild()):
			add(v)
		case kind != 'n' || len(c.paths.records) == 0:
			misshapen = true
		}
	})
	switch {
	case count > most:
		return nil, report.Failuref("the reply has more items than the limit of %d", most).Try(smallerPages)
	case !found || misshapen:
		e := report.Failuref("the reply has no array of records at %s%s", max(c.opts.Records, "$"), c.complaint(got)).Try("check --records")
		if at := search(got.body, "$", func(_ string, v jsontext.Value) bool { return v.Kind() == '[' }); at != "" {
			e.Try("if the records are in %s, use --records '%[1]s'", c.known().hide(at))
		}
		return nil, e
	case len(items) == 0 && hasError(got.body):
		return nil, report.Failuref("the reply has an error in place of records%s", c.complaint(got))
	}
	return items, nil
}

func hasError(body jsontext.Value) bool {
	return truthy(path{spec.Name("error")}.last(body)) || truthy(path{spec.Name("errors")}.last(body))
}

// search returns the path of the first member that is wanted, in v or in the
// objects under it, or "". Wanted gets names in lower case, with letters only.
func search(v jsontext.Value, at string, wanted func(name string, v jsontext.Value) bool) string {
	const deepest = 5
	if v.Kind() != '{' || strings.Count(at, ".")+strings.Count(at, "[") > deepest {
		return ""
	}
	for name, value := range members(v) {
		letters := strings.Join(strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }), "")
		here := at + "." + name
		if letters == "" || letters != strings.ReplaceAll(name, "_", "") {
			here = fmt.Sprintf("%s[%q]", at, name)
		}
		if wanted(strings.ToLower(letters), value) {
			return here
		}
		if below := search(value, here, wanted); below != "" {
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
