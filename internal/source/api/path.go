package api

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"

	"github.com/pgpour/pgpour/internal/report"
)

// lenient leaves a repeated key, or half a surrogate pair, for the reader of the
// record that has it to refuse.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// A path selects values by names, indexes and wildcards. It works on the JSON's
// text, so that numbers keep their digits.
type path []spec.Selector

type paths struct{ records, cursor, next, more path }

func (o *Options) paths() (paths, error) {
	records, err1 := parsePath("--records", o.Records)
	cursor, err2 := parsePath("--cursor-path", o.CursorPath)
	next, err3 := parsePath("--next-path", o.NextPath)
	more, err4 := parsePath("--more-path", o.MorePath)
	return paths{records, cursor, next, more}, cmp.Or(err1, err2, err3, err4)
}

func parsePath(flag, text string) (p path, err error) {
	if text == "" {
		return nil, nil
	}
	if !strings.HasPrefix(text, "$") {
		text = "$." + strings.TrimPrefix(text, ".")
	}
	wrong := report.Usagef("%s %q is not a JSON path of names, indexes and *", flag, text).
		Try(`write it like '$.data.items', '$.data[-1].id' or '$["@odata.nextLink"]'`)
	parsed, err := jsonpath.Parse(text)
	if err != nil {
		return nil, wrong
	}
	for _, segment := range parsed.Query().Segments() {
		selectors := segment.Selectors()
		if segment.IsDescendant() || len(selectors) != 1 {
			return nil, wrong
		}
		switch selectors[0].(type) {
		case spec.Name, spec.Index, spec.WildcardSelector:
			p = append(p, selectors[0])
		default:
			return nil, wrong
		}
	}
	return p, nil
}

func (p path) wild() bool {
	return slices.ContainsFunc(p, func(s spec.Selector) bool { _, is := s.(spec.WildcardSelector); return is })
}

// all returns the values at p, and whether the path leads anywhere: a wildcard
// over an empty array does, though to no value.
func (p path) all(v jsontext.Value) (values []jsontext.Value, found bool) {
	if len(p) == 0 {
		return []jsontext.Value{v}, true
	}
	inside := members(v)
	_, wild := p[0].(spec.WildcardSelector)
	found = wild && len(inside) == 0 && (v.Kind() == '[' || v.Kind() == '{')
	for i, m := range inside {
		name, byName := p[0].(spec.Name)
		index, byIndex := p[0].(spec.Index)
		if wild || byName && v.Kind() == '{' && m.name == string(name) || byIndex && v.Kind() == '[' && (int(index) == i || int(index) == i-len(inside)) {
			below, ok := p[1:].all(m.value)
			values, found = append(values, below...), found || ok
		}
	}
	return values, found
}

// last returns the last value at p, or nil.
func (p path) last(v jsontext.Value) jsontext.Value {
	if values, _ := p.all(v); len(values) > 0 {
		return values[len(values)-1]
	}
	return nil
}

type member struct {
	name  string // "" in an array
	value jsontext.Value
}

// members returns what a valid array or object holds, as parts of v.
func members(v jsontext.Value) (all []member) {
	kind := v.Kind()
	if kind != '[' && kind != '{' {
		return nil
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(v), lenient...)
	_, _ = dec.ReadToken() // v is valid
	for dec.PeekKind() != ']' && dec.PeekKind() != '}' {
		var m member
		if kind == '{' {
			name, _ := dec.ReadToken()
			m.name = name.String()
		}
		value, err := dec.ReadValue()
		if err != nil {
			break
		}
		end := int(dec.InputOffset())
		m.value = v[end-len(value) : end : end]
		all = append(all, m)
	}
	return all
}

// text returns a string's contents, or any other value as it is written.
func text(v jsontext.Value) string {
	if v.Kind() != '"' {
		return string(v)
	}
	unquoted, _ := jsontext.AppendUnquote(nil, v) // what is not UTF-8 is replaced
	return string(unquoted)
}

// truthy reports whether v is there, and says anything but no or none.
func truthy(v jsontext.Value) bool {
	if v.Kind() == '[' || v.Kind() == '{' {
		return len(members(v)) > 0
	}
	return !slices.Contains([]string{"", "null", "false", "0"}, text(v))
}
