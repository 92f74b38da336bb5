package web

import (
	"cmp"
	"crypto/rand"
	"errors"
	"net/http"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/portal/period"
	"github.com/pgpour/pgpour/internal/portal/rowstore"
	"github.com/pgpour/pgpour/internal/portal/submission"
)

const tokenName = "pgpour_token"

func deletionOf(r *request) submission.RowWrite {
	return submission.RowWrite{Dataset: r.dataset, Org: r.org, Sender: r.user.Name, Row: r.PathValue("row"), Typed: true}
}

// confirmDeletion shows a row, and what deleting it would do or why that cannot be done.
func (f forms) confirmDeletion(w *response, r *request) error {
	write, d := deletionOf(r), newDraft(r, "")
	row, err := f.row(r.Context(), d, write.Row)
	if row == nil {
		return cmp.Or(err, error(errNotFound))
	}
	view := savedView{formHead: formHead{
		Author: authorOf(r), Heading: r.lang.Say("delete"), Action: address(r.URL.Path, "period", periodOf(r.dataset, row)),
		Back: r.rowURL(row.ID), BackLabel: r.dataset.Title.In(r.lang),
	}}
	if view.Values, err = f.valuesOf(r, *row); err != nil {
		return err
	}
	warn := func(text string) { view.Notices = append(view.Notices, formNotice{Class: "warn", Text: text}) }
	if r.URL.Query().Has("changed") {
		warn(r.lang.Say("delete.changed"))
	}
	write.Version = row.Version
	related, err := f.saver.TryDelete(r.Context(), write)
	if hindrance := hindranceTo(r, err); hindrance != "" {
		warn(hindrance)
		return w.render(http.StatusOK, "form_delete", view)
	} else if err != nil {
		return rowError(err)
	}
	if related > 0 {
		warn(r.lang.Say("delete.related", related))
	}
	view.Lead, view.Carried = r.lang.Say("delete.final"), []carried{{versionName, row.Version}, {tokenName, rand.Text()}}
	return w.render(http.StatusOK, "form_delete", view)
}

// hindranceTo says why a row cannot be deleted, or returns "" if err is not about that.
func hindranceTo(r *request, err error) string {
	if e, ok := errors.AsType[*submission.RefusedError](err); ok {
		return e.Mistakes[0].Message(r.dataset, r.lang)
	}
	if e, ok := errors.AsType[*period.LockedError](err); ok {
		return e.Message(r.lang)
	}
	return ""
}

func (f forms) delete(w *response, r *request) error {
	if err := r.readForm(); err != nil {
		return err
	}
	write := deletionOf(r)
	write.Version, write.Token = r.Form.Get(versionName), r.Form.Get(tokenName)
	if !nonce().MatchString(write.Token) {
		return badRequest(tokenName)
	}
	switch err := f.saver.Delete(r.Context(), write); {
	case is[*submission.ChangedError](err):
		return w.redirect(r.URL.Path + "?changed=true")
	case hindranceTo(r, err) != "":
		return w.redirect(r.URL.Path)
	case err != nil:
		return rowError(err)
	}
	w.leave(rowDeleted)
	return w.redirect(address("/datasets/"+r.dataset.Name+"/rows", "period", r.period.Name))
}

// deletionURL returns the address at which the user may delete a row, or "".
func (r *request) deletionURL(row rowstore.Row) string {
	return phrase.When(r.user.Delivers() && r.dataset.Delete && row.Deletable, r.rowURL(row.ID+"/delete"))
}
