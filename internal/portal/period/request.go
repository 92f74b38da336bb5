package period

import "unicode/utf8"

const longestComment = 2000

// A Request asks for a change of state.
type Request struct {
	Deed    Deed   `json:"-"`
	By      string `json:"-"`
	Comment string `json:"comment"`
	// NothingToReport must be true to submit no rows, and false to submit any.
	NothingToReport bool `json:"nothing_to_report"`
	// Version is that of the entry as its sender saw it, or "" for whichever it has.
	Version string `json:"version"`
}

// A Refusal is why a request was not carried out.
type Refusal string

// The refusals.
const (
	ErrWrongState   Refusal = "wrong_period_state"
	ErrClosed       Refusal = "period_closed"
	ErrOtherVersion Refusal = "other_version"
	ErrNoRows       Refusal = "no_rows"
	ErrHasRows      Refusal = "has_rows"
	ErrNoComment    Refusal = "no_comment"
	ErrLongComment  Refusal = "long_comment"
)

func (r Refusal) Error() string { return string(r) }

// Allows reports whether the entry's state and period leave room for a deed. What was submitted
// in time can be approved once its period is closed, but nobody could mend it if it were returned.
func (e Entry) Allows(deed Deed) bool {
	return (deed == Approve || !e.Period.Closed) && e.State().leadsTo(deed)
}

func (s State) leadsTo(deed Deed) bool {
	switch deed {
	case Submit:
		return !s.Locked()
	case Return:
		return s.Locked()
	}
	return s == Submitted
}

// Version differs once the entry has had another event.
func (e Entry) Version() string { return e.Last.At.UTC().Format("20060102T150405.000000") }

func (r Request) check(e Entry) error {
	switch {
	case !e.State().leadsTo(r.Deed):
		return ErrWrongState
	case !e.Allows(r.Deed):
		return ErrClosed
	case r.Version != "" && r.Version != e.Version():
		return ErrOtherVersion
	case r.Deed == Submit && e.Rows == 0 && !r.NothingToReport:
		return ErrNoRows
	case r.Deed == Submit && e.Rows > 0 && r.NothingToReport:
		return ErrHasRows
	case r.Deed == Return && r.Comment == "":
		return ErrNoComment
	case utf8.RuneCountInString(r.Comment) > longestComment:
		return ErrLongComment
	}
	return nil
}
