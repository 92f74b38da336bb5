package portal

import (
	"errors"
	"net/http"
	"regexp"
	"sync"

	"github.com/pgpour/pgpour/internal/portal/account"
)

// A credentials form is any that takes a password.
type credentials struct {
	Name, Next string
	Error      string // a phrase's key
	Changed    bool
}

// ownPath matches where a visitor may be sent after signing in.
var ownPath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(/[\w-][\w.-]*)+$`) })

func (v *visit) signInPage() error {
	if v.user.Name != "" {
		return v.redirect("/")
	}
	return v.render(http.StatusOK, "signin", v.lang.Say("signin"), credentials{Next: v.r.URL.Query().Get("next")})
}

func (v *visit) signIn() error {
	form, err := v.form()
	if err != nil {
		return err
	}
	c := credentials{Name: form.Get("name"), Next: form.Get("next")}
	if err := v.startSession(c.Name, form.Get("password")); err != nil {
		return v.retry(err, "signin", c)
	}
	if !ownPath().MatchString(c.Next) {
		c.Next = "/"
	}
	return v.redirect(c.Next)
}

func (v *visit) startSession(name, password string) error {
	secret, err := v.accounts.SignIn(v.r.Context(), name, password, v.address(v.r))
	if err == nil {
		v.setCookie(sessionCookie, secret, 0)
	}
	return err
}

var errMismatch = errors.New("the two passwords differ")

// retry shows a form again, if err is its user's mistake.
func (v *visit) retry(err error, page string, c credentials) error {
	status := http.StatusBadRequest
	switch {
	case errors.Is(err, account.ErrUnknown):
		status, c.Error = http.StatusUnauthorized, page+".wrong"
	case errors.Is(err, account.ErrTooManyAttempts):
		status, c.Error = http.StatusTooManyRequests, "signin.locked"
		v.w.Header().Set("Retry-After", "900")
	case errors.Is(err, account.ErrShortPassword):
		c.Error = "password.short"
	case errors.Is(err, errMismatch):
		c.Error = "password.mismatch"
	default:
		return err
	}
	return v.render(status, page, v.lang.Say(page), c)
}

func (v *visit) signOut() error {
	if err := v.accounts.SignOut(v.r.Context(), v.cookie(sessionCookie)); err != nil {
		return err
	}
	v.setCookie(sessionCookie, "", -1)
	return v.redirect("/signin")
}

// newPassword returns the password that a form gives twice.
func (v *visit) newPassword() (string, error) {
	form, err := v.form()
	if err != nil {
		return "", err
	}
	if form.Get("password") != form.Get("again") {
		return "", errMismatch
	}
	return form.Get("password"), account.CheckPassword(form.Get("password"))
}

func (v *visit) passwordPage() error {
	return v.render(http.StatusOK, "password", v.lang.Say("password"), credentials{Name: v.user.Name, Changed: v.r.URL.Query().Has("changed")})
}

func (v *visit) changePassword() error {
	password, err := v.newPassword()
	if err == nil {
		_, err = v.accounts.SignIn(v.r.Context(), v.user.Name, v.r.Form.Get("current"), v.address(v.r))
	}
	if err == nil {
		err = v.accounts.SetPassword(v.r.Context(), v.user.Name, password)
	}
	if err == nil { // every session has ended
		err = v.startSession(v.user.Name, password)
	}
	if err != nil {
		return v.retry(err, "password", credentials{Name: v.user.Name})
	}
	return v.redirect("/password?changed")
}

// invited returns the form for the account that the link in the path is for.
func (v *visit) invited() (credentials, error) {
	a, err := v.accounts.Find(v.r.Context(), account.Reset, v.r.PathValue("secret"))
	if errors.Is(err, account.ErrUnknown) {
		err = refusal{status: http.StatusNotFound, code: "old_link"}
	}
	return credentials{Name: a.Name}, err
}

func (v *visit) resetPage() error {
	c, err := v.invited()
	if err != nil {
		return err
	}
	return v.render(http.StatusOK, "reset", v.lang.Say("reset"), c)
}

func (v *visit) reset() error {
	c, err := v.invited()
	if err != nil {
		return err
	}
	password, err := v.newPassword()
	if err == nil {
		err = v.accounts.FinishReset(v.r.Context(), v.r.PathValue("secret"), password)
	}
	if err == nil {
		err = v.startSession(c.Name, password)
	}
	if err != nil {
		return v.retry(err, "reset", c)
	}
	return v.redirect("/")
}
