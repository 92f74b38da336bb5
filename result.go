package pgpour

import (
	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/report"
)

// A Result says what a load did. Its JSON is the command's summary.
type Result struct {
	Table string `json:"table"`
	Counts
	Seconds  float64   `json:"seconds"`
	Phases   Phases    `json:"phases"`
	Warnings []Warning `json:"warnings"`

	// Tables says what LoadTables did to each table, parents first. If there are
	// several, the counts above are of records, but for Deleted.
	Tables []Result `json:"tables,omitempty"`

	// Files says, with EachFile, Archive or Quarantine, what became of each file.
	Files []FileResult `json:"files,omitzero"`

	// Cascades are the other tables that the deleted rows took rows from, or changed.
	Cascades []Cascade `json:"cascades,omitempty"`
	// RejectedEarlier counts the resumed rows that an earlier run rejected.
	RejectedEarlier int64 `json:"rejected_earlier,omitempty"`
	// RejectsFile is where rows were set aside, if any were.
	RejectsFile string `json:"rejects_file,omitempty"`
	// BadRows describes the first few rejected rows.
	BadRows []*Error `json:"bad_rows,omitempty"`
	// Statements are those with which Create or Evolve changed the table.
	Statements []string `json:"statements,omitempty"`
	// RowByRow says how many rows were applied one at a time, which is slow, and why.
	RowByRow []RowByRow `json:"row_by_row,omitempty"`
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
type Counts struct {
	Read      int64 `json:"read"`
	Resumed   int64 `json:"resumed"` // committed by an earlier run of the same load
	Inserted  int64 `json:"inserted"`
	Updated   int64 `json:"updated"`
	Unchanged int64 `json:"unchanged"` // the stored row already had these values
	Stale     int64 `json:"stale"`     // the stored row was newer
	Skipped   int64 `json:"skipped"`   // left out by an option or a trigger
	Rejected  int64 `json:"rejected"`  // set aside as bad
	Deleted   int64 `json:"deleted"`   // stored rows that Replace or DeleteMissing removed
}

// Add adds each of o's counts to c's.
func (c *Counts) Add(o Counts) { (*report.Counts)(c).Add(report.Counts(o)) }

// A FileResult says what became of one file of a drop folder.
type FileResult struct {
	File string `json:"file"`
	// State is "loaded", "skipped" if it was loaded before, "waiting" if it is still being written, or "failed".
	State string `json:"state"`
	// Counts are zero unless it was a load of its own.
	Counts
	RejectsFile string `json:"rejects_file,omitempty"`
	MovedTo     string `json:"moved_to,omitempty"`
	// Error is why it failed, or why it could not be moved.
	Error *Error `json:"error,omitempty"`
}

// A Cascade is what foreign keys did to another table when a load deleted rows.
type Cascade struct {
	Table   string `json:"table"`
	Deleted int64  `json:"deleted"`
	Updated int64  `json:"updated"` // by SET NULL or SET DEFAULT
}

// RowByRow counts the rows that the server applied one at a time for some reason.
type RowByRow struct {
	Rows   int64  `json:"rows"`
	Reason string `json:"reason"`
}

// A Warning reports something that the load dealt with but that its user may
// not expect.
type Warning struct {
	Code    string `json:"code"` // stable, for programs
	Message string `json:"message"`
	Count   int64  `json:"count"`          // how often it happened
	File    string `json:"file,omitempty"` // where it first happened
	Line    int64  `json:"line,omitempty"`
}

// Phases are the seconds spent in each stage. The stages run side by side.
type Phases struct {
	Read   float64 `json:"read"`
	Lookup float64 `json:"lookup"`
	Write  float64 `json:"write"`
}

// A Change is one row that a dry run inserted or updated.
type Change struct {
	Action Action `json:"action"` // Insert or Update
	File   string `json:"file"`
	Line   int64  `json:"line"`
	// Before and After map the columns to their text, with nil for NULL. Before is
	// nil for a new row, and when the run would alter the table.
	Before map[string]*string `json:"before,omitempty"`
	After  map[string]*string `json:"after"`
}

func newResult(r engine.Result) Result {
	out := Result{
		Table: r.Table, Counts: Counts(r.Counts), Seconds: r.Seconds, Phases: Phases(r.Phases), Warnings: newWarnings(r.Warnings),
		RejectedEarlier: r.RejectedEarlier, RejectsFile: r.RejectsFile, Statements: r.Statements, Resumable: r.Resumable, DryRun: r.DryRun,
	}
	for _, table := range r.Tables {
		out.Tables = append(out.Tables, newResult(table))
	}
	for _, f := range r.Files {
		file := FileResult{File: f.File, State: string(f.State), Counts: Counts(f.Counts), RejectsFile: f.RejectsFile, MovedTo: f.MovedTo}
		if f.Error != nil {
			file.Error = newError(f.Error)
		}
		out.Files = append(out.Files, file)
	}
	for _, c := range r.Cascades {
		out.Cascades = append(out.Cascades, Cascade(c))
	}
	for _, slow := range r.RowByRow {
		out.RowByRow = append(out.RowByRow, RowByRow(slow))
	}
	for _, bad := range r.BadRows {
		out.BadRows = append(out.BadRows, newError(bad))
	}
	for _, c := range r.Changes {
		out.Changes = append(out.Changes, Change{c.Action, c.File, c.Line, c.Before, c.After})
	}
	return out
}

func newWarnings(warnings []report.Warning) []Warning {
	out := make([]Warning, len(warnings))
	for i, w := range warnings {
		out[i] = Warning(w)
	}
	return out
}

// A Plan is how a load would be written.
type Plan struct {
	Table          string     `json:"table"`
	Statements     []string   `json:"statements,omitempty"` // that would create or alter it
	Columns        []string   `json:"columns"`              // that the input's first rows fill
	Connections    int        `json:"connections"`
	OneTransaction bool       `json:"one_transaction"`
	FastPaths      []FastPath `json:"fast_paths"`
	// RowByRow says why every row would be applied alone. RowByRowIf says what
	// would have them go so, that only writing some can show.
	RowByRow   string `json:"row_by_row,omitempty"`
	RowByRowIf string `json:"row_by_row_if,omitempty"`
	// Tables has, from ExplainTables, the plan of each table, parents first.
	Tables []Plan `json:"tables,omitempty"`
}

// A FastPath is one way of sparing the server work.
type FastPath struct {
	Path     string `json:"path"` // its name
	Used     bool   `json:"used"`
	Declined string `json:"declined,omitempty"` // why it is not used
}

func newPlan(p engine.Plan) Plan {
	out := Plan{
		Table: p.Table, Statements: p.Statements, Columns: p.Columns, Connections: p.Connections, OneTransaction: p.OneTransaction,
		RowByRow: p.RowByRow, RowByRowIf: p.RowByRowIf,
	}
	for _, table := range p.Tables {
		out.Tables = append(out.Tables, newPlan(table))
	}
	for _, path := range p.FastPaths {
		out.FastPaths = append(out.FastPaths, FastPath(path))
	}
	return out
}
