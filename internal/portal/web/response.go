package web

import (
	"encoding/json"
	"errors"
	"mime"
	"net/http"
	"path"

	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/period"
	"github.com/pgpour/pgpour/internal/portal/rowstore"
	"github.com/pgpour/pgpour/internal/portal/storage"
	"github.com/pgpour/pgpour/internal/portal/submission"
)

// A response answers one request, and notes what the log says of it.
type response struct {
	http.ResponseWriter
	to     *request
	portal locale.Text // its title
	status int
	err    error // that the user was not told of
}

func (w *response) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *response) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *response) harden() {
	h := w.Header()
	h.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "+
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	if w.to.secure() {
		h.Set("Strict-Transport-Security", "max-age=31536000")
	}
}

func (w *response) setCookie(name, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{
		Name: w.to.cookieName(name), Value: value, Path: "/", MaxAge: seconds, HttpOnly: true, Secure: w.to.secure(), SameSite: http.SameSiteLaxMode,
	})
}

func (w *response) redirect(path string) error {
	http.Redirect(w, w.to.Request, path, http.StatusSeeOther)
	return nil
}

func (w *response) json(status int, value any) error {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // fails only if the client has gone
	return nil
}

var downloadTypes = map[string]string{
	".csv": "text/csv; charset=utf-8", ".jsonl": "application/jsonl", ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

// attach makes what is written next a download of that name.
func (w *response) attach(name string) {
	w.Header().Set("Content-Type", downloadTypes[path.Ext(name)])
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}

// An httpError is one that the user is told of.
type httpError struct {
	status int
	code   string // also names its message
	detail string
}

func (e httpError) Error() string { return e.code }

var (
	errUnauthorized = httpError{status: http.StatusUnauthorized, code: "unauthorized"}
	errNotFound     = httpError{status: http.StatusNotFound, code: "not_found"}
)

func badRequest(detail string) error { return httpError{http.StatusBadRequest, "bad_request", detail} }

// fail tells the user of an error. Of one that is ours, only the log learns more.
func (w *response) fail(err error) {
	e, known := errors.AsType[httpError](err)
	locked, isLocked := errors.AsType[*period.LockedError](err)
	switch {
	case known:
	case isLocked:
		e = httpError{http.StatusConflict, "locked", locked.Message(w.to.lang)}
	case errors.Is(err, submission.ErrNotFound), errors.Is(err, rowstore.ErrNotFound):
		e = errNotFound
	case errors.Is(err, submission.ErrWrongState):
		e = httpError{status: http.StatusConflict, code: "wrong_state"}
	case errors.Is(err, submission.ErrFull):
		e = httpError{status: http.StatusRequestEntityTooLarge, code: "full"}
	case errors.Is(err, storage.ErrUnavailable):
		e, w.err = httpError{status: http.StatusServiceUnavailable, code: "storage"}, err
	default:
		e, w.err = httpError{status: http.StatusInternalServerError, code: "internal"}, err
	}
	r := w.to
	message := r.lang.Say("error."+e.code, e.detail)
	if e == errUnauthorized && r.api {
		w.Header().Set("WWW-Authenticate", "Bearer")
		message = r.lang.Say("error.token")
	}
	if e == errUnauthorized && r.scripted() {
		w.Header().Set("Location", r.signInURL())
	}
	switch {
	case r.api || r.scripted():
		_ = w.json(e.status, map[string]apiError{"error": {e.code, message}})
	case w.hold(e, message), w.keepTyped(e, message):
	case e == errUnauthorized:
		_ = w.redirect(r.signInURL())
	case w.render(e.status, "error", message) != nil:
		http.Error(w, message, e.status)
	}
}
