package convert

import (
	"bytes"
	"unicode/utf16"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/scalar"
)

func (e *Encoder) json(dst []byte, v record.Value) ([]byte, error) {
	text := v.Data
	if v.Kind != record.Cell {
		text = e.jsonText(v)
	} else if !jsontext.Value(text).IsValid(scalar.Lenient...) {
		return dst, e.invalid(text)
	}
	if err := checkEscapes(text, false); err != nil {
		return dst, err
	}
	if e.typ.OID == pgtype.JSONBOID {
		if strainsJSONB(text) {
			return append(dst, text...), ErrPending
		}
		const version = 1
		dst = append(dst, version)
	}
	return append(dst, text...), nil
}

func (e *Encoder) jsonText(v record.Value) []byte {
	if v.Kind == record.JSON {
		return v.Data
	}
	e.scratch = scalar.AppendJSON(e.scratch[:0], v)
	return e.scratch
}

// FromJSON returns the value that valid JSON text stands for. A string is
// unquoted into buf, which is returned for the next call.
func FromJSON(text, buf []byte) (record.Value, []byte, error) {
	switch text[0] {
	case 'n':
		return record.Value{Kind: record.Null}, buf, nil
	case 't', 'f':
		return record.Value{Kind: record.Bool, Data: text}, buf, nil
	case '[', '{':
		return record.Value{Kind: record.JSON, Data: text}, buf, nil
	case '"':
		buf, err := jsontext.AppendUnquote(buf[:0], text)
		if err != nil {
			return record.Value{}, buf, surrogateError(text)
		}
		return record.Value{Kind: record.String, Data: buf}, buf, nil
	}
	return record.Value{Kind: record.Number, Data: text}, buf, nil
}

// CheckSurrogates refuses valid JSON that holds half of a surrogate pair.
func CheckSurrogates(text []byte) error { return checkEscapes(text, true) }

// checkEscapes refuses the escapes of valid JSON that stand for no storable
// character.
func checkEscapes(text []byte, allowNUL bool) error {
	for rest := text; ; {
		at := bytes.IndexByte(rest, '\\')
		if at < 0 {
			return nil
		}
		r, size := escapeAt(rest[at:])
		rest = rest[at+size:]
		if r == 0 && !allowNUL {
			return nulError(text)
		}
		if utf16.IsSurrogate(r) {
			low, size := escapeAt(rest)
			if utf16.DecodeRune(r, low) == '\uFFFD' {
				return surrogateError(text)
			}
			rest = rest[size:]
		}
	}
}

// escapeAt returns the code of the \u escape that text starts with, or -1, and
// the size of the escape.
func escapeAt(text []byte) (r rune, size int) {
	if r := scalar.CodeUnit(text); r >= 0 {
		return r, len(`\u0000`)
	}
	return -1, min(len(text), 2)
}

// StripEscapedNULs appends JSON text to dst without its \u0000 escapes, and
// counts them.
func StripEscapedNULs(dst, text []byte) (out []byte, count int) {
	for {
		at := bytes.IndexByte(text, '\\')
		if at < 0 {
			return append(dst, text...), count
		}
		r, size := escapeAt(text[at:])
		dst = append(dst, text[:at]...)
		if r == 0 {
			count++
		} else {
			dst = append(dst, text[at:at+size]...)
		}
		text = text[at+size:]
	}
}

func surrogateError(text []byte) *report.Error {
	return report.BadRowf("%s holds half of a surrogate pair, which is no character", report.Quote(text)).
		Try("correct or remove the \\u escape")
}

// strainsJSONB reports whether valid JSON is so large or deep, or has such a
// number, that only the server can say whether jsonb holds it.
func strainsJSONB(text []byte) bool {
	const mostBytes, mostDepth, mostDigits = 16 << 20, 1000, 1000
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case c == '[' || c == '{':
			depth++
			if depth > mostDepth {
				return true
			}
		case c == ']' || c == '}':
			depth--
		case isDigit(c):
			digits := countDigits(text[i:])
			inExponent := i > 0 && text[i-1]|0x20 == 'e' || i > 1 && text[i-2]|0x20 == 'e'
			if digits > mostDigits || inExponent && digits > 3 {
				return true
			}
			i += digits - 1
		}
	}
	return len(text) > mostBytes
}
