package source

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"reflect"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/structs"
)

// An Input is one file, pipe, URL or sequence of Go values.
type Input interface {
	// Name is what messages call the input. It holds no secret.
	Name() string
	// Size is the number of raw bytes, or -1 if that is unknown.
	Size() int64
	// Reopens reports whether Open may be called more than once. For a URL it
	// may turn false at the first Open.
	Reopens() bool
	// Open starts reading, as the load's input number index. The reader's
	// first record is HeaderOnly.
	Open(ctx context.Context, opts Options, index int) (record.Reader, error)
	// Sum returns a hash of the raw bytes, or nil for a pipe or Go
	// values. It costs a pass, unless the input was already read to its end.
	Sum(ctx context.Context) ([]byte, error)
}

// Once is the part of an Input that has no bytes, and can be read only once.
type Once struct{}

// Size returns -1.
func (Once) Size() int64 { return -1 }

// Reopens returns false.
func (Once) Reopens() bool { return false }

// Sum returns nil.
func (Once) Sum(context.Context) ([]byte, error) { return nil, nil }

// Path returns the path of an input that is a local file, or else "".
func Path(in Input) string {
	if b, ok := in.(*byteInput); ok {
		return b.path
	}
	return ""
}

// FromReader returns an input that reads r once, and does not close it. A
// Read that is blocked when the load ends is abandoned.
func FromReader(name string, r io.Reader) Input {
	in := pipeInput(name, func() (io.ReadCloser, error) { return io.NopCloser(r), nil })
	if file, ok := r.(*os.File); ok {
		info, err := file.Stat()
		in.unframed.Store(err != nil || !info.Mode().IsRegular())
	}
	return in
}

// FromStructs returns an input whose records are the structs that seq yields,
// or points to. Exported fields are named by their db tag, else their json
// tag, else as in Go; "-" leaves one out, and omitzero or omitempty makes it
// absent when it is zero. An error from seq stops the load.
func FromStructs[T any](seq iter.Seq2[T, error]) Input {
	return valueInput{name: reflect.TypeFor[T]().String(), open: func(ctx context.Context, h record.Header) (record.Reader, error) {
		return structs.NewReader(ctx, seq, h)
	}}
}

// FromRows returns an input whose records are the slices that seq yields, which
// have a value for each of the names.
func FromRows(names []string, seq iter.Seq2[[]any, error]) Input {
	return valueInput{name: "rows", open: func(ctx context.Context, h record.Header) (record.Reader, error) {
		return structs.NewRowReader(ctx, names, seq, h)
	}}
}

// A valueInput is a sequence of Go values.
type valueInput struct {
	Once
	name string
	open func(context.Context, record.Header) (record.Reader, error)
}

func (in valueInput) Name() string { return in.name }

func (in valueInput) Open(ctx context.Context, _ Options, index int) (record.Reader, error) {
	return in.open(ctx, record.Header{Input: index, File: in.name})
}

// A byteInput is an input whose bytes are in one of the file formats.
type byteInput struct {
	name, path string
	once       bool // it is a pipe
	open       func(context.Context) (io.ReadCloser, error)
	local      *localFile // nil unless it is a regular file

	passedOver           int64 // rows that a stream leaves out
	size, position, rows atomic.Int64
	sum                  atomic.Pointer[[16]byte]
	unstable             atomic.Bool // a server gave no way to tell that it serves the same bytes again
	unframed             atomic.Bool // nothing shows if it is cut short
	blank                atomic.Bool // it has not even a header
}

func fileInput(path string, info fs.FileInfo) *byteInput {
	if !info.Mode().IsRegular() || isDescriptor(path) {
		in := pipeInput(path, func() (io.ReadCloser, error) { return os.Open(path) })
		in.path = path
		return in
	}
	in := &byteInput{name: path, path: path, local: &localFile{path: path}}
	in.open = func(ctx context.Context) (io.ReadCloser, error) {
		r, err := in.local.open(ctx)
		if err != nil {
			return nil, err
		}
		if in.sum.Load() == nil {
			in.size.Store(r.first.Size())
		}
		return r, nil
	}
	in.size.Store(info.Size())
	return in
}

// Local returns the input for the file at path, which is no pattern.
func Local(path string) (Input, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	return fileInput(path, info), nil
}

func pipeInput(name string, open func() (io.ReadCloser, error)) *byteInput {
	in := &byteInput{name: name, once: true}
	in.open = func(ctx context.Context) (io.ReadCloser, error) { return readAhead(ctx, open), nil }
	in.size.Store(-1)
	in.unframed.Store(true)
	return in
}

func (in *byteInput) Name() string  { return in.name }
func (in *byteInput) Size() int64   { return in.size.Load() }
func (in *byteInput) Reopens() bool { return !in.once && !in.unstable.Load() }

func (in *byteInput) Sum(ctx context.Context) ([]byte, error) {
	if in.once {
		return nil, nil
	}
	if sum := in.sum.Load(); sum != nil {
		return sum[:], nil
	}
	raw, err := in.openRaw(ctx, new(atomic.Int64))
	if err != nil {
		return nil, err
	}
	defer raw.Close()
	if _, err := io.Copy(io.Discard, raw); err != nil {
		return nil, failure(in.name, err)
	}
	return in.sum.Load()[:], nil
}

// A rawReader counts and hashes an input's bytes as they are read.
type rawReader struct {
	io.ReadCloser
	ctx      context.Context
	in       *byteInput
	position *atomic.Int64
	hash     xxh3.Hasher
}

func (in *byteInput) openRaw(ctx context.Context, position *atomic.Int64) (*rawReader, error) {
	r, err := in.open(ctx)
	if err != nil {
		return nil, failure(in.name, err)
	}
	position.Store(0)
	return &rawReader{ReadCloser: r, ctx: ctx, in: in, position: position}, nil
}

func (r *rawReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := r.ReadCloser.Read(p)
	r.position.Add(int64(n))
	_, _ = r.hash.Write(p[:n]) // never fails
	if err == io.EOF {
		sum := r.hash.Sum128().Bytes()
		r.in.sum.Store(&sum)
		if r.in.local != nil {
			r.in.size.Store(r.position.Load()) // less a line that is still being written
		}
	}
	return n, err
}

// ReadAt needs the input to be a local file. It counts towards the position,
// but not towards the sum.
func (r *rawReader) ReadAt(p []byte, offset int64) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := r.file().ReadAt(p, offset)
	r.position.Store(min(r.position.Load()+int64(n), r.in.Size()))
	return n, err
}

func (r *rawReader) file() *localReader {
	f, _ := r.ReadCloser.(*localReader)
	return f
}

// failure makes err an error that names the input.
func failure(name string, err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	if known, ok := errors.AsType[*report.Error](err); ok {
		if known.File == "" {
			known.File = name
		}
		return known
	}
	cause := err
	if path, ok := errors.AsType[*fs.PathError](err); ok && path.Path == name {
		cause = path.Err
	}
	return &report.Error{Message: cause.Error(), File: name, Err: err}
}
