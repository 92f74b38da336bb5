package api

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/theory/jsonpath/spec"

	"github.com/pgpour/pgpour/internal/report"
)

// A request asks for one page. It is never modified.
type request struct {
	url  *url.URL
	body string
}

// with returns r with a parameter set, and all else as it was written.
func (r request) with(param string, value jsontext.Value) (request, error) {
	if !strings.HasPrefix(param, "$.") {
		pairs := slices.DeleteFunc(strings.Split(r.url.RawQuery, "&"), func(pair string) bool {
			name, _, _ := strings.Cut(pair, "=")
			name, _ = url.QueryUnescape(name)
			return pair == "" || name == param
		})
		u := *r.url
		u.RawQuery = strings.Join(append(pairs, url.Values{param: {text(value)}}.Encode()), "&")
		return request{&u, r.body}, nil
	}
	at, err := parsePath("the parameter", param)
	if err != nil {
		return r, err
	}
	if body := jsontext.Value(r.body); body.IsValid() {
		body = set(body, at, value)
		if body != nil {
			return request{r.url, string(body)}, nil
		}
	}
	return r, report.Usagef("parameter %s needs a --body of JSON objects to go into", param).Try("give one, such as --body '{}'")
}

// set returns v with value at p, or nil if p leads through anything but objects.
func set(v jsontext.Value, p path, value jsontext.Value) jsontext.Value {
	if len(p) == 0 {
		return value
	}
	name, byName := p[0].(spec.Name)
	if !byName || v.Kind() != '{' {
		return nil
	}
	object, below := []byte{'{'}, jsontext.Value("{}")
	add := func(key string, value jsontext.Value) {
		object, _ = jsontext.AppendQuote(object, key) // it is valid UTF-8
		object = append(append(append(object, ':'), value...), ',')
	}
	for key, old := range members(v) {
		if key == string(name) {
			below = old
		} else {
			add(key, old)
		}
	}
	below = set(below, p[1:], value)
	if below == nil {
		return nil
	}
	add(string(name), below)
	return append(object[:len(object)-1], '}')
}

// value returns what r has for a parameter, or "".
func (r request) value(param string) string {
	switch {
	case param == "":
		return ""
	case strings.HasPrefix(param, "$."):
		at, _ := parsePath("", param) // with has checked it
		return text(at.last(jsontext.Value(r.body)))
	}
	return r.url.Query().Get(param)
}

var positionName = regexp.MustCompile(`^(page(number|offset)?|offset|skip|start(at|index))$`)

// position returns the page number or offset in r's URL, by their usual names, or 0.
func (r request) position() (n int64) {
	for name, values := range r.url.Query() {
		if positionName.MatchString(letters(name)) {
			written, _ := strconv.ParseInt(values[0], 10, 32) // anything else is no position
			n = max(n, written)
		}
	}
	return n
}

// number returns the number that r has for a parameter, or else usual.
func (r request) number(param string, usual int64) (int64, error) {
	written := r.value(param)
	if written == "" {
		return usual, nil
	}
	n, err := strconv.ParseInt(written, 10, 64)
	if err != nil {
		return 0, report.Usagef("the request already has %s, and not as a whole number", param).Try("leave it out, or give the first page's")
	}
	return n, nil
}
