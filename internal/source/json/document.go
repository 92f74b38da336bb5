package json

import (
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// A document is the state of a walk through nested JSON to its records. What
// lies off the path is walked too, not held, so it may be of any size.
type document struct {
	written string
	path    []spec.Selector
	open    []container
	found   bool
}

// A container is an array or object that the walk is inside.
type container struct {
	closer  byte
	members int
	role    role
}

// A role is what a value is to the path.
type role uint8

const (
	aside    role = iota
	onTheWay      // the records may be inside
	target        // an array of records, or one record
	item          // a record
)

// CheckPath returns a usage error unless records can be streamed from path.
func CheckPath(path string) error {
	_, err := newDocument(path)
	return err
}

func newDocument(path string) (*document, error) {
	d := &document{written: path}
	if path == "" {
		return d, nil
	}
	if !strings.HasPrefix(path, "$") {
		path = "$." + strings.TrimPrefix(path, ".")
	}
	parsed, err := jsonpath.Parse(path)
	if err != nil {
		return nil, report.Usagef("--records %q is not a JSON path: %v", d.written, err).Try("write it like '$.data.items'")
	}
	for _, segment := range parsed.Query().Segments() {
		selectors := segment.Selectors()
		if segment.IsDescendant() || len(selectors) != 1 || !streams(selectors[0]) {
			return nil, report.Usagef("--records cannot follow %s while it reads", segment).
				Try("use names, indexes from 0 and *, as in '$.pages[*].items'")
		}
		d.path = append(d.path, selectors[0])
	}
	return d, nil
}

func streams(selector spec.Selector) bool {
	switch s := selector.(type) {
	case spec.Name, spec.WildcardSelector:
		return true
	case spec.Index:
		return s >= 0
	}
	return false
}

// roleOf returns the role of the next member of the innermost container.
func (d *document) roleOf(key []byte) role {
	if depth := len(d.open); depth > 0 {
		in := d.open[depth-1]
		if in.role == target {
			return item
		}
		if in.role == aside || !selects(d.path[depth-1], in, key) {
			return aside
		}
	}
	if len(d.open) < len(d.path) {
		return onTheWay
	}
	d.found = true
	return target
}

func selects(selector spec.Selector, in container, key []byte) bool {
	switch s := selector.(type) {
	case spec.Name:
		return in.closer == '}' && string(s) == string(key)
	case spec.Index:
		return in.closer == ']' && int(s) == in.members-1
	}
	return true
}

// element returns the document's next record, or io.EOF.
func (r *Reader) element() (*record.Record, error) {
	for {
		role, c, err := r.nextMember()
		switch {
		case err != nil:
			return nil, r.atEnd(err)
		case role == item, role == target && c != '[' && c != 'n':
			return r.item(c)
		case c == '[' || c == '{':
			if len(r.doc.open) == MaxDepth {
				return nil, r.tooDeep()
			}
			r.doc.open = append(r.doc.open, container{closer: c + 2, role: role}) // in ASCII, as ] is to [
			r.buf.Skip(1)
		default:
			if _, err := r.scalar(); err != nil {
				return nil, err
			}
		}
	}
}

func (r *Reader) atEnd(err error) error {
	switch {
	case err != io.EOF: //nolint:errorlint // a wrapped EOF is a failure
		return err
	case len(r.doc.open) > 0:
		return report.Failuref("the JSON document is cut short").At(r.header.File, r.buf.Line)
	case !r.doc.found:
		return report.Failuref("the document has nothing at %s", r.doc.written).At(r.header.File, 0).Try("check --records")
	}
	return io.EOF
}

// nextMember moves to the next value, and returns its role and first byte.
func (r *Reader) nextMember() (role, byte, error) {
	d := r.doc
	c, err := r.peek()
	for err == nil && len(d.open) > 0 && c == d.open[len(d.open)-1].closer {
		d.open = d.open[:len(d.open)-1]
		r.buf.Skip(1)
		c, err = r.peek()
	}
	if err != nil {
		return aside, 0, err
	}
	if len(d.open) == 0 {
		return d.roleOf(nil), c, nil
	}
	in := &d.open[len(d.open)-1]
	in.members++
	if in.members > 1 {
		c, err = r.pass(',')
	}
	var key []byte
	if err == nil && in.closer == '}' {
		key, c, err = r.key(c)
	}
	return d.roleOf(key), c, err
}

func (r *Reader) key(c byte) (key []byte, next byte, err error) {
	if c != '"' {
		return nil, 0, r.expected("a key")
	}
	quoted, err := r.scalar()
	if err != nil {
		return nil, 0, err
	}
	key, _ = jsontext.AppendUnquote(nil, quoted) // half a surrogate pair matches no name, which is right
	next, err = r.pass(':')
	return key, next, err
}

// pass reads one piece of punctuation, and returns the byte after it.
func (r *Reader) pass(want byte) (byte, error) {
	if c, err := r.peek(); err != nil {
		return 0, err
	} else if c != want {
		return 0, r.expected(`"` + string(want) + `"`)
	}
	r.buf.Skip(1)
	return r.peek()
}

func (r *Reader) expected(what string) error {
	const enough = 100
	return report.Failuref("invalid JSON: expected %s at %s", what, report.Quote(r.buf.Peek(enough))).At(r.header.File, r.buf.Line)
}

// whole returns the text of the value that the buffer starts with.
func (r *Reader) whole() ([]byte, error) {
	size, err := r.measure()
	switch data := r.buf.Bytes(); {
	case err != nil:
		return nil, err
	case size == short && len(r.doc.open) == 0 && jsontext.Value(data).IsValid():
		return data, nil // a number or literal that ends the input
	case size < 0:
		return nil, r.invalid()
	default:
		return data[:size], nil
	}
}

func (r *Reader) scalar() ([]byte, error) {
	raw, err := r.whole()
	if err != nil {
		return nil, err
	}
	if !jsontext.Value(raw).IsValid(jsontext.AllowInvalidUTF8(true)) {
		return nil, r.invalid()
	}
	r.buf.Skip(len(raw))
	return raw, nil
}

func (r *Reader) item(c byte) (*record.Record, error) {
	if c == '{' {
		if size := r.parser.parse(r.buf.Bytes()); size > 0 && len(r.parser.names) <= maxKeys {
			return r.take(size), nil
		}
		r.parser.forget(len(r.header.Fields))
	}
	raw, err := r.whole()
	if err != nil {
		return nil, err
	}
	rec, err := r.Parse(raw, r.buf.Line)
	r.buf.Advance(len(raw))
	return rec, err
}
