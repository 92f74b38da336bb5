package poll

import (
	"errors"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/api"
)

const (
	// mostUnavailable lists in a row may find the API down, or the credentials wrong, before a run gives up.
	mostUnavailable = 100
	shownFailures   = 10
)

// failures decides what the failure of one of a family's lists means for the run.
type failures struct {
	run         *run
	unavailable int
}

// note takes note of how a list has ended, and returns an error if the run cannot go on.
func (f *failures) note(c *child) error {
	f.unavailable++
	if !errors.Is(c.err, api.ErrUnavailable) {
		f.unavailable = 0
	}
	failure, ok := errors.AsType[*report.Error](c.err)
	if !ok {
		return c.err
	}
	if failure.File == "" {
		failure.At(c.client.Name(), 0)
	}
	if failure.Kind == report.Usage || f.run.opts.Load.Atomic {
		return failure
	}
	result := &f.run.result
	result.FailedLists++
	if len(result.Failures) < shownFailures {
		result.Failures = append(result.Failures, failure)
	}
	if f.unavailable == mostUnavailable {
		return report.Failuref("%d lists in a row could not be read, so the others were left for the next run", mostUnavailable).Plainly()
	}
	return nil
}

// listsFailure returns the error of a run that has done all that it could, or nil if no list has failed.
func (r *Result) listsFailure() error {
	if r.FailedLists == 0 {
		return nil
	}
	e := report.Failuref("%d of %s failed", r.FailedLists, phrase.Count(r.Lists, "list", "lists")).Plainly()
	e.Reason += phrase.When(r.Failures[0].Reason != "", ", the first because "+r.Failures[0].Reason)
	return e.Try("the next run asks for them again")
}
