package web

import (
	"net/http"
	"path"
	"slices"
	"strconv"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/submission"
)

// views makes what pages and the API show of datasets and submissions.
type views struct {
	datasets  dataset.Set
	store     *submission.Store
	maxUpload int64
}

func (v views) datasetWith(r *request, d *dataset.Dataset, recent int) (datasetView, error) {
	subs, err := v.store.List(r.Context(), r.user.Org, d.Name, 0, recent)
	return datasetView{describeDataset(d, r.lang), v.all(subs), v.maxUpload}, err
}

func (v views) home(r *request) (all []datasetView, err error) {
	for _, d := range v.datasets.For(r.user.Org) {
		view, err := v.datasetWith(r, d, 1)
		if err != nil {
			return nil, err
		}
		all = append(all, view)
	}
	return all, nil
}

func (v views) dataset(r *request) (datasetView, error) { return v.datasetWith(r, r.dataset, 5) }

func (v views) all(subs []*submission.Submission) (all []submissionView) {
	for _, s := range subs {
		all = append(all, submissionView{Submission: s, Target: v.datasets.Named(s.Dataset)})
	}
	return all
}

// list returns the page of submissions that the query asks for.
func (v views) list(r *request, size int) (listView, error) {
	asked, _ := strconv.ParseUint(r.URL.Query().Get("page"), 10, 20) // else the first, or the last possible
	page := max(int(asked), 1)
	subs, err := v.store.List(r.Context(), r.user.Org, "", (page-1)*size, size+1)
	l := listView{Org: r.user.Org, Submissions: v.all(subs), Newer: page - 1}
	if len(subs) > size {
		l.Submissions, l.Older = l.Submissions[:size], page+1
	}
	return l, err
}

func (v views) history(r *request) (listView, error) { return v.list(r, 25) }

func (v views) submission(r *request) (view submissionView, err error) {
	view = submissionView{Submission: r.sub, Target: r.dataset}
	if view.Previewed() {
		view.Overtaken, err = v.store.Overtaken(r.Context(), r.sub)
	}
	return view, err
}

func (v views) deliveries(r *request) (all []deliveriesView, err error) {
	for _, d := range v.datasets {
		byOrg, err := v.store.Deliveries(r.Context(), d.Name)
		if err != nil {
			return nil, err
		}
		view := deliveriesView{Title: d.Title.In(r.lang), Deliveries: slices.DeleteFunc(byOrg, func(by submission.Delivery) bool { return !d.OpenTo(by.Org) })}
		for _, by := range view.Deliveries {
			view.Delivered += int(min(by.Uploads, 1))
		}
		all = append(all, view)
	}
	return all, nil
}

// progress is what the page of a busy submission keeps asking for. No content
// tells it that the submission has moved on.
func progress(w *response, r *request) error {
	if !r.sub.Busy() {
		w.WriteHeader(http.StatusNoContent)
		return nil
	}
	return w.renderPart(http.StatusOK, "progress", r.sub)
}

func downloadTemplate(w *response, r *request) error {
	w.attach(r.dataset.Name + path.Ext(r.Pattern))
	if path.Ext(r.Pattern) == ".xlsx" {
		return r.dataset.WriteWorkbook(w, r.lang)
	}
	return r.dataset.WriteCSV(w, r.lang)
}
