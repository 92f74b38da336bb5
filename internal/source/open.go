package source

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/csv"
	"github.com/pgpour/pgpour/internal/source/json"
	"github.com/pgpour/pgpour/internal/source/parquet"
	"github.com/pgpour/pgpour/internal/source/rejects"
	"github.com/pgpour/pgpour/internal/source/temp"
	"github.com/pgpour/pgpour/internal/source/text"
)

// A file is an input or a member of an archive, with all that was opened to
// get at its records.
type file struct {
	ctx      context.Context
	cancel   context.CancelFunc
	opts     Options
	header   record.Header
	name     string // in lower case, less the extensions of the layers taken off
	unframed bool   // only a last line end can show it whole; a pipe has an exit code too, so it needs one only to delete
	layers   int    // of compression and archives
	records  record.Reader
	closers  []func() error
}

func (in *byteInput) Open(ctx context.Context, opts Options, index int) (record.Reader, error) {
	reader, err := openFile(ctx, opts, record.Header{Input: index, File: in.name}, 0, func(ctx context.Context) (io.ReadCloser, error) {
		return in.openRaw(ctx, &in.position)
	})
	if e, ok := errors.AsType[*report.Error](err); ok && e.Code == report.EmptyInput && opts.AllowEmpty {
		in.blank.Store(true)
		return blankReader{}, nil
	}
	return reader, err
}

// A blankReader is that of a file with not even a header.
type blankReader struct{}

func (blankReader) Next() (*record.Record, error) { return nil, io.EOF }
func (blankReader) Close() error                  { return nil }

// WasBlank reports whether an input was found to have not even a header, which the options allowed.
func WasBlank(in Input) bool {
	b, ok := in.(*byteInput)
	return ok && b.blank.Load()
}

func openFile(ctx context.Context, opts Options, header record.Header, layers int, open func(context.Context) (io.ReadCloser, error)) (record.Reader, error) {
	f := &file{opts: opts, header: header, name: strings.ToLower(header.File), layers: layers}
	f.opts.Format = strings.ToLower(opts.Format)
	f.ctx, f.cancel = context.WithCancel(ctx)
	r, err := open(f.ctx)
	if err == nil {
		raw, _ := r.(*rawReader)
		f.closers, f.unframed = append(f.closers, r.Close), raw != nil && raw.in.unframed.Load() && (!raw.in.once || opts.Deletes())
		f.records, err = f.recognise(r)
	}
	if err != nil {
		_ = f.Close() // the first error is the one to tell
		return nil, failure(header.File, err)
	}
	f.closers = append(f.closers, f.records.Close)
	if _, isArchive := f.records.(*archiveReader); !isArchive {
		f.records = withFields(f.records, opts, directoryFields(header.File, opts))
	}
	return f, nil
}

func (f *file) Next() (*record.Record, error) {
	rec, err := f.records.Next()
	if err != nil && err != io.EOF { //nolint:errorlint // a wrapped EOF is a failure
		return nil, failure(f.header.File, err)
	}
	return rec, err
}

func (f *file) Close() error {
	f.cancel()
	var err error
	for _, closer := range slices.Backward(f.closers) {
		err = errors.Join(err, closer())
	}
	f.closers = nil
	return err
}

// recognise returns the records of r, going by its first bytes.
func (f *file) recognise(r io.Reader) (record.Reader, error) {
	buffered := bufio.NewReader(&stickyReader{r: r})
	head, err := buffered.Peek(rejects.HeadSize)
	if len(head) == 0 && err == io.EOF { //nolint:errorlint // as above
		return nil, report.Failuref("the input is empty").Because(report.EmptyInput)
	}
	if c := compressionOf(head); c != nil {
		return f.decompress(c, buffered)
	}
	isZip := startsZip(head)
	isParquet := bytes.HasPrefix(head, []byte("PAR1")) && (isBinary(head) || f.opts.Format == "parquet")
	if !isZip && !isParquet {
		if err := unsupported(head); err != nil {
			return nil, err
		}
		return f.openText(buffered)
	}
	whole, err := f.whole(r, buffered)
	switch {
	case err != nil:
		return nil, err
	case isZip:
		return f.openZip(whole)
	case f.opts.Format != "" && f.opts.Format != "parquet":
		return nil, f.notFormat("a Parquet file")
	}
	return parquet.NewReader(whole, f.header, f.opts.uses)
}

func startsZip(head []byte) bool {
	return bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("PK\x05\x06"))
}

func (f *file) notFormat(what string) error {
	return report.Failuref("this is %s, not %s", what, f.opts.Format).Try("leave out --format")
}

func isBinary(head []byte) bool {
	return slices.ContainsFunc(head, func(c byte) bool { return c < ' ' && c != '\t' && c != '\n' && c != '\r' })
}

func unsupported(head []byte) error {
	for _, known := range [...]struct{ magic, what, hint string }{
		{"\xd0\xcf\x11\xe0", "an .xls workbook, or one with a password", "save it as .xlsx without a password, or as CSV"},
		{"\xfd7zXZ\x00", "compressed with xz", "pipe it in, as in xz -dc FILE | pgpour load -"},
		{"\x04\x22\x4d\x18", "compressed with lz4", "pipe it in, as in lz4 -dc FILE | pgpour load -"},
		{"7z\xbc\xaf", "a 7z archive", "unpack it first"},
		{"Obj\x01", "an Avro file", "convert it to Parquet or JSON Lines"},
		{"SQLite format 3\x00", "an SQLite database", "export the table as CSV"},
		{"%PDF-", "a PDF document", "export the data as CSV"},
	} {
		if bytes.HasPrefix(head, []byte(known.magic)) {
			return report.Failuref("this is %s, which cannot be read", known.what).Try("%s", known.hint)
		}
	}
	return nil
}

// whole gives random access to a layer's bytes, copying them to a temporary
// file unless they are a local file's.
func (f *file) whole(layer io.Reader, buffered io.Reader) (*io.SectionReader, error) {
	if raw, ok := layer.(*rawReader); ok && raw.file() != nil {
		return io.NewSectionReader(raw, 0, raw.in.Size()), nil
	}
	copied, err := temp.New()
	if err != nil {
		return nil, fmt.Errorf("make a temporary copy: %w", err)
	}
	f.closers = append(f.closers, copied.Close)
	size, err := io.Copy(copied, buffered)
	return io.NewSectionReader(copied, 0, size), err
}

func (f *file) openText(r *bufio.Reader) (record.Reader, error) {
	encoding, declared := rejects.Encoding(r, f.opts.Encoding, f.opts.ErrorHeadings)
	if o := f.opts.Outline; o != nil {
		o.Encoding, o.Declared = encoding, declared
	}
	decoded, err := text.Decode(r, encoding)
	if err != nil {
		return nil, err
	}
	buf := text.NewBuffer(rejects.WithErrorField(decoded, f.opts.ErrorHeadings))
	buf.Limit = cmp.Or(f.opts.MaxRecord, buf.Limit)
	if rejects.Starts(buf.Peek(rejects.HeadSize)) {
		return rejects.NewReader(buf, f.header, f.opts.PadRows), nil
	}
	format, err := f.textFormat(buf)
	if err != nil {
		return nil, err
	}
	if format != "csv" && format != "tsv" {
		return json.NewReader(buf, f.header, json.Options{Records: f.opts.Records, Lines: format != "json", Known: f.opts.Known})
	}
	if f.unframed && f.layers == 0 {
		buf.NeedLineEnd(report.Failuref("the input ends within a line, so it may have been cut short%s", phrase.When(f.opts.Deletes(), "; nothing was deleted")).
			Try("if it is whole, end it with a line break, or load it from a file"))
	}
	opts := csv.Options{Options: f.opts.table()}
	if format == "tsv" {
		opts.Usual = "\t"
	}
	opts.Dialect, err = f.opts.dialect()
	if err != nil {
		return nil, err
	}
	return csv.NewReader(buf, f.header, opts)
}

// textFormat goes by --format, then the extension, then the first characters.
func (f *file) textFormat(buf *text.Buffer) (string, error) {
	switch f.opts.Format {
	case "":
	case "xlsx", "parquet":
		return "", f.notFormat("text")
	default:
		return f.opts.Format, nil
	}
	start := firstCharacters(buf)
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(start, p) })
	}
	switch ext := strings.TrimPrefix(path.Ext(f.name), "."); {
	case starts("<!doctype", "<html", "<?xml"):
		return "", report.Failuref("this is a web page or XML, which cannot be read").Try("if it is delimited text after all, use --format csv")
	case ext == "tar":
		return "", report.Failuref("this is a tar archive, which cannot be read").Try("unpack it, and load the directory")
	case ext == "csv", ext == "tsv", ext == "json", ext == "jsonl", ext == "ndjson":
		return ext, nil
	case f.opts.Delimiter == "" && (f.opts.Records != "" || starts(`{"`, "{}", "[{", "[]", "[[", "\x1e{")):
		return "json", nil
	case ext == "xlsx", ext == "parquet", ext == "zip":
		return "", report.Failuref("this is not the .%s file that its name says", ext).Try("if it is delimited text, use --format csv")
	}
	return "csv", nil
}

// firstCharacters returns the start of the text, in lower case and without white space.
func firstCharacters(buf *text.Buffer) string {
	const enough, farthest = len("<!doctype"), 4 << 10
	var start []byte
	for i := 0; len(start) < enough && i < farthest && i < len(buf.Peek(i+1)); i++ {
		if c := buf.Bytes()[i]; !strings.ContainsRune(" \t\r\n", rune(c)) {
			start = append(start, c)
		}
	}
	return string(bytes.ToLower(start))
}

// A stickyReader repeats its first error, which bufio's Peek would swallow.
type stickyReader struct {
	r   io.Reader
	err error
}

func (s *stickyReader) Read(p []byte) (n int, _ error) {
	if s.err == nil {
		n, s.err = s.r.Read(p)
	}
	return n, s.err
}
