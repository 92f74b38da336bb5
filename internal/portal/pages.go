package portal

import (
	"net/http"
	"slices"

	"github.com/pgpour/pgpour/internal/portal/submission"
)

// An entry is an upload as lists and its own page show it.
type entry struct {
	*submission.Submission
	Title string // of its dataset
}

// Status is the upload's state, told apart further for people.
func (e entry) Status() string {
	switch {
	case e.Asks():
		return "asks"
	case e.State == submission.Done && e.Result.Counts.Rejected > 0:
		return "partly"
	case !e.Busy() && e.HasRejects():
		return "to_fix"
	}
	return string(e.State)
}

func (v *visit) entries(uploads ...*submission.Submission) (entries []entry) {
	for _, u := range uploads {
		e := entry{u, u.Dataset}
		if d := v.datasets.Named(u.Dataset); d != nil {
			e.Title = d.Title.In(v.lang)
		}
		entries = append(entries, e)
	}
	return entries
}

// A datasetView is a dataset, with the organisation's latest uploads to it.
type datasetView struct {
	apiDataset
	Recent    []entry
	MaxUpload int64
	Keys      []string
}

func (v *visit) viewDataset(name string, recent int) (datasetView, error) {
	uploads, err := v.uploads.List(v.r.Context(), v.user.Org, name, 0, recent)
	view := datasetView{apiDataset: describeDataset(v.datasets.Named(name), v.lang), Recent: v.entries(uploads...), MaxUpload: v.Config.MaxUpload}
	for _, f := range view.Fields {
		if f.Key {
			view.Keys = append(view.Keys, f.Label)
		}
	}
	return view, err
}

func (v *visit) datasetsPage() error {
	var views []datasetView
	for _, d := range v.datasets.For(v.user.Org) {
		view, err := v.viewDataset(d.Name, 1)
		if err != nil {
			return err
		}
		views = append(views, view)
	}
	return v.render(http.StatusOK, "datasets", v.lang.Say("datasets"), views)
}

func (v *visit) datasetPage() error {
	d, err := v.dataset()
	if err != nil {
		return err
	}
	view, err := v.viewDataset(d.Name, 5)
	if err != nil {
		return err
	}
	return v.render(http.StatusOK, "dataset", view.Title, view)
}

func (v *visit) csvTemplate() error {
	d, err := v.dataset()
	if err != nil {
		return err
	}
	v.attach(d.Name+".csv", csvType)
	return d.WriteCSV(v.w, v.lang)
}

func (v *visit) excelTemplate() error {
	d, err := v.dataset()
	if err != nil {
		return err
	}
	v.attach(d.Name+".xlsx", workbookType)
	return d.WriteWorkbook(v.w, v.lang)
}

func (v *visit) historyPage() error {
	uploads, page, more, err := v.pageOfUploads(25)
	if err != nil {
		return err
	}
	view := struct {
		Org          string
		Entries      []entry
		Newer, Older int // pages, or 0
	}{Org: v.user.Org, Entries: v.entries(uploads...), Newer: page - 1}
	if more {
		view.Older = page + 1
	}
	return v.render(http.StatusOK, "history", v.lang.Say("history"), view)
}

func (v *visit) deliveriesPage() error {
	type section struct {
		Title      string
		Delivered  int
		Deliveries []submission.Delivery
	}
	var sections []section
	for _, d := range v.datasets {
		deliveries, err := v.uploads.Deliveries(v.r.Context(), d.Name)
		if err != nil {
			return err
		}
		s := section{Title: d.Title.In(v.lang), Deliveries: slices.DeleteFunc(deliveries, func(by submission.Delivery) bool { return !d.OpenTo(by.Org) })}
		for _, by := range s.Deliveries {
			s.Delivered += int(min(by.Uploads, 1))
		}
		sections = append(sections, s)
	}
	return v.render(http.StatusOK, "deliveries", v.lang.Say("deliveries"), sections)
}
