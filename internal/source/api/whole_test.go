package api

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
)

// The API serves a, b and c by offset, two at a time, where the body has ITEMS.
func TestOnlyACountOfTheListCanShowItToBeShort(t *testing.T) {
	t.Parallel()
	const short = "the list ended after 3 items"
	for name, c := range map[string]struct {
		body, records, query, totalPath, header, err string
	}{
		"total":                   {body: `{"total":4,"items":ITEMS}`, err: short + ", though the API states 4 at $.total"},
		"GitHub's search":         {body: `{"total_count":1500,"items":ITEMS}`, err: short},
		"OData":                   {body: `{"@odata.count":4,"items":ITEMS}`, err: short},
		"Django REST framework":   {body: `{"count":4,"previous":null,"items":ITEMS}`, err: short},
		"Laravel":                 {body: `{"items":ITEMS,"meta":{"links":[],"total":"4"}}`, err: short},
		"GraphQL":                 {body: `{"data":{"issues":{"totalCount":4,"nodes":ITEMS}}}`, records: "data.issues.nodes", err: short},
		"a header":                {body: `ITEMS`, records: "$", header: "4", err: "the header X-Total-Count"},
		"a number of pages":       {body: `{"total_pages":3,"items":ITEMS}`, err: "after 2 pages"},
		"a total that is named":   {body: `{"hits":4,"total":3,"items":ITEMS}`, totalPath: "hits", err: short},
		"entries, beside records": {body: `{"total":4,"items":ITEMS}`, records: "items[*].tags", err: short},

		"a total that is reached":       {body: `{"total":3,"total_pages":2,"items":ITEMS}`},
		"a total of the entries":        {body: `{"total":3,"items":ITEMS}`, records: "items[*].tags"},
		"a total of the nested records": {body: `{"total":6,"items":ITEMS}`, records: "items[*].tags"},
		"a total that counts pages":     {body: `{"total":2,"items":ITEMS}`},
		"a total of this page":          {body: `{"total":COUNT,"items":ITEMS}`},
		"a start further down":          {body: `{"total":3,"items":ITEMS}`, query: "?skip=2"},
		"a page size":                   {body: `{"count":100,"items":ITEMS}`},
		"money with a fraction":         {body: `{"total":99.50,"items":ITEMS}`},
		"money with a currency":         {body: `{"total":9950,"currency":"EUR","items":ITEMS}`},
		"the sum of the amounts":        {body: `{"total":750,"items":ITEMS}`},
		"the sum of this page's":        {body: `{"total":SUM,"items":ITEMS}`},
		"YouTube's estimate":            {body: `{"pageInfo":{"totalResults":1000000,"resultsPerPage":2},"items":ITEMS}`},
		"Gmail's estimate":              {body: `{"resultSizeEstimate":201,"items":ITEMS}`},
		"an estimate that says so":      {body: `{"items":ITEMS,"pagination":{"total":9,"isEstimatedTotal":true}}`},
		"another list's total":          {body: `{"stars":{"totalCount":9},"forks":{"nodes":[],"pageInfo":{"hasNextPage":true}},"items":ITEMS}`},
		"a total that is waved off":     {body: `{"total":4,"total_pages":9,"items":ITEMS}`, totalPath: None},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := serve(t, func(w http.ResponseWriter, r *http.Request) {
				skip, _ := strconv.Atoi(r.FormValue("skip"))
				var items []string
				for _, id := range "abc"[min(skip, 3):min(skip+2, 3)] {
					items = append(items, fmt.Sprintf(`{"id":"%c","amount":250,"tags":[{"id":1},{"id":2}]}`, id))
				}
				body := strings.NewReplacer("ITEMS", "["+strings.Join(items, ",")+"]", "COUNT", fmt.Sprint(len(items)), "SUM", fmt.Sprint(250*len(items)))
				ok(body.Replace(c.body), "X-Total-Count", c.header)(w, r)
			})
			o := quick(s.URL + c.query)
			o.OffsetParam, o.Records, o.TotalPath = "skip", "items", c.totalPath
			if c.records != "" {
				o.Records = c.records
			}
			_, err := readAll(t, o)
			wantError(t, err, c.err)
			if requests := len(s.asked()); c.err == "" && requests > 3 {
				t.Errorf("a whole list took %d requests", requests)
			}
		})
	}
}
