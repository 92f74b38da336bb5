package api

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/theory/jsonpath/spec"
)

// claims are what a reply says of the rest of the list, under the names that APIs
// commonly use. Each string is the place that says so, or "".
type claims struct {
	more, ended  string // a flag, such as has_more, that is true or false
	next         string // a pointer to the next page
	token        string // what may be one, under an unusual name
	total, pages count  // of the list's entries, and of its pages
}

// A count is a number that a reply states. Its zero value is none.
type count struct {
	at string
	n  int64
}

// These match the letters of a name.
var (
	moreName  = regexp.MustCompile(`^((has)?more(results|items|records|pages|data|available|itemsincollection)?|hasnext(page)?|istruncated)$`)
	lastName  = regexp.MustCompile(`^(islast(page)?|endofstream)$`)
	nextName  = regexp.MustCompile(`^(odata)?next(url|link|recordsurl|page(url|token)?|token|cursor|offset)?$`)
	tokenName = regexp.MustCompile(`^(next|after|continu)|(cursor|token|marker)$`)
	totalName = regexp.MustCompile(`^(total(count|results|items|elements|entries|records)?|odatacount)$`)
	pagesName = regexp.MustCompile(`^(totalpages|lastpage)$`)
	// An object that describes the list, where any other may describe something else.
	aboutName = regexp.MustCompile(`meta|^pag|links|cursor|^(result|search)?info$`)
	// Beside these a total is an amount of money, or an estimate. YouTube's
	// resultsPerPage stands beside one.
	inexactName = regexp.MustCompile(`^(currency(code)?|subtotal|tax|resultsperpage)$|estimate|approx`)
	amountName  = regexp.MustCompile(`amount|price|total|cost|value|cents|balance`)
)

// claims reads the objects on the way to the entries, and those beside that way.
// What stands nearer to the entries counts for more.
func (c *Client) claims(got *reply) (says claims) {
	for _, name := range []string{"X-Total-Count", "X-Total", "X-WP-Total"} {
		says.total.set("the header "+name, got.header.Get(name))
	}
	v, at := got.body, "$"
	for i, step := range c.paths.records {
		name, byName := step.(spec.Name)
		if _, byIndex := step.(spec.Index); byIndex {
			says, at = claims{}, at+"["+step.String()+"]" // all so far was about another list
		} else if byName {
			says.read(v, at, string(name), true, 0)
			at = child(at, string(name))
		} else {
			break
		}
		if i < len(c.paths.records)-1 {
			v = path{step}.last(v)
		}
	}
	if nextLink(got.header.Values("Link")) != "" {
		says.next = "the Link header"
	}

	switch c.opts.MorePath {
	case "":
	case None:
		says.more, says.ended = "", ""
	default:
		says.flag(c.opts.MorePath, truthy(c.paths.more.last(got.body)))
	}
	if c.opts.TotalPath != "" {
		says.total, says.pages = count{}, count{}
	}
	if c.paths.total != nil {
		says.total.set(c.opts.TotalPath, text(c.paths.total.last(got.body)))
	}
	return says
}

// read notes what an object says, leaving out one member. Its numbers count only
// if it is about the list.
func (says *claims) read(object jsontext.Value, at, except string, about bool, depth int) {
	if object.Kind() != '{' || depth > deepest {
		return
	}
	var total, counted count
	exact, linksBack := about, false
	for key, value := range members(object) {
		if key == except || value.Kind() == '[' {
			continue
		}
		name, here := letters(key), child(at, key)
		yes, isFlag := parseFlag(value)
		switch {
		case moreName.MatchString(name) && isFlag:
			says.flag(here, yes)
		case lastName.MatchString(name) && isFlag:
			says.flag(here, !yes)
		case (nextName.MatchString(name) || moreName.MatchString(name)) && truthy(value):
			says.next = here
		case totalName.MatchString(name):
			total.set(here, text(value))
		case name == "count":
			counted.set(here, text(value))
		case pagesName.MatchString(name) && about:
			says.pages.set(here, text(value))
		case inexactName.MatchString(name) && truthy(value):
			exact = false
		case strings.HasPrefix(name, "prev"):
			linksBack = true
		case aboutName.MatchString(name) && value.Kind() == '{':
			says.read(value, here, "", about, depth+1)
		case value.Kind() == '{' && findArray(value, "", deepest) == "": // one with an array is another list
			says.read(value, here, "", false, depth+1)
		case tokenName.MatchString(name) && name != "nextsynctoken" && truthy(value):
			says.token = here
		}
	}
	// Beside previous, as Django REST framework has it, count is of the whole list.
	// Elsewhere it is as often the page's size.
	if total.at == "" && linksBack {
		total = counted
	}
	if total.at != "" && exact {
		says.total = total
	}
}

func (says *claims) flag(at string, more bool) {
	says.more, says.ended = "", at
	if more {
		says.more, says.ended = at, ""
	}
}

func parseFlag(v jsontext.Value) (yes, ok bool) {
	if nests(v) {
		return false, false
	}
	yes, err := strconv.ParseBool(text(v))
	return yes, err == nil
}

// set takes a whole number, and passes over anything else.
func (c *count) set(at, written string) {
	if n, err := strconv.ParseInt(written, 10, 64); err == nil && n >= 0 {
		*c = count{at, n}
	}
}
