package portal

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	example "github.com/pgpour/pgpour/examples/portal"
	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/portal/account"
	"github.com/pgpour/pgpour/internal/portal/config"
	"github.com/pgpour/pgpour/internal/portal/database"
	"github.com/pgpour/pgpour/internal/portal/submission"
	"github.com/pgpour/pgpour/internal/portal/web"
	"github.com/pgpour/pgpour/internal/queue"
	"github.com/pgpour/pgpour/internal/report"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	password = "a long password"
	header   = "farmer,campaign,cooperative,area_ha,weight_kg,delivered_on\n"
)

// row is a good line of the example's dataset.
func row(farmer string, weight int) string {
	return fmt.Sprintf("%s,2025,SCOOP-00001,1.5,%d,2025-11-03\n", farmer, weight)
}

// A site is a portal on a database of its own.
type site struct {
	*web.Site
	service *Service
	t       *testing.T
	db      *pgtest.DB
	dir     string
	log     *logBuffer
	client  *http.Client
	stop    func()
	front   string // the URL of a proxy through which it is reached, if any
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *logBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func want[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	diff := cmp.Diff(want, got)
	if diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.ReplaceAll(text, "\u00a0", " "), part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func wantNotIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q shows in:\n%s", part, text)
		}
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(45 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func startExample(t *testing.T, edits ...func(*Options)) *site {
	return start(t, strings.Replace(example.Schema, "7000", "300", 1), example.Config, edits...)
}

func start(t *testing.T, sql, yaml string, edits ...func(*Options)) *site {
	t.Helper()
	s := prepare(t, sql)
	if err := s.open(yaml, edits...); err != nil {
		t.Fatal(err)
	}
	return s
}

func prepare(t *testing.T, sql string) *site { return prepareOn(t, pgtest.New(t, sql)) }

func prepareOn(t *testing.T, db *pgtest.DB) *site {
	db.Pool = db.NewPool(t, queue.Configure)
	s := &site{t: t, db: db, dir: t.TempDir(), log: new(logBuffer)}
	if err := database.Setup(t.Context(), s.db.Pool); err != nil {
		t.Fatal(err)
	}
	s.client = &http.Client{Transport: new(http.Transport), CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return s
}

// open runs the site with a configuration, until the test ends.
func (s *site) open(yaml string, edits ...func(*Options)) error {
	if !strings.Contains(yaml, "storage:") {
		yaml += "\nstorage: uploads\n"
	}
	path := filepath.Join(s.dir, "portal.yaml")
	if err := os.WriteFile(path, []byte(yaml), 0o600); err != nil {
		return err
	}
	cfg, err := config.Read(path)
	if err != nil {
		return err
	}
	opts := Options{Config: cfg, Listen: "127.0.0.1:0", Worker: queue.Options{Jobs: 2, Log: slog.New(slog.NewTextHandler(s.log, &slog.HandlerOptions{Level: slog.LevelDebug}))}}
	for _, edit := range edits {
		edit(&opts)
	}
	if s.service, s.stop, err = s.run(opts); err == nil {
		s.Site = &s.service.site
	}
	return err
}

func (s *site) URL() string {
	if s.front != "" {
		return s.front
	}
	return s.service.pages.url()
}

// run starts one more process on the site's database.
func (s *site) run(opts Options) (*Service, func(), error) {
	service, err := Open(s.t.Context(), s.db.Pool, opts)
	if err != nil {
		return nil, nil, err
	}
	return service, s.serve(service), nil
}

// serve runs a process until it is stopped, or the test ends.
func (s *site) serve(service *Service) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- service.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		s.client.CloseIdleConnections()
		cancel()
		if err := <-ended; err != nil {
			s.t.Error(err)
		}
	})
	s.t.Cleanup(stop)
	return stop
}

func noWorker(o *Options) { o.Worker.Jobs = 0 }

// addWorker starts a worker for the site's portal.
func (s *site) addWorker(opts queue.Options) (stop func()) {
	opts.Log = s.Log
	_, stop, err := s.run(Options{Config: s.Config, Worker: opts})
	if err != nil {
		s.t.Fatal(err)
	}
	return stop
}

// A user sends requests with the headers that identify them.
type user struct {
	*site
	header http.Header
}

func (s *site) stranger() user { return user{s, http.Header{}} }

// user adds an account, with a token and no password.
func (s *site) user(name, org string) user {
	if err := s.Accounts.Add(s.t.Context(), account.Account{Name: name, Org: org, Supervisor: org == "board"}); err != nil {
		s.t.Fatal(err)
	}
	return s.stranger().with("Authorization", "Bearer "+must(s.Accounts.NewToken(s.t.Context(), name)))
}

// member adds an account with a password, a token and a session.
func (s *site) member(name, org string) user {
	u := s.user(name, org)
	if err := s.Accounts.SetPassword(s.t.Context(), name, password); err != nil {
		s.t.Fatal(err)
	}
	return u.withSessionOf(s.stranger().signIn(name, password))
}

func (u user) with(name, value string) user {
	u.header = u.header.Clone()
	u.header.Set(name, value)
	return u
}

func (u user) withSessionOf(r response) user {
	cookie, _, _ := strings.Cut(r.header.Get("Set-Cookie"), ";")
	return u.with("Cookie", cookie)
}

type response struct {
	status int
	header http.Header
	body   string
}

func (u user) do(method, path, contentType string, body io.Reader) response {
	u.t.Helper()
	request := must(http.NewRequestWithContext(u.t.Context(), method, u.URL()+path, body))
	request.Header = u.with("Content-Type", contentType).header
	r, err := u.client.Do(request)
	if err != nil {
		u.t.Fatal(err)
	}
	defer r.Body.Close()
	got := response{r.StatusCode, r.Header, string(must(io.ReadAll(r.Body)))}
	wantNotIn(u.t, got.body, "⟦")
	return got
}

func (u user) get(path string) response { return u.do("GET", path, "", nil) }

// post sends a form, given as names and values in turns.
func (u user) post(path string, pairs ...string) response {
	form := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		form.Set(pair[0], pair[1])
	}
	return u.do("POST", path, "application/x-www-form-urlencoded", strings.NewReader(form.Encode()))
}

func (u user) signIn(name, password string) response {
	return u.post("/signin", "name", name, "password", password)
}

func (u user) postFile(path, name, content string) response {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	must(io.WriteString(must(form.CreateFormFile("file", name)), content))
	must(0, form.Close())
	return u.do("POST", path, form.FormDataContentType(), &body)
}

// The API's answers, as a client reads them.
type (
	apiError   struct{ Code, Message string }
	apiDataset struct {
		Fields []struct {
			Name, Label, Type, Expects, Help string
			Required, Key                    bool
			Rules                            []string
		}
	}
	apiUpload struct {
		ID, Dataset, File, Sender string
		Preview                   string
		Overtaken                 *apiOvertaken
		State                     submission.State
		Summary                   *struct {
			report.Counts
			Applied  bool
			Warnings []report.Warning
		}
		Reading  []submission.Prompt
		Problems []struct {
			Code      report.Code
			Message   string
			Count     int64
			Rows      []int64
			Examples  []submission.Example
			Questions []submission.Prompt
		}
	}
)

func decode[T any](t *testing.T, r response, status int) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(r.body), &value); err != nil || r.status != status {
		t.Fatalf("got %d %s, want %d (%v)", r.status, r.body, status, err)
	}
	return value
}

// send uploads a file to the site's first dataset, and returns its id.
func (u user) send(query, content string) string { return u.sendTo(u.Datasets[0].Name, query, content) }

func (u user) sendTo(dataset, query, content string) string {
	u.t.Helper()
	return decode[apiUpload](u.t, u.postFile("/api/v1/datasets/"+dataset+"/uploads"+query, "data", content), http.StatusAccepted).ID
}

func (u user) look(id string) apiUpload {
	u.t.Helper()
	return decode[apiUpload](u.t, u.get("/api/v1/uploads/"+id), http.StatusOK)
}

// settled returns an upload once no worker has it.
func (u user) settled(id string) (a apiUpload) {
	u.t.Helper()
	eventually(u.t, "no worker has the upload", func() bool {
		a = u.look(id)
		return !(&submission.Submission{State: a.State}).Busy()
	})
	return a
}

// await is settled for an upload that must then be in that state.
func (u user) await(id string, state submission.State) apiUpload {
	u.t.Helper()
	a := u.settled(id)
	if a.State != state {
		u.t.Fatalf("the upload is %s, want %s: %+v\n%s", a.State, state, a.Problems, u.log)
	}
	return a
}

func (u user) deliver(content string) apiUpload {
	u.t.Helper()
	return u.await(u.send("?confirm=true", content), submission.Done)
}

func (u user) act(id, action string, pairs ...string) int {
	return u.post("/api/v1/uploads/"+id+"/"+action, pairs...).status
}

// problems returns a line for each: its rows and its message.
func (a apiUpload) problems() (lines []string) {
	for _, p := range a.Problems {
		lines = append(lines, strings.ReplaceAll(fmt.Sprint(p.Rows, " ", p.Message), "\u00a0", " "))
	}
	return lines
}

// hold makes loads into delivery wait, until the function that it returns is called.
func (s *site) hold() (release func()) {
	tx := must(s.db.Pool.Begin(s.t.Context()))
	must(tx.Exec(s.t.Context(), `LOCK delivery IN SHARE MODE`))
	release = func() { _ = tx.Rollback(context.Background()) }
	s.t.Cleanup(release)
	return release
}

func (s *site) awaitHeld() {
	eventually(s.t, "a load waits for the table", func() bool {
		return len(s.db.Rows(s.t, `SELECT FROM pg_locks WHERE NOT granted AND relation = 'delivery'::regclass
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`)) > 0
	})
}
