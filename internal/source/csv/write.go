package csv

import (
	"bytes"

	"github.com/pgpour/pgpour/internal/record"
)

// AppendRow appends values to dst with standard quoting and no line end. An
// empty text is quoted, and a NULL is not.
func AppendRow(dst []byte, delimiter string, values []record.Value) []byte {
	for i, v := range values {
		if i > 0 {
			dst = append(dst, delimiter...)
		}
		switch {
		case v.Kind == record.Absent, v.Kind == record.Null, v.Kind == record.Blank:
		case v.Kind == Malformed && Split(v.Data, delimiter) != nil:
			dst = append(dst, v.Data...)
		case len(v.Data) == 0 || bytes.ContainsAny(v.Data, "\"\r\n,;\t") || bytes.Contains(v.Data, []byte(delimiter)):
			dst = AppendQuoted(dst, v.Data)
		default:
			dst = append(dst, v.Data...)
		}
	}
	return dst
}

// AppendQuoted appends value to dst in quotes.
func AppendQuoted(dst, value []byte) []byte {
	dst = append(dst, '"')
	for _, c := range value {
		dst = append(dst, c)
		if c == '"' {
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}

// Split returns the cells of a row with standard quoting, or nil if raw is
// not exactly one row.
func Split(raw []byte, delimiter string) []record.Value {
	s := splitter{Dialect: Dialect{Delimiter: delimiter, Quote: '"'}}
	if s.split(raw, true) == 0 || len(s.row.Raw) < len(raw) {
		return nil
	}
	return s.row.Values
}
