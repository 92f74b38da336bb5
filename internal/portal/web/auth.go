package web

import (
	"errors"
	"net/http"
	"regexp"
	"sync"

	"github.com/pgpour/pgpour/internal/portal/account"
)

// auth handles the forms that take a password.
type auth struct{ accounts *account.Store }

// A passwordForm is what any of them shows.
type passwordForm struct {
	Name, Next string
	Error      string // a message's id
	Changed    bool
}

// ownPath matches where a user may be sent after signing in.
var ownPath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(/[\w-][\w.-]*)+$`) })

func signInPage(w *response, r *request) error {
	if r.user.Name != "" {
		return w.redirect("/")
	}
	return w.render(http.StatusOK, "signin", passwordForm{Next: r.URL.Query().Get("next")})
}

func (a auth) signIn(w *response, r *request) error {
	if err := r.readForm(); err != nil {
		return err
	}
	form := passwordForm{Name: r.Form.Get("name"), Next: r.Form.Get("next")}
	if !ownPath().MatchString(form.Next) {
		form.Next = "/"
	}
	return form.retry(w, "signin", a.enter(w, r, form.Name, form.Next))
}

// enter starts a session with the form's password, and goes to next.
func (a auth) enter(w *response, r *request, name, next string) error {
	secret, err := a.accounts.SignIn(r.Context(), name, r.Form.Get("password"), r.address())
	if err != nil {
		return err
	}
	w.setCookie(sessionCookie, secret, 0)
	return w.redirect(next)
}

var errMismatch = errors.New("the two passwords differ")

// retry shows the form again if err is its user's mistake, and else returns err.
func (f passwordForm) retry(w *response, name string, err error) error {
	status := http.StatusBadRequest
	switch {
	case errors.Is(err, account.ErrUnknown):
		status, f.Error = http.StatusUnauthorized, name+".wrong"
	case errors.Is(err, account.ErrTooManyAttempts):
		status, f.Error = http.StatusTooManyRequests, "signin.locked"
		w.Header().Set("Retry-After", "900")
	case errors.Is(err, account.ErrShortPassword):
		f.Error = "password.short"
	case errors.Is(err, errMismatch):
		f.Error = "password.mismatch"
	default:
		return err
	}
	return w.render(status, name, f)
}

func (a auth) signOut(w *response, r *request) error {
	if err := a.accounts.SignOut(r.Context(), r.cookie(sessionCookie)); err != nil {
		return err
	}
	w.setCookie(sessionCookie, "", -1)
	return w.redirect("/signin")
}

// newPassword returns the password that a form gives twice.
func newPassword(r *request) (string, error) {
	if err := r.readForm(); err != nil {
		return "", err
	}
	password := r.Form.Get("password")
	if password != r.Form.Get("again") {
		return "", errMismatch
	}
	return password, account.CheckPassword(password)
}

func passwordPage(w *response, r *request) error {
	return w.render(http.StatusOK, "password", passwordForm{Name: r.user.Name, Changed: r.URL.Query().Has("changed")})
}

func (a auth) changePassword(w *response, r *request) error {
	password, err := newPassword(r)
	if err == nil {
		_, err = a.accounts.SignIn(r.Context(), r.user.Name, r.Form.Get("current"), r.address())
	}
	if err == nil {
		err = a.accounts.SetPassword(r.Context(), r.user.Name, password)
	}
	if err == nil { // every session has ended
		err = a.enter(w, r, r.user.Name, "/password?changed")
	}
	return passwordForm{Name: r.user.Name}.retry(w, "password", err)
}

// reset shows, and takes, the form of a link for choosing a password.
func (a auth) reset(w *response, r *request) error {
	owner, err := a.accounts.Find(r.Context(), account.Reset, r.PathValue("secret"))
	form := passwordForm{Name: owner.Name}
	switch {
	case errors.Is(err, account.ErrUnknown):
		return httpError{status: http.StatusNotFound, code: "old_link"}
	case err != nil:
		return err
	case r.Method != http.MethodPost:
		return w.render(http.StatusOK, "reset", form)
	}
	password, err := newPassword(r)
	if err == nil {
		err = a.accounts.FinishReset(r.Context(), r.PathValue("secret"), password)
	}
	if err == nil {
		err = a.enter(w, r, owner.Name, "/")
	}
	return form.retry(w, "reset", err)
}
