package session

import "sync"

// A line keeps apart the goroutines that share one connection.
type line struct {
	mu      sync.Mutex
	changed sync.Cond
	open    int  // transactions, each a savepoint of the one before
	taken   bool // by Aside
}

func newLine() *line {
	l := new(line)
	l.changed.L = &l.mu
	return l
}

// when makes a change as soon as ready holds.
func (l *line) when(ready func() bool, change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for !ready() {
		l.changed.Wait()
	}
	change()
	l.changed.Broadcast()
}

func always() bool { return true }

// enter begins a transaction, and returns how many are then open.
func (l *line) enter() (depth int) {
	l.when(func() bool { return !l.taken }, func() { l.open, depth = l.open+1, l.open+1 })
	return depth
}

func (l *line) leave() { l.when(always, func() { l.open-- }) }

// Aside lets a second goroutine use the session, by the one that fn is given. On a
// single connection fn runs between the first goroutine's transactions, so that one
// must not wait for the second while it has a transaction open.
func (s *Session) Aside(fn func(*Session) error) error {
	l := s.line
	if l == nil {
		return fn(s)
	}
	l.when(func() bool { return !l.taken && l.open <= s.depth }, func() { l.taken = true })
	defer l.when(always, func() { l.taken = false })
	own := *s
	own.line, own.depth = newLine(), 0
	return fn(&own)
}
