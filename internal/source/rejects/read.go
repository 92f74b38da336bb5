package rejects

import (
	"bytes"
	"regexp"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/csv"
	"github.com/pgpour/pgpour/internal/source/json"
	"github.com/pgpour/pgpour/internal/source/scalar"
	"github.com/pgpour/pgpour/internal/source/table"
	"github.com/pgpour/pgpour/internal/source/text"
)

// HeadSize is how many bytes Starts wants to see.
const HeadSize = 16

// Starts reports whether head is the start of a rejects file.
func Starts(head []byte) bool {
	head = bytes.TrimPrefix(head, []byte(text.BOM))
	if object, ok := bytes.CutPrefix(head, []byte("{")); ok {
		return bytes.HasPrefix(bytes.TrimSpace(object), []byte(`"`+record.ErrorField+`"`))
	}
	return headerDelimiter(head) != 0
}

// headerDelimiter returns the delimiter of the header line that head starts
// with, or 0 if it starts with something else.
func headerDelimiter(head []byte) rune {
	rest, ok := bytes.CutPrefix(head, []byte(record.ErrorField))
	if !ok {
		rest, ok = bytes.CutPrefix(head, []byte(`"`+record.ErrorField+`"`))
	}
	r, _ := utf8.DecodeRune(rest)
	if !ok || r == utf8.RuneError || unicode.In(r, unicode.Letter, unicode.Digit) || bytes.ContainsRune([]byte("_.\r\n"), r) {
		return 0
	}
	return r
}

type reader struct {
	buf     *text.Buffer
	base    record.Header
	pad     bool
	rows    *csv.Scanner
	header  *record.Header // of the CSV rows
	padded  int            // cells in the header line, blank ones too
	objects *json.Reader   // parses the lines, _error and all
	records *json.Reader   // parses what they hold
	pending *record.Record
	started bool
	object  []byte
	rec     record.Record
}

// NewReader returns the records of a rejects file, without their _error.
// With pad, a row may lack its last fields.
func NewReader(buf *text.Buffer, header record.Header, pad bool) record.Reader {
	header.Rejects = true
	buf.Hint = "save the rejects file as UTF-8"
	return &reader{
		buf: buf, base: header, pad: pad, rows: csv.NewScanner(buf, csv.Standard(',')),
		objects: json.NewLineReader(buf, header), records: json.NewLineReader(nil, header),
	}
}

func (r *reader) Close() error { return nil }

func (r *reader) Next() (*record.Record, error) {
	if rec := r.pending; rec != nil {
		r.pending = nil
		return rec, nil
	}
	for {
		rec, err := r.read()
		switch {
		case err != nil:
			return nil, err
		case rec == nil:
			continue
		case !r.started && !rec.HeaderOnly:
			r.pending, rec = rec, &record.Record{Header: rec.Header, HeaderOnly: true}
		}
		r.started = true
		return rec, nil
	}
}

// read returns nil for a line that holds nothing new.
func (r *reader) read() (*record.Record, error) {
	head := r.buf.Peek(HeadSize)
	if len(head) > 0 && (head[0] == '\n' || head[0] == '\r') {
		r.buf.Advance(text.LineEnd(head))
		return nil, nil
	}
	delimiter := headerDelimiter(head)
	if delimiter == 0 && (r.header == nil || bytes.HasPrefix(head, []byte("{"))) {
		return r.readObject()
	}
	if delimiter != 0 {
		r.rows.Dialect = csv.Standard(delimiter)
	}
	row, err := r.rows.Next()
	if err != nil || row.Blank() || row.Spaces() {
		return nil, err
	}
	cells := row.Values[1:]
	for i, v := range cells {
		if v.Kind == csv.Malformed {
			cells[i].Data = slices.Concat(v.Data[:1], Unguard(v.Data[1:]))
		} else {
			cells[i].Data = Unguard(v.Data)
		}
	}
	if delimiter != 0 {
		return r.readHeader(row.Line, delimiter, cells), nil
	}
	return r.readRow(row, cells), nil
}

func (r *reader) readHeader(line int64, delimiter rune, cells []record.Value) *record.Record {
	header := r.base
	header.Tabular, header.Delimiter, header.Line = true, delimiter, line
	for _, v := range withoutPadding(cells, 0) {
		header.Fields = append(header.Fields, string(v.Data))
	}
	r.padded = len(cells)
	if r.header != nil && r.header.Delimiter == delimiter && slices.Equal(r.header.Fields, header.Fields) {
		return nil
	}
	r.header = &header
	return &record.Record{Header: r.header, HeaderOnly: true, Line: line}
}

// withoutPadding drops the blank cells that a spreadsheet adds to make all
// rows as long as the longest.
func withoutPadding(cells []record.Value, keep int) []record.Value {
	for len(cells) > keep && cells[len(cells)-1].Kind == record.Blank {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func (r *reader) readRow(row *table.Row, cells []record.Value) *record.Record {
	want := len(r.header.Fields)
	if len(cells) == r.padded {
		cells = withoutPadding(cells, want)
	}
	for r.pad && len(cells) < want {
		cells = append(cells, record.Value{Kind: record.Blank})
	}
	bad := row.Bad
	if bad == nil && len(cells) != want {
		bad = table.Misfit(len(cells), want)
	}
	r.rec = record.Record{Header: r.header, Line: row.Line, Values: cells}
	if bad != nil {
		r.rec.Values, r.rec.Bad, r.rec.Raw = nil, bad.At(r.base.File, row.Line), csv.AppendRow(nil, r.rows.Delimiter, cells)
	}
	return &r.rec
}

func (r *reader) readObject() (*record.Record, error) {
	rec, err := r.objects.Line()
	if err != nil {
		return nil, err
	}
	if rec.Bad != nil {
		return r.records.Parse(rec.Raw, rec.Line)
	}
	r.object = append(r.object[:0], '{')
	var raw []byte
	members := 0
	for i, v := range rec.Values {
		name := rec.Header.Fields[i]
		if v.Kind == record.Absent || name == record.ErrorField {
			continue
		}
		members++
		if members > 1 {
			r.object = append(r.object, ',')
		}
		if name == rawField && v.Kind == record.String {
			raw = v.Data
		}
		r.object = scalar.AppendJSON(append(scalar.AppendString(r.object, name), ':'), v)
	}
	r.object = append(r.object, '}')
	if members > 1 || len(raw) == 0 {
		raw = r.object
	}
	return r.records.Parse(raw, rec.Line)
}

// IsHeader reports whether a line of a rejects file names the fields of the rows after it.
func IsHeader(line []byte) bool {
	return headerDelimiter(bytes.TrimPrefix(line, []byte(text.BOM))) != 0
}

// The reason at the start of a row that Append wrote, with its place as the group.
var (
	csvReason  = regexp.MustCompile(`^"((?:[^"]|"")*?:\d+)(?:[^"]|"")*"`)
	jsonReason = regexp.MustCompile(`^\{"` + record.ErrorField + `":"((?:[^"\\]|\\.)*?:\d+)(?:[^"\\]|\\.)*"`)
)

// WithoutReason returns a row of a rejects file with only the place of its reason,
// whose words may differ from one try to the next.
func WithoutReason(row []byte) []byte {
	return jsonReason.ReplaceAll(csvReason.ReplaceAll(row, []byte("$1")), []byte("$1"))
}
