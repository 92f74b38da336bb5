package engine

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

// shownBadRows is how many rejected rows a result describes.
const shownBadRows = 5

// A Result says what a load did. After a failure it counts what is committed. Its
// JSON is the command's summary.
type Result struct {
	Table string `json:"table"`
	report.Counts
	Seconds  float64          `json:"seconds"`
	Phases   Phases           `json:"phases"`
	Warnings []report.Warning `json:"warnings"`

	// Tables is for a job that lists its tables, and says what was done to each, parents
	// first. If there are several, the counts above are of records, but for Deleted.
	Tables []Result `json:"tables,omitempty"`

	// Files is for a drop folder, and says what became of each.
	Files []FileResult `json:"files,omitzero"`

	// Cascades are the other tables that the deleted rows took rows from, or changed.
	Cascades []report.Cascade `json:"cascades,omitempty"`
	// RejectedEarlier counts the resumed rows that an earlier run rejected.
	RejectedEarlier int64 `json:"rejected_earlier,omitempty"`
	// RejectsFile is where rows were set aside, if any were.
	RejectsFile string `json:"rejects_file,omitempty"`
	// BadRows describes the first few rejected rows.
	BadRows []*report.Error `json:"bad_rows,omitempty"`
	// Statements are those with which Create or Evolve changed the table.
	Statements []string `json:"statements,omitempty"`
	// RowByRow says how many rows were applied one at a time, which is slow, and why.
	RowByRow []report.RowByRow `json:"row_by_row,omitempty"`
	// Resumable is true after a failure if the same load goes on from there.
	Resumable bool `json:"resumable,omitempty"`

	// DryRun is true if the load was rolled back, and Changes is then a sample
	// of what it would have done.
	DryRun  bool     `json:"dry_run,omitempty"`
	Changes []Change `json:"changes,omitempty"`

	// RunID is that of its run in the ledger, or 0. The run may have been rolled back.
	RunID int64 `json:"-"`

	// Readings say how each column's numbers or dates were read, where that was a
	// matter of convention. A column has several if the inputs differ.
	Readings report.Readings `json:"-"`

	// Taken counts the batches that took each fast path, and RowWise those
	// that went row by row.
	Taken   map[write.Path]int `json:"-"`
	RowWise int                `json:"-"`
}

// NewResult returns the result of a load that has done nothing.
func NewResult(o spec.Options, tables ...spec.Options) Result {
	return Result{Table: o.Each(tables).Names(), DryRun: o.DryRun, Warnings: []report.Warning{}}
}

// Each returns the result of each table.
func (r *Result) Each() []Result {
	if len(r.Tables) > 1 {
		return r.Tables
	}
	return []Result{*r}
}

// AllWarnings returns the load's warnings, and those of each of several tables with its name.
func (r *Result) AllWarnings() []report.Warning {
	all := slices.Clone(r.Warnings)
	for i := 0; len(r.Tables) > 1 && i < len(r.Tables); i++ {
		for _, w := range r.Tables[i].Warnings {
			w.Message = r.Tables[i].Table + ": " + w.Message
			all = append(all, w)
		}
	}
	return all
}

// RolledBack takes back all that the result says was done to the tables.
func (r *Result) RolledBack() {
	r.Counts, r.Cascades, r.Statements = report.Counts{}, nil, nil
	for i := range r.Tables {
		r.Tables[i].RolledBack()
	}
}

func (r *Result) addWork(w write.Work) {
	if r.Taken == nil {
		r.Taken = make(map[write.Path]int)
	}
	for path, n := range w.Taken {
		r.Taken[write.Path(path)] += n
	}
	r.RowWise += w.RowWise
	r.RowByRow = report.AddRowByRow(r.RowByRow, w.RowByRow...)
}

// Warn adds warnings, of which a repeated one appears once.
func (r *Result) Warn(warnings ...report.Warning) {
	for _, w := range warnings {
		(*report.Warnings)(&r.Warnings).Add(w)
	}
}

// Add adds the result of a further load into the same table.
func (r *Result) Add(part Result) {
	r.Table = cmp.Or(part.Table, r.Table)
	r.Counts.Add(part.Counts)
	r.RejectedEarlier += part.RejectedEarlier
	r.Cascades = append(r.Cascades, part.Cascades...)
	r.RowByRow = report.AddRowByRow(r.RowByRow, part.RowByRow...)
	r.Warn(part.Warnings...)
	r.Readings.Add(part.Readings...)
	r.BadRows = append(r.BadRows, part.BadRows[:min(len(part.BadRows), shownBadRows-len(r.BadRows))]...)
	r.Phases.Read += part.Phases.Read
	r.Phases.Lookup += part.Phases.Lookup
	r.Phases.Write += part.Phases.Write
}

// Took sets the time of the whole, and rounds all times to the millisecond.
func (r *Result) Took(d time.Duration) {
	r.Seconds = d.Seconds()
	for _, seconds := range []*float64{&r.Seconds, &r.Phases.Read, &r.Phases.Lookup, &r.Phases.Write} {
		*seconds = math.Round(*seconds*1000) / 1000
	}
	for i := range r.Tables {
		r.Tables[i].Seconds = r.Seconds
	}
}

// Phases are the seconds spent in each stage. The stages run side by side.
type Phases struct {
	Read   float64 `json:"read"`
	Lookup float64 `json:"lookup"`
	Write  float64 `json:"write"`
}

// A Change is a row before and after a dry run. Before is nil for a new row,
// and when the run would alter the table.
type Change struct {
	Action spec.Action  `json:"action"`
	File   string       `json:"file"`
	Line   int64        `json:"line"`
	Before write.Stored `json:"before,omitempty"`
	After  write.Stored `json:"after"`

	target *write.Target
	key    write.Key
}

// InKey reports whether a column is one of those that the row was merged on.
func (c Change) InKey(column string) bool {
	return slices.ContainsFunc(c.target.Key, func(key *catalog.Column) bool { return key.Name == column })
}
