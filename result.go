package pgpour

import (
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

// Phases are the seconds spent in each stage: Read, Lookup and Write. The
// stages run side by side.
type Phases = pipeline.Phases

// A Change is one row that a dry run inserted or updated, as its Action says,
// from a File and Line. Before and After map its columns to their text, with nil
// for NULL.
type Change = pipeline.Change

// Progress says how far a load has come: its Phase, the Rows committed so far,
// and the Bytes read of the inputs' Size, which is -1 if unknown.
type Progress = pipeline.Progress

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

func newPlan(r pipeline.Result) Plan {
	return Plan{
		Table: r.Table, Statements: r.Statements, Columns: r.Plan.Columns,
		Connections: r.Plan.Connections, OneTransaction: r.Plan.OneTx, FastPaths: r.Plan.Steps,
	}
}
