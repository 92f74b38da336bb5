package source

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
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
		"/changing": "error …changed on the server…",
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

func TestObjectStorage(t *testing.T) {
	backend := s3mem.New()
	must(0, backend.CreateBucket("data"))
	for key, content := range map[string]string{"in/b.csv.gz": gzipped("k\nb"), "in/a.csv": "k\na", "in/_SUCCESS": "", "in/s/c.csv": "k\nc", "inbox.csv": "k\nd"} {
		must(backend.PutObject("data", key, map[string]string{"Last-Modified": time.Now().UTC().Format(http.TimeFormat)}, strings.NewReader(content), int64(len(content)), nil))
	}
	server := httptest.NewServer(gofakes3.New(backend).Server())
	defer server.Close()
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL_S3": server.URL, "AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_SESSION_TOKEN": "",
		"AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true",
	} {
		t.Setenv(name, value)
	}
	const all = "in/a.csv in/b.csv.gz in/s/c.csv"
	for key, want := range map[string]string{
		"in": all, "in/": all, "": all + " inbox.csv", "in/a.csv": "in/a.csv", "in/*.csv*": "in/a.csv in/b.csv.gz", "**/c.csv": "in/s/c.csv", "out": "error no object matches…",
	} {
		wantLines(t, []string{inputNames(t.Context(), "s3://data/"+key, "s3://data/")}, want)
	}
	wantLines(t, []string{inputNames(t.Context(), "s3://other/x", "")}, "error s3://other/x: …bucket…")
	wantLines(t, take(stream(t, Options{}, expanded(t, "s3://data/in/*.csv*", "s3://data/inbox.csv")...), -1), "# k", "2: a", "# k", "2: b", "# k", "2: d")
}
