package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// ErrFilesFailed is wrapped by the error of a load whose Files have errors of their own.
var ErrFilesFailed = errors.New("some files failed")

// A FileResult says what became of one file of a drop folder.
type FileResult struct {
	File  string    `json:"file"`
	State FileState `json:"state"`
	// Counts are zero unless it was a load of its own.
	report.Counts
	RejectsFile string `json:"rejects_file,omitempty"`
	MovedTo     string `json:"moved_to,omitempty"`
	// Error is why it failed, or why it could not be moved.
	Error *report.Error `json:"error,omitempty"`
}

// A FileState is a FileResult in one word.
type FileState string

// The states.
const (
	FileLoaded  FileState = "loaded"
	FileSkipped FileState = "skipped" // it was loaded before
	FileWaiting FileState = "waiting" // it is still being written
	FileFailed  FileState = "failed"
)

// AddLoad adds the result of a further load of the same job, with each of its tables.
func (r *Result) AddLoad(part Result) {
	r.Add(part)
	r.Statements, r.RejectsFile = append(r.Statements, part.Statements...), cmp.Or(part.RejectsFile, r.RejectsFile)
	if len(r.Changes) == 0 {
		r.Changes = part.Changes
	}
	for _, table := range part.Tables {
		at := slices.IndexFunc(r.Tables, func(t Result) bool { return t.Table == table.Table })
		if at < 0 {
			at, r.Tables = len(r.Tables), append(r.Tables, Result{DryRun: table.DryRun, Warnings: []report.Warning{}})
		}
		r.Tables[at].AddLoad(table)
	}
}

// Describe returns the facts of any error, or nil for none.
func Describe(err error) *report.Error {
	if err == nil {
		return nil
	}
	if errors.Is(err, context.Canceled) {
		return &report.Error{Message: "interrupted", Err: err}
	}
	if e, ok := errors.AsType[*report.Error](err); ok {
		return e
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return &report.Error{Message: strings.Replace(err.Error(), e.Error(), session.Describe(e), 1), Hint: e.Hint, Err: err}
	}
	return &report.Error{Message: err.Error(), Err: err}
}
