package csv

import (
	"bytes"
	"cmp"
	"io"
	"unicode/utf8"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/table"
	"github.com/pgpour/pgpour/internal/source/text"
)

// Options say what is known of a file beforehand.
type Options struct {
	table.Options
	// Dialect's delimiter is recognised if it is empty, and its spaces always.
	Dialect Dialect
	// Usual is the delimiter of a file that shows none. The default is a comma.
	Usual string
}

// NewReader returns the records of the delimited text in buf.
func NewReader(buf *text.Buffer, header record.Header, opts Options) (record.Reader, error) {
	declared := readSepLine(buf)
	opts.Dialect.Delimiter, header.SepLine = cmp.Or(opts.Dialect.Delimiter, declared), declared != ""
	if err := skipLines(buf, opts.SkipRows); err != nil {
		return nil, err
	}
	dialect, err := detect(buf, opts)
	if err != nil {
		return nil, err
	}
	if o := opts.Outline; o != nil {
		o.Delimiter, o.SepLine = dialect.Delimiter, header.SepLine
	}
	header.Delimiter, _ = utf8.DecodeRuneInString(dialect.Delimiter)
	return table.NewReader(NewScanner(buf, dialect), header, opts.Options)
}

// readSepLine reads the "sep=;" line that tells Excel the delimiter, if there is one.
func readSepLine(buf *text.Buffer) string {
	const prefix = "sep="
	if head := bytes.TrimPrefix(buf.Peek(len(prefix)+1), []byte(`"`)); len(head) < len(prefix) || !bytes.EqualFold(head[:len(prefix)], []byte(prefix)) {
		return ""
	}
	line, size, err := buf.PeekLine()
	if err != nil {
		return "" // the scanner meets the error too
	}
	rest := bytes.ReplaceAll(line, []byte(`"`), nil)[len(prefix):]
	_, n := utf8.DecodeRune(rest)
	delimiter := string(rest[:n])
	if n == 0 || len(bytes.Trim(rest, delimiter+" ")) > 0 {
		return ""
	}
	buf.Advance(size)
	return delimiter
}

// skipLines passes over lines without parsing them, so a stray quote does no harm.
func skipLines(buf *text.Buffer, lines *int) error {
	for lines != nil && buf.Line <= int64(*lines) {
		_, size, err := buf.PeekLine()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
			break
		} else if err != nil {
			return err
		}
		buf.Advance(size)
	}
	return nil
}
