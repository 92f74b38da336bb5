package json

import (
	"bytes"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/pgpour/pgpour/internal/source/scalar"
	"github.com/pgpour/pgpour/internal/source/text"
)

// MaxDepth is how deeply arrays and objects may nest.
const MaxDepth = 1000

// The scanning functions return the index after what they read, or one of these.
const (
	short   = -1 // the text ends first
	broken  = -2 // it is not JSON
	tooDeep = -3
)

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

// extent finds the end of the value at data[i] by its quotes and brackets. It
// checks only enough to stop soon when a value was left unfinished.
func extent(data []byte, i, maxDepth int) int {
	if c := data[i]; c != '{' && c != '[' && c != '"' {
		return wordEnd(data, i)
	}
	depth, mayStart := 0, true
	for ; i < len(data); i++ {
		switch c := data[i]; c {
		case '"':
			if !mayStart {
				return broken
			}
			i = stringEnd(data, i+1)
			if i < 0 || depth == 0 {
				return i
			}
			i, mayStart = i-1, false
		case '{', '[':
			if !mayStart {
				return broken
			}
			depth++
			if depth > maxDepth {
				return tooDeep
			}
		case '}', ']':
			depth, mayStart = depth-1, false
			if depth == 0 {
				return i + 1
			}
		case ' ', '\n', '\r', '\t':
		default:
			mayStart = c == ',' || c == ':'
		}
	}
	return short
}

func wordEnd(data []byte, i int) int {
	switch n := bytes.IndexAny(data[i:], ",]} \t\r\n"); n {
	case -1:
		return short
	case 0:
		return broken
	default:
		return i + n
	}
}

func stringEnd(data []byte, i int) int {
	for ; ; i++ {
		i = text.Find(data, i, '"', '\\')
		if i >= len(data) {
			return short
		}
		switch data[i] {
		case '"':
			return i + 1
		case '\n', '\r':
			return broken
		case '\\':
			if i+1 < len(data) && data[i+1] >= ' ' {
				i++
			}
		}
	}
}

// numberEnd reads a number. It does not say short: what follows a number shows that.
func numberEnd(data []byte, i int) int {
	if data[i] == '-' {
		i++
	}
	if i < len(data) && data[i] == '0' {
		i++
	} else {
		i = digitsEnd(data, i)
	}
	if i >= 0 && i < len(data) && data[i] == '.' {
		i = digitsEnd(data, i+1)
	}
	if i >= 0 && i < len(data) && data[i]|0x20 == 'e' {
		i++
		if i < len(data) && (data[i] == '+' || data[i] == '-') {
			i++
		}
		return digitsEnd(data, i)
	}
	return i
}

func digitsEnd(data []byte, start int) int {
	i := start
	for i < len(data) && data[i]-'0' <= 9 {
		i++
	}
	if i == start {
		return broken
	}
	return i
}

var escapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// appendEscape appends the character that the escape at data[i] stands for.
func appendEscape(dst, data []byte, i int) ([]byte, int) {
	if i+1 < len(data) && escapes[data[i+1]] != 0 {
		return append(dst, escapes[data[i+1]]), i + 2
	}
	const size = len(`\u0000`)
	r := scalar.CodeUnit(data[i:])
	if utf16.IsSurrogate(r) {
		i += size
		r = utf16.DecodeRune(r, scalar.CodeUnit(data[i:]))
		if r == utf8.RuneError {
			return dst, broken
		}
	}
	if r < 0 {
		return dst, broken
	}
	return utf8.AppendRune(dst, r), i + size
}
