package portal

import (
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/text/language"

	"github.com/pgpour/pgpour/internal/portal/account"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/submission"
)

// A visit is one request, with who makes it and in which language.
type visit struct {
	*Service
	w    http.ResponseWriter
	r    *http.Request
	api  bool
	user account.Account
	lang locale.Language
}

// A refusal is an error that the visitor is told of.
type refusal struct {
	status int
	code   string // also the key of its phrase
	detail string
}

func (r refusal) Error() string { return r.code }

var (
	errStranger    = refusal{status: http.StatusUnauthorized, code: "unauthorized"}
	errCrossOrigin = refusal{status: http.StatusForbidden, code: "cross_origin"}
	errNotFound    = refusal{status: http.StatusNotFound, code: "not_found"}
)

func badRequest(detail string) refusal { return refusal{http.StatusBadRequest, "bad_request", detail} }

func (s *Service) newVisit(w http.ResponseWriter, r *http.Request, api bool) *visit {
	v := &visit{Service: s, w: w, r: r, api: api}
	v.lang = v.language()
	return v
}

// language is the visitor's choice, else their browser's, else the portal's.
func (v *visit) language() locale.Language {
	const name, year = "language", 365 * 24 * 60 * 60
	if l, ok := locale.Parse(v.r.URL.Query().Get("lang")); ok {
		if !v.api {
			v.setCookie(name, string(l), year)
		}
		return l
	}
	wishes := []string{v.cookie(name)}
	tags, _, _ := language.ParseAcceptLanguage(v.r.Header.Get("Accept-Language"))
	for _, tag := range tags {
		wishes = append(wishes, tag.String())
	}
	for _, wish := range wishes {
		if l, ok := locale.Parse(wish); ok {
			return l
		}
	}
	return v.Config.Language
}

const sessionCookie = "session"

// cookieName has a prefix, over HTTPS, that keeps sibling sites from setting it.
func (v *visit) cookieName(name string) (full string, secure bool) {
	if v.r.TLS != nil || v.BehindProxy {
		return "__Host-pgpour_" + name, true
	}
	return "pgpour_" + name, false
}

func (v *visit) cookie(name string) string {
	name, _ = v.cookieName(name)
	if c, err := v.r.Cookie(name); err == nil {
		return c.Value
	}
	return ""
}

func (v *visit) setCookie(name, value string, seconds int) {
	name, secure := v.cookieName(name)
	http.SetCookie(v.w, &http.Cookie{Name: name, Value: value, Path: "/", MaxAge: seconds, HttpOnly: true, Secure: secure, SameSite: http.SameSiteLaxMode})
}

// address is the visitor's. Behind a proxy, only the last hop is not theirs to make up.
func (s *Service) address(r *http.Request) string {
	if hops := strings.Join(r.Header.Values("X-Forwarded-For"), ","); s.BehindProxy && hops != "" {
		return strings.TrimSpace(hops[strings.LastIndexByte(hops, ',')+1:])
	}
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	return host
}

// admit finds out who the visitor is. The API takes no cookie, and pages no token.
func (v *visit) admit(needs access) (err error) {
	kind, secret := account.Session, v.cookie(sessionCookie)
	if v.api {
		scheme, token, _ := strings.Cut(v.r.Header.Get("Authorization"), " ")
		if kind, secret = account.Token, token; !strings.EqualFold(scheme, "Bearer") {
			secret = ""
		}
	}
	if secret != "" {
		if v.user, err = v.accounts.Find(v.r.Context(), kind, secret); err != nil && !errors.Is(err, account.ErrUnknown) {
			return err
		}
	}
	if seen, ok := v.w.(*recorder); ok {
		seen.user = v.user.Name
	}
	switch {
	case needs != anyone && v.user.Name == "":
		return errStranger
	case needs == supervisor && !v.user.Supervisor:
		return errNotFound
	}
	return nil
}

// dataset returns the one in the path, if it is open to the visitor.
func (v *visit) dataset() (*dataset.Dataset, error) {
	if d := v.datasets.For(v.user.Org).Named(v.r.PathValue("name")); d != nil {
		return d, nil
	}
	return nil, errNotFound
}

// upload returns the one in the path, if it is the visitor's organisation's.
func (v *visit) upload() (*submission.Submission, error) {
	return v.uploads.Get(v.r.Context(), v.user.Org, v.r.PathValue("id"))
}

// form returns the query and a small form, without the choice of language.
func (v *visit) form() (url.Values, error) {
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, 64<<10)
	if v.r.ParseForm() != nil {
		return nil, badRequest("form")
	}
	v.r.Form.Del("lang")
	return v.r.Form, nil
}

// scripted reports whether the request comes from the pages' own script.
func (v *visit) scripted() bool { return v.r.Header.Get("X-Requested-With") != "" }

func (v *visit) redirect(path string) error {
	http.Redirect(v.w, v.r, path, http.StatusSeeOther)
	return nil
}

func (v *visit) json(status int, value any) error {
	v.w.Header().Set("Content-Type", "application/json")
	v.w.WriteHeader(status)
	_ = json.NewEncoder(v.w).Encode(value) // fails only if the visitor has gone
	return nil
}

// fail tells the visitor of an error. Of one that is ours, only the log learns more.
func (v *visit) fail(err error) {
	e, known := errors.AsType[refusal](err)
	switch {
	case known:
	case errors.Is(err, submission.ErrNotFound):
		e = errNotFound
	case errors.Is(err, submission.ErrWrongState):
		e = refusal{status: http.StatusConflict, code: "wrong_state"}
	case errors.Is(err, submission.ErrFull):
		e = refusal{status: http.StatusRequestEntityTooLarge, code: "full"}
	default:
		e = refusal{status: http.StatusInternalServerError, code: "internal"}
		if seen, ok := v.w.(*recorder); ok {
			seen.err = err
		}
	}
	message := v.lang.Say("error."+e.code, e.detail)
	switch {
	case v.api || v.scripted():
		if e == errStranger && v.api {
			v.w.Header().Set("WWW-Authenticate", "Bearer")
			message = v.lang.Say("error.token")
		}
		_ = v.json(e.status, map[string]apiError{"error": {e.code, message}})
	case e == errStranger && v.r.Method == http.MethodGet && v.r.URL.Path != "/":
		_ = v.redirect("/signin?next=" + url.QueryEscape(v.r.URL.Path))
	case e == errStranger:
		_ = v.redirect("/signin")
	case v.render(e.status, "error", v.lang.Say("error.title"), message) != nil:
		http.Error(v.w, message, e.status)
	}
}
