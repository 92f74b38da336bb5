package api

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// An access is what all lists of one API share, from run to run: the connections, the
// token, and what is known of the API's limits.
type access struct {
	interval time.Duration
	// turn holds the time from which --rate allows the next request. Whoever has
	// taken it out is waiting for that time.
	turn chan time.Time

	issuing sync.Mutex
	issuer  clientcredentials.Config // which learns how the token URL takes credentials
	issued  *oauth2.Token

	countsFromOne atomic.Bool // a list has shown that there is no page 0

	mu        sync.Mutex
	transport *http.Transport
	notBefore time.Time     // by the API's word
	penalty   time.Duration // the latest wait for a secondary rate limit, until a request succeeds
	noticed   time.Time     // when the latest wait ends that the user was told of
}

func newAccess(opts Options) *access {
	a := &access{interval: opts.Interval, turn: make(chan time.Time, 1)}
	a.turn <- time.Time{}
	a.transport = &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute,
		MaxIdleConnsPerHost: opts.SideBySide(), MaxResponseHeaderBytes: 1 << 20,
	}
	a.issuer = clientcredentials.Config{
		TokenURL: opts.OAuth.TokenURL, ClientID: opts.OAuth.ClientID, ClientSecret: opts.OAuth.ClientSecret, Scopes: opts.OAuth.Scopes,
	}
	return a
}

func (a *access) connections() *http.Transport {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.transport
}

// Close closes the connections.
func (a *access) Close() { a.connections().CloseIdleConnections() }

// reconnect has later requests use new connections. An HTTP/2 connection outlives a
// request that timed out, and may not be idle yet, so closing idle ones is not enough.
func (a *access) reconnect() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.transport.CloseIdleConnections()
	a.transport = a.transport.Clone()
}

// awaitTurn returns when the rate allows one more request.
func (a *access) awaitTurn(ctx context.Context) error {
	select {
	case next := <-a.turn:
		err := sleep(ctx, time.Until(next))
		if err == nil {
			next = time.Now().Add(a.interval)
		}
		a.turn <- next
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// heed notes the wait that a reply asks for.
func (a *access) heed(resp *http.Response, body []byte) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if until := time.Now().Add(a.askedWait(resp, body)); until.After(a.notBefore) {
		a.notBefore = until
	}
}

// asked returns how much longer the API wants to be left alone.
func (a *access) asked() time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	return time.Until(a.notBefore)
}

// isNews reports whether a pause lasts well beyond those that the user was told of.
func (a *access) isNews(pause time.Duration) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	end := time.Now().Add(pause)
	if end.Sub(a.noticed) < noticedWait {
		return false
	}
	a.noticed = end
	return true
}
