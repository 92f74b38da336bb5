package submission

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/queue"
)

// An Action is what a member does to a submission. It edits a copy, and reports
// whether that is allowed. If it leaves the state as it is, nothing is stored.
type Action func(*Submission) bool

// Confirm queues a checked submission to be applied. Repeating it changes nothing.
func Confirm(by string, withoutRejects bool) Action {
	return func(s *Submission) bool {
		if s.ConfirmedBy != "" && (s.Busy() || s.State == Done) {
			return true
		}
		allowed := s.CanConfirm(withoutRejects)
		s.State, s.ConfirmedBy, s.WithoutRejects = Queued, by, withoutRejects
		return allowed
	}
}

// Answer queues a submission that asks a question again, with more answers.
func Answer(more Answers) Action {
	return func(s *Submission) bool {
		allowed := s.Asks()
		s.State, s.Answers = Queued, Answers{merged(s.Answers.Settings, more.Settings), merged(s.Answers.Columns, more.Columns)}
		return allowed
	}
}

// Restart takes back a submission's answers, and queues it to be checked again.
func Restart(s *Submission) bool {
	allowed := s.CanRestart()
	s.State, s.Answers, s.ConfirmedBy, s.WithoutRejects = Queued, Answers{}, "", false
	return allowed
}

// Cancel ends a submission that is not yet applied, even while it is being
// loaded. Repeating it changes nothing.
func Cancel(s *Submission) bool {
	allowed := s.CanCancel() || s.State == Cancelled
	s.State = Cancelled
	return allowed
}

// Do applies an action to s as it is stored now, and updates s. It returns
// ErrWrongState if the action is not allowed.
func (st *Store) Do(ctx context.Context, s *Submission, action Action) error {
	return st.schedule(ctx, s.Org, func(tx pgx.Tx) error {
		stored, err := one(tx.Query(ctx, `SELECT `+columns+` FROM pgpour_portal.upload WHERE id = $1 FOR UPDATE`, s.ID))
		if err != nil {
			return err
		}
		before := stored.State
		if !action(stored) {
			return ErrWrongState
		}
		*s = *stored
		if s.State == before {
			return nil
		}
		_, err = tx.Exec(ctx, `
			UPDATE pgpour_portal.upload SET state = $2, confirmed_by = $3, without_rejects = $4, answers = $5,
				turn = DEFAULT, attempts = 0, rows_done = 0, percent = 0, findings = findings - 'question', changed_at = now()
			WHERE id = $1`, s.ID, s.State, s.ConfirmedBy, s.WithoutRejects, queue.JSON(s.Answers))
		return err
	})
}
