package source

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestDownloads(t *testing.T) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/missing":
			w.WriteHeader(http.StatusNotFound)
		case "/moved":
			http.Redirect(w, r, "/referer", http.StatusFound)
			return
		case "/cut":
			w.Header().Set("Content-Length", "100")
		case "/changing":
			w.Header().Set("ETag", fmt.Sprint(requests.Add(1)))
		case "/cut-chunks":
			must(io.WriteString(w, "k,v\n1,a\n2,"))
			if r.Close { // as a server does that leaves out the framing when it may
				return
			}
			must(0, http.NewResponseController(w).Flush())
			panic(http.ErrAbortHandler)
		case "/dropped":
			panic(http.ErrAbortHandler)
		}
		must(io.WriteString(w, "k,v\n1,a\n2,b"+r.Referer()))
		if r.URL.Path == "/stalled" {
			must(0, http.NewResponseController(w).Flush())
			<-r.Context().Done()
		}
	}))
	defer server.Close()
	defer func(usual time.Duration) { patience = usual }(patience)
	const whole = "# k|v ¶ 2: 1|a ¶ 3: 2|b"
	for path, want := range map[string]string{
		"/ok": whole, "/moved": whole, "/missing": "error …/missing: the server answered 404 Not Found", "/dropped": "error …/dropped: …",
		"/cut": "# k|v ¶ 2: 1|a ¶ error …/cut:3: the download is cut short…", "/stalled": "# k|v ¶ 2: 1|a ¶ error …sent nothing…",
		"/cut-chunks": "# k|v ¶ 2: 1|a ¶ error …the download is cut short…", "/changing": "error …changed on the server…",
	} {
		if patience = time.Minute; path == "/stalled" {
			patience = time.Second
		}
		s := stream(t, Options{}, expanded(t, strings.Replace(server.URL, "//", "//me:secret@", 1)+path+"?token=secret")...)
		mark := s.Mark()
		take(s, -1)
		must(0, s.Rewind(mark))
		got := take(s, -1)
		wantLines(t, got, strings.Split(want, " ¶ ")...)
		if strings.Contains(fmt.Sprint(got), "secret") {
			t.Errorf("%q shows the secret", got)
		}
	}
}

func TestOnlyAFramedDownloadMayEndInMidLine(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Transfer-Encoding", r.URL.Path[1:]) // identity leaves the end to the connection's
		must(io.WriteString(w, "k,v\n1,a\n2,b"))
	}))
	defer server.Close()
	var opts Options
	for _, opts.DeleteMissing = range []bool{true, false} {
		for framing, last := range map[string]string{"chunked": "3: 2|b", "identity": "error …line…"} {
			wantLines(t, take(stream(t, opts, expanded(t, server.URL+"/"+framing)...), -1), "# k|v", "2: 1|a", last)
		}
	}
}

func TestALookAheadAndTheLoadSeeTheSameDownload(t *testing.T) {
	now, old := time.Now().UTC(), time.Now().UTC().Add(-time.Hour)
	date := func(at time.Time, seconds int64) string {
		return at.Add(time.Duration(seconds) * time.Second).Format(http.TimeFormat)
	}
	const first, changed = "# k ¶ 2: 1", "error …changed on the server…"
	for name, c := range map[string]struct {
		headers func(n int64) (etag, modified string)
		want    string
	}{
		"modified just now":           {func(n int64) (_, _ string) { return "", date(now, n) }, first},
		"twice within a second":       {func(int64) (_, _ string) { return "", date(now, 0) }, first},
		"made for each request":       {func(n int64) (_, _ string) { return fmt.Sprint(n), date(now, n) }, first},
		"a weak ETag":                 {func(int64) (_, _ string) { return `W/"1"`, "" }, first},
		"replaced":                    {func(n int64) (_, _ string) { return "", date(old, n) }, changed},
		"replaced under the old date": {func(int64) (_, _ string) { return "", date(old, 0) }, changed},
	} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int64
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				n := requests.Add(1)
				etag, modified := c.headers(n)
				w.Header().Set("ETag", etag)
				w.Header().Set("Last-Modified", modified)
				fmt.Fprintf(w, "k\n%s\n", strings.Repeat("1", int(n)))
			}))
			defer server.Close()
			s := stream(t, Options{}, expanded(t, server.URL)...)
			mark := s.Mark()
			take(s, -1)
			must(0, s.Rewind(mark))
			wantLines(t, take(s, -1), strings.Split(c.want, " ¶ ")...)
		})
	}
}

// silentAtFirst serves over TLS, offering HTTP/2, and never answers on its first connection.
func silentAtFirst(t *testing.T, handler http.Handler) *httptest.Server {
	var silent atomic.Value
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		silent.CompareAndSwap(nil, r.RemoteAddr)
		if silent.Load() == r.RemoteAddr {
			<-r.Context().Done()
			return
		}
		handler.ServeHTTP(w, r)
	}))
	server.EnableHTTP2, server.TLS = true, &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

func TestADownloadLeavesAnHTTP2ConnectionThatWentSilent(t *testing.T) {
	server := silentAtFirst(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprintf(w, "k\n%s\n", r.Proto) }))
	defer func(wait time.Duration, usual http.RoundTripper) { patience, http.DefaultTransport = wait, usual }(patience, http.DefaultTransport)
	patience, http.DefaultTransport = time.Second, server.Client().Transport
	wantLines(t, take(stream(t, Options{}, expanded(t, server.URL)...), -1), "error …sent nothing…")
	patience = time.Minute
	wantLines(t, take(stream(t, Options{}, expanded(t, server.URL)...), -1), "# k", "2: HTTP/2.0")
}
