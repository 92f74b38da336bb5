package api

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/oauth2"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/scalar"
)

const (
	mostRedirects   = 10
	smallerPages    = "ask the API for smaller pages, or raise --max-reply"
	credentialsHint = "check the credentials, which go in --http-header, --basic-auth or the --oauth flags"
)

// A Client reads one list, again and again, one request at a time.
type Client struct {
	// Admit, unless nil, is called before each request, and may hold it up.
	Admit func(context.Context) error

	opts    Options
	paths   paths
	home    *url.URL
	headers http.Header
	secrets secrets

	*access
	token *oauth2.Token // that the latest request had
}

// NewClient checks the options. The caller closes the client.
func NewClient(opts Options) (*Client, error) {
	if err := opts.Check(); err != nil {
		return nil, err
	}
	c := &Client{access: newAccess(opts)}
	c.paths, _ = opts.paths()
	c.headers, _ = opts.headers()
	c.aim(opts)
	return c, nil
}

// aim has the client read the list that opts, which have passed Check, describe.
func (c *Client) aim(opts Options) {
	c.opts, c.home = opts, parseURL(opts.URL)
	c.secrets, c.home.User = opts.secrets(c.headers), nil
}

// A reply is a page as it came.
type reply struct {
	url    *url.URL // after redirects
	header http.Header
	body   jsontext.Value // valid, or nil for 204 No Content
}

// exchange makes one try at a request. An error that another may cure is a
// *retryableError.
func (c *Client) exchange(ctx context.Context, r request) (*reply, error) {
	ctx, cancel := context.WithTimeout(ctx, c.opts.Timeout)
	defer cancel()
	if err := c.authorize(ctx); err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, c.opts.method(), r.url.String(), strings.NewReader(r.body))
	if err != nil {
		return nil, report.Failuref("the page's address is not valid").Plainly()
	}
	if err := c.prepare(req); err != nil {
		return nil, err
	}
	resp, err := (&http.Client{Transport: c.connections(), CheckRedirect: c.redirect}).Do(req)
	if err != nil {
		return nil, c.unreached(err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, c.opts.MaxBytes+1))
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	c.heed(resp, body)
	switch got := (&reply{resp.Request.URL, resp.Header, body}); {
	case resp.StatusCode/100 != 2:
		return nil, c.refusal(resp.StatusCode, got)
	case err != nil:
		return nil, c.unreached(err)
	case !atEnd(resp.Body) || int64(len(body)) > c.opts.MaxBytes:
		return nil, report.Failuref("the reply is larger than the limit of %s", humanize.IBytes(uint64(c.opts.MaxBytes))).Plainly().Try(smallerPages)
	case resp.StatusCode == http.StatusNoContent:
		got.body = nil
		return got, nil
	case bytes.HasPrefix(body, []byte("<")):
		return nil, report.Failuref("the API answered with a web page or XML, not with JSON").Plainly().
			Try("check the URL and the credentials; this is often a login or maintenance page")
	case !utf8.Valid(body) || !got.body.IsValid(scalar.Lenient...):
		return nil, &retryableError{report.Failuref("the reply is not one whole JSON value in UTF-8").Plainly()}
	default:
		return got, nil
	}
}

func atEnd(r io.Reader) bool {
	n, _ := io.CopyN(io.Discard, r, 1)
	return n == 0
}

// prepare gives a request its headers: the user's only on the API's own host.
func (c *Client) prepare(req *http.Request) error {
	req.URL.User = nil
	req.Header = http.Header{"Accept": {"application/json"}, "User-Agent": {"pgpour"}}
	if !trusted(c.home, req.URL) {
		if c.opts.Body != "" || c.known().in(req.URL) {
			return report.Failuref("the API leads on to another host, %s, which would get values from your request", c.known().hide(req.URL.Scheme+"://"+req.URL.Host)).
				Try("if you trust that host, poll it directly")
		}
		return nil
	}
	if c.opts.Body != "" {
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		if jsontext.Value(c.opts.Body).IsValid() {
			req.Header.Set("Content-Type", "application/json")
		}
	}
	if user, password, found := strings.Cut(c.opts.basicAuth(), ":"); found {
		req.SetBasicAuth(user, password)
	}
	for name, values := range c.headers {
		req.Header[name] = values
	}
	req.Host = cmp.Or(c.headers.Get("Host"), req.Host)
	if c.token != nil {
		c.token.SetAuthHeader(req)
	}
	return nil
}

func (c *Client) redirect(next *http.Request, via []*http.Request) error {
	switch {
	case len(via) >= mostRedirects:
		return report.Failuref("the API redirected %d times", mostRedirects).Plainly()
	case next.Method != via[0].Method && next.Response.StatusCode != http.StatusSeeOther:
		return report.Failuref("the API redirects in a way that would drop the POST's body").Plainly().Try("check the URL's scheme, host and final slash")
	}
	if !trusted(c.home, next.URL) {
		next.Host = ""
	}
	return c.prepare(next)
}

// known returns the secrets, with the current token.
func (c *Client) known() secrets {
	if c.token == nil {
		return c.secrets
	}
	return c.secrets.with(c.token.AccessToken)
}

// refusal describes a reply that is no success.
func (c *Client) refusal(status int, got *reply) error {
	e := report.Failuref("the API answered %d %s%s", status, http.StatusText(status), c.complaint(got))
	e.Reason = fmt.Sprintf("the API answered %d %s", status, http.StatusText(status))
	switch {
	case status == http.StatusUnauthorized && c.token != nil:
		c.dropToken(c.token)
		e.Err = errTokenRefused
		return &retryableError{e.Try("check the --oauth flags")}
	case status == http.StatusTooManyRequests, status == http.StatusForbidden && limited(got.header, got.body):
		return &retryableError{e.Try("ask less often, with --rate")}
	case retryable(status):
		return &retryableError{e}
	case status == http.StatusUnauthorized:
		e.Hint, e.Err = credentialsHint, ErrUnavailable
	case status == http.StatusForbidden:
		e.Hint = credentialsHint
	case status == http.StatusBadRequest, status == http.StatusNotFound, status == http.StatusUnprocessableEntity:
		e.Err = errNoSuchPage
	}
	return e
}

// ErrUnavailable is wrapped by a failure that the API's other lists are likely to meet too.
var ErrUnavailable = errors.New("the API cannot be used")

var (
	errTokenRefused = fmt.Errorf("the token was refused: %w", ErrUnavailable)
	errNoSuchPage   = errors.New("the page may lie past the end")
)

// complaint returns, to follow a message, what the API says went wrong. Only
// JSON is quoted, because only there do we know how an echoed secret is spelled.
func (c *Client) complaint(got *reply) string {
	if !got.body.IsValid(scalar.Lenient...) {
		return ""
	}
	for _, at := range []string{"error.message", "errors[0].message", "error_description", "message", "detail", "error", "errors[0]"} {
		p, _ := parsePath("", at) // they are valid
		if said := p.last(got.body); said.Kind() == '"' {
			const most = 300
			return fmt.Sprintf(": %.*q", most, c.known().withURL(got.url).hide(text(said)))
		}
	}
	return ""
}
