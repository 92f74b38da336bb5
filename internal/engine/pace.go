package engine

import (
	"cmp"
	"runtime"
	"sync"
	"time"

	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/write"
)

// Batches are large enough for a commit to cost little, and small enough for
// all that are open to fit in memory several times over.
const (
	usualRows = 40_000
	leastRows = 100
	fullSize  = 3        // the first batch that is not made smaller
	mostBytes = 8 << 20  // in a batch
	allBytes  = 32 << 20 // in those being read and written

	// On a link with at least farAway of delay, round trips outweigh the rest.
	farAway = 2 * time.Millisecond
	// On a write.Distant one, batches spend most of their time on the way.
	distantConnections = 6
)

// A pace sizes batches by how the earlier ones went. It is safe for
// concurrent use.
type pace struct {
	mu        sync.Mutex
	perRow    time.Duration // of the latest batch that was large enough to tell
	roundTrip time.Duration // the shortest so far
}

func (p *pace) observe(o write.Outcome) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.roundTrip == 0 || o.RoundTrip < p.roundTrip {
		p.roundTrip = o.RoundTrip
	}
	if rows := len(o.Verdicts); rows >= leastRows {
		p.perRow = max(o.Work-write.TripsPerBatch*p.roundTrip, 0) / time.Duration(rows)
	}
}

// rows returns how many rows the nth batch should have, and by what power of
// two to divide that. The first ones are small, so that the server starts early.
func (p *pace) rows(n int, longestWork time.Duration) (rows, shift int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	rows, shift = usualRows, max(fullSize-n, 0)
	if p.roundTrip >= farAway {
		rows, shift = 4*usualRows, min(shift, 1)
	}
	if p.roundTrip >= write.Distant {
		shift = 0 // they are smaller for being more
	}
	if p.perRow > 0 {
		rows = max(min(rows, int(longestWork/p.perRow)), leastRows)
	}
	return rows, shift
}

// connections returns how many batches are written side by side. By default that is one
// for each core, but no more than one reader keeps busy, and more to cover a link's delay.
func (r *runner) connections() int {
	const mostForCores = 4
	n := min(runtime.NumCPU(), mostForCores)
	switch delay := r.pace.delay(); {
	case delay >= write.Distant:
		n = distantConnections
	case delay >= farAway:
		n = min(n+1, mostForCores)
	}
	return min(cmp.Or(r.Connections, n), r.capacity())
}

func (p *pace) delay() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.roundTrip
}

// limit bounds the nth batch.
func (r *runner) limit(n int) shape.Limit {
	bytes := max(min(mostBytes, allBytes/(r.connections()+1)), 1<<20)
	if r.BatchRows > 0 {
		return shape.Limit{Rows: r.BatchRows, Bytes: bytes}
	}
	rows, shift := r.pace.rows(n, r.sess.Limits().Work())
	return shape.Limit{Rows: rows >> shift, Bytes: bytes >> shift}
}
