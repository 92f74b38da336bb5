package engine

import (
	"sync"
	"time"

	"github.com/pgpour/pgpour/internal/spec"
)

const progressInterval = 100 * time.Millisecond

// A meter reports progress from a goroutine of its own, so that a slow
// terminal cannot slow the load.
type meter struct {
	mu     sync.Mutex
	now    spec.Progress
	stream gauge
}

// A gauge tells how many bytes of how many are read.
type gauge interface {
	BytesRead() int64
	Size() int64
}

func newMeter() *meter { return &meter{now: spec.Progress{Phase: spec.Starting, Size: -1}} }

// start calls report, unless that is nil, until stop.
func (m *meter) start(report func(spec.Progress)) (stop func()) {
	if report == nil {
		return func() {}
	}
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		ticker := time.NewTicker(progressInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				report(m.read())
			case <-done:
				return
			}
		}
	})
	return func() { close(done); running.Wait() }
}

func (m *meter) read() spec.Progress {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.stream != nil {
		m.now.Bytes, m.now.Size = m.stream.BytesRead(), m.stream.Size()
	}
	return m.now
}

func (m *meter) set(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

func (m *meter) watch(stream gauge)     { m.set(func() { m.stream = stream }) }
func (m *meter) enter(phase spec.Phase) { m.set(func() { m.now.Phase = phase }) }
func (m *meter) wait(what string)       { m.set(func() { m.now.Waiting = what }) }
func (m *meter) count(rows int64)       { m.set(func() { m.now.Rows = rows }) }
