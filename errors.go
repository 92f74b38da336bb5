package pgpour

import (
	"errors"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/migrate"
	"github.com/pgpour/pgpour/internal/report"
)

// An Error says where something went wrong, what, and what to try next. Every
// field but Message may be empty.
type Error struct {
	// Kind is [Usage], [BadRow] or [Failure].
	Kind Kind `json:"-"`
	// Message is the cause, quoting the value at fault if there is one.
	Message string `json:"message"`
	File    string `json:"file,omitempty"`
	Line    int64  `json:"line,omitempty"`
	Column  string `json:"column,omitempty"`
	// Hint is what to try. It names an option by its flag.
	Hint string `json:"hint,omitempty"`
	// Err is the underlying error: where the server refused a row, a *pgconn.PgError.
	Err error `json:"-"`
	// Others are the further mistakes of a bad row. They have no place.
	Others []*Error `json:"others,omitempty"`
}

func (e *Error) internal() *report.Error {
	out := &report.Error{Message: e.Message, File: e.File, Line: e.Line, Column: e.Column, Hint: e.Hint}
	for _, other := range e.Others {
		out.Others = append(out.Others, other.internal())
	}
	return out
}

// Cause returns the place and the message, without the hint.
func (e *Error) Cause() string { return e.internal().Cause() }

func (e *Error) Error() string { return e.internal().Error() }

func (e *Error) Unwrap() error { return e.Err }

func newError(e *report.Error) *Error {
	out := &Error{Kind: e.Kind, Message: e.Message, File: e.File, Line: e.Line, Column: e.Column, Hint: e.Hint, Err: e.Err}
	for _, other := range e.Others {
		out.Others = append(out.Others, newError(other))
	}
	return out
}

// public returns an *Error for an error that has facts, and any other as it is.
func public(err error) error {
	if e, ok := errors.AsType[*report.Error](err); ok {
		return newError(e)
	}
	return err
}

// A Kind says whose fault an [Error] is.
type Kind = report.Kind

// The kinds of [Error].
const (
	Failure = report.Failure // the load cannot go on
	Usage   = report.Usage   // the options are wrong, and nothing was written
	BadRow  = report.BadRow  // one row is at fault, which Options.Rejects would set aside
)

var (
	// ErrAlreadyLoaded is wrapped by the refusal of a load that would apply
	// rows a second time. Options.Reload overrules it.
	ErrAlreadyLoaded = journal.ErrAlreadyLoaded
	// ErrRunning is wrapped by the error of a load, poll or migration that stopped
	// because another process is running the same one.
	ErrRunning = ledger.ErrFenced
	// ErrChanged is wrapped by a migration's refusal to go on from rows that the
	// source and the plan no longer give, or the target no longer has.
	ErrChanged = journal.ErrChanged
	// ErrFilesFailed is wrapped by the error of a load some of whose Result.Files have an Error.
	ErrFilesFailed = engine.ErrFilesFailed
	// ErrAfter is wrapped by the error of a load that is committed, but whose Options.After failed.
	ErrAfter = engine.ErrAfter
	// ErrDiffers is wrapped by the error of a migration whose verification failed.
	ErrDiffers = migrate.ErrDiffers
)
