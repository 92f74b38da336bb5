package web

import (
	"net/http"
	"path"
	"strconv"

	"github.com/pgpour/pgpour/internal/portal/change"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/period"
	"github.com/pgpour/pgpour/internal/portal/submission"
)

// views makes what pages and the API show of datasets and submissions.
type views struct {
	datasets  dataset.Set
	store     *submission.Store
	maxUpload int64
	periods   *period.Store
	forms     forms
}

func (v views) datasetWith(r *request, d *dataset.Dataset, recent int) (datasetView, error) {
	subs, err := v.store.List(r.Context(), r.user.Org, d.Name, 0, recent)
	view := datasetView{apiDataset: describeDataset(d, r.user.Org, r.lang), Recent: v.all(subs), MaxUpload: v.maxUpload, Forms: formsOf(r, d)}
	if r.maySee(v.forms.rows.Of(d, r.org)) {
		view.RowsURL = address("/datasets/"+d.Name+"/rows", "period", r.period.Name)
	}
	return view, err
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

func (v views) dataset(r *request) (view datasetView, err error) {
	if view, err = v.datasetWith(r, r.dataset, 5); err == nil {
		view.Period, err = choosePeriod(r, v.periods)
	}
	if err == nil && view.Period != nil && view.Period.Locked != "" {
		view.Forms.Add = ""
	}
	if err == nil {
		view.Forms.Drafts, err = v.forms.draftsOf(r, "")
	}
	return view, err
}

func (v views) all(subs []*submission.Submission) (all []submissionView) {
	for _, s := range subs {
		all = append(all, viewOf(s, v.datasets.Named(s.Dataset)))
	}
	return all
}

// pageNumber returns the one that the query asks for, from 1.
func (r *request) pageNumber() int64 {
	asked, _ := strconv.ParseUint(r.URL.Query().Get("page"), 10, 32) // else the first, or the last possible
	return max(int64(asked), 1)
}

// pageOf is pageNumber for a person, who gets the last page in place of one past it.
func (r *request) pageOf(items, size int64) pager {
	pages := max((items+size-1)/size, 1)
	return pager{min(r.pageNumber(), pages), pages}
}

func (v views) history(r *request) (listView, error) {
	const size = 25
	count, err := v.store.Count(r.Context(), r.user.Org)
	if err != nil {
		return listView{}, err
	}
	page := r.pageOf(count, size)
	subs, err := v.store.List(r.Context(), r.user.Org, "", int(page.Number-1)*size, size)
	return listView{r.user.Org, v.all(subs), page}, err
}

func (v views) submission(r *request) (view submissionView, err error) {
	const sample = 10
	seen := r.URL.Query().Get("seen")
	view = viewOf(r.sub, r.dataset)
	view.OtherPreview = seen != "" && seen != r.sub.Preview()
	if r.sub.Preview() == "" || r.sub.Busy() {
		return view, nil
	}
	for _, action := range change.Actions {
		table, err := changes{v.store}.table(r, action, 0, sample)
		if err != nil {
			return view, err
		}
		if table.Count > 0 {
			view.Changes = append(view.Changes, table)
		}
	}
	if o := r.sub.Result.Overtaken; o != nil {
		columns := columnsOf(r)
		view.Overtaking.Labels = columns.labels()
		for _, row := range o.Rows {
			shown := columns.row(row.Change)
			shown.Author = row.By
			view.Overtaking.Rows = append(view.Overtaking.Rows, shown)
		}
	}
	return view, nil
}

func (v views) deliveries(r *request) (all []deliveriesView, err error) {
	retired, err := v.store.Retired(r.Context(), v.datasets)
	if err != nil {
		return nil, err
	}
	for _, d := range v.datasets {
		all = append(all, deliveriesView{Name: d.Name, Target: d})
	}
	for _, name := range retired {
		all = append(all, deliveriesView{Name: name})
	}
	for i := range all {
		if err := v.fillDeliveries(r, &all[i]); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (v views) fillDeliveries(r *request, view *deliveriesView) error {
	byOrg, err := v.store.Deliveries(r.Context(), view.Name)
	if err == nil && view.Target != nil {
		view.Rows, err = v.store.CountRows(r.Context(), view.Target)
	}
	for _, by := range byOrg {
		open := view.Target != nil && view.Target.OpenTo(by.Org)
		if open || by.Sent {
			view.Deliveries = append(view.Deliveries, deliveryView{by, open})
		}
		if open {
			view.Expected, view.Delivered = view.Expected+1, view.Delivered+min(by.Uploads, 1)
		}
	}
	return err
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
