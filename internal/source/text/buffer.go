// Package text gives the parsers a window of valid UTF-8 over an input's
// bytes, so that each byte is decoded and checked once.
package text

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/pgpour/pgpour/internal/report"
)

// MaxRecord is the size of the largest record, in bytes.
const MaxRecord = 256 << 20

// BOM is the byte order mark, in UTF-8.
const BOM = "\uFEFF"

// ErrTooLong is the cause of the error for a record above the limit.
var ErrTooLong = errors.New("the record is larger than the limit")

// TooLong returns the error for a record above a limit, in bytes.
func TooLong(limit int) *report.Error {
	return &report.Error{Message: fmt.Sprintf("%v of %d MiB", ErrTooLong, limit>>20), Code: report.LongRecord, Err: ErrTooLong}
}

// A Buffer holds the text that has been read but not yet parsed. That text
// never ends inside a character, or between the halves of a CRLF.
type Buffer struct {
	// Line is the line on which Bytes starts. Parsers keep it up to date.
	Line int64
	// Hint is what to try when the bytes are not text.
	Hint string
	// Limit is the size of the largest record; by default MaxRecord.
	Limit int

	r                 io.Reader
	buf               []byte
	start, valid, end int // buf[valid:end] is held back
	err               error

	last byte  // that was read
	cut  error // as NeedLineEnd says
}

// NewBuffer returns a buffer over r, which must hold UTF-8.
func NewBuffer(r io.Reader) *Buffer {
	const hint = "name the file's encoding with --encoding, such as --encoding windows-1252"
	return &Buffer{Line: 1, Hint: hint, Limit: MaxRecord, r: r, buf: make([]byte, 64<<10)}
}

// Bytes returns the unparsed text. It is valid until the next Fill or Peek.
func (b *Buffer) Bytes() []byte { return b.buf[b.start:b.valid] }

// Skip drops n bytes, leaving Line to the caller.
func (b *Buffer) Skip(n int) { b.start += n }

// Advance drops n bytes and counts their line ends.
func (b *Buffer) Advance(n int) {
	b.Line += Lines(b.Bytes()[:n])
	b.start += n
}

// Ended reports whether Bytes is all that is left of a complete input.
func (b *Buffer) Ended() bool { return b.err == io.EOF } //nolint:errorlint // a wrapped EOF is a failure

// Peek returns Bytes, after reading until there are n or reading stops.
func (b *Buffer) Peek(n int) []byte {
	for b.valid-b.start < n && b.Fill() == nil {
	}
	return b.Bytes()
}

// Fill reads more. It returns nil if Bytes grew or Ended became true, and
// after that io.EOF, or the failure that follows the last of Bytes.
func (b *Buffer) Fill() error {
	had := b.valid - b.start
	if b.err == nil && b.end-b.start > b.Limit+len("\r\n") {
		return TooLong(b.Limit).At("", b.Line)
	}
	if b.err != nil {
		return b.failure()
	}
	b.makeRoom()
	// A parser starts a record again after each Fill. Doubling keeps that linear.
	want := had + 1
	if had > 4<<10 {
		want = 2 * had
	}
	for b.valid < want && b.end < len(b.buf) && b.err == nil {
		var n int
		n, b.err = b.r.Read(b.buf[b.end:min(len(b.buf), b.end+max(want, 128<<10))])
		b.end += n
		if n > 0 {
			b.last = b.buf[b.end-1]
		}
		b.checkLineEnd()
		b.validate()
	}
	return nil
}

// NeedLineEnd has the text fail with err in place of a last line that has no end.
func (b *Buffer) NeedLineEnd(err error) {
	b.cut = err
	b.checkLineEnd()
}

func (b *Buffer) checkLineEnd() {
	if b.Ended() && b.cut != nil && b.last != '\n' && b.last != '\r' {
		b.err = b.cut
	}
}

func (b *Buffer) makeRoom() {
	pending := b.buf[b.start:b.end]
	if len(pending) > len(b.buf)/2 && len(b.buf) <= b.Limit {
		size := 4 * len(b.buf)
		if size >= b.Limit {
			size = b.Limit + 2*utf8.UTFMax
		}
		b.buf = make([]byte, size)
	}
	b.start, b.valid, b.end = 0, b.valid-b.start, copy(b.buf, pending)
}

func (b *Buffer) validate() {
	fresh := b.buf[b.valid:b.end]
	if !b.Ended() {
		fresh = withoutPartialRune(fresh)
	}
	if !utf8.Valid(fresh) {
		good := validPrefix(fresh)
		b.err = fmt.Errorf("%w UTF-8: it has the byte 0x%02X", errEncoding, fresh[good])
		fresh = fresh[:good]
	}
	if b.err == nil {
		fresh = bytes.TrimSuffix(fresh, []byte("\r"))
	}
	b.valid += len(fresh)
}

func withoutPartialRune(p []byte) []byte {
	for i := len(p) - 1; i >= max(0, len(p)-utf8.UTFMax); i-- {
		if utf8.RuneStart(p[i]) {
			if utf8.FullRune(p[i:]) {
				break
			}
			return p[:i]
		}
	}
	return p
}

func validPrefix(p []byte) int {
	n := 0
	for {
		r, size := utf8.DecodeRune(p[n:])
		if r == utf8.RuneError && size <= 1 {
			return n
		}
		n += size
	}
}

func (b *Buffer) failure() error {
	if b.Ended() {
		return io.EOF
	}
	err := &report.Error{Message: b.err.Error(), Err: b.err}
	if known, ok := errors.AsType[*report.Error](b.err); ok {
		*err = *known
	}
	if errors.Is(err, errEncoding) {
		const around = 40
		err.Hint, err.Code = b.Hint, report.InvalidEncoding
		err.Examples = []string{string(b.buf[max(b.start, b.valid-around):b.valid]), string(b.buf[b.valid:min(b.end, b.valid+around)])}
	}
	err.Line = b.Line + Lines(b.Bytes())
	return err
}

// PeekLine returns the first line of Bytes without its end, and its size with
// it. After the last line it returns io.EOF.
func (b *Buffer) PeekLine() (line []byte, size int, err error) {
	for {
		data := b.Bytes()
		if i := bytes.IndexAny(data, "\r\n"); i >= 0 {
			return data[:i], i + LineEnd(data[i:]), nil
		}
		if b.Ended() && len(data) > 0 {
			return data, len(data), nil
		}
		if err := b.Fill(); err != nil {
			return nil, 0, err
		}
	}
}

// LineEnd returns the size of the line end that p starts with.
func LineEnd(p []byte) int {
	if p[0] == '\r' && len(p) > 1 && p[1] == '\n' {
		return 2
	}
	return 1
}

// Lines counts the line ends in p: LF, CRLF and CR.
func Lines(p []byte) int64 {
	n := bytes.Count(p, []byte("\n"))
	if bytes.IndexByte(p, '\r') >= 0 {
		n += bytes.Count(p, []byte("\r")) - bytes.Count(p, []byte("\r\n"))
	}
	return int64(n)
}
