package web

import (
	"net/http"
	"strings"
	"unicode"

	"github.com/pgpour/pgpour/internal/portal/dataset"
)

// An entriesView is one page of a field's reference list.
type entriesView struct {
	Dataset, DatasetTitle string
	Label, Search         string
	Entries               []dataset.Entry
	Page                  pager
}

func (v entriesView) title() string { return v.Label }

// entriesBy returns the page that the query asks for. Its pager knows of no page beyond the next.
func (v views) entriesBy(r *request, size int) (entriesView, error) {
	f := r.dataset.Field(r.PathValue("field"))
	if f == nil || !f.ListedFor(r.org) {
		return entriesView{}, errNotFound
	}
	search := strings.Join(strings.FieldsFunc(strings.ToValidUTF8(r.URL.Query().Get("q"), ""), unicode.IsControl), " ")
	number := r.pageNumber()
	view := entriesView{r.dataset.Name, r.dataset.Title.In(r.lang), f.Label.In(r.lang), strings.TrimSpace(search), nil, pager{number, number}}
	entries, err := v.store.Entries(r.Context(), f, r.org, view.Search, int(number-1)*size, size+1)
	if len(entries) > size {
		view.Page.Pages++
	}
	view.Entries = entries[:min(len(entries), size)]
	return view, err
}

func (v views) entries(r *request) (entriesView, error) { return v.entriesBy(r, 50) }

func (v views) listEntries(w *response, r *request) error {
	view, err := v.entriesBy(r, 1000)
	if err != nil {
		return err
	}
	if view.Page.Next() > 0 {
		w.linkNext(view.Page.Number)
	}
	return w.json(http.StatusOK, view.Entries)
}
