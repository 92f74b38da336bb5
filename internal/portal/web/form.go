package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/portal/account"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/form"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/rowstore"
	"github.com/pgpour/pgpour/internal/portal/submission"
)

// A form's address has its draft's id, and whatever is sent from it leads on to an address.
// So Back and Reload show how that draft stands, and never send anything again.

// forms handles the pages in which people add, change and delete a row.
type forms struct {
	drafts   *form.Store
	saver    *submission.Saver
	rows     *rowstore.Store
	lists    *submission.Store
	accounts *account.Store
}

func (s *Site) forms() forms { return forms{s.Drafts, s.Saver, s.Rows, s.Submissions, s.Accounts} }

func (s *Site) formRoutes() []Route {
	f, programs := s.forms(), rowWriter{s.Saver}
	return []Route{
		{"GET /datasets/{name}/form", Member, delivering(f.show)},
		{"POST /datasets/{name}/form", Member, delivering(f.take)},
		{"GET /datasets/{name}/form/codes/{field}", Member, delivering(f.codes)},
		{"GET /datasets/{name}/rows/{row}/delete", Member, delivering(f.confirmDeletion)},
		{"POST /datasets/{name}/rows/{row}/delete", Member, delivering(f.delete)},
		{"POST /form/signin", Anyone, func(w *response, r *request) error { return f.resume(w, r, s.Datasets) }},

		{"POST /api/v1/datasets/{name}/rows", Program, delivering(programs.add)},
		{"PUT /api/v1/datasets/{name}/rows/{row}", Program, delivering(programs.change)},
		{"DELETE /api/v1/datasets/{name}/rows/{row}", Program, delivering(programs.delete)},
	}
}

// delivering keeps a handler to members. Writing a row shows what is stored, which a supervisor may not see.
func delivering(handle handler) handler {
	return func(w *response, r *request) error {
		switch {
		case r.user.Reviewer:
			return errWrongRole
		case !r.user.Delivers():
			return errNotFound
		}
		return handle(w, r)
	}
}

// The names of what a form sends beside its fields.
const (
	deedName     = "pgpour_do"
	orgName      = "pgpour_org"
	rowName      = "pgpour_row"
	versionName  = "pgpour_version"
	baseName     = "pgpour_base"
	languageName = "pgpour_language"
	pageName     = "pgpour_page"
	seenName     = "pgpour_seen"
	pickPrefix   = "pgpour_pick." // of a code that was chosen among matches
	newPrefix    = "pgpour_new."  // of a code that is to be added to its list
	keepPrefix   = "pgpour_keep." // of the side that was chosen in a difference
	// The row, and its version, that the differences were with.
	versusName, versusVersionName = "pgpour_versus", "pgpour_versus_version"
)

// maxForm bounds what is sent for one row.
const maxForm = 1 << 20

var errTooLong = httpError{status: http.StatusRequestEntityTooLarge, code: "too_long"}

// addressOf returns that of a draft's form, with more names and values in turns.
func addressOf(d *form.Draft, more ...string) string {
	return address("/datasets/"+d.Dataset.Name+"/form", append([]string{"draft", d.ID, "row", d.Row, "period", d.Period}, more...)...)
}

// newDraft returns an empty one for the request's dataset and period.
func newDraft(r *request, id string) *form.Draft {
	d := &form.Draft{ID: id, Org: r.org, Author: r.user.Name, Dataset: r.dataset, Language: r.lang, Typed: map[string]string{}}
	if r.dataset.PeriodField != nil {
		d.Period = cmp.Or(r.period.Name, r.dataset.Periods.Current().Name)
	}
	return d
}

// readEntry fills PostForm with a form of a row.
func (r *request) readEntry() error {
	r.Body = http.MaxBytesReader(nil, r.Body, 3*maxForm) // a byte may be sent as three
	switch err := r.ParseForm(); {
	case is[*http.MaxBytesError](err):
		return errTooLong
	case err != nil:
		return badRequest("form")
	}
	return nil
}

// sentDraft returns the draft that a form with an id has sent. A form that was opened for
// another organisation, before somebody else signed in to the browser, counts as signed out.
func (f forms) sentDraft(ctx context.Context, r *request, id string, sent url.Values) (*form.Draft, error) {
	if sent.Has(orgName) && sent.Get(orgName) != url.QueryEscape(r.org) {
		return nil, errUnauthorized
	}
	d := draftOf(r, id, sent)
	if !nonce().MatchString(sent.Get(pageName)) {
		return d, nil
	}
	d.Page, d.Seen = sent.Get(pageName), nonce().FindString(sent.Get(seenName))
	return d, f.drafts.Branch(ctx, d)
}

func draftOf(r *request, id string, sent url.Values) *form.Draft {
	d := newDraft(r, id)
	d.Row, d.Version, d.Base = sent.Get(rowName), sent.Get(versionName), sent.Get(baseName)
	if l, ok := locale.Parse(sent.Get(languageName)); ok {
		d.Language = l
	}
	for _, f := range r.dataset.Fields {
		if sent.Has(f.Name) {
			d.Typed[f.Name] = strings.ToValidUTF8(cmp.Or(sent.Get(pickPrefix+f.Name), sent.Get(f.Name)), "\ufffd")
		}
		if code := sent.Get(newPrefix + f.Name); code != "" && code == d.Typed[f.Name] {
			d.NewCodes = append(d.NewCodes, f.Name)
		}
	}
	if f := r.dataset.PeriodField; f != nil && r.dataset.Periods.IsOpen(d.Typed[f.Name]) {
		d.Period = d.Typed[f.Name]
	}
	return d
}

// take does what a form's button says.
func (f forms) take(w *response, r *request) error {
	if err := r.readEntry(); err != nil {
		return err
	}
	id := r.URL.Query().Get("draft")
	if !nonce().MatchString(id) {
		return badRequest("draft")
	}
	ctx := context.WithoutCancel(r.Context()) // what has arrived is kept, also if its sender's link drops
	d, err := f.sentDraft(ctx, r, id, r.PostForm)
	if err != nil {
		return err
	}
	next, err := f.act(ctx, w, d)
	switch {
	case err != nil:
		return rowError(err)
	case r.scripted():
		return w.json(http.StatusOK, map[string]string{"location": next})
	}
	return w.redirect(next)
}

// act returns the address to go on to.
func (f forms) act(ctx context.Context, w *response, d *form.Draft) (next string, err error) {
	sent := w.to.PostForm
	deed, field, _ := strings.Cut(sent.Get(deedName), ".")
	switch deed {
	case "keep", "amend":
		return addressOf(d), f.drafts.Keep(ctx, d)
	case "search":
		return addressOf(d, "search", field), f.drafts.Keep(ctx, d)
	case "take":
		return addressOf(d), f.drafts.TakeOver(ctx, d, sent.Get("pgpour_from"))
	case "discard":
		w.leave(draftDiscarded)
		return leaving(d), f.drafts.Discard(ctx, d)
	case "later":
		if d.Untouched() {
			return leaving(d), f.drafts.Discard(ctx, d)
		}
		w.leave(draftLeft)
		return leaving(d), f.drafts.Keep(ctx, d)
	}
	if sent.Has(versusName) {
		if err := f.settle(ctx, d, sent); err != nil {
			return "", err
		}
	}
	saved, err := f.drafts.Save(ctx, d, deed == "combine")
	if saved && deed == "another" {
		return addressOf(&form.Draft{ID: rand.Text(), Dataset: d.Dataset, Period: d.Period}, "after", d.ID), err
	}
	return addressOf(d), err
}

// settle applies the choices between a draft and a stored row. If that has changed again, or
// a choice is missing, it leaves the draft as it is, and saving that leads to the question anew.
func (f forms) settle(ctx context.Context, d *form.Draft, sent url.Values) error {
	row, err := f.row(ctx, d, sent.Get(versusName))
	if row == nil || row.Version != sent.Get(versusVersionName) {
		return err
	}
	chosen := map[string]form.Side{}
	for _, difference := range d.Differences(row, dataset.Replaces) {
		name := difference.Field.Name
		if chosen[name] = form.Side(sent.Get(keepPrefix + name)); chosen[name] == "" {
			return nil
		}
	}
	d.Rebase(row, chosen)
	return nil
}

// row returns one of the draft's organisation's, or nil.
func (f forms) row(ctx context.Context, d *form.Draft, id string) (*rowstore.Row, error) {
	return orNil(f.rows.Of(d.Dataset, d.Org).Get(ctx, id))
}

func orNil(row rowstore.Row, err error) (*rowstore.Row, error) {
	if errors.Is(err, rowstore.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &row, nil
}

// periodOf returns the one that a stored row is in, or "".
func periodOf(d *dataset.Dataset, row *rowstore.Row) string {
	if at := slices.Index(d.Fields, d.PeriodField); row != nil && at >= 0 && row.Values[at] != nil {
		return *row.Values[at]
	}
	return ""
}

// opensOnForm reports whether a dataset has no page of its own but for sending a file.
func opensOnForm(d *dataset.Dataset) bool { return d.PeriodField != nil && d.HasOneRow() }

// leaving returns where one goes from a form.
func leaving(d *form.Draft) string {
	if opensOnForm(d.Dataset) {
		return "/"
	}
	return address("/datasets/"+d.Dataset.Name, "period", d.Period)
}

// codes answers the search that a form makes as one types.
func (f forms) codes(w *response, r *request) error {
	field := r.dataset.Field(r.PathValue("field"))
	if field == nil || !field.ListedFor(r.org) {
		return errNotFound
	}
	entries, err := f.lists.Entries(r.Context(), field, r.org, r.URL.Query().Get("q"), 0, 20)
	if err != nil {
		return err
	}
	return w.json(http.StatusOK, entries)
}

// additionURL returns the address at which the user may add a row in a period, or "".
func (r *request) additionURL(period string) string {
	d := r.dataset
	open := period == "" || d.Periods.IsOpen(period)
	return phrase.When(r.user.Delivers() && d.Adds() && open, address("/datasets/"+d.Name+"/form", "period", period))
}

// editURL returns the address at which the user may change a row, or "".
func (r *request) editURL(row rowstore.Row) string {
	return phrase.When(r.user.Delivers() && r.dataset.Edits(), address("/datasets/"+r.dataset.Name+"/form", "row", row.ID))
}
