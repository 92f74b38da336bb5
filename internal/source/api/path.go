package api

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/scalar"
)

// A path selects values by names, indexes and wildcards. It works on the JSON's
// text, so that numbers keep their digits.
type path []spec.Selector

type paths struct{ records, cursor, next, more, total path }

func (o *Options) paths() (paths, error) {
	records, err1 := parsePath("--records", o.Records)
	cursor, err2 := parsePath("--cursor-path", o.CursorPath)
	next, err3 := parsePath("--next-path", o.NextPath)
	more, err4 := parseOptionalPath("--more-path", o.MorePath)
	total, err5 := parseOptionalPath("--total-path", o.TotalPath)
	return paths{records, cursor, next, more, total}, cmp.Or(err1, err2, err3, err4, err5)
}

func parseOptionalPath(flag, text string) (path, error) {
	if text == None {
		return nil, nil
	}
	return parsePath(flag, text)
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

func isWild(s spec.Selector) bool { _, is := s.(spec.WildcardSelector); return is }

func (p path) wild() bool { return slices.ContainsFunc(p, isWild) }

// toEntries returns p up to its first wildcard, or nil if it does not go on from there.
func (p path) toEntries() path {
	if end := slices.IndexFunc(p, isWild) + 1; 0 < end && end < len(p) {
		return p[:end]
	}
	return nil
}

// walk visits the values at p, and reports whether the path leads anywhere: a
// wildcard over an empty array does, though to no value.
func (p path) walk(v jsontext.Value, visit func(jsontext.Value)) (found bool) {
	if len(p) == 0 {
		visit(v)
		return true
	}
	_, wild := p[0].(spec.WildcardSelector)
	name, byName := p[0].(spec.Name)
	index, byIndex := p[0].(spec.Index)
	if index < 0 {
		for range members(v) {
			index++
		}
	}
	var n spec.Index
	for key, value := range members(v) {
		if wild || byName && v.Kind() == '{' && key == string(name) || byIndex && v.Kind() == '[' && n == index {
			found = p[1:].walk(value, visit) || found
		}
		n++
	}
	return found || wild && n == 0 && nests(v)
}

// last returns the last value at p, or nil.
func (p path) last(v jsontext.Value) (last jsontext.Value) {
	p.walk(v, func(value jsontext.Value) { last = value })
	return last
}

func nests(v jsontext.Value) bool { return v.Kind() == '[' || v.Kind() == '{' }

// members yields what a valid array or object holds, as parts of v. In an array
// each name is "".
func members(v jsontext.Value) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		if !nests(v) {
			return
		}
		dec := jsontext.NewDecoder(bytes.NewBuffer(v), scalar.Lenient...)
		_, _ = dec.ReadToken() // v is valid
		for dec.PeekKind() != ']' && dec.PeekKind() != '}' {
			name := ""
			if v.Kind() == '{' {
				token, _ := dec.ReadToken()
				name = token.String()
			}
			value, err := dec.ReadValue()
			if end := int(dec.InputOffset()); err != nil || !yield(name, v[end-len(value):end:end]) {
				return
			}
		}
	}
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
	for range members(v) {
		return true
	}
	return !nests(v) && !slices.Contains([]string{"", "null", "false", "0"}, text(v))
}
