package web

import (
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/pgpour/pgpour/internal/portal/locale"
)

// ownPage matches an address to which a user may be sent: a plain path of this site, with any query.
var ownPage = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(/[\w-][\w.-]*)+(\?[\w.~%+=&-]*)?$`) })

// page returns the address of the page that the request is for, or whose form it comes from.
func (r *request) page() *url.URL {
	if r.Method == http.MethodPost && strings.Contains(r.Pattern, "}/") {
		page, _ := url.Parse(path.Dir(r.URL.EscapedPath())) // it is part of one that was parsed
		if org := r.URL.Query().Get("org"); org != "" {
			page.RawQuery = url.Values{"org": {org}}.Encode()
		}
		return page
	}
	return &url.URL{Path: r.URL.Path, RawQuery: r.URL.Query().Encode()}
}

// signInURL returns where a user who is signed out goes, so as to come back afterwards.
func (r *request) signInURL() string {
	back := r.page().String()
	if r.URL.Path == "/signout" || !ownPage().MatchString(back) {
		return "/signin"
	}
	query := url.Values{"next": {back}}
	if r.Method == http.MethodPost {
		query.Set("interrupted", "true")
	}
	return "/signin?" + query.Encode()
}

// inLanguage returns a link to the request's page in another language.
func (r *request) inLanguage(l locale.Language) string {
	page := r.page()
	query := page.Query()
	query.Set("lang", string(l))
	if page.Path != r.URL.Path { // the error of a form, whose own address shows nothing
		return "/?" + query.Encode()
	}
	return "?" + query.Encode()
}
