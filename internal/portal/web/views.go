package web

import (
	"slices"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/submission"
)

// A datasetView is a dataset, with the organisation's latest submissions to it.
type datasetView struct {
	apiDataset
	Recent    []submissionView
	MaxUpload int64
}

func (v datasetView) title() string { return v.Title }

// A submissionView is a submission as lists and its own page show it.
type submissionView struct {
	*submission.Submission
	Target    *dataset.Dataset // nil if it is no longer configured
	Overtaken bool
}

func (v submissionView) title() string { return v.FileName }

// Status is the state, told apart further for people.
func (v submissionView) Status() string {
	switch {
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

// Previewed reports whether the page shows what confirming would change.
func (v submissionView) Previewed() bool { return v.State == submission.Ready && v.Target != nil }

// A sampleView is some of the new rows, or some of the changed ones.
type sampleView struct {
	Fields []*dataset.Field
	Rows   []submission.Change
}

// Sample returns the "new" rows of a Previewed submission, or the "changed" ones.
func (v submissionView) Sample(kind string) sampleView {
	other := func(c submission.Change) bool { return (c.Before == nil) != (kind == "new") }
	return sampleView{v.Target.Fields, slices.DeleteFunc(slices.Clone(v.Result.Changes), other)}
}

// A listView is one page of an organisation's submissions.
type listView struct {
	Org          string
	Submissions  []submissionView
	Newer, Older int // pages, or 0
}

// A deliveriesView is what a supervisor sees of one dataset.
type deliveriesView struct {
	Title      string
	Delivered  int
	Deliveries []submission.Delivery
}
