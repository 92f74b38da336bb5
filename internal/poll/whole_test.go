package poll

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/api"
)

// serve returns the options of a poll into t of an API that answers as told.
func serve(t *testing.T, answer func(*http.Request) string) Options {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, answer(r)) }))
	t.Cleanup(server.Close)
	o := Defaults()
	o.API.URL, o.API.Records, o.API.Retries, o.Load.Table, o.Load.Key = server.URL, "$.items", 0, "t", []string{"id"}
	return o
}

func number(r *http.Request, name string) int { n, _ := strconv.Atoi(r.FormValue(name)); return n }

// items returns the items with ids from first to last, each with its id as v.
func items(first, last int) string {
	var all []string
	for id := first; id <= last; id++ {
		all = append(all, fmt.Sprintf(`{"id":%d,"v":%[1]d}`, id))
	}
	return "[" + strings.Join(all, ",") + "]"
}

func succeed(t *testing.T, db *pgtest.DB, o Options, warnings ...string) Result {
	t.Helper()
	res, err := new(listAPI).run(t, db, o)
	var codes []string
	for _, w := range res.Warnings {
		codes = append(codes, w.Code)
	}
	if err != nil || !slices.Equal(slices.Compact(codes), warnings) {
		t.Fatalf("Run = %v with %+v, want the warnings %q", err, res.Warnings, warnings)
	}
	return res
}

func TestAListThatEndsEarlyDeletesNothingUntilItsClaimsAreWavedOff(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, table+`INSERT INTO t SELECT generate_series(1, 6)`)
	o := serve(t, func(r *http.Request) string {
		return fmt.Sprintf(`{"total":6,"has_more":true,"items":%s}`, items(number(r, "offset")+1, min(number(r, "offset")+2, 4)))
	})
	o.API.OffsetParam, o.Load.DeleteMissing = "offset", true
	new(listAPI).fail(t, db, o, "--more-path none")
	o.API.MorePath = api.None
	new(listAPI).fail(t, db, o, "--total-path none")
	db.WantRows(t, `SELECT count(*) FROM t`, "6")
	o.API.TotalPath = api.None
	succeed(t, db, o)
	db.WantRows(t, `SELECT count(*) FROM t`, "4")
}

func TestAShortListMovesNoWatermarkUnlessItsTotalIgnoresTheFilter(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, table)
	var size, served, ignoresFilter atomic.Int64
	o := serve(t, func(r *http.Request) string {
		since, offset := number(r, "since"), number(r, "offset")
		total := max(int(size.Load())-since*int(1-ignoresFilter.Load()), 0)
		// The newest come first, so a cut leaves a gap below the greatest value.
		last := int(size.Load()) - offset
		if last <= since || offset >= int(served.Load()) {
			return fmt.Sprintf(`{"total":%d,"items":[]}`, total)
		}
		return fmt.Sprintf(`{"total":%d,"items":%s}`, total, items(last, last))
	})
	o.API.OffsetParam, o.API.SinceParam, o.Load.SinceColumn = "offset", "since", "v"
	size.Store(2)
	served.Store(2)
	succeed(t, db, o)
	size.Store(6)
	new(listAPI).fail(t, db, o, "after 2 items, though the API states 4")
	served.Store(9)
	succeed(t, db, o)
	db.WantRows(t, `SELECT count(*) FROM t`, "6")

	size.Store(7)
	ignoresFilter.Store(1)
	if res := succeed(t, db, o); res.Read != 1 || res.Pages != 2 {
		t.Errorf("read %d items in %d pages, want only the new one", res.Read, res.Pages)
	}
}

func TestAListThatAlwaysLeadsOnEndsButProvesNothing(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, table+`INSERT INTO t VALUES (1), (2), (9)`)
	o := serve(t, func(r *http.Request) string {
		after := number(r, "after")
		return fmt.Sprintf(`{"next":%d,"items":%s}`, after+1, items(after+1, min(after+1, 2)))
	})
	o.API.CursorParam, o.API.CursorPath, o.Until = "after", "$.next", Known
	succeed(t, db, o, "no_end")
	if res := succeed(t, db, o, "no_end"); res.Read != 2 {
		t.Errorf("the second run read %d items, so it trusted the first", res.Read)
	}
	o.Until, o.Load.DeleteMissing = End, true
	new(listAPI).fail(t, db, o, "--empty-pages 1")
	db.WantRows(t, `SELECT count(*) FROM t`, "3")
	o.API.EmptyPages = 1
	if res := succeed(t, db, o); res.Deleted != 1 || res.Pages != 6 {
		t.Errorf("deleted %d rows after %d pages, want 1 after two passes of 3", res.Deleted, res.Pages)
	}
}

func TestARemovalDuringARunHidesNoItemFromADeletion(t *testing.T) {
	t.Parallel()
	db, l := pgtest.New(t, table+`CREATE TABLE note (id int REFERENCES t ON DELETE CASCADE); CREATE TABLE keyless (LIKE t)`), newList(t, 2, 6)
	o := l.options()
	o.Until, o.Load.DeleteMissing = End, true
	l.want(t, db, o, 8, 6)
	db.Exec(t, `INSERT INTO note VALUES (4); INSERT INTO t VALUES (99); INSERT INTO keyless VALUES (1)`)
	l.before = func(*http.Request) bool {
		if l.requests == 2 {
			l.ids = l.ids[1:]
		}
		return true
	}
	l.want(t, db, o, 12, 0)
	db.WantRows(t, `SELECT count(*), max(id), (TABLE note) FROM t`, "6|6|4")

	// With no key a later pass cannot be merged, and only confirms the first.
	o.Load.Table, o.Load.Key, o.Load.DeleteMissing, o.Load.Replace = "keyless", nil, false, true
	l.fail(t, db, o, "--passes 1")
	db.WantRows(t, `SELECT id FROM keyless`, "1")
	o.API.Passes = 1
	l.want(t, db, o, 3, 3)
}

func TestAListThatKeepsGrowingStillDeletesAndSaysThatItMoved(t *testing.T) {
	t.Parallel()
	db, l := pgtest.New(t, table+`INSERT INTO t VALUES (1), (2), (999)`), newList(t, 4, 8)
	o := l.options()
	o.Until, o.Load.DeleteMissing = End, true
	l.before = func(*http.Request) bool { l.add(1); return true }
	res, err := l.run(t, db, o)
	if err != nil || res.Deleted != 1 || !slices.ContainsFunc(res.Warnings, func(w report.Warning) bool { return w.Code == "list_moved" }) {
		t.Errorf("Run = %+v, %v", res, err)
	}
}

func TestAnOrderThatHidesTheSameItemInEveryPassDeletesNothing(t *testing.T) {
	t.Parallel()
	db, l := pgtest.New(t, table+`INSERT INTO t SELECT generate_series(1, 4)`), newList(t, 2, 4)
	l.ids = []int{4, 3, 3, 1}
	o := l.options()
	o.Until, o.Load.DeleteMissing = End, true
	l.fail(t, db, o, "--passes 3")
	db.WantRows(t, `SELECT count(*) FROM t`, "4")
	o.API.Passes = 3
	succeed(t, db, o, "list_moved")
	db.WantRows(t, `SELECT count(*) FROM t`, "3")
}

func TestGraphQLErrorsBesideDataOverwriteNothing(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, table+`INSERT INTO t VALUES (1, 7)`)
	o := serve(t, func(*http.Request) string {
		return `{"data":{"items":[{"id":1,"v":null}]},"errors":[{"message":"v timed out","path":["items",0,"v"]}]}`
	})
	o.API.Records = "$.data.items"
	new(listAPI).fail(t, db, o, "v timed out")
	db.WantRows(t, `TABLE t`, "1|7")
}
