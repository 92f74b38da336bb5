package session

import "sync"

// A line keeps apart the goroutines that share one connection.
type line struct {
	mu      sync.Mutex
	changed sync.Cond
	open    int  // transactions, each a savepoint of the one before
	taken   bool // by a session that Aside made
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

// take waits until the line has no more than depth transactions open, and keeps others out until release.
func (l *line) take(depth int) (release func()) {
	l.when(func() bool { return !l.taken && l.open <= depth }, func() { l.taken = true })
	return func() { l.when(always, func() { l.taken = false }) }
}

// Aside returns the session for a second goroutine. On a single connection its
// transactions run between the first goroutine's, so that one must not wait for the
// second while it has a transaction open.
func (s *Session) Aside() *Session {
	aside := *s
	aside.aside = s.line != nil
	return &aside
}
