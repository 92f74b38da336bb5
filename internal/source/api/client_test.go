package api

import (
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const one = `[{"id":"a"}]`

func TestSetbacksAreRetriedAndRefusalsAreNot(t *testing.T) {
	t.Parallel()
	// The server's clock is far from ours.
	then := time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)
	date, later := then.Format(http.TimeFormat), then.Add(time.Second)
	for name, c := range map[string]struct {
		first    answer
		always   bool
		requests int
		waits    time.Duration
		err      string
	}{
		"a 503":                    {first: says(503, "<html>"), requests: 2},
		"a 429":                    {first: says(429, ""), requests: 2},
		"Retry-After in seconds":   {first: says(429, "", "Retry-After", "1"), requests: 2, waits: time.Second},
		"Retry-After as a date":    {first: says(503, "", "Date", date, "Retry-After", later.Format(http.TimeFormat)), requests: 2, waits: time.Second},
		"a rate limit's 403":       {first: says(403, "", "Date", date, "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "1"), requests: 2, waits: time.Second},
		"the last allowed request": {first: ok(`[]`, "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "3000"), requests: 1},
		"a reset as a Unix time": {first: says(403, "", "Date", then.AddDate(20, 0, 0).Format(http.TimeFormat), "X-RateLimit-Remaining", "0",
			"X-RateLimit-Reset", fmt.Sprint(later.AddDate(20, 0, 0).Unix())), requests: 2, waits: time.Second},
		"a secondary rate limit":  {first: says(403, `{"message":"You have exceeded a secondary rate limit"}`), requests: 1, err: "wait of 1m0s"},
		"a body that is cut off":  {first: ok(`[]`, "Content-Length", "100"), requests: 2},
		"JSON that is cut off":    {first: ok(`[{"id":`), requests: 2},
		"an empty 200":            {first: ok(``), requests: 2},
		"a dropped connection":    {first: func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, requests: 2},
		"silence":                 {first: func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, requests: 2},
		"a 500 for ever":          {first: says(500, ""), always: true, requests: 3, err: "500 Internal Server Error, on the last of 3 tries"},
		"a wait that is too long": {first: says(429, "", "Retry-After", "86400"), requests: 1, err: "--max-wait"},
		"a plain 403":             {first: says(403, `{"message":"no access"}`), requests: 1, err: `403 Forbidden: "no access"`},
		"a 404":                   {first: says(404, ""), requests: 1, err: "404"},
		"a reply that unpacks too far": {first: func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			z := gzip.NewWriter(w)
			fmt.Fprint(z, "["+strings.Repeat(" ", 1<<20)+"]")
			_ = z.Close()
		}, requests: 1, err: "--max-reply"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			answers := []answer{c.first, ok(one)}
			if c.always {
				answers = answers[:1]
			}
			s, started := serve(t, answers...), time.Now()
			o := quick(s.URL)
			o.Timeout, o.MaxBytes, o.MaxWait = 2*time.Second, 1<<16, 30*time.Second
			_, err := readAll(t, o)
			wantError(t, err, c.err)
			if took := time.Since(started); len(s.asked()) != c.requests || took < c.waits {
				t.Errorf("%d requests in %v, want %d in at least %v", len(s.asked()), took, c.requests, c.waits)
			}
		})
	}
}

func TestRateSpacesRequestsAndRetries(t *testing.T) {
	t.Parallel()
	o, started := quick(serve(t, ok(one), says(500, ""), ok(`[]`)).URL), time.Now()
	o.PageParam, o.Interval = "page", 100*time.Millisecond
	if _, err := readAll(t, o); err != nil || time.Since(started) < 2*o.Interval {
		t.Errorf("three requests took %v: %v", time.Since(started), err)
	}
}

func TestTokenIsReusedAndRenewedOnceWhenRefused(t *testing.T) {
	t.Parallel()
	token := func(value string) answer {
		return ok(`{"access_token":"`+value+`","token_type":"bearer","expires_in":3600}`, "Content-Type", "application/json")
	}
	issuer := serve(t, token("first-token"), token("second-token"), token("third-token"))
	s := serve(t, ok(one), ok(`[{"id":"b"}]`), says(401, ""), ok(`[{"id":"c"}]`), says(401, ""), says(401, `{"error":"bad third-token"}`))
	o := quick(s.URL)
	o.PageParam, o.OAuth = "page", OAuth{issuer.URL, "client", "hunter2", []string{"read"}}

	ids, err := readAll(t, o)

	wantError(t, err, `401 Unauthorized: "bad ***"`)
	var sent string
	for _, h := range s.headers {
		sent += strings.TrimPrefix(h.Get("Authorization"), "Bearer ")[:1]
	}
	if ids != "abc" || sent != "fffsst" || issuer.asked()[0] != "/ grant_type=client_credentials&scope=read" {
		t.Errorf("read %q with tokens %q, having asked for %q", ids, sent, issuer.asked())
	}
}

const secret = "hunter2/+secret"

// waysToHoldASecret each put it somewhere in a request for a URL on host.
var waysToHoldASecret = map[string]func(o *Options, host string){
	"header":     func(o *Options, _ string) { o.Headers = []string{"X-Key: Token " + secret} },
	"basic auth": func(o *Options, _ string) { o.BasicAuth = "me:" + secret },
	"userinfo":   func(o *Options, host string) { o.URL = "http://me:" + url.QueryEscape(secret) + "@" + host },
	"query":      func(o *Options, _ string) { o.URL += "?key=" + url.QueryEscape(secret) },
	"path":       func(o *Options, _ string) { o.Written, o.URL = o.URL+"/${KEY}", o.URL+"/hunter2" },
	"body":       func(o *Options, _ string) { o.Body = `{"key":"` + secret + `"}` },
}

func TestSecretsAreSentHomeAndNeverShown(t *testing.T) {
	t.Parallel()
	const encoded = "bWU6aHVudGVyMi8rc2VjcmV0" // me:secret
	for way, hold := range waysToHoldASecret {
		for name, fail := range map[string]func(string) answer{
			"echo":     func(seen string) answer { return says(400, fmt.Sprintf(`{"message":%q}`, seen)) },
			"page":     func(seen string) answer { return says(400, seen) },
			"redirect": func(seen string) answer { return says(307, "", "Location", "http://[/"+url.QueryEscape(seen)) },
			"cut":      func(string) answer { return func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) } },
		} {
			var s *script
			seen := func() string { s.mu.Lock(); defer s.mu.Unlock(); return fmt.Sprint(s.requests[0], " ", s.headers[0]) }
			s = serve(t, func(w http.ResponseWriter, r *http.Request) { fail(seen())(w, r) })
			o := quick(s.URL)
			hold(&o, s.URL[len("http://"):])
			_, err := readAll(t, o)
			has := func(text string) bool { return strings.Contains(text, "hunter2") || strings.Contains(text, encoded) }
			if !has(seen()) || err == nil || has(err.Error()+o.Name()) {
				t.Errorf("%s, %s: the API saw %s, and the error is: %v", way, name, seen(), err)
			}
		}
	}
}

func TestAnotherHostGetsNoSecret(t *testing.T) {
	t.Parallel()
	for way, hold := range waysToHoldASecret {
		for _, echoing := range []bool{false, true} {
			for _, status := range []int{200, 307} {
				other := serve(t, ok(`[{"id":"b"}]`))
				s := serve(t, func(w http.ResponseWriter, r *http.Request) {
					target := other.URL
					if echoing {
						target += r.RequestURI
					}
					says(status, one, "Location", target, "Link", "<"+target+">; rel=next")(w, r)
				})
				o := quick(s.URL)
				hold(&o, s.URL[len("http://"):])

				ids, err := readAll(t, o)

				if way == "body" || echoing && (way == "query" || way == "path") {
					wantError(t, err, "another host")
				} else if err != nil || !strings.HasSuffix(ids, "b") {
					t.Errorf("%s, %d: read %q: %v", way, status, ids, err)
				}
				if got := fmt.Sprint(other.asked(), other.headers); strings.Contains(got, "hunter2") || strings.Contains(got, "Authorization") {
					t.Errorf("%s, %d: the other host got %s", way, status, got)
				}
			}
		}
	}
}

func TestWaitsForASecondaryRateLimitGrowUntilARequestSucceeds(t *testing.T) {
	t.Parallel()
	var c access
	var minutes []float64
	for _, status := range []int{403, 429, 403, 200, 403} {
		minutes = append(minutes, c.askedWait(&http.Response{StatusCode: status}, []byte("a secondary rate limit")).Minutes())
	}
	if want := []float64{1, 2, 4, 0, 1}; !slices.Equal(minutes, want) {
		t.Errorf("waited %v minutes, want %v", minutes, want)
	}
}

func TestRetryLeavesAnHTTP2ConnectionThatWentSilent(t *testing.T) {
	t.Parallel()
	var silent atomic.Value // the first connection's address
	server := httptest.NewUnstartedServer(answer(func(w http.ResponseWriter, r *http.Request) {
		silent.CompareAndSwap(nil, r.RemoteAddr)
		if silent.Load() == r.RemoteAddr {
			<-r.Context().Done()
		}
		fmt.Fprintf(w, `[{"id":%d}]`, r.ProtoMajor)
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	o := quick(server.URL)
	o.Timeout = time.Second
	client, _ := NewClient(o)
	defer client.Close()
	client.transport.TLSClientConfig = server.Client().Transport.(*http.Transport).TLSClientConfig

	page, err := client.Start(nil, Purpose{}).Next(t.Context())
	if err != nil || string(page.items[0].text) != `{"id":2}` {
		t.Errorf("Next = %+v, %v; want a page over HTTP/2", page, err)
	}
}
