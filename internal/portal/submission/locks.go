package submission

import (
	"context"
	"slices"

	"github.com/pgpour/pgpour/internal/portal/change"
	"github.com/pgpour/pgpour/internal/portal/period"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source"
)

// The causes of problems with locked periods: for rows, and then for a whole file.
const (
	lockedPeriod   report.Code = "locked"
	approvedPeriod report.Code = "locked_approved"
	closedPeriod   report.Code = "locked_closed"
	storedInLocked report.Code = "locked_elsewhere" // the row would move out of such a period
	spacedPeriod   report.Code = "period_space"
	losesLocked    report.Code = "locked_deletion"
)

// lockCodes has the causes for rows, after the empty one.
var lockCodes = []report.Code{"", lockedPeriod, approvedPeriod, closedPeriod, storedInLocked}

// lockedRows holds, by the index of a row, its cause's place in lockCodes.
type lockedRows []uint8

func (rows lockedRows) cause(index int64) report.Code {
	if index >= int64(len(rows)) {
		return ""
	}
	return lockCodes[rows[index]]
}

// add marks the rows that change a locked period, of so many in all, and reports whether any is newly marked.
func (rows *lockedRows) add(e *period.LockedError, count int64) (more bool) {
	*rows = append(*rows, make(lockedRows, max(count-int64(len(*rows)), 0))...)
	mark := func(indexes change.Indexes, place uint8) {
		for i := range indexes.All() {
			if (*rows)[i] == 0 {
				(*rows)[i], more = place, true
			}
		}
	}
	for _, b := range e.Breaches {
		mark(b.Left, map[period.Cause]uint8{period.IsSubmitted: 1, period.IsApproved: 2, period.IsClosed: 3}[b.Lock.Cause])
	}
	for _, b := range e.Breaches {
		mark(b.Found, 4)
	}
	return more
}

// A lockedInput makes rows to fix of those that are known to change a locked period.
type lockedInput struct {
	*input
	rows lockedRows
}

func (in lockedInput) Open(ctx context.Context, opts source.Options, index int) (record.Reader, error) {
	r, err := in.input.Open(ctx, opts, index)
	if err != nil {
		return nil, err
	}
	if r = in.expand(r); in.rows == nil {
		return r, nil
	}
	return &lockedReader{Reader: r, rows: in.rows}, nil
}

type lockedReader struct {
	record.Reader
	rows  lockedRows
	index int64 // of the next row
}

func (r *lockedReader) Next() (*record.Record, error) {
	rec, err := r.Reader.Next()
	if err != nil || !rec.IsRow() {
		return rec, err
	}
	cause := r.rows.cause(r.index)
	r.index++
	if cause != "" && rec.Bad == nil {
		rec.Flaw = report.BadRowf("its period is locked").Because(cause).At(rec.Header.File, rec.Line)
	}
	return rec, err
}

// CanRecheck reports whether a lock that may be lifted has kept the submission, or some of its rows, from being saved.
func (s *Submission) CanRecheck() bool {
	return (s.State == Ready || s.State == Failed) && !s.Expired && slices.ContainsFunc(s.Result.Problems, func(p Problem) bool {
		return slices.Contains([]report.Code{lockedPeriod, approvedPeriod, storedInLocked, losesLocked}, p.Code)
	})
}

// WasRechecked is the deed of Recheck.
const WasRechecked Deed = "rechecked"

// Recheck queues a submission to be checked again, so that its file need not be sent once more.
var Recheck = Action{WasRechecked, func(s *Submission, _ string) error {
	allowed := s.CanRecheck()
	s.State = Queued
	s.unconfirm()
	return allowIf(allowed)
}}
