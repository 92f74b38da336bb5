package parquet

import (
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/scalar"
)

// maxDepth is the deepest nesting whose levels the library can count.
const maxDepth = 255

// A node is a field of the schema.
type node struct {
	name            string
	repeated        bool
	defined, repeat int // the levels at which it is present, and starts again
	first, end      int // its leaf columns
	list, isMap     bool
	variant         bool // it is one, or holds one
	narrow          bool // it is an INT32, which may be read as an INT64
	children        []*node
	decode          decoder // of a leaf
}

// A schema is a file's fields, flattened depth first.
type schema struct {
	elements []format.SchemaElement
	leaves   int
}

func (s *schema) read(parent *node, depth int) (*node, error) {
	if len(s.elements) == 0 || depth > maxDepth {
		return nil, errors.New("its schema is incomplete or too deep")
	}
	e := &s.elements[0]
	s.elements = s.elements[1:]
	n := &node{name: e.Name, defined: parent.defined, repeat: parent.repeat, first: s.leaves}
	if repetition := e.RepetitionType.V; depth > 0 && repetition != format.Required {
		n.defined++
		n.repeated = repetition == format.Repeated
		if n.repeated {
			n.repeat++
		}
	}
	logical := logicalType(e)
	_, n.variant = logical.(*format.VariantType)
	if e.NumChildren.V == 0 {
		if !e.Type.Valid {
			return nil, fmt.Errorf("its group %q has no fields", e.Name)
		}
		n.decode, n.narrow = decoderFor(e.Type.V, logical), e.Type.V == format.Int32
		s.leaves++
	}
	for range e.NumChildren.V {
		child, err := s.read(n, depth+1)
		if err != nil {
			return nil, err
		}
		n.children, n.variant = append(n.children, child), n.variant || child.variant
	}
	n.end = s.leaves
	if len(n.children) == 1 && n.children[0].repeated {
		_, n.list = logical.(*format.ListType)
		_, n.isMap = logical.(*format.MapType)
		n.isMap = n.isMap && len(n.children[0].children) > 0
	}
	return n, nil
}

// An assembler puts one row together from its columns' values and levels.
type assembler struct {
	columns [][]parquet.Value // what is left of each
	out     []byte
	leaf    []byte
	invalid string // what is wrong with a value, if anything
}

func (a *assembler) start(row parquet.Row) {
	a.out = a.out[:0]
	clear(a.columns)
	for len(row) > 0 {
		column, n := row[0].Column(), 1
		for n < len(row) && row[n].Column() == column {
			n++
		}
		a.columns[column], row = row[:n], row[n:]
	}
}

// value returns a top-level field.
func (a *assembler) value(n *node) record.Value {
	start, kind := len(a.out), record.JSON
	switch {
	case n.repeated:
		a.field(n)
	case a.missing(n):
		kind = record.Null
	case n.decode != nil:
		a.out, kind = a.take(a.out, n)
	default:
		a.present(n)
	}
	return record.Value{Kind: kind, Data: a.out[start:]}
}

// missing passes over n if it is null or has no repetitions.
func (a *assembler) missing(n *node) bool {
	if a.columns[n.first][0].DefinitionLevel() >= n.defined {
		return false
	}
	for c := n.first; c < n.end; c++ {
		a.columns[c] = a.columns[c][1:]
	}
	return true
}

func (a *assembler) take(dst []byte, n *node) ([]byte, record.Kind) {
	v := a.columns[n.first][0]
	a.columns[n.first] = a.columns[n.first][1:]
	if n.narrow {
		v = parquet.Int32Value(v.Int32())
	}
	dst, kind := n.decode(dst, v)
	if kind == record.Absent {
		a.invalid = fmt.Sprintf("the value %s is not valid for its Parquet type", report.Quote(v.Bytes()))
	}
	return dst, kind
}

func (a *assembler) field(n *node) {
	switch {
	case n.repeated:
		a.each(n, "[]", func() { a.present(n) })
	case a.missing(n):
		a.out = append(a.out, "null"...)
	default:
		a.present(n)
	}
}

func (a *assembler) present(n *node) {
	switch {
	case n.decode != nil:
		var kind record.Kind
		a.leaf, kind = a.take(a.leaf[:0], n)
		a.out = scalar.AppendJSON(a.out, record.Value{Kind: kind, Data: a.leaf})
	case n.list && wrapsElement(n), n.isMap && len(n.children[0].children) == 1:
		a.each(n.children[0], "[]", func() { a.field(n.children[0].children[0]) })
	case n.list:
		a.field(n.children[0])
	case n.isMap:
		a.each(n.children[0], "{}", func() { a.entry(n.children[0]) })
	default:
		a.object(n)
	}
}

// wrapsElement tells today's lists from the older kind, whose repeated field
// is itself the element.
func wrapsElement(list *node) bool {
	inner := list.children[0]
	return len(inner.children) == 1 && !inner.children[0].repeated && inner.name != "array" && inner.name != list.name+"_tuple"
}

func (a *assembler) object(n *node) {
	separator := byte('{')
	for _, child := range n.children {
		a.out = append(scalar.AppendString(append(a.out, separator), child.name), ':')
		a.field(child)
		separator = ','
	}
	a.out = append(a.out, '}')
}

func (a *assembler) entry(pair *node) {
	start := len(a.out)
	a.field(pair.children[0])
	if a.out[start] != '"' {
		a.leaf = append(a.leaf[:0], a.out[start:]...)
		a.out = scalar.AppendString(a.out[:start], a.leaf)
	}
	a.out = append(a.out, ':')
	a.field(pair.children[1])
}

// each calls write for each repetition of n, between brackets.
func (a *assembler) each(n *node, brackets string, write func()) {
	a.out = append(a.out, brackets[0])
	for more := !a.missing(n); more; {
		write()
		if rest := a.columns[n.first]; len(rest) > 0 && rest[0].RepetitionLevel() == n.repeat {
			a.out = append(a.out, ',')
		} else {
			more = false
		}
	}
	a.out = append(a.out, brackets[1])
}
