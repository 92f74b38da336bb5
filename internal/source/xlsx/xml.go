package xlsx

import (
	"bytes"
	"errors"
	"io"

	"github.com/pgpour/pgpour/internal/source/text"
)

// A tags scanner steps through an XML part. All its slices are valid until the next step.
type tags struct {
	buf        *text.Buffer
	name       []byte // without its prefix
	attributes []byte
	closing    bool   // </name>
	empty      bool   // <name/>
	before     []byte // the text between the previous tag and this one, still escaped
}

var errCutShort = errors.New("a part ends too soon")

// next moves to the next tag. A comment, CDATA section or declaration is
// left in before.
func (t *tags) next() error {
	for {
		if size := t.scan(t.buf.Bytes()); size > 0 {
			t.buf.Skip(size)
			return nil
		}
		if err := t.buf.Fill(); err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
			return errCutShort
		} else if err != nil {
			return err
		}
	}
}

func (t *tags) scan(data []byte) int {
	start := tagStart(data)
	if start < 0 {
		return 0
	}
	t.before, t.closing = data[:start], data[start+1] == '/'
	name := start + 1
	if t.closing {
		name++
	}
	i := name
	for ; i < len(data) && data[i] > ' ' && data[i] != '>' && data[i] != '/'; i++ {
		if data[i] == ':' {
			name = i + 1
		}
	}
	end := i
	for quote := byte(0); end < len(data) && (data[end] != '>' || quote != 0); end++ {
		if c := data[end]; c == quote {
			quote = 0
		} else if quote == 0 && (c == '"' || c == '\'') {
			quote = c
		}
	}
	if end == len(data) {
		return 0
	}
	t.name, t.attributes, t.empty = data[name:i], data[i:end], !t.closing && data[end-1] == '/'
	return end + 1
}

// tagStart returns the index of the first tag's "<", which is not data's last byte, or -1.
func tagStart(data []byte) int {
	for i := 0; i+1 < len(data); {
		switch {
		case data[i] != '<':
			i = text.Find(data, i+1, '<', '<')
		case data[i+1] != '!' && data[i+1] != '?':
			return i
		default:
			_, size := aside(data[i:])
			if size < 0 {
				return -1
			}
			i += size
		}
	}
	return -1
}

// aside reads the CDATA section, comment or declaration that data starts
// with, and returns the text that it adds and its size, or -1.
func aside(data []byte) (content []byte, size int) {
	closer := ">"
	if body, ok := bytes.CutPrefix(data, []byte("<![CDATA[")); ok {
		content, _, _ = bytes.Cut(body, []byte("]]>"))
		closer = "]]>"
	} else if bytes.HasPrefix(data, []byte("<!--")) {
		closer = "-->"
	}
	size = bytes.Index(data, []byte(closer))
	if size >= 0 {
		size += len(closer)
	}
	return content, size
}

func (t *tags) opens(name string) bool { return !t.closing && string(t.name) == name }

// ends reports whether the tag ends an element of that name, perhaps an empty one.
func (t *tags) ends(name string) bool { return (t.closing || t.empty) && string(t.name) == name }

// nextAttribute takes the tag's next attribute. The name is nil after the last.
func (t *tags) nextAttribute() (name, value []byte) {
	data, start, end, i := t.attributes, 0, 0, 0
	for ; i < len(data) && data[i] != '"' && data[i] != '\''; i++ {
		if c := data[i]; c > ' ' && c != '=' && c != ':' {
			if i != end {
				start = i
			}
			end = i + 1
		}
	}
	for j := i + 1; j < len(data); j++ {
		if data[j] == data[i] {
			t.attributes = data[j+1:]
			return data[start:end], data[i+1 : j]
		}
	}
	return nil, nil
}

// attribute returns the value of the named attribute, or "".
func (t *tags) attribute(want string) string {
	all := t.attributes
	defer func() { t.attributes = all }()
	for name, value := t.nextAttribute(); name != nil; name, value = t.nextAttribute() {
		if string(name) == want {
			return string(appendText(nil, value))
		}
	}
	return ""
}

// isSet reports whether the named attribute is true.
func (t *tags) isSet(name string) bool {
	return t.attribute(name) == "1" || t.attribute(name) == "true"
}
