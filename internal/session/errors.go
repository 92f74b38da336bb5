package session

import (
	"errors"
	"io"
	"net"
	"strings"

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
	TooManyConnections    = "53300"
	NoDataFound           = "P0002"
	LockNotAvailable      = "55P03"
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
	return state == "40001" || state == "40P01"
}

// Lost reports whether err is a connection that broke or could not be made,
// so that a COMMIT under way may or may not have happened.
func Lost(err error) bool {
	switch state := State(err); state {
	case "":
		_, network := errors.AsType[*net.OpError](err)
		_, connecting := errors.AsType[*pgconn.ConnectError](err)
		if _, ours := errors.AsType[*report.Error](err); ours {
			return false // such as an input that was cut short
		}
		return network || connecting || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
	case "57P01", "57P02", "57P03", "57P05", "25P03", TooManyConnections:
		// The server is stopping, crashed, is starting, ended an idle session, or is full.
		return true
	default:
		return strings.HasPrefix(state, "08")
	}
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
