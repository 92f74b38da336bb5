package csv

import (
	"bytes"
	"cmp"
	"io"
	"math"
	"slices"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/table"
	"github.com/pgpour/pgpour/internal/source/text"
)

// A reading is what one dialect makes of a file's first lines.
type reading struct {
	Dialect
	known   int   // names that the table has
	width   int   // cells in the header
	line    int64 // of the header
	regular bool  // it splits the header, and the rows agree
	misfits int
}

// detect returns the dialect under which the first lines make the best table.
func detect(buf *text.Buffer, opts Options) (Dialect, error) {
	data, final := sample(buf)
	candidates := []string{opts.Dialect.Delimiter}
	if opts.Dialect.Delimiter == "" {
		candidates = []string{cmp.Or(opts.Usual, ",")}
		for _, other := range []string{"\t", ";", "|", ","} {
			if other != candidates[0] && bytes.Contains(data, []byte(other)) {
				candidates = append(candidates, other)
			}
		}
	}
	readings := make([]reading, len(candidates))
	for i, delimiter := range candidates {
		opts.Dialect.Delimiter = delimiter
		readings[i] = try(excerpt{splitter{Dialect: opts.Dialect}, data, final, buf.Line}, opts.Options)
	}
	slices.SortStableFunc(readings, better)
	best := readings[0]
	if len(readings) > 1 && best.rivals(readings[1], opts.Options) {
		return Dialect{}, report.Failuref("the fields could be separated by %q or by %q", best.Delimiter, readings[1].Delimiter).
			Because(report.AmbiguousDelimiter, best.Delimiter, readings[1].Delimiter).At("", best.line).Try("say which with --delimiter")
	}
	return best.Dialect, nil
}

func better(a, b reading) int {
	flag := func(set bool) int {
		if set {
			return 1
		}
		return 0
	}
	if order := cmp.Or(b.known-a.known, flag(b.regular)-flag(a.regular)); order != 0 {
		return order
	}
	if !a.regular {
		return cmp.Or(cmp.Compare(a.line, b.line), b.width-a.width)
	}
	return cmp.Or(cmp.Compare(a.line, b.line), a.misfits-b.misfits, flag(b.Delimiter == "\t")-flag(a.Delimiter == "\t"), b.width-a.width)
}

// rivals reports whether nothing but taste speaks for r against other.
func (r reading) rivals(other reading, opts table.Options) bool {
	return r.regular && other.regular && r.known == other.known && r.line == other.line && r.misfits == other.misfits &&
		r.Delimiter != "\t" && (r.width == other.width || opts.NoHeader)
}

func try(e excerpt, opts table.Options) reading {
	again := e
	r := reading{Dialect: e.Dialect, line: math.MaxInt64}
	rows, _ := table.Early(&e, opts) // an excerpt only ever ends
	if len(rows) == 0 {
		return r
	}
	index, known := table.FindHeader(rows, opts)
	header := rows[max(index, 0)]
	if index >= 0 && e.Spaces == 0 {
		again.Spaces = spacesAfterDelimiters(header, e.Delimiter)
		if again.Spaces > 0 {
			return try(again, opts)
		}
	}
	r.known, r.width, r.line = known, len(header.Values), header.Line
	if index < 0 && r.width == len(opts.Given()) {
		r.known = r.width
	}
	below := rows[index+1:]
	if opts.Footer != nil && e.final {
		below = below[:max(0, len(below)-*opts.Footer)]
	}
	for _, row := range below {
		if !row.Suits(&header, opts) {
			r.misfits++
		}
	}
	r.regular = r.width > 1 && header.Bad == nil && 3*r.misfits <= len(below) && (len(below) == 0 || below[0].Suits(&header, opts))
	return r
}

// spacesAfterDelimiters returns 1 if one space follows each of the header's
// delimiters, no limit if they pad the columns, and otherwise 0.
func spacesAfterDelimiters(header table.Row, delimiter string) int {
	raw := bytes.TrimRight(header.Raw, delimiter+" ")
	spaced := bytes.Count(raw, []byte(delimiter+" "))
	switch {
	case spaced == 0 || delimiter == " ":
		return 0
	case len(header.Values) == 1:
		return 0
	}
	for _, v := range header.Values[1:] {
		if len(v.Data) > 0 && v.Data[0] != ' ' {
			return 0
		}
	}
	if bytes.Contains(raw, []byte(delimiter+"  ")) {
		return math.MaxInt
	}
	return 1
}

// sample returns the first lines of buf, the same ones however the bytes
// arrive, and whether they are the whole input.
func sample(buf *text.Buffer) (data []byte, final bool) {
	const lines, size = 64, 1 << 20
	end := 0
	for n := 0; n < lines && end < size; {
		data = buf.Bytes()
		data = data[:min(len(data), size)]
		if i := bytes.IndexAny(data[end:], "\r\n"); i >= 0 {
			end += i + text.LineEnd(data[end+i:])
			n++
			continue
		}
		end = len(data)
		if end < size && buf.Fill() != nil {
			break
		}
	}
	return buf.Bytes()[:end], buf.Ended() && end == len(buf.Bytes())
}

// An excerpt yields the whole rows of a sample.
type excerpt struct {
	splitter
	data  []byte
	final bool
	line  int64
}

func (e *excerpt) Next() (*table.Row, error) {
	size := e.split(e.data, e.final)
	if size == 0 {
		return nil, io.EOF
	}
	e.row.Line = e.line
	e.data, e.line = e.data[size:], e.line+1+e.row.Breaks
	return &e.row, nil
}
