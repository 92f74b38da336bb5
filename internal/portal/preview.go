package portal

import (
	"net/http"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/submission"
)

// An uploadView is the page that follows an upload from its check to its receipt.
type uploadView struct {
	entry
	Overtaken bool
	Problems  []problemView
	Question  string
	Parts     []apiQuestion
	Lacking   []string // required fields that no column has been found for

	Labels         []string
	Added, Changed []rowView
}

type problemView struct {
	submission.Problem
	Subject, Message string
	More             int64 // rows beyond the examples
}

type rowView struct {
	Row   int64
	Cells []cellView
}

type cellView struct {
	Label, Old, New string
	Differs         bool
	Minor           bool // it neither identifies a changed row nor differs
}

// Step is the place of the upload in: send, check, confirm, receipt.
func (u uploadView) Step() int {
	switch {
	case u.State == submission.Done:
		return 4
	case u.Busy() && u.ConfirmedBy != "", u.CanConfirm(true):
		return 3
	}
	return 2
}

// Good counts the rows that have no problem.
func (u uploadView) Good() int64 { return u.Result.Counts.Read - u.Result.Counts.Rejected }

// Untouched counts the good rows that change nothing.
func (e entry) Untouched() int64 {
	c := e.Result.Counts
	return c.Unchanged + c.Stale + c.Skipped
}

func (v *visit) uploadPage() error {
	u, err := v.upload()
	if err != nil {
		return err
	}
	d, view := v.datasets.Named(u.Dataset), uploadView{entry: v.entries(u)[0]}
	for _, p := range u.Result.Problems {
		view.Problems = append(view.Problems, problemView{p, p.Subject(d, v.lang), p.Message(d, v.lang), max(p.Count-int64(len(p.Examples)), 0)})
	}
	if q := u.Result.Question; q != nil {
		view.Question, view.Parts = q.Text(d, v.lang), describeQuestion(q, d, v.lang)
		view.Lacking = q.Lacking(d, v.lang)
	}
	if u.State == submission.Ready && d != nil {
		v.addChanges(&view, d)
		if view.Overtaken, err = v.uploads.Overtaken(v.r.Context(), u); err != nil {
			return err
		}
	}
	return v.render(http.StatusOK, "upload", u.FileName, view)
}

func (v *visit) addChanges(view *uploadView, d *dataset.Dataset) {
	for _, f := range d.Fields {
		view.Labels = append(view.Labels, f.Label.In(v.lang))
	}
	for _, c := range view.Result.Changes {
		row := rowView{Row: c.Row}
		for i, f := range d.Fields {
			old, now := c.Before[f.Name], c.After[f.Name]
			row.Cells = append(row.Cells, cellView{
				Label: view.Labels[i], Old: f.Format(old, v.lang), New: f.Format(now, v.lang),
				Differs: c.Before != nil && old != now, Minor: c.Before != nil && old == now && !f.Key,
			})
		}
		if c.Before == nil {
			view.Added = append(view.Added, row)
		} else {
			view.Changed = append(view.Changed, row)
		}
	}
}

// progressPart is what the page of a busy upload keeps asking for. No content
// tells it that the upload has moved on.
func (v *visit) progressPart() error {
	u, err := v.upload()
	if err != nil {
		return err
	}
	if !u.Busy() {
		v.w.WriteHeader(http.StatusNoContent)
		return nil
	}
	return v.renderPart(http.StatusOK, "progress", u)
}
