package web

import "github.com/pgpour/pgpour/internal/portal/submission"

// A notice tells of a form's outcome, once, on the page that it leads to. It travels
// in a cookie, so that no address, bookmark or reload can claim what did not happen.
type notice struct {
	Message string // its id
	Class   string
}

var (
	passwordChanged = notice{"password.changed", "good"}
	interrupted     = notice{"signin.resumed", "warn"}
	unsaved         = notice{"signin.unsaved", "warn"}
	draftLeft       = notice{"draft.left", "warn"}
	draftDiscarded  = notice{"draft.discarded", "good"}
	rowDeleted      = notice{"delete.done", "good"}
)

const noticeCookie = "notice"

func (w *response) leave(n notice) {
	const seconds = 5 * 60
	w.setCookie(noticeCookie, n.Message, seconds)
}

// takeNotice returns what was left for this page, or nil.
func (w *response) takeNotice() *notice {
	left, sub := w.to.cookie(noticeCookie), w.to.sub
	if left != "" {
		w.setCookie(noticeCookie, "", -1)
	}
	for _, n := range []notice{passwordChanged, draftLeft, draftDiscarded, rowDeleted, reportRefreshed, reportRefreshing, reportSaved, reportDeleted} {
		if left == n.Message {
			return &n
		}
	}
	switch {
	case left != interrupted.Message:
		return nil
	case sub != nil && (sub.State == submission.Ready || sub.State == submission.Failed):
		return &unsaved
	}
	return &interrupted
}
