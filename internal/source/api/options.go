// Package api reads the pages of a JSON API: it authenticates, keeps to a rate,
// retries, and finds each page's successor.
//
// The retry loop is our own because a reply can turn out broken while its body
// is read or parsed, which a retrying transport never sees.
package api

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"

	"github.com/pgpour/pgpour/internal/report"
)

// Options describe an API's list. Each field is the flag of the same name.
type Options struct {
	URL string
	// Written is URL before the environment was put in; by default URL. Messages
	// and the ledger get it without its userinfo and query.
	Written string
	Records string // the path of a page's array of records; by default the body

	// A Param is a query parameter, or with a leading "$." a path into Body.
	PageParam, OffsetParam, CursorParam, SinceParam string
	CursorPath, NextPath                            string
	// MorePath and TotalPath are by default found by their usual names, and may be None.
	MorePath, TotalPath string

	MaxPages   int // 0 is no limit
	EmptyPages int // in a row that end the list, though they lead on; 0 if that is not known
	Passes     int // the most in one run; 0 is 3 before a deletion, and else 2

	Method    string // by default POST with a Body, else GET
	Body      string
	Headers   []string // as "Name: value"
	BasicAuth string   // as "user:password"
	OAuth     OAuth

	// Concurrency is how many of a Template's lists are asked for at a time; 0 is the default.
	Concurrency int

	Interval  time.Duration // the least time from one request to the next
	Timeout   time.Duration // for one request and its whole reply
	Retries   int           // of one request
	RetryWait time.Duration // before the first retry; it then doubles
	MaxWait   time.Duration // the longest that the API may ask us to wait
	MaxBytes  int64         // of one reply, after decompression

	// Notice, unless nil, is told of long waits.
	Notice func(string)

	name string // of one of a Template's lists
}

// SideBySide returns how many lists are asked for at a time.
func (o *Options) SideBySide() int { return cmp.Or(o.Concurrency, 8) }

const mostSideBySide = 64

// None, as a path, says that nothing in a reply has that meaning.
const None = "none"

// OAuth holds OAuth 2.0 client credentials.
type OAuth struct {
	TokenURL, ClientID, ClientSecret string
	Scopes                           []string
}

// Defaults returns the options that the flags start from. GitHub's limits last
// an hour, so MaxWait is a little more.
func Defaults() Options {
	return Options{Timeout: time.Minute, Retries: 5, RetryWait: 500 * time.Millisecond, MaxWait: 65 * time.Minute, MaxBytes: 32 << 20}
}

// Check returns a usage error, which quotes no secret, if the options are wrong.
func (o *Options) Check() error {
	styles := 0
	for _, style := range []string{o.PageParam, o.OffsetParam, o.CursorParam, o.NextPath} {
		styles += min(len(style), 1)
	}
	oauth := o.OAuth.TokenURL+o.OAuth.ClientID+o.OAuth.ClientSecret != "" || len(o.OAuth.Scopes) > 0
	headers, err := o.headers()
	if err != nil {
		return err
	}
	if err := cmp.Or(
		report.Refuse(parseURL(o.URL) == nil, "the API's address is not an http or https URL", "write https://HOST/PATH, with special characters percent-encoded"),
		report.Refuse(styles > 1, "--page-param, --offset-param, --cursor-param and --next-path are different ways of paging", "keep one of them"),
		report.Refuse((o.CursorParam == "") != (o.CursorPath == ""), "--cursor-param and --cursor-path need each other",
			"as in --cursor-param after --cursor-path '$.next_cursor'"),
		report.Refuse(o.method() != http.MethodGet && o.method() != http.MethodPost, "--method is GET or POST", ""),
		report.Refuse(o.BasicAuth != "" && !strings.Contains(o.BasicAuth, ":"), "--basic-auth is USER:PASSWORD", "for a key with no password, write '${KEY}:'"),
		report.Refuse(oauth && (parseURL(o.OAuth.TokenURL) == nil || o.OAuth.ClientID == "" || o.OAuth.ClientSecret == ""),
			"OAuth needs --oauth-token-url with an http or https URL, --oauth-client-id and --oauth-client-secret", ""),
		report.Refuse(oauth && o.BasicAuth != "" || (oauth || o.BasicAuth != "") && headers.Get("Authorization") != "",
			"--basic-auth, OAuth and an Authorization header would overwrite each other", "keep one of them"),
		report.Refuse(o.Timeout <= 0 || o.MaxBytes <= 0, "--timeout and --max-reply must be more than 0", ""),
		report.Refuse(o.Concurrency < 0 || o.Concurrency > mostSideBySide, "--concurrency must be from 1 to 64", ""),
		report.Refuse(o.EmptyPages < 0 || o.Passes < 0, "--empty-pages and --passes cannot be negative", ""),
		report.Refuse(o.Retries < 0 || o.RetryWait < 0 || o.MaxWait < 0 || o.MaxPages < 0, "--retries, --retry-wait, --max-wait and --max-pages cannot be negative", ""),
	); err != nil {
		return err
	}
	_, err = o.paths()
	return cmp.Or(err, o.checkParams())
}

func (o *Options) checkParams() error {
	first := request{url: parseURL(o.URL), body: o.Body}
	for _, name := range []string{o.PageParam, o.OffsetParam, o.CursorParam, o.SinceParam} {
		if _, err := first.with(name, jsontext.Value("0")); name != "" && err != nil {
			return err
		}
	}
	_, err := first.number(cmp.Or(o.PageParam, o.OffsetParam), 0)
	return err
}

func parseURL(text string) *url.URL {
	u, err := url.Parse(strings.ReplaceAll(text, " ", "%20"))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil
	}
	return u
}

func (o *Options) method() string {
	if o.Method == "" && o.Body != "" {
		return http.MethodPost
	}
	return cmp.Or(strings.ToUpper(o.Method), http.MethodGet)
}

func (o *Options) headers() (http.Header, error) {
	headers := make(http.Header)
	for i, line := range o.Headers {
		name, value, found := strings.Cut(line, ":")
		value = strings.TrimSpace(value)
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, report.Usagef("--http-header number %d is not a header", i+1).Try("write 'Name: value', on one line")
		}
		headers.Add(name, value)
	}
	headers.Del("Accept-Encoding") // net/http decompresses only what it asked for itself
	return headers, nil
}

// Name is what messages and the ledger call the list. It holds no secret.
func (o *Options) Name() string {
	if o.name != "" {
		return o.name
	}
	name := cmp.Or(o.Written, o.URL)
	if end := strings.IndexAny(name, "?#"); end >= 0 {
		name = name[:end]
	}
	if scheme, rest, found := strings.Cut(name, "://"); found {
		host, _, _ := strings.Cut(rest, "/")
		return scheme + "://" + rest[strings.LastIndexByte(host, '@')+1:]
	}
	return name
}

// Sum tells one list from another, and stays the same when a password, a token
// in a header or the way of paging changes.
func (o *Options) Sum() [sha256.Size]byte {
	u := parseURL(o.URL)
	user, _, _ := strings.Cut(o.BasicAuth, ":")
	user, u.User = cmp.Or(user, u.User.Username(), o.OAuth.ClientID), nil
	return sha256.Sum256(fmt.Appendf(nil, "%q", []string{u.String(), o.Body, o.Records, user}))
}

// View tells apart the ways of asking for one list that may not reach the same
// items. An Authorization header may change daily, and counts only with
// SinceParam, where nothing else would show that it is another account's. A URL
// with a fragment names its list, and then no header counts.
func (o *Options) View() [sha256.Size]byte {
	headers, _ := o.headers() // Check has read them
	if parseURL(o.URL).Fragment != "" {
		clear(headers)
	} else if o.SinceParam == "" {
		headers.Del("Authorization")
	}
	params := []string{o.PageParam, o.OffsetParam, o.CursorParam, o.SinceParam, o.CursorPath, o.NextPath, o.MorePath, o.method()}
	return sha256.Sum256(fmt.Appendf(nil, "%q %q", params, headers))
}
