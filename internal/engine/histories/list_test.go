package histories_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"

	"github.com/pgpour/pgpour/internal/poll"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
)

// A list is an API that pages by offset, and shifts while a table mirrors it.
type list struct {
	*world
	url      string
	ids      []int
	requests int
	disturbance
}

type item struct {
	ID int `json:"id"`
}

func newList(w *world) *list {
	l := &list{world: w}
	for range 12 {
		l.add()
	}
	w.db.Exec(w, `CREATE TABLE item (id int PRIMARY KEY)`)
	server := httptest.NewServer(l)
	w.Cleanup(server.Close)
	l.url = server.URL
	return l
}

func (l *list) add() { l.ids = slices.Insert(l.ids, l.IntN(len(l.ids)+1), l.fresh()) }

func (l *list) remove() {
	if at := l.IntN(3); len(l.ids) > 8 {
		l.ids = slices.Delete(l.ids, at, at+1)
	}
}

func (l *list) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	offset, _ := strconv.Atoi(r.URL.Query().Get("offset"))
	page := []item{}
	for _, id := range l.ids[min(offset, len(l.ids)):min(offset+3, len(l.ids))] {
		page = append(page, item{id})
	}
	l.requests++
	if l.requests == l.eventAt {
		l.happen(event{"  meanwhile, " + l.name, l.do})
	}
	if l.requests == l.stopAt {
		w.WriteHeader(http.StatusForbidden)
	}
	_ = json.NewEncoder(w).Encode(page) // the poll would tell
}

func (l *list) step() {
	events := []event{{"an item is added", l.add}, {"an item is removed", l.remove}}
	l.happen(l.oneOf(events...))
	o := poll.Defaults()
	o.Load = spec.Options{Table: "item", Key: []string{"id"}, DeleteMissing: true, MaxDelete: new(int64(1000))}
	o.API.URL, o.API.OffsetParam = l.url, "offset"
	poller, err := poll.New(o)
	l.must(err)
	defer poller.Close()

	rows := func() map[int]string { return l.pairs(`SELECT id, true FROM item`) }
	listed, before := slices.Clone(l.ids), rows()
	l.requests, l.disturbance = 0, l.disturb(events...)
	l.Log("poll", listed)
	res, err := poller.Run(l.Context(), session.OnPool(l.db.Pool))
	succeeded, after := l.ended(res.Counts, err), rows()

	for id := range before {
		if throughout := slices.Contains(listed, id) && slices.Contains(l.ids, id); after[id] == "" && (throughout || !succeeded) {
			l.Fatalf("item %d was deleted", id)
		}
	}
	for id := range after {
		if succeeded && !slices.Contains(listed, id) && !slices.Contains(l.ids, id) {
			l.Fatalf("the poll succeeded, and left item %d", id)
		}
	}
	if succeeded && slices.Equal(listed, l.ids) && len(after) != len(listed) {
		l.Fatalf("the poll succeeded, and the table has %d of %d items", len(after), len(listed))
	}
}
