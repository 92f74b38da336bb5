package api

import (
	"cmp"
	"encoding/base64"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// shortestSecret keeps page=1 from blanking every 1 in a message.
const shortestSecret = 4

// Secrets are the texts that no message may show and no other host may get. We
// cannot tell which of a request's values are secret, so all of them count.
type secrets []string

func (o *Options) secrets(headers http.Header) (s secrets) {
	u := parseURL(o.URL)
	s = s.withURL(u).with(o.Body, o.BasicAuth, o.OAuth.ClientID, o.OAuth.ClientSecret)
	for _, pair := range []string{o.basicAuth(), o.OAuth.ClientID + ":" + o.OAuth.ClientSecret} {
		s = s.with(pair, base64.StdEncoding.EncodeToString([]byte(pair)))
	}
	for name, values := range headers {
		if name != "Accept" && name != "Content-Type" && name != "User-Agent" {
			s = s.with(values...)
		}
	}
	for segment := range strings.SplitSeq(u.EscapedPath(), "/") {
		if o.Written != "" && !strings.Contains(o.Written, segment) {
			s = s.with(segment)
		}
	}
	if token := parseURL(o.OAuth.TokenURL); token != nil {
		s = s.withURL(token)
	}
	return s
}

// basicAuth returns user:password from the flag or the URL, or "".
func (o *Options) basicAuth() string {
	if user := parseURL(o.URL).User; o.BasicAuth == "" && user != nil {
		password, _ := user.Password()
		return user.Username() + ":" + password
	}
	return o.BasicAuth
}

func (s secrets) withURL(u *url.URL) secrets {
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		value := pair[strings.IndexByte(pair, '=')+1:]
		plain, _ := url.QueryUnescape(value)
		s = s.with(value, plain)
	}
	password, _ := u.User.Password()
	return s.with(u.User.Username(), password)
}

// with returns s and the values: whole, word by word, and percent-encoded.
func (s secrets) with(values ...string) secrets {
	s = slices.Clip(s)
	for _, value := range values {
		words := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(" \t\r\n,;:&=\"'{}[]()\\", r) })
		for _, word := range append(words, value) {
			if len(word) >= shortestSecret {
				s = append(s, word, url.QueryEscape(word))
			}
		}
	}
	return s
}

func (s secrets) hide(message string) string {
	var pairs []string
	for _, secret := range slices.SortedFunc(slices.Values(s), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, secret, "***")
	}
	return strings.NewReplacer(pairs...).Replace(message)
}

func (s secrets) in(u *url.URL) bool {
	plain, _ := url.QueryUnescape(u.RawQuery)
	all := u.User.String() + " " + u.RequestURI() + " " + plain
	return slices.ContainsFunc(s, func(secret string) bool { return strings.Contains(all, secret) })
}

// trusted reports whether u is home's origin, or the same host made secure.
func trusted(home, u *url.URL) bool {
	port := func(u *url.URL) string {
		return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return strings.EqualFold(u.Hostname(), home.Hostname()) &&
		(u.Scheme == home.Scheme && port(u) == port(home) || u.Scheme == "https" && port(u) == "443" && port(home) == "80")
}

// cause words a failed exchange without the URL, or the part of a reply, that
// net/http quotes.
func cause(err error) string {
	for wrapped, ok := errors.AsType[*url.Error](err); ok; wrapped, ok = errors.AsType[*url.Error](err) {
		err = wrapped.Err
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return "no whole reply came within --timeout"
	}
	message, _, _ := strings.Cut(err.Error(), ` "`)
	return message
}
