package poll

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
)

const comments = `
	CREATE TABLE issue (id int PRIMARY KEY);
	CREATE TABLE comment (id int PRIMARY KEY, issue_id int NOT NULL REFERENCES issue, v int CHECK (v >= 0), at timestamptz);
	CREATE TABLE note (id int, issue_id int, v int CHECK (v >= 0), at timestamptz);`

// A tracker is an API with the comments of issue N at /N, newest first and two to a page.
type tracker struct {
	*pgtest.DB
	address string
	delay   time.Duration

	sync.Mutex
	lists      map[int][]comment
	made       int
	fails      func(issue, page int) bool
	requests   int
	open, most int // requests at once
}

type comment struct{ id, v, minute int }

func newTracker(t pgtest.TB, issues, each int) *tracker {
	k := &tracker{DB: pgtest.New(t, fmt.Sprintf("%s INSERT INTO issue SELECT generate_series(1, %d)", comments, issues)), lists: make(map[int][]comment)}
	for issue := 1; issue <= issues; issue++ {
		k.add(issue, each)
	}
	server := httptest.NewServer(k)
	t.Cleanup(server.Close)
	k.address = server.URL
	return k
}

func (k *tracker) add(issue, n int) {
	for range n {
		k.made++
		k.lists[issue] = slices.Insert(k.lists[issue], 0, comment{id: k.made, minute: k.made})
	}
}

func (c comment) at() string {
	return time.Date(2020, 1, 1, 0, c.minute, 0, 0, time.UTC).Format(time.RFC3339)
}

func (k *tracker) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	k.Lock()
	k.requests, k.open = k.requests+1, k.open+1
	k.most = max(k.most, k.open)
	k.Unlock()
	time.Sleep(k.delay)
	k.Lock()
	defer k.Unlock()
	k.open--
	issue, _ := strconv.Atoi(r.URL.Path[1:])
	query := r.URL.Query()
	page, _ := strconv.Atoi(query.Get("page"))
	if k.fails != nil && k.fails(issue, page) {
		w.WriteHeader(http.StatusNotFound)
		return
	}
	all := slices.DeleteFunc(slices.Clone(k.lists[issue]), func(c comment) bool { return c.at() < query.Get("since") })
	var items []string
	for _, c := range all[min(2*page, len(all)):min(2*page+2, len(all))] {
		items = append(items, fmt.Sprintf(`{"id":%d,"v":%d,"at":%q}`, c.id, c.v, c.at()))
	}
	if 2*page+2 < len(all) {
		query.Set("page", strconv.Itoa(page+1))
		w.Header().Set("Link", fmt.Sprintf(`<%s?%s>; rel="next"`, r.URL.Path, query.Encode()))
	}
	fmt.Fprintf(w, "[%s]", strings.Join(items, ","))
}

func (k *tracker) options() Options {
	o := Defaults()
	o.API.URL, o.API.Retries, o.ForEach = k.address+"/{issue_id}", 0, "SELECT id AS issue_id FROM issue ORDER BY id"
	o.Load.Table, o.Load.Key = "comment", []string{"id"}
	return o
}

func (k *tracker) mirroring() Options {
	o := k.options()
	o.Load.DeleteMissing, o.Load.DeleteWithin, o.Load.MaxDelete = true, []string{"issue_id"}, new(int64(1000))
	return o
}

func (k *tracker) replacing() Options {
	o := k.mirroring()
	o.Load.Table, o.Load.Key, o.Load.DeleteMissing, o.Load.Replace = "note", nil, false, true
	return o
}

func (k *tracker) run(ctx context.Context, o Options) (Result, error) {
	p, err := New(o)
	if err != nil {
		return Result{}, err
	}
	defer p.Close()
	k.Lock()
	k.requests = 0
	k.Unlock()
	return p.Run(ctx, session.OnPool(k.Pool))
}

func (k *tracker) succeed(t *testing.T, o Options) Result {
	t.Helper()
	res, err := k.run(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	return res
}

func (k *tracker) fail(t *testing.T, o Options, part string) Result {
	t.Helper()
	res, err := k.run(t.Context(), o)
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("error = %v, want %q", err, part)
	}
	return res
}

// wantMirror checks that a table has the API's comments, and no others.
func (k *tracker) wantMirror(t *testing.T, table string) {
	t.Helper()
	var want []string
	for issue, list := range k.lists {
		for _, c := range list {
			want = append(want, fmt.Sprintf("%d.%d=%d", issue, c.id, c.v))
		}
	}
	got := k.Rows(t, "SELECT format('%s.%s=%s', issue_id, id, v) FROM "+table)
	if slices.Sort(want); !slices.Equal(slices.Sorted(slices.Values(got)), want) {
		t.Fatalf("%s has %v, want %v", table, got, want)
	}
}

func TestManyListsAreOneRunWithFewCommits(t *testing.T) {
	t.Parallel()
	k := newTracker(t, 600, 1)
	k.delay = time.Millisecond
	o := k.options()
	o.API.Concurrency = 3
	if res := k.succeed(t, o); res.Lists != 600 || res.Inserted != 600 || k.requests != 600 || k.most < 2 || k.most > 3 {
		t.Errorf("%d lists, %d rows, %d requests and %d at once", res.Lists, res.Inserted, k.requests, k.most)
	}
	k.wantMirror(t, "comment")
	k.WantRows(t, `SELECT count(*), (SELECT count(DISTINCT xmin::text) < 100 FROM comment) FROM pgpour.run`, "1|t")
}

func TestRateCoversAllLists(t *testing.T) {
	t.Parallel()
	k := newTracker(t, 11, 1)
	o := k.options()
	o.API.Interval = 30 * time.Millisecond
	if res := k.succeed(t, o); res.Seconds < 0.3 {
		t.Errorf("11 requests took %v s", res.Seconds)
	}
}

func TestFailedListSpoilsOnlyItself(t *testing.T) {
	t.Parallel()
	for table, options := range map[string]func(*tracker) Options{"comment": (*tracker).mirroring, "note": (*tracker).replacing} {
		k := newTracker(t, 4, 5)
		k.succeed(t, options(k))
		k.lists[1], k.lists[2], k.lists[3], k.lists[4] = nil, k.lists[2][1:], k.lists[3][1:], k.lists[4][1:]
		k.fails = func(issue, page int) bool { return issue == 2 && page == 1 || issue == 3 }
		res := k.fail(t, options(k), "2 of 4 lists failed")
		if res.Stopped != Failed || len(res.Failures) != 2 || !strings.Contains(res.Failures[0].Error(), "404") {
			t.Errorf("stopped by %s, with %v", res.Stopped, res.Failures)
		}
		k.WantRows(t, "SELECT issue_id, count(*) FROM "+table+" GROUP BY 1 ORDER BY 1", "2|5", "3|5", "4|4")
		k.fails = nil
		k.succeed(t, options(k))
		k.wantMirror(t, table)
	}
}

func TestBadItemSpoilsOnlyItsList(t *testing.T) {
	t.Parallel()
	k := newTracker(t, 2, 2)
	k.succeed(t, k.mirroring())
	k.lists[1], k.lists[2] = []comment{{id: 1, v: -1}}, k.lists[2][:1]
	if res := k.fail(t, k.mirroring(), "1 of 2 lists failed"); !strings.Contains(res.Failures[0].Error(), "/1 (page 1):1") {
		t.Errorf("the failure is %v", res.Failures[0])
	}
	k.WantRows(t, `SELECT id FROM comment ORDER BY 1`, "1", "2", "4")

	o := k.mirroring()
	o.Load.Rejects, k.lists[2] = t.TempDir()+"/bad.jsonl", nil
	if res := k.succeed(t, o); res.Rejected != 1 || res.Deleted != 1 {
		t.Errorf("%+v", res.Counts)
	}
	k.WantRows(t, `SELECT id FROM comment ORDER BY 1`, "1", "2")
}

func TestParentsOutsideTheQueryKeepTheirRows(t *testing.T) {
	t.Parallel()
	k := newTracker(t, 2, 2)
	k.succeed(t, k.mirroring())
	clear(k.lists)
	o := k.mirroring()
	for _, c := range []struct{ where, left string }{{"false", "4"}, {"id = 1", "2"}} {
		o.ForEach = "SELECT id AS issue_id FROM issue WHERE " + c.where + ";"
		k.succeed(t, o)
		k.WantRows(t, `SELECT count(*) FROM comment`, c.left)
	}
}

func TestScopeThatAFailedListSharesLosesNothing(t *testing.T) {
	t.Parallel()
	k := newTracker(t, 2, 2)
	keyed, keyless := k.mirroring(), k.replacing()
	for _, o := range []*Options{&keyed, &keyless} {
		o.API.URL, o.ForEach = k.address+"/{part}", "SELECT 1 AS issue_id, id AS part FROM issue"
		k.succeed(t, *o)
	}
	k.fails = func(part, _ int) bool { return part == 2 }
	k.fail(t, keyed, "1 of 2 lists failed")
	k.fail(t, keyless, "shares its")
	k.WantRows(t, `SELECT count(*), (SELECT count(*) FROM note) FROM comment`, "4|4")
}

func TestEachListKeepsItsOwnPlace(t *testing.T) {
	t.Parallel()
	for name, incremental := range map[string]func(*Options){
		"known": func(o *Options) { o.Until = Known },
		"since": func(o *Options) { o.API.SinceParam, o.Load.SinceColumn = "since", "at" },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const issues = 6
			k, random := newTracker(t, issues, 7), rand.New(rand.NewPCG(1, 2))
			o := k.options()
			incremental(&o)
			for range 12 {
				for range 3 {
					k.add(1+random.IntN(issues), random.IntN(7))
				}
				ctx, kill := context.WithCancel(t.Context())
				last := 1 + random.IntN(30)
				k.Lock()
				k.fails = func(int, int) bool {
					if k.requests >= last {
						kill()
					}
					return random.IntN(5) == 0
				}
				k.Unlock()
				_, err := k.run(ctx, o)
				if kill(); err != nil && !errors.Is(err, context.Canceled) && !strings.Contains(err.Error(), "lists failed") {
					t.Fatal(err)
				}
				k.Lock()
				k.fails = nil
				k.Unlock()
				if random.IntN(2) == 0 {
					k.succeed(t, o)
					k.wantMirror(t, "comment")
				}
			}
			k.succeed(t, o)
			k.wantMirror(t, "comment")
			if k.succeed(t, o); k.requests != issues {
				t.Errorf("with nothing new, %d lists took %d requests", issues, k.requests)
			}
			k.Exec(t, `TRUNCATE comment`)
			k.succeed(t, o)
			k.wantMirror(t, "comment")
		})
	}
}

func TestListsFillANewTableAndADryRunLeavesNone(t *testing.T) {
	t.Parallel()
	k := newTracker(t, 3, 3)
	k.lists[1] = nil
	o := k.mirroring()
	o.Load.Table, o.Load.Create, o.Load.DryRun = "fresh", true, true
	if res := k.succeed(t, o); res.Inserted != 6 {
		t.Errorf("%+v", res.Counts)
	}
	k.WantRows(t, `SELECT to_regclass('fresh') IS NULL`, "t")
	o.Load.DryRun = false
	k.succeed(t, o)
	k.wantMirror(t, "fresh")
}

func TestListsWithNoKeyAreStoredOnce(t *testing.T) {
	t.Parallel()
	k := newTracker(t, 3, 3)
	o := k.options()
	o.Load.Table, o.Load.Key = "note", nil
	k.fails = func(issue, page int) bool { return issue == 2 && page == 1 }
	k.fail(t, o, "1 of 3 lists failed")
	k.fails = nil
	if res := k.succeed(t, o); res.Inserted != 3 {
		t.Errorf("%+v", res.Counts)
	}
	k.wantMirror(t, "note")
}

func TestListsFillSeveralTablesAgainOnceOneIsEmptied(t *testing.T) {
	t.Parallel()
	k := newTracker(t, 2, 5)
	k.Exec(t, `CREATE TABLE seen (id int PRIMARY KEY, issue_id int, v int, at timestamptz)`)
	o := k.options()
	o.Load.Table, o.Tables = "", []spec.Options{{Table: "comment"}, {Table: "seen"}}
	o.API.SinceParam, o.Load.SinceColumn = "since", "at"
	k.succeed(t, o)
	k.succeed(t, o)
	k.Exec(t, `TRUNCATE seen`)
	k.succeed(t, o)
	k.wantMirror(t, "comment")
	k.wantMirror(t, "seen")
}

func TestMistakesInForEachAreWrongUsage(t *testing.T) {
	t.Parallel()
	k := newTracker(t, 1, 1)
	for part, edit := range map[string]func(*Options){
		"need --delete-within":           func(o *Options) { o.Load.DeleteMissing = true },
		"not filled from the query":      func(o *Options) { o.Load.DeleteMissing, o.Load.DeleteWithin = true, []string{"v"} },
		"needs a column of its query":    func(o *Options) { o.API.URL = k.address },
		"{issue}, which is no column":    func(o *Options) { o.API.URL = k.address + "/{issue}" },
		"cannot choose the host":         func(o *Options) { o.API.URL = "http://{issue_id}/" },
		`"isue" does not exist`:          func(o *Options) { o.ForEach = "SELECT id AS issue_id FROM isue" },
		"two columns named issue_id":     func(o *Options) { o.ForEach = "SELECT 1 AS issue_id, 2 AS issue_id" },
		"the query of --for-each failed": func(o *Options) { o.ForEach = "DELETE FROM issue RETURNING id AS issue_id" },
		"--concurrency needs --for-each": func(o *Options) { o.ForEach, o.API.Concurrency = "", 2 },
		"--distinct":                     func(o *Options) { o.Load.Distinct = spec.First },
	} {
		o := k.options()
		edit(&o)
		_, err := k.run(t.Context(), o)
		if e, ok := errors.AsType[*report.Error](err); !ok || e.Kind != report.Usage || !strings.Contains(e.Message, part) || k.requests > 0 {
			t.Errorf("after %d requests the error is %v, want wrong usage with %q", k.requests, err, part)
		}
	}
}

func TestItemThatContradictsItsParentIsNotGuessedAt(t *testing.T) {
	t.Parallel()
	k := newTracker(t, 1, 2)
	o := k.options()
	o.API.URL, o.ForEach, o.Load.Map = k.address+"/{id}", "SELECT id FROM issue", map[string]string{"issue_id": "id"}
	if res := k.fail(t, o, "1 of 1 list failed"); !strings.Contains(res.Failures[0].Hint, "AS parent_id") {
		t.Errorf("the failure is %v", res.Failures[0])
	}
	k.WantRows(t, `SELECT count(*) FROM comment`, "0")
}
