package shape

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"

	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/scalar"
)

// An origin is where an option finds its value: a field, or a path within one.
type origin struct {
	field string
	path  *path // nil for the field itself
	met   bool  // some input has had the field
}

func parseOrigin(text string) (*origin, error) {
	if !strings.HasPrefix(text, "$.") && !strings.HasPrefix(text, "$[") {
		return &origin{field: text}, nil
	}
	parsed, err := jsonpath.Parse(text)
	if err != nil {
		return nil, err
	}
	segments := parsed.Query().Segments()
	name, ok := segments[0].Selectors()[0].(spec.Name)
	if !ok || segments[0].IsDescendant() || len(segments[0].Selectors()) > 1 {
		return nil, errors.New("the path must start with the name of one field")
	}
	o := &origin{field: string(name)}
	if len(segments) > 1 {
		o.path = newPath(o.field, parsed.Query())
	}
	return o, nil
}

// locate returns the position of the origin's field. Only in JSON, where a
// later record may bring it, can that be none.
func (o *origin) locate(fields *fieldSet, d directive) (int, *report.Error) {
	at := fields.find(o.field)
	switch {
	case len(at) == 1:
		o.met = true
		return at[0], nil
	case len(at) > 1:
		return none, report.Usagef("%s: %q could be field %q or %q", d, o.field, fields.labels[at[0]], fields.labels[at[1]]).
			Try("spell it exactly")
	case !fields.header.Tabular || len(fields.labels) == 0:
		return none, nil
	}
	hint := fields.index.suggest(o.field, "its fields")
	if d.flag == LookupFlag {
		hint = "name the field as in PARENT.KEY:FIELD; " + hint
	}
	return none, report.Usagef("%s: the input has no field %q", d, o.field).Try("%s", hint)
}

// A path selects from the JSON in one field.
type path struct {
	field string
	query *spec.PathQuery
	steps []spec.Selector // when the query selects one value at most

	matched bool // it has selected something

	input    bytes.Buffer
	decoder  jsontext.Decoder
	unquoted []byte
}

func newPath(field string, query *spec.PathQuery) *path {
	p := &path{field: field, query: query}
	if query.Singular() != nil {
		for _, segment := range query.Segments()[1:] {
			p.steps = append(p.steps, segment.Selectors()[0])
		}
	}
	return p
}

// follow returns what the path selects from the field's value, valid until the
// next call. A path that can select several values gives them as an array.
func (p *path) follow(v record.Value) (record.Value, error) {
	switch {
	case v.Kind == record.JSON:
	case v.Kind == record.Null || v.Kind == record.Blank:
		return v, nil
	case v.Kind != record.Cell && v.Kind != record.String:
		return record.Value{}, nil
	case jsontext.Value(v.Data).IsValid(scalar.Lenient...):
	case v.Kind == record.Cell && len(v.Data) > 0:
		return v, report.BadRowf("%s is not JSON, which the path %s needs", report.Quote(v.Data), p.query).Try("correct the value")
	default:
		return record.Value{}, nil
	}
	if p.steps == nil {
		return p.selectAll(v.Data)
	}
	text := bytes.TrimSpace(v.Data)
	for _, step := range p.steps {
		if text[0] == 'n' {
			break // what lies beneath a null is null
		}
		text = p.child(text, step)
		if text == nil {
			return record.Value{}, nil
		}
	}
	p.matched = true
	var err error
	v, p.unquoted, err = convert.FromJSON(text, p.unquoted)
	return v, err
}

// child returns one member or element of valid JSON, or nil.
func (p *path) child(text []byte, step spec.Selector) (found []byte) {
	name, named := step.(spec.Name)
	index, _ := step.(spec.Index)
	if named && text[0] != '{' || !named && text[0] != '[' {
		return nil
	}
	if index < 0 {
		for p.open(text); p.next(text) != nil; {
			index++
		}
	}
	p.open(text)
	for item := p.next(text); item != nil; item = p.next(text) {
		if named {
			p.unquoted, _ = jsontext.AppendUnquote(p.unquoted[:0], item)
			item = p.next(text)
			if string(p.unquoted) == string(name) {
				found = item // of repeated names the last counts, as in jsonb
			}
		} else if index == 0 {
			return item
		}
		index--
	}
	return found
}

// open starts on the items of an array or object.
func (p *path) open(text []byte) {
	p.input = *bytes.NewBuffer(text)
	p.decoder.Reset(&p.input, scalar.Lenient...)
	_, _ = p.decoder.ReadToken() // the text is valid
}

// next returns the next name or value as a part of text, or nil at the end.
func (p *path) next(text []byte) []byte {
	if kind := p.decoder.PeekKind(); kind == ']' || kind == '}' {
		return nil
	}
	item, err := p.decoder.ReadValue()
	if err != nil {
		return nil
	}
	end := int(p.decoder.InputOffset())
	return text[end-len(item) : end]
}

func (p *path) selectAll(text []byte) (record.Value, error) {
	if err := convert.CheckSurrogates(text); err != nil { // which decoding would replace
		return record.Value{}, err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return record.Value{}, report.BadRowf("%s is not JSON: %v", report.Quote(text), err)
	}
	root := map[string]any{p.field: value}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(append([]any{}, p.query.Select(root, root)...))
	return record.Value{Kind: record.JSON, Data: bytes.TrimSpace(out.Bytes())}, err
}
