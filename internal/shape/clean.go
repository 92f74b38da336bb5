package shape

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// An input is the place of one value in the records of one header.
type input struct {
	match
	path    *path
	encoder *convert.Encoder
	textual bool    // its column holds text, in which 1.0 is not 1
	json    bool    // its column reads a cell as JSON
	split   bool    // its field is a set, and its column an array
	nulls   nullSet // its own
}

// A cleaner fetches values, and applies --strip-nul, --trim and --null to them.
type cleaner struct {
	trim, stripNUL bool
	nulls          nullSet // of all columns
	stripped       int64   // NULs removed
	buf            []byte
}

func newCleaner(opts Options) *cleaner {
	c := &cleaner{trim: opts.Trim, stripNUL: opts.StripNUL}
	for _, text := range opts.Null {
		c.nulls.add(text)
	}
	return c
}

// idle reports whether the input's values need no cleaning.
func (c *cleaner) idle(in *input) bool {
	return !c.trim && !c.stripNUL && len(c.nulls.texts) == 0 && len(in.nulls.texts) == 0
}

// value returns the input's value in rec, valid until the next call.
func (c *cleaner) value(rec *record.Record, in *input) (v record.Value, err error) {
	if in.field != none {
		v = rec.Values[in.field]
	}
	if v.Kind == record.Absent && in.alt != none {
		v = rec.Values[in.alt]
	}
	if v.Kind == record.Fault {
		if c.nulls.has(v, true) || in.nulls.has(v, true) {
			return record.Value{Kind: record.Null}, nil
		}
		if string(v.Data) == record.Uncalculated {
			return v, report.BadRowf("the formula has no saved result").Because(report.SpoiledCell).Try("open the workbook in a spreadsheet program, recalculate it and save it")
		}
		return v, report.BadRowf("the cell holds the error %s", report.Quote(v.Data)).Because(report.InvalidValue, string(v.Data)).Try("mend the cell")
	}
	if in.path != nil {
		v, err = in.path.follow(v)
		if err != nil {
			return v, err
		}
	}
	if c.stripNUL && v.Kind != record.Bytes {
		v.Data = c.strip(v.Data, v.Kind == record.JSON || v.Kind == record.Cell && in.json)
	}
	if c.trim && (v.Kind == record.Cell || v.Kind == record.String) && len(v.Data) > 0 {
		v.Data = bytes.TrimSpace(v.Data)
		if len(v.Data) == 0 && v.Kind == record.Cell {
			v.Kind = record.Blank
		}
	}
	if v.Kind >= record.Cell && (c.nulls.has(v, in.textual) || in.nulls.has(v, in.textual)) {
		return record.Value{Kind: record.Null}, nil
	}
	if in.split && v.Kind >= record.Cell {
		return itemsOf(v.Data), nil
	}
	return v, nil
}

// itemsOf returns the items between a set's commas as a JSON array.
func itemsOf(set []byte) record.Value {
	items, _ := json.Marshal(strings.FieldsFunc(string(set), func(r rune) bool { return r == ',' })) // of strings
	return record.Value{Kind: record.JSON, Data: items}
}

func (c *cleaner) strip(text []byte, isJSON bool) []byte {
	if isJSON && bytes.Contains(text, []byte(`\u0000`)) {
		var count int
		c.buf, count = convert.StripEscapedNULs(c.buf[:0], text)
		c.stripped += int64(count)
		text = c.buf
	}
	if bytes.IndexByte(text, 0) < 0 {
		return text
	}
	kept := bytes.ReplaceAll(text, []byte{0}, nil)
	c.stripped += int64(len(text) - len(kept))
	return kept
}

// A nullSet is some spellings of NULL.
type nullSet struct {
	texts   [][]byte
	numbers [][]byte // those that are numbers
	phrases [][]byte // those of several words
}

func (s *nullSet) add(text string) {
	null := []byte(text)
	s.texts = append(s.texts, null)
	if convert.SameNumber(null, null) {
		s.numbers = append(s.numbers, null)
	}
	if len(bytes.Fields(null)) > 1 {
		s.phrases = append(s.phrases, null)
	}
}

// has reports whether v is one of them. Outside text, a number matches by its
// value, and any white space matches any other.
func (s *nullSet) has(v record.Value, textual bool) bool {
	if len(s.texts) == 0 {
		return false
	}
	text := v.Data
	if !textual {
		text = bytes.TrimSpace(text)
	}
	if slices.ContainsFunc(s.texts, func(null []byte) bool { return bytes.Equal(null, v.Data) || bytes.Equal(null, text) }) {
		return true
	}
	if textual && v.Kind != record.Number {
		return false
	}
	return slices.ContainsFunc(s.numbers, func(null []byte) bool { return convert.SameNumber(text, null) }) ||
		slices.ContainsFunc(s.phrases, func(null []byte) bool {
			return len(text) > 0 && text[0] == null[0] && slices.EqualFunc(bytes.Fields(text), bytes.Fields(null), bytes.Equal)
		})
}

// suggestNull adds to the error for a value that f's column cannot hold the flag
// that reads it as NULL there.
func (f *filler) suggestNull(err *report.Error) {
	if err.Code == report.InvalidValue && f.column.Type.Element == nil {
		err.Hint += ", or if it stands for no value give " + convert.NullFlag(f.column.Name, err.Examples[0])
	}
}
