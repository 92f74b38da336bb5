package api

import (
	"slices"
	"strings"
	"testing"
)

func TestEachWayOfPagingReadsTheListOnceOrSaysWhyNot(t *testing.T) {
	t.Parallel()
	const ab, c, none = `[{"id":"a"},{"id":"b"}]`, `[{"id":"c"}]`, `[]`
	in := func(items, rest string) answer { return ok(`{"items":` + items + rest + `}`) }
	pages := func(o *Options) { o.PageParam = "page" }
	items := func(o *Options) { o.Records = "$.items" }
	cursor := func(o *Options) { o.Records, o.CursorParam, o.CursorPath = "items", "after", "$.next" }
	for name, c := range map[string]struct {
		query    string
		set      func(*Options)
		answers  []answer
		ids, err string
		asked    []string
	}{
		"page numbers": {query: "?b=x%2Cy&a", set: pages, answers: []answer{ok(ab), ok(c), ok(none)}, ids: "abc",
			asked: []string{"/?b=x%2Cy&a&page=1", "/?b=x%2Cy&a&page=2", "/?b=x%2Cy&a&page=3"}},
		"page numbers from 0": {query: "?page=0", set: pages, answers: []answer{ok(ab), says(204, "")}, ids: "ab", asked: []string{"/?page=0", "/?page=1"}},
		"offsets": {set: func(o *Options) { o.OffsetParam = "skip" }, answers: []answer{ok(ab), ok(c), ok(none)}, ids: "abc",
			asked: []string{"/?skip=0", "/?skip=2", "/?skip=3"}},
		"a cursor keeps its digits": {set: cursor, answers: []answer{in(ab, `,"next":12345678901234567890`), in(c, `,"next":""`)}, ids: "abc",
			asked: []string{"/", "/?after=12345678901234567890"}},
		"the last id as a cursor": {set: func(o *Options) { cursor(o); o.CursorPath, o.MorePath = "$.items[-1].id", "has_more" },
			answers: []answer{in(ab, `,"has_more":true`), in(c, `,"has_more":false`)}, ids: "abc", asked: []string{"/", "/?after=b"}},
		"a cursor in the body": {set: func(o *Options) {
			o.Body, o.Records, o.CursorParam, o.CursorPath = `{"query":"q"}`, "$.items[*].node", "$.variables.after", "$.next"
		}, answers: []answer{in(`[{"node":{"id":"a"}}]`, `,"next":"x\"y"`), in(none, "")}, ids: "a",
			asked: []string{`/ {"query":"q"}`, `/ {"query":"q","variables":{"after":"x\"y"}}`}},
		"an empty page that promises more": {set: func(o *Options) { cursor(o); o.MorePath = "more" },
			answers: []answer{in(none, `,"next":1,"more":true`), in(c, `,"more":false`)}, ids: "c"},
		"an empty page, by number": {set: func(o *Options) { pages(o); items(o); o.MorePath = "more" },
			answers: []answer{in(ab, `,"more":true`), in(none, `,"more":true`), in(c, `,"more":false`)}, ids: "abc"},
		"an empty page, by offset": {set: func(o *Options) { items(o); o.OffsetParam, o.MorePath = "skip", "more" },
			answers: []answer{in(ab, `,"more":true`), in(none, `,"more":true`)}, ids: "ab", err: "says that more follow"},
		"empty pages for ever": {set: func(o *Options) { pages(o); items(o); o.MorePath = "more" },
			answers: []answer{in(none, `,"more":true`)}, err: "says that more follow"},
		"equal items on one page": {set: pages, answers: []answer{ok(`[{"id":"a"},{"id":"a"}]`), ok(ab), ok(none)}, ids: "aab"},
		"a next URL": {set: func(o *Options) { items(o); o.NextPath = "$.next" }, answers: []answer{in(ab, `,"next":"/two?x=1"`), in(c, `,"next":null`)},
			ids: "abc", asked: []string{"/", "/two?x=1"}},
		"the Link header": {answers: []answer{ok(ab, "Link", `</no>; title="a, <b>; rel=next"; rel="prev", </2?ids=1,2>; rel="last next"`), ok(c)},
			ids: "abc", asked: []string{"/", "/2?ids=1,2"}},
		"null for no items":      {set: items, answers: []answer{in("null", "")}},
		"items that shifted":     {set: pages, answers: []answer{ok(ab), ok(ab), ok(`[{"id":"b"},{"id":"c"}]`), ok(none)}, ids: "abc"},
		"a short page, repeated": {set: pages, answers: []answer{ok(ab), ok(c)}, ids: "abc", asked: []string{"/?page=1", "/?page=2", "/?page=3"}},
		"a page limit":           {set: func(o *Options) { pages(o); o.MaxPages = 1 }, answers: []answer{ok(ab)}, ids: "ab", err: "page limit"},

		"an empty page with a cursor":  {set: cursor, answers: []answer{in(ab, `,"next":"x"`), in(none, `,"next":"y"`), in(c, "")}, ids: "abc"},
		"an empty page with a link":    {answers: []answer{ok(none, "Link", `</2>; rel=next`), ok(c)}, ids: "c"},
		"an empty page that points on": {set: pages, answers: []answer{ok(ab), ok(none, "Link", `</3>; rel=next`), ok(c), ok(none)}, ids: "abc"},
		"a pointer past the total": {set: func(o *Options) { pages(o); items(o) }, answers: []answer{in(ab, `,"next":2,"total":2`), in(none, `,"next":3,"total":2`)},
			ids: "ab", asked: []string{"/?page=1", "/?page=2"}},
		"omitted lists and tokens": {set: cursor, answers: []answer{ok(`{"next":"x"}`), in(ab, `,"next":"y"`), ok(`{"next":"z"}`), ok(`{"kind":"list"}`)}, ids: "ab"},
		"a tail that gives its cursor back": {set: cursor, answers: []answer{in(ab, `,"next":"x"`), in(none, `,"next":"y"`)}, ids: "ab",
			asked: []string{"/", "/?after=x", "/?after=y"}},
		"a tail that says it has no more": {set: cursor, answers: []answer{in(ab, `,"next":"x"`), in(none, `,"next":"y","has_more":false`)}, ids: "ab",
			asked: []string{"/", "/?after=x"}},
		"offsets count entries, not the records in them": {set: func(o *Options) { o.OffsetParam, o.Records = "skip", "$[*].labels[*]" },
			answers: []answer{ok(`[{"n":1}]`), ok(`[{"labels":` + ab + `}]`), ok(`[{"labels":[]},{"n":4}]`), ok(`[{"labels":` + c + `}]`), ok(none)}, ids: "abc",
			asked: []string{"/?skip=0", "/?skip=1", "/?skip=2", "/?skip=4", "/?skip=5"}},
		"an entry that wraps the records": {set: func(o *Options) { pages(o); o.Records = "$[*].items" },
			answers: []answer{ok(`[{"items":` + ab + `}]`), ok(`[{"items":[]}]`)}, ids: "ab"},
		"errors beside an array of data": {set: func(o *Options) { o.Records = "data" }, answers: []answer{ok(`{"data":` + ab + `,"errors":[{"title":"gone"}]}`)}, ids: "ab"},

		"more, and a null cursor":             {set: cursor, answers: []answer{in(ab, `,"next":"x"`), in(c, `,"next":null,"hasNextPage":true`)}, ids: "abc", err: "--more-path none"},
		"more, and the same cursor":           {set: cursor, answers: []answer{in(ab, `,"next":"x"`), in(none, `,"next":"x","has_more":true`)}, ids: "ab", err: "followed before"},
		"more, and the same short page":       {set: func(o *Options) { pages(o); items(o) }, answers: []answer{in(ab, ""), in(c, `,"isLast":false`)}, ids: "abc", err: "repeats an earlier one"},
		"a message in place of the last page": {set: cursor, answers: []answer{in(ab, `,"next":"x"`), ok(`{"status":"busy"}`)}, ids: "ab", err: "no array of records"},
		"misspelled records beside a token":   {set: cursor, answers: []answer{ok(`{"things":` + ab + `,"next":"x"}`)}, err: "--records '$.things'"},
		"misspelled nested records":           {set: func(o *Options) { pages(o); o.Records = "$[*].lables[*]" }, answers: []answer{ok(ab), ok(none)}, err: "check --records"},
		"a misspelled total path":             {set: func(o *Options) { items(o); o.TotalPath = "hit" }, answers: []answer{in(ab, `,"hits":2`)}, err: "--total-path hit"},
		"a parameter that is ignored":         {set: pages, answers: []answer{ok(ab)}, ids: "ab", err: "repeats an earlier one", asked: []string{"/?page=1", "/?page=2", "/?page=3"}},
		"a repeated cursor":                   {set: cursor, answers: []answer{in(ab, `,"next":"x"`), in(c, `,"next":"x"`)}, ids: "abc", err: "followed before"},
		"a link to itself":                    {answers: []answer{ok(ab, "Link", `</>; rel=next`), ok(c, "Link", `</>; rel=next`)}, ids: "abc", err: "followed before"},
		"a link to a file":                    {answers: []answer{ok(ab, "Link", `<file:///list>; rel=next`)}, ids: "ab", err: "not an http"},
		"more, and no way there":              {set: items, answers: []answer{in(ab, `,"meta":{"hasMore":true}`)}, err: "$.meta.hasMore that there is more"},
		"a total, and no way there":           {set: items, answers: []answer{in(ab, `,"total":3`)}, err: "--page-param"},
		"a misspelled cursor path":            {set: cursor, answers: []answer{in(ab, `,"next_cursor":"x"`)}, err: "nothing at $.next"},
		"a misspelled more path":              {set: func(o *Options) { pages(o); items(o); o.MorePath = "mor" }, answers: []answer{in(ab, "")}, err: "--more-path"},
		"a misspelled id as the cursor":       {set: func(o *Options) { cursor(o); o.CursorPath = "$.items[-1].uid" }, answers: []answer{in(ab, "")}, err: "last item has nothing"},
		"an error past the last page":         {set: pages, answers: []answer{ok(ab), says(404, "")}, ids: "ab", err: "--more-path"},
		"countless tiny items":                {answers: []answer{ok("[" + strings.Repeat("0,", 1<<20) + "0]")}, err: "more items than the limit"},
		"a web page":                          {set: pages, answers: []answer{ok(ab), ok("\n<!DOCTYPE html>")}, ids: "ab", err: "web page"},
		"no records":                          {set: items, answers: []answer{ok(`{"message":"try later"}`)}, err: `at $.items: "try later"`},
		"records elsewhere":                   {answers: []answer{in(ab, "")}, err: "--records '$.items'"},
		"an error beside no records":          {set: items, answers: []answer{in(none, `,"errors":[{"message":"too hard"}]`)}, err: "too hard"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := serve(t, c.answers...)
			o := quick(s.URL + c.query)
			if c.set != nil {
				c.set(&o)
			}
			ids, err := readAll(t, o)
			if wantError(t, err, c.err); ids != c.ids {
				t.Errorf("read %q, want %q", ids, c.ids)
			}
			if c.asked != nil && !slices.Equal(s.asked(), c.asked) {
				t.Errorf("asked for %q, want %q", s.asked(), c.asked)
			}
		})
	}
}
