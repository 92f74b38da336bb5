package api

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/theory/jsonpath/spec"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/source/json"
)

// A Page is one reply's items, as an input. A record's line is its item's
// number on the page.
type Page struct {
	Number int // from 1 in each run
	// Last is true if the page says that none follows it.
	Last bool

	name  string
	size  int
	items []item // less those that an earlier page had
}

type item struct {
	text jsontext.Value
	line int64
}

// Rows returns the number of items that no earlier page of the run had.
func (p *Page) Rows() int { return len(p.items) }

// A Field is a place in an item.
type Field struct{ at path }

// ParseField reads a JSON path, or else takes name as a key. It returns false
// for a path of more than names, indexes and wildcards.
func ParseField(name string) (Field, bool) {
	if !strings.HasPrefix(name, "$.") && !strings.HasPrefix(name, "$[") {
		return Field{path{spec.Name(name)}}, true
	}
	at, err := parsePath("", name)
	return Field{at}, err == nil
}

// Text returns a field of the item at one of the page's lines, as the API wrote
// it but without a string's quotes, or "" if it is not there.
func (p *Page) Text(line int64, f Field) string {
	at, _ := slices.BinarySearchFunc(p.items, line, func(i item, line int64) int { return cmp.Compare(i.line, line) })
	return text(f.at.last(p.items[at].text))
}

// Name returns the list's name with the page's number.
func (p *Page) Name() string { return p.name }

// Size returns the size of the reply.
func (p *Page) Size() int64 { return int64(p.size) }

// Reopens returns true: the page is in memory.
func (*Page) Reopens() bool { return true }

// Sum returns nil: the ledger does not remember pages.
func (*Page) Sum(context.Context) ([]byte, error) { return nil, nil }

// Open returns the items. Their header has the keys of all of them, so that the
// page makes one batch.
func (p *Page) Open(_ context.Context, opts source.Options, _ int) (record.Reader, error) {
	rows, err := p.Items(p.Number)
	if err != nil {
		return nil, err
	}
	return source.WithPlaces(rows, opts), nil
}

// Items is Open for a page that has this place among a load's inputs. It adds no field.
func (p *Page) Items(input int) (record.Reader, error) {
	header := record.Header{Input: input, File: p.name}
	parser, left := json.NewLineReader(nil, header), p.items
	rows := &record.Rows{Header: &header, Read: func() (*record.Record, error) {
		if len(left) == 0 {
			return nil, io.EOF
		}
		next := left[0]
		left = left[1:]
		return parser.Parse(next.text, next.line)
	}}
	for _, item := range p.items {
		rec, err := parser.Parse(item.text, item.line)
		if err != nil {
			return nil, err
		}
		rows.Header = rec.Header
	}
	return rows, nil
}
