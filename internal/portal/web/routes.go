package web

import (
	"slices"

	"github.com/pgpour/pgpour/internal/portal/submission"
)

// An Access says who may use a route.
type Access int

// The kinds of access.
const (
	Anyone     Access = iota
	Member            // has a session
	Supervisor        // has a supervisor's session
	Program           // has a token
)

// A Route is one pattern of the site. Its handler is given the dataset or the
// submission in the path, and is not called for another organisation's.
type Route struct {
	Pattern string
	Access  Access
	handle  handler
}

type handler func(*response, *request) error

// Routes lists all that depends on who asks.
func (s *Site) Routes() []Route {
	auth := auth{s.Accounts}
	views := views{s.Datasets, s.Submissions, s.Config.MaxUpload, s.Periods, s.forms()}
	act := actions{s.Submissions}
	changes := changes{s.Submissions}
	receive := receiver{s.Submissions, s.Config.MaxUpload, s.Config.MaxStored, s.Monitor.Received}.receive
	notFound := func(*response, *request) error { return errNotFound }
	return slices.Concat(s.periodRoutes(), s.reportRoutes(), s.formRoutes(), s.uploadRoutes(), s.rowRoutes(), []Route{
		{"GET /signin", Anyone, signInPage},
		{"POST /signin", Anyone, auth.signIn},
		{"GET /reset/{secret}", Anyone, auth.reset},
		{"POST /reset/{secret}", Anyone, auth.reset},
		{"POST /signout", Member, auth.signOut},
		{"GET /password", Member, passwordPage},
		{"POST /password", Anyone, auth.changePassword}, // the first of two clicks ends the session

		{"GET /{$}", Member, periods{s}.home(page("datasets", views.home))},
		{"GET /datasets", Member, unlessReviewing(page("datasets", views.home))},
		{"GET /datasets/{name}", Member, unlessReviewing(straightToForm(page("dataset", views.dataset)))},
		{"GET /datasets/{name}/template.csv", Member, downloadTemplate},
		{"GET /datasets/{name}/template.xlsx", Member, downloadTemplate},
		{"GET /datasets/{name}/lists/{field}", Member, page("list", views.entries)},
		{"POST /datasets/{name}/uploads", Member, receive},
		{"GET /uploads", Member, page("history", views.history)},
		{"GET /uploads/{id}", Member, page("upload", views.corrected)},
		{"GET /uploads/{id}/progress", Member, progress},
		{"GET /uploads/{id}/rejects", Member, act.downloadRejects},
		{"GET /uploads/{id}/rejects.xlsx", Member, act.downloadRejects},
		{"GET /uploads/{id}/file", Member, act.downloadFile},
		{"GET /uploads/{id}/changes", Member, page("changes", changes.page)},
		{"GET /uploads/{id}/changes.csv", Member, changes.download},
		{"GET /uploads/{id}/changes.xlsx", Member, changes.download},
		{"POST /uploads/{id}/answers", Member, act.do(answer)},
		{"POST /uploads/{id}/restart", Member, act.do(always(submission.Restart))},
		{"POST /uploads/{id}/confirm", Member, act.do(confirm)},
		{"POST /uploads/{id}/cancel", Member, act.do(always(submission.Cancel))},
		{"GET /deliveries", Supervisor, page("deliveries", views.deliveries)},

		{"GET /api/v1/datasets", Program, views.listDatasets},
		{"GET /api/v1/datasets/{name}/lists/{field}", Program, views.listEntries},
		{"POST /api/v1/datasets/{name}/uploads", Program, receive},
		{"GET /api/v1/uploads", Program, views.listSubmissions},
		{"GET /api/v1/uploads/{id}", Program, getSubmission},
		{"GET /api/v1/uploads/{id}/rejects", Program, act.downloadRejects},
		{"GET /api/v1/uploads/{id}/rejects.xlsx", Program, act.downloadRejects},
		{"GET /api/v1/uploads/{id}/file", Program, act.downloadFile},
		{"GET /api/v1/uploads/{id}/changes", Program, changes.list},
		{"GET /api/v1/uploads/{id}/changes.csv", Program, changes.download},
		{"GET /api/v1/uploads/{id}/changes.xlsx", Program, changes.download},
		{"POST /api/v1/uploads/{id}/answers", Program, act.do(answer)},
		{"POST /api/v1/uploads/{id}/confirm", Program, act.do(confirm)},
		{"POST /api/v1/uploads/{id}/cancel", Program, act.do(always(submission.Cancel))},

		{"/api/", Program, notFound},
		{"/", Anyone, notFound},
	})
}
