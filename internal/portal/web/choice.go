package web

import (
	"maps"
	"net/url"
	"slices"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/portal/config"
	"github.com/pgpour/pgpour/internal/portal/period"
)

// A periodChoice is the period that a dataset's page takes rows for, and the others that it could.
type periodChoice struct {
	Name   string
	Others config.Periods // the open ones, and it
	periodNote
}

// A periodNote tells of a period's state on a page that is about its rows.
type periodNote struct {
	Locked string // says why the reader cannot change them, or is ""
	URL    string // of the state's page, or "" for rows that are in no period
}

// noteOn returns the note for a period of the request's dataset. A reviewer's only leads back to her review.
func (r *request) noteOn(store *period.Store, name string) (note periodNote, err error) {
	d := r.dataset
	if d.PeriodField == nil {
		return note, nil
	}
	var lock *period.Lock
	if !r.user.Reviewer {
		lock, err = store.Lock(r.Context(), d, r.org, name)
	}
	if lock != nil {
		note.Locked, d = lock.Message(r.lang), lock.Dataset
	}
	if config.IsPeriodName(name) {
		note.URL = address(entryPath(d.Name, name), "org", r.namedOrg())
	}
	return note, err
}

// choosePeriod returns the request's period or else the current one, or nil for a dataset that has none.
func choosePeriod(r *request, store *period.Store) (choice *periodChoice, err error) {
	d := r.dataset
	if d.PeriodField == nil {
		return nil, nil
	}
	chosen := r.periodOr(d.Periods.Current())
	choice = &periodChoice{Name: chosen.Name, Others: d.Periods.Open()}
	if chosen.Closed {
		choice.Others = append(choice.Others, chosen)
	}
	choice.periodNote, err = r.noteOn(store, chosen.Name)
	return choice, err
}

// periodOr returns the request's period, if it has chosen one.
func (r *request) periodOr(otherwise config.Period) config.Period {
	if r.period.Name == "" {
		return otherwise
	}
	return r.period
}

func entryPath(dataset, period string) string {
	return "/datasets/" + dataset + "/periods/" + url.PathEscape(period)
}

// A periodShare is what a submission writes to one period.
type periodShare struct {
	Name, URL string
	Rows      int64
}

// Periods returns those in which the submission changes rows, from the last by name.
func (v submissionView) Periods() (shares []periodShare) {
	if v.Result.Changes == nil {
		return nil
	}
	rows := v.Result.Changes.Periods
	for _, name := range slices.Backward(slices.SortedFunc(maps.Keys(rows), config.ComparePeriods)) {
		shares = append(shares, periodShare{name, entryPath(v.Dataset, name), rows[name]})
	}
	return shares
}

// StateURL returns the address of the page with the state of the period that it was sent for, or of all.
func (v submissionView) StateURL() string {
	if v.Period == "" {
		return "/"
	}
	return entryPath(v.Dataset, v.Period)
}

// SendURL returns the address of the page from which to send another file for the same period.
func (v submissionView) SendURL() string {
	return address("/datasets/"+v.Dataset, "period", v.Period, "by", phrase.When(v.Target != nil && opensOnForm(v.Target), "file"))
}
