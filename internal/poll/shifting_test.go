package poll

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/pgpour/pgpour/internal/pgtest"
)

// A fault is what a shifting list does wrong.
type fault int

const (
	noFault fault = iota
	capped        // it serves nothing from some item on
	cutReply
	badGateway
	partialReply // of GraphQL's kind
	faults
)

// A shifting list changes between requests, and has empty pages and faults.
type shifting struct {
	style string

	sync.Mutex
	random   *rand.Rand
	ranked   []rankedItem
	lastID   int
	requests int

	size          int
	total, more   bool  // what the replies state
	shiftsAt      []int // requests
	fault         fault
	faultAt, most int // the request, and for capped the number of items
	hole          int // the page number that is empty
	throughout    map[int]bool
}

// A cursor is a rank, which stays valid when its item goes.
type rankedItem struct {
	id   int
	rank float64
}

func (s *shifting) place(id int) {
	s.ranked = append(s.ranked, rankedItem{id, s.random.Float64()})
	slices.SortFunc(s.ranked, func(a, b rankedItem) int { return cmp.Compare(a.rank, b.rank) })
}

// shift adds, removes or moves an item.
func (s *shifting) shift() {
	kind := s.random.IntN(4)
	if kind == 0 || len(s.ranked) < 6 {
		s.lastID++
		s.place(s.lastID)
		return
	}
	at := s.random.IntN(len(s.ranked))
	id := s.ranked[at].id
	s.ranked = slices.Delete(s.ranked, at, at+1)
	if kind == 1 {
		s.place(id)
	} else {
		delete(s.throughout, id)
	}
}

func (s *shifting) numbered() bool {
	return strings.Contains(s.style, "page") || strings.Contains(s.style, "offset")
}

// prepare draws what happens during the next run. Without a deletion a run reads once
// if it sees nothing move, so it is given one shift, and a total that shows it.
func (s *shifting) prepare(deletes bool) {
	s.Lock()
	defer s.Unlock()
	r := s.random
	for s.shift(); len(s.ranked) < 8; {
		s.lastID++
		s.place(s.lastID)
	}
	s.requests, s.shiftsAt, s.throughout = 0, nil, make(map[int]bool)
	for _, item := range s.ranked {
		s.throughout[item.id] = true
	}
	s.size, s.total, s.more, s.hole = 2+r.IntN(3), r.IntN(2) == 0, r.IntN(2) == 0, r.IntN(4)
	switch {
	case r.IntN(4) == 0:
	case deletes:
		s.shiftsAt = []int{2 + r.IntN(2), 2 + r.IntN(6), 2 + r.IntN(12), 2 + r.IntN(18)}
	case s.total:
		s.shiftsAt = []int{2 + r.IntN(2)}
	}
	s.fault, s.faultAt, s.most = []fault{noFault, noFault, capped, fault(r.IntN(int(faults)))}[r.IntN(4)], 1+r.IntN(6), 3+r.IntN(3)
	if s.fault == capped && !s.total {
		s.more = true // or nothing could tell
	}
}

func (s *shifting) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.Lock()
	defer s.Unlock()
	s.requests++
	for _, at := range s.shiftsAt {
		if at == s.requests {
			s.shift()
		}
	}
	start, page := number(r, "offset"), number(r, "page")
	after, _ := strconv.ParseFloat(strings.Split(r.FormValue("after"), "_")[0], 64)
	empty := !s.numbered() && s.random.IntN(4) == 0
	if page > 0 {
		start = (page - 1) * s.size
		if s.hole > 0 && s.more {
			empty = page == s.hole
			start -= s.size * min(max(page-s.hole, 0), 1)
		}
	}
	for start < len(s.ranked) && s.ranked[start].rank <= after {
		start++
	}
	served := len(s.ranked)
	if s.fault == capped {
		served = min(served, s.most)
	}
	start = min(start, served)
	end := min(start+s.size, served)
	if empty {
		end = start
	}

	failing := s.requests == s.faultAt
	var entries []string
	for _, item := range s.ranked[start:end] {
		entry := fmt.Sprintf(`{"id":%d,"v":1}`, item.id)
		if failing && s.fault == partialReply {
			entry = strings.Replace(entry, `"v":1`, `"v":null`, 1)
		}
		if s.nested() {
			entry = fmt.Sprintf(`{"id":%d,"parts":[%s]}`, item.id, strings.Repeat(entry, min(item.id%3/2, 1)))
		}
		entries, after = append(entries, entry), item.rank
	}
	var members []string
	if len(entries) > 0 || s.numbered() || end == served || s.random.IntN(2) == 0 {
		members = append(members, `"items":[`+strings.Join(entries, ",")+`]`)
	}
	if s.total {
		members = append(members, fmt.Sprintf(`"total":%d`, len(s.ranked)))
	}
	if s.more {
		members = append(members, fmt.Sprintf(`"has_more":%t`, end < len(s.ranked)))
	}
	switch cursor := fmt.Sprintf("%v_%d", after, s.requests); {
	case end == served:
	case s.style == "cursor":
		members = append(members, fmt.Sprintf(`"next":%q`, cursor))
	case s.style == "next URL":
		members = append(members, fmt.Sprintf(`"next":"/?after=%s"`, cursor))
	case s.style == "link":
		w.Header().Set("Link", fmt.Sprintf(`</?after=%s>; rel="next"`, cursor))
	case s.style == "link with an offset":
		w.Header().Set("Link", fmt.Sprintf(`</?offset=%d>; rel="next"`, end))
	}
	body := `{"data":{` + strings.Join(members, ",") + `}}`
	switch {
	case failing && s.fault == cutReply:
		body = body[:s.random.IntN(len(body))]
	case failing && s.fault == badGateway:
		w.WriteHeader(http.StatusBadGateway)
	case failing && s.fault == partialReply:
		body = `{"errors":[{"message":"no v"}],` + body[1:]
	}
	fmt.Fprint(w, body)
}

// In a nested list only every third entry has a record.
func (s *shifting) nested() bool { return strings.HasPrefix(s.style, "nested") }

// rows returns what the table is to have for the items that pass a test.
func (s *shifting) rows(test func(id int) bool) (rows []string) {
	for id := 1; id <= s.lastID; id++ {
		if test(id) && (!s.nested() || id%3 == 2) {
			rows = append(rows, fmt.Sprintf("%d|1", id))
		}
	}
	return rows
}

func TestAPollOfAShiftingListFailsOrHasEveryItemThatStayed(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, "")
	for seed, style := range []string{"page", "offset", "cursor", "next URL", "link", "link with an offset", "nested, by page", "nested, by offset"} {
		name := fmt.Sprint("t", seed)
		db.Exec(t, `CREATE TABLE `+name+` (id int PRIMARY KEY, v int)`)
		t.Run(style, func(t *testing.T) {
			s := &shifting{style: style, random: rand.New(rand.NewPCG(uint64(seed), 7))}
			server := httptest.NewServer(s)
			defer server.Close()
			o := Defaults()
			o.API.URL, o.API.Records, o.API.Retries, o.Load.Table, o.Load.Key = server.URL, "$.data.items", 0, name, []string{"id"}
			switch strings.TrimPrefix(style, "nested, by ") {
			case "page":
				o.API.URL, o.API.PageParam = server.URL+"?page=1", "page"
			case "offset":
				o.API.OffsetParam = "offset"
			case "cursor":
				o.API.CursorParam, o.API.CursorPath = "after", "$.data.next"
			case "next URL":
				o.API.NextPath = "$.data.next"
			}
			if s.nested() {
				o.API.Records += "[*].parts[*]"
			}
			for round := range *rounds {
				o.Load.DeleteMissing, o.Load.MaxDelete = round%3 > 0, nil
				s.prepare(o.Load.DeleteMissing)
				if o.Load.DeleteMissing {
					o.Load.MaxDelete = new(int64(1000))
				} else {
					db.Exec(t, `DELETE FROM `+name) // so that a missed item shows
				}
				checkPoll(t, db, s, o, round)
			}
		})
	}
}

var rounds = flag.Int("rounds", 18, "polls of each shifting list")

func checkPoll(t *testing.T, db *pgtest.DB, s *shifting, o Options, round int) {
	stored := func() []string { return db.Rows(t, `SELECT * FROM `+o.Load.Table+` ORDER BY id`) }
	before := stored()
	_, err := new(listAPI).run(t, db, o)
	s.Lock()
	defer s.Unlock()
	after, want := stored(), s.rows(func(id int) bool { return s.throughout[id] })
	switch quiet := s.fault == noFault && s.shiftsAt == nil && len(want) > 0; {
	case quiet && (err != nil || !slices.Equal(after, want)):
		t.Fatalf("round %d: a list that kept still left %v, %v; want %v", round, after, err, want)
	case err != nil:
		want = before
	}
	if lost := slices.DeleteFunc(want, func(row string) bool { return slices.Contains(after, row) }); len(lost) > 0 {
		t.Fatalf("round %d ended with %v, and without %v", round, err, lost)
	}
}
