package pipeline

import (
	"sync"
	"time"

	"github.com/pgpour/pgpour/internal/source"
)

// A Phase is what a load is busy with.
type Phase string

// The phases, in the order in which a load may pass through them.
const (
	Starting  Phase = "starting"
	Inferring Phase = "inferring types"
	Resuming  Phase = "finding where to resume"
	Loading   Phase = "loading"
	Finishing Phase = "finishing"
)

// Progress says how far a load has come.
type Progress struct {
	Phase Phase
	Rows  int64 // committed so far, resumed ones included
	// Bytes of the inputs are read, of Size in all; Size is -1 if unknown.
	Bytes, Size int64
}

const progressInterval = 100 * time.Millisecond

// A meter reports progress from a goroutine of its own, so that a slow
// terminal cannot slow the load.
type meter struct {
	mu     sync.Mutex
	now    Progress
	stream *source.Stream

	stop func()
}

func startMeter(report func(Progress)) *meter {
	m := &meter{now: Progress{Phase: Starting, Size: -1}, stop: func() {}}
	if report == nil {
		return m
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
	m.stop = func() { close(done); running.Wait() }
	return m
}

func (m *meter) read() Progress {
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

func (m *meter) watch(stream *source.Stream) { m.set(func() { m.stream = stream }) }
func (m *meter) enter(phase Phase)           { m.set(func() { m.now.Phase = phase }) }
func (m *meter) count(rows int64)            { m.set(func() { m.now.Rows = rows }) }
