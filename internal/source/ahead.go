package source

import (
	"context"
	"io"
	"sync"
)

// An aheadReader reads on a goroutine of its own, so that a caller can leave
// a blocked pipe, and so that decompression runs beside parsing.
type aheadReader struct {
	ctx    context.Context
	stop   context.CancelFunc
	chunks chan chunk
	done   chan struct{}
	chunk  chunk
}

type chunk struct {
	buffer *[chunkSize]byte
	data   []byte
	err    error
}

const chunkSize = 128 << 10

var chunkBuffers = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// readAhead calls open on the new goroutine too, since opening a named pipe
// waits for its writer.
func readAhead(ctx context.Context, open func() (io.ReadCloser, error)) *aheadReader {
	a := &aheadReader{chunks: make(chan chunk, 4), done: make(chan struct{})}
	a.ctx, a.stop = context.WithCancel(ctx)
	go func() {
		defer close(a.done)
		r, err := open()
		if err != nil {
			a.chunks <- chunk{err: err}
			return
		}
		defer r.Close()
		a.pump(r)
	}()
	return a
}

func (a *aheadReader) pump(r io.Reader) {
	for a.ctx.Err() == nil {
		buffer, _ := chunkBuffers.Get().(*[chunkSize]byte)
		n, err := r.Read(buffer[:])
		select {
		case a.chunks <- chunk{buffer, buffer[:n], err}:
		case <-a.ctx.Done():
		}
		if err != nil {
			return
		}
	}
}

func (a *aheadReader) Read(p []byte) (int, error) {
	for len(a.chunk.data) == 0 {
		if a.chunk.err != nil {
			return 0, a.chunk.err
		}
		if a.chunk.buffer != nil {
			chunkBuffers.Put(a.chunk.buffer)
		}
		select {
		case a.chunk = <-a.chunks:
		case <-a.ctx.Done():
			a.chunk = chunk{err: a.ctx.Err()}
		}
	}
	n := copy(p, a.chunk.data)
	a.chunk.data = a.chunk.data[n:]
	return n, nil
}

// Close does not wait for the goroutine: nothing can interrupt a Read of an
// arbitrary reader. The goroutine ends when that Read returns.
func (a *aheadReader) Close() error {
	a.stop()
	return nil
}

// wait stops the goroutine and waits for it. It is for readers that are known
// to return once the context ends.
func (a *aheadReader) wait() error {
	a.stop()
	<-a.done
	return nil
}
