package transform

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// The JSON in this file is valid, so quotes and brackets alone show where a value ends.

// A Step leads to the member of an object that has a name, or to each element of an array.
type Step struct {
	Member string
	Each   bool
}

// A span is where a value lies in a text.
type span struct{ start, end int }

// A choice is one element of an array.
type choice struct{ array, element span }

// A parent is a place where the steps reach their last array, or end early at a null or an empty one.
type parent struct {
	way       span // in the walker's parentWays
	childless bool
}

// A walker finds the elements that some steps lead to.
type walker struct {
	steps []Step
	text  []byte
	way   []choice // so far
	ways  []choice // to each element, one after another
	depth int      // how many choices a way has

	parents    []parent
	parentWays []choice
	stray      []byte
}

// walk returns how many elements and parents text has. A stray value is one that
// should have been an array or an object.
func (w *walker) walk(text []byte) (elements, parents int, stray []byte) {
	w.text, w.ways, w.depth, w.stray = text, w.ways[:0], 1, nil
	w.parents, w.parentWays = w.parents[:0], w.parentWays[:0]
	w.descend(span{0, len(text)}, w.steps)
	return len(w.ways) / w.depth, len(w.parents), w.stray
}

func (w *walker) addParent(childless bool) {
	start := len(w.parentWays)
	w.parentWays = append(w.parentWays, w.way...)
	w.parents = append(w.parents, parent{span{start, len(w.parentWays)}, childless})
}

func (w *walker) descend(value span, steps []Step) {
	switch first := w.text[value.start]; {
	case len(steps) == 0:
		w.ways, w.depth = append(w.ways, w.way...), len(w.way)
	case first == 'n':
		w.addParent(true)
	case steps[0].Each && first == '[':
		element, more := nextItem(w.text, value.start+1)
		if !more || len(steps) == 1 {
			w.addParent(!more)
		}
		for ; more; element, more = nextItem(w.text, element.end) {
			w.way = append(w.way, choice{value, element})
			w.descend(element, steps[1:])
			w.way = w.way[:len(w.way)-1]
		}
	case !steps[0].Each && first == '{':
		if inner, ok := member(w.text, value, steps[0].Member); ok {
			w.descend(inner, steps[1:])
		}
	case w.stray == nil:
		w.stray = w.text[value.start:value.end]
	}
}

// appendRow appends the text that was walked, with each array on the way to
// element i replaced by the element that was chosen in it.
func (w *walker) appendRow(dst, text []byte, i int) []byte {
	return appendChosen(dst, text, span{0, len(text)}, w.ways[i*w.depth:][:w.depth])
}

// appendParent is appendRow for the way to parent i.
func (w *walker) appendParent(dst []byte, i int) []byte {
	way := w.parents[i].way
	return appendChosen(dst, w.text, span{0, len(w.text)}, w.parentWays[way.start:way.end])
}

func appendChosen(dst, text []byte, value span, way []choice) []byte {
	if len(way) == 0 {
		return append(dst, text[value.start:value.end]...)
	}
	dst = append(dst, text[value.start:way[0].array.start]...)
	dst = appendChosen(dst, text, way[0].element, way[1:])
	return append(dst, text[way[0].array.end:value.end]...)
}

// enclose undoes appendRow: it puts each element that was chosen in an array of its own.
func enclose(text []byte, steps []Step) []byte {
	switch {
	case len(steps) == 0:
		return text
	case steps[0].Each:
		return slices.Concat([]byte("["), enclose(text, steps[1:]), []byte("]"))
	}
	inner, _ := member(text, span{0, len(text)}, steps[0].Member)
	return slices.Concat(text[:inner.start], enclose(text[inner.start:inner.end], steps[1:]), text[inner.end:])
}

// member finds an object's member. Of repeated names the last counts, as in jsonb.
func member(text []byte, object span, name string) (found span, ok bool) {
	for key, more := nextItem(text, object.start+1); more; {
		value, _ := nextItem(text, key.end)
		spelled := text[key.start+1 : key.end-1]
		if bytes.IndexByte(spelled, '\\') >= 0 {
			spelled, _ = jsontext.AppendUnquote(nil, text[key.start:key.end]) // half a surrogate pair is in no name
		}
		if string(spelled) == name {
			found, ok = value, true
		}
		key, more = nextItem(text, value.end)
	}
	return found, ok
}

// nextItem returns the name or value that comes next within an array or object, if any does.
func nextItem(text []byte, at int) (item span, ok bool) {
	for text[at] <= ' ' || text[at] == ',' || text[at] == ':' {
		at++
	}
	if text[at] == ']' || text[at] == '}' {
		return item, false
	}
	item.start = at
	for depth := 0; ; at++ {
		switch c := text[at]; {
		case c == '"':
			for at++; text[at] != '"'; at++ {
				if text[at] == '\\' {
					at++
				}
			}
		case c == '[' || c == '{':
			depth++
		case depth > 0 && (c == ']' || c == '}'):
			depth--
		case depth == 0 && (c <= ' ' || c == ',' || c == ':' || c == ']' || c == '}'):
			item.end = at
			return item, true
		}
	}
}
