package web

import (
	"slices"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/sheet"
	"github.com/pgpour/pgpour/internal/portal/submission"
	"github.com/pgpour/pgpour/internal/report"
)

// A datasetView is a dataset, with the organisation's latest submissions to it.
type datasetView struct {
	apiDataset
	Recent    []submissionView
	MaxUpload int64
	RowsURL   string // "" if the user may see none
	Forms     formsView
	Period    *periodChoice // on its own page, if it has periods
}

func (v datasetView) title() string { return v.Title }

// A submissionView is a submission as lists and its own page show it.
type submissionView struct {
	*submission.Submission
	Target *dataset.Dataset // nil if it is no longer configured
	Closed bool             // it can no longer be saved there

	// These are for its own page.
	OtherPreview bool // the reader tried to confirm one that it no longer has
	Changes      []changesTable
	Overtaking   changesTable
}

func viewOf(s *submission.Submission, d *dataset.Dataset) submissionView {
	return submissionView{Submission: s, Target: d, Closed: d == nil || !d.OpenTo(s.Org)}
}

func (v submissionView) title() string { return v.FileName }

// Status is the state, told apart further for people.
func (v submissionView) Status() string {
	switch {
	case v.Closed && !v.Busy() && (v.CanCancel() || v.CanConfirm(true)):
		return "closed"
	case v.Asks():
		return "asks"
	case v.State == submission.Done && v.Result.Counts.Rejected > 0:
		return "partly"
	case !v.Busy() && v.HasRejects():
		return "to_fix"
	}
	return string(v.State)
}

// Step is the submission's place in: send, check, confirm, receipt.
func (v submissionView) Step() int {
	switch {
	case v.State == submission.Done:
		return 4
	case v.Busy() && v.ConfirmedBy != "", v.CanConfirm(true):
		return 3
	}
	return 2
}

// Good counts the rows that have no problem.
func (v submissionView) Good() int64 { return v.Result.Counts.Read - v.Result.Counts.Rejected }

// Untouched counts the good rows that change nothing.
func (v submissionView) Untouched() int64 {
	return v.Result.Counts.Unchanged + v.Result.Counts.Stale + v.Result.Counts.Skipped
}

// LastEvents returns the last answer, confirmation and cancellation that still
// stand, in their order.
func (v submissionView) LastEvents() (last []submission.Event) {
	for _, e := range v.Events {
		last = append(slices.DeleteFunc(last, func(earlier submission.Event) bool { return earlier.Deed == e.Deed }), e)
	}
	return slices.DeleteFunc(last, func(e submission.Event) bool {
		return e.By == "" || e.Deed == submission.WasConfirmed && v.ConfirmedBy == ""
	})
}

// Besides says what the submission does that its changes do not show.
func (v submissionView) Besides(l locale.Language) []report.Warning {
	return besides(v.Submission, v.Target, l)
}

// HasChangesWorkbook reports whether a workbook has rows enough for the changes.
func (v submissionView) HasChangesWorkbook() bool { return v.Result.Changes.Total() <= sheet.MaxRows }

// A pager is one page's place among several, from 1.
type pager struct{ Number, Pages int64 }

// Previous returns the page before this one, or 0.
func (p pager) Previous() int64 { return p.Number - 1 }

// Next returns the page after this one, or 0.
func (p pager) Next() int64 { return (p.Number + 1) % (p.Pages + 1) }

// A listView is one page of an organisation's submissions.
type listView struct {
	Org         string
	Submissions []submissionView
	Page        pager
}

// A deliveriesView is what a supervisor sees of one dataset.
type deliveriesView struct {
	Name                string
	Target              *dataset.Dataset   // nil if it is no longer configured
	Rows                *dataset.RowCounts // nil if they cannot be counted
	Delivered, Expected int64              // organisations
	Deliveries          []deliveryView
}

// A deliveryView is one organisation's line there.
type deliveryView struct {
	submission.Delivery
	Open bool // the dataset is, to it
}
