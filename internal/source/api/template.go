package api

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/scalar"
)

// A Template is a request whose URL or body has {column} in places. Each row of those columns makes it a list.
type Template struct {
	client          *Client
	url, body, name pattern
}

// A pattern is a text with gaps for a row's values. It ends with what follows the last gap.
type pattern struct {
	gaps []gap
	end  string
}

type gap struct {
	before string
	column int
	name   string
	place  place
}

// A place is where in a request a value goes, which decides how it is escaped.
type place int

const (
	inPath place = iota
	inQuery
	asJSON          // a value of its own
	inString        // within a JSON string
	inGraphQLString // within a string in a JSON string
)

var braces = regexp.MustCompile(`\{([^{}]+)\}`)

// newPattern finds the columns' names in text. PlaceAfter is given all of the text before one.
func newPattern(text string, columns []string, placeAfter func(string) place) (p pattern) {
	from := 0
	for _, at := range braces.FindAllStringSubmatchIndex(text, -1) {
		name := text[at[2]:at[3]]
		if column := slices.Index(columns, name); column >= 0 {
			p.gaps = append(p.gaps, gap{text[from:at[0]], column, name, placeAfter(text[:at[0]])})
			from = at[1]
		}
	}
	p.end = text[from:]
	return p
}

func placeInURL(before string) place {
	if strings.ContainsAny(before, "?#") {
		return inQuery
	}
	return inPath
}

var (
	// jsonStrings matches the strings that are closed, and what follows them.
	jsonStrings    = regexp.MustCompile(`^(?:[^"]*"(?:[^"\\]|\\.)*")*[^"]*`)
	graphQLQuotes  = regexp.MustCompile(`\\\\\\"|\\\\|\\"`)
	startsLikeJSON = regexp.MustCompile(`^\s*(\[|\{\s*["}])`)
)

func placeInJSON(before string) place {
	open := before[len(jsonStrings.FindString(before)):]
	if open == "" {
		return asJSON
	}
	quotes := slices.DeleteFunc(graphQLQuotes.FindAllString(open, -1), func(s string) bool { return s != `\"` })
	if len(quotes)%2 == 1 {
		return inGraphQLString
	}
	return inString
}

// fill returns the text with a row's values, or an error for one that would ask for another list than is meant.
func (p pattern) fill(row []record.Value) (string, error) {
	var text []byte
	for _, g := range p.gaps {
		v := row[g.column]
		value := string(v.Data)
		switch {
		case v.Kind == record.Null && g.place != asJSON:
			return "", report.Failuref("the row has NULL for {%s}", g.name).Try("leave such rows out of the query of --for-each")
		case g.place == inPath && strings.Trim(value, ".") == "":
			return "", report.Failuref("the row has %q for {%s}, which would lead to another address", value, g.name).Try("leave such rows out of the query of --for-each")
		}
		text = append(text, g.before...)
		switch g.place {
		case inPath:
			text = append(text, url.PathEscape(value)...)
		case inQuery:
			text = append(text, url.QueryEscape(value)...)
		case asJSON:
			text = scalar.AppendJSON(text, v)
		case inString:
			text = append(text, unquoted(value)...)
		case inGraphQLString:
			text = append(text, unquoted(unquoted(value))...)
		}
	}
	return string(text) + p.end, nil
}

// unquoted returns a text as a JSON string has it between its quotes.
func unquoted(text string) string {
	quoted := scalar.AppendString(nil, text)
	return string(quoted[1 : len(quoted)-1])
}

var wordInBraces = regexp.MustCompile(`\{[\pL_][\pL\pN_ ]*\}`)

// CheckTemplate is Check for options whose URL or body has {column} in places, whatever the columns.
func (o *Options) CheckTemplate() error {
	_, afterScheme, _ := strings.Cut(o.URL, "://")
	if host := afterScheme[:strings.IndexAny(afterScheme+"/", "/?#")]; strings.Contains(host, "{") {
		return report.Usagef("a row of --for-each cannot choose the host, which gets your credentials").Try("poll each host by itself")
	}
	if !braces.MatchString(o.URL) && !wordInBraces.MatchString(o.Body) {
		return errNoGap()
	}
	return o.example().Check()
}

// example returns the options with a body that is as valid as it will be for any row.
func (o Options) example() *Options {
	o.Body = wordInBraces.ReplaceAllString(o.Body, "0")
	return &o
}

func errNoGap() *report.Error {
	return report.Usagef("--for-each needs a column of its query in the URL or the body").Try("write its name in braces, as in https://HOST/issues/{issue_id}/comments")
}

// NewTemplateClient is NewClient for options that pass CheckTemplate. The client only serves to make a Template.
func NewTemplateClient(opts Options) (*Client, error) {
	c, err := NewClient(*opts.example())
	if err == nil {
		c.opts = opts
	}
	return c, err
}

// Template returns the client's request as one for rows that have these columns.
func (c *Client) Template(columns []string) (*Template, error) {
	o := &c.opts
	placeInBody := func(string) place { return inQuery }
	if startsLikeJSON.MatchString(o.Body) {
		placeInBody = placeInJSON
	}
	t := &Template{client: c, url: newPattern(o.URL, columns, placeInURL), body: newPattern(o.Body, columns, placeInBody), name: newPattern(o.Name(), columns, placeInURL)}
	have := "the query's columns are " + strings.Join(columns, ", ")
	// Braces that the environment has put in are not the user's, and may be a secret's.
	for _, word := range wordInBraces.FindAllString(o.URL, -1) {
		if !slices.Contains(columns, strings.Trim(word, "{}")) && (o.Written == "" || strings.Contains(o.Written, word)) {
			return nil, report.Usagef("the URL has %s, which is no column of the query of --for-each", word).Try("%s; a brace that is meant as such is written %%7B or %%7D", have)
		}
	}
	if len(t.url.gaps)+len(t.body.gaps) == 0 {
		return nil, errNoGap().Try("%s", have)
	}
	example := slices.Repeat([]record.Value{{Kind: record.Number, Data: []byte("1")}}, len(columns))
	if body, _ := t.body.fill(example); startsLikeJSON.MatchString(body) && !jsontext.Value(body).IsValid() {
		return nil, report.Usagef("--body is not valid JSON once a row's values are in it").Try("%s", have)
	}
	return t, nil
}

// List returns the client for a row, which is the query's nth. It shares the connections, the token
// and the limits of the template's, and may be used beside its other lists.
func (t *Template) List(n int64, row []record.Value) (*Client, error) {
	list, opts := &Client{paths: t.client.paths, headers: t.client.headers, access: t.client.access}, t.client.opts
	// Only the path's values are shown, as of any URL.
	name, err := t.name.fill(row)
	if opts.name = name; err != nil || len(t.name.gaps) < len(t.url.gaps)+len(t.body.gaps) {
		opts.name = fmt.Sprintf("%s, list %d", cmp.Or(name, t.client.opts.Name()), n)
	}
	if opts.URL, err = t.url.fill(row); err == nil {
		opts.URL = encodePath(opts.URL)
		opts.Body, err = t.body.fill(row)
	}
	if err == nil {
		err = opts.Check()
	}
	if e, ok := errors.AsType[*report.Error](err); ok {
		e.Kind = report.Failure // of this row alone
		return nil, e.At(opts.name, 0)
	}
	list.aim(opts)
	return list, nil
}

var unencoded = regexp.MustCompile("[^!-~]|[\"<>\\\\^`{|}]")

// encodePath percent-encodes what the user has not. Otherwise net/url would decode the
// whole path to do so, and a value's slashes would become the path's.
func encodePath(address string) string {
	end := strings.IndexAny(address+"?", "?#")
	return unencoded.ReplaceAllStringFunc(address[:end], url.PathEscape) + address[end:]
}

// Name is what messages call the client's list.
func (c *Client) Name() string { return c.opts.Name() }

// Sum is that of the client's Options.
func (c *Client) Sum() [sha256.Size]byte { return c.opts.Sum() }
