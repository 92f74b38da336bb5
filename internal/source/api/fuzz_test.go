package api

import (
	"encoding/json"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/theory/jsonpath"

	"github.com/pgpour/pgpour/internal/source/scalar"
)

func FuzzLinkHeader(f *testing.F) {
	f.Add(`</a>; rel="next", <b>; title="\""`, `a, <b>; rel=next`)
	f.Fuzz(func(t *testing.T, header, title string) {
		if target := nextLink([]string{header}); !strings.Contains(header, target) {
			t.Errorf("the link %q is not in the header", target)
		}
		quoted := strconv.Quote(title)
		if target := nextLink([]string{`</1>; title=` + quoted + `; rel=prev`, `</3>; title=` + quoted + `; REL="last next"`}); target != "/3" {
			t.Errorf("with the title %s, the next link is %q", quoted, target)
		}
	})
}

func FuzzPathSelectsWhatTheLibraryDoes(f *testing.F) {
	f.Add(`{"items":[{"id":1},2,null,{"id":"x"}],"meta":{"next":"x"}}`, `$.items[-1].id`)
	f.Add(`{"a":[[],[1]],"a":"\ud800"}`, `$.*[*]`)
	f.Fuzz(func(t *testing.T, body, written string) {
		v := jsontext.Value(strings.TrimSpace(body))
		p, err := parsePath("", written)
		if err != nil || !v.IsValid(scalar.Lenient...) {
			return
		}
		(&Client{paths: paths{records: p}}).claims(&reply{body: v})
		var got []jsontext.Value
		p.walk(v, func(value jsontext.Value) { got = append(got, value) })

		var document, last any
		if !v.IsValid() || !strings.HasPrefix(written, "$") || json.Unmarshal(v, &document) != nil {
			return
		}
		want := jsonpath.MustParse(written).Select(document)
		if len(got) != len(want) || len(got) == 1 && (json.Unmarshal(got[0], &last) != nil || !reflect.DeepEqual(last, want[0])) {
			t.Errorf("selected %q, want %v", got, want)
		}
	})
}

func FuzzParameterIsSetAndStaysText(f *testing.F) {
	f.Add("a=1&after=2&%zz", `{"query":"q","variables":{"after":null}}`, "$.variables.after", `x"&y`)
	f.Add("a=1&after=2&%zz", ``, "after", `x"&y`)
	f.Fuzz(func(t *testing.T, query, body, param, cursor string) {
		value, err := jsontext.AppendQuote(nil, cursor)
		if err != nil || param == "" {
			return
		}
		r, err := request{&url.URL{RawQuery: query}, body}.with(param, value)
		if err != nil {
			return
		}
		got := r.url.Query().Get(param)
		if strings.HasPrefix(param, "$.") {
			at, _ := parsePath("", param)
			got = text(at.last(jsontext.Value(r.body)))
		}
		if got != cursor || r.body != body && !jsontext.Value(r.body).IsValid() {
			t.Errorf("the request is %q with %q", r.url, r.body)
		}
	})
}

func FuzzWaitIsBounded(f *testing.F) {
	for _, seed := range []string{"120", "1.5", "1798761600000", "Inf", "NaN", "Fri, 31 Dec 9999 23:59:59 GMT"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, header string) {
		wait, ok := parseWait(header, time.Unix(1_800_000_000, 0))
		if seconds, err := strconv.ParseUint(header, 10, 29); wait > 1e9*time.Second || err == nil && (!ok || wait.Round(time.Second) != time.Duration(seconds)*time.Second) {
			t.Errorf("the wait is %v", wait)
		}
	})
}
