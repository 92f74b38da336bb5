package web

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/pgpour/pgpour/internal/portal/mend"
	"github.com/pgpour/pgpour/internal/portal/submission"
)

// uploadRoutes are those for pasting, mending, and remembered answers.
func (s *Site) uploadRoutes() []Route {
	m := mender{s.Submissions, s.Config.MaxStored}
	answers := remembered{s.Submissions}
	paste := paster{receiver{s.Submissions, s.Config.MaxUpload, s.Config.MaxStored, s.Monitor.Received}}
	return []Route{
		{"GET /datasets/{name}/paste", Member, unlessReviewing(page("paste", paste.view))},
		{pastePattern, Member, paste.receive},
		{"GET /datasets/{name}/headings", Member, unlessReviewing(page("remembered", answers.view))},
		{"POST /datasets/{name}/headings", Member, answers.forget},
		{"POST /uploads/{id}/forget", Member, answers.askAgain},
		{"GET /uploads/{id}/mend", Member, m.show},
		{mendPattern, Member, m.save},
		{"GET /uploads/{id}/mends", Member, page("mends", m.list)},
		{"POST /uploads/{id}/mends", Member, m.takeBack},
		{"POST /uploads/{id}/rest", Member, m.resend},
		{"POST /resend/signin", Anyone, auth{s.Accounts}.resend},
	}
}

// A mender handles the correction of an upload's rows in the page.
type mender struct {
	store     *submission.Store
	maxStored int64
}

// An editControl is one input of a mending form. The form sends what it is About, so that
// it means the same however the upload has changed since.
type editControl struct {
	N     int
	About string
}

// controls numbers those of one form.
type controls struct{ n int }

// keepOne is the kind of an edit whose value is mend.KeepFirst or mend.KeepLast.
const keepOne mend.Kind = "keep"

// of returns the control for an edit. Shown is its value until it is changed.
func (c *controls) of(e submission.Edit, shown string) editControl {
	about := url.Values{"kind": {string(e.Kind)}, "row": {strconv.FormatInt(e.Row, 10)}, "field": {e.Field}, "was": {e.Was}, "shown": {shown}}
	for _, twin := range e.Twins {
		about.Add("twin", strconv.FormatInt(twin, 10))
	}
	c.n++
	return editControl{c.n, about.Encode()}
}

// asSent is what a browser makes of a editControl's value.
var asSent = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\uFFFD").Replace

// editsOf returns the controls of a form that were changed. What was typed goes before a code that was picked.
func editsOf(form url.Values) (edits []submission.Edit, err error) {
	const maxControls = 2000
	for n := 1; form.Has("about." + strconv.Itoa(n)); n++ {
		value := func(name string) string {
			return strings.ToValidUTF8(asSent(form.Get(name+"."+strconv.Itoa(n))), "\uFFFD")
		}
		about, err := url.ParseQuery(value("about"))
		if err != nil || n > maxControls {
			return nil, badRequest("form")
		}
		e := submission.Edit{Kind: mend.Kind(about.Get("kind")), Field: about.Get("field"), Was: about.Get("was"), Typed: value("typed")}
		if shown := asSent(about.Get("shown")); e.Typed == shown || !form.Has("typed."+strconv.Itoa(n)) {
			if e.Typed = value("picked"); e.Typed == "" {
				continue
			}
		}
		if e.Kind == keepOne {
			e.Kind = mend.Kind(e.Typed)
		}
		e.Row, err = strconv.ParseInt(about.Get("row"), 10, 64)
		for _, twin := range about["twin"] {
			row, _ := strconv.ParseInt(twin, 10, 64) // no mend has row 0
			e.Twins = append(e.Twins, row)
		}
		if err != nil || e.Row < 0 || !slices.Contains(mend.Kinds, e.Kind) {
			return nil, badRequest("form")
		}
		edits = append(edits, e)
	}
	return edits, nil
}

// save takes a page's edits, and leads on to the part of the mistakes that its button names.
func (m mender) save(w *response, r *request) error {
	if err := r.readTyped(w); err != nil {
		return err
	}
	all, err := editsOf(r.PostForm)
	if err != nil {
		return err
	}
	next := placeOf(r.PostForm.Get("to"))
	if err := r.checkOpen(); err != nil {
		return err
	}
	edits := submission.Edits{All: all, Seen: r.PostForm.Get("seen"), By: r.user.Name, Language: r.lang}
	doubts, seen, err := m.store.Mend(r.Context(), r.sub, r.dataset, edits)
	switch {
	case errors.Is(err, submission.ErrTooManyMends):
		return httpError{status: http.StatusRequestEntityTooLarge, code: "too_many_mends"}
	case err != nil:
		return err
	case len(doubts) > 0:
		return w.render(http.StatusConflict, "mend_doubts", doubtsViewOf(r, doubts, seen, next, len(all) > len(doubts)))
	}
	return w.redirect("/uploads/" + r.sub.ID + "/mend?at=" + next.String())
}

func (m mender) takeBack(w *response, r *request) error {
	if err := r.readForm(); err != nil {
		return err
	}
	id, err := strconv.Atoi(r.Form.Get("mend"))
	if err != nil {
		return badRequest("mend")
	}
	if r.checkOpen() == nil {
		if err := m.store.Unmend(r.Context(), r.sub, r.user.Name, id); err != nil {
			return err
		}
	}
	return w.redirect("/uploads/" + r.sub.ID)
}

// resend leads to the mending of the rows that a delivered upload has left.
func (m mender) resend(w *response, r *request) error {
	if err := r.checkOpen(); err != nil {
		return err
	}
	rest, err := m.store.Resend(r.Context(), r.sub, r.user.Name, r.lang, m.maxStored)
	if err != nil {
		return err
	}
	return w.redirect("/uploads/" + rest.ID + "/mend")
}
