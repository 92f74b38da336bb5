package web

import (
	"errors"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/portal/account"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/form"
)

// A form that cannot be taken, as when its sender's session has ended or the database is away, has
// nowhere to be kept. So the page that says so holds all its values, and sends them again.

// A heldView is that page.
type heldView struct {
	Heading, Text, Action string
	Carried               []carried
	Values                []labelled

	SignsIn     bool
	Name, Error string
}

func (v heldView) title() string { return v.Heading }

// heldPrefix keeps a form's fields apart from those for signing in, and heldFor has its address.
const heldPrefix, heldFor = "held.", "for"

// hold answers a form of a row that has failed with e, and reports whether the request was one.
func (w *response) hold(e httpError, message string) bool {
	r := w.to
	if r.Pattern != "POST /datasets/{name}/form" || r.scripted() || e.code == "cross_origin" || r.readEntry() != nil || len(r.PostForm) == 0 {
		return false
	}
	if e == errUnauthorized {
		sent := url.Values{heldFor: {r.URL.RequestURI()}}
		for name, values := range r.PostForm {
			sent[heldPrefix+name] = values
		}
		return w.render(e.status, "form_held", signInHolding(r, sent)) == nil
	}
	v := heldView{Heading: r.lang.Say("error"), Text: r.lang.Say("held.failed", message), Action: r.URL.RequestURI(), Carried: carrying(r.PostForm)}
	for _, c := range v.Carried {
		if !strings.HasPrefix(c.Name, "pgpour_") {
			v.Values = append(v.Values, labelled{r.dataset.Label(c.Name, r.lang), c.Value})
		}
	}
	return w.render(e.status, "form_held", v) == nil
}

func carrying(sent url.Values) (all []carried) {
	for _, name := range slices.Sorted(maps.Keys(sent)) {
		all = append(all, carried{name, sent.Get(name)})
	}
	return all
}

func signInHolding(r *request, sent url.Values) heldView {
	held := maps.Clone(sent)
	maps.DeleteFunc(held, func(name string, _ []string) bool { return name != heldFor && !strings.HasPrefix(name, heldPrefix) })
	return heldView{
		Heading: r.lang.Say("signin"), Text: r.lang.Say("held.signed_out"), Action: "/form/signin", Carried: carrying(held), SignsIn: true, Name: sent.Get("name"),
	}
}

// resume signs in from that page, and leads back to the form with its values as a draft.
func (f forms) resume(w *response, r *request, datasets dataset.Set) error {
	if err := r.readEntry(); err != nil {
		return err
	}
	back, err := url.Parse(r.PostForm.Get(heldFor))
	if err != nil || !nonce().MatchString(back.Query().Get("draft")) {
		return w.redirect("/signin")
	}
	again := func(status int, message string) error {
		v := signInHolding(r, r.PostForm)
		v.Error = message
		return w.render(status, "form_held", v)
	}
	secret, err := f.accounts.SignIn(r.Context(), r.Form.Get("name"), r.Form.Get("password"), r.address())
	var user account.Account
	if err == nil {
		user, err = f.accounts.Find(r.Context(), account.Session, secret)
	}
	if err == nil {
		r.dataset = datasets.For(user.Org).Named(path.Base(path.Dir(back.Path)))
	}
	switch {
	case errors.Is(err, account.ErrUnknown):
		return again(http.StatusUnauthorized, "signin.wrong")
	case errors.Is(err, account.ErrTooManyAttempts):
		return again(http.StatusTooManyRequests, "signin.locked")
	case err != nil:
		w.err = err
		return again(http.StatusInternalServerError, "error.internal")
	case r.dataset == nil || !user.Delivers():
		return again(http.StatusForbidden, "error.wrong_role")
	}
	sent := url.Values{}
	for name, values := range r.PostForm {
		if name, held := strings.CutPrefix(name, heldPrefix); held {
			sent[name] = values
		}
	}
	r.user, r.org = user, user.Org
	r.period, _ = r.dataset.Periods.Named(back.Query().Get("period"))
	d, err := f.sentDraft(r.Context(), r, back.Query().Get("draft"), sent)
	if err == nil && len(d.Typed) > 0 {
		d.Setback.Notice = "form.resumed"
		err = f.drafts.Keep(r.Context(), d)
	}
	switch {
	case errors.Is(err, errUnauthorized):
		return again(http.StatusForbidden, "held.other_org")
	case errors.Is(err, form.ErrTooMany):
		return again(http.StatusConflict, "error.too_many_drafts")
	case err != nil:
		w.err = err
		return again(http.StatusInternalServerError, "error.internal")
	}
	w.setCookie(sessionCookie, secret, 0)
	return w.redirect(addressOf(d))
}
