package convert

import (
	"bytes"
	"encoding/hex"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// modHeader is what PostgreSQL adds to a length or precision in a type modifier.
const modHeader = 4

func (e *Encoder) text(dst []byte, v record.Value) ([]byte, error) {
	text := v.Data
	if bytes.IndexByte(text, 0) >= 0 {
		return dst, nulError(text)
	}
	width, padded := int(e.typ.Mod)-modHeader, e.typ.OID == pgtype.BPCharOID
	if width < 0 || len(text) <= width && !padded {
		return append(dst, text...), nil
	}
	length := utf8.RuneCount(text)
	if excess := length - width; excess > 0 {
		if len(text)-len(bytes.TrimRight(text, " ")) < excess {
			return dst, report.BadRowf("%s has %d characters, too long for %s", report.Quote(text), length, e.typ.SQL).
				Try("shorten the value or widen the column")
		}
		text = text[:len(text)-excess]
	}
	dst = append(dst, text...)
	for ; padded && length < width; length++ {
		dst = append(dst, ' ')
	}
	return dst, nil
}

func (e *Encoder) enum(dst []byte, v record.Value) ([]byte, error) {
	if e.labels[string(v.Data)] {
		return append(dst, v.Data...), nil
	}
	const most = 12
	labels := strings.Join(e.typ.Labels[:min(len(e.typ.Labels), most)], ", ")
	if len(e.typ.Labels) > most {
		labels += ", …"
	}
	return dst, e.invalid(v.Data).Try("use one of: %s", labels)
}

// truths lists the spellings of booleans, with the length to which each may be cut.
var truths = [...]struct {
	word     string
	shortest int
	value    byte
}{{"true", 1, 1}, {"false", 1, 0}, {"1", 1, 1}, {"0", 1, 0}, {"yes", 1, 1}, {"no", 1, 0}, {"on", 2, 1}, {"off", 2, 0}}

// serversTruth reads a boolean as PostgreSQL does.
func serversTruth(text []byte) (value byte, ok bool) {
	for _, t := range truths {
		if len(text) >= t.shortest && len(text) <= len(t.word) && isWord(text, t.word[:len(text)]) {
			return t.value, true
		}
	}
	return 0, false
}

func (e *Encoder) boolean(dst []byte, v record.Value) ([]byte, error) {
	text := trimSpace(v.Data)
	if value, ok := serversTruth(text); ok {
		return append(dst, value), nil
	}
	switch truth, ok := findTruthWord(text); {
	case !ok:
		return dst, e.invalid(v.Data)
	case truth:
		return append(dst, 1), nil
	}
	return append(dst, 0), nil
}

func (e *Encoder) bytea(dst []byte, v record.Value) ([]byte, error) {
	if digits, ok := bytes.CutPrefix(v.Data, []byte(`\x`)); ok {
		if out, err := hex.AppendDecode(dst, digits); err == nil {
			return out, nil
		}
	}
	if bytes.ContainsAny(v.Data, "\\\x00") {
		return pending(dst, v.Data)
	}
	return append(dst, v.Data...), nil
}

func (e *Encoder) uuid(dst []byte, v record.Value) ([]byte, error) {
	text := trimSpace(v.Data)
	if id, ok := parseUUID(text); ok {
		return append(dst, id[:]...), nil
	}
	if len(text) < 32 {
		return dst, e.invalid(v.Data)
	}
	return pending(dst, text)
}

// parseUUID reads 32 hexadecimal digits, with all of the usual hyphens or none.
func parseUUID(text []byte) (id [16]byte, ok bool) {
	var digits [32]byte
	if len(text) == 36 && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-' {
		copy(digits[:], text[:8])
		copy(digits[8:], text[9:13])
		copy(digits[12:], text[14:18])
		copy(digits[16:], text[19:23])
		copy(digits[20:], text[24:])
		text = digits[:]
	}
	if len(text) != len(digits) {
		return id, false
	}
	_, err := hex.Decode(id[:], text)
	return id, err == nil
}
