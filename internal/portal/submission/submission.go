// Package submission takes what an organisation sends from its receipt to the
// table: it stores and queues it, has it checked or loaded, and keeps the result.
// Routes, pages and stored names call a submission an upload.
//
// A submission's rows and its change of state commit together, so whatever is
// interrupted or repeated, it is applied whole and once, or not at all. One
// that was previewed is applied only if its load makes the very changes of that preview.
package submission

import (
	"path"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/pgpour/pgpour/internal/portal/change"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/sheet"
	"github.com/pgpour/pgpour/internal/report"
)

// A State is where a submission stands.
type State string

// The states. A confirmed submission is Queued again, and then Loading.
const (
	Queued    State = "queued"
	Checking  State = "checking"
	Ready     State = "ready"
	Loading   State = "loading"
	Done      State = "done"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// A Submission is one file that an organisation has sent.
type Submission struct {
	ID, Org, Dataset, Sender string
	Language                 locale.Language // of the reasons in its rows to fix
	FileName                 string
	Size                     int64
	Digest                   string // of the file
	Period                   string // that it is sent for, and that rows which name none are given; may be ""
	Form                     string `db:"-"` // for Receive: the showing of a page that it is sent from, if any

	State          State
	Position       int64  // in the queue; drawn each time it is queued
	Attempts       int    // at this position
	ConfirmedBy    string // "" while it is only to be checked
	WithoutRejects bool
	Answers        Answers
	Events         []Event

	RowsDone int64
	Percent  int
	Result   Result
	Expired  bool

	ReceivedAt, ChangedAt time.Time
}

// A Result is what the latest check or load of a submission found.
type Result struct {
	Counts  report.Counts `json:"counts"`
	Seconds float64       `json:"seconds"`
	// Complete is true when every row was checked, so that Counts cover them all.
	Complete bool `json:"whole"`
	// Separable is true when the good rows may be applied without the others.
	Separable bool `json:"separable"`
	// JSONRejects is true when rows to fix are JSON, which is not for spreadsheets.
	JSONRejects bool `json:"json_rejects,omitempty"`
	// NoWorkbook is true when a workbook could not hold them exactly.
	NoWorkbook bool `json:"no_workbook,omitempty"`
	// RejectsSize is the storage that they take.
	RejectsSize int64 `json:"rejects_size,omitempty"`

	Problems []Problem `json:"problems,omitempty"`
	Question *Setting  `json:"question,omitempty"`
	Reading  Reading   `json:"reading,omitempty"`
	LeftOut  []string  `json:"left_out,omitempty"` // headings
	// Recalled has the earlier answers by which the file was read, if any.
	Recalled *Remembered `json:"recalled,omitempty"`

	Mended *Mended `json:"mended,omitempty"`
	// Mendable is true when the rows to fix can be corrected in the page.
	Mendable bool `json:"mendable,omitempty"`

	// Changes is nil unless the submission can be applied, or is.
	Changes   *change.Set `json:"change_set,omitempty"`
	Overtaken *Overtaken  `json:"overtaken,omitempty"`
}

// Preview names the changes that confirming the submission makes, or has made. It
// is "" if there are none, as while the submission is checked again.
func (s *Submission) Preview() string {
	if s.Result.Changes == nil || s.State == Cancelled || s.Busy() && s.ConfirmedBy == "" {
		return ""
	}
	return s.Result.Changes.Digest
}

// Busy reports whether a worker has the submission, or is to take it.
func (s *Submission) Busy() bool {
	return s.State == Queued || s.State == Checking || s.State == Loading
}

// Asks reports whether the submission waits for an answer to its question.
func (s *Submission) Asks() bool { return s.State == Failed && s.Result.Question != nil }

// HasRejects reports whether there are rows to fix that can be downloaded.
func (s *Submission) HasRejects() bool {
	return s.Result.Complete && s.Result.Counts.Rejected > 0 && !s.Expired && s.State != Cancelled
}

// HasWorkbook reports whether they can be downloaded as an Excel file too.
func (s *Submission) HasWorkbook() bool {
	return s.HasRejects() && !s.Result.JSONRejects && !s.Result.NoWorkbook && s.Result.Counts.Rejected <= sheet.MaxRows
}

// RejectsName is what a file of them is called, without its extension.
func (s *Submission) RejectsName(l locale.Language) string {
	return l.Say("rejects.file", strings.TrimSuffix(s.FileName, path.Ext(s.FileName)))
}

// CanRestart reports whether the submission has answers that may be taken back.
func (s *Submission) CanRestart() bool {
	return (s.State == Ready || s.State == Failed) && !s.Expired && s.Answers.given()
}

// CanConfirm reports whether the submission can be applied, in whole or in part.
func (s *Submission) CanConfirm(withoutRejects bool) bool {
	if s.HasRejects() {
		return withoutRejects && s.Result.Separable && (s.State == Ready || s.State == Failed)
	}
	return s.State == Ready
}

// CanCancel reports whether the submission might yet be applied.
func (s *Submission) CanCancel() bool { return s.Busy() || s.State == Ready || s.Asks() }

// storedName matches the names of our files, so that no others are swept.
var storedName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^upload-[A-Z2-7]{26}[.\w-]*$`) })

// file is the submission's name in storage. Only the extension is the sender's.
func (s *Submission) file() string {
	name := "upload-" + s.ID
	extension := strings.ToLower(path.Ext(s.FileName))
	if len(extension) < 10 && storedName().MatchString(name+extension) {
		return name + extension
	}
	return name
}

func (s *Submission) rejectsFile(asWorkbook bool) string {
	if asWorkbook {
		return "upload-" + s.ID + "-rejects.xlsx"
	}
	return "upload-" + s.ID + "-rejects"
}

// heldToPreview reports whether the submission was confirmed after a check, and not as it was sent.
func (s *Submission) heldToPreview() bool { return s.ConfirmedBy != "" && s.Result.Complete }

// overtaken reports whether a confirmed submission's load did not do what its preview showed.
func (s *Submission) overtaken(r Result) bool {
	return s.heldToPreview() && (r.Changes == nil || r.Changes.Digest != s.Preview())
}

func (s *Submission) unconfirm() { s.ConfirmedBy, s.WithoutRejects = "", false }

// applicable reports whether a load's rows may be kept, if need be without those to fix.
func (r *Result) applicable() bool { return r.Complete && (r.Counts.Rejected == 0 || r.Separable) }

// stateAfter returns the state in which a result leaves the submission.
func (s *Submission) stateAfter(r Result) State {
	switch {
	case !r.applicable():
		return Failed
	case s.ConfirmedBy == "" || s.overtaken(r):
		return Ready
	case r.Counts.Rejected == 0 || s.WithoutRejects:
		return Done
	}
	return Failed
}

// conclude gives the submission a result. A confirmation is of one preview, and ends with it.
func (s *Submission) conclude(r Result) {
	s.State = s.stateAfter(r)
	if s.overtaken(r) {
		s.unconfirm()
		s.Events = append(s.Events, Event{Deed: WasNotSaved, At: time.Now().UTC()})
	}
	s.Result = r
}
