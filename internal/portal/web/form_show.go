package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/portal/change"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/form"
	"github.com/pgpour/pgpour/internal/portal/period"
	"github.com/pgpour/pgpour/internal/portal/rowstore"
	"github.com/pgpour/pgpour/internal/portal/submission"
)

// show answers a form's address: with the form, with a question that saving it has raised, or with its saved row.
func (f forms) show(w *response, r *request) error {
	ctx, id := r.Context(), r.URL.Query().Get("draft")
	if !nonce().MatchString(id) {
		return f.open(w, r)
	}
	drafts, err := f.drafts.WithID(ctx, r.dataset, r.org, id)
	if err != nil {
		return err
	}
	if own := ownDraft(r, drafts); own != nil {
		own.Translate(r.lang)
		return f.showDraft(w, own)
	}
	d := newDraft(r, id)
	switch rowID, saved, err := f.saver.Receipt(ctx, writeOf(d)); {
	case err != nil:
		return err
	case saved:
		return f.showSaved(w, d, rowID)
	}
	row, err := f.subject(r, d)
	if err != nil {
		return err
	}
	d.Start(row)
	// Going back, a browser fills in what was typed over an earlier version.
	if version := r.URL.Query().Get("version"); row != nil && version != "" && version != d.Version {
		d.Version, d.Base = version, ""
	}
	return f.showForm(w, d, row, drafts)
}

func ownDraft(r *request, drafts []*form.Draft) *form.Draft {
	if i := slices.IndexFunc(drafts, func(d *form.Draft) bool { return d.Author == r.user.Name }); i >= 0 {
		return drafts[i]
	}
	return nil
}

func writeOf(d *form.Draft) submission.RowWrite {
	return submission.RowWrite{Dataset: d.Dataset, Org: d.Org, Sender: d.Author, Token: d.ID, Row: d.Row, Typed: true}
}

// open leads to the reader's own draft of a row, or to a new one.
func (f forms) open(w *response, r *request) error {
	d := newDraft(r, rand.Text())
	row, err := f.subject(r, d)
	if err != nil {
		return err
	}
	d.Start(row)
	rivals, err := f.drafts.Rivals(r.Context(), d)
	if err != nil {
		return err
	}
	if own := ownDraft(r, rivals); own != nil {
		return w.redirect(addressOf(own))
	}
	return w.redirect(addressOf(d, "version", d.Version))
}

// subject returns the row that an address is for, or nil for a new one.
func (f forms) subject(r *request, d *form.Draft) (row *rowstore.Row, err error) {
	rows, id := f.rows.Of(r.dataset, r.org), r.URL.Query().Get("row")
	_, listed := r.dataset.Periods.Named(d.Period)
	switch {
	case id != "":
		if row, err = f.row(r.Context(), d, id); row == nil {
			return nil, cmp.Or(err, error(errNotFound))
		}
	case r.dataset.HasOneRow() && (listed || d.Period == ""):
		key := make(change.Values, len(r.dataset.Fields))
		if at := slices.Index(r.dataset.Fields, r.dataset.PeriodField); at >= 0 {
			key[at] = &d.Period
		}
		row, err = orNil(rows.Find(r.Context(), key))
	}
	d.Period = cmp.Or(periodOf(r.dataset, row), d.Period)
	if err == nil && row == nil && !r.dataset.Adds() {
		return nil, errNotAllowed
	}
	return row, err
}

// showDraft shows a stored draft, or the question that stands between it and the table.
func (f forms) showDraft(w *response, d *form.Draft) error {
	ctx, taken := w.to.Context(), d.Setback.Taken != ""
	row, err := f.row(ctx, d, cmp.Or(d.Setback.Taken, d.Row))
	switch {
	case err != nil:
		return err
	case row == nil && d.Row != "":
		d.Row, d.Version, d.Setback = "", "", form.Setback{Notice: "form.gone"}
	case row == nil:
	case taken && (!d.Dataset.Edits() || d.Differences(row, dataset.Fixed) != nil || d.Differences(row, dataset.Replaces) == nil):
		d.Setback.Earlier, d.Setback.Mistakes = row.ID, []submission.Mistake{submission.KeyTaken(d.Dataset)}
		row = nil
	case row.Version != d.Version && d.Differences(row, dataset.Replaces) != nil:
		return f.showVersus(w, d, row)
	case row.Version != d.Version:
		d.Rebase(row, nil)
	case d.Setback.Combined != nil:
		return w.render(http.StatusOK, "form_versus", combinationOf(w.to, d, row))
	}
	return f.showForm(w, d, row, nil)
}

// showVersus asks about a row that the draft did not start from, and says who left it so.
func (f forms) showVersus(w *response, d *form.Draft, row *rowstore.Row) error {
	r, view := w.to, versusOf(w.to, d, row)
	steps, err := f.rows.Of(d.Dataset, d.Org).Trail(r.Context(), *row, 0, 1)
	if err != nil {
		return err
	}
	if len(steps) > 0 && steps[0].Account != "" {
		view.Last = new(stepOf(r, valueWriter{dataset: d.Dataset, lang: r.lang}, steps[0]))
	}
	for i := range view.Differences {
		difference := &view.Differences[i]
		if err := errors.Join(f.addName(r, difference.Name, &difference.Typed), f.addName(r, difference.Name, &difference.Stored)); err != nil {
			return err
		}
	}
	return w.render(http.StatusOK, "form_versus", view)
}

// addName adds to a field's value what a reference list has beside it, if it is a code.
func (f forms) addName(r *request, name string, value *string) error {
	field := r.dataset.Field(name)
	if *value == "" || !field.ListedFor(r.org) {
		return nil
	}
	entries, err := f.lists.Entries(r.Context(), field, r.org, *value, 0, 1)
	if len(entries) > 0 && entries[0].Code == *value && entries[0].Name != "" {
		*value += " · " + entries[0].Name
	}
	return err
}

// lockOn says why a draft's period is locked, or returns "".
func (f forms) lockOn(r *request, d *form.Draft) (string, error) {
	err := f.saver.CheckOpen(r.Context(), writeOf(d), d.Period)
	if locked, ok := errors.AsType[*period.LockedError](err); ok {
		return locked.Message(r.lang), nil
	}
	return "", err
}

// showForm shows the controls, unless nothing is typed and nothing could be saved.
func (f forms) showForm(w *response, d *form.Draft, row *rowstore.Row, colleagues []*form.Draft) error {
	r := w.to
	lock, err := f.lockOn(r, d)
	if err != nil {
		return err
	}
	if row != nil && !d.Dataset.Edits() {
		lock = cmp.Or(lock, r.lang.Say("form.read_only"))
	}
	settled := d.Dataset.PeriodField == nil || d.Effect(d.Dataset.PeriodField) == dataset.Fixed || len(d.Dataset.Periods.Open()) < 2 || row != nil
	if lock != "" && settled && d.ChangedAt.IsZero() {
		view, err := f.rowViewOf(r, d, row)
		if view.Notices = []formNotice{{Class: "warn", Text: lock}}; err != nil {
			return err
		}
		return w.render(http.StatusOK, "form_row", view)
	}
	view := formViewOf(r, d, row)
	if lock != "" {
		view.Notices, view.Locked, view.Delete = append(view.Notices, formNotice{Class: "warn", Text: lock}), settled, ""
	} else if d.Setback.Notice == "form.locked" { // it is another period that the row would change
		view.Notices = append(view.Notices, formNotice{Class: "warn", Text: r.lang.Say("form.locked")})
	}
	if err := errors.Join(f.addCodes(r, d, &view), f.addPrevious(r, &view), f.addRivals(r, d, &view, colleagues)); err != nil {
		return err
	}
	return w.render(http.StatusOK, "form", view)
}

// addCodes gives each code its name, and offers matches where one is sought or unknown.
func (f forms) addCodes(r *request, d *form.Draft, view *formView) error {
	for _, c := range view.controls() {
		code, sought := strings.TrimSpace(c.Value), r.URL.Query().Get("search") == c.Name
		if c.Codes == "" || code == "" && !sought {
			continue
		}
		entries, err := f.lists.Entries(r.Context(), d.Dataset.Field(c.Name), r.org, code, 0, 8)
		switch {
		case err != nil:
			return err
		case len(entries) > 0 && entries[0].Code == code:
			c.Named = entries[0].Name
		case len(entries) == 0 && sought:
			c.Named = r.lang.Say("list.none")
		case sought || c.Mistakes != nil:
			c.Matches = entries
		}
	}
	return nil
}

// addPrevious tells of the row that was saved on the way to this form.
func (f forms) addPrevious(r *request, view *formView) error {
	previous := newDraft(r, r.URL.Query().Get("after"))
	if !nonce().MatchString(previous.ID) || view.Kept {
		return nil
	}
	row, saved, err := f.savedRow(r.Context(), previous)
	if !saved {
		return err
	}
	told := formNotice{Class: "good", Text: r.lang.Say("form.saved"), Link: addressOf(previous)}
	if row != nil {
		previous.Start(row)
		told.Text = r.lang.Say("form.saved_row", previous.Title())
	}
	view.Notices = append([]formNotice{told}, view.Notices...)
	return err
}

func (f forms) savedRow(ctx context.Context, d *form.Draft) (row *rowstore.Row, saved bool, err error) {
	id, saved, err := f.saver.Receipt(ctx, writeOf(d))
	if saved {
		row, err = f.row(ctx, d, id)
	}
	return row, saved, err
}

// addRivals offers the other drafts of a form's row: its reader's own, and while nothing is typed her colleagues'.
func (f forms) addRivals(r *request, d *form.Draft, view *formView, known []*form.Draft) (err error) {
	if len(known) == 0 {
		known, err = f.drafts.Rivals(r.Context(), d)
	}
	view.Drafts = draftViewsOf(r, slices.DeleteFunc(known, func(rival *form.Draft) bool {
		if rival.Author == d.Author {
			return rival.ID == d.ID
		}
		return view.Kept
	}))
	return err
}

// showSaved shows the row that a form has saved, as it is now.
func (f forms) showSaved(w *response, d *form.Draft, id string) error {
	r := w.to
	row, err := f.row(r.Context(), d, id)
	if err != nil {
		return err
	}
	view, err := f.rowViewOf(r, d, row)
	if err != nil {
		return err
	}
	view.Saved = true
	if row == nil && id != "" {
		view.Notices = []formNotice{{Text: r.lang.Say("form.saved_gone")}}
	}
	if row != nil {
		view.Edit = r.editURL(*row)
	}
	if opensOnForm(d.Dataset) {
		view.Submit = entryPath(d.Dataset.Name, d.Period)
	}
	if !d.Dataset.HasOneRow() && !r.URL.Query().Has("row") {
		view.Add = r.additionURL(d.Period)
	}
	return w.render(http.StatusOK, "form_row", view)
}

func (f forms) rowViewOf(r *request, d *form.Draft, row *rowstore.Row) (view savedView, err error) {
	view.formHead = headOf(r, d)
	view.Heading, view.Lead = d.Dataset.Title.In(r.lang), ""
	if row != nil {
		view.Values, err = f.valuesOf(r, *row)
	}
	return view, err
}

// valuesOf returns a row's fields for reading, with the name beside each code.
func (f forms) valuesOf(r *request, row rowstore.Row) (values []labelled, err error) {
	rows := f.rows.Of(r.dataset, r.org)
	names, err := rows.Names(r.Context(), row)
	for _, field := range rows.Fields() {
		cell := valueWriter{r.dataset, r.lang, names}.cell(field, row.Values)
		values = append(values, labelled{cell.Label, cell.Value + phrase.When(cell.Name != "", " · "+cell.Name)})
	}
	return values, err
}
