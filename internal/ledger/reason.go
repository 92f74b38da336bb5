package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"unicode"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// Interrupted is the Reason of a run that was told to stop.
const Interrupted = "interrupted"

// Reason says why a run ended with err, as in "failed at a.csv:3: …". It is made of
// pgpour's own words and of names, so it holds no value of the input and no secret.
func Reason(err error) string {
	if errors.Is(err, context.Canceled) {
		return Interrupted
	}
	e, ours := errors.AsType[*report.Error](err)
	if !ours {
		e = new(report.Error)
	}
	place := ""
	if e.File != "" {
		place = " at " + strings.TrimSuffix(fmt.Sprintf("%s:%d", e.File, e.Line), ":0")
	}
	cause := cmp.Or(e.Reason, causes[e.Code], serverCause(err), systemCause(err), withoutValues(e.Format), kinds[e.Kind])
	return "failed" + place + ": " + (&report.Error{Column: e.Column, Message: cause}).Cause()
}

var causes = map[report.Code]string{
	report.InvalidValue:     "a value is not of the column's type",
	report.AmbiguousDate:    "the order of day and month is not known",
	report.AmbiguousDecimal: "the decimal mark is not known",
	report.AmbiguousEpoch:   "the unit of a time is not known",
	report.AmbiguousPercent: "the unit of a percentage is not known",
	report.AmbiguousZone:    "a time's zone is not known",
	report.InvalidEncoding:  "the text is not in the expected encoding",
	report.UnknownHeader:    "no name in the header matches a column",
	report.StrictWarning:    "--strict met a warning",
}

var kinds = map[report.Kind]string{
	report.Failure: "the run's own output has the cause",
	report.Usage:   "the options are wrong, or do not fit the input or the table",
	report.BadRow:  "the table refused the row",
}

// states words an SQLSTATE, or else its class. The server's message may quote values.
var states = map[string]string{
	session.NotNullViolation:      "a required value is missing",
	session.ForeignKeyViolation:   "a foreign key is violated",
	session.UniqueViolation:       "a unique value is repeated",
	session.CheckViolation:        "a check fails",
	session.InsufficientPrivilege: "the role lacks a privilege",
	session.LockNotAvailable:      "another session holds a lock",
	session.TooManyConnections:    "the server has too many connections",

	"08": "the connection failed", "22": "a value is not valid", "23": "a constraint is violated", "25": "the database is read-only, or a transaction took too long",
	"28": "the login was refused", "40": "it conflicted with another transaction", "42": "some SQL is wrong", "53": "the server is out of space or memory",
	"57": "the server cancelled it or shut down", "P0": "a trigger or function raised an error",
}

func serverCause(err error) string {
	e, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || len(e.Code) < 2 {
		return ""
	}
	what := cmp.Or(states[e.Code], states[e.Code[:2]], "the server refused")
	return what + " (" + strings.TrimPrefix(e.ConstraintName+", SQLSTATE "+e.Code, ", ") + ")"
}

func systemCause(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	for _, known := range []error{session.ErrInDoubt, ErrFenced, context.DeadlineExceeded} {
		if errors.Is(err, known) {
			return known.Error()
		}
	}
	if session.Lost(err) {
		return states["08"]
	}
	return ""
}

var verb = regexp.MustCompile(`(%[^a-zA-Z%]*[a-zA-Z])+`)

// withoutValues returns a message's format with a gap for each argument, or "" if that says nothing.
func withoutValues(format string) string {
	text := strings.ReplaceAll(verb.ReplaceAllString(strings.ReplaceAll(format, "%%", "\x00"), "…"), "\x00", "%")
	if !strings.ContainsFunc(text, unicode.IsLetter) {
		return ""
	}
	return text
}
