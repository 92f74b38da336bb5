package poll

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"

	"github.com/pgpour/pgpour/internal/pgtest"
)

func TestFirstPageIsNeverPassedOver(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		pages   []string // from page 0
		query   string
		refused bool
	}{
		"from 0":                {pages: []string{`{"id":1}`, `{"id":2}`}, refused: true},
		"from 0, one page":      {pages: []string{`{"id":1},{"id":2}`}, refused: true},
		"from 0, as the URL":    {pages: []string{`{"id":1}`, `{"id":2}`}, query: "?page=0"},
		"from 1, as the URL":    {pages: []string{`{"id":2}`, `{"id":1}`, `{"id":2}`}, query: "?page=1"},
		"from 1, 0 is empty":    {pages: []string{``, `{"id":1}`, `{"id":2}`}},
		"from 1, 0 is page 1":   {pages: []string{`{"id":1,"v":7}`, `{"id":1,"v":8}`, `{"id":2}`}},
		"from 1, 0 is the last": {pages: []string{`{"id":9}`, `{"id":1},{"id":2}`}},
		"from 1, 0 is no JSON":  {pages: []string{`]`, `{"id":1}`, `{"id":2}`}},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				page, _ := strconv.Atoi(r.URL.Query().Get("page"))
				fmt.Fprintf(w, `{"items":[%s]}`, append(c.pages, "", "")[page])
			}))
			defer server.Close()
			db, l := pgtest.New(t, table), &listAPI{URL: server.URL + c.query}
			if c.refused {
				l.fail(t, db, l.options(), "page=0 or page=1")
				db.WantRows(t, `TABLE t`)
			} else {
				l.want(t, db, l.options(), 0, 2)
			}
		})
	}
}
