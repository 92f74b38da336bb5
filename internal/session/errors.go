package session

import (
	"errors"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgpour/pgpour/internal/report"
)

// The SQLSTATEs that loads act on.
const (
	NotNullViolation      = "23502"
	ForeignKeyViolation   = "23503"
	UniqueViolation       = "23505"
	CheckViolation        = "23514"
	ExclusionViolation    = "23P01"
	InsufficientPrivilege = "42501"
	UndefinedTable        = "42P01"
	TooManyConnections    = "53300"
	NoDataFound           = "P0002"
	LockNotAvailable      = "55P03"
	DeadlockDetected      = "40P01"

	invalidText        = "22P02"
	queryCanceled      = "57014"
	transactionTimeout = "25P04"
	idleSessionTimeout = "57P05"
)

// State returns the SQLSTATE of an error from the server, or "".
func State(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return ""
}

// Conflict reports whether the server gave up on a transaction because of
// another one: a deadlock or a serialization failure.
func Conflict(err error) bool {
	state := State(err)
	return state == "40001" || state == DeadlockDetected
}

// Held reports whether a statement gave up waiting for another session's lock,
// and nobody has made a final error of that.
func Held(err error) bool { return State(err) == LockNotAvailable && !final(err) }

// TimedOut returns the name of the role's limit that a transaction ran into, or "".
func TimedOut(err error) string {
	canceled, _ := errors.AsType[cancelError](err)
	switch {
	case final(err):
	case canceled.timedOut:
		return "statement_timeout"
	case State(err) == transactionTimeout:
		return "transaction_timeout"
	}
	return ""
}

func final(err error) bool {
	_, ours := errors.AsType[*report.Error](err)
	return ours
}

// A cancelError is that of a canceled statement. A timeout has the same SQLSTATE
// as an operator's request, so only the time that it took tells them apart.
type cancelError struct {
	error
	timedOut bool
}

func (e cancelError) Unwrap() error { return e.error }

func explainCancel(err error, limits Limits, took time.Duration) error {
	if _, explained := errors.AsType[cancelError](err); explained || State(err) != queryCanceled {
		return err
	}
	return cancelError{err, limits.Statement > 0 && took >= limits.Statement}
}

// Lost reports whether err is a connection that broke or could not be made,
// so that a COMMIT under way may or may not have happened.
func Lost(err error) bool {
	switch state := State(err); state {
	case "":
		_, network := errors.AsType[*net.OpError](err)
		_, connecting := errors.AsType[*pgconn.ConnectError](err)
		if final(err) {
			return false // such as an input that was cut short
		}
		return network || connecting || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
	case "57P01", "57P02", "57P03", idleSessionTimeout, "25P03", transactionTimeout, TooManyConnections:
		// The server is stopping, crashed, is starting, ended an idle or long session, or is full.
		return true
	default:
		return strings.HasPrefix(state, "08")
	}
}

// RaiseSQL returns an expression that fails with a message, since SQL has no RAISE.
// Raised knows that failure.
func RaiseSQL(message string) string { return "concat(" + Literal(message) + ")::int" }

// Raised reports whether err is the failure of RaiseSQL with that message.
func Raised(err error, message string) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && e.Code == invalidText && e.Where == "" && strings.Contains(e.Message, message)
}

// Describe returns the server's message with its detail, or else err's text.
func Describe(err error) string {
	e, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case !ok:
		return err.Error()
	case e.Detail == "":
		return e.Message
	}
	return e.Message + ": " + strings.TrimSuffix(e.Detail, ".")
}
