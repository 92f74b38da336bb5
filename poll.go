package pgpour

import (
	"cmp"
	"context"
	"time"

	"github.com/pgpour/pgpour/internal/poll"
	"github.com/pgpour/pgpour/internal/source/api"
	"github.com/pgpour/pgpour/internal/spec"
)

// PollOptions describe a poll. Each field is the flag of the same name, by which
// errors call it. With no way of paging, a poll follows the Link header.
type PollOptions struct {
	// Options say what the items do to the table. Those about files, and those for
	// tuning, do not apply. Records is the path of a page's array of items.
	Options
	// Tables, unless empty, are filled in place of Table, as by [LoadTables].
	Tables []Options

	// PageParam counts pages, and OffsetParam items. Each is a query parameter, or
	// with a leading "$." a path into Body.
	PageParam, OffsetParam string
	// CursorParam sends back the value that each page has at CursorPath.
	CursorParam, CursorPath string
	// NextPath is the path of the next page's URL.
	NextPath string
	// MorePath is the path of a value that is false or null on the last page, and
	// TotalPath that of the number of items which the list must reach. By default each
	// is found by its usual names; "none" says that the API has no such value.
	MorePath, TotalPath string
	// EmptyPages is how many empty pages in a row end the list, though they lead on.
	EmptyPages int
	// Passes is how often the list may be read to make sure that it is whole; by
	// default 3 times before deleting, and else twice.
	Passes int

	// UntilKnown stops a newest-first list where the rest of it is stored.
	UntilKnown bool
	// SinceParam asks only for what changed since the greatest value of SinceColumn
	// that the last finished run saw, less Overlap.
	SinceParam string
	// MaxPages stops a run short, and leaves the rest to one with no limit.
	MaxPages int

	// ForEach is a SELECT on the database, for each of whose rows a list is read. {column} in the
	// URL or Body is that row's value, and the columns are fields of the list's items.
	ForEach string
	// Concurrency is how many of those lists are read side by side; by default 8.
	Concurrency int

	// Method is GET or POST; by default POST if there is a Body.
	Method, Body string
	// Headers are sent with each request, each written "Name: value".
	Headers []string
	// BasicAuth is "user:password".
	BasicAuth string
	// These get OAuth 2.0 tokens by client credentials.
	OAuthTokenURL, OAuthClientID, OAuthClientSecret string
	OAuthScopes                                     []string

	// Interval is the least time from one request to the next. Its flag is --rate.
	Interval time.Duration
	// Timeout is for one request and its whole reply; by default a minute.
	Timeout time.Duration
	// Retries is how often a request is tried again. Nil is 5.
	Retries *int
	// RetryWait comes before the first retry, and then doubles; by default 0.5 s.
	RetryWait time.Duration
	// MaxWait is the longest that the API may ask us to wait; by default 65 minutes.
	MaxWait time.Duration
	// MaxReply is the most bytes in one reply; by default 32 MiB.
	MaxReply int64
}

// A PollResult says what one run of a poll did. Its JSON is the command's summary.
type PollResult struct {
	Result
	Started time.Time `json:"started_at"`
	Pages   int       `json:"pages"`
	// Repeated counts the items that came again on a later page, and are not in Read.
	Repeated     int64   `json:"repeated"`
	FetchSeconds float64 `json:"fetch_seconds"`
	// Stopped is why the run ended: end, known, max_pages, busy, error or interrupted.
	Stopped string `json:"stopped"`
	// With ForEach, Lists counts the query's rows. Failures are those of the first ten FailedLists.
	Lists       int64    `json:"lists,omitzero"`
	FailedLists int64    `json:"failed_lists,omitzero"`
	Failures    []*Error `json:"failures,omitempty"`
}

// Poll reads a JSON API's list once, page by page, and merges its items into a
// table. Call it again to keep the table in step. It wants a pool of two or more
// connections; with one, the run is one transaction.
//
// The result is meaningful after an error too, as with [Load].
func Poll(ctx context.Context, db DB, url string, opts PollOptions) (PollResult, error) {
	sess, err := sessionOn(db)
	if err != nil {
		return PollResult{}, public(err)
	}
	poller, err := poll.New(opts.internal(url))
	if err != nil {
		return PollResult{}, public(err)
	}
	defer poller.Close()
	res, err := poller.Run(ctx, sess)
	out := PollResult{newResult(res.Result), res.Started, res.Pages, res.Repeated, res.FetchSeconds, string(res.Stopped), res.Lists, res.FailedLists, nil}
	for _, failure := range res.Failures {
		out.Failures = append(out.Failures, newError(failure))
	}
	return out, public(err)
}

// Check returns a usage error if the options are wrong for this url and any table.
// Poll checks this too.
func (o PollOptions) Check(url string) error {
	all := o.internal(url)
	return public(all.Check())
}

func (o PollOptions) internal(url string) poll.Options {
	usual := api.Defaults()
	out := poll.Options{Load: spec.Options(o.Options), Tables: internalTables(o.Tables), ForEach: o.ForEach, API: api.Options{
		URL: url, Records: o.Records, PageParam: o.PageParam, OffsetParam: o.OffsetParam, CursorParam: o.CursorParam, CursorPath: o.CursorPath,
		NextPath: o.NextPath, MorePath: o.MorePath, TotalPath: o.TotalPath, EmptyPages: o.EmptyPages, Passes: o.Passes,
		SinceParam: o.SinceParam, MaxPages: o.MaxPages, Concurrency: o.Concurrency,
		Method: o.Method, Body: o.Body, Headers: o.Headers, BasicAuth: o.BasicAuth,
		OAuth:    api.OAuth{TokenURL: o.OAuthTokenURL, ClientID: o.OAuthClientID, ClientSecret: o.OAuthClientSecret, Scopes: o.OAuthScopes},
		Interval: o.Interval, Timeout: cmp.Or(o.Timeout, usual.Timeout), Retries: *cmp.Or(o.Retries, &usual.Retries),
		RetryWait: cmp.Or(o.RetryWait, usual.RetryWait), MaxWait: cmp.Or(o.MaxWait, usual.MaxWait), MaxBytes: cmp.Or(o.MaxReply, usual.MaxBytes),
	}}
	out.Load.Records = ""
	if o.UntilKnown {
		out.Until = poll.Known
	}
	return out
}
