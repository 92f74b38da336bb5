package api

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pgpour/pgpour/internal/report"
)

// contents are what a reply has of the list.
type contents struct {
	// entries are what the API pages and counts. They are the records, unless those
	// lie within them, as at $[*].labels[*].
	entries, records []jsontext.Value
	// omitted is true if the reply has no place for records. That is an error, unless
	// something else shows it to be an empty page.
	omitted bool
}

// contents returns a reply's part of the list.
func (c *Client) contents(got *reply) (has contents, err error) {
	if got.body == nil {
		return has, nil
	}
	// An item costs memory of its own, however short its text is.
	most, tooMany, misshapen := max(c.opts.MaxBytes/32, 1<<20), false, false
	add := func(to *[]jsontext.Value, item jsontext.Value) {
		tooMany = tooMany || int64(len(*to)) == most
		if !tooMany {
			*to = append(*to, item)
		}
	}
	has.omitted = !c.paths.records.walk(got.body, func(v jsontext.Value) {
		switch kind := v.Kind(); {
		case kind == '[':
			for _, item := range members(v) {
				add(&has.records, item)
			}
		case kind == '{' && (c.opts.Records == "$" || c.paths.records.wild()):
			add(&has.records, v)
		case kind != 'n' || len(c.paths.records) == 0:
			misshapen = true
		}
	})
	if at := c.paths.records.toEntries(); at != nil {
		at.walk(got.body, func(entry jsontext.Value) { add(&has.entries, entry) })
	} else {
		has.entries = has.records
	}
	switch {
	case tooMany:
		return has, report.Failuref("the reply has more items than the limit of %d", most).Try(smallerPages)
	case misshapen:
		return has, c.noRecords(got)
	case len(has.records) == 0 && (truthy(member(got.body, "error")) || truthy(member(got.body, "errors"))):
		return has, report.Failuref("the reply has an error in place of records%s", c.complaint(got))
	case isPartial(got.body):
		return has, report.Failuref("the reply has errors beside its data, whose nulls may stand for values that the API could not give%s", c.complaint(got)).
			Try("if that lasts, leave the field that fails out of the query")
	}
	return has, nil
}

// isPartial reports whether a reply is GraphQL's, and says that a part of it failed.
// Where data is an array, the API is of another kind, and its errors spoil no item.
func isPartial(body jsontext.Value) bool {
	return bytes.Contains(body, []byte(`"errors"`)) && truthy(member(body, "errors")) && member(body, "data").Kind() == '{'
}

// noRecords returns the error for a reply that has no place for records.
func (c *Client) noRecords(got *reply) error {
	e := report.Failuref("the reply has no array of records at %s%s", max(c.opts.Records, "$"), c.complaint(got)).Try("check --records")
	if at := findArray(got.body, "$", 0); at != "" {
		e.Try("if the records are in %s, use --records '%[1]s'", c.known().hide(at))
	}
	return e
}

// isBare reports whether a reply holds only what Google's APIs leave of an empty
// last page, from which they omit both the list and the token.
func isBare(body jsontext.Value) bool {
	for name, value := range members(body) {
		if string(value) != "0" && !slices.Contains([]string{"kind", "etag", "nextSyncToken"}, name) {
			return false
		}
	}
	return body.Kind() == '{'
}

// deepest bounds a search through a reply's objects.
const deepest = 5

// findArray returns the path of the first array in v or in the objects under it, or "".
func findArray(v jsontext.Value, at string, depth int) string {
	if v.Kind() != '{' || depth > deepest {
		return ""
	}
	for name, value := range members(v) {
		if value.Kind() == '[' {
			return child(at, name)
		}
		if below := findArray(value, child(at, name), depth+1); below != "" {
			return below
		}
	}
	return ""
}

// child returns the path of a member of the object at a path.
func child(at, name string) string {
	if plain := letters(name); plain == "" || len(plain) != len(name)-strings.Count(name, "_") {
		return fmt.Sprintf("%s[%q]", at, name)
	}
	return at + "." + name
}

// letters returns a name's letters in lower case, which its spellings have in common.
func letters(name string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// member returns the first member of an object that has this name, or nil.
func member(v jsontext.Value, name string) jsontext.Value {
	if v.Kind() != '{' {
		return nil
	}
	for key, value := range members(v) {
		if key == name {
			return value
		}
	}
	return nil
}

// id returns an entry's id, or nil.
func id(entry jsontext.Value) jsontext.Value {
	// Most APIs write it first, and a number then needs no decoder.
	if rest, first := bytes.CutPrefix(entry, []byte(`{"id":`)); first {
		rest = bytes.TrimLeft(rest, " ")
		if end := bytes.IndexAny(rest, ",} \t\r\n"); '1' <= rest[0] && rest[0] <= '9' {
			return rest[:end]
		}
	}
	for name, value := range members(entry) {
		if name == "node" { // of a GraphQL edge
			value, name = member(value, "id"), "id"
		}
		if name == "id" && truthy(value) {
			return value
		}
	}
	return nil
}

// identity returns an entry's id, since the rest may differ in every reply, or
// else all of it.
func identity(entry jsontext.Value) jsontext.Value {
	if id := id(entry); id != nil {
		return id
	}
	return entry
}
