package source

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// maxLayers bounds compression within compression, which can be endless.
const maxLayers = 3

// skippableFrame is the first of the 16 marks of a frame with no data, with which
// zstd data may start.
const skippableFrame = 0x184d2a50

type compression struct {
	name string
	open func(io.Reader) (io.ReadCloser, error)
}

func compressionOf(head []byte) *compression {
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return &compression{"gzip", func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) }}
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")), len(head) >= 4 && binary.LittleEndian.Uint32(head)&^0xf == skippableFrame:
		return &compression{"zstd", openZstd}
	case len(head) > 4 && string(head[:3]) == "BZh" && (bytes.HasPrefix(head[4:], []byte("1AY&SY")) || head[4] == 0x17):
		return &compression{"bzip2", func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(bzip2.NewReader(r)), nil }}
	}
	return nil
}

func openZstd(r io.Reader) (io.ReadCloser, error) {
	const window = 128 << 20 // what zstd --long takes, and all that zstd -d allows unasked
	d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(window))
	if err != nil {
		return nil, err
	}
	return d.IOReadCloser(), nil
}

func (f *file) decompress(c *compression, r io.Reader) (record.Reader, error) {
	if err := f.descend(); err != nil {
		return nil, err
	}
	switch ext := path.Ext(f.name); {
	case ext == ".tgz":
		f.name += ".tar"
	case slices.Contains([]string{".gz", ".gzip", ".zst", ".zstd", ".bz2"}, ext):
		f.name = strings.TrimSuffix(f.name, ext)
	}
	plain := readAhead(f.ctx, func() (io.ReadCloser, error) {
		unpacked, err := c.open(bufio.NewReaderSize(r, 64<<10))
		return &explained{ReadCloser: unpacked, what: c.name + " data", most: f.opts.MaxUnpacked}, damaged(c.name+" data", err)
	})
	f.closers = append(f.closers, plain.wait)
	return f.recognise(plain)
}

func (f *file) descend() error {
	f.layers++
	if f.layers > maxLayers {
		return report.Failuref("the input has more layers of compression than the limit of %d", maxLayers)
	}
	return nil
}

// An explained reader says in its errors what it was reading, and fails past
// most bytes, unless that is 0.
type explained struct {
	io.ReadCloser
	what       string
	read, most int64
}

func (e *explained) Read(p []byte) (int, error) {
	n, err := e.ReadCloser.Read(p)
	e.read += int64(n)
	if e.most > 0 && e.read > e.most {
		return 0, report.Failuref("the %s unpacks to more than the limit of %d bytes", e.what, e.most).Because(report.UnpacksTooFar)
	}
	if err == io.EOF { //nolint:errorlint // the contract of io.Reader
		return n, err
	}
	return n, damaged(e.what, err)
}

func damaged(what string, err error) error {
	if _, known := errors.AsType[*report.Error](err); err == nil || known {
		return err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return &report.Error{Message: fmt.Sprintf("the %s is cut short", what), Hint: "fetch or copy it again", Err: err}
	}
	if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		return report.Failuref("the zstd data needs a window above the limit of 128 MiB").
			Try("pipe it in, as in zstd -dc --long=31 FILE | pgpour load -")
	}
	return &report.Error{
		Message: fmt.Sprintf("the %s cannot be read to its end: %v", what, err), Err: err,
		Hint: "fetch or copy it again; damage may show only after the rows that it spoils, so check those that were loaded, or use --atomic",
	}
}

// Unpacked returns an input of the bytes that a compressed local file holds, or nil for
// any other input. Its size is not known, and is given as the greatest.
func Unpacked(in Input) Input {
	b, ok := in.(*byteInput)
	if !ok || b.local == nil || b.local.compression == nil {
		return nil
	}
	plain := &byteInput{name: b.name, open: func(ctx context.Context) (io.ReadCloser, error) {
		packed, err := b.open(ctx)
		if err != nil {
			return nil, err
		}
		r, err := b.local.compression.open(bufio.NewReader(packed))
		if err != nil {
			return nil, errors.Join(err, packed.Close())
		}
		return unpacking{r, packed}, nil
	}}
	plain.size.Store(math.MaxInt64)
	return plain
}

type unpacking struct {
	io.ReadCloser
	packed io.Closer
}

func (u unpacking) Close() error { return errors.Join(u.ReadCloser.Close(), u.packed.Close()) }
