package pgpour

import (
	"time"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/pipeline"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/write"
)

// A Result says what a load did. Its JSON is the command's summary.
type Result struct {
	Table string `json:"table"`
	Counts
	Seconds  float64   `json:"seconds"`
	Phases   Phases    `json:"phases"`
	Warnings []Warning `json:"warnings"`

	// RejectedEarlier counts the resumed rows that an earlier run rejected.
	RejectedEarlier int64 `json:"rejected_earlier,omitempty"`
	// BadRows describes the first few rejected rows.
	BadRows []*Error `json:"bad_rows,omitempty"`
	// Statements are those with which Create or Evolve changed the table.
	Statements []string `json:"statements,omitempty"`
	// Resumable is true after a failure if the same load goes on from there.
	Resumable bool `json:"resumable,omitempty"`

	// DryRun is true if the load was rolled back, and Changes is then a sample
	// of what it would have done.
	DryRun  bool     `json:"dry_run,omitempty"`
	Changes []Change `json:"changes,omitempty"`
}

// Counts says what became of the rows:
//
//	Read = Resumed + Inserted + Updated + Unchanged + Stale + Skipped + Rejected
//
// Deleted counts the stored rows that Replace or DeleteMissing removed. All are
// of type int64.
type Counts = report.Counts

// A Warning reports something that the load dealt with but that its user may
// not expect. It has a stable Code, a Message, a Count, and the File and Line
// where it first happened.
type Warning = report.Warning

// An Error says where something went wrong (File, Line, Column), what (Message),
// and what to try (Hint). Its Kind is [Usage], [BadRow] or [Failure]. Where the
// server refused a row it wraps a *pgconn.PgError.
type Error = report.Error

// The kinds of [Error].
const (
	Failure = report.Failure // the load cannot go on
	Usage   = report.Usage   // the options are wrong, and nothing was written
	BadRow  = report.BadRow  // one row is at fault, which Options.Rejects would set aside
)

var (
	// ErrAlreadyLoaded is wrapped by the refusal of a load that would apply
	// rows a second time. Options.Reload overrules it.
	ErrAlreadyLoaded = pipeline.ErrAlreadyLoaded
	// ErrRunning is wrapped by the error of a load that stopped because another
	// process is running the same one.
	ErrRunning = ledger.ErrFenced
)

// Phases are the seconds spent in each stage. The stages run side by side.
type Phases struct {
	Read   float64 `json:"read"`
	Lookup float64 `json:"lookup"`
	Write  float64 `json:"write"`
}

// A Change is one row that a dry run inserted or updated. Before and After hold
// its columns as text, with nil for NULL.
type Change struct {
	Action Action             `json:"action"`
	File   string             `json:"file"`
	Line   int64              `json:"line"`
	Before map[string]*string `json:"before,omitempty"`
	After  map[string]*string `json:"after"`
}

// Progress says how far a load has come.
type Progress struct {
	Phase string // for people, such as "loading"
	Rows  int64  // committed so far, resumed ones included
	Bytes int64  // of the inputs that are read
	Size  int64  // of the inputs in all, or -1 if unknown
}

// A Plan is how a load would be written.
type Plan struct {
	Table          string     `json:"table"`
	Statements     []string   `json:"statements,omitempty"` // that would create or alter it
	Columns        []string   `json:"columns"`              // that the input's first rows fill
	Connections    int        `json:"connections"`
	OneTransaction bool       `json:"one_transaction"`
	FastPaths      []FastPath `json:"fast_paths"`
}

// A FastPath is one way of sparing the server work: its name in Path, whether
// it is Used, and if not, why it is Declined.
type FastPath = write.Step

func newResult(r pipeline.Result, opts Options, took time.Duration) Result {
	seconds := func(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }
	res := Result{
		Table: r.Table, Counts: r.Counts, Seconds: seconds(took),
		Phases:   Phases{seconds(r.ReadTime), seconds(r.LookupTime), seconds(r.WriteTime)},
		Warnings: append([]Warning{}, r.Warnings...), RejectedEarlier: r.RejectedEarlier, BadRows: r.BadRows,
		Statements: r.Statements, Resumable: r.Resumable, DryRun: opts.DryRun,
	}
	for _, c := range r.Changes {
		change := Change{Action: Insert, File: c.File, Line: c.Line, Before: c.Before, After: c.After}
		if c.Updated {
			change.Action = Update
		}
		res.Changes = append(res.Changes, change)
	}
	return res
}

func newPlan(r pipeline.Result) Plan {
	return Plan{
		Table: r.Table, Statements: r.Statements, Columns: r.Plan.Columns,
		Connections: r.Plan.Connections, OneTransaction: r.Plan.OneTx, FastPaths: r.Plan.Steps,
	}
}
