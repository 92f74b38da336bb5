package poll

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/session"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const table = `CREATE TABLE t (id int PRIMARY KEY, v int);`

// A listAPI is an API whose items are newest first. It pages by page, offset or
// after, and with even=1 leaves the odd ids out.
type listAPI struct {
	URL string

	sync.Mutex
	size     int
	ids      []int
	versions map[int]int
	render   func(id int) string // by default the id and its version
	// before is called, with the lock, before each request is answered, which
	// it fails by returning false.
	before   func(*http.Request) bool
	requests int
}

func newList(t pgtest.TB, pageSize, items int) *listAPI {
	l := &listAPI{size: pageSize, versions: make(map[int]int)}
	l.add(items)
	server := httptest.NewServer(l)
	t.Cleanup(server.Close)
	l.URL = server.URL
	return l
}

func (l *listAPI) add(n int) {
	for range n {
		id := len(l.versions) + 1
		l.ids, l.versions[id] = slices.Insert(l.ids, 0, id), 0
	}
}

func (l *listAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	l.Lock()
	defer l.Unlock()
	if r.URL.Query().Get("page") == "0" {
		w.WriteHeader(http.StatusBadRequest) // and is not counted
		return
	}
	if l.requests++; l.before != nil && !l.before(r) {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	number := func(name string) int { n, _ := strconv.Atoi(r.URL.Query().Get(name)); return n }
	ids := slices.DeleteFunc(slices.Clone(l.ids), func(id int) bool { return number("even") == 1 && id%2 == 1 })
	start := min(cmp.Or(max(number("page")-1, 0)*l.size, number("offset"), slices.Index(ids, number("after"))+1), len(ids))
	var items []string
	for _, id := range ids[start:min(start+l.size, len(ids))] {
		item := fmt.Sprintf(`{"id":%d,"v":%d}`, id, l.versions[id])
		if l.render != nil {
			item = l.render(id)
		}
		items = append(items, item)
	}
	fmt.Fprintf(w, `{"items":[%s]}`, strings.Join(items, ","))
}

// failAt makes the nth request of each run fail; 0 is none.
func (l *listAPI) failAt(n int) { l.before = func(*http.Request) bool { return l.requests != n } }

// options are those of a poll of l into t, by page, until known.
func (l *listAPI) options() Options {
	o := Defaults()
	o.API.URL, o.API.Records, o.API.PageParam, o.API.Retries = l.URL, "$.items", "page", 0
	o.Load.Table, o.Load.Key, o.Until = "t", []string{"id"}, Known
	return o
}

func (l *listAPI) run(t *testing.T, db *pgtest.DB, o Options) (Result, error) {
	t.Helper()
	p, err := New(o)
	if err != nil {
		return Result{}, err
	}
	defer p.Close()
	l.Lock()
	l.requests = 0
	l.Unlock()
	return p.Run(t.Context(), session.OnPool(db.Pool))
}

// want runs the poll, which must make so many requests and insert so many rows.
func (l *listAPI) want(t *testing.T, db *pgtest.DB, o Options, requests int, inserted int64) Result {
	t.Helper()
	res, err := l.run(t, db, o)
	if err != nil || l.requests != requests || res.Inserted != inserted {
		t.Fatalf("%d requests and %+v, %v; want %d requests and %d inserted", l.requests, res.Counts, err, requests, inserted)
	}
	return res
}

// fail runs the poll, whose error must have this part.
func (l *listAPI) fail(t *testing.T, db *pgtest.DB, o Options, part string) Result {
	t.Helper()
	res, err := l.run(t, db, o)
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("error = %v, want %q", err, part)
	}
	return res
}
