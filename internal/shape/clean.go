package shape

import (
	"bytes"
	"encoding/json"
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
	textual bool // its column holds text, in which 1.0 is not 1
	json    bool // its column reads a cell as JSON
	split   bool // its field is a set, and its column an array
}

// A cleaner fetches values, and applies --strip-nul, --trim and --null to them.
type cleaner struct {
	trim, stripNUL bool
	nulls, numbers [][]byte // the spellings of NULL, and those of them that are numbers
	stripped       int64    // NULs removed
	buf            []byte
}

func newCleaner(opts Options) *cleaner {
	c := &cleaner{trim: opts.Trim, stripNUL: opts.StripNUL}
	for _, text := range opts.Null {
		null := []byte(text)
		c.nulls = append(c.nulls, null)
		if convert.SameNumber(null, null) {
			c.numbers = append(c.numbers, null)
		}
	}
	return c
}

func (c *cleaner) idle() bool { return !c.trim && !c.stripNUL && len(c.nulls) == 0 }

// value returns the input's value in rec, valid until the next call.
func (c *cleaner) value(rec *record.Record, in *input) (v record.Value, err error) {
	if in.field != none {
		v = rec.Values[in.field]
	}
	if v.Kind == record.Absent && in.alt != none {
		v = rec.Values[in.alt]
	}
	if v.Kind == record.Fault {
		if c.isNull(v, true) {
			return record.Value{Kind: record.Null}, nil
		}
		if string(v.Data) == record.Uncalculated {
			return v, report.BadRowf("the formula has no saved result").Because(report.SpoiledCell).Try("open the workbook in a spreadsheet program, recalculate it and save it")
		}
		return v, report.BadRowf("the cell holds the error %s", report.Quote(v.Data)).Try("mend the cell, or name the error with --null if it stands for no value")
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
	if v.Kind >= record.Cell && c.isNull(v, in.textual) {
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

func (c *cleaner) isNull(v record.Value, textual bool) bool {
	text := v.Data
	if !textual && len(c.nulls) > 0 {
		text = bytes.TrimSpace(text)
	}
	for _, null := range c.nulls {
		if bytes.Equal(null, v.Data) || bytes.Equal(null, text) {
			return true
		}
	}
	if textual && v.Kind != record.Number {
		return false
	}
	for _, null := range c.numbers {
		if convert.SameNumber(text, null) {
			return true
		}
	}
	return false
}
