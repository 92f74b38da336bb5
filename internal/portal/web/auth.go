package web

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"

	"github.com/pgpour/pgpour/internal/portal/account"
)

// auth handles the forms that take a password.
type auth struct{ accounts *account.Store }

// A passwordForm is what any of them shows.
type passwordForm struct {
	Name  string
	Error string // a message's id

	// Next is the page to go back to. Interrupted says that its form was sent in vain.
	Next        string
	Interrupted bool
}

func signInForm(values url.Values) passwordForm {
	if !ownPage().MatchString(values.Get("next")) {
		return passwordForm{}
	}
	return passwordForm{Next: values.Get("next"), Interrupted: values.Has("interrupted")}
}

// goBack ends a sign-in.
func (f passwordForm) goBack(w *response) error {
	if f.Interrupted {
		w.leave(interrupted)
	}
	return w.redirect(cmp.Or(f.Next, "/"))
}

func signInPage(w *response, r *request) error {
	form := signInForm(r.URL.Query())
	if r.user.Name != "" {
		return w.redirect(cmp.Or(form.Next, "/"))
	}
	return w.render(http.StatusOK, "signin", form)
}

func (a auth) signIn(w *response, r *request) error {
	if err := r.readForm(); err != nil {
		return err
	}
	form := signInForm(r.Form)
	form.Name = r.Form.Get("name")
	if err := a.enter(w, r, form.Name); err != nil {
		return form.retry(w, "signin", err)
	}
	return form.goBack(w)
}

// enter starts a session with the form's password.
func (a auth) enter(w *response, r *request, name string) error {
	secret, err := a.accounts.SignIn(r.Context(), name, r.Form.Get("password"), r.address())
	if err == nil {
		w.setCookie(sessionCookie, secret, 0)
	}
	return err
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
	return w.render(http.StatusOK, "password", passwordForm{Name: r.user.Name})
}

// choose has a session or a link spent on the form's password, and signs in with that.
// If the secret is spent already, as by the first of two clicks, signing in is all that is left.
func (a auth) choose(w *response, r *request, secret string, spend func(password string) error) error {
	password, err := newPassword(r)
	if err == nil {
		err = spend(password)
	}
	if err != nil && !errors.Is(err, account.ErrUnknown) {
		return err
	}
	owner, err := a.accounts.Find(r.Context(), account.Spent, secret)
	if err != nil {
		return err
	}
	return a.enter(w, r, owner.Name)
}

func (a auth) changePassword(w *response, r *request) error {
	session := r.cookie(sessionCookie)
	err := a.choose(w, r, session, func(password string) error {
		if r.user.Name == "" {
			return account.ErrUnknown
		}
		if _, err := a.accounts.SignIn(r.Context(), r.user.Name, r.Form.Get("current"), r.address()); err != nil {
			return err
		}
		return a.accounts.Spend(r.Context(), account.Session, session, password)
	})
	switch {
	case err == nil:
		w.leave(passwordChanged)
		return w.redirect("/password")
	case r.user.Name == "":
		return errUnauthorized
	}
	return passwordForm{Name: r.user.Name}.retry(w, "password", err)
}

// reset shows, and takes, the form of a link for choosing a password.
func (a auth) reset(w *response, r *request) error {
	secret := r.PathValue("secret")
	owner, err := a.accounts.Find(r.Context(), account.Reset, secret)
	if err != nil && !errors.Is(err, account.ErrUnknown) {
		return err
	}
	if r.Method == http.MethodPost {
		err = a.choose(w, r, secret, func(password string) error { return a.accounts.Spend(r.Context(), account.Reset, secret, password) })
	}
	form := passwordForm{Name: owner.Name}
	switch {
	case err == nil && r.Method == http.MethodPost:
		return w.redirect("/")
	case err == nil:
		return w.render(http.StatusOK, "reset", form)
	case owner.Name == "" || errors.Is(err, account.ErrUnknown):
		return httpError{status: http.StatusNotFound, code: "old_link"}
	}
	return form.retry(w, "reset", err)
}
