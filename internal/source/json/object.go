package json

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/text"
)

// maxKeys is how many distinct keys an input's records may have.
const maxKeys = 4000

// An objectParser splits objects into values, one for each key seen so far.
type objectParser struct {
	names  []string
	values []record.Value
	index  map[string]int
	// written holds each key as it was first written, up to its colon. Follows
	// holds the key that last came first, and then the one that came after each.
	written []string
	follows []int

	scratch   []byte // the strings that had escapes
	multiline bool   // the object may hold line ends
}

func newObjectParser() objectParser {
	return objectParser{index: make(map[string]int), follows: []int{0}}
}

// parse reads the object that data starts with, and returns its size. That is
// negative if the object is invalid or incomplete, or has too many keys.
func (p *objectParser) parse(data []byte) int {
	clear(p.values)
	p.scratch, p.multiline = p.scratch[:0], false
	i := p.space(data, 1)
	if i < len(data) && data[i] == '}' {
		return i + 1
	}
	for field := -1; ; {
		field, i = p.key(data, i, field)
		if i < 0 || p.values[field].Kind != record.Absent {
			return broken
		}
		i = p.space(data, i)
		if i == len(data) {
			return broken
		}
		i = p.value(data, i, &p.values[field])
		if i < 0 {
			return broken
		}
		i = p.space(data, i)
		switch {
		case i < len(data) && data[i] == ',':
			i = p.space(data, i+1)
		case i < len(data) && data[i] == '}':
			return i + 1
		default:
			return broken
		}
	}
}

func (p *objectParser) space(data []byte, i int) int {
	for ; i < len(data) && data[i] <= ' ' && isSpace(data[i]); i++ {
		p.multiline = p.multiline || data[i] != ' '
	}
	return i
}

// key reads a key and its colon, first trying the one that followed previous last time.
func (p *objectParser) key(data []byte, i, previous int) (field, end int) {
	field = p.follows[previous+1]
	if field < len(p.written) {
		if key := p.written[field]; len(data)-i >= len(key) && string(data[i:i+len(key)]) == key {
			return field, i + len(key)
		}
	}
	if i == len(data) || data[i] != '"' {
		return 0, broken
	}
	name, end := p.string(data, i+1)
	if end < 0 {
		return 0, end
	}
	field, ok := p.index[string(name)]
	if !ok {
		field = len(p.names)
		if field > maxKeys {
			return 0, broken
		}
		p.add(string(name), string(data[i:end])+":")
	}
	end = p.space(data, end)
	if end == len(data) || data[end] != ':' {
		return 0, broken
	}
	p.follows[previous+1] = field
	return field, end + 1
}

func (p *objectParser) add(name, written string) {
	p.index[name] = len(p.names)
	p.names, p.written = append(p.names, name), append(p.written, written)
	p.values, p.follows = append(p.values, record.Value{}), append(p.follows, 0)
}

// forget drops all keys but the first n, since a bad row adds no field.
func (p *objectParser) forget(n int) {
	for _, name := range p.names[n:] {
		delete(p.index, name)
	}
	p.names, p.written, p.values, p.follows = p.names[:n], p.written[:n], p.values[:n], p.follows[:n+1]
}

func (p *objectParser) value(data []byte, i int, v *record.Value) (end int) {
	switch data[i] {
	case '"':
		v.Kind = record.String
		v.Data, end = p.string(data, i+1)
		return end
	case 'n':
		v.Kind = record.Null
		return literalEnd(data, i, "null")
	case 't':
		v.Kind, end = record.Bool, literalEnd(data, i, "true")
	case 'f':
		v.Kind, end = record.Bool, literalEnd(data, i, "false")
	case '{', '[':
		p.multiline = true
		v.Kind, end = record.JSON, extent(data, i, MaxDepth-1)
		if end > 0 && !jsontext.Value(data[i:end]).IsValid() {
			return broken
		}
	default:
		v.Kind, end = record.Number, numberEnd(data, i)
	}
	if end > 0 {
		v.Data = data[i:end]
	}
	return end
}

func literalEnd(data []byte, i int, literal string) int {
	if !bytes.HasPrefix(data[i:], []byte(literal)) {
		return broken
	}
	return i + len(literal)
}

// string reads a string from after its opening quote. One without escapes is not copied.
func (p *objectParser) string(data []byte, from int) ([]byte, int) {
	mark := len(p.scratch)
	for {
		i := text.Find(data, from, '"', '\\')
		switch {
		case i == len(data) || data[i] < ' ':
			return nil, broken
		case data[i] == '\\':
			p.scratch, from = appendEscape(append(p.scratch, data[from:i]...), data, i)
			if from < 0 {
				return nil, broken
			}
		case len(p.scratch) == mark:
			return data[from:i], i + 1
		default:
			p.scratch = append(p.scratch, data[from:i]...)
			return p.scratch[mark:], i + 1
		}
	}
}
