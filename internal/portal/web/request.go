package web

import (
	"errors"
	"net"
	"net/http"
	"strings"

	"golang.org/x/text/language"

	"github.com/pgpour/pgpour/internal/portal/account"
	"github.com/pgpour/pgpour/internal/portal/config"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/submission"
)

// A request knows who makes it, in which language, and what its path names.
type request struct {
	*http.Request
	api, proxied bool
	user         account.Account
	// org is the organisation whose rows the request is about: the user's own, or on
	// a dataset's routes the one that a reviewer names with ?org=. She can only read.
	org string
	// period is the one in the path or in ?period=. It has no Name if none is chosen.
	period     config.Period
	hasReports bool
	hasPeriods bool // to deliver, or to follow
	lang       locale.Language
	sub        *submission.Submission
	dataset    *dataset.Dataset // in the path, or sub's; nil if that is no longer configured
}

const sessionCookie = "session"

// authenticate finds the user, if any. The API takes no cookie, and pages no token.
func (r *request) authenticate(accounts *account.Store) (err error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	switch session := r.cookie(sessionCookie); {
	case r.api && strings.EqualFold(scheme, "Bearer"):
		r.user, err = accounts.Find(r.Context(), account.Token, token)
	case !r.api && session != "":
		r.user, err = accounts.Find(r.Context(), account.Session, session)
	}
	if errors.Is(err, account.ErrUnknown) {
		return nil
	}
	return err
}

// language is the user's choice, which w then keeps, else their browser's, else fallback.
func (r *request) language(w *response, fallback locale.Language) locale.Language {
	const name, year = "language", 365 * 24 * 60 * 60
	if l, ok := locale.Parse(r.URL.Query().Get("lang")); ok {
		if !r.api {
			w.setCookie(name, string(l), year)
		}
		return l
	}
	if l, ok := locale.Parse(r.cookie(name)); ok {
		return l
	}
	tags, _, _ := language.ParseAcceptLanguage(r.Header.Get("Accept-Language"))
	for _, tag := range tags {
		if l, ok := locale.Parse(tag.String()); ok {
			return l
		}
	}
	return fallback
}

func (r *request) secure() bool { return r.TLS != nil || r.proxied }

// cookieName has a prefix, over HTTPS, that keeps sibling sites from setting it.
func (r *request) cookieName(name string) string {
	if r.secure() {
		return "__Host-pgpour_" + name
	}
	return "pgpour_" + name
}

func (r *request) cookie(name string) string {
	if c, err := r.Cookie(r.cookieName(name)); err == nil {
		return c.Value
	}
	return ""
}

// address is the client's. Behind a proxy, only the last hop is not theirs to make up.
func (r *request) address() string {
	hops := strings.Join(r.Header.Values("X-Forwarded-For"), ",")
	if r.proxied && hops != "" {
		return strings.TrimSpace(hops[strings.LastIndexByte(hops, ',')+1:])
	}
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	return host
}

// readForm fills Form with the query and a small form, without the choice of language.
func (r *request) readForm() error {
	r.Body = http.MaxBytesReader(nil, r.Body, 64<<10)
	if r.ParseForm() != nil {
		return badRequest("form")
	}
	r.Form.Del("lang")
	return nil
}

// scripted reports whether the request comes from the pages' own script.
func (r *request) scripted() bool { return r.Header.Get("X-Requested-With") != "" }
