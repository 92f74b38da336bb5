// Package rejects writes and reads the files in which bad rows are set aside.
//
// Rows of CSV files and workbooks are written as CSV whose first column is
// _error, and other rows as JSON Lines whose first key is. A load that mixes
// the two kinds gets both in one file. The text is always UTF-8.
package rejects

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/csv"
	"github.com/pgpour/pgpour/internal/source/scalar"
)

// rawField holds the text of a JSON record that could not be parsed.
const rawField = "_raw"

// Append appends one rejected row to dst, with its line end, and returns the
// extended buffer. Rec is the row as it was read, as Batch.Original gives it:
// Values, or Raw if it could not be parsed. Reason becomes its _error, and
// should give the place and the cause, as report.Error.Cause does.
//
// Previous is the Header of the row that was appended last. Pass nil for the
// first row of a run, also when a resumed run adds to an existing file: a
// header line is written whenever it may be needed, and one too many is harmless.
func Append(dst []byte, previous *record.Header, rec *record.Record, reason string) []byte {
	reason = strings.ToValidUTF8(strings.ReplaceAll(reason, "\x00", ""), "\uFFFD")
	h := rec.Header
	if !h.Tabular {
		return append(appendObject(dst, rec, reason), '\n')
	}
	delimiter := string(cmp.Or(h.Delimiter, ','))
	if previous == nil || !previous.Tabular || previous.Delimiter != h.Delimiter || !slices.Equal(previous.Fields, h.Fields) {
		names := make([]record.Value, len(h.Fields))
		for i, name := range h.Fields {
			names[i] = record.Value{Kind: record.Cell, Data: []byte(name)}
		}
		dst = appendCells(append(dst, record.ErrorField...), delimiter, WithoutOldError(h, names))
	}
	dst = csv.AppendQuoted(dst, Guard([]byte(reason)))
	return appendCells(dst, delimiter, Cells(rec))
}

// Cells returns a copy of a tabular row's values, or of what can be made of its
// text if it could not be parsed, without the reason of an earlier rejection.
func Cells(rec *record.Record) []record.Value {
	cells := rec.Values
	if len(cells) == 0 {
		cells = csv.Split(rec.Raw, string(cmp.Or(rec.Header.Delimiter, ',')))
	}
	if cells == nil {
		cells = []record.Value{{Kind: record.Cell, Data: rec.Raw}}
	}
	return WithoutOldError(rec.Header, cells)
}

// WithoutOldError returns a copy of row, less what is under h's _error.
func WithoutOldError[T any](h *record.Header, row []T) []T {
	if i := slices.Index(h.Fields, record.ErrorField); i >= 0 && i < len(row) {
		return slices.Concat(row[:i], row[i+1:])
	}
	return slices.Clone(row)
}

// appendCells changes values.
func appendCells(dst []byte, delimiter string, values []record.Value) []byte {
	for i, v := range values {
		if v.Kind == csv.Malformed && len(v.Data) > 0 {
			values[i].Data = slices.Concat(v.Data[:1], Guard(v.Data[1:])) // inside the opening quote
		} else {
			values[i].Data = Guard(v.Data)
		}
	}
	return append(csv.AppendRow(append(dst, delimiter...), delimiter, values), '\n')
}

// Guard puts an apostrophe before a cell that a spreadsheet might run.
func Guard(cell []byte) []byte {
	if risky(cell) && !isNegativeNumber(cell) {
		return append([]byte{'\''}, cell...)
	}
	return cell
}

// Unguard undoes Guard.
func Unguard(cell []byte) []byte {
	if len(cell) > 0 && cell[0] == '\'' && risky(cell) {
		return cell[1:]
	}
	return cell
}

// risky looks past apostrophes, so that a value that has its own gets one
// more and keeps them.
func risky(cell []byte) bool {
	rest := bytes.TrimLeft(cell, `'" `)
	return len(rest) > 0 && strings.IndexByte("=+-@\t\r\n", rest[0]) >= 0
}

func isNegativeNumber(cell []byte) bool {
	return len(cell) > 1 && cell[0] == '-' && len(bytes.Trim(cell[1:], "0123456789.,")) == 0
}

func appendObject(dst []byte, rec *record.Record, reason string) []byte {
	dst = scalar.AppendString(append(dst, `{"`+record.ErrorField+`":`...), reason)
	if len(rec.Values) == 0 && len(rec.Raw) > 0 {
		dst = scalar.AppendString(append(dst, `,"`+rawField+`":`...), rec.Raw)
	}
	for i, v := range rec.Values {
		if name := rec.Header.Fields[i]; v.Kind != record.Absent && name != record.ErrorField {
			dst = scalar.AppendString(append(dst, ','), name)
			dst = scalar.AppendJSON(append(dst, ':'), v)
		}
	}
	return append(dst, '}')
}
