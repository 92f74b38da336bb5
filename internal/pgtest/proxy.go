package pgtest

import (
	"context"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"time"
)

// A Moment is a point in the life of a COMMIT.
type Moment int

const (
	// BeforeCommit keeps the COMMIT from the server, which rolls back.
	BeforeCommit Moment = iota + 1
	// DuringCommit passes it on and cuts at once: the client learns of the cut
	// while the server may still be committing.
	DuringCommit
	// AfterCommit waits until the server has run it, and withholds the reply.
	AfterCommit
)

// A Proxy stands between clients and a database, on loopback. Its counts and
// cuts cover all its connections. A cut ends one connection, once.
type Proxy struct {
	DB *DB // the database, through the proxy

	delay                     atomic.Int64
	roundTrips, commits, cuts atomic.Int64

	mu          sync.Mutex
	bytesLeft   int64 // until the cut; negative for none
	commitsLeft int   // until the cut; zero for none
	moment      Moment
}

// NewProxy starts a proxy to db that, until told otherwise, only counts.
func NewProxy(t TB, db *DB) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, "start proxy", err)
	p := &Proxy{bytesLeft: -1}
	server := db.address(t).Host
	ctx, cancel := context.WithCancel(context.Background())
	var group sync.WaitGroup
	group.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			group.Go(func() { p.serve(ctx, client, server) })
		}
	})
	t.Cleanup(func() {
		cancel()
		listener.Close()
		group.Wait()
	})
	p.DB = db.via(t, func(u *url.URL) { u.Host = listener.Addr().String() })
	return p
}

// SetDelay makes each round trip longer by d.
func (p *Proxy) SetDelay(d time.Duration) { p.delay.Store(int64(d)) }

// RoundTrips returns how many requests the server has begun to answer, including those
// by which clients connect. Statements that are sent together are one request.
func (p *Proxy) RoundTrips() int { return int(p.roundTrips.Load()) }

// Commits returns how many COMMITs clients have sent.
func (p *Proxy) Commits() int { return int(p.commits.Load()) }

// Cuts returns how many of the cuts that were asked for have been made.
func (p *Proxy) Cuts() int { return int(p.cuts.Load()) }

// CutAfterBytes lets n more bytes reach the server, and cuts the connection
// that sends the next. A negative n calls the cut off.
func (p *Proxy) CutAfterBytes(n int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.bytesLeft = n
}

// CutAtCommit cuts the connection that sends the nth COMMIT from now, counting
// from one. Zero calls the cut off.
func (p *Proxy) CutAtCommit(n int, moment Moment) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.commitsLeft, p.moment = n, moment
}

// admit returns how many of a message's bytes may reach the server.
func (p *Proxy) admit(size int64) int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bytesLeft < 0 {
		return size
	}
	admitted := min(size, p.bytesLeft)
	p.bytesLeft -= size
	return admitted
}

// countCommit returns the moment at which to cut this COMMIT, or zero.
func (p *Proxy) countCommit() Moment {
	p.commits.Add(1)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.commitsLeft--; p.commitsLeft == 0 {
		return p.moment
	}
	return 0
}
