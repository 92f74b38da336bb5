// Package upload takes a file from its receipt to the table: it stores and
// queues it, has the pipeline check or load it, and keeps what that found.
//
// An upload's rows and its change of state commit together, so whatever is
// interrupted or repeated, it is applied whole and once, or not at all.
package upload

import (
	"path"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/pgpour/pgpour/internal/portal/words"
	"github.com/pgpour/pgpour/internal/portal/workbook"
	"github.com/pgpour/pgpour/internal/report"
)

// A State is where an upload stands.
type State string

// The states. A confirmed upload is Queued again, and then Loading.
const (
	Queued    State = "queued"
	Checking  State = "checking"
	Ready     State = "ready"
	Loading   State = "loading"
	Done      State = "done"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// An Upload is one file that an organisation has sent.
type Upload struct {
	ID, Org, Dataset, Sender string
	Language                 words.Language // of the reasons in its rows to mend
	FileName                 string
	Size                     int64
	Digest                   string // of the file

	State          State
	Turn           int64
	Attempts       int    // at this turn
	ConfirmedBy    string // "" while it is only to be checked
	WithoutRejects bool
	Answers        Answers

	RowsDone int64
	Percent  int
	Findings Findings
	Expired  bool

	ReceivedAt, ChangedAt time.Time
}

// Findings are what the latest check or load of an upload found.
type Findings struct {
	Counts  report.Counts `json:"counts"`
	Seconds float64       `json:"seconds"`
	// Whole is true when every row was judged, so that Counts are complete.
	Whole bool `json:"whole"`
	// Separable is true when the good rows may be applied without the others.
	Separable bool `json:"separable"`
	// JSONRejects is true when rows to mend are JSON, which is not for spreadsheets.
	JSONRejects bool `json:"json_rejects,omitempty"`
	// RejectsSize is the storage that they take.
	RejectsSize int64 `json:"rejects_size,omitempty"`

	Problems []Problem `json:"problems,omitempty"`
	Question *Question `json:"question,omitempty"`
	Changes  []Change  `json:"changes,omitempty"`
	LeftOut  []string  `json:"left_out,omitempty"` // headings
}

// A Change is a sample of what an upload would do to a row.
type Change struct {
	Row int64
	// Before and After are by field. Before is nil for a new row.
	Before, After map[string]string
}

// Busy reports whether a worker has the upload, or is to take it.
func (u *Upload) Busy() bool { return u.State == Queued || u.State == Checking || u.State == Loading }

// Asks reports whether the upload waits for an answer to its question.
func (u *Upload) Asks() bool { return u.State == Failed && u.Findings.Question != nil }

// HasRejects reports whether there are rows to mend that can be downloaded.
func (u *Upload) HasRejects() bool {
	return u.Findings.Whole && u.Findings.Counts.Rejected > 0 && !u.Expired && u.State != Cancelled
}

// HasWorkbook reports whether they can be downloaded as an Excel file too.
func (u *Upload) HasWorkbook() bool {
	return u.HasRejects() && !u.Findings.JSONRejects && u.Findings.Counts.Rejected <= workbook.MostRows
}

// CanRestart reports whether the upload has answers that may be taken back.
func (u *Upload) CanRestart() bool {
	return (u.State == Ready || u.State == Failed) && !u.Expired && len(u.Answers.Settings)+len(u.Answers.Columns) > 0
}

// CanConfirm reports whether the upload can be applied, in whole or in part.
func (u *Upload) CanConfirm(withoutRejects bool) bool {
	if u.HasRejects() {
		return withoutRejects && u.Findings.Separable && (u.State == Ready || u.State == Failed)
	}
	return u.State == Ready
}

// CanCancel reports whether the upload might yet be applied.
func (u *Upload) CanCancel() bool { return u.Busy() || u.State == Ready || u.Asks() }

// storedName matches the names of our files, so that no others are swept.
var storedName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^upload-[A-Z2-7]{26}[.\w-]*$`) })

// file is the upload's name in storage. Only the extension is the sender's.
func (u *Upload) file() string {
	name := "upload-" + u.ID
	if extension := strings.ToLower(path.Ext(u.FileName)); len(extension) < 10 && storedName().MatchString(name+extension) {
		return name + extension
	}
	return name
}

func (u *Upload) rejectsFile(asWorkbook bool) string {
	if asWorkbook {
		return "upload-" + u.ID + "-rejects.xlsx"
	}
	return "upload-" + u.ID + "-rejects"
}
