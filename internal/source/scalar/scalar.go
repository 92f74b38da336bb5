// Package scalar writes typed values in the forms that record.Kind describes.
package scalar

import (
	"bytes"
	"encoding/hex"
	"math"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pgpour/pgpour/internal/record"
)

// AppendFloat appends the shortest Number that reads back as f.
func AppendFloat(dst []byte, f float64, bits int) []byte {
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size != 0 && (size < 1e-20 || size >= 1e21):
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bits)
}

// AppendTime appends t as a Date, Time, Timestamp or TimestampTZ, to the
// nearest microsecond. A year before 1 ends in " BC", as in PostgreSQL.
func AppendTime(dst []byte, t time.Time, kind record.Kind) []byte {
	if t.Nanosecond()%1000 != 0 {
		t = t.Round(time.Microsecond)
	}
	year, month, day := t.Date()
	if kind != record.Time {
		dst = appendPadded(dst, max(year, 1-year), 1000)
		dst = appendPadded(append(dst, '-'), int(month), 10)
		dst = appendPadded(append(dst, '-'), day, 10)
	}
	if kind == record.Timestamp || kind == record.TimestampTZ {
		dst = append(dst, ' ')
	}
	if kind != record.Date {
		hour, minute, second := t.Clock()
		dst = AppendClock(dst, int64(hour*3600+minute*60+second)*1e6+int64(t.Nanosecond()/1000))
	}
	if kind == record.TimestampTZ {
		dst = appendOffset(dst, t)
	}
	if year < 1 && kind != record.Time {
		dst = append(dst, " BC"...)
	}
	return dst
}

func appendOffset(dst []byte, t time.Time) []byte {
	switch _, offset := t.Zone(); {
	case offset == 0:
		return append(dst, "+00:00"...)
	case offset%60 != 0:
		return t.AppendFormat(dst, "-07:00:00")
	}
	return t.AppendFormat(dst, "-07:00")
}

// AppendClock appends a duration in microseconds as hours, minutes and seconds.
func AppendClock(dst []byte, micros int64) []byte {
	if micros < 0 {
		dst, micros = append(dst, '-'), -micros
	}
	dst = appendPadded(dst, int(micros/3600e6), 10)
	dst = appendPadded(append(dst, ':'), int(micros/60e6%60), 10)
	dst = appendPadded(append(dst, ':'), int(micros/1e6%60), 10)
	if micros%1e6 != 0 {
		dst = appendPadded(append(dst, '.'), int(micros%1e6), 1e5)
		for dst[len(dst)-1] == '0' {
			dst = dst[:len(dst)-1]
		}
	}
	return dst
}

// appendPadded appends n with at least as many digits as the power of ten has.
func appendPadded(dst []byte, n, power int) []byte {
	for ; power > 1 && n < power; power /= 10 {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, int64(n), 10)
}

// AppendJSON appends v as JSON. What JSON has no type for becomes a string
// that PostgreSQL reads as the same value.
func AppendJSON(dst []byte, v record.Value) []byte {
	switch v.Kind {
	case record.Absent, record.Null, record.Blank:
		return append(dst, "null"...)
	case record.Bytes:
		return append(hex.AppendEncode(append(dst, `"\\x`...), v.Data), '"')
	case record.Bool:
		return append(dst, v.Data...)
	case record.JSON:
		start := len(dst)
		dst = append(dst, v.Data...)
		for i, c := range v.Data {
			if c == '\n' || c == '\r' { // only ever between tokens
				dst[start+i] = ' '
			}
		}
		return dst
	case record.Number:
		if jsontext.Value(v.Data).IsValid() {
			return append(dst, v.Data...)
		}
	default:
	}
	return AppendString(dst, v.Data)
}

// AppendString appends UTF-8 text as a JSON string.
func AppendString[Text ~string | ~[]byte](dst []byte, s Text) []byte {
	dst, _ = jsontext.AppendQuote(dst, s) // fails only for invalid UTF-8
	return dst
}

// AppendFromJSON appends the value that a JSON text stands for, and returns
// its kind. It reports false if the text is not JSON.
func AppendFromJSON(dst, text []byte) ([]byte, record.Kind, bool) {
	v := jsontext.Value(text)
	if !v.IsValid() {
		return dst, record.Absent, false
	}
	text, kind := bytes.TrimSpace(text), record.JSON
	switch v.Kind() {
	case 'n':
		return dst, record.Null, true
	case '"':
		dst, err := jsontext.AppendUnquote(dst, text)
		return dst, record.String, err == nil
	case 't', 'f':
		kind = record.Bool
	case '0':
		kind = record.Number
	default:
	}
	return append(dst, text...), kind, true
}

// AppendUUID appends 16 bytes in the usual form of a UUID.
func AppendUUID(dst, id []byte) []byte {
	for _, group := range [...][]byte{id[:4], id[4:6], id[6:8], id[8:10]} {
		dst = append(hex.AppendEncode(dst, group), '-')
	}
	return hex.AppendEncode(dst, id[10:])
}

// Lenient reads JSON as the server does, repeated names and all. It leaves half a
// surrogate pair for whoever uses the value to refuse.
var Lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// CodeUnit returns the value of the \uXXXX that data starts with, or -1.
func CodeUnit(data []byte) rune {
	if len(data) < 6 || data[0] != '\\' || data[1] != 'u' {
		return -1
	}
	var r rune
	for _, c := range data[2:6] {
		switch {
		case c-'0' <= 9:
			r = r<<4 | rune(c-'0')
		case (c|0x20)-'a' <= 5:
			r = r<<4 | rune((c|0x20)-'a'+10)
		default:
			return -1
		}
	}
	return r
}
