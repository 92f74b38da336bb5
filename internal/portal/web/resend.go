package web

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"sync"

	"github.com/pgpour/pgpour/internal/portal/account"
)

// What is pasted or mended has nowhere to be kept until the server takes it. So if that fails, as
// when the session has ended, the page that says so holds the form, and sends it again.

const pastePattern, mendPattern = "POST /datasets/{name}/paste", "POST /uploads/{id}/mend"

// resendable matches the addresses of those forms.
var resendable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^/(datasets/[\w-][\w.-]*/paste|uploads/\w+/mend)(\?[\w.~%+=&-]*)?$`)
})

// readTyped fills PostForm with one of them, however slowly it comes.
func (r *request) readTyped(w *response) error {
	const maxSize = 4 * maxPasted
	if r.PostForm != nil {
		return nil
	}
	r.Body = http.MaxBytesReader(nil, io.NopCloser(&deadlineReader{Reader: r.Body, link: http.NewResponseController(w)}), maxSize)
	err := r.ParseForm()
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return httpError{http.StatusRequestEntityTooLarge, "too_much_pasted", r.lang.Size(maxPasted)}
	} else if err != nil {
		return badRequest("form")
	}
	return nil
}

// A resendView is the page that holds a form.
type resendView struct {
	Action, Message string
	Hidden          []carried
	Pasted          *string

	SignsIn     bool
	Name, Error string
}

func resendViewOf(action string, form url.Values) resendView {
	v := resendView{Action: action}
	for _, c := range carrying(form) {
		switch c.Name {
		case "name", "password":
		case "pasted":
			v.Pasted = &c.Value
		default:
			v.Hidden = append(v.Hidden, c)
		}
	}
	return v
}

func (v resendView) signingIn() resendView {
	v.SignsIn, v.Action = true, "/resend/signin?"+url.Values{"to": {v.Action}}.Encode()
	return v
}

// keepTyped answers such a form that has failed with e, and reports whether the request was one.
func (w *response) keepTyped(e httpError, message string) bool {
	r := w.to
	if r.Pattern != pastePattern && r.Pattern != mendPattern || r.scripted() || e.code == "cross_origin" || r.readTyped(w) != nil || len(r.PostForm) == 0 {
		return false
	}
	v := resendViewOf(r.URL.RequestURI(), r.PostForm)
	v.Message = message
	if e == errUnauthorized {
		v = v.signingIn()
	}
	return w.render(e.status, "resend", v) == nil
}

// resend signs in from that page, and has the browser send its form on.
func (a auth) resend(w *response, r *request) error {
	to := r.URL.Query().Get("to")
	if !resendable().MatchString(to) {
		return w.redirect("/signin")
	}
	if err := r.readTyped(w); err != nil {
		return err
	}
	v, status := resendViewOf(to, r.PostForm).signingIn(), http.StatusInternalServerError
	v.Name = r.PostForm.Get("name")
	switch err := a.enter(w, r, v.Name); {
	case err == nil:
		http.Redirect(w, r.Request, to, http.StatusTemporaryRedirect)
		return nil
	case errors.Is(err, account.ErrUnknown):
		status, v.Error = http.StatusUnauthorized, "signin.wrong"
	case errors.Is(err, account.ErrTooManyAttempts):
		status, v.Error = http.StatusTooManyRequests, "signin.locked"
	default:
		v.Error, w.err = "error.internal", err
	}
	return w.render(status, "resend", v)
}
