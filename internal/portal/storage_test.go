package portal

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	example "github.com/pgpour/pgpour/examples/portal"
	"github.com/pgpour/pgpour/internal/portal/submission"
	"github.com/pgpour/pgpour/internal/queue"
)

const s3Key, s3Secret = "portal", "a-secret-of-the-bucket"

// useS3 points the process at one server, with keys that need no search.
func useS3(t *testing.T, endpoint string) {
	nothing := filepath.Join(t.TempDir(), "none")
	for name, value := range map[string]string{
		"ENDPOINT_URL_S3": endpoint, "ACCESS_KEY_ID": s3Key, "SECRET_ACCESS_KEY": s3Secret, "SESSION_TOKEN": "", "REGION": "us-east-1",
		"EC2_METADATA_DISABLED": "true", "PROFILE": "", "CONFIG_FILE": nothing, "SHARED_CREDENTIALS_FILE": nothing,
	} {
		t.Setenv("AWS_"+name, value)
	}
}

func TestBucketThatRefusesAnyStepIsRefusedAtTheStart(t *testing.T) {
	backend := s3mem.New()
	must(0, backend.CreateBucket("survey"))
	var forbidden atomic.Value
	bucket := gofakes3.New(backend).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == forbidden.Load() {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		bucket.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	useS3(t, server.URL)
	s := prepare(t, twoTables)
	for _, method := range []string{"PUT", "GET", "DELETE"} {
		forbidden.Store(method)
		refusal := fmt.Sprint(s.open(onlyA + "storage: s3://survey/portal"))
		wantIn(t, refusal, "uploads cannot be kept in s3://survey/portal", "s3:PutObject")
		wantNotIn(t, refusal, s3Secret)
	}
}

func TestStorageThatFailsIsLoggedAndTheSenderIsToldSo(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, lang string) {
		s := start(t, example.Schema, example.Config, noWorker)
		amina := s.member("amina", "north")
		waiting := amina.send("", header+row("a", 1))
		b := s.browse(lang)
		b.signInAs("amina")
		large := filepath.Join(t.TempDir(), "large.csv")
		must(0, os.WriteFile(large, []byte(header+strings.Repeat(row("a", 1), 200_000)), 0o600))
		worker := must(Open(t.Context(), s.db.Pool, Options{Config: s.Config, Worker: queue.Options{Jobs: 1, Log: s.Log}}))
		must(0, os.Rename(s.Config.Storage, s.Config.Storage+".unmounted"))

		b.sendFile(large)
		b.look("no-storage", "[role=alert]:not([hidden])", b.says("cannot reach the place where it keeps files", "n’arrive pas à joindre l’espace"))
		want(t, "status", amina.postFile("/api/v1/datasets/deliveries/uploads", "a.csv", header).status, http.StatusServiceUnavailable)
		wantIn(t, s.log.String(), "level=ERROR msg=request", "the storage is unavailable")

		s.db.Exec(t, `UPDATE pgpour_portal.upload SET attempts = 7`)
		s.serve(worker)
		want(t, "code", amina.await(waiting, submission.Failed).Problems[0].Code, "storage")
		wantIn(t, s.log.String(), `level=WARN msg="a job failed, and will be tried again"`, waiting)
		b.open("/uploads/" + waiting)
		b.look("storage-failed", "main", b.says("could not reach the place where it keeps files", "n’a pas pu joindre l’espace"))
	})
}
