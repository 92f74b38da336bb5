package submission

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/text"
)

// accentedCells returns the bytes of the cells around one that is not valid in the
// file's encoding, and whether they are text at all.
func accentedCells(e *report.Error) (cells []string, isText bool) {
	before, after := e.Examples[0], e.Examples[1]+"\n"
	line := before[strings.LastIndexAny(before, "\r\n")+1:] + after[:strings.IndexAny(after, "\r\n")]
	all := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(",;|\t\"", r) })
	return slices.DeleteFunc(all, utf8.ValidString), !strings.ContainsFunc(line, func(r rune) bool { return r < ' ' && r != '\t' })
}

// decodings returns what each of text.Legacy makes of some bytes.
func decodings(raw string) (all []string) {
	for _, name := range text.Legacy {
		e, _ := text.Encoding(name) // a known one
		decoded, _ := e.NewDecoder().String(raw)
		all = append(all, decoded)
	}
	return all
}

// encodingOfLabels returns the one of text.Legacy in which a cell is a label or an alias
// of a field, accents and all, or "" if there is none or there are several.
func encodingOfLabels(cells []string, fields dataset.Fields) string {
	var found []string
	for _, cell := range cells {
		for i, decoded := range decodings(cell) {
			label, _ := cutNotation(strings.TrimSpace(decoded))
			if slices.ContainsFunc(fields, func(f *dataset.Field) bool { return slices.Contains(f.Spellings(), label) }) {
				found = append(found, text.Legacy[i])
			}
		}
	}
	if len(slices.Compact(found)) != 1 {
		return ""
	}
	return found[0]
}

// A legacy encoding of Western languages reads any bytes, and so makes Ã© of an é that was pasted in as UTF-8.
// The zero value is no such encoding.
type legacy struct {
	encoding.Encoding
	lead []byte // what it makes of the first byte of an accented letter in UTF-8
}

func legacyNamed(name string) legacy {
	e, err := text.Encoding(name)
	if err != nil {
		return legacy{}
	}
	lead, _ := e.NewDecoder().Bytes([]byte("é"[:1]))
	if string(lead) != "Ã" && !slices.Contains(text.Legacy, name) {
		return legacy{}
	}
	return legacy{e, lead}
}

// garbled reports whether a cell that was read in the encoding was written in UTF-8.
func (l legacy) garbled(cell []byte) bool {
	if l.Encoding == nil || !bytes.Contains(cell, l.lead) {
		return false
	}
	raw, err := l.NewEncoder().Bytes(cell)
	return err == nil && utf8.Valid(raw)
}

// raw returns the bytes of the first of some cells that has accented letters, or "".
func (l legacy) raw(cells []string) string {
	i := slices.IndexFunc(cells, func(cell string) bool { return utf8.RuneCountInString(cell) < len(cell) })
	if l.Encoding == nil || i < 0 {
		return ""
	}
	raw, _ := l.NewEncoder().String(cells[i])
	return raw
}
