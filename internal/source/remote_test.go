package source

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	"github.com/minio/minio-go/v7/pkg/credentials"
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

// serveBucket serves a bucket called data in a region, and sets the AWS_*
// variables for it, with us-east-1 as the user's region.
func serveBucket(t *testing.T, region string) {
	backend := s3mem.New()
	must(0, backend.CreateBucket("data"))
	for key, content := range map[string]string{"in/b.csv.gz": gzipped("k\nb"), "in/a.csv": "k\na", "in/_SUCCESS": "", "in/s_$folder$": "", "in/s/c.csv": "k\nc", "inbox.csv": "k\nd"} {
		must(backend.PutObject("data", key, map[string]string{"Last-Modified": time.Now().UTC().Format(http.TimeFormat)}, strings.NewReader(content), int64(len(content)), nil))
	}
	s3 := gofakes3.New(backend).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if signed := r.Header.Get("Authorization"); signed != "" && !strings.Contains(signed, "/"+region+"/") {
			w.Header().Set("X-Amz-Bucket-Region", region)
			w.WriteHeader(http.StatusMovedPermanently)
			return
		}
		s3.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	none := filepath.Join(t.TempDir(), "none")
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL_S3": server.URL, "AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_SESSION_TOKEN": "",
		"AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY": "", "AWS_SECRET_KEY": "", "AWS_PROFILE": "", "AWS_CONFIG_FILE": none, "AWS_SHARED_CREDENTIALS_FILE": none,
	} {
		t.Setenv(name, value)
	}
}

func TestObjectStorage(t *testing.T) {
	serveBucket(t, "us-east-1")
	const all = "in/a.csv in/b.csv.gz in/s/c.csv"
	for key, want := range map[string]string{
		"in": all, "in/": all, "": all + " inbox.csv", "in/a.csv": "in/a.csv", "in/*.csv*": "in/a.csv in/b.csv.gz", "**/c.csv": "in/s/c.csv", "out": "error no object matches…",
	} {
		wantLines(t, []string{inputNames(t.Context(), "s3://data/"+key, "s3://data/")}, want)
	}
	wantLines(t, []string{inputNames(t.Context(), "s3://other/x", "")}, "error s3://other/x: …bucket…")
	wantLines(t, take(stream(t, Options{}, expanded(t, "s3://data/in/*.csv*", "s3://data/inbox.csv")...), -1), "# k", "2: a", "# k", "2: b", "# k", "2: d")
}

func TestABucketIsFoundOutsideTheUsersRegion(t *testing.T) {
	serveBucket(t, "eu-west-3")
	wantLines(t, take(stream(t, Options{}, expanded(t, "s3://data/in/a*")...), -1), "# k", "2: a")
}

func TestAProfileThatFailsIsNotPassedOver(t *testing.T) {
	serveBucket(t, "us-east-1")
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", save(t, t.TempDir(), "keys", "[work]\naws_access_key_id = key\naws_secret_access_key = secret\n"))
	for profile, want := range map[string]string{"work": "inbox.csv", "": "inbox.csv", "wrok": `error AWS_PROFILE names the profile "wrok"…`} {
		t.Setenv("AWS_PROFILE", profile)
		wantLines(t, []string{inputNames(t.Context(), "s3://data/inbox.csv", "s3://data/")}, want)
	}
}

// A noRole is a machine that has no role, and counts how often it is asked.
type noRole struct {
	credentials.Static
	asked int
}

func (r *noRole) RetrieveWithCredContext(*credentials.CredContext) (credentials.Value, error) {
	r.asked++
	return credentials.Value{}, os.ErrDeadlineExceeded
}

func TestAMachineWithNoRoleIsAskedOnce(t *testing.T) {
	serveBucket(t, "us-east-1")
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	role := new(noRole)
	keys := must(findKeys(t.Context(), role))
	for range 3 {
		if found := must(keys.GetWithContext(nil)); !found.SignerType.IsAnonymous() || role.asked != 1 {
			t.Fatalf("got a signer of type %v after asking %d times, want none after once", found.SignerType, role.asked)
		}
	}
}
