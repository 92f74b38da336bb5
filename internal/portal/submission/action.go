package submission

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/queue"
)

var (
	// ErrWrongState means that the submission's state does not allow the action.
	ErrWrongState = errors.New("the upload's state does not allow this")
	// ErrOtherPreview means that a confirmation names a preview which the submission no longer has.
	ErrOtherPreview = errors.New("the upload's preview has changed")
)

// A Deed is a kind of event, as a submission's history names it.
type Deed string

// The deeds.
const (
	WasAnswered  Deed = "answered"
	WasMended    Deed = "mended"
	WasConfirmed Deed = "confirmed"
	WasCancelled Deed = "cancelled"
	WasNotSaved  Deed = "not_saved" // what the last confirmation came to
)

// An Event is an action that a member has taken, or what came of it.
type Event struct {
	Deed Deed      `json:"deed"`
	By   string    `json:"by,omitempty"`
	At   time.Time `json:"at"`
}

// An Action is what a member does to a submission.
type Action struct {
	deed Deed
	// edit changes a copy. If it leaves the state as it is, nothing is stored.
	edit func(s *Submission, by string) error
}

func allowIf(allowed bool) error {
	if !allowed {
		return ErrWrongState
	}
	return nil
}

// Confirm queues a checked submission, to be applied if that still does what its
// preview shows. Preview names the one that the member saw, or is "" for the
// latest. Repeating it changes nothing.
func Confirm(preview string, withoutRejects bool) Action {
	return Action{WasConfirmed, func(s *Submission, by string) error {
		switch {
		case preview != "" && preview != s.Preview() && s.State != Cancelled:
			return ErrOtherPreview
		case s.ConfirmedBy != "" && (s.Busy() || s.State == Done):
			return nil
		}
		allowed := s.CanConfirm(withoutRejects)
		s.State, s.ConfirmedBy, s.WithoutRejects = Queued, by, withoutRejects
		return allowIf(allowed)
	}}
}

// Answer queues a submission again, with more answers. Unless it asked for them, it is
// then only to be checked, since nobody has seen what they make of it. Repeating it
// changes nothing.
func Answer(more Answers) Action {
	return Action{WasAnswered, func(s *Submission, _ string) error {
		allowed, answers := s.CanAnswer(), s.Answers.with(more, s.Result)
		if maps.Equal(answers.Settings, s.Answers.Settings) && maps.Equal(answers.Columns, s.Answers.Columns) {
			return allowIf(allowed)
		}
		if !s.Asks() {
			s.unconfirm()
		}
		s.State, s.Answers = Queued, answers
		return allowIf(allowed)
	}}
}

// Restart takes back a submission's answers, and queues it to be checked again.
var Restart = Action{WasAnswered, func(s *Submission, _ string) error {
	allowed := s.CanRestart()
	s.State, s.Answers = Queued, Answers{}
	s.unconfirm()
	return allowIf(allowed)
}}

// Cancel ends a submission that is not yet applied, even while it is being
// loaded. Repeating it changes nothing.
var Cancel = Action{WasCancelled, func(s *Submission, _ string) error {
	allowed := s.CanCancel() || s.State == Cancelled
	s.State = Cancelled
	return allowIf(allowed)
}}

// Do applies a member's action to s as it is stored now, and updates s.
func (st *Store) Do(ctx context.Context, s *Submission, by string, action Action) error {
	return st.act(ctx, s, Event{Deed: action.deed, By: by}, func(_ pgx.Tx, s *Submission) (bool, error) {
		before := s.State
		err := action.edit(s, by)
		return s.State != before, err
	})
}

// act has s edited as it is stored now, and updates s. If the edit reports a change, that is
// stored with the event, and ends the turn of any worker that has the submission.
func (st *Store) act(ctx context.Context, s *Submission, e Event, edit func(pgx.Tx, *Submission) (bool, error)) error {
	return st.schedule(ctx, s.Org, func(tx pgx.Tx) error {
		stored, err := one(tx.Query(ctx, `SELECT `+columns+` FROM pgpour_portal.upload WHERE id = $1 FOR UPDATE`, s.ID))
		if err != nil {
			return err
		}
		changed, err := edit(tx, stored)
		if err != nil {
			return err
		}
		*s = *stored
		if !changed {
			return nil
		}
		s.note(e)
		_, err = tx.Exec(ctx, `
			UPDATE pgpour_portal.upload SET state = $2, confirmed_by = $3, without_rejects = $4, answers = $5, events = $6,
				turn = DEFAULT, attempts = 0, rows_done = 0, percent = 0, findings = findings - 'question', changed_at = now()
			WHERE id = $1`, s.ID, s.State, s.ConfirmedBy, s.WithoutRejects, queue.JSON(s.Answers), queue.JSON(s.Events))
		return err
	})
}

// note adds an event. One member's mends in a row are one event, however many pages they take.
func (s *Submission) note(e Event) {
	if n := len(s.Events); n > 0 && e.Deed == WasMended && s.Events[n-1].Deed == e.Deed && s.Events[n-1].By == e.By {
		s.Events = s.Events[:n-1]
	}
	e.At = time.Now().UTC()
	s.Events = append(s.Events, e)
}
