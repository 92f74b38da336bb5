package api

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/pgpour/pgpour/internal/report"
)

const (
	longestBackoff = 30 * time.Second
	noticedWait    = 3 * time.Second // shorter ones pass in silence
)

// A retryableError is a failure that trying again may cure.
type retryableError struct{ failure *report.Error }

func (s *retryableError) Error() string { return s.failure.Error() }

// fetch returns the reply to r, having tried again up to retries times.
func (c *Client) fetch(ctx context.Context, r request, retries int) (*reply, error) {
	if c.Admit != nil {
		if err := c.Admit(ctx); err != nil {
			return nil, err
		}
	}
	why, backoff, renewed := "the API's rate limit is used up", time.Duration(0), false
	for try := 0; ; try++ {
		if err := c.wait(ctx, why, backoff); err != nil {
			return nil, err
		}
		got, err := c.exchange(ctx, r)
		s, curable := errors.AsType[*retryableError](err)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case !curable:
			return got, err
		case errors.Is(s.failure, errTokenRefused):
			if renewed {
				return nil, s.failure
			}
			renewed, backoff, try = true, 0, try-1
			continue
		case try == retries:
			if try > 0 {
				s.failure.Message += fmt.Sprintf(", on the last of %d tries", try+1)
			}
			s.failure.Err = ErrUnavailable
			return nil, s.failure
		}
		why, backoff = s.failure.Message, max(min(2*backoff, longestBackoff), c.opts.RetryWait)
	}
}

// wait lets pass the backoff, the API's own limit and the rate's interval.
func (c *Client) wait(ctx context.Context, why string, backoff time.Duration) error {
	for backoff += rand.N(backoff/4 + 1); ; backoff = 0 {
		asked := c.asked()
		if asked > c.opts.MaxWait {
			e := report.Failuref("%s, and it asks for a wait of %v", why, asked.Round(time.Second)).Try("try again then, or raise --max-wait")
			e.Err, e.Reason = ErrUnavailable, "the API asks for a longer wait than --max-wait"
			return e
		}
		pause := max(asked, backoff)
		if pause >= noticedWait && c.opts.Notice != nil && c.isNews(pause) {
			c.opts.Notice(fmt.Sprintf("%s: %s; waiting %v", c.opts.Name(), why, pause.Round(time.Second)))
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
		// Another list's reply may have asked for a wait meanwhile.
		if err := c.awaitTurn(ctx); err != nil || c.asked() <= 0 {
			return err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return ctx.Err()
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// unreached describes an exchange that gave no whole reply.
func (c *Client) unreached(err error) error {
	c.reconnect()
	if ours, ok := errors.AsType[*report.Error](err); ok {
		return ours
	}
	e := report.Failuref("the request failed: %s", c.known().hide(cause(err)))
	e.Reason = "the API gave no whole reply"
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return e.Try("if the API has a private authority, name its certificate in SSL_CERT_FILE")
	}
	return &retryableError{e}
}

func retryable(status int) bool {
	return status == http.StatusRequestTimeout || status/100 == 5 && status != http.StatusNotImplemented
}

// limited reports whether a 403 is about a rate limit, as GitHub's may be.
func limited(h http.Header, body []byte) bool {
	return h.Get("Retry-After") != "" || h.Get("X-RateLimit-Remaining") == "0" || secondaryLimit(body)
}

func secondaryLimit(body []byte) bool { return bytes.Contains(body, []byte("secondary rate limit")) }

// askedWait returns how long the API wants to be left alone after a reply.
// Times are read against the API's own clock.
func (a *access) askedWait(resp *http.Response, body []byte) time.Duration {
	h, failed := resp.Header, resp.StatusCode/100 != 2
	if !failed {
		a.penalty = 0
	}
	now, err := http.ParseTime(h.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	if wait, ok := parseWait(h.Get("Retry-After"), now); ok && failed {
		return wait
	}
	if wait, ok := parseWait(h.Get("X-RateLimit-Reset"), now); ok && h.Get("X-RateLimit-Remaining") == "0" {
		return wait
	}
	if failed && secondaryLimit(body) { // GitHub asks for a minute, and then for waits that grow
		if time.Now().After(a.notBefore) { // or else the request was on its way already
			a.penalty = min(max(2*a.penalty, time.Minute), time.Hour)
		}
		return a.penalty
	}
	return 0
}

// parseWait reads a date, a number of seconds, or a Unix time in seconds or
// milliseconds.
func parseWait(value string, now time.Time) (time.Duration, bool) {
	if date, err := http.ParseTime(value); err == nil {
		return min(date.Sub(now), 1e9*time.Second), true
	}
	seconds, err := strconv.ParseFloat(value, 64)
	if err != nil || !(seconds >= 0) {
		return 0, false
	}
	if seconds > 1e12 {
		seconds /= 1000
	}
	if seconds > 1e9 {
		seconds -= float64(now.Unix())
	}
	return time.Duration(min(seconds, 1e9) * float64(time.Second)), true
}
