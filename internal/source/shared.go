package source

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/spool"
)

// Shared reads some inputs for several streams. Streams that keep near one another are served by
// one reading of an input. One that goes back has a local file read again, as it would by itself.
// Any other input is read only once, and is kept in a temporary file until Close.
type Shared struct {
	ctx    context.Context
	inputs []Input
	opts   Options

	mu       sync.Mutex
	readings []*reading       // of local files
	copies   map[int]*reading // of the other inputs
	copied   spool.File

	latest atomic.Int64 // the input that a reading was last begun of
}

// Share returns inputs that are read with these options, whichever stream they are in.
func Share(ctx context.Context, inputs []Input, opts Options) *Shared {
	return &Shared{ctx: ctx, inputs: inputs, opts: opts, copies: make(map[int]*reading)}
}

// Stream returns one more stream over the inputs. Of its options, only Expand and Filter count.
// Its records have their Ordinal.
func (s *Shared) Stream(opts Options) *Stream {
	views := make([]Input, len(s.inputs))
	for i, in := range s.inputs {
		views[i] = view{in, s}
	}
	return NewStream(s.ctx, views, Options{Expand: opts.Expand, Filter: opts.Filter})
}

// BytesRead is as for a Stream, and may be called concurrently.
func (s *Shared) BytesRead() (n int64) {
	latest := int(s.latest.Load())
	for i, in := range s.inputs {
		if counted, ok := in.(*byteInput); ok && i < latest {
			n += max(in.Size(), counted.position.Load())
		} else if ok && i == latest {
			n += counted.position.Load()
		}
	}
	return n
}

// Size is as for a Stream.
func (s *Shared) Size() int64 { return (&Stream{inputs: s.inputs}).Size() }

// Close closes the open inputs and removes the temporary file.
func (s *Shared) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.readings {
		r.close()
	}
	for _, r := range s.copies {
		r.close()
	}
	return s.copied.Close()
}

// turn returns the cursor's next page.
func (s *Shared) turn(c *cursor) *page {
	s.mu.Lock()
	defer s.mu.Unlock()
	c.leave()
	c.reading = s.readingFor(c.input, c.pages)
	c.reading.cursors++
	return c.reading.page(s.ctx, c.pages)
}

// readingFor returns a reading of an input that has one of its pages, or will come to it.
func (s *Shared) readingFor(input, page int) *reading {
	if r := s.copies[input]; r != nil {
		return r
	}
	for _, r := range s.readings {
		if r.input.index == input && r.dropped <= page && page <= r.count() {
			return r
		}
	}
	s.freeIdle()
	in := s.inputs[input]
	r := &reading{input: transformed{in, s.opts, input}}
	if Path(in) != "" && in.Reopens() {
		s.readings = append(s.readings, r)
	} else {
		s.copies[input], r.copy = r, &s.copied
	}
	s.latest.Store(int64(input))
	return r
}

// freeIdle frees the pages of the readings that no stream is at.
func (s *Shared) freeIdle() {
	s.readings = slices.DeleteFunc(s.readings, func(r *reading) bool {
		if r.cursors == 0 {
			r.close()
		}
		return r.cursors == 0
	})
	for _, r := range s.copies {
		if r.cursors == 0 {
			r.keep(0)
		}
	}
}

// A view is an input as one of the streams has it.
type view struct {
	Input
	shared *Shared
}

func (view) Reopens() bool { return true }

func (v view) Open(_ context.Context, _ Options, index int) (record.Reader, error) {
	return &cursor{shared: v.shared, input: index, page: new(page)}, nil
}

// A cursor is a stream's place in an input.
type cursor struct {
	shared  *Shared
	input   int
	reading *reading // that it last had a page of
	page    *page
	pages   int   // how many it has had
	next    int   // in page
	records int64 // how many it has handed out
	rec     record.Record
}

// ordinalBits is how many bits of an Ordinal count the records of one input.
const ordinalBits = 40

func (c *cursor) Next() (*record.Record, error) {
	for c.next == len(c.page.entries) {
		if c.page.end != nil {
			return nil, c.page.end
		}
		c.page, c.next = c.shared.turn(c), 0
		c.pages++
	}
	c.page.restore(c.next, &c.rec)
	c.rec.Ordinal = int64(c.input)<<ordinalBits + c.records
	c.next, c.records = c.next+1, c.records+1
	return &c.rec, nil
}

func (c *cursor) Close() error {
	c.shared.mu.Lock()
	defer c.shared.mu.Unlock()
	c.leave()
	return nil
}

func (c *cursor) leave() {
	if c.reading != nil {
		c.reading.cursors--
	}
	c.reading = nil
}
