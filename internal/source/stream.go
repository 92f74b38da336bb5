package source

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/spool"
)

// A Stream yields the records of several inputs in order, and can return to
// a place that was marked. Only BytesRead and Size may be called concurrently.
type Stream struct {
	ctx    context.Context
	inputs []Input
	opts   Options

	at     place
	reader record.Reader    // of the current input, once it is open
	spools map[int]*spooled // of the inputs that do not reopen
	marks  []*Mark

	err      error // the first fatal error, which every pass meets at failedAt
	failedAt place

	finished atomic.Int64 // raw bytes of the inputs before the current one
	current  atomic.Pointer[byteInput]
}

// A place is the gap before one record of one input.
type place struct {
	input  int
	record int64
}

// A Mark is a place in a Stream.
type Mark struct {
	at       place
	spooled  spool.Offset
	finished int64
}

// NewStream returns a stream over inputs, each of which is opened when its
// turn comes. Reading stops when ctx ends.
func NewStream(ctx context.Context, inputs []Input, opts Options) *Stream {
	return &Stream{ctx: ctx, inputs: inputs, opts: opts, spools: make(map[int]*spooled)}
}

// Next returns the next record, or io.EOF after the last one of the last
// input. The record is valid until the following call of Next or Rewind.
func (s *Stream) Next() (*record.Record, error) {
	for s.at.input < len(s.inputs) {
		if s.err != nil && s.at == s.failedAt {
			return nil, s.err
		}
		rec, err := s.read()
		switch {
		case err == nil:
			s.at.record++
			return rec, nil
		case err == io.EOF: //nolint:errorlint // a wrapped EOF is a failure, not the end
			s.advance()
		default:
			s.err, s.failedAt = err, s.at
		}
	}
	return nil, io.EOF
}

func (s *Stream) read() (*record.Record, error) {
	if s.reader == nil {
		if err := s.open(); err != nil {
			return nil, err
		}
	}
	return s.reader.Next()
}

func (s *Stream) open() error {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	in := s.inputs[s.at.input]
	counted, _ := in.(*byteInput)
	if sp := s.spools[s.at.input]; sp != nil {
		sp.seek(spool.Offset{})
		s.reader = sp
		s.current.Store(counted)
		return nil
	}
	reader, err := transformed{in, s.opts, s.at.input}.filtered(s.ctx)
	if err != nil {
		return err
	}
	s.current.Store(counted)
	s.reader = reader
	if !in.Reopens() {
		sp := &spooled{live: reader, keep: func() bool { return len(s.marks) > 0 }}
		s.spools[s.at.input], s.reader = sp, sp
	}
	return nil
}

func (s *Stream) advance() {
	s.leave()
	if in, ok := s.inputs[s.at.input].(*byteInput); ok {
		s.finished.Add(max(in.Size(), in.position.Load()))
	}
	s.at = place{input: s.at.input + 1}
}

// leave closes the current input's reader, unless it is a spool.
func (s *Stream) leave() {
	if s.reader != nil && s.spools[s.at.input] == nil {
		_ = s.reader.Close() // only read from, so nothing can be lost
	}
	s.reader = nil
	s.current.Store(nil)
}

// Mark returns the place before the next record. Until it is released, what
// is read from inputs that do not reopen is kept in a temporary file.
func (s *Stream) Mark() *Mark {
	m := &Mark{at: s.at, finished: s.finished.Load()}
	if sp := s.spools[s.at.input]; sp != nil && s.reader != nil {
		m.spooled = sp.saved.Offset()
	}
	s.marks = append(s.marks, m)
	return m
}

// Release gives up m without returning to it.
func (s *Stream) Release(m *Mark) {
	s.marks = slices.DeleteFunc(s.marks, func(held *Mark) bool { return held == m })
}

// Rewind returns to m and releases it. The records that follow are the same
// as before, warnings included, but their headers may be new pointers.
func (s *Stream) Rewind(m *Mark) error {
	if !slices.Contains(s.marks, m) {
		return errors.New("rewind to a mark that was released")
	}
	s.Release(m)
	if s.at == m.at {
		return nil
	}
	s.leave()
	s.at = m.at
	s.finished.Store(m.finished)
	if m.at.record == 0 {
		return nil
	}
	err := s.reopen(m)
	if err != nil {
		s.err, s.failedAt = err, s.at
	}
	return err
}

func (s *Stream) reopen(m *Mark) error {
	if err := s.open(); err != nil {
		return err
	}
	if sp := s.spools[m.at.input]; sp != nil {
		sp.seek(m.spooled)
		return nil
	}
	for range m.at.record {
		if _, err := s.reader.Next(); err == io.EOF { //nolint:errorlint // as in Next
			return errShorter(s.inputs[m.at.input])
		} else if err != nil {
			return err
		}
	}
	return nil
}

func errShorter(in Input) error {
	return report.Failuref("the input became shorter while it was being read").At(in.Name(), 0)
}

// BytesRead returns how many raw bytes lie before the current place, give or
// take a buffer.
func (s *Stream) BytesRead() int64 {
	n := s.finished.Load()
	if in := s.current.Load(); in != nil {
		n += in.position.Load()
	}
	return n
}

// Size returns the raw size of all inputs, or -1 if any is unknown.
func (s *Stream) Size() int64 {
	var total int64
	for _, in := range s.inputs {
		size := in.Size()
		if size < 0 {
			return -1
		}
		total += size
	}
	return total
}

// Close closes the open inputs and removes the temporary files.
func (s *Stream) Close() error {
	s.leave()
	var err error
	for _, sp := range s.spools {
		err = errors.Join(err, sp.Close())
	}
	clear(s.spools)
	s.at = place{input: len(s.inputs)}
	return err
}
