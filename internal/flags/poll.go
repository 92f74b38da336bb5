package flags

import (
	"slices"

	"github.com/pgpour/pgpour/internal/poll"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/spec"
)

// Poll returns the flags of a poll, which set o's fields. O holds their defaults.
func Poll(o *poll.Options) []Group {
	a := &o.API
	var groups groupList

	g := groups.add("Paging, by default by the Link header")
	g.StringVar(&a.Records, "records", "", "the JSON `PATH` of a page's array of records, such as $.items; by default the body")
	g.StringVar(&a.PageParam, "page-param", "", "count pages in `PARAM`, from 1 or from its value in the URL")
	g.StringVar(&a.OffsetParam, "offset-param", "", "count items in `PARAM`, from 0 or from its value in the URL")
	g.StringVar(&a.CursorParam, "cursor-param", "", "send each page's cursor back in `PARAM`; one such as $.variables.after goes into --body")
	g.StringVar(&a.CursorPath, "cursor-path", "", "the `PATH` of that cursor, such as $.next_cursor or $.data[-1].id")
	g.StringVar(&a.NextPath, "next-path", "", "the `PATH` of the next page's URL")
	g.StringVar(&a.MorePath, "more-path", "", "the `PATH` of a value that is false or null on the last page; by default has_more or the like, and none for no such value")
	g.StringVar(&a.TotalPath, "total-path", "", "the `PATH` of the number of items that the list must reach; by default total or the like, and none for no such number")
	g.IntVar(&a.EmptyPages, "empty-pages", 0, "take `N` empty pages in a row as the end, though they lead on")
	g.IntVar(&a.Passes, "passes", 0, "read the list at most `N` times to make sure that it is whole; by default 3 before deleting, and else 2")

	g = groups.add("How far")
	g.StringVar((*string)(&o.Until), "until", "", "where to stop, `end|known`, by default end; known is for newest-first lists, and stops where the rest is stored")
	g.StringVar(&a.SinceParam, "since-param", "", "ask in `PARAM` only for what changed since the last finished run")
	g.IntVar(&a.MaxPages, "max-pages", 0, "stop after `N` pages, leaving the rest as a gap for a run with no limit")

	g = groups.add("A list for each parent")
	g.StringVar(&o.ForEach, "for-each", "", "read a list for each row of `SELECT`; {column} in the URL or --body is that row's value")
	g.IntVar(&a.Concurrency, "concurrency", 0, "read `N` of those lists side by side; by default 8")

	g = groups.add("Requests (${NAME} in these and in the URL is that environment variable)")
	g.StringArrayVar(&a.Headers, "http-header", nil, "send a header, as `'Name: value'`; may be repeated")
	g.StringVar(&a.BasicAuth, "basic-auth", "", "log in as `USER:PASSWORD`")
	g.StringVar(&a.OAuth.TokenURL, "oauth-token-url", "", "get OAuth 2.0 tokens from `URL`, by client credentials")
	g.StringVar(&a.OAuth.ClientID, "oauth-client-id", "", "the client's `ID`")
	g.StringVar(&a.OAuth.ClientSecret, "oauth-client-secret", "", "the client's `SECRET`")
	g.Var(names{&a.OAuth.Scopes}, "oauth-scope", "ask for scopes `A,B`")
	g.StringVar(&a.Body, "body", "", "POST `TEXT`, as JSON if it is JSON and else as a form")
	g.StringVar(&a.Method, "method", "", "the method, `GET|POST`; by default POST if there is a --body")

	g = groups.add("Limits and retries")
	g.Func("rate", "make at most `N/s|m|h` requests, evenly spaced", rate(&a.Interval))
	g.DurationVar(&a.Timeout, "timeout", a.Timeout, "give up on a request that takes longer than `DURATION`")
	g.IntVar(&a.Retries, "retries", a.Retries, "try a request `N` more times after a 429, a 5xx or a broken reply")
	g.DurationVar(&a.RetryWait, "retry-wait", a.RetryWait, "wait `DURATION` before the first retry, and then twice as long each time")
	g.DurationVar(&a.MaxWait, "max-wait", a.MaxWait, "fail if the API asks for a longer wait than `DURATION`")
	g.Var(size{&a.MaxBytes}, "max-reply", "refuse a reply larger than `SIZE`")
	return append(slices.Insert(Of(spec.Poll, &o.Load), 1, groups...), Schedule(&o.Settings))
}

// ExpandPoll puts the environment into the URL and the request's flags, as a YAML
// file's values have it already.
func ExpandPoll(o *poll.Options) (err error) {
	a := &o.API
	a.Written = a.URL
	values := []*string{&a.URL, &a.BasicAuth, &a.Body, &a.OAuth.TokenURL, &a.OAuth.ClientID, &a.OAuth.ClientSecret}
	for i := range a.Headers {
		values = append(values, &a.Headers[i])
	}
	for _, value := range values {
		if *value, err = expand(*value); err != nil {
			return report.Usagef("%v", err)
		}
	}
	return nil
}
