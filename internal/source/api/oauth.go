package api

import (
	"context"
	"errors"
	"net/http"

	"golang.org/x/oauth2"

	"github.com/pgpour/pgpour/internal/report"
)

// authorize gets a token, if one is needed and the last has run out.
func (c *Client) authorize(ctx context.Context) error {
	if c.issuer.TokenURL == "" {
		return nil
	}
	c.issuing.Lock()
	defer c.issuing.Unlock()
	if c.token = c.issued; c.token.Valid() {
		return nil
	}
	client := &http.Client{Transport: c.connections(), CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if !trusted(via[0].URL, next.URL) || len(via) >= mostRedirects {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	token, err := c.issuer.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	refused, answered := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case err == nil:
		c.token, c.issued = token, token
		return nil
	case !answered:
		c.reconnect()
		return &retryableError{report.Failuref("get a token from --oauth-token-url: %s", c.secrets.hide(cause(err)))}
	}
	status := refused.Response.StatusCode
	e := report.Failuref("--oauth-token-url gave no token, and answered %d %s%s", status, http.StatusText(status),
		c.complaint(&reply{url: c.home, body: refused.Body}))
	e.Reason = "--oauth-token-url gave no token, and answered " + http.StatusText(status)
	if status == http.StatusTooManyRequests || retryable(status) {
		c.heed(refused.Response, refused.Body)
		return &retryableError{e}
	}
	e.Err = ErrUnavailable
	return e.Try("check --oauth-client-id, --oauth-client-secret and --oauth-scope")
}

// dropToken has the next request get a new token, unless another has done so already.
func (a *access) dropToken(refused *oauth2.Token) {
	a.issuing.Lock()
	defer a.issuing.Unlock()
	if a.issued == refused {
		a.issued = nil
	}
}
