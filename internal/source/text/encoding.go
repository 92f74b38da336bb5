package text

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pgpour/pgpour/internal/report"
)

var errEncoding = errors.New("the text is not valid")

// Encoding returns the encoding of that name, which is UTF-8 for "".
func Encoding(name string) (encoding.Encoding, error) {
	if name == "" {
		return unicode.UTF8, nil
	}
	for _, spelling := range []string{name, strings.ReplaceAll(name, "-", "")} {
		if e, err := htmlindex.Get(spelling); err == nil {
			return e, nil
		}
		if e, err := ianaindex.IANA.Encoding(spelling); err == nil && e != nil {
			return e, nil
		}
	}
	return nil, report.Usagef("unknown encoding %q", name).
		Try("--encoding takes names such as windows-1252, iso-8859-15, cp850, shift_jis and utf-16le")
}

// Legacy are the encodings in which spreadsheets save Western languages, the most common first.
var Legacy = []string{"windows-1252", "macintosh", "cp850"}

// Marked returns the encoding that r's byte order mark stands for, and the size of
// that mark, which is 0 if it has none.
func Marked(r *bufio.Reader) (name string, size int) {
	head, _ := r.Peek(len(BOM)) // a failure shows again on reading
	for _, m := range [...]struct{ mark, name string }{{BOM, ""}, {"\xff\xfe", "UTF-16LE"}, {"\xfe\xff", "UTF-16BE"}} {
		if bytes.HasPrefix(head, []byte(m.mark)) {
			return m.name, len(m.mark)
		}
	}
	return "", 0
}

// Decode returns r's text as UTF-8, without its byte order mark. A mark
// overrules the named encoding.
func Decode(r *bufio.Reader, name string) (io.Reader, error) {
	if marked, size := Marked(r); size > 0 {
		_, _ = r.Discard(size) // already buffered
		name = marked
	}
	e, err := Encoding(name)
	if err != nil || e == unicode.UTF8 {
		return r, err
	}
	genuine, _ := e.NewEncoder().Bytes([]byte(replacement)) // most encodings have no such character
	return transform.NewReader(r, strict{e.NewDecoder(), name, genuine}), nil
}

const replacement = "\uFFFD"

// A strict decoder fails where those of x/text put U+FFFD for invalid bytes.
type strict struct {
	transform.Transformer
	name    string
	genuine []byte // how the encoding writes U+FFFD itself
}

func (s strict) Transform(dst, src []byte, atEOF bool) (int, int, error) {
	nDst, nSrc, err := s.Transformer.Transform(dst, src, atEOF)
	first := bytes.Index(dst[:nDst], []byte(replacement))
	if first < 0 || len(s.genuine) > 0 && bytes.Count(dst[:nDst], []byte(replacement)) <= bytes.Count(src[:nSrc], s.genuine) {
		return nDst, nSrc, err
	}
	return first, nSrc, fmt.Errorf("%w %s", errEncoding, s.name)
}
