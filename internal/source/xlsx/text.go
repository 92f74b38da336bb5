package xlsx

import (
	"bytes"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/pgpour/pgpour/internal/source/text"
)

// appendText appends the text that escaped stands for.
func appendText(dst, escaped []byte) []byte {
	start := len(dst)
	for {
		i := slices.IndexFunc(escaped, func(c byte) bool { return c == '&' || c == '<' || c == '\r' })
		if i < 0 {
			dst = append(dst, escaped...)
			return dst[:start+unescapeCodeUnits(dst[start:])]
		}
		dst, escaped = append(dst, escaped[:i]...), escaped[i:]
		var size int
		switch escaped[0] {
		case '\r':
			dst, size = append(dst, '\n'), text.LineEnd(escaped)
		case '&':
			dst, size = appendEntity(dst, escaped)
		default:
			var content []byte
			content, size = aside(escaped)
			dst = append(dst, content...)
		}
		escaped = escaped[max(size, 1):]
	}
}

func appendEntity(dst, data []byte) ([]byte, int) {
	const longest = len("&#x0010FFFF;")
	name, _, closed := bytes.Cut(data[1:min(len(data), longest)], []byte(";"))
	r := entity(name)
	if !closed || !utf8.ValidRune(r) {
		return append(dst, '&'), 1
	}
	return utf8.AppendRune(dst, r), len(name) + len("&;")
}

func entity(name []byte) rune {
	switch string(name) {
	case "amp":
		return '&'
	case "lt":
		return '<'
	case "gt":
		return '>'
	case "quot":
		return '"'
	case "apos":
		return '\''
	}
	if digits, ok := bytes.CutPrefix(name, []byte("#x")); ok {
		return parseRune(digits, 16)
	} else if digits, ok := bytes.CutPrefix(name, []byte("#")); ok {
		return parseRune(digits, 10)
	}
	return -1
}

func parseRune(digits []byte, base int) rune {
	n, err := strconv.ParseUint(string(digits), base, 21)
	if err != nil {
		return -1
	}
	return rune(n)
}

// unescapeCodeUnits replaces each _xHHHH_ in place, and returns the new size.
// That is how a workbook writes what XML cannot, such as a carriage return.
func unescapeCodeUnits(s []byte) int {
	const size = len("_x000D_")
	unit := func(i int) rune {
		if i+size > len(s) || s[i] != '_' || s[i+1] != 'x' || s[i+size-1] != '_' {
			return -1
		}
		return parseRune(s[i+2:i+size-1], 16)
	}
	if len(s) < size || bytes.IndexByte(s, '_') < 0 {
		return len(s)
	}
	n := 0
	for i := 0; i < len(s); {
		r, used := unit(i), size
		if pair := utf16.DecodeRune(r, unit(i+size)); pair != utf8.RuneError {
			r, used = pair, 2*size
		}
		if utf8.ValidRune(r) {
			n, i = n+utf8.EncodeRune(s[n:], r), i+used
		} else {
			s[n] = s[i]
			n, i = n+1, i+1
		}
	}
	return n
}

// appendRichText appends the text of the <si> or <is> element that was just opened.
func (t *tags) appendRichText(dst []byte, element string) ([]byte, error) {
	for phonetic := false; !t.ends(element); {
		if err := t.next(); err != nil {
			return nil, err
		}
		if string(t.name) == "rPh" {
			phonetic = !t.ends("rPh")
		} else if t.closing && !phonetic && string(t.name) == "t" {
			dst = appendText(dst, t.before)
		}
		if len(dst) > t.buf.Limit {
			return nil, text.TooLong(t.buf.Limit)
		}
	}
	return dst, nil
}
