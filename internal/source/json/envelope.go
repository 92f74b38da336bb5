package json

import (
	"bytes"
	"io"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/scalar"
)

// refuseEnvelope returns an error if the first record is plainly a document
// with the records under a key.
func (r *Reader) refuseEnvelope(opts Options) error {
	rec := r.first
	for i, v := range rec.Values {
		name := rec.Header.Fields[i]
		if v.Kind != record.JSON || opts.Known != nil && opts.Known(name) {
			continue
		}
		below, keys := findObjects(v.Data)
		if keys == nil {
			continue
		}
		outer := countKnown(rec.Header.Fields, opts.Known)
		if opts.Known == nil && !opts.Lines && r.endsAfterFirst() || countKnown(keys, opts.Known) > outer && (outer == 0 || r.endsAfterFirst()) {
			path := "$" + step(name) + below
			return report.Failuref("this is a document with its records under %s", path).At(r.header.File, rec.Line).
				Try("use --records '%s', or --records '$' to load the document as one row", path)
		}
	}
	return nil
}

// endsAfterFirst reports whether nothing follows the first record, which it
// first copies out of the buffer.
func (r *Reader) endsAfterFirst() bool {
	r.first.SetContent(r.first.AppendContent(nil))
	_, err := r.peek()
	return err == io.EOF //nolint:errorlint // a wrapped EOF is a failure
}

// findObjects returns the path of the first array of objects that value is or
// has under its keys, and the keys of that array's first object.
func findObjects(value []byte) (path string, keys []string) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(value))
	for {
		token, err := dec.ReadToken()
		if err != nil {
			return "", nil
		}
		if token.Kind() != '[' {
			continue
		}
		if dec.PeekKind() == '{' {
			break
		}
		for dec.PeekKind() != ']' && dec.SkipValue() == nil {
		}
	}
	for name := range dec.StackPointer().Tokens() {
		path += step(name)
	}
	_, _ = dec.ReadToken() // the value is valid, so nothing here fails
	for dec.PeekKind() == '"' {
		key, _ := dec.ReadToken()
		keys = append(keys, key.String())
		_ = dec.SkipValue()
	}
	return path, keys
}

func step(name string) string {
	if plain, _ := regexp.MatchString(`^[A-Za-z_]\w*$`, name); plain {
		return "." + name
	}
	return "[" + strings.ReplaceAll(string(scalar.AppendString(nil, name)), "'", `\u0027`) + "]"
}

func countKnown(names []string, known func(string) bool) int {
	n := 0
	for _, name := range names {
		if known != nil && known(name) {
			n++
		}
	}
	return n
}
