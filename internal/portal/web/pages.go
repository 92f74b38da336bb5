package web

import (
	"net/http"
	"slices"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/submission"
)

// pages shows datasets and submissions to people.
type pages struct {
	datasets  dataset.Set
	store     *submission.Store
	maxUpload int64
}

func (p pages) viewDataset(r *request, d *dataset.Dataset, recent int) (datasetView, error) {
	subs, err := p.store.List(r.Context(), r.user.Org, d.Name, 0, recent)
	return datasetView{describeDataset(d, r.lang), viewAll(subs, p.datasets), p.maxUpload}, err
}

func (p pages) home(w *response, r *request) error {
	var views []datasetView
	for _, d := range p.datasets.For(r.user.Org) {
		view, err := p.viewDataset(r, d, 1)
		if err != nil {
			return err
		}
		views = append(views, view)
	}
	return w.page("datasets", views)
}

func (p pages) dataset(w *response, r *request) error {
	view, err := p.viewDataset(r, r.dataset, 5)
	if err != nil {
		return err
	}
	return w.render(http.StatusOK, "dataset", view.Title, view)
}

func csvTemplate(w *response, r *request) error {
	w.attach(r.dataset.Name + ".csv")
	return r.dataset.WriteCSV(w, r.lang)
}

func excelTemplate(w *response, r *request) error {
	w.attach(r.dataset.Name + ".xlsx")
	return r.dataset.WriteWorkbook(w, r.lang)
}

func (p pages) history(w *response, r *request) error {
	page, err := listPage(r, p.store, p.datasets, 25)
	if err != nil {
		return err
	}
	return w.page("history", page)
}

// submission follows one from its check to its receipt.
func (p pages) submission(w *response, r *request) (err error) {
	view := submissionView{Submission: r.sub, Target: r.dataset}
	if view.Previewed() {
		if view.Overtaken, err = p.store.Overtaken(r.Context(), r.sub); err != nil {
			return err
		}
	}
	return w.render(http.StatusOK, "upload", r.sub.FileName, view)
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

func (p pages) deliveries(w *response, r *request) error {
	type section struct {
		Title      string
		Delivered  int
		Deliveries []submission.Delivery
	}
	var sections []section
	for _, d := range p.datasets {
		all, err := p.store.Deliveries(r.Context(), d.Name)
		if err != nil {
			return err
		}
		s := section{Title: d.Title.In(r.lang), Deliveries: slices.DeleteFunc(all, func(by submission.Delivery) bool { return !d.OpenTo(by.Org) })}
		for _, by := range s.Deliveries {
			s.Delivered += int(min(by.Uploads, 1))
		}
		sections = append(sections, s)
	}
	return w.page("deliveries", sections)
}
