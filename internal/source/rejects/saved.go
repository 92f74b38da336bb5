package rejects

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/text"
)

// A rejects file is written as UTF-8, and may have its first heading in a person's
// language. A spreadsheet may then save it in another encoding.

// Encoding returns that of r's text, and whether the text itself declares it: by a byte
// order mark, or by how it spells one of the headings that stand for record.ErrorField.
// Otherwise it is the named one, or UTF-8 for a rejects file that starts as such.
func Encoding(r *bufio.Reader, named string, headings []string) (name string, declared bool) {
	if marked, size := text.Marked(r); size > 0 {
		return marked, true
	}
	for _, heading := range headings {
		for _, name := range append([]string{""}, text.Legacy...) {
			encoding, _ := text.Encoding(name) // a known one
			if spelled, err := encoding.NewEncoder().String(heading); err == nil && headingSize(r, spelled) > 0 {
				return name, true
			}
		}
	}
	if head, _ := r.Peek(HeadSize); !Starts(head) { // a failure shows again on reading
		return named, false
	}
	head, _ := r.Peek(r.Size())
	if utf8.Valid(head[:bytes.LastIndexAny(head, "\r\n")+1]) {
		return "", false
	}
	return named, false
}

// WithErrorField returns the text of r, with record.ErrorField in place of one of
// the headings if it starts with that.
func WithErrorField(r io.Reader, headings []string) io.Reader {
	if len(headings) == 0 {
		return r
	}
	buffered := bufio.NewReader(r)
	for _, heading := range headings {
		if size := headingSize(buffered, heading); size > 0 {
			_, _ = buffered.Discard(size) // already buffered
			return io.MultiReader(strings.NewReader(record.ErrorField), buffered)
		}
	}
	return buffered
}

// headingSize returns how many bytes of r are the heading and any quotes around it, or 0.
func headingSize(r *bufio.Reader, heading string) int {
	for _, cell := range []string{heading, `"` + heading + `"`} {
		head, _ := r.Peek(len(cell) + 1) // a failure shows again on reading
		if rest, ok := bytes.CutPrefix(head, []byte(cell)); ok && bytes.ContainsAny(rest, ",;|\t") {
			return len(cell)
		}
	}
	return 0
}
